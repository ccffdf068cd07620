//! Changes to one entity's component without its type, and to its enable bit.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Change, Move, Put, Store};
use crate::base::{Error, Unwind};
use crate::chunk::{RawChunk, Switches};
use crate::component::{Cell, Staged};
use crate::id::{ComponentId, Entity};
use crate::table::{ColumnId, Member, Table};

impl Store {
    /// The entity's row, and its column of the component `id`.
    pub(crate) fn require(
        &self,
        entity: Entity,
        id: ComponentId,
    ) -> Result<(RawChunk<'_>, ColumnId), Error> {
        let (row, info) = (self.find(entity)?, self.components.get(id)?);
        let missing = || Error::MissingComponent { entity, component: info.label() };
        Ok((row, row.table.column_by_id(id).ok_or_else(missing)?))
    }

    pub(crate) fn get_bytes(
        &self,
        entity: Entity,
        id: ComponentId,
    ) -> Result<Cow<'_, [u8]>, Error> {
        let (row, column) = self.require(entity, id)?;
        let (info, mut whole) = (row.table.info(column), Vec::new());
        info.check_pod()?;
        for ((start, len), strip) in row.stretches(column).zip(&info.strips) {
            // SAFETY: the row is live, all its bytes are initialised, and the result borrows the store.
            let bytes = unsafe { std::slice::from_raw_parts(start, len) };
            if !info.is_split() {
                return Ok(Cow::Borrowed(bytes));
            }
            whole.resize(info.size(), 0);
            whole[strip.offset..][..len].copy_from_slice(bytes);
        }
        Ok(Cow::Owned(whole))
    }

    pub(crate) fn insert_bytes(
        &mut self,
        entity: Entity,
        id: ComponentId,
        bytes: &[u8],
        put: Put,
    ) -> Result<(), Error> {
        let info = Arc::clone(self.components.get(id)?);
        info.check_pod()?;
        if bytes.len() != info.size() {
            return Err(Error::WrongSize {
                component: info.label(),
                size: info.size(),
                given: bytes.len(),
            });
        }
        let member = Member { info: Arc::clone(&info), shared: None };
        // SAFETY: any bytes of its size are a value, and each strip gets its part of them.
        unsafe {
            self.insert_member(entity, member, put, |to, _| {
                for (index, strip) in (to.strip..).zip(&info.strips) {
                    let size = strip.element.size();
                    to.row
                        .cell(index, size)
                        .copy_from_nonoverlapping(bytes.as_ptr().add(strip.offset), size);
                }
            })
        }
    }

    pub(crate) fn insert_default(
        &mut self,
        entity: Entity,
        id: ComponentId,
        put: Put,
    ) -> Result<(), Error> {
        let value = self.components.get(id)?.defaults(1)?;
        self.insert_staged(entity, id, value, put)
    }

    pub(super) fn insert_staged(
        &mut self,
        entity: Entity,
        id: ComponentId,
        mut value: Staged,
        put: Put,
    ) -> Result<(), Error> {
        let info = Arc::clone(self.components.get(id)?);
        assert!(info.fits(&value, 1));
        let member = Member { shared: value.share(0, &mut self.shared), info };
        // SAFETY: the value fits the column.
        unsafe {
            self.insert_member(entity, member, put, |to, unwind| {
                value.move_next(to, 1);
                unwind.discard(value);
            })
        }
    }

    /// # Safety
    /// `write` gives a cell of the member's column, which holds no value, its value. It doesn't unwind.
    unsafe fn insert_member(
        &mut self,
        entity: Entity,
        member: Member,
        put: Put,
        write: impl FnOnce(Cell, &mut Unwind),
    ) -> Result<(), Error> {
        let (id, mut unwind) = (member.info.id(), Unwind::default());
        let prepared = self.prepare_move(entity, |store, from| {
            store.router().member(member, put.change(from), entity)
        })?;
        // SAFETY: the move was prepared, and the one column that the defaults may leave is written here.
        let row = unsafe {
            self.write_missing(prepared);
            self.move_row(prepared, put != Put::Set)
        };
        let edge = &self.edges.all[prepared.edge];
        if edge.parts[0].occupied {
            // SAFETY: the row has that value, which is replaced below.
            unsafe {
                self.tables[edge.target].drop_rows(row, 1, Some(&|other| other != id), &mut unwind)
            };
        }
        write(Cell { row, strip: edge.parts[0].column.strip }, &mut unwind);

        self.finish(unwind);
        Ok(())
    }

    /// Does all of `remove_by_id` that can fail.
    pub(crate) fn prepare_removal_by_id(
        &mut self,
        entity: Entity,
        id: ComponentId,
    ) -> Result<Move, Error> {
        let member = Member { info: Arc::clone(self.components.get(id)?), shared: None };
        self.prepare_move(entity, |store, from| {
            store.router().member(member, Change::Remove(from), entity)
        })
    }

    pub(crate) fn remove_by_id(&mut self, entity: Entity, id: ComponentId) -> Result<(), Error> {
        let (prepared, mut unwind) = (self.prepare_removal_by_id(entity, id)?, Unwind::default());
        self.report_removal(prepared);
        // SAFETY: the move was prepared, and forgets just the value that is dropped here.
        unsafe {
            self.tables[prepared.from.table].drop_rows(
                prepared.from.row,
                1,
                Some(&|other| other != id),
                &mut unwind,
            );
            self.move_row(prepared, false);
        }
        self.finish(unwind);
        Ok(())
    }

    /// `find` gives the column in the entity's table, or the error if there is none.
    #[inline(always)]
    pub(crate) fn set_enabled(
        &mut self,
        entity: Entity,
        find: impl Fn(&Table) -> Result<ColumnId, Error>,
        enabled: bool,
    ) -> Result<(), Error> {
        let rows = self.find(entity)?;
        let column = find(rows.table)?;
        match (rows.table.disabled(column), enabled) {
            ([], false) => self.disable_first(entity, column),
            _ if rows.enabled(column).get(0) == enabled => {}
            _ => Switches { rows, column, now: self.now() }.flip(0, 1, true),
        }
        Ok(())
    }

    /// Gives the column its bits.
    #[cold]
    #[inline(never)]
    fn disable_first(&mut self, entity: Entity, column: ColumnId) {
        let info = Arc::clone(
            &self.table_of(entity).expect("it is alive").columns[column.index as usize].member.info,
        );
        self.tables.make_switchable(&info);
        Switches { rows: self.find(entity).expect("it is alive"), column, now: self.now() }
            .flip(0, 1, true);
    }
}
