//! The right to use the rows that a query matches, and the ways through them.

#![forbid(unsafe_code)]

use std::slice;
use std::sync::atomic::AtomicU64;

use super::matches::Matched;
use super::narrowing::Tests;
use super::plan::Plan;
use super::reader::Window;
use super::runs::Runs;
use super::tasks::Piece;
use super::terms::{Terms, Visit};
use crate::World;
use crate::base::seldom;
use crate::chunk::RawChunk;
use crate::table::Table;

/// The right to use each row that a plan matches once, as `Q` says, for `'w`. The plan is fresh for
/// the world, and was made for `Q`. Code that makes one vouches for all that.
pub(crate) struct Grant<'w, Q: Terms, P> {
    pub(crate) world: &'w World,
    pub(crate) plan: &'w Plan<Q::Key>,
    pub(crate) window: Window,
    pub(crate) tests: P,
}

/// The right to use the matching rows of one run, as `Q` says, for one call.
pub struct Run<'a, Q: Terms> {
    pub(crate) ptrs: Q::Ptrs,
    pub(crate) len: usize,
    /// As `Runs::off` gives it.
    pub(crate) off: &'a [AtomicU64],
}

/// With each of these, the caller sees to it that no row is used twice.
impl<'w, Q: Terms, P: Tests> Grant<'w, Q, P> {
    #[inline(always)]
    pub(crate) fn visit(&self) -> Visit<'w> {
        Visit { store: &self.world.store, now: self.window.now }
    }

    /// The runs of one piece, or of everything. Each step needs its tests.
    #[inline(always)]
    pub(crate) fn runs(&self, piece: Option<&Piece>) -> Runs<'w> {
        let piece = piece.map(|piece| (piece, self.tests.erased()));
        Runs::new(&self.world.store, &self.plan.matches, self.window.since, piece)
    }

    /// The short way through everything, if every row of its tables matches.
    #[inline(always)]
    pub(super) fn slabs(&self) -> Option<Slabs<'w, Q::Key>> {
        (self.plan.matches.residuals == 0 && self.tests.erased().is_none()).then(|| Slabs {
            later: self.plan.matches.list().iter(),
            keys: &self.plan.keys,
            tables: &self.world.store.tables.all,
            ..Slabs::none(self.visit())
        })
    }
}

/// The slabs of a grant that are still to come. The walk is small enough to go inside a kernel's own code,
/// where it saves a call for each.
#[derive(Clone)]
pub(super) struct Slabs<'w, Key> {
    later: slice::Iter<'w, Matched>,
    keys: &'w [Option<(Key, bool)>],
    tables: &'w [Table],
    /// The number of the next slab of the first of those tables.
    slab: usize,
    pub(super) visit: Visit<'w>,
}

impl<'w, Key: Copy + 'static> Slabs<'w, Key> {
    #[inline(always)]
    pub(super) fn none(visit: Visit<'w>) -> Self {
        Slabs { later: [].iter(), keys: &[], tables: &[], slab: 0, visit }
    }

    /// The tables that are still to come, with their keys.
    #[inline(always)]
    pub(super) fn tables(self) -> impl Iterator<Item = (&'w Key, &'w Table)> {
        self.later.filter_map(move |matched| {
            let id = matched.table as usize;
            Some((&self.keys.get(id)?.as_ref()?.0, self.tables.get(id)?))
        })
    }

    /// `enter` is inlined twice, since it has less to do for a small table.
    #[inline(always)]
    pub(super) fn next<R>(&mut self, enter: impl FnOnce(Key, RawChunk<'w>) -> R) -> Option<R> {
        loop {
            let id = self.later.as_slice().first()?.table as usize;
            if let (Some(&Some((key, _))), Some(table)) = (self.keys.get(id), self.tables.get(id)) {
                if let Some(rows) = table.only_slab() {
                    self.later.next();
                    return Some(enter(key, rows));
                }
                seldom();
                if let Some(rows) = table.slab(self.slab) {
                    self.slab += 1;
                    return Some(enter(key, rows));
                }
            }
            seldom();
            self.later.next();
            self.slab = 0;
        }
    }
}
