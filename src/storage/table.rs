//! The rows of one archetype, in slabs that never move.
//!
//! Invariants:
//! - The first `len` rows hold values in every strip, and fill the slabs in order.
//! - **Padding**: in each strip without a drop function, the rows up to the next multiple of 16 are
//!   zeroed or hold an old value. So a kernel needs no tail.
//! - A row's values are reached only through raw pointers, so `&Table` says nothing about them.

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::ptr;
use std::sync::atomic::AtomicU64;

use harrow_kernels::__private::MAX_LANES;

use super::column::{Column, Member, Slots};
use super::dropping::{DropFn, Unwind};
use super::geometry::Geometry;
use super::registry::Strip;
use super::rows::{Position, Strips, copy_value};
use super::slabs::Slab;
use super::versions::Versions;
use super::{Component, ComponentId, ComponentInfo, Config, Entity, Error, Slot, Version};

/// The entities that have one set of components and of shared values, in dense rows: the last row
/// fills a hole.
pub struct Table {
    /// In the order of their ids.
    pub(super) columns: Box<[Column]>,
    slots: Slots,
    pub(super) elements: Box<[Layout]>,
    /// For each strip.
    drops: Box<[Option<DropFn>]>,
    has_drops: bool,
    /// Whether any column has enable bits or row versions.
    pub(super) has_row_marks: bool,
    pub(super) geometry: Geometry,
    pub(super) slabs: Vec<Slab>,
    /// The start of each strip, slab by slab.
    pub(super) starts: Vec<*mut u8>,
    pub(super) versions: Versions,
    /// One `Derived` for each type of chunk component.
    pub(super) derived: Vec<Box<dyn Any + Send + Sync>>,
    len: usize,
    pub(super) capacity: usize,
    /// The slab of the next new row, which may not exist yet, and its row there.
    end_slab: usize,
    end_row: usize,
    /// The rows below this have been padded, so they need not be again.
    pub(super) padded: usize,
}

// SAFETY: the pointers are to the table's own values, which are `Send + Sync`.
unsafe impl Send for Table {}
// SAFETY: as above; `&Table` is handed out only while the world is borrowed for reading.
unsafe impl Sync for Table {}

impl Table {
    /// The number of entities.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The rows that its slabs have room for.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The rows of a full chunk. The first chunks are shorter.
    #[inline]
    pub fn chunk_capacity(&self) -> usize {
        self.geometry.chunk_rows
    }

    /// Its components, in the order of their ids.
    pub fn components(&self) -> impl ExactSizeIterator<Item = &ComponentInfo> {
        self.columns.iter().map(Column::info)
    }

    /// Whether it has a column of `T`.
    #[inline]
    pub fn has<T: Component>(&self) -> bool {
        self.find::<T>().is_some()
    }

    /// Its value of `T`, if that is a shared component that it has.
    #[inline]
    pub fn shared<T: Component>(&self) -> Option<&T> {
        self.columns[self.find::<T>()?.column as usize].member.shared.as_ref()?.get()
    }

    /// `members` are in the order of their ids.
    pub(super) fn new(members: Vec<Member>, config: &Config) -> Table {
        let mut elements: Vec<Layout> = vec![Layout::new::<Entity>()];
        let mut drops: Vec<Option<DropFn>> = vec![None];
        let mut columns: Vec<Column> = Vec::new();
        for member in members {
            if member.info.row_versions {
                elements.extend([Layout::new::<AtomicU64>(); 2]);
                drops.extend([None; 2]);
            }
            let slot: Slot = Slot { column: columns.len() as u32, strip: elements.len() as u32 };
            elements.extend(member.info.strips.iter().map(|strip: &Strip| strip.element));
            drops.resize(elements.len(), member.info.drop);
            columns.push(Column { member, slot, disabled: None });
        }
        let mut table: Table = Table {
            slots: Slots::new(&columns),
            versions: Versions::new(columns.len()),
            columns: columns.into(),
            geometry: Geometry::new(&elements, config),
            elements: elements.into(),
            has_drops: drops.iter().any(Option::is_some),
            has_row_marks: false,
            drops: drops.into(),
            slabs: Vec::new(),
            starts: Vec::new(),
            derived: Vec::new(),
            len: 0,
            capacity: 0,
            end_slab: 0,
            end_row: 0,
            padded: 0,
        };
        table.fit_bits(0);
        table
    }

