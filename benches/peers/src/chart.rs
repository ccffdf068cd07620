//! Draws the best peer's time divided by Harrow's as an SVG: one bar a row, on a log scale.
//!
//! Bars start at 1, so a win and a loss by the same factor are equally long.

use harrow_ecs::kernels::Level;

use crate::race::Row;

const WIDTH: f64 = 760.0;
const PLOT_LEFT: f64 = 180.0;
const PLOT_RIGHT: f64 = WIDTH - 24.0;
const PLOT_TOP: f64 = 92.0;
const ROW_HEIGHT: f64 = 24.0;
const BAR_HEIGHT: f64 = 14.0;
/// Room beyond the longest bar on each side, for its label.
const LABEL_ROOM: f64 = 96.0;

// Blue and orange stay apart for readers who are colour-blind.
const WIN: &str = "#2166ac";
const LOSS: &str = "#c8550a";
const INK: &str = "#1f2328";
const FAINT: &str = "#59636e";
const GRID: &str = "#dfe3e8";

struct Bar {
    workload: &'static str,
    peer: &'static str,
    lead: f64,
}

/// The ends of the scale, as powers of two. It always shows both sides of 1.
struct Axis {
    low: f64,
    high: f64,
}

impl Axis {
    fn around(bars: &[Bar]) -> Axis {
        bars.iter().fold(Axis { low: -1.0, high: 1.0 }, |axis: Axis, bar: &Bar| Axis {
            low: axis.low.min(bar.lead.log2()),
            high: axis.high.max(bar.lead.log2()),
        })
    }

    fn x(&self, ratio: f64) -> f64 {
        let share: f64 = (ratio.log2() - self.low) / (self.high - self.low);
        PLOT_LEFT + LABEL_ROOM + share * (PLOT_RIGHT - PLOT_LEFT - 2.0 * LABEL_ROOM)
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        (self.low.floor() as i32..=self.high.ceil() as i32)
            .map(|power: i32| 2.0_f64.powi(power))
            .filter(|ratio: &f64| (PLOT_LEFT..=PLOT_RIGHT).contains(&self.x(*ratio)))
    }
}

pub fn svg(rows: &[Row], level: Level) -> String {
    let bars: Vec<Bar> = rows
        .iter()
        .filter_map(|row: &Row| {
            row.lead().map(|(peer, lead): (&str, f64)| Bar { workload: row.workload, peer, lead })
        })
        .collect();
    let axis: Axis = Axis::around(&bars);
    let one: f64 = axis.x(1.0);
    let bottom: f64 = PLOT_TOP + ROW_HEIGHT * bars.len() as f64;
    let height: f64 = bottom + 36.0;

    let title: &str = "The best peer’s time divided by Harrow’s";
    let subtitle: String = format!("Log scale. One thread, with Harrow at {level}.");
    let mut parts: Vec<String> = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif" font-size="13" role="img">"#
        ),
        format!("<title>{title}</title>"),
        format!(r#"<rect width="{WIDTH}" height="{height}" fill="white"/>"#),
        format!(
            r#"<text x="20" y="30" font-size="17" font-weight="bold" fill="{INK}">{title}</text>"#
        ),
        text(20.0, 50.0, "start", FAINT, &subtitle),
        text(one - 8.0, PLOT_TOP - 10.0, "end", LOSS, "Harrow is slower"),
        text(one + 8.0, PLOT_TOP - 10.0, "start", WIN, "Harrow is faster"),
    ];
    for ratio in axis.ticks() {
        parts.push(upright(axis.x(ratio), PLOT_TOP, bottom, GRID));
        parts.push(text(axis.x(ratio), bottom + 18.0, "middle", FAINT, &format!("{ratio}×")));
    }
    for (index, bar) in bars.iter().enumerate() {
        parts.extend(draw(bar, &axis, PLOT_TOP + ROW_HEIGHT * (index as f64 + 0.5)));
    }
    parts.push(upright(one, PLOT_TOP - 22.0, bottom, INK));
    parts.push("</svg>\n".to_owned());
    parts.join("\n")
}

/// A row's name, its bar, and the label at the bar's end.
fn draw(bar: &Bar, axis: &Axis, middle: f64) -> [String; 3] {
    let (one, end): (f64, f64) = (axis.x(1.0), axis.x(bar.lead));
    let (colour, anchor, gap): (&str, &str, f64) =
        if bar.lead >= 1.0 { (WIN, "start", 6.0) } else { (LOSS, "end", -6.0) };
    let baseline: f64 = middle + 4.5;
    [
        text(PLOT_LEFT - 10.0, baseline, "end", INK, bar.workload),
        format!(
            r#"<rect x="{:.1}" y="{:.1}" width="{:.1}" height="{BAR_HEIGHT}" fill="{colour}"/>"#,
            one.min(end),
            middle - BAR_HEIGHT / 2.0,
            (end - one).abs(),
        ),
        text(end + gap, baseline, anchor, colour, &format!("{:.2}× {}", bar.lead, bar.peer)),
    ]
}

fn text(x: f64, y: f64, anchor: &str, colour: &str, words: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" fill="{colour}">{words}</text>"#)
}

fn upright(x: f64, top: f64, bottom: f64, colour: &str) -> String {
    format!(r#"<line x1="{x:.1}" y1="{top}" x2="{x:.1}" y2="{bottom}" stroke="{colour}"/>"#)
}
