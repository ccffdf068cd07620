//! A step of particles written four ways: a plain loop on slices, `wide`, `pulp` and a kernel. All end
//! with the same bits. Start reading at `ways.rs`.
//!
//! ```sh
//! cargo run --release --example slices
//! ```

#![forbid(unsafe_code)]

mod drops;
mod ways;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use harrow_ecs::Config;
use harrow_ecs::kernels::{Cpu, Level};
use serde_json::{Map, Value, json};

/// The ways take about this many turns each, and the median turn is reported. So a busy moment on the
/// machine falls on all of them, and shows in none.
const TURNS: u32 = 50;

/// Times one step of particles as a plain loop, with wide, with pulp and as a kernel. HARROW_SIMD forces
/// the level of the last two.
#[derive(Parser)]
#[command(name = "slices")]
struct Flags {
    /// The number of drops
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1..))]
    entities: u32,
    /// The number of steps, at 60 to a second
    #[arg(long, default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    steps: u32,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
}

struct Run {
    way: &'static str,
    /// For one step of one drop.
    ns: f64,
    checksum: u64,
}

fn main() -> ExitCode {
    match compare(&Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn compare(flags: &Flags) -> Result<(), Box<dyn Error>> {
    let level = Cpu::detect()?.level();
    let runs = measure(flags, level)?;
    let text = match flags.json {
        true => to_json(flags, level, &runs).to_string(),
        false => to_table(flags, level, &runs),
    };
    writeln!(io::stdout(), "{text}")?;
    match runs.iter().find(|run| run.checksum != runs[0].checksum) {
        Some(run) => Err(format!("`{}` ended differently from the plain loop", run.way).into()),
        None => Ok(()),
    }
}

fn measure(flags: &Flags, level: Level) -> Result<Vec<Run>, harrow_ecs::Error> {
    let mut racers = Vec::new();
    for (way, step) in ways::ALL {
        let world = drops::world(Config::new().level(level), flags.entities as usize)?;
        racers.push((way, step, world, Vec::new()));
    }
    let turn = flags.steps.div_ceil(TURNS);
    for done in (0..flags.steps).step_by(turn as usize) {
        let steps = turn.min(flags.steps - done);
        for (_, step, world, times) in &mut racers {
            let start = Instant::now();
            (0..steps).for_each(|_| step(world));
            times.push(start.elapsed().as_nanos() as f64 / f64::from(steps));
        }
    }
    let runs = racers.into_iter().map(|(way, _, world, mut times)| {
        times.sort_by(f64::total_cmp);
        let ns = times[times.len() / 2] / f64::from(flags.entities);
        Run { way, ns, checksum: drops::checksum(&world) }
    });
    Ok(runs.collect())
}

fn to_json(flags: &Flags, level: Level, runs: &[Run]) -> Value {
    let by_way = |value: fn(&Run) -> Value| -> Map<String, Value> {
        runs.iter().map(|run| (run.way.to_owned(), value(run))).collect()
    };
    json!({
        "entities": flags.entities,
        "steps": flags.steps,
        "level": level.name(),
        "ns": by_way(|run| run.ns.into()),
        "checksum": by_way(|run| format!("{:016x}", run.checksum).into()),
    })
}

fn to_table(flags: &Flags, level: Level, runs: &[Run]) -> String {
    let mut table = format!("{} entities, {} steps, at {level}\n", flags.entities, flags.steps);
    table += "\nway      ns/entity  speed-up  checksum";
    for Run { way, ns, checksum } in runs {
        table += &format!("\n{way:<8} {ns:>9.3} {:>8.2}x  {checksum:016x}", runs[0].ns / ns);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_four_ways_end_with_the_same_bits_at_every_level() {
        let checksums = |steps, level| -> Vec<u64> {
            let runs = measure(&Flags { entities: 83, steps, json: false }, level).unwrap();
            runs.iter().map(|run| run.checksum).collect()
        };
        // By then the slowest drops have bounced.
        let expected = checksums(30, Level::Scalar)[0];
        assert_ne!(checksums(1, Level::Scalar)[0], expected);
        for cpu in Cpu::all() {
            assert_eq!(checksums(30, cpu.level()), [expected; 4], "{}", cpu.level());
        }
    }

    #[test]
    fn the_json_has_a_time_for_each_way() {
        let flags = Flags::parse_from(["slices", "--entities", "5", "--steps", "2", "--json"]);
        let runs = measure(&flags, Level::Scalar).unwrap();
        let json = to_json(&flags, Level::Scalar, &runs);
        for (way, run) in ["plain", "wide", "pulp", "kernel"].into_iter().zip(runs) {
            assert_eq!(json["ns"][way], run.ns);
        }
    }
}
