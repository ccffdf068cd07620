//! The raw chunk: the address of some rows, with no claim to their values.

use std::iter::successors;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::{debug, seldom, word_of};
use crate::component::{Cell, Row, Strips};
use crate::entity::Version;
use crate::id::Entity;
use crate::table::{ColumnId, Table, Track};

/// Some neighbouring rows of one slab: all of it, a chunk, or one row. It is never empty.
///
/// It borrows only the world's structure. Its `unsafe` methods reach the values, and leave it to you that
/// none is written while anything else uses it. [`storage`](crate::storage) has an example.
///
/// Give its methods only the [`ColumnId`]s of its own table. With any other, a safe method may panic or answer
/// for another column. Compare its versions with what [`Cursor::advance`](crate::Cursor::advance) returns:
/// until a reader has asked, a world doesn't keep them up to date.
#[derive(Clone, Copy)]
pub struct RawChunk<'t> {
    pub(crate) table: &'t Table,
    pub(super) strips: Strips,
    pub(crate) start: usize,
    pub(crate) len: usize,
}

// SAFETY: it is only an address, and components are `Send + Sync`.
unsafe impl Send for RawChunk<'_> {}
// SAFETY: as above.
unsafe impl Sync for RawChunk<'_> {}

#[allow(clippy::len_without_is_empty)]
impl<'t> RawChunk<'t> {
    /// Its table.
    #[inline(always)]
    pub fn table(self) -> &'t Table {
        self.table
    }

    /// The number of rows.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// The numbers of its rows in the table.
    #[inline(always)]
    pub fn rows(self) -> Range<usize> {
        self.start..self.start + self.len
    }

    /// The entity of each row.
    #[inline(always)]
    pub fn entities(self) -> &'t [Entity] {
        // SAFETY: the rows are live, and no id changes while the table is borrowed.
        unsafe { std::slice::from_raw_parts(self.ids(), self.len) }
    }

    /// The same, with the padding after them.
    #[inline(always)]
    pub(crate) fn ids(self) -> *const Entity {
        // SAFETY: the row is live.
        unsafe { self.strips.ids(self.start) }
    }

    /// Its rows, cut wherever a chunk ends.
    #[inline(always)]
    pub fn chunks(self) -> impl Iterator<Item = Self> {
        let end = self.start + self.len;
        let from = move |start| {
            (start < end).then(|| RawChunk {
                start,
                len: self.table.room_in_chunk(start).min(end - start),
                ..self
            })
        };
        successors(from(self.start), move |last| from(last.start + last.len))
    }

    /// Some of its rows, counted from its first.
    ///
    /// # Panics
    /// If the range is empty, or goes past its last row.
    #[inline(always)]
    #[track_caller]
    pub fn part(self, rows: Range<usize>) -> Self {
        assert!(
            rows.start < rows.end && rows.end <= self.len,
            "the part is empty, or outside its chunk"
        );
        RawChunk { start: self.start + rows.start, len: rows.len(), ..self }
    }

    /// When a value or an enable bit of a column may last have changed, in the chunk of its first row.
    /// For a slab, ask each of its [`chunks`](Self::chunks).
    #[inline]
    pub fn changed_at(self, column: ColumnId) -> Version {
        self.version(Track::of(column))
    }

    /// When an entity last came to the chunk of its first row, left it or moved in it.
    #[inline]
    pub fn rows_changed_at(self) -> Version {
        self.version(Track::ROWS)
    }

    /// Whether one row of a column may have changed after `since`. Without row versions, its chunk says.
    ///
    /// # Panics
    /// If it has no such row.
    #[inline]
    pub fn row_changed(self, column: ColumnId, row: usize, since: Version) -> bool {
        let row = self.part(row..row + 1);
        row.row_versions(column)
            .map_or_else(|| row.changed_at(column), |own| Version(word_of(own, 0)))
            > since
    }

    /// Marks a column as changed in each of its chunks, but not in the rows of one that has row versions.
    /// `now` is [`World::now`](crate::World::now): an earlier time hides changes.
    ///
    /// # Panics
    /// It may, if the column is another table's.
    #[inline(always)]
    pub fn mark_chunks(self, column: ColumnId, now: Version) {
        let (versions, track) = (&self.table.versions, Track::of(column).0 as usize);
        // Past a chunk's versions is that of the next one's rows, on which a restore relies.
        assert!(track < versions.tracks, "the column is not of this chunk's table");
        // SAFETY: each of these chunks has live rows, so it has a version for each track.
        let version =
            |chunk| unsafe { versions.values.get_unchecked(chunk * versions.tracks + track) };
        let mut chunk = self.chunk();
        version(chunk).store(now.0, Relaxed);
        while (chunk + 1) << self.table.geometry.shift < self.start + self.len {
            seldom();
            chunk += 1;
            version(chunk).store(now.0, Relaxed);
        }
    }

    /// The number in the table of the chunk of its first row.
    #[inline(always)]
    pub(crate) fn chunk(self) -> usize {
        self.table.chunk_of(self.start)
    }

    #[inline(always)]
    pub(crate) fn version(self, track: Track) -> Version {
        self.table.versions.get(track, self.chunk())
    }

    #[inline]
    pub(crate) fn row_versions(self, column: ColumnId) -> Option<&'t [AtomicU64]> {
        self.table.row_versions(column, self.start, self.len)
    }

    /// The chunk component of that chunk, if it is up to date.
    #[inline]
    pub(crate) fn derived<C: 'static>(self) -> Option<&'t C> {
        self.table.derived::<C>()?.get(self.table, self.chunk())
    }

    #[inline(always)]
    pub(crate) fn first(self) -> Row {
        Row { strips: self.strips, index: self.start }
    }

    #[inline(always)]
    pub(crate) fn cell(self, column: ColumnId) -> Cell {
        Cell { row: self.first(), strip: column.strip }
    }

    /// The start and the bytes of its part of each strip of a column of its table.
    pub(crate) fn stretches(
        self,
        column: ColumnId,
    ) -> impl Iterator<Item = (*mut u8, usize)> + use<'t> {
        self.table.stretches(column, self.start, self.len)
    }

    /// # Safety
    /// The result is used only while the table stays borrowed.
    #[inline(always)]
    pub(crate) unsafe fn detach<'a>(self) -> RawChunk<'a> {
        // SAFETY: the caller's promise.
        let table = unsafe { &*std::ptr::from_ref(self.table) };
        RawChunk { table, strips: self.strips, start: self.start, len: self.len }
    }
}

