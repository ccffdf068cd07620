//! Components by their ids: values and columns as bytes, and removal.
//!
//! Only a component that is `Pod` has bytes, so all of them are initialised and any will do.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, slice};

use super::column::Member;
use super::directory::Location;
use super::dropping::Unwind;
use super::moves::Move;
use super::registry::Strip;
use super::transition::Change;
use super::{
    Bits, ComponentId, ComponentInfo, Entity, Error, Marks, Slot, Span, Store, Table, TableId,
    Version,
};

/// One column of a chunk of a [`RuntimeQuery`](crate::query::RuntimeQuery). Its slices start on 64
/// bytes, or on the component's alignment if that is larger, so `bytemuck` can cast them.
///
/// It marks every row as changed when a slice is taken to be written, and not before.
pub struct ByteColumn<'a> {
    span: Span<'a>,
    slot: Slot,
    /// The time to mark, if it may be written.
    now: Option<Version>,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> ByteColumn<'a> {
    /// # Safety
    /// The span is one chunk, and the slot is a `Pod` column of it that is borrowed for `'a`:
    /// mutably, if there is a time to mark.
    pub(crate) unsafe fn new(span: Span<'a>, slot: Slot, now: Option<Version>) -> Self {
        ByteColumn { span, slot, now, borrow: PhantomData }
    }

    /// Its component.
    pub fn info(&self) -> &'a ComponentInfo {
        self.span.table.info(self.slot)
    }

    /// The rows in which it is enabled.
    pub fn enabled(&self) -> Bits<'a> {
        self.span.enabled(self.slot)
    }

    /// The values, one after another.
    ///
    /// # Errors
    /// If the component is split.
    pub fn bytes(&self) -> Result<&[u8], Error> {
        self.check_whole()?;
        Ok(self.fields().next().unwrap_or_default())
    }

    /// The values, to be written.
    ///
    /// # Errors
    /// If the component is split, or was fetched only to be read.
    pub fn bytes_mut(&mut self) -> Result<&mut [u8], Error> {
        self.check_whole()?;
        Ok(self.fields_mut()?.next().unwrap_or_default())
    }

    /// One slice for each scalar field of a split component, in the order of declaration, or the one
    /// slice of a whole one.
    pub fn fields(&self) -> impl Iterator<Item = &[u8]> {
        // SAFETY: the strips are initialised, and the result borrows the column.
        self.strips()
            .map(|(start, len): (*mut u8, usize)| unsafe { slice::from_raw_parts(start, len) })
    }

    /// The same slices, to be written.
    ///
    /// # Errors
    /// If the component was fetched only to be read.
    pub fn fields_mut(&mut self) -> Result<impl Iterator<Item = &mut [u8]>, Error> {
        let Some(now) = self.now else {
            return Err(Error::ReadOnlyColumn { component: self.info().label() });
        };
        // SAFETY: the column is this chunk's and may be written. Its strips are apart, and the
        // result borrows it mutably.
        unsafe {
            Marks::new(self.span, self.slot, self.info().row_versions, now).set_all(self.span.len);
            Ok(self
                .strips()
                .map(|(start, len): (*mut u8, usize)| slice::from_raw_parts_mut(start, len)))
        }
    }

    fn check_whole(&self) -> Result<(), Error> {
        match self.info().is_split() {
            true => Err(Error::SplitColumn { component: self.info().label() }),
            false => Ok(()),
        }
    }

    /// The start and the length of the chunk's part of each strip.
    fn strips(&self) -> impl Iterator<Item = (*mut u8, usize)> + use<'a> {
        let span: Span<'a> = self.span;
        cells(span, self.slot, 0)
            .map(move |(start, strip): (*mut u8, &Strip)| (start, span.len * strip.element.size()))
    }
}

impl fmt::Debug for ByteColumn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut column: fmt::DebugStruct<'_, '_> = f.debug_struct("ByteColumn");
        column.field("component", &self.info().name()).field("rows", &self.span.len).finish()
    }
}

/// Where each part of one row's value is.
fn cells(span: Span<'_>, slot: Slot, row: usize) -> impl Iterator<Item = (*mut u8, &Strip)> {
    (slot.strip..).zip(&span.table.info(slot).strips).map(move |(index, strip): (u32, &Strip)| {
        // SAFETY: the slot is one of the span's table, so that has its strips.
        let start: *mut u8 = unsafe { span.strips.get(index) };
        (start.wrapping_add((span.start + row) * strip.element.size()), strip)
    })
}

