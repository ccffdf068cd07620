//! Times Harrow against `bevy_ecs`, `hecs`, `flecs_ecs` and plain arrays: the command line.
//!
//! To add a row, give it a scene in `scenes`, a field in `contenders::Contender`, and a line in
//! `workloads`.

mod chart;
mod checksum;
mod churn;
mod clock;
mod components;
mod contenders;
mod flat;
mod large_game;
mod logic;
mod near;
mod programs;
mod race;
mod replication;
mod report;
mod scenes;
mod spmd;
mod workloads;

// The example's own step, so that it is written once. Its other parts aren't needed here.
#[allow(dead_code)]
#[path = "../../../examples/particles/fountain.rs"]
mod fountain;
#[allow(dead_code)]
#[path = "../../../examples/particles/plain.rs"]
mod plain;
#[path = "../../workloads/selected.rs"]
mod selected;

use std::error::Error;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use harrow_ecs::kernels::{Cpu, Level};

use race::Row;
use workloads::Workload;

/// Times Harrow against bevy_ecs, hecs, flecs_ecs and plain arrays, in ns per entity.
#[derive(Parser)]
#[command(after_help = format!("Workloads: {}", workloads::names()))]
struct Arguments {
    /// Run only these, with commas between: a workload (`move/10k`), or all that share the part
    /// before the slash (`move`)
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = workloads::check_name)]
    only: Vec<String>,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
    /// List every way that each contender was tried in, and not only its fastest
    #[arg(long, conflicts_with = "json")]
    ways: bool,
    /// Also write a chart of the best peer's time divided by Harrow's
    #[arg(long, value_name = "PATH")]
    svg: Option<PathBuf>,
}

fn main() -> ExitCode {
    let arguments: Arguments = Arguments::try_parse().unwrap_or_else(|error: clap::Error| {
        if error.kind() == clap::error::ErrorKind::UnknownArgument {
            eprintln!("{error}\nWorkloads: {}", workloads::names());
            std::process::exit(error.exit_code());
        }
        error.exit()
    });
    match run(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    let level: Level = Cpu::detect()?.level();
    if cfg!(debug_assertions) {
        eprintln!("warning: the times of a debug build mean nothing; pass --release to cargo");
    }
    if cfg!(not(ispc)) {
        eprintln!("skipped: ispc, which was not found when this was built; set ISPC to its path");
    }
    race::warm_allocator();

    let mut rows: Vec<Row> = Vec::new();
    for workload in
        workloads::ALL.iter().filter(|workload: &&Workload| workload.matches(&arguments.only))
    {
        eprintln!("timing {}", workload.name);
        rows.push((workload.run)(workload.name)?);
    }

    let text: String = if arguments.json {
        report::json(&rows)?
    } else if arguments.ways {
        report::ways(&rows)
    } else {
        report::table(&rows, level)
    };
    writeln!(io::stdout(), "{text}")?;

    if let Some(path) = &arguments.svg {
        fs::write(path, chart::svg(&rows, level))
            .map_err(|error: io::Error| format!("can't write {}: {error}", path.display()))?;
    }
    Ok(())
}
