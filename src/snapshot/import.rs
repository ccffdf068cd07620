//! Takes in rows that were read from a file: in place of all the others, or beside them.
//!
//! All that can fail comes first.

use std::sync::Arc;
use std::vec;

use super::Incoming;
use crate::base::{Error, Unwind};
use crate::component::{Cell, ComponentInfo, SharedValue};
use crate::edit::{Store, refuse_duplicates};
use crate::entity::Census;
use crate::id::{ComponentId, Entity};
use crate::table::{Member, Table, TableId};

/// One column of a group of rows.
pub(crate) struct Import<'a> {
    pub(crate) component: ComponentId,
    pub(crate) values: Incoming<'a>,
    /// The rows of the group in which it is disabled.
    pub(crate) disabled: Vec<usize>,
}

impl Store {
    /// Takes in the entities of `census`, with the columns of each of its groups. If `replace`, they are
    /// all that there is and keep their ids. Otherwise they get the next ids, in order.
    /// It returns the ids, and the panics of the drops for the caller to go on with.
    pub(crate) fn import(
        &mut self,
        census: Census,
        columns: Vec<Vec<Import>>,
        replace: bool,
    ) -> Result<(Vec<Entity>, Unwind), Error> {
        self.sweep();
        assert_eq!(census.groups.len(), columns.len());
        let runs: Vec<(TableId, usize)> = self.prepare_import(&census, &columns, replace)?;
        let mut runs: vec::IntoIter<(TableId, usize)> = runs.into_iter();
        let mut unwind: Unwind = Unwind::default();
        let Census { groups, entities }: Census = census;
        // From here until the last append, slots lead to no row. So nothing may find an entity that is
        // still to come, and nothing may unwind.
        if replace {
            self.clear_into(&mut unwind);
            self.entities = entities;
            // The ids no longer follow from those of any image.
            (self.last_image, self.upheavals) = (None, self.upheavals + 1);
        }
        let mut all: Vec<Entity> = Vec::new();
        for (mut ids, mut columns) in groups.into_iter().zip(columns) {
            let mut done: usize = 0;
            while done < ids.len() {
                let (table, rows): (TableId, usize) =
                    runs.next().expect("the runs cover every group");
                // SAFETY: the table is that of the columns, which fit, and it has room. A census has each
                // id once, and a slot for each; new ids have room.
                unsafe { self.append(table, &mut ids[done..done + rows], &mut columns, replace) };
                done += rows;
            }
            for Import { component, values, disabled } in columns {
                let column =
                    |table: &Table| Ok(table.column_by_id(component).expect("it is a member"));
                for row in disabled {
                    self.set_enabled(ids[row], column, false).expect("it was just made");
                }
                unwind.discard(values);
            }
            if all.is_empty() { all = ids } else { all.extend(ids) }
        }
        Ok((all, unwind))
    }

    /// Adds the table of each run of a group's rows, with its length. Shared values part a group.
    fn find_runs(
        &mut self,
        rows: usize,
        columns: &[Import],
        runs: &mut Vec<(TableId, usize)>,
    ) -> Result<(), Error> {
        let mut members: Vec<Member> = Vec::new();
        for Import { component, values, disabled } in columns {
            let info: Arc<ComponentInfo> = Arc::clone(self.components.get(*component)?);
            assert!(values.fits(&info, rows) && disabled.iter().all(|row: &usize| *row < rows));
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
        columns: &[Vec<Import>],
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
            self.entities.reserve(census.len())?;
        }
        self.reserve_rows(needs)?;
        Ok(runs)
    }

    /// Unless `keep_ids`, it replaces each id with a new one.
    ///
    /// # Safety
    /// As the one caller says.
    unsafe fn append(
        &mut self,
        id: TableId,
        mut rest: &mut [Entity],
        columns: &mut [Import],
        keep_ids: bool,
    ) {
        let table = &mut self.tables[id];
        while !rest.is_empty() {
            let (first, address) = (table.row(table.len()), table.address(table.len()));
            let count = (table.slab_of(first.index).end - first.index).min(rest.len());
            let ids = rest.split_off_mut(..count).expect("there are that many");
            for (row, entity) in ids.iter_mut().enumerate() {
                match keep_ids {
                    true => self.entities.relocate(*entity, address.add(row)),
                    false => *entity = self.entities.allocate(address.add(row)),
                }
            }
            // SAFETY: the rows are free and in one slab. The ids, the columns and the marks are all strips.
            unsafe {
                first.id().copy_from_nonoverlapping(ids.as_ptr(), count);
                for Import { component, values, .. } in &mut *columns {
                    let strip = table.column_by_id(*component).expect("it is a member").strip;
                    values.move_next(Cell { row: first, strip }, count);
                }
                table.extend(count);
            }
            if self.history.follows(table) {
                self.history.spawned(table, first.index, ids);
            }
        }
        self.tables.resized(id);
    }
}
