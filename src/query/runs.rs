//! The walk over the rows that a query matches. It knows nothing of the terms, so it is compiled once.

#![forbid(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, slice};

use super::condition::{Check, Condition};
use super::mask::{RowMask, WORDS};
use super::matches::{Matched, Matches};
use super::narrowing::AnyTests;
use super::tasks::Piece;
use crate::base::{low_bits, next_range};
use crate::chunk::{Bits, RawChunk};
use crate::edit::Store;
use crate::entity::Version;
use crate::table::{MOST_CHUNK_ROWS, Table, TableId, Versions};

/// Where a run must end. It stays the same for a whole walk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cut {
    Chunk,
    /// At each multiple of the most rows that a chunk has.
    Block,
    Slab,
}

impl Cut {
    #[inline(always)]
    pub(crate) const fn chunk_if(by_chunk: bool) -> Cut {
        if by_chunk { Cut::Chunk } else { Cut::Slab }
    }

    /// The end of the longest run from a row.
    #[inline(always)]
    fn end(self, table: &Table, row: usize) -> usize {
        match self {
            Cut::Chunk => row + table.room_in_chunk(row),
            Cut::Block => (row + 1).next_multiple_of(MOST_CHUNK_ROWS),
            Cut::Slab => usize::MAX,
        }
    }
}

/// The runs that are still to come. A *run* is some whole chunks of one slab, each of which has a match.
pub(crate) struct Runs<'w> {
    store: &'w Store,
    since: Version,
    /// The tables after the current one.
    later: slice::Iter<'w, Matched>,
    current: Option<(&'w Table, Option<&'w Condition<Check>>)>,
    rows: Range<usize>,
    /// The chunks from the first of those rows that the versions don't rule out, and how many that says it of.
    candidates: (u64, u32),
    mask: RowMask,
    /// The rows that the mask's buffer is for, and whether any of them is left out.
    sifted: (Range<u32>, bool),
    /// The last run, with the row up to which its stretches have been given.
    rest: Option<(RawChunk<'w>, usize)>,
}

