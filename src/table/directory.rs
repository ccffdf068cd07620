//! Gives every row of every slab a 32-bit address, so that an entity's slot takes 8 bytes and leads to
//! its values in two loads.
//!
//! A slab has a run of *leaves*, each for 1,024 addresses, for as long as it lives. An address is not
//! state: nothing may depend on its value.

use std::sync::OnceLock;

use super::{ColumnId, Slab, Table, TableId};
use crate::base::Map;
use crate::component::Strips;
use crate::entity::Address;
use crate::id::ComponentId;

const LEAF_ROWS: usize = 1 << 10;
const MOST_LEAVES: usize = 1 << (u32::BITS - LEAF_ROWS.ilog2());

#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub(crate) strips: Strips,
    pub(crate) table: TableId,
    /// What turns an address into a row.
    pub(crate) shift: u32,
}

impl Address {
    #[inline(always)]
    pub(crate) fn leaf(self) -> usize {
        self.0 as usize / LEAF_ROWS
    }
}

#[derive(Default)]
pub(crate) struct Directory {
    /// Those of a slab that is gone mean nothing.
    pub(crate) leaves: Vec<Leaf>,
    /// For each component that has been looked up: for each leaf in turn and each strip of the component,
    /// where address 0 would be, or null if the leaf's table lacks it.
    columns: Vec<OnceLock<Vec<*mut u8>>>,
    /// The starts of the free runs of each length. Slabs come in few sizes, so runs are never merged.
    free: Map<usize, Vec<usize>>,
}

/// Enters a slab in the list of one of its table's columns or, unless `is_live`, takes it out.
fn list(
    starts: &mut Vec<*mut u8>,
    (table, column): (&Table, ColumnId),
    slab: &Slab,
    is_live: bool,
) {
    let width = table.info(column).strips.len();
    let leaves = slab.address.leaf()..slab.address.add(slab.end - slab.start - 1).leaf() + 1;
    starts.resize(starts.len().max(leaves.end * width), std::ptr::null_mut());
    for (index, start) in starts[leaves.start * width..leaves.end * width].iter_mut().enumerate() {
        let strip = column.strip as usize + index % width;
        let offset = slab
            .start
            .wrapping_sub(slab.address.0 as usize)
            .wrapping_mul(table.elements[strip].size());
        *start =
            if is_live { slab.starts[strip].wrapping_add(offset) } else { std::ptr::null_mut() };
    }
}

impl Directory {
    /// The first of the addresses for some rows, or `None` if there are no more.
    pub(crate) fn take(&mut self, rows: usize) -> Option<Address> {
        let count = rows.div_ceil(LEAF_ROWS);
        let first = self.free.get_mut(&count).and_then(Vec::pop).unwrap_or(self.leaves.len());
        let unused = Leaf { strips: Strips(std::ptr::null()), table: TableId::MAX, shift: 0 };
        (first + count <= MOST_LEAVES).then(|| {
            self.leaves.resize(self.leaves.len().max(first + count), unused);
            Address((first * LEAF_ROWS) as u32)
        })
    }

    pub(crate) fn give_back(&mut self, address: Address, rows: usize) {
        self.free.entry(rows.div_ceil(LEAF_ROWS)).or_default().push(address.leaf());
    }

    /// Makes a slab's addresses lead to it or, unless `is_live`, takes it out of the columns' lists.
    pub(crate) fn point(&mut self, table: &Table, slab: &Slab, is_live: bool) {
        let shift = (slab.start as u32).wrapping_sub(slab.address.0);
        let count = (slab.end - slab.start).div_ceil(LEAF_ROWS);
        self.leaves[slab.address.leaf()..][..count].fill(Leaf {
            strips: slab.strips(),
            table: table.id,
            shift,
        });
        for column in &table.columns {
            let id = column.info().id().0 as usize;
            self.columns.resize_with(self.columns.len().max(id + 1), OnceLock::new);
            if let Some(starts) = self.columns[id].get_mut() {
                list(starts, (table, column.id), slab, is_live);
            }
        }
    }

    /// The list of a component. It may end before the leaves do.
    #[inline]
    pub(crate) fn column(&self, id: ComponentId, tables: &[Table]) -> &[*mut u8] {
        let Some(kept) = self.columns.get(id.0 as usize) else { return &[] };
        kept.get_or_init(|| {
            let mut starts = Vec::new();
            for column in tables.iter().filter_map(|table| Some((table, table.column_by_id(id)?))) {
                column.0.slabs.iter().for_each(|slab| list(&mut starts, column, slab, true));
            }
            starts
        })
    }

    /// Follows the tables to their new ids.
    pub(crate) fn renumber(&mut self, new_ids: &[TableId]) {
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
        let (mut directory, rows) = (Directory::default(), 1 << 18);
        let firsts: Vec<Address> = std::iter::from_fn(|| directory.take(rows)).collect();
        assert_eq!((firsts.len(), directory.take(16)), (1 << 14, None));
        assert_eq!(firsts[firsts.len() - 1].add(rows - 1), Address(u32::MAX));
        directory.give_back(firsts[7], rows);
        assert_eq!(directory.take(rows), Some(firsts[7]));
    }
}
