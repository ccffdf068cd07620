//! The per-entity driver: an iterator, and a `for_each` that enters the level.

use std::any::type_name;
use std::iter::FusedIterator;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU64;

use harrow_kernels::__private::MAX_LANES;
use harrow_kernels::{Cpu, Simd};
use harrow_macros::dispatch;

use super::reader::Moved;
use super::runs::{Grant, Rows, Run, Runs, Visit};
use super::split::Piece;
use super::view::Borrow;
use super::{Filter, Item, Narrowing, Query, Terms};
use crate::Error;
use crate::storage::{Bits, next_range};

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// The items, one entity at a time. A `for` loop over the query does the same.
    #[inline]
    #[track_caller]
    pub fn iter(self) -> Iter<'w, Q, P> {
        self.grant().iter()
    }

    /// Calls `each` for every entity, in a loop that is compiled for the world's level. The compiler
    /// can often vectorise a short closure there, which it can't in a `for` loop.
    ///
    /// An item lives only for its call. To keep references, use [`iter`](Self::iter).
    #[inline]
    #[track_caller]
    pub fn for_each(self, each: impl FnMut(Item<'_, Q>)) {
        let cpu: Cpu = self.world.world().cpu();
        self.grant().for_each(None, cpu, each);
    }

    /// The item of the one entity that matches.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// world.spawn(("player", 3_u32));
    /// *world.query::<&mut u32>().single()? -= 1;
    /// assert_eq!(world.query_ref::<&u32>().single(), Ok(&2));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is none, or more than one.
    #[track_caller]
    pub fn single(self) -> Result<Item<'w, Q>, Error> {
        let (grant, moved): (Grant<'w, Q, P>, Moved<'w>) = self.try_grant();
        let mut items: Iter<'w, Q, P> = grant.iter();
        moved.unless_failed(match (items.next(), items.count()) {
            (Some(item), 0) => Ok(item),
            (first, rest) => Err(Error::NotSingle {
                terms: type_name::<Q>(),
                count: usize::from(first.is_some()) + rest,
            }),
        })
    }
}

impl<'w, Q: Terms, P: Narrowing> Grant<'w, Q, P> {
    #[inline]
    fn iter(self) -> Iter<'w, Q, P> {
        Iter { runs: self.runs(), ptrs: MaybeUninit::uninit(), row: 0, end: 0, len: 0 }
    }

    /// `piece` is as for `each_run`.
    #[inline(always)]
    pub(crate) fn for_each(
        &self,
        piece: Option<&Piece>,
        cpu: Cpu,
        mut each: impl FnMut(Item<'_, Q>),
    ) {
        let visit: Visit<'_> = self.window.on(self.world);
        self.each_run(
            piece,
            Q::BY_CHUNK,
            #[inline(always)]
            move |Run { key, span, .. }: Run<'w, Q>, off: &[AtomicU64]| {
                // SAFETY: the key is that of the span's table.
                let ptrs: Q::Ptrs = unsafe { Q::ptrs(key, span, visit) };
                for_each_row::<Q, _>(cpu, &Rows { ptrs, len: span.len, off }, &mut each);
            },
        );
    }
}

/// The first stretch of matching rows of a run.
#[inline(always)]
fn first_range(off: &[AtomicU64], len: usize) -> (usize, usize) {
    if off.is_empty() { (0, len) } else { next_range(off, 0, len) }
}