impl<'w> Runs<'w> {
    /// Those of one piece, or of everything. The matches are fresh for the store.
    #[inline(always)]
    pub(crate) fn new(
        store: &'w Store,
        matches: &'w Matches,
        since: Version,
        piece: Option<(&Piece, AnyTests<'_>)>,
    ) -> Self {
        let (later, mask) = (matches.list().iter(), RowMask::default());
        let mut runs = Runs {
            store,
            since,
            later,
            current: None,
            rows: 0..0,
            candidates: (0, 0),
            mask,
            sifted: (0..0, false),
            rest: None,
        };
        if let Some((piece, tests)) = piece {
            runs.later = [].iter();
            matches
                .find(piece.table)
                .inspect(|matched| runs.enter(matched, piece.start..piece.end, tests));
        }
        runs
    }

    #[inline(always)]
    fn enter(&mut self, matched: &'w Matched, rows: Range<usize>, tests: AnyTests<'_>) {
        let table = self.store.tables.all.get(matched.table as usize);
        if let Some(table) =
            table.filter(|table| tests.is_none_or(|tests| tests.admits_table(table)))
        {
            (self.current, self.rows) =
                (Some((table, matched.residual.as_deref())), rows.start..rows.end.min(table.len()));
            (self.candidates, self.sifted.0) = ((0, 0), 0..0);
        }
    }

    #[inline]
    pub(crate) fn next(&mut self, cut: Cut, tests: AnyTests<'_>) -> Option<RawChunk<'w>> {
        loop {
            self.mask.words = 0..0;
            match self.current.filter(|_| !self.rows.is_empty()) {
                None => {
                    let matched = self.later.next()?;
                    self.enter(matched, 0..usize::MAX, tests);
                }
                Some((table, None)) if tests.is_none() => return Some(self.take(table, cut)),
                Some((table, residual)) => {
                    if let Some(run) = self.sift(table, residual, cut, tests) {
                        return Some(run);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, table: &'w Table, cut: Cut) -> RawChunk<'w> {
        let run =
            table.rows_from(self.rows.start..self.rows.end.min(cut.end(table, self.rows.start)));
        self.rows.start += run.len;
        run
    }

    /// Takes some rows, and gives them unless none matches.
    #[inline(never)]
    fn sift(
        &mut self,
        table: &'w Table,
        residual: Option<&Condition<Check>>,
        cut: Cut,
        tests: AnyTests<'_>,
    ) -> Option<RawChunk<'w>> {
        let admits = |chunk: &RawChunk<'_>| tests.is_none_or(|tests| tests.admits_chunk(*chunk));
        let Some(residual) = residual else {
            return Some(self.take(table, Cut::Chunk)).filter(admits);
        };
        if self.rows.start >= self.sifted.0.end as usize {
            let asks_versions = !residual.all_leaves(&|check| check.track().is_none());
            if asks_versions && !self.seek(table, residual) {
                self.pass_quiet_tables();
                return None;
            }
            let by_chunk = asks_versions
                || tests.is_some()
                || cut == Cut::Chunk
                || table.chunk_capacity() < 64;
            let rows = Some(self.take(table, if by_chunk { Cut::Chunk } else { Cut::Block }))
                .filter(admits)?;
            let off = &mut self.mask.buffer()[..rows.len.div_ceil(64)];
            off.fill_with(AtomicU64::default);
            residual.exclude::<WORDS>(rows, self.store, self.since, off);
            let (last, others) = off.split_last_mut()?;
            let live = low_bits(rows.len - 64 * others.len());
            let any =
                others.iter_mut().fold(*last.get_mut() & live, |any, word| any | *word.get_mut());
            *last.get_mut() |= !live;
            (self.rows.start, self.sifted) =
                (rows.start, (rows.start as u32..rows.rows().end as u32, any != 0));
        }
        let (first, end, start) =
            (self.sifted.0.start as usize, self.sifted.0.end as usize, self.rows.start);
        let rest = &mut self.mask.buffer()[(start - first) / 64..(end - first).div_ceil(64)];
        let has_match =
            |chunk: &mut [AtomicU64]| chunk.iter_mut().any(|word| *word.get_mut() != u64::MAX);
        let chunks = rest
            .chunks_mut(table.chunk_capacity().div_ceil(64))
            .map(has_match)
            .take_while(|it| *it)
            .count();
        self.rows.start = end.min(start + chunks.max(1) * table.chunk_capacity());
        if self.sifted.1 {
            self.mask.words = (start - first) / 64..(self.rows.start - first).div_ceil(64);
        }
        (chunks > 0).then(|| table.rows_from(start..self.rows.start))
    }

    /// Passes over the next tables that are one unchanged chunk. A large game has thousands, and in this short loop
    /// their cache misses overlap.
    fn pass_quiet_tables(&mut self) {
        let is_quiet = |matched: &&Matched| {
            self.store.tables.all.get(matched.table as usize).is_some_and(|table| {
                let Versions { tracks, values } = &table.versions;
                let version =
                    values.get(matched.gate.0 as usize).filter(|_| values.len() == *tracks);
                version.is_some_and(|it| it.load(Relaxed) <= self.since.0)
            })
        };
        let quiet = self.later.clone().take_while(is_quiet).count();
        self.later = self.later.as_slice()[quiet..].iter();
    }

    /// Passes over the chunks that their versions rule out, and returns whether one is left.
    fn seek(&mut self, table: &Table, residual: &Condition<Check>) -> bool {
        while !self.rows.is_empty() {
            let (bits, known) = match self.candidates {
                (_, 0) => {
                    (residual.candidates(table, table.chunk_of(self.rows.start), self.since), 64)
                }
                some => some,
            };
            let skipped = bits.trailing_zeros().min(known);
            self.rows.start += skipped as usize * table.chunk_capacity();
            self.candidates = (bits.unbounded_shr(skipped + 1), known.saturating_sub(skipped + 1));
            if skipped < known {
                return !self.rows.is_empty();
            }
        }
        false
    }

    /// The next stretch of matching rows, which is not to be mixed with `next`. `len` may cut it short.
    #[inline(always)]
    pub(crate) fn stretch(
        &mut self,
        cut: Cut,
        tests: AnyTests<'_>,
        len: impl FnOnce(RawChunk<'w>) -> usize,
    ) -> Option<RawChunk<'w>> {
        loop {
            let (run, done) = match self.rest.take() {
                Some(rest) => rest,
                None => (self.next(cut, tests)?, 0),
            };
            let (start, end) = if self.mask.words.is_empty() {
                (done, run.len)
            } else {
                next_range(self.off(), done, run.len)
            };
            if start < end {
                let end = start + len(run.part(start..end));
                self.rest = (end < run.len).then_some((run, end));
                return Some(run.part(start..end));
            }
        }
    }

    /// The matches of the last run that `stretch` has yet to give.
    fn rest_of_run(&self) -> usize {
        self.rest.map_or(0, |(run, done)| {
            Bits::new(self.off(), run.len).count() - Bits::new(self.off(), done).count()
        })
    }

    /// The rows of the last run that don't match, and those past its end. It is empty if all match.
    #[inline(always)]
    pub(crate) fn off(&self) -> &[AtomicU64] {
        self.mask.off()
    }

    /// The same, to keep. The run is one chunk.
    #[inline(always)]
    pub(super) fn take_mask(&mut self) -> RowMask {
        if self.mask.words.is_empty() { RowMask::default() } else { mem::take(&mut self.mask) }
    }

    /// The number of matches in the runs that are still to come.
    pub(crate) fn count(&mut self, cut: Cut, tests: AnyTests<'_>) -> usize {
        let mut count = self.rest_of_run();
        while let Some(run) = self.next(cut, tests) {
            count += Bits::new(self.off(), run.len).count();
        }
        count
    }

    /// The least and the most that `count` can be.
    pub(crate) fn bounds(&self, tests: AnyTests<'_>) -> (usize, usize) {
        let current = self.current.map(|(_, residual)| (residual.is_none(), self.rows.len()));
        let len = |id: TableId| self.store.tables.all.get(id as usize).map_or(0, Table::len);
        let all = current
            .into_iter()
            .chain(self.later.clone().map(|it| (it.residual.is_none(), len(it.table))));
        all.fold((self.rest_of_run(), self.rest_of_run()), |(least, most), (is_whole, rows)| {
            (least + usize::from(is_whole && tests.is_none()) * rows, most + rows)
        })
    }
}
