//! Gives a table slabs, and takes them away. Only a table's first slab ever moves, while it is less than a chunk.

use super::{Directory, Slab, Table, alignment, arrange};
use crate::base::Error;
use crate::memory::Arena;

const MOST_SLABS: usize = 1 << 14;

/// Where slabs get their memory and their addresses.
pub(crate) struct Space {
    pub(crate) arena: Arena,
    pub(crate) directory: Directory,
}

/// Slabs that a table has yet to take in. One that starts at row 0 takes the place of its first.
#[must_use]
pub(crate) struct Growth(Vec<Slab>);

impl Space {
    /// A slab for some rows of a table. One that replaces its first has that one's addresses.
    fn slab(&mut self, table: &Table, start: usize, rows: usize) -> Result<Slab, Error> {
        let size = arrange(&table.elements, rows, |_| {});
        let memory =
            self.arena.allocate(size, alignment(&table.elements)).map_err(Error::exhausted)?;
        let kept = table.slabs.first().filter(|_| start == 0).map(|old| old.address);
        let Some(address) = kept.or_else(|| self.directory.take(rows.max(table.chunk_capacity())))
        else {
            self.arena.free(memory);
            return Err(Error::TooManyEntities { requested: rows, available: 0 });
        };
        let mut starts = Vec::with_capacity(table.elements.len());
        arrange(&table.elements, rows, |offset| {
            let before = start.wrapping_mul(table.elements[starts.len()].size());
            starts.push(memory.start.as_ptr().wrapping_add(offset).wrapping_sub(before));
        });
        for column in &table.columns {
            if let Some(value) = &column.member.shared {
                starts[column.id.strip as usize] = value.address();
            }
        }
        Ok(Slab { starts: starts.into(), start, end: start + rows, address, memory })
    }

    /// The slab is not the table's now.
    fn free(&mut self, table: &Table, slab: Slab) {
        if slab.start > 0 || table.slabs.is_empty() {
            self.directory
                .give_back(slab.address, (slab.end - slab.start).max(table.chunk_capacity()));
        }
        self.arena.free(slab.memory);
    }

    /// All that a table needs for `count` more rows. It takes nothing if it fails.
    pub(crate) fn plan(&mut self, table: &Table, count: usize) -> Result<Growth, Error> {
        let (wanted, mut growth) = (table.len().saturating_add(count), Growth(Vec::new()));
        loop {
            let (start, rows) =
                match growth.0.last().or(table.slabs.last()).map(|last| (last.start, last.end)) {
                    last if last.map_or(0, |(_, end)| end) >= wanted => return Ok(growth),
                    Some((start, end)) if end >= table.chunk_capacity() => {
                        (end, table.geometry.next_capacity(end - start))
                    }
                    _ => (0, table.geometry.first_capacity(wanted)),
                };
            let slab = match table.slabs.len() + growth.0.len() < MOST_SLABS {
                true => self.slab(table, start, rows),
                false => Err(Error::TableFull { rows: start }),
            };
            match slab {
                Ok(slab) => growth.0.push(slab),
                Err(error) => {
                    self.cancel(table, growth);
                    return Err(error);
                }
            }
        }
    }

    pub(crate) fn cancel(&mut self, table: &Table, growth: Growth) {
        growth.0.into_iter().rev().for_each(|slab| self.free(table, slab));
        self.arena.release_unused();
    }

    /// The growth was planned for the table as it is.
    pub(crate) fn grow(&mut self, table: &mut Table, growth: Growth) {
        if growth.0.is_empty() {
            return;
        }
        table.slabs.reserve_exact(growth.0.len());
        for slab in growth.0 {
            if let Some(old) = table.slabs.pop_if(|_| slab.start == 0) {
                table.padded = table.padded.min(slab.end);
                for ((from, to), element) in
                    old.starts.iter().zip(&slab.starts).zip(&table.elements)
                {
                    // SAFETY: both slabs start at row 0, and have room for those rows.
                    unsafe { to.copy_from_nonoverlapping(*from, table.padded * element.size()) };
                }
                self.directory.point(table, &old, false);
                self.arena.free(old.memory);
            }
            // In this order, because to move the box of its starts voids the pointers into that.
            table.slabs.push(slab);
            self.directory.point(table, &table.slabs[table.slabs.len() - 1], true);
        }
        table.refit();
    }

    /// Makes room for `count` more rows, or else changes nothing.
    pub(crate) fn reserve(&mut self, table: &mut Table, count: usize) -> Result<(), Error> {
        self.plan(table, count).map(|growth| self.grow(table, growth))
    }

    /// Makes the table [open](Table::is_open), or else changes nothing.
    #[cold]
    #[inline(never)]
    pub(crate) fn open(&mut self, table: &mut Table) -> Result<(), Error> {
        self.reserve(table, 1).map(|()| table.open())
    }

    /// Frees the room that the rows don't need.
    pub(crate) fn trim(&mut self, table: &mut Table) {
        let len = table.len();
        while let Some(slab) = table.slabs.pop_if(|slab| slab.start >= len) {
            self.directory.point(table, &slab, false);
            self.free(table, slab);
        }
        table.refit();
        let rows = table.geometry.first_capacity(len);
        if (len..table.capacity()).contains(&rows)
            && let Ok(smaller) = self.slab(table, 0, rows)
        {
            self.grow(table, Growth(vec![smaller]));
        }
    }
}
