//! Frustum culling that rules out whole chunks by their bounds, compared with testing every object.
//! Both give the same models in the same order. Start reading at `frame.rs`.
//!
//! ```sh
//! cargo run --release --example culling
//! ```

#![forbid(unsafe_code)]

mod bounds;
mod frame;
mod frustum;
mod measure;
mod scene;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, value_parser};
use glam::Vec3;
use harrow_ecs::World;
use serde_json::{Value, json};

use frustum::Frustum;
use measure::Report;

/// A run with this many takes a few gigabytes.
const MOST_ENTITIES: i64 = 40_000_000;

/// Finds the objects that a camera sees, with and without skipping chunks, and compares the two.
#[derive(Parser)]
#[command(name = "culling", allow_negative_numbers = true)]
struct Flags {
    /// The number of objects
    #[arg(long, default_value_t = 1_000_000, value_parser = value_parser!(u32).range(..=MOST_ENTITIES))]
    entities: u32,
    /// The seed of the random numbers
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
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

/// From a tower near the middle, across the lines of the cells. It sees a tenth of the land.
fn camera() -> Frustum {
    Frustum::new(Vec3::new(0.47 * scene::SIDE, 60.0, 0.45 * scene::SIDE), Vec3::new(0.8, -0.1, 0.5))
}

fn compare(flags: &Flags) -> Result<(), Box<dyn Error>> {
    let mut world: World =
        scene::world(scene::config(), &scene::spheres(flags.entities, flags.seed))?;
    let report: Report = measure::run(&mut world, camera())?;
    let text: String = if flags.json {
        to_json(&report).to_string()
    } else {
        let level: &str = world.cpu().level().name();
        format!(
            "{} entities, seed {}, {level}\n\n{}",
            flags.entities,
            flags.seed,
            to_table(&report)
        )
    };
    Ok(writeln!(io::stdout(), "{text}")?)
}

fn to_json(report: &Report) -> Value {
    json!({
        "visible": report.visible,
        "visible_brute_force": report.visible_brute_force,
        "chunks": report.chunks,
        "chunks_skipped": report.chunks_skipped,
        "ns": report.ns,
        "ns_brute_force": report.ns_brute_force,
    })
}

fn to_table(report: &Report) -> String {
    let mut table: String = "way           visible   chunks  skipped  µs/frame  speed-up".into();
    for (way, visible, skipped, ns) in [
        ("brute force", report.visible_brute_force, 0, report.ns_brute_force),
        ("culled", report.visible, report.chunks_skipped, report.ns),
    ] {
        // A coarse clock may give an empty frame no time at all.
        let speed_up: f64 = report.ns_brute_force.max(1) as f64 / ns.max(1) as f64;
        let (chunks, micros): (usize, f64) = (report.chunks, ns as f64 / 1e3);
        table += &format!(
            "\n{way:<11} {visible:>9} {chunks:>8} {skipped:>8} {micros:>9.1} {speed_up:>8.2}x"
        );
    }
    table
}
