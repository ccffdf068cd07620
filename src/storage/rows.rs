//! The addresses of rows and of the values in them.

use super::{Entity, Table};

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

/// Evaluates `$work` with the variable `$size` as a constant, if it is a common one. Then a copy of that
/// many bytes needs no call, and an offset no multiplication.
macro_rules! by_size {
    ($size:ident, $work:expr) => {
        $crate::storage::rows::by_size!($size, $work, 4 12 8 16)
    };
    ($size:ident, $work:expr, $($common:literal)*) => {
        $(if $size == $common {
            let $size: usize = $common;
            $work
        } else)* {
            $work
        }
    };
}
pub(super) use by_size;
