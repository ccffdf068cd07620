//! The walk over the rows that a query matches, a slab or a chunk at a time.
//!
//! A table in which every row matches is walked inline. The rest goes through one function that takes
//! its state by value, so that a `for` loop can keep its iterator in registers.

#![forbid(unsafe_code)]

use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;
use std::{mem, slice};

use super::Terms;
use super::condition::{Check, Condition};
use super::narrow::{Erased, Tests};
use super::plan::{Matched, Plan};
use super::sieve::RowMask;
use crate::storage::{Bits, Span, Store, Table, TableId, Version};

/// The times of one use of a query.
#[derive(Clone, Copy)]
pub(super) struct Window {
    /// What is after this has changed.
    pub(super) since: Version,
    /// What its writes are marked with.
    pub(super) now: Version,
}

/// The right to use each row that a plan matches once, as `Q` says, for `'w`. The plan is fresh for
/// the store, and was made for `Q`. Code that makes one vouches for all that.
pub struct Grant<'w, Q: Terms, P> {
    pub(super) store: &'w Store,
    pub(super) plan: &'w Plan<Q::Key>,
    pub(super) window: Window,
    pub(super) tests: P,
}

/// The rows of one slab or chunk, of which at least one matches.
pub(super) struct Run<'w, Q: Terms> {
    pub(super) table: TableId,
    pub(super) key: Q::Key,
    pub(super) span: Span<'w>,
}

/// What is left of one table.
#[derive(Clone, Copy)]
struct Walk<'w> {
    /// Of the current slab. It may be empty.
    rest: Span<'w>,
    slab: usize,
    /// In the slabs after that.
    later_rows: usize,
    /// The chunks that may match, of the 64 from `64 * group`.
    candidates: u64,
    group: usize,
}

impl<'w> Walk<'w> {
    #[inline(always)]
    fn new(table: &'w Table) -> Self {
        let rest: Span<'w> = table.slab_span(0);
        Walk { rest, slab: 0, later_rows: table.len() - rest.len, candidates: 0, group: usize::MAX }
    }

    /// Whether there are rows left, and then some are in `rest`.
    #[inline(always)]
    fn refill(&mut self) -> bool {
        if self.rest.len == 0 {
            if self.later_rows == 0 {
                return false;
            }
            self.slab += 1;
            self.rest = self.rest.table.slab_span(self.slab);
            self.later_rows -= self.rest.len;
        }
        true
    }

    /// The next `count` chunks, or as many as the slab has.
    #[inline(always)]
    fn take_chunks(&mut self, count: usize) -> Span<'w> {
        let rest: Span<'w> = self.rest;
        let len: usize = rest.len.min(count * rest.table.chunk_capacity());
        self.rest = Span {
            chunk: rest.chunk + count,
            start: rest.start + len,
            len: rest.len - len,
            ..rest
        };
        Span { len, ..rest }
    }

    #[inline(always)]
    fn take_slab(&mut self) -> Span<'w> {
        Span { len: mem::take(&mut self.rest.len), ..self.rest }
    }

    /// The next chunk in which a row passes. It sets `mask` for that chunk.
    #[inline(never)]
    fn sift(
        &mut self,
        residual: Option<&Condition<Check>>,
        tests: Erased<'_>,
        since: Version,
        mask: &mut RowMask,
    ) -> Option<Span<'w>> {
        while self.refill() {
            if let Some(residual) = residual {
                let (group, index): (usize, usize) = (self.rest.chunk / 64, self.rest.chunk % 64);
                if group != self.group {
                    self.candidates = residual.candidates(self.rest.table, 64 * group, since);
                    self.group = group;
                }
                let ruled_out: usize = (self.candidates >> index).trailing_zeros() as usize;
                if ruled_out > 0 {
                    self.take_chunks(ruled_out.min(64 - index));
                    continue;
                }
            }
            let chunk: Span<'w> = self.take_chunks(1);
            if tests.admits_chunk(chunk)
                && residual
                    .is_none_or(|residual: &Condition<Check>| residual.sift(chunk, since, mask))
            {
                return Some(chunk);
            }
        }
        None
    }
}

