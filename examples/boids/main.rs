//! Flocks of boids, as a schedule of small systems. A seed gives the same bits on any number of
//! threads, at every level, and with fusion on or off. Start reading at `simulation.rs`.
//!
//! ```sh
//! cargo run --release --example boids
//! ```

#![forbid(unsafe_code)]

mod boid;
mod checksum;
mod life;
mod neighbours;
mod picture;
mod report;
mod simulation;
mod steering;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Parser, value_parser};
use harrow_ecs::{Config, Schedule, World};

use report::Report;

/// Simulates flocks of boids. The checksum depends only on the entities, the steps and the seed.
#[derive(Parser)]
#[command(name = "boids", allow_negative_numbers = true)]
struct Flags {
    /// The number of boids at the start
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(..=10_000_000))]
    entities: u32,
    /// The number of steps, at 25 to a second
    #[arg(long, default_value_t = 400)]
    steps: u32,
    /// The seed of the random numbers [default: a new one, which is printed]
    #[arg(long)]
    seed: Option<u64>,
    /// The number of threads [default: one for each core]
    #[arg(long, value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Give each system a pass of its own over the boids
    #[arg(long)]
    no_fusion: bool,
    /// Where the picture goes
    #[arg(long, value_name = "PATH", default_value = "target/boids.png")]
    png: PathBuf,
    /// Print JSON in place of the plan and the summary
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    match simulate(&Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn set_up(flags: &Flags) -> Result<(World, Schedule), Box<dyn Error>> {
    let mut config: Config = simulation::config();
    if let Some(seed) = flags.seed {
        config = config.seed(seed);
    }
    if let Some(threads) = flags.threads {
        config = config.threads(threads.into());
    }
    let mut world: World = simulation::world(config, flags.entities)?;
    let schedule: Schedule = simulation::systems().fusion(!flags.no_fusion).build(&mut world)?;
    Ok((world, schedule))
}

fn simulate(flags: &Flags) -> Result<(), Box<dyn Error>> {
    let (mut world, mut schedule): (World, Schedule) = set_up(flags)?;
    if !flags.json {
        writeln!(io::stdout(), "{}\n", schedule.explain())?;
    }

    let start: Instant = Instant::now();
    for _ in 0..flags.steps {
        schedule.run(&mut world, simulation::STEP);
    }
    let elapsed: Duration = start.elapsed();

    let report: Report = Report::of(&world)?;
    if flags.json {
        writeln!(io::stdout(), "{}", report.to_json())?;
    } else {
        writeln!(io::stdout(), "{report}\ntime        {elapsed:.2?}")?;
    }
    picture::write(&flags.png, &world)
        .map_err(|error: Box<dyn Error>| format!("can't write {}: {error}", flags.png.display()))?;
    eprintln!("the picture is in {}", flags.png.display());
    Ok(())
}
