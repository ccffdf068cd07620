//! Takes in rows that were read from a file: in place of all the others, or beside them.
//!
//! All that can fail comes first.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use super::Values;
use crate::base::{Error, Unwind};
use crate::component::{Cell, ComponentInfo, SharedValue};
use crate::edit::{Store, refuse_duplicates};
use crate::entity::Census;
use crate::id::{ComponentId, Entity};
use crate::table::{Member, Table, TableId};

/// One component of a group of entities in an [`Import`](crate::transfer::Import).
#[derive(Debug)]
pub struct Column<'a> {
    /// Its id in the world that it goes into.
    pub component: ComponentId,
    /// In the order of the group.
    pub values: Values<'a>,
    /// The rows of the group in which it is disabled.
    pub disabled: Vec<usize>,
}

impl Store {
    /// Takes in the entities of `census`, with the columns of each of its groups. If `replace`, they are
    /// all that there is and keep their ids. Otherwise they get the next ids, in order.
    /// It returns the ids, and the panics of the drops for the caller to go on with.
    pub(crate) fn import(
        &mut self,
        census: Census,
        mut columns: Vec<Vec<Column>>,
        replace: bool,
    ) -> Result<(Vec<Entity>, Unwind), Error> {
        // An import that failed may have left tables.
        self.sweep();
        assert!(census.groups.len() == columns.len(), "an import needs columns for each group");
        let mut runs = self.prepare_import(&census, &columns, replace)?.into_iter();
        let Census { mut ids, groups, entities } = census;
        let (mut unwind, mut done) = (Unwind::default(), 0);
        // From here until the last append, slots lead to no row. So nothing may find an entity that is
        // still to come.
        if replace {
            self.clear_into(&mut unwind);
            self.entities = entities;
            // The ids no longer follow from those of any image.
            (self.last_image, self.upheavals) = (None, self.upheavals + 1);
        }
        let fill = || {
            for (group, columns) in groups.iter().zip(&mut columns) {
                while done < group.end {
                    let (table, rows) = runs.next().expect("the runs cover every group");
                    let end = done + rows;
                    while done < end {
                        // SAFETY: the table is that of the columns, which fit, and it has room. A census has
                        // each id once, and a slot for each; new ids have room.
                        done +=
                            unsafe { self.append(table, &mut ids[done..end], columns, replace) };
                    }
                }
                for Column { component, values, disabled } in columns.drain(..) {
                    let column =
                        |table: &Table| Ok(table.column_by_id(component).expect("it is a member"));
                    for row in disabled {
                        self.set_enabled(ids[group.start + row], column, false)
                            .expect("it was just made");
                    }
                    unwind.discard(values);
                }
            }
        };
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(fill)) {
            match replace {
                true => self.clear_into(&mut unwind),
                false => unwind.catch(|| _ = self.despawn(&ids[..done])),
            }
            panic::resume_unwind(payload);
        }
        Ok((ids, unwind))
    }

    /// Adds the table of each run of a group's rows, with its length. Shared values part a group.
    fn find_runs(
        &mut self,
        rows: usize,
        columns: &[Column],
        runs: &mut Vec<(TableId, usize)>,
    ) -> Result<(), Error> {
        let mut members: Vec<Member> = Vec::new();
        for Column { component, values, disabled } in columns {
            let info: Arc<ComponentInfo> = Arc::clone(self.components.get(*component)?);
            assert!(
                values.fits(&info, rows) && disabled.iter().all(|row| *row < rows),
                "this column of `{}` has another type, or not {rows} rows",
                info.name()
            );
            members.push(Member { shared: None, info });
        }
        refuse_duplicates(&members)?;
        let step: usize = if members.iter().any(|member: &Member| member.info.is_shared()) {
            1
        } else {
            rows.max(1)
        };
        for row in (0..rows).step_by(step) {
            let mut is_new: bool = row == 0;
            for (member, column) in members.iter_mut().zip(columns) {
                let shared: Option<SharedValue> = column.values.share(row, &mut self.shared);
                is_new |= shared != member.shared;
                member.shared = shared;
            }
            if is_new {
                runs.push((self.tables.find_or_add(members.clone(), &self.config), 0));
            }
            runs.last_mut().expect("the first row adds one").1 += step;
        }
        Ok(())
    }

    /// Makes room, and returns the runs of all the groups.
    fn prepare_import(
        &mut self,
        census: &Census,
        columns: &[Vec<Column>],
        replace: bool,
    ) -> Result<Vec<(TableId, usize)>, Error> {
        let mut runs: Vec<(TableId, usize)> = Vec::new();
        for (ids, columns) in census.groups.iter().zip(columns) {
            self.find_runs(ids.len(), columns, &mut runs)?;
        }
        let mut needs: Vec<(TableId, usize)> = runs.clone();
        if replace {
            // The rows that are there now will be room too.
            let mut spare: Vec<usize> = self.tables.all.iter().map(Table::len).collect();
            for (table, rows) in &mut needs {
                let taken: usize = spare[*table as usize].min(*rows);
                spare[*table as usize] -= taken;
                *rows -= taken;
            }
        } else {
            self.entities.reserve(census.ids.len())?;
        }
        self.reserve_rows(needs)?;
        Ok(runs)
    }

    /// Adds as many of the entities as fit in the table's open slab, and returns how many that is. Unless
    /// `keep_ids`, it replaces their ids with new ones. If it unwinds, it has added none.
    ///
    /// # Safety
    /// As the one caller says.
    unsafe fn append(
        &mut self,
        id: TableId,
        ids: &mut [Entity],
        columns: &mut [Column],
        keep_ids: bool,
    ) -> usize {
        let table = &mut self.tables[id];
        let (first, address) = (table.row(table.len()), table.address(table.len()));
        let count = (table.slab_of(first.index).end - first.index).min(ids.len());
        let ids = &mut ids[..count];
        for Column { component, values, .. } in columns {
            let strip = table.column_by_id(*component).expect("it is a member").strip;
            // SAFETY: the rows are free and in one slab.
            unsafe { values.move_next(Cell { row: first, strip }, count) };
        }
        match keep_ids {
            true => self.entities.relocate_run(ids, address),
            false => (0..count).for_each(|row| ids[row] = self.entities.allocate(address.add(row))),
        }
        // SAFETY: as above. The ids, the columns and the marks are all strips.
        unsafe {
            first.id().copy_from_nonoverlapping(ids.as_ptr(), count);
            table.extend(count);
        }
        if self.history.follows(table) {
            self.history.spawned(table, first.index, ids);
        }
        self.tables.resized(id);
        count
    }
}
