//! The rows of one archetype, in slabs that never move.
//!
//! Invariants:
//! - The first `len` rows hold values in every strip, and fill the slabs in order.
//! - **Padding**: in each strip without a drop function, the rows up to the next multiple of 16 are
//!   zeroed or hold an old value. So a kernel needs no tail.
//! - A row's values are reached only through raw pointers, so `&Table` says nothing about them.

use std::alloc::Layout;
use std::any::TypeId;
use std::ptr;
use std::sync::Arc;

use harrow_kernels::__private::MAX_LANES;

use super::dropping::{DropFn, Unwind};
use super::geometry::{self, Geometry};
use super::rows::{Position, Span, Strips, copy_value};
use super::{ComponentId, ComponentInfo, Config, Entity, Error, Map};
use crate::memory::{Allocation, Arena};

/// The rows of a table, one slab at a time.
#[derive(Clone)]
pub(crate) struct Spans<'a> {
    pub(crate) table: &'a Table,
    slab: usize,
    /// The rows that are still to come.
    pub(crate) rows: usize,
}

impl Iterator for Spans<'_> {
    type Item = Span;

    #[inline(always)]
    fn next(&mut self) -> Option<Span> {
        if self.rows == 0 {
            return None;
        }
        let len: usize = self.rows.min(self.table.slabs[self.slab].capacity);
        let strips: Strips = self.table.strips(self.slab);
        self.slab += 1;
        self.rows -= len;
        Some(Span { strips, start: 0, len })
    }
}

pub(super) struct Column {
    pub(super) info: Arc<ComponentInfo>,
    pub(super) first_strip: u32,
}

struct Slab {
    memory: Allocation,
    capacity: usize,
}

