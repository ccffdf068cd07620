//! The per-chunk driver.

#![forbid(unsafe_code)]

use std::iter;
use std::marker::PhantomData;

use super::borrow::Borrow;
use super::grant::Grant;
use super::mask::RowMask;
use super::runs::{Cut, Runs};
use super::tasks::Piece;
use super::{Filter, Narrowing, Query, QueryChunk, Terms};
use crate::chunk::RawChunk;

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// The matches, as runs of neighbouring rows. Where every row of a chunk matches, the run is that chunk.
    /// An `Option` term is `None` for a run in which it is disabled. The runs don't overlap, so
    /// they can be kept, or sent to other threads.
    #[inline]
    #[track_caller]
    pub fn chunks(self) -> impl Iterator<Item = QueryChunk<'w, Q>> {
        self.walk(false)
    }

    /// Each chunk that has a match, with all its rows. Only those of its [`mask`](QueryChunk::mask) match,
    /// and an optional term has the rows in which it is disabled too.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let ids = world.spawn_batch([1_u32, 2, 3])?;
    /// world.set_enabled::<u32>(ids[1], false)?;
    /// for mut chunk in world.query::<&mut u32>().whole_chunks() {
    ///     let (mask, values) = chunk.masked_columns();
    ///     mask.ranges().for_each(|rows| values[rows].fill(0));
    /// }
    /// assert_eq!((world.get::<u32>(ids[0])?, world.get::<u32>(ids[1])?), (&0, &2));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// Where another query of the same system has rows in its chunks, it gives runs, as `chunks` does.
    #[inline]
    #[track_caller]
    pub fn whole_chunks(self) -> impl Iterator<Item = QueryChunk<'w, Q>> {
        let is_whole = !self.shares_chunks();
        self.walk(is_whole)
    }

    #[inline(always)]
    #[track_caller]
    fn walk(self, is_whole: bool) -> impl Iterator<Item = QueryChunk<'w, Q>> {
        let (in_system, grant) = (self.world.declared().is_some(), self.grant());
        let mut runs = grant.runs(None);
        iter::from_fn(
            #[inline(always)]
            move || match is_whole {
                true => Some(grant.chunk(
                    runs.next(Cut::Chunk, grant.tests.erased())?,
                    Some(runs.take_mask()),
                    in_system,
                )),
                false => grant.next_chunk(&mut runs, in_system),
            },
        )
    }
}

/// With each of these, the caller sees to it that no row is used twice.
impl<'w, Q: Terms, P: Narrowing> Grant<'w, Q, P> {
    /// Calls `each` on the runs of one piece, or of everything.
    #[inline(always)]
    pub(crate) fn for_each_chunk(
        &self,
        piece: Option<&Piece>,
        in_system: bool,
        mut each: impl FnMut(QueryChunk<'w, Q>),
    ) {
        let mut runs = self.runs(piece);
        while let Some(chunk) = self.next_chunk(&mut runs, in_system) {
            each(chunk);
        }
    }

    #[inline(always)]
    fn next_chunk(&self, runs: &mut Runs<'w>, in_system: bool) -> Option<QueryChunk<'w, Q>> {
        let rows = runs.stretch(Cut::Chunk, self.tests.erased(), |rows| {
            Q::alike(self.plan.key(rows.table), rows)
        })?;
        Some(self.chunk(rows, None, in_system))
    }

    /// The rows are a whole chunk with its mask, or else all match and are alike.
    #[inline(always)]
    pub(super) fn chunk(
        &self,
        rows: RawChunk<'w>,
        mask: Option<RowMask>,
        in_system: bool,
    ) -> QueryChunk<'w, Q> {
        let (key, named) =
            (self.plan.key(rows.table), in_system.then_some(&self.plan.matches.names[..]));
        QueryChunk {
            visit: self.visit(),
            key,
            rows,
            since: self.window.since,
            mask,
            named,
            terms: PhantomData,
        }
    }
}
