//! Runs the fountain one way, times it, and sums up where it ended.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use harrow_ecs::kernels::Level;
use harrow_ecs::kernels::random::Stream;
use harrow_ecs::{Config, Error, World};
use xxhash_rust::xxh3::Xxh3;

use super::fountain::{self, Particle};
use super::plain;

/// The steps are timed in about this many batches. The median keeps a busy moment out of the figure.
const BATCHES: u64 = 50;

pub struct Run {
    pub name: &'static str,
    pub ns_per_entity: f64,
    pub checksum: u64,
}

/// Runs the kernel at `level` or, with `None`, the plain loop.
pub fn run(
    level: Option<Level>,
    entities: usize,
    steps: u64,
    seed: u64,
) -> Result<(Run, Vec<Particle>), Error> {
    let start = plain::first_drops(entities, seed);
    let name: &str = level.map_or("plain", Level::name);
    let (ns_per_step, drops): (f64, Vec<Particle>) = match level {
        Some(level) => {
            let mut world: World = fountain::world(Config::new().level(level), start)?;
            let ns: f64 = time(name, steps, |tick: u64| {
                world.run(fountain::step(Stream::new(seed, tick, 0)))
            });
            (ns, fountain::drops(&world))
        }
        None => {
            let mut world: World = plain::world(Config::new().level(Level::Scalar), start)?;
            let ns: f64 =
                time(name, steps, |tick: u64| plain::step(&mut world, Stream::new(seed, tick, 0)));
            (ns, plain::drops(&world))
        }
    };
    Ok((
        Run { name, ns_per_entity: ns_per_step / entities as f64, checksum: checksum(&drops) },
        drops,
    ))
}

/// Calls `step` for the ticks from 1 to `steps`, and returns the nanoseconds that one takes.
fn time(name: &str, steps: u64, mut step: impl FnMut(u64)) -> f64 {
    let mut progress: Progress = Progress { shown: false, last: Instant::now() };
    let mut samples: Vec<f64> = Vec::new();
    let mut done: u64 = 0;
    while done < steps {
        let batch: u64 = (steps / BATCHES).clamp(1, 100).min(steps - done);
        let start: Instant = Instant::now();
        (done + 1..=done + batch).for_each(&mut step);
        samples.push(start.elapsed().as_nanos() as f64 / batch as f64);
        done += batch;
        progress.show(name, done, steps);
    }
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// A line on standard error every second, so a short run shows none.
struct Progress {
    shown: bool,
    last: Instant,
}

impl Progress {
    fn show(&mut self, name: &str, done: u64, steps: u64) {
        let finished: bool = done == steps;
        if self.last.elapsed() >= Duration::from_secs(1) || (self.shown && finished) {
            let end: char = if io::stderr().is_terminal() && !finished { '\r' } else { '\n' };
            eprint!("{name}: step {done} of {steps}{end}");
            *self = Progress { shown: true, last: Instant::now() };
        }
    }
}

fn checksum(drops: &[Particle]) -> u64 {
    let mut hasher: Xxh3 = Xxh3::new();
    for (position, velocity, life) in drops {
        for value in [position.to_array(), velocity.to_array()].as_flattened().iter().chain([life])
        {
            hasher.update(&value.to_le_bytes());
        }
    }
    hasher.digest()
}
