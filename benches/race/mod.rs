//! Times several ways of doing one thing.
//!
//! A race prints its ratios first, from ways that take turns so that a busy moment on the machine falls
//! on all of them. Then criterion times each way alone.

mod clock;

use std::env;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{Bencher, BenchmarkGroup, Criterion, SamplingMode};

pub use clock::time;

const ROUNDS: usize = 21;
/// A way takes this many turns in a row, of which the fastest counts. The first few bring its own
/// world back into the caches.
const TURNS: usize = 5;

/// One side of a race. A turn sets up, does the work, checks it, and returns the time of the work.
pub struct Way {
    name: String,
    turn: Box<dyn FnMut() -> Duration>,
}

impl Way {
    pub fn new(name: &str, turn: impl FnMut() -> Duration + 'static) -> Way {
        Way { name: name.into(), turn: Box::new(turn) }
    }
}

/// Prints the median round of each way, against that of the first.
fn print_ratios(name: &str, ways: &mut [Way]) {
    let mut times: Vec<Vec<Duration>> = vec![Vec::new(); ways.len()];
    for _ in 0..ROUNDS {
        for (way, times) in ways.iter_mut().zip(&mut times) {
            times.extend((0..TURNS).map(|_: usize| (way.turn)()).min());
        }
    }
    times.iter_mut().for_each(|times: &mut Vec<Duration>| times.sort());
    println!("{name}");
    for (way, own) in ways.iter().zip(&times) {
        let median: Duration = own[ROUNDS / 2];
        let share: f64 = median.div_duration_f64(times[0][ROUNDS / 2]);
        println!("  {:<12} {median:>9.1?} {:>7.2}% {:>7.2}x", way.name, 100.0 * share, 1.0 / share);
    }
}

pub fn race(criterion: &mut Criterion, name: &str, ways: &mut [Way]) {
    // Cargo leaves this flag out when it runs a benchmark as a test.
    if env::args().any(|argument: String| argument == "--bench") {
        print_ratios(name, ways);
    }
    let mut group: BenchmarkGroup<'_, WallTime> = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).sample_size(20);
    for Way { name, turn } in ways {
        group.bench_function(&*name, |bencher: &mut Bencher<'_>| {
            bencher.iter_custom(|turns: u64| (0..turns).map(|_: u64| turn()).sum());
        });
    }
}
