//! Two players fight over a slow network. Each has a world of their own, guesses the other's inputs,
//! and rolls back when a guess was wrong. Start reading at `peer.rs`.
//!
//! ```sh
//! cargo run --release --features save --example rollback -- --delay 8
//! ```

#![forbid(unsafe_code)]

mod battle;
mod game;
mod input;
mod peer;
mod report;
#[cfg(test)]
mod tests;
mod unit;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, value_parser};
use harrow_ecs::Config;

use game::Game;
use input::Input;
use peer::Peer;
use report::Report;

/// Plays a battle between two players whose inputs reach each other late. The checksum depends only on
/// the entities, the ticks and the seed.
#[derive(Parser)]
#[command(name = "rollback", allow_negative_numbers = true)]
struct Flags {
    /// The number of units at the start, of both players together
    #[arg(long, default_value_t = 2_000, value_parser = value_parser!(u32).range(..=1_000_000))]
    entities: u32,
    /// The number of ticks, at 50 to a second
    #[arg(long, default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    ticks: u32,
    /// The number of ticks that an input takes to reach the other player
    #[arg(long, default_value_t = 6, value_parser = value_parser!(u32))]
    delay: u32,
    /// The seed of the inputs and of the random numbers [default: a new one, which is printed]
    #[arg(long)]
    seed: Option<u64>,
    /// Print JSON in place of the summary
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    match run(&Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(flags: &Flags) -> Result<(), Box<dyn Error>> {
    let report: Report = compare(flags, game::config())?;
    if flags.json {
        writeln!(io::stdout(), "{}", report.to_json())?;
    } else {
        writeln!(io::stdout(), "{report}")?;
    }
    Ok(())
}

/// Plays with no delay and then with it. It is an error if a player ends in another world.
fn compare(flags: &Flags, mut config: Config) -> Result<Report, Box<dyn Error>> {
    if let Some(seed) = flags.seed {
        config = config.seed(seed);
    }
    let mut reference: Game = Game::new(config.clone(), flags.entities)?;
    let seed: u64 = reference.world.seed();
    for tick in 0..flags.ticks {
        reference.tick([0, 1].map(|player: usize| Input::of(seed, player, tick)));
    }

    let peers: [Peer; 2] = play_online(flags, config, seed)?;
    for (player, peer) in peers.iter().enumerate() {
        if peer.game.world.checksum()? != reference.world.checksum()?
            && let Some(difference) = peer.game.world.diff(&reference.world)?
        {
            return Err(
                format!("with seed {seed}, player {player} is out of sync: {difference}").into()
            );
        }
    }
    Report::of(&peers, &reference.world)
}

fn play_online(flags: &Flags, config: Config, seed: u64) -> Result<[Peer; 2], Box<dyn Error>> {
    let delay: u32 = flags.delay.min(flags.ticks);
    let join = |player: usize| -> Result<Peer, Box<dyn Error>> {
        Ok(Peer::new(Game::new(config.clone().seed(seed), flags.entities)?, player, delay))
    };
    let mut peers: [Peer; 2] = [join(0)?, join(1)?];
    for tick in 0..flags.ticks {
        for (player, peer) in peers.iter_mut().enumerate() {
            if let Some(sent) = tick.checked_sub(delay) {
                peer.receive(Input::of(seed, 1 - player, sent));
            }
            peer.advance(Input::of(seed, player, tick))?;
        }
    }
    // The game is over, but the last inputs are still on their way.
    for (player, peer) in peers.iter_mut().enumerate() {
        for sent in flags.ticks - delay..flags.ticks {
            peer.receive(Input::of(seed, 1 - player, sent));
        }
        peer.correct()?;
    }
    Ok(peers)
}