/// What is left of a [`Grant`].
pub(super) struct Runs<'w, Q: Terms, P> {
    store: &'w Store,
    matched: slice::Iter<'w, Matched<Q::Key>>,
    current: Option<(&'w Matched<Q::Key>, Walk<'w>)>,
    pub(super) window: Window,
    tests: P,
    mask: RowMask,
    terms: PhantomData<fn(Q) -> Q>,
}

impl<'w, Q: Terms, P: Tests> Grant<'w, Q, P> {
    #[inline(always)]
    pub(super) fn runs(self) -> Runs<'w, Q, P> {
        Runs {
            store: self.store,
            matched: self.plan.matched.iter(),
            current: None,
            window: self.window,
            tests: self.tests,
            mask: RowMask::default(),
            terms: PhantomData,
        }
    }

    /// The same right, for a while.
    #[inline(always)]
    pub(super) fn lend(&mut self) -> Grant<'_, Q, Erased<'_>> {
        Grant {
            store: self.store,
            plan: self.plan,
            window: self.window,
            tests: self.tests.erased(),
        }
    }
}

impl<'w, Q: Terms, P: Tests> Runs<'w, Q, P> {
    /// The next run. It is one chunk if `by_chunk`, and whenever it has a mask.
    #[inline(always)]
    pub(super) fn next(&mut self, by_chunk: bool) -> Option<Run<'w, Q>> {
        loop {
            if let Some((matched, walk)) = &mut self.current
                && walk.refill()
            {
                let span: Option<Span<'w>> =
                    match (matched.residual.as_deref(), self.tests.erased()) {
                        (None, None) if by_chunk => Some(walk.take_chunks(1)),
                        (None, None) => Some(walk.take_slab()),
                        (residual, tests) => {
                            let (mut copy, mut mask): (Walk<'w>, RowMask) =
                                (*walk, mem::take(&mut self.mask));
                            let span: Option<Span<'w>> =
                                copy.sift(residual, tests, self.window.since, &mut mask);
                            *walk = copy;
                            mem::forget(mem::replace(&mut self.mask, mask));
                            span
                        }
                    };
                if let Some(span) = span {
                    return Some(Run { table: matched.table, key: matched.key, span });
                }
            }
            self.mask.clear();
            let matched: &Matched<Q::Key> = self.matched.next()?;
            let table: &Table = &self.store.tables[matched.table];
            self.current = self.tests.admits_table(table).then(|| (matched, Walk::new(table)));
        }
    }

    /// The rows of the last run that don't match.
    #[inline(always)]
    pub(super) fn off(&self) -> &[AtomicU64] {
        self.mask.off()
    }

    /// The rows of the last run that match.
    #[inline(always)]
    pub(super) fn bits(&self, span: Span<'_>) -> Bits<'_> {
        Bits { off: self.off(), len: span.len }
    }

    /// The same as `off`, to keep.
    #[inline(always)]
    pub(super) fn take_mask(&mut self) -> RowMask {
        if self.off().is_empty() { RowMask::default() } else { mem::take(&mut self.mask) }
    }

    /// The number of matches in the runs that are still to come.
    pub(super) fn count(&mut self) -> usize {
        let mut count: usize = 0;
        while let Some(run) = self.next(false) {
            count += self.bits(run.span).count();
        }
        count
    }

    /// The least and the most that `count` can be.
    pub(super) fn bounds(&self) -> (usize, usize) {
        let current = self.current.map(|(matched, walk): (&Matched<Q::Key>, Walk<'_>)| {
            (matched, walk.rest.len + walk.later_rows)
        });
        let later = self
            .matched
            .clone()
            .map(|matched: &'w Matched<Q::Key>| (matched, self.store.tables[matched.table].len()));
        let (mut least, mut most): (usize, usize) = (0, 0);
        for (matched, rows) in current.into_iter().chain(later) {
            if matched.residual.is_none() && self.tests.erased().is_none() {
                least += rows;
            }
            most += rows;
        }
        (least, most)
    }
}
