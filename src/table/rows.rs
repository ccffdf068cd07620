//! The rows of one archetype, in slabs.
//!
//! Invariants:
//! - The first `len` rows hold values in every strip, and fill the slabs in order.
//! - **Padding**: in each strip without a drop function, the rows up to the next multiple of 16 hold the
//!   strip's fill or an old value. So a kernel needs no tail.
//! - A row's values are reached only through raw pointers, so `&Table` says nothing about them.

use std::alloc::Layout;
use std::any::{Any, TypeId};

use std::ptr;
use std::sync::atomic::AtomicU64;

use harrow_kernels::__private::MAX_LANES;

use super::{ByType, Column, ColumnId, Geometry, Member, Pair, RowCopy, Versions};
use crate::base::{Config, Error, Unwind};
use crate::component::Filler;
use crate::component::{Component, ComponentInfo, Row, Strips};
use crate::entity::Address;
use crate::id::{ComponentId, Entity};
use crate::memory::Allocation;

/// A table's place in its world's list. It never shows, and changes when empty tables are dropped.
pub(crate) type TableId = u32;

pub(crate) struct Slab {
    /// As [`Strips`] has them.
    pub(crate) starts: Box<[*mut u8]>,
    /// The rows of its table that it has room for.
    pub(crate) start: usize,
    pub(crate) end: usize,
    /// Of its first row.
    pub(crate) address: Address,
    pub(crate) memory: Allocation,
}

impl Slab {
    #[inline(always)]
    pub(crate) fn strips(&self) -> Strips {
        Strips(self.starts.as_ptr())
    }
}

/// The entities that have one set of components and of shared values, in dense rows: the last row
/// fills a hole.
// What a query reads comes first, in one cache line.
#[repr(C, align(64))]
pub struct Table {
    len: usize,
    /// The strips and the capacity of the first slab, if there is one.
    pub(crate) head: (Strips, u32),
    pub(crate) versions: Versions,
    pub(crate) geometry: Geometry,
    pub(crate) id: TableId,
    tail: Tail,
    pub(crate) has_drops: bool,
    /// Whether any column has enable bits or row versions.
    pub(crate) has_row_marks: bool,
    /// Every strip, to itself.
    pub(crate) whole_row: RowCopy,
    by_type: ByType,
    /// In the order of their components' ids.
    pub(crate) columns: Box<[Column]>,
    pub(crate) slabs: Vec<Slab>,
    /// The rows below this have been padded, so they need not be again.
    pub(crate) padded: usize,
    pub(crate) elements: Box<[Layout]>,
    /// For each strip, what it is padded with, or `None` if its values need dropping.
    pub(crate) fills: Box<[Option<Filler>]>,
    /// One `Derived` for each type of chunk component.
    pub(crate) derived: Vec<Box<dyn Any + Send + Sync>>,
}

