//! Keeps versions and enable bits, together the *marks*, in step with rows that come, move and go.
//!
//! A chunk's version is at least that of each entity in it, so a row takes its versions along. A
//! chunk starts afresh with its first row, so that nothing depends on what an empty one once held.

#![forbid(unsafe_code)]

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::column::Column;
use super::enable::{low_bits, word_of};
use super::rows::{Place, Position};
use super::{Slot, Span, Store, Table, Track, Version};

/// One column, in the table that a row leaves and in the one that it enters.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    pub(super) from: Slot,
    pub(super) to: Slot,
}

/// Unless it says otherwise, each function takes `count` rows of one chunk, and may be skipped if
/// `needs_marks` is false.
impl Table {
    #[inline(always)]
    pub(super) fn needs_marks(&self, now: Version) -> bool {
        self.has_row_marks || now != Version::FIRST
    }

    /// The last rows, in one slab, are new entities.
    pub(super) fn mark_spawned(&self, mut at: Position, mut count: usize, now: Version) {
        while count > 0 {
            let place: Place = self.place(at);
            let rows: usize = count.min(self.chunk_capacity() - place.row);
            self.versions.set_all(place.chunk, now);
            if self.has_row_marks {
                for column in &self.columns {
                    self.mark_inserted(at, rows, column.slot, true, now);
                }
            }
            (at, count) = (at.add(rows), count - rows);
        }
    }

    /// The rows have new values in a column, which `added` says that they lacked.
    #[inline(always)]
    pub(super) fn mark_inserted(
        &self,
        at: Position,
        count: usize,
        slot: Slot,
        added: bool,
        now: Version,
    ) {
        let chunk: usize = self.place(at).chunk;
        self.versions.at(Track::Changed(slot), chunk).store(now.0, Relaxed);
        if added {
            self.versions.at(Track::Added(slot), chunk).store(now.0, Relaxed);
        }
        if self.has_row_marks {
            self.mark_rows_inserted(at, count, slot, added, now);
        }
    }

