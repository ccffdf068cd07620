//! Makes entities without knowing their types: from defaults, or as clones of one.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::abilities::{Cell, Defaults};
use super::batch::Fill;
use super::column::{Column, Member};
use super::directory::Location;
use super::dropping::Unwind;
use super::rows::{Place, Position};
use super::tracking::copy_bits;
use super::transition::refuse_duplicates;
use super::{ComponentId, ComponentInfo, Entity, Error, Store, Strips, Table, TableId};

/// The first columns of some new rows, which are dropped if a later one panics.
struct Partial<'a> {
    table: &'a Table,
    at: Position,
    count: usize,
    /// The last component that has its values.
    done: Option<ComponentId>,
}

impl Drop for Partial<'_> {
    fn drop(&mut self) {
        let mut unwind: Unwind = Unwind::default();
        let written = |id: ComponentId| -> bool { Some(id) <= self.done };
        // SAFETY: columns are written in the order of their ids, and the rows are not in the table.
        unsafe { self.table.drop_rows(self.at, self.count, written, &mut unwind) };
        unwind.resume();
    }
}

impl Table {
    pub(super) fn check_clone(&self) -> Result<(), Error> {
        if let Some(info) = self.components().find(|info: &&ComponentInfo| !info.can_clone()) {
            return Err(Error::NotClone { component: info.label() });
        }
        Ok(())
    }
}

impl Store {
    /// The component with its default, if that is shared.
    pub(super) fn default_member(&mut self, id: ComponentId) -> Result<Member, Error> {
        let info: Arc<ComponentInfo> = Arc::clone(self.components.get(id)?);
        match info.default.get() {
            Some(Defaults { share, .. }) => Ok(Member { shared: share(&mut self.shared), info }),
            None if info.type_id.is_none() => Ok(Member { shared: None, info }),
            None => Err(Error::NoDefault { component: info.label() }),
        }
    }

    pub(crate) fn spawn_defaults(
        &mut self,
        components: &[ComponentId],
        count: usize,
    ) -> Result<Vec<Entity>, Error> {
        let members = components.iter().map(|id: &ComponentId| self.default_member(*id));
        let members: Vec<Member> = members.collect::<Result<Vec<Member>, Error>>()?;
        refuse_duplicates(&members)?;
        let table: TableId = self.tables.find_or_add(members, &self.config);
        let write = |_: &Table, column: &Column, to: Cell, count: usize| {
            // SAFETY: the rows are new in this column, and a component with no function is bytes.
            unsafe {
                match column.info().default.get() {
                    Some(defaults) => (defaults.fill)(to, count),
                    None => {
                        let size: usize = column.info().size();
                        to.strips.get(to.strip).add(to.row * size).write_bytes(0, count * size);
                    }
                }
            }
        };
        // SAFETY: `default_member` found that every column has a default.
        unsafe { self.spawn_erased(table, count, write, |_: &Table, _: Position, _: usize| {}) }
    }

    pub(super) fn spawn_clones(
        &mut self,
        entity: Entity,
        count: usize,
    ) -> Result<Vec<Entity>, Error> {
        let Location { table, position, .. }: Location = self.locate(entity)?;
        self.tables[table].check_clone()?;
        let write = |table: &Table, column: &Column, to: Cell, count: usize| {
            let strips: Strips = table.strips(position.slab());
            let from: Cell = Cell { strips, strip: to.strip, row: position.row() };
            // SAFETY: the source row is live and the others are new, in one column. Without a
            // function, its values are `Copy` or have no bytes.
            unsafe {
                match column.info().clones.get() {
                    Some(clones) => (clones.fill)(from, to, count),
                    None => repeat_bytes(column.info(), from, to, count),
                }
            }
        };
        let copy_enable_bits = |table: &Table, first: Position, count: usize| {
            let from: Place = table.place(position);
            for column in table.columns.iter().filter(|column: &&Column| column.disabled.is_some())
            {
                for to in (0..count).map(|row: usize| table.place(first.add(row))) {
                    let bits: [&[AtomicU64]; 2] =
                        [from, to].map(|place: Place| table.disabled(column.slot, place.chunk));
                    copy_bits(bits[0], from.row, bits[1], to.row, 1);
                }
            }
        };
        // SAFETY: every column was found to have a way to be cloned.
        unsafe { self.spawn_erased(table, count, write, copy_enable_bits) }
    }

    /// Spawns `count` entities a slab at a time, and calls `finish` on each slab's.
    ///
    /// # Safety
    /// `write` gives that many rows of a column their values, or panics and leaves none.
    unsafe fn spawn_erased(
        &mut self,
        target: TableId,
        count: usize,
        write: impl Fn(&Table, &Column, Cell, usize),
        finish: impl Fn(&Table, Position, usize),
    ) -> Result<Vec<Entity>, Error> {
        let mut ids: Vec<Entity> = self.prepare_batch(vec![(target, count)])?;
        while ids.len() < count {
            let left: usize = count - ids.len();
            let fill: Fill<'_> =
                Fill::new(self, target, &mut ids).expect("there is room for the whole batch");
            let (at, rows): (Position, usize) = (fill.start.position, fill.room.min(left));
            let table: &Table = &fill.store.tables[target];
            let mut partial: Partial<'_> = Partial { table, at, count: rows, done: None };
            for column in &table.columns {
                let strips: Strips = table.strips(at.slab());
                write(
                    table,
                    column,
                    Cell { strips, strip: column.slot.strip, row: at.row() },
                    rows,
                );
                partial.done = Some(column.info().id());
            }
            std::mem::forget(partial);
            // SAFETY: the rows have room, and every column has been written.
            unsafe { fill.finish(rows) };
            finish(&self.tables[target], at, rows);
        }
        Ok(ids)
    }
}

/// # Safety
/// As for a `CloneFn` of this component, whose values may be copied as bytes.
unsafe fn repeat_bytes(info: &ComponentInfo, from: Cell, to: Cell, count: usize) {
    for (index, strip) in (0..).zip(&info.strips) {
        let size: usize = strip.element.size();
        // SAFETY: the caller's promise.
        unsafe {
            let value: *mut u8 = from.strips.get(from.strip + index).add(from.row * size);
            let rows: *mut u8 = to.strips.get(to.strip + index).add(to.row * size);
            (0..count)
                .for_each(|row: usize| value.copy_to_nonoverlapping(rows.add(row * size), size));
        }
    }
}
