//! The addresses of rows and of the values in them.

use super::{Entity, Table, TableId};

/// A slab of a table, and a row in that slab.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position(pub(super) u32);

impl Position {
    const ROW_BITS: u32 = 18;
    /// A huge page of ids alone has this many rows.
    pub(super) const MAX_ROWS: usize = 1 << Self::ROW_BITS;
    pub(super) const MAX_SLABS: usize = 1 << (u32::BITS - Self::ROW_BITS);

    #[inline]
    pub(super) fn new(slab: usize, row: usize) -> Position {
        Position((slab << Self::ROW_BITS | row) as u32)
    }

    #[inline]
    pub(super) fn slab(self) -> usize {
        (self.0 >> Self::ROW_BITS) as usize
    }

    /// The row `rows` further on, in the same slab.
    #[inline]
    pub(super) fn add(self, rows: usize) -> Position {
        Position(self.0 + rows as u32)
    }

    #[inline]
    pub(super) fn row(self) -> usize {
        self.0 as usize % Self::MAX_ROWS
    }
}

/// The starts of one slab's strips. It is valid while that slab lives.
#[derive(Clone, Copy)]
pub struct Strips(pub(super) *const *mut u8);

impl Strips {
    /// The strips from this one on.
    #[inline(always)]
    pub(super) fn skip(self, strip: u32) -> Strips {
        Strips(self.0.wrapping_add(strip as usize))
    }

    /// # Safety
    /// `self` is valid, and the table has this strip.
    #[inline(always)]
    pub(crate) unsafe fn get(self, strip: u32) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { *self.0.add(strip as usize) }
    }

    /// # Safety
    /// `self` is valid, and the row is inside the slab.
    #[inline(always)]
    pub(crate) unsafe fn ids(self, row: usize) -> *mut Entity {
        // SAFETY: the caller's promise; every table's strip 0 is the ids.
        unsafe { self.get(0).cast::<Entity>().add(row) }
    }
}

/// A row as the versions and enable bits know it: a chunk of a table, and a row in that chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) chunk: usize,
    pub(super) row: usize,
}

/// The rows of one chunk, or of neighbouring chunks of one slab.
#[derive(Clone, Copy)]
pub struct Span<'t> {
    pub(crate) table: &'t Table,
    pub(crate) strips: Strips,
    /// The number of its first chunk in the table.
    pub(crate) chunk: usize,
    /// Its first row in the slab.
    pub(crate) start: usize,
    pub(crate) len: usize,
}

// SAFETY: a span is only an address. The type that holds one carries the borrow that makes it
// usable, and components are `Send + Sync`.
unsafe impl Send for Span<'_> {}
// SAFETY: as above.
unsafe impl Sync for Span<'_> {}

impl<'t> Span<'t> {
    /// The entity of each row.
    #[inline]
    pub(crate) fn entities(self) -> &'t [Entity] {
        // SAFETY: only a table makes spans, of its live rows, and no id changes while it is borrowed.
        unsafe { std::slice::from_raw_parts(self.strips.ids(self.start), self.len) }
    }
}

/// A slab as a query keeps it, to reach its rows with few loads. It holds while [`Store::shape`] stays the
/// same.
///
/// [`Store::shape`]: super::Store::shape
#[derive(Clone, Copy)]
pub(crate) struct Shortcut {
    pub(super) strips: Strips,
    pub(super) table: TableId,
    // A world has fewer than 2³² rows.
    pub(super) first_row: u32,
    pub(super) capacity: u32,
    pub(super) first_chunk: u32,
}

// SAFETY: it is only an address.
unsafe impl Send for Shortcut {}
// SAFETY: as above.
unsafe impl Sync for Shortcut {}

impl Shortcut {
    /// The slab's rows, if it has any.
    ///
    /// # Safety
    /// It still holds, and these are all the tables of its store.
    #[inline(always)]
    pub(crate) unsafe fn span(self, tables: &[Table]) -> Option<Span<'_>> {
        // SAFETY: the caller's promise.
        let table: &Table = unsafe { tables.get_unchecked(self.table as usize) };
        let Shortcut { strips, first_row, capacity, first_chunk, .. }: Shortcut = self;
        (table.len() > first_row as usize).then(|| {
            let len: usize = (table.len() - first_row as usize).min(capacity as usize);
            Span { table, strips, chunk: first_chunk as usize, start: 0, len }
        })
    }
}

/// One row of a slab.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) strips: Strips,
    pub(super) index: usize,
}

impl Row {
    /// # Safety
    /// The strips are valid, the row is inside the slab, and the table has this strip, of this size.
    #[inline(always)]
    pub(super) unsafe fn cell(self, strip: u32, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { self.strips.get(strip).add(self.index * size) }
    }

    /// # Safety
    /// The strips are valid, and the row is inside the slab.
    #[inline(always)]
    pub(super) unsafe fn id(self) -> *mut Entity {
        // SAFETY: the caller's promise.
        unsafe { self.strips.ids(self.index) }
    }
}
