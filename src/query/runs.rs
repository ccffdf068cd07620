//! The walk over the rows that a query matches, a slab or a chunk at a time.
//!
//! A table in which every row matches is walked inline, and the rest goes through one function.

#![forbid(unsafe_code)]

use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;
use std::{mem, slice};

use super::Terms;
use super::condition::{Check, Condition};
use super::narrow::{Erased, Tests};
use super::plan::{Matched, Plan};
use super::sieve::{Context, RowMask};
use super::tasks::Piece;
use crate::World;
use crate::storage::{Bits, Span, Store, Table, TableId, Version, Walk};

/// The times of one use of a query.
#[derive(Clone, Copy)]
pub struct Window {
    /// What is after this has changed.
    pub(crate) since: Version,
    /// What its writes are marked with.
    pub(crate) now: Version,
}

/// What a term needs to know of one use of a query.
#[derive(Clone, Copy)]
pub struct Visit<'w> {
    pub(crate) store: &'w Store,
    pub(crate) now: Version,
}

impl Window {
    #[inline(always)]
    pub(crate) fn on(self, world: &World) -> Visit<'_> {
        Visit { store: &world.store, now: self.now }
    }
}

/// The right to use each row that a plan matches once, as `Q` says, for `'w`. The plan is fresh for
/// the world, and was made for `Q`. Code that makes one vouches for all that.
pub(crate) struct Grant<'w, Q: Terms, P> {
    pub(crate) world: &'w World,
    pub(crate) plan: &'w Plan<Q::Key>,
    pub(crate) window: Window,
    pub(crate) tests: P,
}

/// The rows of one slab or chunk, of which at least one matches.
pub(crate) struct Run<'w, Q: Terms> {
    pub(crate) table: TableId,
    pub(crate) key: Q::Key,
    pub(crate) span: Span<'w>,
}

/// The right to use the matching rows of one run, as `Q` says, for one call.
pub struct Rows<'a, Q: Terms> {
    pub(crate) ptrs: Q::Ptrs,
    pub(crate) len: usize,
    /// The rows that don't match.
    pub(crate) off: &'a [AtomicU64],
}

/// The next chunk in which a row passes. It sets `mask` for that chunk. `candidates` are the chunks
/// that may match, of the 64 that the walk's last chunk is among.
#[cold]
#[inline(never)]
fn sift<'w>(
    walk: &mut Walk<'w>,
    candidates: &mut u64,
    (residual, tests): (Option<&Condition<Check>>, Erased<'_>),
    context: Context<'_>,
    mask: &mut RowMask,
) -> Option<Span<'w>> {
    mask.clear();
    while let Some(table) = walk.table() {
        if let Some(residual) = residual {
            let index: usize = walk.chunk() % 64;
            if index == 0 {
                *candidates = residual.candidates(table, walk.chunk(), context.1);
            }
            let ruled_out: usize = (*candidates >> index).trailing_zeros() as usize;
            if ruled_out > 0 {
                walk.take_chunks(table, ruled_out.min(64 - index));
                continue;
            }
        }
        let chunk: Span<'w> = walk.take_chunks(table, 1);
        if tests.admits_chunk(chunk)
            && residual
                .is_none_or(|residual: &Condition<Check>| residual.sift(chunk, context, mask))
        {
            return Some(chunk);
        }
    }
    None
}

/// What is left of a [`Grant`].
pub(crate) struct Runs<'w, Q: Terms, P> {
    pub(super) world: &'w World,
    /// The tables after the current one.
    later: slice::Iter<'w, Matched<Q::Key>>,
    current: Option<&'w Matched<Q::Key>>,
    walk: Walk<'w>,
    candidates: u64,
    pub(crate) window: Window,
    tests: P,
    mask: RowMask,
    terms: PhantomData<fn(Q) -> Q>,
}

