//! When each chunk last changed, and the clock that says so.
//!
//! A write stamps the clock's time. A reader moves the clock on and remembers the time before, so
//! every later write is after it. Until the first reader, every version is `Version::FIRST`, and a
//! structural change can leave them alone.
//!
//! Versions are atomic only so that rows of one chunk can be written from several threads, which all
//! stamp the same time. Whatever lets a reader borrow the world orders it after them.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::{Slot, Span, Table};

/// A time on a world's clock, from [`Cursor::advance`](crate::Cursor::advance). It never goes back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub(super) u64);

impl Version {
    pub(super) const FIRST: Version = Version(1);

    /// A bit for each of the 64 versions from `64 * word`, set if it is there and after this.
    #[inline]
    pub(crate) fn bits_after(self, versions: &[AtomicU64], word: usize) -> u64 {
        let versions: &[AtomicU64] = versions.chunks(64).nth(word).unwrap_or_default();
        versions.iter().rev().fold(0, |bits: u64, version: &AtomicU64| {
            bits + bits + u64::from(version.load(Relaxed) > self.0)
        })
    }
}

pub(crate) struct Clock(AtomicU64, Vec<Weak<AtomicU64>>);

/// How far a system has read the changes. The clock knows of it, so that a rollback can take it back.
pub(crate) struct Bookmark(Arc<AtomicU64>);

impl Bookmark {
    #[inline]
    pub(crate) fn replace(&mut self, seen: Version) -> Version {
        let before: Version = Version(self.0.load(Relaxed));
        self.0.store(seen.0, Relaxed);
        before
    }
}

/// Where each was at some time.
pub(super) struct Bookmarks(Vec<(Weak<AtomicU64>, u64)>);

impl Clock {
    pub(super) fn new() -> Clock {
        Clock(AtomicU64::new(Version::FIRST.0), Vec::new())
    }

    /// A new one, which has seen nothing.
    pub(crate) fn bookmark(&mut self) -> Bookmark {
        let bookmark: Bookmark = Bookmark(Arc::default());
        self.1.retain(|other: &Weak<AtomicU64>| other.strong_count() > 0);
        self.1.push(Arc::downgrade(&bookmark.0));
        bookmark
    }

    pub(super) fn bookmarks(&self) -> Bookmarks {
        let place = |one: &Weak<AtomicU64>| Some((Weak::clone(one), one.upgrade()?.load(Relaxed)));
        Bookmarks(self.1.iter().filter_map(place).collect())
    }

    pub(super) fn rewind_bookmarks(&mut self, Bookmarks(old): &Bookmarks) {
        let fresh = self.1.iter().map(|one: &Weak<AtomicU64>| (one, 0));
        for (one, seen) in
            fresh.chain(old.iter().map(|(one, seen): &(Weak<AtomicU64>, u64)| (one, *seen)))
        {
            if let Some(one) = one.upgrade() {
                one.store(seen, Relaxed);
            }
        }
    }

    #[inline]
    pub(crate) fn now(&self) -> Version {
        Version(self.0.load(Relaxed))
    }

    /// Moves on, and returns the time before.
    #[inline]
    pub(crate) fn tick(&self) -> Version {
        Version(self.0.fetch_add(1, Relaxed))
    }
}

/// One of the things that a chunk has a version for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Track {
    /// An entity came, went or moved.
    Rows,
    Changed(Slot),
    Added(Slot),
}

/// A table's versions: for each track, one for each chunk.
pub(super) struct Versions {
    pub(super) values: Box<[AtomicU64]>,
    tracks: usize,
    chunks: usize,
}

impl Versions {
    pub(super) fn new(columns: usize) -> Versions {
        Versions { values: Box::default(), tracks: 1 + 2 * columns, chunks: 0 }
    }

