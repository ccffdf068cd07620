//! The addresses of rows and of the values in them.

use crate::id::Entity;

/// For each of one slab's strips, where row 0 of its table would be. So only the slab's own rows may be
/// reached from there. It is valid until the slab is freed or resized.
#[derive(Clone, Copy)]
pub struct Strips(pub(crate) *const *mut u8);

impl Strips {
    /// The strips from this one on.
    #[inline(always)]
    pub(crate) fn skip(self, strip: u32) -> Strips {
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
        unsafe { self.get(0).cast::<Entity>().wrapping_add(row) }
    }
}

/// One row of a slab, by its number in the table.
#[derive(Clone, Copy)]
pub struct Row {
    pub(crate) strips: Strips,
    pub(crate) index: usize,
}

impl Row {
    /// # Safety
    /// The strips are valid, the row is inside the slab, and the table has this strip, of this size.
    #[inline(always)]
    pub(crate) unsafe fn cell(self, strip: u32, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { self.strips.get(strip).wrapping_add(self.index.wrapping_mul(size)) }
    }

    /// # Safety
    /// The strips are valid, and the row is inside the slab.
    #[inline(always)]
    pub(crate) unsafe fn id(self) -> *mut Entity {
        // SAFETY: the caller's promise.
        unsafe { self.strips.ids(self.index) }
    }
}

/// One row of one column, whose first strip is `strip`.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub(crate) row: Row,
    pub(crate) strip: u32,
}
