//! Times work, for a report or to tell whether it is worth waking threads for. That changes no result.

#![forbid(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const WORTH_THREADS: Duration = Duration::from_micros(100);

/// In a browser, asking the standard library for the time panics.
const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

pub(super) struct Stopwatch(Option<Instant>);

impl Stopwatch {
    pub(super) fn start() -> Stopwatch {
        Stopwatch(HAS_CLOCK.then(Instant::now))
    }

    /// Without a clock, it is none.
    pub(super) fn elapsed(&self) -> Duration {
        self.0.map_or(Duration::ZERO, |start| start.elapsed())
    }

    /// Without a clock, all work is.
    pub(super) fn is_worth_threads(&self) -> bool {
        self.0.is_none_or(|start| start.elapsed() >= WORTH_THREADS)
    }
}

/// The nanoseconds of one system.
#[derive(Clone, Default)]
pub(super) struct Meter(Arc<AtomicU64>);

impl Meter {
    pub(super) fn time(&self, work: impl FnOnce()) {
        let stopwatch = Stopwatch::start();
        work();
        self.0.fetch_add(stopwatch.elapsed().as_nanos() as u64, Relaxed);
    }

    pub(super) fn total(&self) -> Duration {
        Duration::from_nanos(self.0.load(Relaxed))
    }
}

/// Calls `work`, on the meter if there is one.
#[inline]
pub(super) fn metered(meter: Option<&Meter>, work: impl FnOnce()) {
    match meter {
        Some(meter) => meter.time(work),
        None => work(),
    }
}
