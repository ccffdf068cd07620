//! The results as text: the table, the list of all ways, and JSON.

use harrow_ecs::kernels::Level;
use serde::{Serialize, Serializer};

use crate::contenders::{self, Contender};
use crate::race::{Row, Timing};

/// With about three significant digits, which is all that the noise allows.
pub fn figure(value: f64) -> String {
    let decimals: usize = match value {
        ..0.9995 => 3,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}")
}

/// A Markdown table, padded so that it also reads well in a terminal.
pub fn table(rows: &[Row], level: Level) -> String {
    let line = |workload: &str, cell: &dyn Fn(&Contender) -> String, lead: &str| -> String {
        let cells: String = contenders::ALL
            .iter()
            .map(|contender: &Contender| format!(" {:>7} |", cell(contender)))
            .collect();
        format!("| {workload:<21} |{cells} {lead:>18} |")
    };
    let rule = |width: usize| -> String { format!("{:->width$}", ":") };

    let mut lines: Vec<String> = vec![
        format!("ns per entity (per system for the rows of `schedule`), with Harrow at {level}\n"),
        line("workload", &|contender: &Contender| contender.name.to_owned(), "best peer / harrow"),
        line(&"-".repeat(21), &|_: &Contender| rule(7), &rule(18)),
    ];
    for row in rows {
        lines.push(line(
            row.workload,
            &|contender: &Contender| row.ns(contender.name).map(figure).unwrap_or_default(),
            &row.lead().map(|(_, lead): (&str, f64)| format!("{lead:.2}")).unwrap_or_default(),
        ));
    }
    for row in rows {
        let is_fastest = |it: &&Timing| row.ns(it.contender) == Some(it.ns);
        let timed = Vec::from_iter(
            row.timings.iter().filter(|it| !it.systems.is_empty()).filter(is_fastest),
        );
        let Some(first) = timed.first() else { continue };
        lines.push(format!("\nThe systems of {}, in the mean\n", row.workload));
        for (index, (name, _)) in first.systems.iter().enumerate() {
            let of = |contender: &Contender| timed.iter().find(|it| it.contender == contender.name);
            let cell = |contender: &Contender| of(contender).map(|it| figure(it.systems[index].1));
            lines.push(line(name, &|contender| cell(contender).unwrap_or_default(), ""));
        }
    }
    lines.join("\n")
}

/// Every way that was timed, with a star on each contender's fastest.
pub fn ways(rows: &[Row]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for row in rows {
        lines.push(row.workload.to_owned());
        for timing in &row.timings {
            let star: char = if row.ns(timing.contender) == Some(timing.ns) { '*' } else { ' ' };
            let ns: String = figure(timing.ns);
            lines.push(format!("  {:<7}{ns:>7} {star} {}", timing.contender, timing.way));
        }
    }
    lines.join("\n")
}

#[derive(Serialize)]
struct Json<'a> {
    rows: Vec<JsonRow<'a>>,
}

#[derive(Serialize)]
struct JsonRow<'a> {
    workload: &'a str,
    #[serde(serialize_with = "by_contender")]
    ns: &'a Row,
}

fn by_contender<S: Serializer>(row: &Row, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(
        contenders::ALL
            .iter()
            .filter_map(|contender: &Contender| Some((contender.name, row.ns(contender.name)?))),
    )
}

pub fn json(rows: &[Row]) -> serde_json::Result<String> {
    serde_json::to_string(&Json {
        rows: rows.iter().map(|row: &Row| JsonRow { workload: row.workload, ns: row }).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contenders::Role;

    #[test]
    fn json_has_the_fastest_way_of_each_contender_that_took_part() {
        let timings: Vec<Timing> = vec![
            Timing {
                contender: "harrow",
                role: Role::Harrow,
                way: "only",
                ns: 1.0,
                systems: Vec::new(),
            },
            Timing {
                contender: "hecs",
                role: Role::Peer,
                way: "slow",
                ns: 3.0,
                systems: Vec::new(),
            },
            Timing {
                contender: "hecs",
                role: Role::Peer,
                way: "fast",
                ns: 2.5,
                systems: Vec::new(),
            },
        ];
        assert_eq!(
            json(&[Row { workload: "spawn", timings }]).unwrap(),
            r#"{"rows":[{"workload":"spawn","ns":{"harrow":1.0,"hecs":2.5}}]}"#
        );
    }
}
