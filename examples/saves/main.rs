//! Writes, converts and shows the files of a tabletop game. Start reading at `campaign.rs`.
//!
//! ```sh
//! cargo run --features save --example saves -- new target/inn.json    # now edit it by hand
//! cargo run --features save --example saves -- convert target/inn.json target/inn.bin
//! cargo run --features save --example saves -- show target/inn.bin
//! ```

#![forbid(unsafe_code)]

mod campaign;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use harrow_ecs::World;
use harrow_ecs::save::{Load, SaveError};

/// Writes, converts and shows saved worlds. A name that ends in `.json` is JSON, and any other is binary.
#[derive(Parser)]
#[command(name = "saves")]
enum Command {
    /// Write a small demo world
    New {
        /// The file to write
        out: PathBuf,
    },
    /// Read a world, and write it in the format of another name
    Convert {
        /// The file to read
        #[arg(value_name = "IN")]
        input: PathBuf,
        /// The file to write
        out: PathBuf,
    },
    /// Print a world, as the same text from either format
    Show {
        /// The file to read
        file: PathBuf,
    },
}

fn main() -> ExitCode {
    match run(&Command::parse(), &mut io::stdout()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: &Command, stdout: &mut impl Write) -> Result<(), Box<dyn Error>> {
    match command {
        Command::New { out } => write(&campaign::demo()?, out),
        Command::Convert { input, out } => write(&read(input)?, out),
        Command::Show { file } => {
            // JSON leaves nothing out, and the same world always gives the same text.
            let text: String = read(file)?.to_json().map_err(naming(file))?;
            Ok(stdout.write_all(text.as_bytes())?)
        }
    }
}

fn read(path: &Path) -> Result<World, Box<dyn Error>> {
    let mut world: World = campaign::empty()?;
    world.load_file(path, Load::world()).map_err(naming(path))?;
    Ok(world)
}

fn write(world: &World, path: &Path) -> Result<(), Box<dyn Error>> {
    world.save_file(path).map_err(naming(path))
}

/// Puts the file's name in an error that doesn't have it.
fn naming(path: &Path) -> impl Fn(SaveError) -> Box<dyn Error> {
    move |error: SaveError| match error {
        SaveError::Io { .. } => error.into(),
        _ => format!("{}: {error}", path.display()).into(),
    }
}
