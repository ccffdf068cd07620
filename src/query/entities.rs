//! The per-entity driver: an iterator, and a `for_each` that enters the level.

use std::iter::FusedIterator;
use std::mem::MaybeUninit;

use harrow_kernels::__private::MAX_LANES;
use harrow_kernels::{Cpu, Simd};
use harrow_macros::dispatch;

use super::plan::Runs;
use super::{Filter, Item, Query, Terms};

impl<'w, Q: Terms, F: Filter> Query<'w, Q, F> {
    /// The items, one entity at a time. A `for` loop over the query does the same.
    #[inline]
    #[track_caller]
    pub fn iter(self) -> Iter<'w, Q> {
        Iter { runs: self.runs(), ptrs: MaybeUninit::uninit(), row: 0, len: 0 }
    }

    /// Calls `each` for every entity, in a loop that is compiled for the world's level. The compiler
    /// can often vectorise a short closure there, which it can't in a `for` loop.
    ///
    /// An item lives only for its call. To keep references, use [`iter`](Self::iter).
    #[inline]
    #[track_caller]
    pub fn for_each(self, each: impl FnMut(Item<'_, Q>)) {
        let cpu: Cpu = self.world.cpu();
        for_each(cpu, self.runs(), each);
    }
}

#[dispatch]
fn for_each<S: Simd, Q: Terms, G: FnMut(Item<'_, Q>)>(mut runs: Runs<'_, Q>, mut each: G) {
    while let Some(run) = runs.next() {
        // SAFETY: `runs` gives each row once, with the accesses of `Q`. An item can't outlive the
        // call that it is passed to, so none outlives the stage.
        unsafe {
            let ptrs: Q::Ptrs = Q::ptrs(run.key, run.span);
            let staged_rows: usize =
                if Q::STAGED { run.span.len / MAX_LANES * MAX_LANES } else { 0 };
            for block in 0..staged_rows / MAX_LANES {
                let row: usize = block * MAX_LANES;
                let mut stage: MaybeUninit<Q::Stage> = MaybeUninit::uninit();
                let staged: Staged<Q> = Staged { copy: Q::stage(ptrs, row, &mut stage), ptrs, row };
                for row in 0..MAX_LANES {
                    each(Q::item(staged.copy, row));
                }
            }
            for row in staged_rows..run.span.len {
                each(Q::item(ptrs, row));
            }
        }
    }
}

/// Sixteen rows on a stage, which go back even if the closure panics.
struct Staged<Q: Terms> {
    copy: Q::Ptrs,
    ptrs: Q::Ptrs,
    row: usize,
}

impl<Q: Terms> Drop for Staged<Q> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: only `for_each` makes this, from a stage that outlives it and rows that it holds.
        unsafe { Q::unstage(self.copy, self.ptrs, self.row) }
    }
}

/// The items of a [`Query`], one entity at a time.
#[must_use = "an iterator does nothing until it is used"]
pub struct Iter<'w, Q: Terms> {
    runs: Runs<'w, Q>,
    /// Of the current run. They are set unless `len` is 0.
    ptrs: MaybeUninit<Q::Ptrs>,
    row: usize,
    len: usize,
}

// SAFETY: it stands for references to components, which are `Send + Sync`.
unsafe impl<Q: Terms> Send for Iter<'_, Q> {}
// SAFETY: a shared reference reaches no component.
unsafe impl<Q: Terms> Sync for Iter<'_, Q> {}

impl<Q: Terms> Iter<'_, Q> {
    /// Goes to the next run, which is never empty.
    #[inline(always)]
    fn advance(&mut self) -> Option<()> {
        let run: super::plan::Run<Q> = self.runs.next()?;
        // SAFETY: the key is that of the span's table.
        self.ptrs.write(unsafe { Q::ptrs(run.key, run.span) });
        (self.row, self.len) = (0, run.span.len);
        Some(())
    }
}

impl<'w, Q: Terms> Iterator for Iter<'w, Q> {
    type Item = Item<'w, Q>;

    #[inline(always)]
    fn next(&mut self) -> Option<Item<'w, Q>> {
        if self.row == self.len {
            self.advance()?;
        }
        self.row += 1;
        // SAFETY: the row is in the current run, and is given out this once.
        Some(unsafe { Q::item(self.ptrs.assume_init(), self.row - 1) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let rows: usize = self.len - self.row + self.runs.rows();
        (rows, Some(rows))
    }

    fn count(self) -> usize {
        self.len()
    }

    #[inline]
    fn fold<B, G: FnMut(B, Item<'w, Q>) -> B>(mut self, mut so_far: B, mut each: G) -> B {
        loop {
            for row in self.row..self.len {
                // SAFETY: the row is in the current run, and is given out this once.
                so_far = each(so_far, unsafe { Q::item(self.ptrs.assume_init(), row) });
            }
            if self.advance().is_none() {
                return so_far;
            }
        }
    }
}

impl<Q: Terms> ExactSizeIterator for Iter<'_, Q> {}
impl<Q: Terms> FusedIterator for Iter<'_, Q> {}

impl<'w, Q: Terms, F: Filter> IntoIterator for Query<'w, Q, F> {
    type Item = Item<'w, Q>;
    type IntoIter = Iter<'w, Q>;

    #[inline]
    #[track_caller]
    fn into_iter(self) -> Iter<'w, Q> {
        self.iter()
    }
}
