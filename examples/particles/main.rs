//! A fountain, simulated as a kernel at every level that this CPU has and once as a plain loop.
//! Every run ends with the same bits. Start reading at `fountain.rs`.
//!
//! ```sh
//! cargo run --release --example particles
//! ```

#![forbid(unsafe_code)]

mod checksum;
mod fountain;
mod measure;
mod picture;
mod plain;

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, value_parser};
use harrow_ecs::kernels::{Cpu, Level, LevelError};
use serde_json::{Value, json};

use fountain::Particle;
use measure::{Run, Scenario};

/// Simulates a fountain at every SIMD level and as a plain loop, and compares them.
#[derive(Parser)]
#[command(name = "particles")]
struct Flags {
    /// The number of drops
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1..))]
    entities: u32,
    /// The number of steps, at 60 to a second
    #[arg(long, default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    steps: u32,
    /// The seed of the random numbers
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The number of threads that run the kernel. The plain loop always has one
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u16).range(1..=1024))]
    threads: u16,
    /// Run only this level beside the plain loop: scalar, sse2, sse4.2, avx2, avx512 or neon.
    /// HARROW_SIMD does the same
    #[arg(long, value_parser = available_level)]
    level: Option<Cpu>,
    /// Where the picture goes
    #[arg(long, value_name = "PATH", default_value = "target/particles.png")]
    png: PathBuf,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
}

fn available_level(name: &str) -> Result<Cpu, LevelError> {
    Cpu::at(name.parse()?)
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

fn simulate(flags: &Flags) -> Result<(), Box<dyn Error>> {
    let cpus: Vec<Cpu> = match flags.level {
        Some(cpu) => vec![cpu],
        None if std::env::var_os("HARROW_SIMD")
            .is_some_and(|name: std::ffi::OsString| !name.is_empty()) =>
        {
            vec![Cpu::detect()?]
        }
        None => Cpu::all().collect(),
    };
    let levels: Vec<Level> = cpus.into_iter().map(Cpu::level).collect();
    let scenario: Scenario = Scenario {
        entities: flags.entities as usize,
        steps: flags.steps.into(),
        seed: flags.seed,
        threads: flags.threads.into(),
    };
    let (runs, drops): (Vec<Run>, Vec<Particle>) = measure::run(&scenario, &levels)?;

    writeln!(
        io::stdout(),
        "{}",
        if flags.json { to_json(&runs).to_string() } else { to_table(flags, &runs) }
    )?;
    picture::write(&flags.png, &drops)
        .map_err(|error: Box<dyn Error>| format!("can't write {}: {error}", flags.png.display()))?;
    eprintln!("the picture is in {}", flags.png.display());

    match runs.iter().find(|run: &&Run| run.checksum != runs[0].checksum) {
        Some(run) => {
            Err(format!("the {} run ended differently from the plain loop", run.name).into())
        }
        None => Ok(()),
    }
}

fn to_json(runs: &[Run]) -> Value {
    let describe = |run: &Run| -> Value {
        json!({"level": run.name, "ns_per_entity": run.ns_per_entity, "checksum": format!("{:016x}", run.checksum)})
    };
    json!({"runs": runs.iter().map(describe).collect::<Value>()})
}

fn to_table(flags: &Flags, runs: &[Run]) -> String {
    let mut table: String =
        format!("{} entities, {} steps, seed {}", flags.entities, flags.steps, flags.seed);
    if flags.threads > 1 {
        table += &format!(", kernels on {} threads", flags.threads);
    }
    table += "\n\nlevel    ns/entity  speed-up  checksum\n";
    for Run { name, ns_per_entity, checksum } in runs {
        let speed_up: f64 = runs[0].ns_per_entity / ns_per_entity;
        table += &format!("{name:<8} {ns_per_entity:>9.3} {speed_up:>8.2}x  {checksum:016x}\n");
    }
    let lacking = Level::ALL.iter().filter(|level: &&Level| Cpu::at(**level).is_err());
    table
        + "\nskipped, not on this CPU: "
        + &lacking.map(|level: &Level| level.name()).collect::<Vec<&str>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_ends_as_the_plain_loop_does_and_another_seed_does_not() {
        let levels: Vec<_> = Cpu::all().map(Cpu::level).collect();
        let run = |seed| {
            measure::run(&Scenario { entities: 1003, steps: 403, seed, threads: 1 }, &levels)
                .unwrap()
                .0
        };
        let runs = run(1);
        assert_eq!((runs.len(), runs[0].name), (levels.len() + 1, "plain"));
        for run in &runs {
            assert_eq!(run.checksum, runs[0].checksum, "{}", run.name);
        }
        // The same on every architecture and system.
        assert_eq!(runs[0].checksum, 0x6238_623f_eb7b_ec4d);
        assert_ne!(run(2)[0].checksum, runs[0].checksum);
    }

    #[test]
    fn the_checksum_does_not_depend_on_the_threads() {
        let level = Cpu::detect().unwrap().level();
        let checksums = [1, 2, 8].map(|threads| {
            // Fewer drops than `Config::parallel_rows` would stay on one thread.
            let scenario = Scenario { entities: 40_003, steps: 10, seed: 1, threads };
            let (runs, _) = measure::run(&scenario, &[level]).unwrap();
            [runs[0].checksum, runs[1].checksum]
        });
        assert_eq!(checksums, [[checksums[0][0]; 2]; 3]);
    }

    #[test]
    fn drops_respawn_from_the_first_step_and_live_for_200_on_average() {
        let respawns = |steps| {
            let (_, drops) =
                measure::run(&Scenario { entities: 20_000, steps, seed: 1, threads: 1 }, &[])
                    .unwrap();
            drops.iter().filter(|drop| drop.0 == fountain::NOZZLE).count()
        };
        for steps in [1, 50, 700] {
            assert!((70..140).contains(&respawns(steps)), "step {steps}");
        }
    }

    #[test]
    fn bad_flags_are_refused_by_name() {
        for (flags, expected) in [
            (["--entities", "0"], "--entities"),
            (["--steps", "many"], "--steps"),
            (["--threads", "0"], "--threads"),
            (["--level", "avx9"], "`avx9` is not a level"),
            (["--level", "simd128"], "this CPU lacks"),
            (["--speed", "1"], "--speed"),
        ] {
            let error =
                Flags::try_parse_from(["particles"].into_iter().chain(flags)).err().unwrap();
            assert!(error.to_string().contains(expected), "{error}");
        }
    }

    #[test]
    fn the_json_has_a_level_a_time_and_a_hex_checksum() {
        let json = to_json(&[Run { name: "sse4.2", ns_per_entity: 1.5, checksum: 255 }]);
        assert_eq!(
            json,
            json!({"runs": [{"level": "sse4.2", "ns_per_entity": 1.5, "checksum": "00000000000000ff"}]})
        );
    }
}
