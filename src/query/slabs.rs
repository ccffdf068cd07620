//! The short way through a query in which every row matches: its plan's list of slabs.
//!
//! The list is flat, so the cache misses of small tables overlap. Its walk is small enough to go inside a
//! kernel's own code, where it saves a call for each slab.

use std::slice;

use super::Terms;
use super::narrow::Tests;
use super::runs::{Grant, Visit};
use crate::storage::{Shortcut, Span, Table};

/// The slabs of a grant that are still to come.
#[derive(Clone)]
pub(super) struct Slabs<'w, Key> {
    later: slice::Iter<'w, (Shortcut, Key)>,
    tables: &'w [Table],
    pub(super) visit: Visit<'w>,
}

impl<'w, Q: Terms, P: Tests> Grant<'w, Q, P> {
    /// `None` if some rows may not match. The caller sees to it that no row is used twice.
    #[inline(always)]
    pub(super) fn slabs(&self) -> Option<Slabs<'w, Q::Key>> {
        (!self.plan.has_residual() && self.tests.erased().is_none()).then(|| Slabs {
            later: self.plan.slabs.iter(),
            tables: self.world.store.tables.as_slice(),
            visit: self.window.on(self.world),
        })
    }
}

impl<Key> Slabs<'_, Key> {
    /// The same, with none to come.
    #[inline(always)]
    pub(super) fn none(visit: Visit<'_>) -> Slabs<'_, Key>
    where
        Key: 'static,
    {
        Slabs { later: [].iter(), tables: &[], visit }
    }
}

impl<'w, Key: Copy> Iterator for Slabs<'w, Key> {
    type Item = (Key, Span<'w>);

    #[inline(always)]
    fn next(&mut self) -> Option<(Key, Span<'w>)> {
        loop {
            let &(slab, key): &(Shortcut, Key) = self.later.next()?;
            // SAFETY: a grant's plan is fresh for its world, which is still borrowed.
            if let Some(span) = unsafe { slab.span(self.tables) } {
                return Some((key, span));
            }
        }
    }
}