    pub(super) fn members(&self) -> impl Iterator<Item = Member> {
        self.columns.iter().map(|column: &Column| column.member.clone())
    }

    /// The column of `T`.
    #[inline(always)]
    pub(crate) fn find<T: 'static>(&self) -> Option<Slot> {
        self.find_type(TypeId::of::<T>())
    }

    #[inline(always)]
    pub(crate) fn find_type(&self, type_id: TypeId) -> Option<Slot> {
        self.slots.get(type_id)
    }

    /// The column of `T`, which `entity` needs.
    #[inline(always)]
    pub(crate) fn require<T: 'static>(&self, entity: Entity) -> Result<Slot, Error> {
        self.find::<T>().ok_or_else(|| Error::missing::<T>(entity))
    }

    /// The column of the component `id`.
    pub(crate) fn slot(&self, id: ComponentId) -> Option<Slot> {
        let index: usize =
            self.columns.binary_search_by_key(&id, |column: &Column| column.info().id()).ok()?;
        Some(self.columns[index].slot)
    }

    #[inline]
    pub(crate) fn info(&self, slot: Slot) -> &ComponentInfo {
        self.columns[slot.column as usize].info()
    }

    /// Where the next row goes.
    #[inline]
    pub(super) fn end(&self) -> Position {
        Position::new(self.end_slab, self.end_row)
    }

    /// The free rows of the slab that the next row goes in. There must be one.
    #[inline]
    pub(super) fn room_at_end(&self) -> usize {
        self.slabs[self.end_slab].capacity - self.end_row
    }

    /// Takes in the `count` rows at the end.
    ///
    /// # Safety
    /// They are in one slab that exists, and every strip of them has been written.
    #[inline]
    pub(super) unsafe fn commit(&mut self, count: usize) {
        debug_assert!(count <= self.room_at_end());
        self.len += count;
        self.end_row += count;
        if self.len > self.padded {
            self.pad();
        }
        if self.room_at_end() == 0 {
            (self.end_slab, self.end_row) = (self.end_slab + 1, 0);
        }
    }

    fn pad(&mut self) {
        self.padded = self.len.next_multiple_of(MAX_LANES);
        let strips: Strips = self.strips(self.end_slab);
        for (strip, (element, drop)) in (0..).zip(self.elements.iter().zip(&self.drops)) {
            if drop.is_none() {
                let size: usize = element.size();
                // SAFETY: the rows hold no values, and a slab's capacity is a multiple of 16.
                unsafe {
                    strips
                        .get(strip)
                        .add(self.end_row * size)
                        .write_bytes(0, (self.padded - self.len) * size)
                };
            }
        }
    }

    /// Takes the row at `hole` out, and returns the entity that moved there from the last row. The
    /// values that need dropping end up just past the end if `KEEP`, and are forgotten if not.
    ///
    /// # Safety
    /// `hole` is a row of the table.
    #[inline]
    pub(super) unsafe fn swap_remove<const KEEP: bool>(
        &mut self,
        hole: Position,
        now: Version,
    ) -> Option<Entity> {
        if self.end_row == 0 {
            self.end_slab -= 1;
            self.end_row = self.slabs[self.end_slab].capacity;
        }
        self.end_row -= 1;
        self.len -= 1;
        if self.needs_marks(now) {
            self.mark_removed(hole, now);
        }
        if hole == self.end() {
            return None;
        }
        let (to, from): (Strips, Strips) = (self.strips(hole.slab()), self.strips(self.end_slab));
        // SAFETY: they are two different rows of the table.
        unsafe {
            for (strip, (element, drop)) in (0..).zip(self.elements.iter().zip(&self.drops)) {
                let size: usize = element.size();
                let last: *mut u8 = from.get(strip).add(self.end_row * size);
                let hole: *mut u8 = to.get(strip).add(hole.row() * size);
                if KEEP && drop.is_some() {
                    ptr::swap_nonoverlapping(
                        last.cast::<std::mem::MaybeUninit<u8>>(),
                        hole.cast(),
                        size,
                    );
                } else {
                    copy_value(last, hole, size);
                }
            }
            Some(*to.ids(hole.row()))
        }
    }

    fn mark_removed(&self, hole: Position, now: Version) {
        if hole != self.end() {
            self.mark_filled(hole, self.end(), 1, now);
        }
        self.mark_vacated(self.end(), 1, now);
    }

    /// Drops the values that `swap_remove` left past the end.
    ///
    /// # Safety
    /// `swap_remove::<true>` was the last change.
    #[inline]
    pub(super) unsafe fn drop_removed(&mut self, unwind: &mut Unwind) {
        // SAFETY: the row holds those values, and is no longer part of the table.
        unsafe { self.drop_rows(self.end(), 1, |_: ComponentId| true, unwind) }
    }

    /// Forgets the rows from `len` on.
    pub(super) fn truncate(&mut self, len: usize, now: Version) {
        let mut row: usize = len;
        while row < self.len {
            let (at, count): (Position, usize) = self.rest_of_chunk(row);
            self.mark_vacated(at, count, now);
            row += count;
        }
        if len < self.len {
            let end: Position = self.position_of(len);
            (self.len, self.end_slab, self.end_row) = (len, end.slab(), end.row());
        }
    }

    /// Drops the rows from `len` on, if it has any.
    pub(super) fn drop_from(&mut self, len: usize, now: Version, unwind: &mut Unwind) {
        let mut row: usize = len;
        while row < self.len {
            let at: Position = self.position_of(row);
            let count: usize = self.slab_span(at.slab()).len - at.row();
            // SAFETY: the rows hold values, no drop unwinds, and they are forgotten below.
            unsafe { self.drop_rows(at, count, |_: ComponentId| true, unwind) };
            row += count;
        }
        self.truncate(len, now);
    }

    /// Drops the values of `count` rows of one slab, in the columns that are `chosen`.
    ///
    /// # Safety
    /// Those values exist, and are never used again.
    #[inline]
    pub(super) unsafe fn drop_rows(
        &self,
        at: Position,
        count: usize,
        chosen: impl Fn(ComponentId) -> bool,
        unwind: &mut Unwind,
    ) {
        if !self.has_drops {
            return;
        }
        for column in &self.columns {
            if let Some(drop) = column.info().drop
                && chosen(column.info().id())
            {
                // SAFETY: the caller's promise. Such a column is one strip, of the function's type.
                unsafe {
                    let values: *mut u8 = self.strips(at.slab()).get(column.slot.strip);
                    drop(values.add(at.row() * column.info().size()), count, unwind);
                }
            }
        }
    }

    /// Panics unless the counts agree with the slabs.
    pub(super) fn check(&self) {
        let rows =
            |slabs: &[Slab]| -> usize { slabs.iter().map(|slab: &Slab| slab.capacity).sum() };
        assert_eq!(self.capacity, rows(&self.slabs));
        assert_eq!(self.len, rows(&self.slabs[..self.end_slab]) + self.end_row);
        assert!(self.len == self.capacity || self.room_at_end() > 0);
        assert!(self.len <= self.padded && self.padded <= self.capacity, "the padding is wrong");
        assert_eq!(self.starts.len(), self.slabs.len() * self.elements.len());
    }
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let components: Vec<&str> = self.components().map(ComponentInfo::name).collect();
        f.debug_struct("Table").field("components", &components).field("len", &self.len).finish()
    }
}
