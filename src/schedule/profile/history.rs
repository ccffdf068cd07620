//! The last frames of a schedule.

use std::collections::VecDeque;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use super::figures::{FrameProfile, Span};
use crate::base::HAS_CLOCK;
use crate::query::tally::Tally;
use crate::schedule::Label;
use crate::schedule::stopwatch::Meter;

#[derive(Default)]
pub(in crate::schedule) struct History {
    /// The most frames that it keeps. With none it records nothing.
    pub(super) capacity: usize,
    /// Each with the time and the tally of each system.
    pub(super) frames: VecDeque<(FrameProfile, Vec<(Duration, Tally)>)>,
    origin: Option<Instant>,
    /// In the order in which they were first seen.
    threads: Vec<ThreadId>,
}

impl History {
    pub(super) fn resize(&mut self, capacity: usize) {
        self.capacity = if HAS_CLOCK { capacity } else { 0 };
        self.frames.drain(..self.frames.len().saturating_sub(capacity));
    }

    /// The start of the frame, if that is recorded.
    #[inline]
    pub(in crate::schedule) fn begin(&mut self, meters: &[(Label, Meter)]) -> Option<Instant> {
        (self.capacity > 0).then(|| {
            meters.iter().for_each(|(_, meter)| _ = meter.track.restart(true));
            self.number(thread::current().id());
            self.origin.get_or_insert_with(Instant::now);
            Instant::now()
        })
    }

    /// Keeps the frame, if it has a start.
    #[inline]
    pub(in crate::schedule) fn end(&mut self, start: Option<Instant>, meters: &[(Label, Meter)]) {
        if let Some((start, origin)) = start.zip(self.origin) {
            self.keep(start, origin, meters);
        }
    }

    fn keep(&mut self, start: Instant, origin: Instant, meters: &[(Label, Meter)]) {
        let mut frame =
            FrameProfile { start: start - origin, length: start.elapsed(), spans: Vec::new() };
        let mut systems = Vec::with_capacity(meters.len());
        for (system, (_, meter)) in meters.iter().enumerate() {
            let log = meter.track.restart(true);
            systems.push((log.busy, log.tally));
            for (thread, from, to) in log.stretches {
                frame.spans.push(Span {
                    system,
                    thread: self.number(thread),
                    start: from - start,
                    length: to - from,
                });
            }
        }
        frame.spans.sort_by_key(|span| span.start);
        self.frames.push_back((frame, systems));
        self.resize(self.capacity);
    }

    fn number(&mut self, thread: ThreadId) -> usize {
        self.threads.iter().position(|it| *it == thread).unwrap_or_else(|| {
            self.threads.push(thread);
            self.threads.len() - 1
        })
    }
}
