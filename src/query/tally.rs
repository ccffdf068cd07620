//! Counts what the queries and kernels of one thread go through, for a profile.

#![forbid(unsafe_code)]

use std::cell::Cell;
use std::ops::AddAssign;
use std::time::{Duration, Instant};

use harrow_kernels::Level;

use super::matches::Matches;
use super::narrowing::AnyTests;
use super::runs::{Cut, Runs};
use crate::base::HAS_CLOCK;
use crate::chunk::Bits;
use crate::edit::Store;
use crate::entity::Version;

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    /// Those that matched, and all that their tables have.
    pub(crate) entities: [u64; 2],
    pub(crate) chunks: [u64; 2],
    /// That of the last kernel.
    pub(crate) level: Option<Level>,
    /// The rows that a kernel took one at a time, because few of its lanes had been busy.
    pub(crate) alone: u64,
    /// The time that the counting took.
    pub(crate) overhead: Duration,
}

thread_local!(static OPEN: Cell<Option<Tally>> = const { Cell::new(None) });

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        for index in 0..2 {
            self.entities[index] += other.entities[index];
            self.chunks[index] += other.chunks[index];
        }
        self.level = other.level.or(self.level);
        self.alone += other.alone;
        self.overhead += other.overhead;
    }
}

impl Tally {
    /// That of some work. A thread that waits may take up other work, which then has a tally of its own.
    pub(crate) fn of(work: impl FnOnce()) -> Tally {
        struct Outer(Option<Tally>);

        impl Drop for Outer {
            fn drop(&mut self) {
                OPEN.set(self.0);
            }
        }

        let _outer = Outer(OPEN.replace(Some(Tally::default())));
        work();
        OPEN.get().unwrap_or_default()
    }
}

/// Adds to the tally that is open, if one is.
#[inline]
pub(crate) fn note(count: impl FnOnce() -> Tally) {
    if let Some(mut tally) = OPEN.get() {
        tally += count();
        OPEN.set(Some(tally));
    }
}

#[inline]
pub(crate) fn note_level(level: Level) {
    note(|| Tally { level: Some(level), ..Tally::default() });
}

/// A query is about to go through its matches.
#[inline]
pub(crate) fn note_rows(store: &Store, matches: &Matches, since: Version, tests: AnyTests<'_>) {
    // A test by value is the user's code, which must not be called more often for being watched.
    note(|| if tests.is_none() { count(store, matches, since) } else { Tally::default() });
}

#[cold]
fn count(store: &Store, matches: &Matches, since: Version) -> Tally {
    let (start, mut tally) = (HAS_CLOCK.then(Instant::now), Tally::default());
    for table in matches.tables().map(|id| &store.tables[id]) {
        tally.entities[1] += table.len() as u64;
        tally.chunks[1] += table.chunk_count() as u64;
    }
    let mut runs = Runs::new(store, matches, since, None);
    while let Some(run) = runs.next(Cut::Slab, None) {
        tally.entities[0] += Bits::new(runs.off(), run.len).count() as u64;
        tally.chunks[0] += run.len.div_ceil(run.table.chunk_capacity()) as u64;
    }
    Tally { overhead: start.map_or(Duration::ZERO, |it| it.elapsed()), ..tally }
}
