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
use crate::base::next_range;
use crate::chunk::RawChunk;

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// The matches, as runs of neighbouring rows. Where every row of a chunk matches, the run is that chunk.
    /// They don't overlap, so they can be kept, or sent to other threads.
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
        let mut walk = Chunks { runs: grant.runs(None), rest: None, is_whole, in_system };
        iter::from_fn(
            #[inline(always)]
            move || walk.next(&grant),
        )
    }
}

struct Chunks<'w> {
    runs: Runs<'w>,
    /// The last chunk, with the row up to which it has been given out.
    rest: Option<(RawChunk<'w>, usize)>,
    is_whole: bool,
    in_system: bool,
}

impl<'w> Chunks<'w> {
    #[inline(always)]
    fn next<Q: Terms, P: Narrowing>(
        &mut self,
        grant: &Grant<'w, Q, P>,
    ) -> Option<QueryChunk<'w, Q>> {
        loop {
            let (chunk, done) = match self.rest.take() {
                Some(rest) => rest,
                None => (self.runs.next(Cut::Chunk, grant.tests.erased())?, 0),
            };
            if self.is_whole {
                return Some(grant.chunk(chunk, Some(self.runs.take_mask()), self.in_system));
            }
            let off = self.runs.off();
            let (start, end) =
                if off.is_empty() { (done, chunk.len) } else { next_range(off, done, chunk.len) };
            if start < end {
                let end = start + Q::alike(grant.plan.key(chunk.table), chunk.part(start..end));
                self.rest = (end < chunk.len).then_some((chunk, end));
                return Some(grant.chunk(chunk.part(start..end), None, self.in_system));
            }
        }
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
        each: impl FnMut(QueryChunk<'w, Q>),
    ) {
        let mut walk = Chunks { runs: self.runs(piece), rest: None, is_whole: false, in_system };
        iter::from_fn(
            #[inline(always)]
            || walk.next(self),
        )
        .for_each(each);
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
