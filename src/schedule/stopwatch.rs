//! Times work, for a report or to tell whether it is worth waking threads for. That changes no result.

#![forbid(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

#[cfg(feature = "inspect")]
use super::profile::track::Track;
use crate::base::HAS_CLOCK;

const WORTH_THREADS: Duration = Duration::from_micros(100);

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

/// The time of one system.
#[derive(Clone)]
pub(super) struct Meter {
    /// The nanoseconds of all frames, if the schedule keeps those.
    total: Option<Arc<AtomicU64>>,
    #[cfg(feature = "inspect")]
    pub(super) track: Arc<Track>,
}

impl Meter {
    pub(super) fn new(keeps_total: bool) -> Meter {
        Meter {
            total: keeps_total.then(Arc::default),
            #[cfg(feature = "inspect")]
            track: Arc::default(),
        }
    }

    pub(super) fn time(&self, work: impl FnOnce()) {
        #[cfg(feature = "inspect")]
        let work = || self.track.record(work);
        let Some(total) = &self.total else { return work() };
        let stopwatch = Stopwatch::start();
        work();
        total.fetch_add(stopwatch.elapsed().as_nanos() as u64, Relaxed);
    }

    pub(super) fn total(&self) -> Option<Duration> {
        Some(Duration::from_nanos(self.total.as_ref()?.load(Relaxed)))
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
