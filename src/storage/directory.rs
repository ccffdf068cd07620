//! Gives every row of every slab a 32-bit address, so that an entity's slot takes 8 bytes and leads to
//! its values in two loads.
//!
//! A slab has a run of *leaves*, each for 1,024 addresses, for as long as it lives. An address is not
//! state: nothing may depend on its value.

#![forbid(unsafe_code)]

use super::rows::Position;
use super::{Map, Strips, TableId};

const LEAF_ROWS: usize = 1 << 10;
const MOST_LEAVES: usize = 1 << (u32::BITS - LEAF_ROWS.ilog2());

/// A row of a slab, among all of a world's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Address(pub(super) u32);

impl Address {
    /// The row `rows` further on, in the same slab.
    #[inline(always)]
    pub(super) fn add(self, rows: usize) -> Address {
        Address(self.0.wrapping_add(rows as u32))
    }

    #[inline(always)]
    pub(super) fn leaf(self) -> usize {
        self.0 as usize / LEAF_ROWS
    }
}

/// Where an entity's row is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub(crate) table: TableId,
    pub(super) position: Position,
    pub(super) address: Address,
}

#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub(super) strips: Strips,
    table: TableId,
    /// What turns an address into a position.
    shift: u32,
}

impl Leaf {
    /// `address` is one of its own.
    #[inline(always)]
    pub(super) fn locate(self, address: Address) -> Location {
        let position: Position = Position(address.0.wrapping_add(self.shift));
        Location { table: self.table, position, address }
    }
}

#[derive(Default)]
pub(super) struct Directory {
    /// Those of a slab that is gone mean nothing.
    pub(super) leaves: Vec<Leaf>,
    /// Counts the slabs that have come and gone.
    pub(super) changes: u64,
    /// The starts of the free runs of each length. Slabs come in few sizes, so runs are never merged.
    free: Map<usize, Vec<usize>>,
}

impl Directory {
    /// The address of the first row of a new slab, or `None` if there are no more.
    pub(super) fn add(
        &mut self,
        (table, slab): (TableId, usize),
        strips: Strips,
        rows: usize,
    ) -> Option<Address> {
        let count: usize = rows.div_ceil(LEAF_ROWS);
        let first: usize =
            self.free.get_mut(&count).and_then(Vec::pop).unwrap_or(self.leaves.len());
        if first + count > MOST_LEAVES {
            return None;
        }
        let address: Address = Address((first * LEAF_ROWS) as u32);
        let shift: u32 = Position::new(slab, 0).0.wrapping_sub(address.0);
        let leaf: Leaf = Leaf { strips, table, shift };
        self.leaves.resize(self.leaves.len().max(first + count), leaf);
        self.leaves[first..first + count].fill(leaf);
        self.changes += 1;
        Some(address)
    }

    /// Takes back what `add` gave.
    pub(super) fn remove(&mut self, address: Address, rows: usize) {
        self.changes += 1;
        self.free.entry(rows.div_ceil(LEAF_ROWS)).or_default().push(address.leaf());
    }

    /// Follows the tables to their new ids.
    pub(super) fn renumber(&mut self, new_ids: &[TableId]) {
        for leaf in &mut self.leaves {
            leaf.table = new_ids.get(leaf.table as usize).copied().unwrap_or(TableId::MAX);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_reused_and_run_out_without_wrapping() {
        let (mut directory, strips) = (Directory::default(), Strips(std::ptr::null()));
        let rows = Position::MAX_ROWS;
        let firsts: Vec<Address> =
            (0..).map_while(|table| directory.add((table, 3), strips, rows)).collect();
        assert_eq!(firsts.len(), 1 << 14);
        assert_eq!(directory.add((0, 0), strips, 16), None);
        let last = firsts[firsts.len() - 1].add(rows - 1);
        let found = directory.leaves[last.leaf()].locate(last);
        assert_eq!((found.table, found.position), ((1 << 14) - 1, Position::new(3, rows - 1)));
        directory.remove(firsts[7], rows);
        assert_eq!(directory.add((0, 0), strips, rows), Some(firsts[7]));
    }
}