    /// Makes room for `chunks`, and for no more than twice as many.
    pub(super) fn fit(&mut self, chunks: usize) {
        let chunks: usize = if chunks == 0 { 0 } else { chunks.next_power_of_two() };
        if chunks == self.chunks {
            return;
        }
        let value = |index: usize| -> AtomicU64 {
            let (track, chunk): (usize, usize) = (index / chunks, index % chunks);
            AtomicU64::new(match chunk < self.chunks {
                true => self.values[track * self.chunks + chunk].load(Relaxed),
                false => Version::FIRST.0,
            })
        };
        (self.values, self.chunks) = ((0..self.tracks * chunks).map(value).collect(), chunks);
    }

    #[inline(always)]
    fn index(&self, track: Track, chunk: usize) -> usize {
        debug_assert!(chunk < self.chunks);
        chunk
            + self.chunks
                * match track {
                    Track::Rows => 0,
                    Track::Changed(slot) => 1 + 2 * slot.column as usize,
                    Track::Added(slot) => 2 + 2 * slot.column as usize,
                }
    }

    #[inline(always)]
    pub(super) fn at(&self, track: Track, chunk: usize) -> &AtomicU64 {
        &self.values[self.index(track, chunk)]
    }

    /// Raises both versions of a column in one chunk to those of a column in another.
    #[inline(always)]
    pub(super) fn raise(&self, (to, chunk): (Slot, usize), source: &Versions, from: (Slot, usize)) {
        for track in [Track::Changed, Track::Added] {
            let (version, least): (&AtomicU64, u64) =
                (self.at(track(to), chunk), source.at(track(from.0), from.1).load(Relaxed));
            if version.load(Relaxed) < least {
                version.store(least, Relaxed);
            }
        }
    }

    /// Sets every track of a chunk.
    pub(super) fn set_all(&self, chunk: usize, version: Version) {
        for track in 0..self.tracks {
            self.values[track * self.chunks + chunk].store(version.0, Relaxed);
        }
    }
}

impl Table {
    #[inline]
    pub(crate) fn version(&self, track: Track, chunk: usize) -> Version {
        Version(self.versions.at(track, chunk).load(Relaxed))
    }

    /// A bit for each of up to 64 chunks from `first`, set if its version is after `since`.
    pub(crate) fn chunks_after(&self, track: Track, first: usize, since: Version) -> u64 {
        let start: usize = self.versions.index(track, first);
        let count: usize = (self.versions.chunks - first).min(64);
        since.bits_after(&self.versions.values[start..start + count], 0)
    }
}

impl<'t> Span<'t> {
    /// The version of each row on a track of a column, if it has those.
    pub(crate) fn row_versions(self, track: Track) -> Option<&'t [AtomicU64]> {
        let (slot, before): (Slot, u32) = match track {
            Track::Rows => return None,
            Track::Changed(slot) => (slot, 1),
            Track::Added(slot) => (slot, 2),
        };
        let column: &super::column::Column = &self.table.columns[slot.column as usize];
        // SAFETY: such a column has these two strips, which are only ever reached as atomics while
        // the table is borrowed, and the rows are live.
        column.info().row_versions.then(|| unsafe {
            let versions: *mut AtomicU64 = self.strips.get(column.slot.strip - before).cast();
            std::slice::from_raw_parts(versions.add(self.start), self.len)
        })
    }

    /// Whether `row` may have changed after `since`. The span is one chunk.
    pub(crate) fn row_is_after(self, track: Track, row: usize, since: Version) -> bool {
        match self.row_versions(track) {
            Some(versions) => versions[row].load(Relaxed) > since.0,
            None => self.table.version(track, self.chunk) > since,
        }
    }
}

/// Where a write to one row is noted.
#[derive(Clone, Copy)]
pub(crate) struct Mark<'a> {
    chunk: &'a AtomicU64,
    row: Option<&'a AtomicU64>,
    now: Version,
}

impl Mark<'_> {
    #[inline(always)]
    pub(crate) fn set(self) {
        self.chunk.store(self.now.0, Relaxed);
        if let Some(row) = self.row {
            row.store(self.now.0, Relaxed);
        }
    }
}

