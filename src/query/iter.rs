//! The iterator of a query, shaped so that a `for` loop keeps only a row and its pointers in registers.

use std::fmt;
use std::iter::FusedIterator;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;

use super::borrow::Borrow;
use super::grant::Grant;
use super::runs::{Cut, Runs};
use super::{Filter, Item, Narrowing, Query, Terms};
use crate::chunk::RawChunk;
use crate::component::Turn;

/// The items of a [`Query`], one entity at a time.
#[must_use = "an iterator does nothing until it is used"]
pub struct Iter<'w, Q: Terms, P = ()> {
    /// What is left of the current stretch of matching rows. The pointers are set unless that is empty.
    ptrs: MaybeUninit<Q::Ptrs>,
    turn: Turn,
    end: Turn,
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
}

impl<Q: Terms, P: Narrowing> Stretches<'_, Q, P> {
    const CUT: Cut = Cut::chunk_if(Q::BY_CHUNK);

    /// The pointers and the length of the next, which is never empty.
    #[cold]
    #[inline(never)]
    fn next(&mut self) -> Option<(Q::Ptrs, usize)> {
        let rows = self.runs.stretch(Self::CUT, self.grant.tests.erased(), RawChunk::len)?;
        // SAFETY: the key is that of their table.
        Some((
            unsafe { Q::ptrs(self.grant.plan.key(rows.table), rows, self.grant.visit()) },
            rows.len,
        ))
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
        Iter {
            ptrs: MaybeUninit::uninit(),
            turn: Turn::at(0),
            end: Turn::at(0),
            stretches: Stretches { runs: grant.runs(None), grant },
        }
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
        let (ptrs, len) = lent.copy.next()?;
        (self.ptrs, self.turn, self.end) = (MaybeUninit::new(ptrs), Turn::at(0), Turn::at(len));
        Some(())
    }
}

impl<'w, Q: Terms, P: Narrowing> Iterator for Iter<'w, Q, P> {
    type Item = Item<'w, Q>;

    #[inline(always)]
    fn next(&mut self) -> Option<Item<'w, Q>> {
        // It goes by the number that the terms use, so that the loop needn't keep the other.
        let number = |turn: Turn| if Q::BY_THREES { turn.thrice } else { turn.row };
        if number(self.turn) == number(self.end) {
            self.advance()?;
        }
        // SAFETY: the row is in the current run, and is given out this once.
        Some(unsafe { Q::next_item(self.ptrs.assume_init_mut(), self.turn.take()) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most) = self.stretches.runs.bounds(self.stretches.grant.tests.erased());
        (self.end.row - self.turn.row + least, Some(self.end.row - self.turn.row + most))
    }

    fn count(mut self) -> usize {
        self.end.row - self.turn.row
            + self.stretches.runs.count(Stretches::<Q, P>::CUT, self.stretches.grant.tests.erased())
    }

    #[inline]
    fn fold<B, G: FnMut(B, Item<'w, Q>) -> B>(mut self, mut so_far: B, mut each: G) -> B {
        loop {
            for row in self.turn.row..self.end.row {
                // SAFETY: the row is in the current run, and is given out this once.
                so_far = each(so_far, unsafe {
                    Q::next_item(self.ptrs.assume_init_mut(), Turn::at(row))
                });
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
