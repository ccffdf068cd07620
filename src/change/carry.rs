//! Keeps versions and enable bits, together the *marks*, in step with rows that come, move and go.
//!
//! A chunk's version is at least that of each entity in it, so a row takes its versions along. A
//! chunk starts afresh with its first row, so that nothing depends on what an empty one once held.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::{Unwind, copy_bits};
use crate::entity::Version;
use crate::table::{ColumnId, Table, Track};

/// One column, in the table that a row leaves and in the one that it enters.
#[derive(Clone, Copy)]
pub(crate) struct Carried {
    pub(crate) from: ColumnId,
    pub(crate) to: ColumnId,
}

#[inline(always)]
fn raise(version: &AtomicU64, least: &AtomicU64) {
    if version.load(Relaxed) < least.load(Relaxed) {
        version.store(least.load(Relaxed), Relaxed);
    }
}

/// Unless it says otherwise, each function takes `count` rows of one chunk, and may be skipped unless the
/// history [follows](super::History::follows) the table.
impl Table {
    /// The version of each of some live rows of one slab, if the column has those.
    #[inline]
    pub(crate) fn row_versions(
        &self,
        column: ColumnId,
        first: usize,
        count: usize,
    ) -> Option<&[AtomicU64]> {
        let column = &self.columns[column.index as usize];
        let slab = column.info().row_versions.then(|| self.slab_of(first))?;
        assert!(first + count <= slab.end.min(self.len()));
        let versions =
            slab.starts[column.id.strip as usize - 1].cast::<AtomicU64>().wrapping_add(first);
        // SAFETY: such a column has this strip, which is only reached as atomics while the table is borrowed.
        Some(unsafe { std::slice::from_raw_parts(versions, count) })
    }

    /// Some live rows of one slab are new in every column.
    pub(crate) fn mark_new(&self, first: usize, count: usize, now: Version) {
        for chunk in self.chunk_of(first)..self.chunk_of(first + count + self.chunk_capacity() - 1)
        {
            self.mark_chunk_new(chunk << self.geometry.shift, now);
        }
        for column in if self.has_row_marks { &self.columns[..] } else { &[] } {
            self.mark_rows(column.id, first, count, now);
        }
    }

    /// The part of that for the chunk of a row.
    #[inline(always)]
    pub(crate) fn mark_chunk_new(&self, row: usize, now: Version) {
        // A store would wait behind those of the row, which may have missed the cache.
        for version in self.versions_of(row).iter().filter(|it| it.load(Relaxed) != now.0) {
            version.store(now.0, Relaxed);
        }
    }

    /// The rows have new values in a column.
    #[inline(always)]
    pub(crate) fn mark_written(&self, column: ColumnId, first: usize, count: usize, now: Version) {
        self.versions.set(Track::of(column), self.chunk_of(first), now);
        if self.has_row_marks {
            self.mark_rows(column, first, count, now);
        }
    }

    #[inline(never)]
    fn mark_rows(&self, column: ColumnId, first: usize, count: usize, now: Version) {
        for version in self.row_versions(column, first, count).unwrap_or_default() {
            version.store(now.0, Relaxed);
        }
    }

    /// The rows at `to` are new at the end, and come from `from` in `source`.
    pub(crate) fn mark_entered(
        &self,
        to: usize,
        (source, from): (&Table, usize),
        count: usize,
        columns: &[Carried],
        now: Version,
    ) {
        let (own, other) = (self.enter_chunk(to), source.versions_of(from));
        raise(&own[Track::GAINS.0 as usize], &other[Track::GAINS.0 as usize]);
        own[Track::ROWS.0 as usize].store(now.0, Relaxed);
        for column in columns {
            raise(&own[Track::of(column.to).0 as usize], &other[Track::of(column.from).0 as usize]);
            if self.has_row_marks {
                copy_bits(source.disabled(column.from), from, self.disabled(column.to), to, count);
            }
        }
    }

