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
pub struct Index<'s>(pub(crate) &'s [*mut u8]);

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

impl Index<'_> {
    /// The column whose first row is at an address.
    ///
    /// # Safety
    /// It is the index of `T`, and the address is that of a live entity of the same store.
    #[inline(always)]
    pub(crate) unsafe fn column<T: Component>(self, address: Address) -> Option<RawColumn<T>> {
        let first = address.leaf() * T::Layout::width();
        let strips = Strips(self.0.as_ptr().wrapping_add(first));
        // SAFETY: the caller's promise. An index has each strip of a leaf, or none.
        (!self.0.get(first)?.is_null())
            .then(|| RawColumn(unsafe { T::Layout::ptrs(strips, 0, address.0 as usize) }))
    }
}
