//! A virtual tabletop. The game master's world is the truth, and each player's process is shown
//! its part of it. Start reading at `game.rs` and `master.rs`.
//!
//! ```sh
//! cargo run --release --features replicate --example tabletop -- host ada bob
//! cargo run --release --features replicate --example tabletop -- join TOKEN
//! cargo run --release --features replicate --example tabletop -- soak --viewers 16 --blob-mb 10
//! ```

#![forbid(unsafe_code)]

mod board;
mod command;
mod console;
mod game;
mod guest;
mod host;
mod join;
mod master;
mod report;
mod script;
mod soak;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::process::ExitCode;

use clap::Parser;

const ADDRESS: &str = "127.0.0.1:7341";

/// Every failure here ends as a line for a person to read.
type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// A virtual tabletop: one process hosts a game, and players join it from others.
#[derive(Parser)]
#[command(name = "tabletop")]
enum Flags {
    /// Be the game master. Type `help` for the commands
    Host(host::Flags),
    /// Be a player. Type `help` for the commands
    Join(join::Flags),
    /// Play a scripted game over loopback sockets, and check what the viewers got
    Soak(soak::Flags),
}

fn main() -> ExitCode {
    let outcome: Outcome = match Flags::parse() {
        Flags::Host(flags) => host::run(&flags),
        Flags::Join(flags) => join::run(&flags),
        Flags::Soak(flags) => soak::run(&flags),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