/// The entities that have one set of components, in dense rows: the last row fills a hole.
pub struct Table {
    /// In the order of their ids.
    pub(super) columns: Box<[Column]>,
    first_strips: Map<TypeId, u32>,
    pub(super) elements: Box<[Layout]>,
    /// For each strip.
    drops: Box<[Option<DropFn>]>,
    has_drops: bool,
    geometry: Geometry,
    slabs: Vec<Slab>,
    /// The start of each strip, slab by slab.
    starts: Vec<*mut u8>,
    len: usize,
    capacity: usize,
    /// The slab of the next new row, which may not exist yet, and its row there.
    end_slab: usize,
    end_row: usize,
    /// The rows below this have been padded, so they need not be again.
    padded: usize,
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
        self.columns.iter().map(|column: &Column| &*column.info)
    }

    /// `components` are in the order of their ids.
    pub(super) fn new(components: Vec<Arc<ComponentInfo>>, config: &Config) -> Table {
        let mut elements: Vec<Layout> = vec![Layout::new::<Entity>()];
        let mut drops: Vec<Option<DropFn>> = vec![None];
        let mut columns: Vec<Column> = Vec::new();
        for info in components {
            let first_strip: u32 = elements.len() as u32;
            elements.extend(&info.strips);
            drops.resize(elements.len(), info.drop);
            columns.push(Column { info, first_strip });
        }
        Table {
            first_strips: columns
                .iter()
                .map(|column: &Column| (column.info.type_id, column.first_strip))
                .collect(),
            columns: columns.into(),
            geometry: Geometry::new(&elements, config),
            elements: elements.into(),
            has_drops: drops.iter().any(Option::is_some),
            drops: drops.into(),
            slabs: Vec::new(),
            starts: Vec::new(),
            len: 0,
            capacity: 0,
            end_slab: 0,
            end_row: 0,
            padded: 0,
        }
    }

    /// The first strip of the column of `T`.
    #[inline]
    pub(crate) fn find<T: 'static>(&self) -> Option<u32> {
        self.first_strips.get(&TypeId::of::<T>()).copied()
    }

    pub(super) fn column(&self, id: ComponentId) -> Option<&Column> {
        let index: usize =
            self.columns.binary_search_by_key(&id, |column: &Column| column.info.id()).ok()?;
        Some(&self.columns[index])
    }

    /// The bytes of its slabs.
    pub(crate) fn bytes(&self) -> usize {
        self.slabs.iter().map(|slab: &Slab| slab.memory.size).sum()
    }

    #[inline]
    pub(crate) fn spans(&self) -> Spans<'_> {
        Spans { table: self, slab: 0, rows: self.len }
    }

    #[inline]
    pub(super) fn strips(&self, slab: usize) -> Strips {
        debug_assert!(slab < self.slabs.len());
        Strips(self.starts.as_ptr().wrapping_add(slab * self.elements.len()))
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

    /// Makes room for `count` more rows, or else changes nothing.
    #[inline]
    pub(super) fn reserve(&mut self, count: usize, arena: &mut Arena) -> Result<(), Error> {
        if count <= self.capacity - self.len { Ok(()) } else { self.grow(count, arena) }
    }

    #[cold]
    fn grow(&mut self, count: usize, arena: &mut Arena) -> Result<(), Error> {
        let before: usize = self.capacity;
        while count > self.capacity - self.len {
            if let Err(error) = self.add_slab(arena) {
                self.trim(before, arena);
                arena.release_unused();
                return Err(error);
            }
        }
        Ok(())
    }

    fn add_slab(&mut self, arena: &mut Arena) -> Result<(), Error> {
        if self.slabs.len() == Position::MAX_SLABS {
            return Err(Error::TableFull { rows: self.capacity });
        }
        let capacity: usize =
            self.geometry.next_capacity(self.slabs.last().map(|slab: &Slab| slab.capacity));
        let size: usize = geometry::arrange(&self.elements, capacity, |_: usize| {});
        let memory: Allocation =
            arena.allocate(size, geometry::alignment(&self.elements)).map_err(Error::exhausted)?;
        geometry::arrange(&self.elements, capacity, |offset: usize| {
            self.starts.push(memory.start.as_ptr().wrapping_add(offset));
        });
        self.slabs.push(Slab { memory, capacity });
        self.capacity += capacity;
        Ok(())
    }

    /// Frees the slabs that are needed neither for the rows nor for a capacity of `keep`.
    pub(super) fn trim(&mut self, keep: usize, arena: &mut Arena) {
        let keep: usize = keep.max(self.len);
        while let Some(slab) =
            self.slabs.pop_if(|slab: &mut Slab| self.capacity - slab.capacity >= keep)
        {
            self.capacity -= slab.capacity;
            arena.free(slab.memory);
        }
        self.starts.truncate(self.slabs.len() * self.elements.len());
        self.padded = self.padded.min(self.capacity);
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
    ) -> Option<Entity> {
        if self.end_row == 0 {
            self.end_slab -= 1;
            self.end_row = self.slabs[self.end_slab].capacity;
        }
        self.end_row -= 1;
        self.len -= 1;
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

    /// Drops the values that `swap_remove` left past the end.
    ///
    /// # Safety
    /// `swap_remove::<true>` was the last change.
    #[inline]
    pub(super) unsafe fn drop_removed(&mut self, unwind: &mut Unwind) {
        let span: Span = Span { strips: self.strips(self.end_slab), start: self.end_row, len: 1 };
        // SAFETY: the row holds those values, and is no longer part of the table.
        unsafe { self.drop_rows(span, unwind) }
    }

    /// Drops every row.
    pub(super) fn clear(&mut self, unwind: &mut Unwind) {
        let rows: usize = self.len;
        (self.len, self.end_slab, self.end_row) = (0, 0, 0);
        for span in (Spans { table: self, slab: 0, rows }) {
            // SAFETY: the rows hold values, and are no longer part of the table.
            unsafe { self.drop_rows(span, unwind) };
        }
    }

    /// # Safety
    /// The rows are this table's, and hold values that are never used again.
    #[inline]
    unsafe fn drop_rows(&self, span: Span, unwind: &mut Unwind) {
        if !self.has_drops {
            return;
        }
        for (strip, (element, drop)) in (0..).zip(self.elements.iter().zip(&self.drops)) {
            if let Some(drop) = drop {
                // SAFETY: the caller's promise, and the function is that of the strip's type.
                unsafe {
                    drop(span.strips.get(strip).add(span.start * element.size()), span.len, unwind)
                };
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