    #[inline(never)]
    fn mark_rows_inserted(
        &self,
        at: Position,
        count: usize,
        slot: Slot,
        added: bool,
        now: Version,
    ) {
        let (span, row): (Span<'_>, usize) = self.chunk_at(at);
        for track in [Track::Changed(slot), Track::Added(slot)].into_iter().take(1 + added as usize)
        {
            for version in
                span.row_versions(track).map_or(&[][..], |all: &[AtomicU64]| &all[row..row + count])
            {
                version.store(now.0, Relaxed);
            }
        }
    }

    pub(super) fn mark_enabled(&self, at: Position, count: usize, slot: Slot) {
        let at: Place = self.place(at);
        copy_bits(&[], 0, self.disabled(slot, at.chunk), at.row, count);
    }

    /// The rows at `to` are new at the end, and came from `from` in `source`.
    #[inline(never)]
    pub(super) fn mark_entered(
        &self,
        to: Position,
        (source, from): (&Table, Position),
        count: usize,
        columns: &[Carried],
        now: Version,
    ) {
        let to: Place = self.place(to);
        if to.row == 0 {
            self.versions.set_all(to.chunk, Version::FIRST);
        }
        self.carry(to, (source, source.place(from)), count, columns.iter().copied(), now);
    }

    /// The rows at `from` have filled the holes at `to`.
    #[inline(always)]
    pub(super) fn mark_filled(&self, to: Position, from: Position, count: usize, now: Version) {
        let same = |column: &Column| -> Carried { Carried { from: column.slot, to: column.slot } };
        self.carry(
            self.place(to),
            (self, self.place(from)),
            count,
            self.columns.iter().map(same),
            now,
        );
    }

    #[inline(always)]
    fn carry(
        &self,
        to: Place,
        (source, from): (&Table, Place),
        count: usize,
        columns: impl Iterator<Item = Carried> + Clone,
        now: Version,
    ) {
        self.versions.at(Track::Rows, to.chunk).store(now.0, Relaxed);
        if to.chunk != from.chunk || !std::ptr::eq(self, source) {
            for column in columns.clone() {
                self.versions.raise(
                    (column.to, to.chunk),
                    &source.versions,
                    (column.from, from.chunk),
                );
            }
        }
        if self.has_row_marks {
            self.carry_bits(to, (source, from), count, columns);
        }
    }

    #[inline(never)]
    fn carry_bits(
        &self,
        to: Place,
        (source, from): (&Table, Place),
        count: usize,
        columns: impl Iterator<Item = Carried>,
    ) {
        for column in columns {
            let bits: &[AtomicU64] = source.disabled(column.from, from.chunk);
            copy_bits(bits, from.row, self.disabled(column.to, to.chunk), to.row, count);
        }
    }

    /// The rows are past the end now.
    #[inline(always)]
    pub(super) fn mark_vacated(&self, at: Position, count: usize, now: Version) {
        let at: Place = self.place(at);
        self.versions.at(Track::Rows, at.chunk).store(now.0, Relaxed);
        if self.has_row_marks {
            self.clear_bits(at, count);
        }
    }

    #[inline(never)]
    fn clear_bits(&self, at: Place, count: usize) {
        for column in &self.columns {
            copy_bits(&[], 0, self.disabled(column.slot, at.chunk), at.row, count);
        }
    }

    /// Calls `each` on every word of its marks, in a fixed order.
    fn each_mark(&self, each: &mut impl FnMut(&AtomicU64)) {
        self.versions.values.iter().for_each(&mut *each);
        for column in &self.columns {
            column.disabled.iter().flatten().for_each(&mut *each);
            for span in self.slab_spans() {
                span.row_versions(Track::Changed(column.slot))
                    .into_iter()
                    .flatten()
                    .for_each(&mut *each);
            }
        }
    }

    /// Panics unless the marks agree with the rows, and with each other.
    pub(super) fn check_marks(&self, now: Version) {
        assert!(
            self.versions.values.iter().all(|version: &AtomicU64| version.load(Relaxed) <= now.0)
        );
        for column in &self.columns {
            assert_eq!(column.disabled.is_some(), column.info().is_switchable());
            let mut live: usize = 0;
            for span in self.chunk_spans() {
                live += span.len - span.enabled(column.slot).count();
                for track in [Track::Changed(column.slot), Track::Added(column.slot)] {
                    let bound: Version = self.version(track, span.chunk);
                    let mut rows = span.row_versions(track).into_iter().flatten();
                    assert!(
                        rows.all(|row: &AtomicU64| (1..=bound.0).contains(&row.load(Relaxed))),
                        "a row of {self:?} is newer than its chunk"
                    );
                }
            }
            let all = column.disabled.iter().flatten();
            let all: usize =
                all.map(|word: &AtomicU64| word.load(Relaxed).count_ones() as usize).sum();
            assert_eq!(all, live, "{self:?} has a disabled row past its end");
        }
    }
}

/// Copies `count` bits, if `to` has any. An empty `from` is all zeros.
pub(super) fn copy_bits(
    from: &[AtomicU64],
    mut from_row: usize,
    to: &[AtomicU64],
    mut to_row: usize,
    mut count: usize,
) {
    while count > 0 && !to.is_empty() {
        let rows: usize = count.min(64 - from_row % 64).min(64 - to_row % 64);
        let bits: u64 = word_of(from, from_row / 64) >> (from_row % 64) & low_bits(rows);
        let (word, shift): (&AtomicU64, usize) = (&to[to_row / 64], to_row % 64);
        word.store(word.load(Relaxed) & !(low_bits(rows) << shift) | bits << shift, Relaxed);
        (from_row, to_row, count) = (from_row + rows, to_row + rows, count - rows);
    }
}

/// Every mark that a query can write.
pub(crate) struct SavedMarks(Vec<u64>);

impl Store {
    pub(crate) fn save_marks(&self) -> SavedMarks {
        let mut saved: Vec<u64> = Vec::new();
        for table in self.tables.occupied() {
            table.each_mark(&mut |word: &AtomicU64| saved.push(word.load(Relaxed)));
        }
        SavedMarks(saved)
    }

    /// There has been no structural change since they were saved.
    pub(crate) fn restore_marks(&mut self, saved: &SavedMarks) {
        let mut saved: std::slice::Iter<'_, u64> = saved.0.iter();
        for table in self.tables.occupied() {
            table.each_mark(&mut |word: &AtomicU64| {
                word.store(*saved.next().expect("the tables are the same"), Relaxed);
            });
        }
    }
}
