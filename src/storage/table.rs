//! The rows of one archetype, in slabs that never move.
//!
//! Invariants:
//! - The first `len` rows hold values in every strip, and fill the slabs in order.
//! - **Padding**: in each strip without a drop function, the rows up to the next multiple of 16 are
//!   zeroed or hold an old value. So a kernel needs no tail.
//! - A row's values are reached only through raw pointers, so `&Table` says nothing about them.

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::AtomicU64;

use harrow_kernels::__private::MAX_LANES;

use super::column::{Column, Member, Slots};
use super::directory::{Address, Location};
use super::dropping::{DropFn, Unwind};
use super::geometry::Geometry;
use super::registry::Strip;
use super::row_copy::{Pair, RowCopy};
use super::rows::{Position, Row, Strips};
use super::slabs::Slab;
use super::versions::Versions;
use super::{Component, ComponentId, ComponentInfo, Config, Entity, Error, Slot, TableId, Version};

/// The entities that have one set of components and of shared values, in dense rows: the last row
/// fills a hole.
// What a query reads comes first, in one cache line.
#[repr(C, align(64))]
pub struct Table {
    len: usize,
    pub(super) versions: Versions,
    pub(super) geometry: Geometry,
    pub(super) slabs: Vec<Slab>,
    tail: Tail,
    pub(super) id: TableId,
    has_drops: bool,
    /// Whether any column has enable bits or row versions.
    pub(super) has_row_marks: bool,
    pub(super) capacity: usize,
    /// The rows below this have been padded, so they need not be again.
    pub(super) padded: usize,
    /// Every strip, to itself.
    pub(super) whole_row: RowCopy,
    /// In the order of their ids.
    pub(super) columns: Box<[Column]>,
    slots: Slots,
    pub(super) elements: Box<[Layout]>,
    /// For each strip.
    drops: Box<[Option<DropFn>]>,
    /// One `Derived` for each type of chunk component.
    pub(super) derived: Vec<Box<dyn Any + Send + Sync>>,
}

/// Where the next new row goes. If that slab doesn't exist yet, the row and the capacity are 0.
struct Tail {
    slab: usize,
    row: usize,
    capacity: usize,
    strips: Strips,
    /// Of the slab's first row.
    address: Address,
}

