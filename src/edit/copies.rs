//! Makes entities without knowing their types: from defaults, or as clones of one.

use std::sync::Arc;

use super::{Fill, Store, refuse_duplicates};
use crate::base::{Error, copy_bits};
use crate::component::Cell;
use crate::id::{ComponentId, Entity};
use crate::table::{Member, Table, TableId};

impl Table {
    pub(super) fn check_clone(&self) -> Result<(), Error> {
        let lacking = self.components().find(|info| !info.can_clone());
        lacking.map_or(Ok(()), |info| Err(Error::NotClone { component: info.label() }))
    }
}

impl Store {
    pub(crate) fn spawn_defaults(
        &mut self,
        components: &[ComponentId],
        count: usize,
    ) -> Result<Vec<Entity>, Error> {
        let mut members = Vec::new();
        for id in components {
            let info = Arc::clone(self.components.get(*id)?);
            let value = info.defaults(usize::from(info.is_shared()))?;
            let shared = if info.is_shared() { value.share(0, &mut self.shared) } else { None };
            drop(value);
            members.push(Member { shared, info });
        }
        refuse_duplicates(&members)?;
        members.extend(self.router().required(&members, None));
        let table = self.tables.find_or_add(members, &self.config);
        self.spawn_erased(table, count, None)
    }

    pub(super) fn spawn_clones(
        &mut self,
        entity: Entity,
        count: usize,
    ) -> Result<Vec<Entity>, Error> {
        let original = self.find(entity)?;
        original.table.check_clone()?;
        self.spawn_erased(original.table.id, count, Some(original.start))
    }

    /// Spawns `count` clones of a row of the table, whose components can all be cloned, or else defaults, which
    /// they all have. The values of some rows are all made before any is put in place.
    fn spawn_erased(
        &mut self,
        target: TableId,
        count: usize,
        original: Option<usize>,
    ) -> Result<Vec<Entity>, Error> {
        let (mut ids, mut made) = (self.prepare_batch(vec![(target, count)])?, Vec::new());
        while ids.len() < count {
            let left = count - ids.len();
            let fill =
                Fill::new(self, target, &mut ids).expect("there is room for the whole batch");
            let (table, first, rows) =
                (&fill.store.tables[target], fill.start, fill.room.min(left));
            for column in table.columns.iter().filter(|column| !column.info().is_shared()) {
                let (info, strip) = (column.info(), column.id.strip);
                match (original, &info.erased) {
                    (None, _) => made.push((strip, info.defaults(rows).expect("it has a default"))),
                    (Some(row), Some(erased)) if !info.is_bytes() => {
                        // SAFETY: the row is live in this column.
                        made.push((strip, unsafe {
                            erased.clones(Cell { row: table.row(row), strip }, 0, rows)
                        }));
                    }
                    (Some(row), _) => {
                        for (value, to) in table.stretches(column.id, row, 1).zip(table.stretches(
                            column.id,
                            first.index,
                            rows,
                        )) {
                            // SAFETY: one is live and the others are free, and its values may be copied as bytes.
                            unsafe { repeat(value, to) };
                        }
                    }
                }
            }
            for (strip, mut values) in made.drain(..) {
                // SAFETY: they were made for these rows of that column.
                unsafe { values.move_next(Cell { row: first, strip }, rows) };
            }
            for (row, bits) in
                table.columns.iter().filter_map(|column| original.zip(column.disabled.as_deref()))
            {
                (first.index..first.index + rows).for_each(|to| copy_bits(bits, row, bits, to, 1));
            }
            // SAFETY: the rows have room, and every column has been written.
            unsafe { fill.finish(rows) };
        }
        Ok(ids)
    }
}

/// # Safety
/// The first can be read and the second written, they don't overlap, and its length is a multiple.
unsafe fn repeat((value, size): (*mut u8, usize), (to, total): (*mut u8, usize)) {
    let mut done = size;
    // SAFETY: the caller's promise.
    unsafe {
        to.copy_from_nonoverlapping(value, size);
        while done < total {
            to.add(done).copy_from_nonoverlapping(to, done.min(total - done));
            done *= 2;
        }
    }
}