/// The slab in which the rows end. Below `limit`, a new row is in it and is followed by padding.
struct Tail {
    strips: Strips,
    start: usize,
    limit: usize,
    /// What row 0 of the table would have.
    address: Address,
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
        self.slabs.last().map_or(0, |slab| slab.end)
    }

    /// The rows of a full chunk. Only the last is shorter.
    #[inline]
    pub fn chunk_capacity(&self) -> usize {
        1 << self.geometry.shift
    }

    /// Its components, in the order of their ids.
    pub fn components(&self) -> impl ExactSizeIterator<Item = &ComponentInfo> {
        self.columns.iter().map(Column::info)
    }

    /// Whether it has a column of `T`.
    #[inline]
    pub fn has<T: Component>(&self) -> bool {
        self.column::<T>().is_some()
    }

    /// Its value of `T`, if that is a shared component that it has.
    #[inline]
    pub fn shared<T: Component>(&self) -> Option<&T> {
        self.columns[self.column::<T>()?.index as usize].member.shared.as_ref()?.get()
    }

    /// The column of `T`, for a [`RawChunk`](crate::storage::RawChunk).
    #[inline(always)]
    pub fn column<T: 'static>(&self) -> Option<ColumnId> {
        self.by_type.get(TypeId::of::<T>())
    }

    /// The column of any component.
    pub fn column_by_id(&self, id: ComponentId) -> Option<ColumnId> {
        let index = self.columns.binary_search_by_key(&id, |column| column.info().id()).ok()?;
        Some(self.columns[index].id)
    }

    #[inline(always)]
    pub(crate) fn column_of_type(&self, type_id: TypeId) -> Option<ColumnId> {
        self.by_type.get(type_id)
    }

    /// The column of `T`, which `entity` needs.
    #[inline(always)]
    pub(crate) fn require<T: 'static>(&self, entity: Entity) -> Result<ColumnId, Error> {
        self.column::<T>().ok_or_else(|| Error::missing::<T>(entity))
    }

    #[inline]
    pub(crate) fn info(&self, column: ColumnId) -> &ComponentInfo {
        self.columns[column.index as usize].info()
    }

    /// A bit for each row in which a column is disabled, or none if it isn't switchable.
    #[inline(always)]
    pub(crate) fn disabled(&self, column: ColumnId) -> &[AtomicU64] {
        self.columns[column.index as usize].disabled.as_deref().unwrap_or_default()
    }

    #[inline(always)]
    pub(crate) fn chunk_of(&self, row: usize) -> usize {
        row >> self.geometry.shift
    }

    pub(crate) fn chunk_count(&self) -> usize {
        self.len.div_ceil(self.chunk_capacity())
    }

    /// The rows from this one to the end of a full chunk.
    pub(crate) fn room_in_chunk(&self, row: usize) -> usize {
        self.chunk_capacity() - row % self.chunk_capacity()
    }

    /// The slab that has room for a row.
    #[inline]
    pub(crate) fn slab_of(&self, row: usize) -> &Slab {
        &self.slabs[self.slabs.partition_point(|slab| slab.end <= row)]
    }

    pub(crate) fn row(&self, index: usize) -> Row {
        Row { strips: self.slab_of(index).strips(), index }
    }

    pub(crate) fn address(&self, row: usize) -> Address {
        let slab = self.slab_of(row);
        slab.address.add(row - slab.start)
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = Member> {
        self.columns.iter().map(|column| column.member.clone())
    }

    /// `members` are in the order of their ids.
    pub(crate) fn new(members: Vec<Member>, config: &Config) -> Table {
        let (mut elements, mut fills) = (vec![Layout::new::<Entity>()], vec![Some(Filler::ZEROS)]);
        let mut columns = Vec::new();
        for member in members {
            if member.info.row_versions {
                elements.push(Layout::new::<AtomicU64>());
                fills.push(Some(Filler::ZEROS));
            }
            let id = ColumnId { index: columns.len() as u32, strip: elements.len() as u32 };
            for strip in &member.info.strips {
                elements.push(strip.element);
                fills.push(member.info.drop.is_none().then_some(strip.fill));
            }
            columns.push(Column { member, id, disabled: None });
        }
        let pairs = (0..).zip(&elements).map(|(from, it)| Pair { from, to: from, size: it.size() });
        let strips = Strips(ptr::null());
        let mut table = Table {
            whole_row: RowCopy::new(pairs),
            by_type: ByType::new(&columns),
            versions: Versions { tracks: 2 + columns.len(), values: Vec::new() },
            columns: columns.into(),
            geometry: Geometry::new(&elements, config),
            elements: elements.into(),
            has_drops: fills.iter().any(Option::is_none),
            has_row_marks: false,
            fills: fills.into(),
            slabs: Vec::new(),
            derived: Vec::new(),
            len: 0,
            head: (strips, 0),
            tail: Tail { strips, start: 0, limit: 0, address: Address(0) },
            id: 0,
            padded: 0,
        };
        table.refit();
        table
    }

    /// Must follow every change to the slabs, and to which columns are switchable.
    pub(crate) fn refit(&mut self) {
        let capacity = self.capacity();
        self.versions.fit(capacity.div_ceil(self.chunk_capacity()));
        for column in self.columns.iter_mut().filter(|column| column.info().is_switchable()) {
            let bits = column.disabled.get_or_insert_default();
            bits.resize_with(capacity.div_ceil(64), AtomicU64::default);
            bits.shrink_to(2 * bits.len());
        }
        self.has_row_marks =
            self.columns.iter().any(|it| it.disabled.is_some() || it.info().row_versions);
        self.padded = self.padded.min(capacity);
        self.head =
            self.slabs.first().map_or((self.head.0, 0), |slab| (slab.strips(), slab.end as u32));
        self.find_tail(self.len);
    }

    /// Makes the slab of a row the tail, if there is one.
    #[cold]
    #[inline(never)]
    fn find_tail(&mut self, row: usize) {
        self.tail = match (row < self.capacity()).then(|| self.slab_of(row)) {
            Some(slab) => Tail {
                strips: slab.strips(),
                start: slab.start,
                limit: slab.end.min(self.padded),
                address: slab.address.add(slab.start.wrapping_neg()),
            },
            None => Tail { start: row, limit: row, ..self.tail },
        };
    }

    /// Whether [`next_row`](Self::next_row) can be used.
    #[inline(always)]
    pub(crate) fn is_open(&self) -> bool {
        self.len < self.tail.limit
    }

    /// Makes it so. There is room for a row. It pads several blocks, so that single spawns share the calls.
    pub(crate) fn open(&mut self) {
        self.pad(self.len, (self.len + 1).next_multiple_of(128).min(self.slab_of(self.len).end));
        self.find_tail(self.len);
    }

    /// Pads those rows of one slab that need it. They hold no values.
    fn pad(&mut self, start: usize, end: usize) {
        let start = start.max(self.padded);
        if start < end {
            let first = self.row(start);
            for (strip, (element, fill)) in (0..).zip(self.elements.iter().zip(&self.fills)) {
                let Some(fill) = fill else { continue };
                // SAFETY: the rows are in the slab, and hold no values.
                unsafe {
                    fill.write(first.cell(strip, element.size()), element.size(), end - start)
                };
            }
        }
        self.padded = self.padded.max(end);
    }

    /// Where the next row goes, if the table [is open](Self::is_open).
    #[inline(always)]
    pub(crate) fn next_row(&self) -> (Row, Address) {
        (Row { strips: self.tail.strips, index: self.len }, self.tail.address.add(self.len))
    }

    /// Takes in that row.
    ///
    /// # Safety
    /// The table is open, and every strip of the row has been written.
    #[inline(always)]
    pub(crate) unsafe fn push(&mut self) {
        debug_assert!(self.is_open());
        self.len += 1;
    }

    /// Takes in the `count` rows at the end.
    ///
    /// # Safety
    /// There is room for them, and every strip of them has been written.
    pub(crate) unsafe fn extend(&mut self, count: usize) {
        self.len += count;
        self.pad(self.len, self.len.next_multiple_of(MAX_LANES));
        self.find_tail(self.len);
    }

    /// Forgets the rows from `len` on, of which it has some.
    pub(crate) fn forget_from(&mut self, len: usize) {
        assert!(len <= self.len);
        self.len = len;
        self.find_tail(len);
    }

    /// Forgets the values of `hole`, and moves the last row there. It returns that row's entity.
    ///
    /// # Safety
    /// `hole` is a live row of the table. It may be the last. `shift` does that for all the strips but the ids.
    #[inline(always)]
    pub(crate) unsafe fn fill(&mut self, hole: Row, shift: impl FnOnce(&Table, Row)) -> Entity {
        if self.len == self.tail.start {
            self.find_tail(self.len - 1);
        }
        self.len -= 1;
        let last = self.next_row().0;
        shift(self, last);
        // SAFETY: both are rows of the table.
        unsafe {
            let moved = *last.id();
            hole.id().write(moved);
            moved
        }
    }

    /// Drops the values of `count` rows of one slab, but for those of the columns that are `kept`.
    ///
    /// # Safety
    /// Those values exist, and are never used again.
    pub(crate) unsafe fn drop_rows(
        &self,
        first: Row,
        count: usize,
        kept: Option<&dyn Fn(ComponentId) -> bool>,
        unwind: &mut Unwind,
    ) {
        for column in &self.columns {
            if let Some(drop) = column.info().drop
                && !kept.is_some_and(|kept| kept(column.info().id()))
            {
                // SAFETY: the caller's promise. Such a column is one strip, of the function's type.
                unsafe { drop(first.cell(column.id.strip, column.info().size()), count, unwind) };
            }
        }
    }

    /// Panics unless the counts agree with the slabs.
    pub(crate) fn check(&self) {
        assert!(self.slabs.windows(2).all(|pair| pair[0].end == pair[1].start));
        assert!(self.len <= self.padded && self.padded <= self.capacity(), "the padding is wrong");
        assert!(self.padded.is_multiple_of(MAX_LANES) && self.tail.limit <= self.padded);
        assert!((self.tail.start..=self.tail.limit).contains(&self.len));
        for row in (self.tail.start < self.tail.limit)
            .then(|| [self.tail.start, self.tail.limit - 1])
            .into_iter()
            .flatten()
        {
            assert_eq!(
                (self.tail.strips.0, self.tail.address.add(row)),
                (self.row(row).strips.0, self.address(row))
            );
        }
    }
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let components: Vec<&str> = self.components().map(ComponentInfo::name).collect();
        f.debug_struct("Table").field("components", &components).field("len", &self.len).finish()
    }
}
