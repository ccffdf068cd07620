//! The addresses of rows and of the values in them.

use super::Entity;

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

    #[inline]
    pub(super) fn row(self) -> usize {
        self.0 as usize % Self::MAX_ROWS
    }
}

/// The starts of one slab's strips. It is valid until its table gains or loses a slab.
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

/// Some neighbouring rows of one slab, starting where a chunk does.
#[derive(Clone, Copy)]
pub struct Span {
    pub(crate) strips: Strips,
    pub(crate) start: usize,
    pub(crate) len: usize,
}

// SAFETY: a span is only an address. The type that holds one carries the borrow that makes it
// usable, and components are `Send + Sync`.
unsafe impl Send for Span {}
// SAFETY: as above.
unsafe impl Sync for Span {}

impl Span {
    /// This span in pieces of `rows`.
    #[inline]
    pub(crate) fn split(self, rows: usize) -> impl Iterator<Item = Span> {
        (0..self.len).step_by(rows).map(move |skip: usize| Span {
            strips: self.strips,
            start: self.start + skip,
            len: rows.min(self.len - skip),
        })
    }
}

/// `copy_nonoverlapping`, without a call for the common sizes.
///
/// # Safety
/// As for `copy_nonoverlapping`.
#[inline(always)]
pub(super) unsafe fn copy_value(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: each arm copies just `size` bytes; where it takes two copies, they meet or overlap.
    unsafe {
        match size {
            4..=8 => copy_ends::<4>(from, to, size),
            9..=16 => copy_ends::<8>(from, to, size),
            0 => {}
            _ => to.copy_from_nonoverlapping(from, size),
        }
    }
}

/// # Safety
/// As for `copy_nonoverlapping`, with `size` from `N` to `2 * N`.
#[inline(always)]
unsafe fn copy_ends<const N: usize>(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: both ends are inside the value.
    unsafe {
        to.copy_from_nonoverlapping(from, N);
        to.add(size - N).copy_from_nonoverlapping(from.add(size - N), N);
    }
}