impl Tail {
    fn at(slabs: &[Slab], slab: usize, row: usize) -> Tail {
        let (capacity, strips, address): (usize, Strips, Address) = match slabs.get(slab) {
            Some(slab) => (slab.capacity, slab.strips(), slab.address),
            None => (0, Strips(ptr::null()), Address::default()),
        };
        Tail { slab, row, capacity, strips, address }
    }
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
        let same = |(strip, element): (u32, &Layout)| Pair {
            from: strip,
            to: strip,
            size: element.size(),
        };
        let mut table: Table = Table {
            whole_row: RowCopy::new((0..).zip(&elements).map(same)),
            slots: Slots::new(&columns),
            versions: Versions::new(columns.len()),
            columns: columns.into(),
            geometry: Geometry::new(&elements, config),
            elements: elements.into(),
            has_drops: drops.iter().any(Option::is_some),
            has_row_marks: false,
            drops: drops.into(),
            slabs: Vec::new(),
            derived: Vec::new(),
            len: 0,
            capacity: 0,
            tail: Tail::at(&[], 0, 0),
            id: 0,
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
    #[inline(always)]
    pub(super) fn end(&self) -> Position {
        Position::new(self.tail.slab, self.tail.row)
    }

    /// The same, if there is room.
    #[inline(always)]
    pub(super) fn next_location(&self) -> Location {
        let address: Address = self.tail.address.add(self.tail.row);
        Location { table: self.id, position: self.end(), address }
    }

    /// The same again.
    #[inline(always)]
    pub(super) fn next_row(&self) -> Row {
        Row { strips: self.tail.strips, index: self.tail.row }
    }

    /// The free rows of the slab that the next row goes in.
    #[inline(always)]
    pub(super) fn room_at_end(&self) -> usize {
        self.tail.capacity - self.tail.row
    }

    /// Must follow every change to the list of slabs.
    pub(super) fn find_tail(&mut self) {
        self.tail = Tail::at(&self.slabs, self.tail.slab, self.tail.row);
    }

    /// Takes in the `count` rows at the end.
    ///
    /// # Safety
    /// They are in one slab that exists, and every strip of them has been written.
    #[inline(always)]
    pub(super) unsafe fn commit(&mut self, count: usize) {
        debug_assert!(self.tail.capacity > 0 && count <= self.room_at_end());
        self.len += count;
        self.tail.row += count;
        if self.len > self.padded || self.room_at_end() == 0 {
            self.pad_or_move_on();
        }
    }

    #[cold]
    #[inline(never)]
    fn pad_or_move_on(&mut self) {
        if self.len > self.padded {
            self.pad();
        }
        if self.room_at_end() == 0 {
            self.tail = Tail::at(&self.slabs, self.tail.slab + 1, 0);
        }
    }

    /// It does several blocks at once, so that single spawns share the calls.
    fn pad(&mut self) {
        let block: usize = MAX_LANES.max(self.chunk_capacity().min(128));
        let rows: usize =
            self.tail.row.next_multiple_of(block).min(self.tail.capacity) - self.tail.row;
        self.padded = self.len + rows;
        for (strip, (element, drop)) in (0..).zip(self.elements.iter().zip(&self.drops)) {
            if drop.is_none() {
                // SAFETY: the rows are in the slab, and hold no values.
                unsafe {
                    self.next_row()
                        .cell(strip, element.size())
                        .write_bytes(0, rows * element.size())
                };
            }
        }
    }

    /// Gives up the last row, which is to fill the live row at `hole`, and returns it. It may be the hole.
    #[inline(always)]
    fn pop(&mut self, hole: Position, now: Version) -> Row {
        if self.tail.row == 0 {
            self.move_back();
        }
        self.tail.row -= 1;
        self.len -= 1;
        if self.needs_marks(now) {
            self.mark_removed(hole, now);
        }
        self.next_row()
    }

    #[cold]
    #[inline(never)]
    fn move_back(&mut self) {
        let slab: usize = self.tail.slab - 1;
        self.tail = Tail::at(&self.slabs, slab, self.slabs[slab].capacity);
    }

    /// Forgets the values of `hole`, and moves the last row there. It returns that row's entity.
    ///
    /// # Safety
    /// `hole` is the table's live row at `position`.
    #[inline(always)]
    pub(super) unsafe fn fill(&mut self, hole: Row, position: Position, now: Version) -> Entity {
        let last: Row = self.pop(position, now);
        // SAFETY: both are rows of the table.
        unsafe {
            let moved: Entity = *last.id();
            self.whole_row.run(last, hole);
            moved
        }
    }

    /// The same, but the values that need dropping end up just past the end.
    ///
    /// # Safety
    /// As for `fill`.
    #[inline(always)]
    pub(super) unsafe fn swap_remove(
        &mut self,
        hole: Row,
        position: Position,
        now: Version,
    ) -> Entity {
        // SAFETY: the same contract.
        unsafe {
            if self.has_drops {
                self.swap_with_last(hole, position, now)
            } else {
                self.fill(hole, position, now)
            }
        }
    }

    /// # Safety
    /// As for `fill`.
    #[inline(never)]
    unsafe fn swap_with_last(&mut self, hole: Row, position: Position, now: Version) -> Entity {
        let last: Row = self.pop(position, now);
        // SAFETY: both are rows of the table, so two cells are the same or don't overlap.
        unsafe {
            for &Pair { from: strip, size, .. } in self.whole_row.pairs() {
                let (to, from): (*mut u8, *mut u8) =
                    (hole.cell(strip, size), last.cell(strip, size));
                if self.drops[strip as usize].is_none() {
                    to.copy_from(from, size);
                } else if to != from {
                    ptr::swap_nonoverlapping(from.cast::<MaybeUninit<u8>>(), to.cast(), size);
                }
            }
            *hole.id()
        }
    }

    #[inline(never)]
    fn mark_removed(&self, hole: Position, now: Version) {
        if hole != self.end() {
            self.mark_filled(hole, self.end(), 1, now);
        }
        self.mark_vacated(self.end(), 1, now);
    }

    /// Drops the values that `swap_remove` left past the end.
    ///
    /// # Safety
    /// `swap_remove` was the last change.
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
            (self.len, self.tail) = (len, Tail::at(&self.slabs, end.slab(), end.row()));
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
        assert_eq!(self.len, rows(&self.slabs[..self.tail.slab]) + self.tail.row);
        assert!(self.len == self.capacity || self.room_at_end() > 0);
        assert!(self.len <= self.padded && self.padded <= self.capacity, "the padding is wrong");
        assert!(self.padded.is_multiple_of(MAX_LANES));
        let tail: Tail = Tail::at(&self.slabs, self.tail.slab, self.tail.row);
        assert_eq!(
            (tail.capacity, tail.strips.0, tail.address),
            (self.tail.capacity, self.tail.strips.0, self.tail.address)
        );
    }
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let components: Vec<&str> = self.components().map(ComponentInfo::name).collect();
        f.debug_struct("Table").field("components", &components).field("len", &self.len).finish()
    }
}