#[dispatch]
fn for_each_row<S: Simd, Q: Terms, G: FnMut(Item<'_, Q>)>(rows: &Rows<'_, Q>, each: &mut G) {
    let Rows { ptrs, len, off }: Rows<'_, Q> = *rows;
    let flags: Q::Flags = Q::Flags::default();
    let _marked: Marked<'_, Q> = Marked { ptrs, flags: &flags };
    let ptrs: Q::Ptrs = Q::localise(ptrs, &flags);
    let (mut row, mut end): (usize, usize) = first_range(off, len);
    loop {
        // SAFETY: `Rows` gives the accesses of `Q`, and each row is used once. An item can't outlive
        // the call that it is passed to, so none outlives the stage or the flags.
        unsafe {
            while Q::STAGED && row + MAX_LANES <= end {
                let mut stage: MaybeUninit<Q::Stage> = MaybeUninit::uninit();
                let staged: Staged<Q> = Staged { copy: Q::stage(ptrs, row, &mut stage), ptrs, row };
                for lane in 0..MAX_LANES {
                    each(Q::staged_item(staged.copy, row, lane));
                }
                row += MAX_LANES;
            }
            for row in row..end {
                each(Q::item(ptrs, row));
            }
        }
        if end == len {
            break;
        }
        (row, end) = next_range(off, end, len);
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
        // SAFETY: only `for_each_row` makes this, from a stage that outlives it and rows that it holds.
        unsafe { Q::unstage(self.copy, self.ptrs, self.row) }
    }
}

/// The marks of one run, which reach its chunk even if the closure panics.
struct Marked<'a, Q: Terms> {
    ptrs: Q::Ptrs,
    flags: &'a Q::Flags,
}

impl<Q: Terms> Drop for Marked<'_, Q> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: only `for_each_row` makes this, for a run that it holds.
        unsafe { Q::flush(self.ptrs, self.flags) }
    }
}

/// The items of a [`Query`], one entity at a time.
#[must_use = "an iterator does nothing until it is used"]
pub struct Iter<'w, Q: Terms, P = ()> {
    runs: Runs<'w, Q, P>,
    /// Of the current run, which has `len` rows. They are set unless that is 0.
    ptrs: MaybeUninit<Q::Ptrs>,
    /// What is left of the current stretch of matching rows.
    row: usize,
    end: usize,
    len: usize,
}

// SAFETY: but for `P`, it stands for references to components, which are `Send + Sync`.
unsafe impl<Q: Terms, P: Send> Send for Iter<'_, Q, P> {}
// SAFETY: a shared reference reaches no component.
unsafe impl<Q: Terms, P: Sync> Sync for Iter<'_, Q, P> {}

impl<Q: Terms, P: Narrowing> Iter<'_, Q, P> {
    /// Goes to the next stretch, which is never empty.
    #[inline(always)]
    fn advance(&mut self) -> Option<()> {
        if self.end != self.len {
            (self.row, self.end) = next_range(self.runs.off(), self.end, self.len);
            if self.row != self.end {
                return Some(());
            }
        }
        let Run { key, span, .. }: Run<'_, Q> = self.runs.next(Q::BY_CHUNK)?;
        // SAFETY: the key is that of the span's table.
        self.ptrs.write(unsafe { Q::ptrs(key, span, self.runs.window.on(self.runs.world)) });
        ((self.row, self.end), self.len) = (first_range(self.runs.off(), span.len), span.len);
        Some(())
    }

    /// The matches that are left in the current run.
    fn rest_of_run(&self) -> usize {
        let off: &[AtomicU64] = self.runs.off();
        Bits { off, len: self.len }.count() - Bits { off, len: self.row }.count()
    }
}

impl<'w, Q: Terms, P: Narrowing> Iterator for Iter<'w, Q, P> {
    type Item = Item<'w, Q>;

    #[inline(always)]
    fn next(&mut self) -> Option<Item<'w, Q>> {
        if self.row == self.end {
            self.advance()?;
        }
        self.row += 1;
        // SAFETY: the row is in the current run, and is given out this once.
        Some(unsafe { Q::item(self.ptrs.assume_init(), self.row - 1) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most): (usize, usize) = self.runs.bounds();
        (self.rest_of_run() + least, Some(self.rest_of_run() + most))
    }

    fn count(mut self) -> usize {
        self.rest_of_run() + self.runs.count()
    }

    #[inline]
    fn fold<B, G: FnMut(B, Item<'w, Q>) -> B>(mut self, mut so_far: B, mut each: G) -> B {
        loop {
            for row in self.row..self.end {
                // SAFETY: the row is in the current run, and is given out this once.
                so_far = each(so_far, unsafe { Q::item(self.ptrs.assume_init(), row) });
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

    #[inline]
    #[track_caller]
    fn into_iter(self) -> Iter<'w, Q, P> {
        self.iter()
    }
}
