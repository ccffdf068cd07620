//! Two armies, with neighbours, targets, projectiles, events, status effects and turrets. A seed gives the same
//! bits on any number of threads and at every level. Run `cargo run --release --example battle`, and read `game.rs`.

#![forbid(unsafe_code)]

#[cfg(feature = "explorer")]
mod explore;
mod game;
mod picture;
mod report;
mod rules;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, value_parser};
use harrow_ecs::Config;

/// Fights a battle. The checksum depends only on the entities, the steps and the seed.
#[derive(Parser)]
#[command(name = "battle", allow_negative_numbers = true)]
struct Flags {
    /// The number of units. Turrets and projectiles come on top.
    #[arg(long, default_value_t = 50_000, value_parser = value_parser!(u32).range(..=10_000_000))]
    entities: u32,
    /// The number of ticks
    #[arg(long, default_value_t = 300)]
    steps: u32,
    /// The seed of the random numbers [default: a new one, which is printed]
    #[arg(long)]
    seed: Option<u64>,
    /// The number of threads [default: one for each core]
    #[arg(long, value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Where the picture goes
    #[arg(long, value_name = "PATH", default_value = "target/battle.png")]
    png: PathBuf,
    /// Print JSON in place of the summary
    #[arg(long)]
    json: bool,
    /// Run until stopped, with a page that shows the battle. It needs `--features explorer`.
    #[arg(long)]
    explore: bool,
    /// The port of that page [default: 0, which takes a free one]
    #[arg(long, value_name = "N")]
    explore_port: Option<u16>,
}

fn main() -> ExitCode {
    let result = fight(&Flags::parse()).inspect_err(|error| eprintln!("error: {error}"));
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn fight(flags: &Flags) -> Result<(), Box<dyn Error>> {
    let config = flags.seed.into_iter().fold(Config::new(), Config::seed);
    let config = flags.threads.map(usize::from).into_iter().fold(config, Config::threads);
    let (mut world, schedule) = game::start(config, flags.entities)?;
    if flags.explore || flags.explore_port.is_some() {
        #[cfg(feature = "explorer")]
        return explore::run(world, schedule, flags.explore_port.unwrap_or(0));
        #[cfg(not(feature = "explorer"))]
        return Err("`--explore` needs a build with `--features explorer`".into());
    }
    let report = report::run(&mut world, schedule, flags.steps);
    let text = if flags.json { report.to_string() } else { report::text(&report) };
    writeln!(io::stdout(), "{text}")?;
    let path = flags.png.display();
    picture::write(&flags.png, &world).map_err(|error| format!("can't write {path}: {error}"))?;
    eprintln!("the picture is in {path}");
    Ok(())
}
