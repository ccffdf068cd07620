//! Runs the fountain in several ways, times each, and sums up where it ended.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use harrow_ecs::kernels::Level;
use harrow_ecs::kernels::random::Stream;
use harrow_ecs::{Config, Error, World};

use super::checksum::checksum;
use super::fountain::{self, Particle};
use super::plain;

/// The runs take about this many turns each, and the median turn is reported. So a busy moment on
/// the machine falls on all of them, and shows in none.
const TURNS: u64 = 50;
/// Past this many entities in all, fewer runs are in memory at once.
const MOST_AT_ONCE: usize = 8_000_000;

pub struct Scenario {
    pub entities: usize,
    pub steps: u64,
    pub seed: u64,
    /// For the kernel. The plain loop has one.
    pub threads: usize,
}

pub struct Run {
    pub name: &'static str,
    pub ns_per_entity: f64,
    pub checksum: u64,
}

/// The kernel at a level or, with `None`, the plain loop.
struct Simulation {
    level: Option<Level>,
    world: World,
    ns_per_step: Vec<f64>,
}

impl Simulation {
    fn new(level: Option<Level>, scenario: &Scenario) -> Result<Simulation, Error> {
        let drops = plain::first_drops(scenario.entities, scenario.seed);
        let world: World = match level {
            Some(level) => {
                fountain::world(Config::new().level(level).threads(scenario.threads), drops)?
            }
            None => plain::world(Config::new().level(Level::Scalar), drops)?,
        };
        Ok(Simulation { level, world, ns_per_step: Vec::new() })
    }

    fn advance(&mut self, seed: u64, first_tick: u64, steps: u64) {
        let start: Instant = Instant::now();
        for tick in first_tick..first_tick + steps {
            let random: Stream = Stream::new(seed, tick, 0);
            match self.level {
                Some(_) => self.world.query().par_run(fountain::step(random)),
                None => plain::step(&mut self.world, random),
            }
        }
        self.ns_per_step.push(start.elapsed().as_nanos() as f64 / steps as f64);
    }

    fn finish(mut self) -> (Run, Vec<Particle>) {
        let drops: Vec<Particle> = match self.level {
            Some(_) => fountain::drops(&self.world),
            None => plain::drops(&self.world),
        };
        self.ns_per_step.sort_by(f64::total_cmp);
        let ns_per_entity: f64 = self.ns_per_step[self.ns_per_step.len() / 2] / drops.len() as f64;
        (
            Run {
                name: self.level.map_or("plain", Level::name),
                ns_per_entity,
                checksum: checksum(&drops),
            },
            drops,
        )
    }
}

/// Runs the plain loop, and the kernel at each of `levels`. It also returns the last run's drops.
pub fn run(scenario: &Scenario, levels: &[Level]) -> Result<(Vec<Run>, Vec<Particle>), Error> {
    let ways: Vec<Option<Level>> =
        [None].into_iter().chain(levels.iter().copied().map(Some)).collect();
    let mut progress: Progress = Progress::new(ways.len() as u64 * scenario.steps);
    let (mut runs, mut last_drops): (Vec<Run>, Vec<Particle>) = (Vec::new(), Vec::new());
    for group in ways.chunks((MOST_AT_ONCE / scenario.entities).max(1)) {
        let mut simulations: Vec<Simulation> = Vec::new();
        for level in group {
            simulations.push(Simulation::new(*level, scenario)?);
        }
        let turn: u64 = (scenario.steps / TURNS).clamp(1, 100);
        for done in (0..scenario.steps).step_by(turn as usize) {
            let steps: u64 = turn.min(scenario.steps - done);
            for simulation in &mut simulations {
                simulation.advance(scenario.seed, done + 1, steps);
                progress.add(steps);
            }
        }
        for (run, drops) in simulations.into_iter().map(Simulation::finish) {
            runs.push(run);
            last_drops = drops;
        }
    }
    Ok((runs, last_drops))
}

/// A line on standard error every second, so a short run shows none.
struct Progress {
    done: u64,
    total: u64,
    shown: bool,
    last: Instant,
}

impl Progress {
    fn new(total: u64) -> Progress {
        Progress { done: 0, total, shown: false, last: Instant::now() }
    }

    fn add(&mut self, steps: u64) {
        self.done += steps;
        let finished: bool = self.done == self.total;
        if self.last.elapsed() >= Duration::from_secs(1) || (self.shown && finished) {
            let end: char = if io::stderr().is_terminal() && !finished { '\r' } else { '\n' };
            eprint!("simulating: {}%{end}", 100 * self.done / self.total);
            (self.shown, self.last) = (true, Instant::now());
        }
    }
}
