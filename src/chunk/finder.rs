//! From an id to its row or its value, with no check beyond that of the id.

use super::{RawChunk, RawColumn};
use crate::component::RawLayout;
use crate::component::{Component, Strips};
use crate::entity::Address;
use crate::table::{Leaf, Table, TableId};

/// The parts of a store that lead from an address to a row. Held by value, they stay in registers through
/// a loop.
#[derive(Clone, Copy)]
pub(crate) struct Finder<'s> {
    pub(crate) leaves: &'s [Leaf],
    pub(crate) tables: &'s [Table],
}

/// Where one component of any entity is, in one load. It may not know of one that the entity has.
#[derive(Clone, Copy, Default)]
pub struct Index<'s> {
    starts: &'s [*mut u8],
    /// How many of the first leaves it is used for. It has each strip of those.
    leaves: usize,
}

// SAFETY: it is a part of a shared reference to a world, which is `Send + Sync`.
unsafe impl Send for Finder<'_> {}
// SAFETY: as above.
unsafe impl Sync for Finder<'_> {}
// SAFETY: as above.
unsafe impl Send for Index<'_> {}
// SAFETY: as above.
unsafe impl Sync for Index<'_> {}

impl<'s> Finder<'s> {
    /// # Safety
    /// The address is that of a live entity of the same store.
    #[inline(always)]
    pub(crate) unsafe fn row(self, address: Address) -> (TableId, RawChunk<'s>) {
        // SAFETY: its slab has leaves, which name its table.
        let (leaf, table) = unsafe {
            let leaf = self.leaves.get_unchecked(address.leaf());
            (leaf, self.tables.get_unchecked(leaf.table as usize))
        };
        (
            leaf.table,
            RawChunk {
                table,
                strips: leaf.strips,
                start: address.0.wrapping_add(leaf.shift) as usize,
                len: 1,
            },
        )
    }
}

impl<'s> Index<'s> {
    /// From the directory's list for a component of `width` strips.
    #[inline(always)]
    pub(crate) fn new(starts: &'s [*mut u8], width: usize) -> Self {
        Index { starts, leaves: starts.len().checked_div(width).unwrap_or(0) }
    }

    /// Cuts some indexes to the same length, so that one check of an address serves for all.
    #[inline(always)]
    pub(crate) fn cut_alike(indexes: &mut [Self]) {
        let least = indexes.iter().map(|index| index.leaves).min().unwrap_or(0);
        indexes.iter_mut().for_each(|index| index.leaves = least);
    }

    /// The column whose first row is at an address.
    ///
    /// # Safety
    /// It is the index of `T`, and the address is that of a live entity of the same store.
    #[inline(always)]
    pub(crate) unsafe fn column<T: Component>(self, address: Address) -> Option<RawColumn<T>> {
        let strips = Strips(self.starts.as_ptr().wrapping_add(address.leaf() * T::Layout::width()));
        // SAFETY: the caller's promise. An index has each strip of a leaf, or nulls.
        unsafe {
            (address.leaf() < self.leaves && !strips.get(0).is_null())
                .then(|| RawColumn(T::Layout::ptrs(strips, 0, address.0 as usize)))
        }
    }
}