impl<'w, Q: Terms, P: Tests> Grant<'w, Q, P> {
    #[inline(always)]
    pub(crate) fn runs(self) -> Runs<'w, Q, P> {
        Runs {
            world: self.world,
            later: self.plan.matched.iter(),
            current: None,
            walk: Walk::default(),
            candidates: 0,
            window: self.window,
            tests: self.tests,
            mask: RowMask::default(),
            terms: PhantomData,
        }
    }

    /// The runs of one piece, or of everything. The caller sees to it that no row is used twice.
    #[inline(always)]
    pub(crate) fn runs_in(&self, piece: Option<&Piece>) -> Runs<'w, Q, &P> {
        let Grant { world, plan, window, ref tests }: Self = *self;
        let all: Runs<'w, Q, &P> = Grant { world, plan, window, tests }.runs();
        let Some(piece) = piece else { return all };
        let table: &Table = &world.store.tables[piece.table];
        let current: Option<&Matched<Q::Key>> =
            plan.find(piece.table).filter(|_: &_| tests.admits_table(table));
        Runs { later: [].iter(), current, walk: piece.walk.on(table), candidates: u64::MAX, ..all }
    }
}

impl<'w, Q: Terms, P: Tests> Runs<'w, Q, P> {
    /// The next run. It is one chunk if `by_chunk`, which stays the same for a whole walk, and
    /// whenever it has a mask.
    #[inline(always)]
    pub(crate) fn next(&mut self, by_chunk: bool) -> Option<Run<'w, Q>> {
        loop {
            let (table, matched): (&Table, &Matched<Q::Key>) =
                match (self.walk.table(), self.current) {
                    (Some(table), Some(matched)) => (table, matched),
                    _ => {
                        let matched: &Matched<Q::Key> = self.later.next()?;
                        let table: &Table = &self.world.store.tables[matched.table];
                        if self
                            .tests
                            .erased()
                            .is_some_and(|tests: &dyn Tests| !tests.admits_table(table))
                        {
                            continue;
                        }
                        (self.walk, self.current) = (Walk::new(table), Some(matched));
                        (table, matched)
                    }
                };
            let span: Span<'w> = match (matched.residual.as_deref(), self.tests.erased()) {
                (None, None) => {
                    self.mask.clear();
                    if by_chunk {
                        self.walk.take_chunks(table, 1)
                    } else {
                        self.walk.take_slab(table)
                    }
                }
                filters => {
                    let (mut walk, mut candidates): (Walk<'w>, u64) = (self.walk, self.candidates);
                    let mut mask: RowMask = mem::take(&mut self.mask);
                    let span: Option<Span<'w>> = sift(
                        &mut walk,
                        &mut candidates,
                        filters,
                        (&self.world.store.graphs, self.window.since),
                        &mut mask,
                    );
                    (self.walk, self.candidates) = (walk, candidates);
                    mem::forget(mem::replace(&mut self.mask, mask));
                    let Some(span) = span else { continue };
                    span
                }
            };
            return Some(Run { table: matched.table, key: matched.key, span });
        }
    }

    /// The rows of the last run that don't match.
    #[inline(always)]
    pub(crate) fn off(&self) -> &[AtomicU64] {
        self.mask.off()
    }

    /// The rows of the last run that match.
    #[inline(always)]
    pub(crate) fn bits(&self, span: Span<'_>) -> Bits<'_> {
        Bits::new(self.off(), span.len)
    }

    /// The same as `off`, to keep.
    #[inline(always)]
    pub(super) fn take_mask(&mut self) -> RowMask {
        if self.off().is_empty() { RowMask::default() } else { mem::take(&mut self.mask) }
    }

    /// The number of matches in the runs that are still to come.
    pub(crate) fn count(&mut self) -> usize {
        let mut count: usize = 0;
        while let Some(run) = self.next(false) {
            count += self.bits(run.span).count();
        }
        count
    }

    /// The least and the most that `count` can be.
    pub(crate) fn bounds(&self) -> (usize, usize) {
        let current = self.current.map(|matched: &'w Matched<Q::Key>| (matched, self.walk.rows()));
        let later = self.later.clone().map(|matched: &'w Matched<Q::Key>| {
            (matched, self.world.store.tables[matched.table].len())
        });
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
