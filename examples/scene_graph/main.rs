//! A forest in the wind, in which every limb is an entity and the child of the limb that it grows
//! from. A seed gives the same bits on any number of threads and at every level. Start reading at
//! `wind.rs`.
//!
//! ```sh
//! cargo run --release --example scene_graph
//! ```

#![forbid(unsafe_code)]

mod check;
mod forest;
mod picture;
mod report;
#[cfg(test)]
mod tests;
mod wind;

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Parser, value_parser};
use harrow_ecs::{Config, Schedule, World};

use forest::{CROWN_DEPTH, Forest};
use report::Report;

/// Sways a forest of transforms. The checksum depends only on the nodes, the depth, the steps and
/// the seed.
#[derive(Parser)]
#[command(name = "scene_graph", allow_negative_numbers = true)]
struct Flags {
    /// The number of limbs in all the trees
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1..=10_000_000))]
    nodes: u32,
    /// The number of nodes from a root to a leaf: 1 gives only roots, and as many as --nodes gives
    /// one chain [default: 7, or --nodes if that is less]
    #[arg(long, value_parser = value_parser!(u32).range(1..=10_000_000))]
    depth: Option<u32>,
    /// The number of steps, at 25 to a second
    #[arg(long, default_value_t = 100)]
    steps: u32,
    /// The seed of the random numbers [default: a new one, which is printed]
    #[arg(long)]
    seed: Option<u64>,
    /// The number of threads [default: one for each core]
    #[arg(long, value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Where the picture goes
    #[arg(long, value_name = "PATH", default_value = "target/scene_graph.png")]
    png: PathBuf,
    /// Print JSON in place of the summary
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    match show(&Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn simulate(flags: &Flags, mut config: Config) -> Result<(World, Report), Box<dyn Error>> {
    let nodes: u32 = flags.nodes;
    let depth: u32 = flags.depth.unwrap_or(nodes.min(CROWN_DEPTH));
    if depth > nodes {
        return Err(format!("--depth {depth} needs as many nodes, but --nodes is {nodes}").into());
    }
    if let Some(seed) = flags.seed {
        config = config.seed(seed);
    }
    if let Some(threads) = flags.threads {
        config = config.threads(threads.into());
    }
    let mut world: World = World::with_config(config)?;
    let forest: Forest = Forest::plant(&mut world, nodes, depth)?;
    let mut schedule: Schedule = wind::systems().build(&mut world)?;
    // A step of no time gives every limb its first pose.
    schedule.run(&mut world, Duration::ZERO);

    let start: Instant = Instant::now();
    for _ in 0..flags.steps {
        schedule.run(&mut world, wind::STEP);
    }
    let report: Report = Report::of(&world, &forest, flags.steps, start.elapsed())?;
    Ok((world, report))
}

fn show(flags: &Flags) -> Result<(), Box<dyn Error>> {
    let (world, report): (World, Report) = simulate(flags, Config::new())?;
    if flags.json {
        writeln!(io::stdout(), "{}", report.to_json())?;
    } else {
        writeln!(io::stdout(), "{report}")?;
    }
    picture::write(&flags.png, &world)
        .map_err(|error: Box<dyn Error>| format!("can't write {}: {error}", flags.png.display()))?;
    eprintln!("the picture is in {}", flags.png.display());
    Ok(())
}
