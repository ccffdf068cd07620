//! The iterator of a query, shaped so that a `for` loop keeps only a row and its pointers in registers.
//!
//! An item that marks its chunk keeps such a loop from vectorising. So while nothing watches the components
//! that are written, the iterator marks each chunk that it comes to, and the items mark nothing.

use std::fmt;
use std::iter::FusedIterator;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;

use super::borrow::Borrow;
use super::grant::Grant;
use super::runs::{Cut, Runs};
use super::{Filter, Item, Narrowing, Query, Terms};
use crate::base::{first_range, next_range};
use crate::change::Need;
use crate::chunk::Bits;
use crate::edit::Store;

/// The items of a [`Query`], one entity at a time.
#[must_use = "an iterator does nothing until it is used"]
pub struct Iter<'w, Q: Terms, P = ()> {
    /// What is left of the current stretch of matching rows. The pointers are set unless that is empty.
    ptrs: MaybeUninit<Q::Ptrs>,
    row: usize,
    end: usize,
    marks: bool,
    stretches: Stretches<'w, Q, P>,
}

// SAFETY: but for `P`, it stands for references to components, which are `Send + Sync`.
unsafe impl<Q: Terms, P: Send> Send for Iter<'_, Q, P> {}
// SAFETY: a shared reference reaches no component.
unsafe impl<Q: Terms, P: Sync> Sync for Iter<'_, Q, P> {}

/// The stretches of matching rows that are still to come.
struct Stretches<'w, Q: Terms, P> {
    grant: Grant<'w, Q, P>,
    runs: Runs<'w>,
    /// Of the current run, which has `len` rows. They are set unless that is 0.
    ptrs: MaybeUninit<Q::Ptrs>,
    len: usize,
    /// Where its last stretch ended.
    end: usize,
}

impl<'w, Q: Terms, P: Narrowing> Stretches<'w, Q, P> {
    /// The next, which is never empty.
    #[cold]
    #[inline(never)]
    fn next(&mut self, marks: bool) -> Option<(Q::Ptrs, usize, usize)> {
        let mut row = self.end;
        if row != self.len {
            (row, self.end) = next_range(self.runs.off(), row, self.len);
        }
        if row == self.len {
            let rows = self.runs.next(Self::cut(marks), self.grant.tests.erased())?;
            let key = self.grant.plan.key(rows.table);
            if !marks {
                Q::mark_chunks(key, rows, self.grant.window.now);
            }
            // SAFETY: the key is that of the run's table.
            self.ptrs.write(unsafe { Q::ptrs(key, rows, self.grant.visit()) });
            ((row, self.end), self.len) = (first_range(self.runs.off(), rows.len), rows.len);
        }
        // SAFETY: there is a current run.
        Some((unsafe { self.ptrs.assume_init() }, row, self.end))
    }

    #[inline(always)]
    fn cut(marks: bool) -> Cut {
        Cut::chunk_if(Q::OF_CHUNK || Q::BY_CHUNK && marks)
    }

    /// The matches that are left in the current run.
    fn rest_of_run(&self) -> usize {
        let off = self.runs.off();
        Bits::new(off, self.len).count() - Bits::new(off, self.end).count()
    }
}

/// A bitwise copy of `home`, which replaces it in the end.
struct Lent<'a, T> {
    copy: &'a mut ManuallyDrop<T>,
    home: &'a mut T,
}

impl<T> Drop for Lent<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the copy has owned the value since it was made, and isn't used again.
        unsafe { ptr::write(self.home, ManuallyDrop::take(self.copy)) }
    }
}

impl<'w, Q: Terms, P: Narrowing> Iter<'w, Q, P> {
    #[inline(always)]
    pub(super) fn new(grant: Grant<'w, Q, P>) -> Self {
        let Store { history, components, .. } = &grant.world.store;
        let marks = Q::BY_CHUNK
            && (history.clock.needs(Need::AllWrites)
                || Q::is_watched(history.clock.needs(Need::Moves).then_some(components)));
        let stretches = Stretches {
            runs: grant.runs(None),
            grant,
            ptrs: MaybeUninit::uninit(),
            len: 0,
            end: 0,
        };
        Iter { ptrs: MaybeUninit::uninit(), row: 0, end: 0, marks, stretches }
    }

    /// Goes to the next stretch.
    ///
    /// A copy does it. If an address inside the iterator were passed to a call, no part of it could stay
    /// in a register; and inline, the walk would take them all.
    #[inline(always)]
    fn advance(&mut self) -> Option<()> {
        // SAFETY: the copy is the only one that is used, and is written back even after a panic.
        let mut copy: ManuallyDrop<Stretches<'w, Q, P>> =
            ManuallyDrop::new(unsafe { ptr::read(&self.stretches) });
        let lent: Lent<'_, Stretches<'w, Q, P>> =
            Lent { copy: &mut copy, home: &mut self.stretches };
        let ptrs: Q::Ptrs;
        (ptrs, self.row, self.end) = lent.copy.next(self.marks)?;
        self.ptrs.write(ptrs);
        Some(())
    }

    fn rest_of_run(&self) -> usize {
        self.end - self.row + self.stretches.rest_of_run()
    }
}

impl<'w, Q: Terms, P: Narrowing> Iterator for Iter<'w, Q, P> {
    type Item = Item<'w, Q>;

    #[inline(always)]
    fn next(&mut self) -> Option<Item<'w, Q>> {
        while self.row == self.end {
            self.advance()?;
        }
        self.row += 1;
        // SAFETY: the row is in the current run, and is given out this once.
        Some(unsafe { Q::item(self.ptrs.assume_init(), self.row - 1, self.marks) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most): (usize, usize) = self.stretches.runs.bounds();
        let least = if self.stretches.grant.tests.erased().is_none() { least } else { 0 };
        (self.rest_of_run() + least, Some(self.rest_of_run() + most))
    }

    fn count(mut self) -> usize {
        let cut = Stretches::<Q, P>::cut(self.marks);
        self.rest_of_run() + self.stretches.runs.count(cut, self.stretches.grant.tests.erased())
    }

    #[inline]
    fn fold<B, G: FnMut(B, Item<'w, Q>) -> B>(mut self, mut so_far: B, mut each: G) -> B {
        loop {
            for row in self.row..self.end {
                // SAFETY: the row is in the current run, and is given out this once.
                so_far = each(so_far, unsafe { Q::item(self.ptrs.assume_init(), row, self.marks) });
            }
            if self.advance().is_none() {
                return so_far;
            }
        }
    }
}

impl<Q: Terms, P: Narrowing> FusedIterator for Iter<'_, Q, P> {}

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> IntoIterator for Query<'w, Q, F, W, P> {
    type Item = Item<'w, Q>;
    type IntoIter = Iter<'w, Q, P>;

    #[inline(always)]
    #[track_caller]
    fn into_iter(self) -> Iter<'w, Q, P> {
        self.iter()
    }
}

impl<Q: Terms, P> fmt::Debug for Iter<'_, Q, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Iter<{}>", std::any::type_name::<Q>())
    }
}