    /// As `mark_entered` and `mark_filled` for the versions of one row, which has gone from `from` in `source`
    /// to the end.
    ///
    /// # Safety
    /// `tracks` has one of this table for each of the source's. It has `ROWS` for those that this lacks,
    /// and `u32::MAX` in the place of the source's own `ROWS`.
    #[inline(always)]
    pub(crate) unsafe fn mark_moved(
        &self,
        (source, from): (&Table, usize),
        tracks: &[Track],
        now: Version,
    ) {
        let (own, hole, last) = (
            self.enter_chunk(self.len() - 1),
            source.versions_of(from),
            source.versions_of(source.len()),
        );
        let mut track = hole.len() - 1;
        // SAFETY: the caller's promise. The loop ends at a value, so that it isn't unrolled.
        unsafe {
            while tracks.get_unchecked(track).0 != u32::MAX {
                raise(
                    own.get_unchecked(tracks.get_unchecked(track).0 as usize),
                    hole.get_unchecked(track),
                );
                raise(hole.get_unchecked(track), last.get_unchecked(track));
                track -= 1;
            }
            [own, hole, last].iter().for_each(|chunk| chunk.get_unchecked(0).store(now.0, Relaxed));
        }
    }

    /// The versions of the chunk of a new row.
    #[inline(always)]
    fn enter_chunk(&self, row: usize) -> &[AtomicU64] {
        let versions = self.versions_of(row);
        if self.chunk_of(row) << self.geometry.shift == row {
            versions.iter().for_each(|version| version.store(Version::FIRST.0, Relaxed));
        }
        versions
    }

    /// The versions of the chunk of a row.
    #[inline(always)]
    fn versions_of(&self, row: usize) -> &[AtomicU64] {
        let first = self.chunk_of(row) * self.versions.tracks;
        assert!(first < self.versions.values.len());
        // SAFETY: the list is of whole chunks.
        unsafe { self.versions.values.get_unchecked(first..first + self.versions.tracks) }
    }

    /// The rows at `from` fill the holes at `to`, which may be the same, and will be past the end.
    #[inline]
    pub(crate) fn mark_filled(&self, to: usize, from: usize, count: usize, now: Version) {
        let (own, other) = (self.versions_of(to), self.versions_of(from));
        other[Track::ROWS.0 as usize].store(now.0, Relaxed);
        own.iter().zip(other).for_each(|(own, other)| raise(own, other));
        if self.has_row_marks {
            self.move_bits(to, from, count);
        }
    }

    #[inline(never)]
    fn move_bits(&self, to: usize, from: usize, count: usize) {
        for bits in self.columns.iter().filter_map(|column| column.disabled.as_deref()) {
            copy_bits(bits, from, bits, to, count);
            copy_bits(&[], 0, bits, from, count);
        }
    }

    /// Forgets the rows from `len` on, if it has any. With `unwind`, it drops their values.
    pub(crate) fn truncate(&mut self, len: usize, now: Version, mut unwind: Option<&mut Unwind>) {
        let mut row = len;
        while row < self.len() {
            let count = self.room_in_chunk(row).min(self.len() - row);
            self.mark_filled(row, row, count, now);
            if let Some(unwind) = &mut unwind {
                // SAFETY: the rows hold values, no drop unwinds, and they are forgotten below.
                unsafe { self.drop_rows(self.row(row), count, None, unwind) };
            }
            row += count;
        }
        self.forget_from(len.min(self.len()));
    }

    /// Calls `each` on every word of its marks, in a fixed order.
    pub(crate) fn each_mark(&self, each: &mut impl FnMut(&AtomicU64)) {
        self.versions.values.iter().for_each(&mut *each);
        for column in &self.columns {
            column.disabled.iter().flatten().for_each(&mut *each);
            for slab in self.slabs.iter().filter(|slab| slab.start < self.len()) {
                let rows =
                    self.row_versions(column.id, slab.start, slab.end.min(self.len()) - slab.start);
                rows.into_iter().flatten().for_each(&mut *each);
            }
        }
    }
}