/// Where writes to one column of a span are noted. The unsafe functions need the table to be still
/// borrowed and the rows to be the span's; those that name a row need the span to be one chunk.
#[derive(Clone, Copy)]
pub struct Marks {
    chunks: *const AtomicU64,
    rows: Option<*const AtomicU64>,
    now: Version,
}

// SAFETY: it stands for shared references to atomics.
unsafe impl Send for Marks {}
// SAFETY: as above.
unsafe impl Sync for Marks {}

impl Marks {
    /// # Safety
    /// The slot is one of the span's table, and `row_versions` is that of its component.
    #[inline(always)]
    pub(crate) unsafe fn new(
        span: Span<'_>,
        slot: Slot,
        row_versions: bool,
        now: Version,
    ) -> Marks {
        let versions: &Versions = &span.table.versions;
        // SAFETY: a table has versions for each chunk of each column, and the caller says whether it
        // has that strip.
        unsafe {
            Marks {
                chunks: versions
                    .values
                    .as_ptr()
                    .add(versions.index(Track::Changed(slot), span.chunk)),
                rows: row_versions.then(|| {
                    span.strips.get(slot.strip - 1).cast_const().cast::<AtomicU64>().add(span.start)
                }),
                now,
            }
        }
    }

    /// `row_versions` is false, or else that of the component. As a constant, it saves a test.
    #[inline(always)]
    pub(crate) unsafe fn row<'a>(self, row: usize, row_versions: bool) -> Mark<'a> {
        // SAFETY: the caller's promise.
        unsafe {
            let rows: Option<*const AtomicU64> = if row_versions { self.rows } else { None };
            Mark {
                chunk: &*self.chunks,
                row: rows.map(|rows: *const AtomicU64| &*rows.add(row)),
                now: self.now,
            }
        }
    }

    /// Marks the first `count` chunks of the span, but none of their rows.
    #[inline(always)]
    pub(crate) unsafe fn set_chunks(self, count: usize) {
        let mut chunk: usize = 0;
        // A span is never empty, and most are one chunk.
        loop {
            // SAFETY: the caller's promise.
            unsafe { &*self.chunks.add(chunk) }.store(self.now.0, Relaxed);
            chunk += 1;
            if chunk >= count {
                break;
            }
        }
    }

    /// Marks the rows at `first` plus each set bit, but not their chunk.
    #[inline(always)]
    pub(crate) unsafe fn set_rows(self, first: usize, mut bits: u32) {
        let Some(rows) = self.rows else { return };
        while bits != 0 {
            // SAFETY: the caller's promise.
            unsafe { &*rows.add(first + bits.trailing_zeros() as usize) }
                .store(self.now.0, Relaxed);
            bits &= bits - 1;
        }
    }

    /// Marks `count` rows from `first`, but not their chunk.
    #[inline(always)]
    pub(crate) unsafe fn set_range(self, first: usize, count: usize) {
        if let Some(rows) = self.rows {
            for row in 0..count {
                // SAFETY: the caller's promise.
                unsafe { &*rows.add(first + row) }.store(self.now.0, Relaxed);
            }
        }
    }

    /// Marks the one chunk, which has `len` rows, and all of those.
    #[inline(always)]
    pub(crate) unsafe fn set_all(self, len: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.set_chunks(1);
            self.set_range(0, len);
        }
    }

    /// The same, but with the chunk's mark going to `local`, which starts at 0. The optimiser can keep
    /// that in a register, where a store to the real version would stop a loop from vectorising.
    #[inline(always)]
    pub(crate) fn through(self, local: &AtomicU64) -> Marks {
        Marks { chunks: local, ..self }
    }

    /// Passes on the mark that `local` took, if any.
    #[inline(always)]
    pub(crate) unsafe fn flush(self, local: &AtomicU64) {
        if local.load(Relaxed) != 0 {
            // SAFETY: the same contract.
            unsafe { self.set_chunks(1) };
        }
    }
}
