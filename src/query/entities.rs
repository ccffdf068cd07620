//! The per-entity driver: a `for_each` that enters the level, and the ways to an iterator.

use std::any::type_name;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use harrow_kernels::__private::{self as kernels, Job, MAX_LANES};
use harrow_kernels::{Cpu, Simd};
use harrow_macros::helper;

use super::borrow::Borrow;
use super::grant::{Grant, Run};
use super::reader::Moved;
use super::runs::Cut;
use super::tasks::Piece;
use super::terms::Visit;
use super::{Filter, Item, Iter, Narrowing, Query, Terms};
use crate::Error;
use crate::base::{first_range, next_range};
use crate::chunk::RawChunk;
use crate::table::Table;

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// The items, one entity at a time. A `for` loop over the query does the same.
    #[inline(always)]
    #[track_caller]
    pub fn iter(self) -> Iter<'w, Q, P> {
        Iter::new(self.grant())
    }

    /// Calls `each` for every entity, in a loop that is compiled for the world's level. The compiler
    /// can often vectorise a short closure there, which it can't in a `for` loop.
    ///
    /// An item lives only for its call. To keep references, use [`iter`](Self::iter).
    #[inline]
    #[track_caller]
    pub fn for_each(self, each: impl FnMut(Item<'_, Q>)) {
        let cpu: Cpu = self.world.world().cpu();
        let _floats = self.world.standard_floats();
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
        let mut items: Iter<'w, Q, P> = Iter::new(grant);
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
    /// On the runs of one piece, or of everything. The caller sees to it that no row is used twice.
    #[inline(always)]
    pub(crate) fn for_each(
        &self,
        piece: Option<&Piece>,
        cpu: Cpu,
        mut each: impl FnMut(Item<'_, Q>),
    ) {
        let Some(slabs) = self.slabs().filter(|_| piece.is_none()) else {
            return self.for_each_by_runs(piece, cpu, each);
        };
        for (key, table) in slabs.tables() {
            // SAFETY: the key is that of the table, and each row is used once. No chunk is shorter than
            // `FEW_ROWS`, so those are in one.
            unsafe {
                let Some(slab) = table.only_slab().filter(|slab| slab.len < FEW_ROWS) else {
                    for_each_in_table::<Q>(key, table, self.visit(), cpu, &mut each);
                    continue;
                };
                let ptrs = Q::ptrs(*key, slab, self.visit());
                for row in 0..slab.len {
                    each(Q::item(ptrs, row));
                }
            }
        }
    }

    #[inline(never)]
    fn for_each_by_runs(&self, piece: Option<&Piece>, cpu: Cpu, mut each: impl FnMut(Item<'_, Q>)) {
        let mut runs = self.runs(piece);
        while let Some(rows) = runs.next(Cut::chunk_if(Q::BY_CHUNK), self.tests.erased()) {
            // SAFETY: the key is that of the run's table.
            let ptrs = unsafe { Q::ptrs(self.plan.key(rows.table), rows, self.visit()) };
            for_each_row::<Q, _>(cpu, &Run { ptrs, len: rows.len, off: runs.off() }, &mut each);
        }
    }
}

/// Fewer rows than this fill no wide register, so entering the level would only cost.
const FEW_ROWS: usize = 8;

/// # Safety
/// The key is that of the table, and the caller holds the accesses of `Q` to all its rows.
#[inline(never)]
unsafe fn for_each_in_table<Q: Terms>(
    key: &Q::Key,
    table: &Table,
    visit: Visit<'_>,
    cpu: Cpu,
    each: &mut impl FnMut(Item<'_, Q>),
) {
    let mut part = |rows: RawChunk<'_>| {
        // SAFETY: the caller's promise.
        let ptrs = unsafe { Q::ptrs(*key, rows, visit) };
        for_each_row::<Q, _>(cpu, &Run { ptrs, len: rows.len, off: &[] }, each);
    };
    for slab in table.slabs() {
        if Q::BY_CHUNK { slab.chunks().for_each(&mut part) } else { part(slab) }
    }
}

/// As `#[dispatch]` would make it, but the float mode is read once for a query and not for each chunk.
#[inline]
fn for_each_row<Q: Terms, G: FnMut(Item<'_, Q>)>(cpu: Cpu, rows: &Run<'_, Q>, each: &mut G) {
    struct Entry<Q, G>(PhantomData<fn(Q, G)>);

    impl<Q: Terms, G: FnMut(Item<'_, Q>)> Job for Entry<Q, G> {
        type Output = fn(&Run<'_, Q>, &mut G);

        #[inline(always)]
        fn run<S: Simd>(self) -> Self::Output {
            for_each_row_at::<S, Q, G>
        }
    }

    kernels::run(cpu, Entry::<Q, G>(PhantomData))(rows, each);
}

#[helper]
fn for_each_row_at<S: Simd, Q: Terms, G: FnMut(Item<'_, Q>)>(rows: &Run<'_, Q>, each: &mut G) {
    let Run { ptrs, len, off }: Run<'_, Q> = *rows;
    let flags: Q::Flags = Q::Flags::default();
    let _marked: Marked<'_, Q> = Marked { ptrs, flags: &flags };
    let ptrs: Q::Ptrs = Q::localise(ptrs, &flags);
    let (mut row, mut end): (usize, usize) = first_range(off, len);
    loop {
        // SAFETY: `Run` gives the accesses of `Q`, and each row is used once. An item can't outlive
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
        // SAFETY: only `for_each_row_at` makes this, from a stage that outlives it and rows that it holds.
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
        // SAFETY: only `for_each_row_at` makes this, for a run that it holds.
        unsafe { Q::flush(self.ptrs, self.flags) }
    }
}
