//! What one system does in the current frame, on any threads.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::query::tally::Tally;

/// Work that follows other work so soon is one stretch with it.
const GAP: Duration = Duration::from_micros(2);
/// Fused systems take turns often. Past this many stretches, each thread's last grows instead.
const MOST_STRETCHES: usize = 32;

#[derive(Default)]
pub(super) struct Log {
    pub(super) busy: Duration,
    pub(super) tally: Tally,
    pub(super) stretches: Vec<(ThreadId, Instant, Instant)>,
}

#[derive(Default)]
pub(in crate::schedule) struct Track {
    is_on: AtomicBool,
    log: Mutex<Log>,
}

impl Track {
    #[inline]
    pub(in crate::schedule) fn record(&self, work: impl FnOnce()) {
        if !self.is_on.load(Relaxed) {
            return work();
        }
        let start = Instant::now();
        let tally = Tally::of(work);
        self.add(start, Instant::now(), tally);
    }

    fn add(&self, start: Instant, end: Instant, tally: Tally) {
        let (thread, mut log) =
            (thread::current().id(), self.log.lock().unwrap_or_else(PoisonError::into_inner));
        log.busy += (end - start).saturating_sub(tally.overhead);
        log.tally += tally;
        let is_full = log.stretches.len() >= MOST_STRETCHES;
        match log.stretches.iter_mut().rfind(|it| it.0 == thread) {
            Some((_, _, last)) if is_full || start - *last < GAP => *last = end,
            _ => log.stretches.push((thread, start, end)),
        }
    }

    /// Starts an empty log, and returns the old one.
    pub(super) fn restart(&self, is_on: bool) -> Log {
        self.is_on.store(is_on, Relaxed);
        std::mem::take(&mut self.log.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