impl Store {
    /// The column of the component `id`, which `entity` needs.
    pub(crate) fn require(
        &self,
        table: &Table,
        entity: Entity,
        id: ComponentId,
    ) -> Result<Slot, Error> {
        let info: &ComponentInfo = self.components.get(id)?;
        table.slot(id).ok_or_else(|| Error::MissingComponent { entity, component: info.label() })
    }

    pub(crate) fn get_bytes(
        &self,
        entity: Entity,
        id: ComponentId,
    ) -> Result<Cow<'_, [u8]>, Error> {
        let (span, row): (Span<'_>, usize) = self.chunk_of(entity)?;
        let slot: Slot = self.require(span.table, entity, id)?;
        let info: &ComponentInfo = span.table.info(slot);
        info.check_pod()?;
        let mut whole: Vec<u8> = Vec::new();
        for (cell, strip) in cells(span, slot, row) {
            // SAFETY: the row is live, and the result borrows the store.
            let bytes: &[u8] = unsafe { slice::from_raw_parts(cell, strip.element.size()) };
            if !info.is_split() {
                return Ok(Cow::Borrowed(bytes));
            }
            whole.resize(info.size(), 0);
            whole[strip.offset..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(Cow::Owned(whole))
    }

    pub(crate) fn insert_bytes(
        &mut self,
        entity: Entity,
        id: ComponentId,
        bytes: &[u8],
        enable: bool,
    ) -> Result<(), Error> {
        let info: Arc<ComponentInfo> = Arc::clone(self.components.get(id)?);
        info.check_pod()?;
        if bytes.len() != info.size() {
            return Err(Error::WrongSize {
                component: info.label(),
                size: info.size(),
                given: bytes.len(),
            });
        }
        let edge = |store: &mut Store, from: TableId| {
            store.member_edge(Member { info, shared: None }, Change::Insert(from), entity)
        };
        let prepared: Move = self.prepare_move(entity, edge)?;
        // SAFETY: the move was prepared, and the one column that may be missing is written and marked
        // here. Any bytes of its size are a value, which needs no drop.
        unsafe {
            let (to, edge): (Location, usize) = (self.move_row(prepared).0, prepared.edge);
            let (span, row): (Span<'_>, usize) = self.chunk_at(to);
            for (cell, strip) in cells(span, self.edges.all[edge].parts[0].slot, row) {
                cell.copy_from_nonoverlapping(
                    bytes.as_ptr().add(strip.offset),
                    strip.element.size(),
                );
            }
            self.inserted(to, 1, edge, enable);
        }
        Ok(())
    }

    pub(crate) fn insert_default(&mut self, entity: Entity, id: ComponentId) -> Result<(), Error> {
        let info: &ComponentInfo = self.components.get(id)?;
        match info.default.get().copied() {
            Some(defaults) => (defaults.insert)(self, entity),
            None if info.type_id.is_none() => {
                self.insert_bytes(entity, id, &vec![0; info.size()], true)
            }
            None => Err(Error::NoDefault { component: info.label() }),
        }
    }

    /// Does all of `remove_by_id` that can fail.
    pub(crate) fn prepare_removal_by_id(
        &mut self,
        entity: Entity,
        id: ComponentId,
    ) -> Result<Move, Error> {
        let member: Member = Member { info: Arc::clone(self.components.get(id)?), shared: None };
        let edge = |store: &mut Store, from: TableId| {
            store.member_edge(member, Change::Remove(from), entity)
        };
        self.prepare_move(entity, edge)
    }

    pub(crate) fn remove_by_id(&mut self, entity: Entity, id: ComponentId) -> Result<(), Error> {
        let prepared @ Move { from, edge, .. }: Move = self.prepare_removal_by_id(entity, id)?;
        self.removed(&[entity], from.table, edge);
        let mut unwind: Unwind = Unwind::default();
        // SAFETY: the move was prepared, and forgets just the value that is dropped here.
        unsafe {
            let lost = |other: ComponentId| -> bool { other == id };
            self.tables[from.table].drop_rows(from.position, 1, lost, &mut unwind);
            self.move_row(prepared);
        }
        self.finish(unwind);
        Ok(())
    }
}
