//! Where writes are noted.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::RawChunk;
use crate::base::word_of;
use crate::component::Watch;
use crate::entity::Version;
use crate::table::{ColumnId, Track};

/// Where a write to one row is noted.
#[derive(Clone, Copy)]
pub(crate) struct Mark<'a> {
    pub(super) chunk: &'a AtomicU64,
    pub(super) row: Option<&'a AtomicU64>,
    pub(super) now: Version,
}

impl Mark<'_> {
    #[inline(always)]
    pub(super) fn set(self) {
        self.chunk.store(self.now.0, Relaxed);
        if let Some(row) = self.row {
            row.store(self.now.0, Relaxed);
        }
    }
}

/// The enable bits of one column of some rows, to be written. The column is switchable.
#[derive(Clone, Copy)]
pub struct Switches<'a> {
    pub(crate) rows: RawChunk<'a>,
    pub(crate) column: ColumnId,
    pub(crate) now: Version,
}

impl Switches<'_> {
    /// Those that are disabled, of the rows from `first` to the end of its word.
    #[inline(always)]
    pub(crate) fn disabled_from(self, first: usize) -> u32 {
        let row = self.rows.start + first;
        (word_of(self.rows.table.disabled(self.column), row / 64) >> (row % 64)) as u32
    }

    /// Flips the bits of the rows at `first` plus each bit of `flipped`, which are in one chunk and one word.
    /// Unless it is `alone`, other threads may have the rest of that word.
    #[inline(always)]
    pub(crate) fn flip(self, first: usize, flipped: u32, alone: bool) {
        let (table, row) = (self.rows.table, self.rows.start + first);
        let column = &table.columns[self.column.index as usize];
        let (word, bits) =
            (&table.disabled(self.column)[row / 64], u64::from(flipped) << (row % 64));
        match alone {
            true => word.store(word.load(Relaxed) ^ bits, Relaxed),
            false => _ = word.fetch_xor(bits, Relaxed),
        }
        table.versions.set(Track::of(self.column), table.chunk_of(row), self.now);
        if column.info().row_versions | column.info().is_watched(Watch::Disables) {
            self.mark_rows(first, flipped);
        }
    }

    #[cold]
    #[inline(never)]
    fn mark_rows(self, first: usize, flipped: u32) {
        let (info, versions) =
            (self.rows.table.info(self.column), self.rows.row_versions(self.column));
        let mut disables = info.is_watched(Watch::Disables).then(|| info.disables());
        for row in (0..32).filter(|bit| flipped >> bit & 1 != 0).map(|bit| first + bit) {
            versions.inspect(|versions| versions[row].store(self.now.0, Relaxed));
            if let Some(disables) = &mut disables {
                disables.set(self.rows.entities()[row].index(), self.now);
            }
        }
    }
}