debug!([] RawChunk<'_>, |it| rows: it.rows());

impl Table {
    /// The rows of each slab, in order. A column is one slice in each. To write one, first cut the slab into
    /// its [`chunks`](RawChunk::chunks).
    #[inline]
    pub fn slabs(&self) -> impl Iterator<Item = RawChunk<'_>> {
        (0..).map_while(|index| self.slab(index))
    }

    /// The rows of a slab, if it has any.
    #[inline(always)]
    pub(crate) fn slab(&self, index: usize) -> Option<RawChunk<'_>> {
        let slab = self.slabs.get(index).filter(|slab| slab.start < self.len())?;
        Some(RawChunk {
            table: self,
            strips: slab.strips(),
            start: slab.start,
            len: slab.end.min(self.len()) - slab.start,
        })
    }

    /// All its rows, if it has some and they are in its first slab. That takes few loads.
    #[inline(always)]
    pub(crate) fn only_slab(&self) -> Option<RawChunk<'_>> {
        let (strips, capacity) = self.head;
        (self.len().wrapping_sub(1) < capacity as usize).then_some(RawChunk {
            table: self,
            strips,
            start: 0,
            len: self.len(),
        })
    }

    /// Those of some live rows that are in the slab of the first.
    #[inline]
    pub(crate) fn rows_from(&self, rows: Range<usize>) -> RawChunk<'_> {
        assert!(rows.start < rows.end && rows.end <= self.len());
        let (strips, end) = match rows.start < self.head.1 as usize {
            true => (self.head.0, self.head.1 as usize),
            false => (self.slab_of(rows.start).strips(), self.slab_of(rows.start).end),
        };
        RawChunk { table: self, strips, start: rows.start, len: end.min(rows.end) - rows.start }
    }

    /// The start and the bytes of some rows of one slab, in each strip of a column.
    pub(crate) fn stretches(
        &self,
        column: ColumnId,
        first: usize,
        count: usize,
    ) -> impl Iterator<Item = (*mut u8, usize)> {
        let (slab, column) = (self.slab_of(first), &self.columns[column.index as usize]);
        slab.starts[column.id.strip as usize..].iter().zip(&column.info().strips).map(
            move |(start, strip)| {
                (
                    start.wrapping_add(first.wrapping_mul(strip.element.size())),
                    count * strip.element.size(),
                )
            },
        )
    }

    /// The entity of each row.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.slabs().flat_map(RawChunk::entities).copied()
    }
}
