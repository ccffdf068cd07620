//! A table's slabs: gaining and losing them, and finding rows and chunks in them.

#![forbid(unsafe_code)]

use std::iter;

use super::directory::{Address, Directory, Location};
use super::rows::{Place, Position, Shortcut};
use super::{Entity, Error, Span, Strips, Table, geometry};
use crate::memory::{Allocation, Arena};

/// Where slabs get their memory and their addresses.
pub(crate) struct Space {
    pub(crate) arena: Arena,
    pub(super) directory: Directory,
}

pub(super) struct Slab {
    /// The start of each strip. The directory points to it, so it never changes.
    starts: Vec<*mut u8>,
    pub(super) capacity: usize,
    /// The rows and the chunks of the slabs before it.
    first_row: usize,
    first_chunk: usize,
    /// Of its first row.
    pub(super) address: Address,
    memory: Allocation,
}

impl Slab {
    #[inline(always)]
    pub(super) fn strips(&self) -> Strips {
        Strips(self.starts.as_ptr())
    }
}

impl Table {
    /// The bytes of its slabs.
    pub(crate) fn bytes(&self) -> usize {
        self.slabs.iter().map(|slab: &Slab| slab.memory.size).sum()
    }

    #[inline]
    pub(super) fn strips(&self, slab: usize) -> Strips {
        self.slabs[slab].strips()
    }

    #[inline]
    pub(super) fn location(&self, position: Position) -> Location {
        let address: Address = self.slabs[position.slab()].address.add(position.row());
        Location { table: self.id, position, address }
    }

    /// The chunks that `rows` fill, from the start of one. There is at least one row.
    #[inline(always)]
    pub(crate) fn chunks_of(&self, rows: usize) -> usize {
        self.geometry.chunk_of(rows - 1) + 1
    }

    /// The number of chunks that hold rows.
    pub(crate) fn chunk_count(&self) -> usize {
        match self.end() {
            _ if self.len() == self.capacity => self.chunks_allocated(),
            end => self.place(end).chunk + usize::from(self.place(end).row > 0),
        }
    }

    pub(super) fn chunks_allocated(&self) -> usize {
        self.slabs.last().map_or(0, |slab: &Slab| slab.first_chunk + self.chunks_of(slab.capacity))
    }

    #[inline(always)]
    pub(super) fn place(&self, position: Position) -> Place {
        let chunk: usize = self.geometry.chunk_of(position.row());
        Place {
            chunk: self.slabs[position.slab()].first_chunk + chunk,
            row: position.row() - chunk * self.chunk_capacity(),
        }
    }

    /// The position of a row, by its number in the table.
    pub(super) fn position_of(&self, row: usize) -> Position {
        let slab: usize = self.slabs.partition_point(|slab: &Slab| slab.first_row <= row) - 1;
        Position::new(slab, row - self.slabs[slab].first_row)
    }

    /// The position of a live row, by its number, and the rows of its chunk from it on.
    pub(super) fn rest_of_chunk(&self, row: usize) -> (Position, usize) {
        let position: Position = self.position_of(row);
        let (span, row): (Span<'_>, usize) = self.chunk_at(position);
        (position, span.len - row)
    }

    /// The rows of a slab that holds some.
    #[inline(always)]
    pub(crate) fn slab_span(&self, index: usize) -> Span<'_> {
        let slab: &Slab = &self.slabs[index];
        let len: usize = slab.capacity.min(self.len() - slab.first_row);
        Span { table: self, strips: slab.strips(), chunk: slab.first_chunk, start: 0, len }
    }

    /// The chunk of a live row, and the row in that chunk.
    #[inline(always)]
    pub(super) fn chunk_at(&self, position: Position) -> (Span<'_>, usize) {
        let slab: Span<'_> = self.slab_span(position.slab());
        let index: usize = self.geometry.chunk_of(position.row());
        let start: usize = index * self.chunk_capacity();
        let len: usize = self.chunk_capacity().min(slab.len - start);
        (Span { chunk: slab.chunk + index, start, len, ..slab }, position.row() - start)
    }

    /// The number in the table of the first row of a span.
    pub(crate) fn first_row(&self, span: Span<'_>) -> usize {
        let after: usize = self.slabs.partition_point(|slab: &Slab| slab.first_chunk <= span.chunk);
        self.slabs[after - 1].first_row + span.start
    }

    pub(crate) fn slab_spans(&self) -> impl Iterator<Item = Span<'_>> {
        let mut walk: Walk<'_> = Walk::new(self);
        iter::from_fn(move || walk.table().map(|table: &Table| walk.take_slab(table)))
    }

    /// All its slabs, with rows or not.
    pub(crate) fn shortcuts(&self) -> impl Iterator<Item = Shortcut> {
        self.slabs.iter().map(|slab: &Slab| Shortcut {
            strips: slab.strips(),
            table: self.id,
            first_row: slab.first_row as u32,
            capacity: slab.capacity as u32,
            first_chunk: slab.first_chunk as u32,
        })
    }

    /// The entity of each row.
    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.slab_spans().flat_map(Span::entities).copied()
    }

    pub(crate) fn chunk_spans(&self) -> impl Iterator<Item = Span<'_>> {
        let mut walk: Walk<'_> = Walk::new(self);
        iter::from_fn(move || walk.table().map(|table: &Table| walk.take_chunks(table, 1)))
    }

    /// Makes room for `count` more rows, or else changes nothing.
    #[inline]
    pub(super) fn reserve(&mut self, count: usize, space: &mut Space) -> Result<(), Error> {
        if count <= self.room_at_end() { Ok(()) } else { self.grow(count, space) }
    }

    #[cold]
    fn grow(&mut self, count: usize, space: &mut Space) -> Result<(), Error> {
        let before: usize = self.capacity;
        if count <= before - self.len() {
            return Ok(());
        }
        while count > self.capacity - self.len() {
            if let Err(error) = self.add_slab(space) {
                self.trim(before, space);
                space.arena.release_unused();
                return Err(error);
            }
        }
        self.fit_marks();
        self.find_tail();
        Ok(())
    }

    fn add_slab(&mut self, space: &mut Space) -> Result<(), Error> {
        if self.slabs.len() == Position::MAX_SLABS {
            return Err(Error::TableFull { rows: self.capacity });
        }
        let capacity: usize =
            self.geometry.next_capacity(self.slabs.last().map(|slab: &Slab| slab.capacity));
        let size: usize = geometry::arrange(&self.elements, capacity, |_: usize| {});
        let align: usize = geometry::alignment(&self.elements);
        let memory: Allocation = space.arena.allocate(size, align).map_err(Error::exhausted)?;
        let mut starts: Vec<*mut u8> = Vec::with_capacity(self.elements.len());
        geometry::arrange(&self.elements, capacity, |offset: usize| {
            starts.push(memory.start.as_ptr().wrapping_add(offset));
        });
        for column in &self.columns {
            if let Some(value) = &column.member.shared {
                starts[column.slot.strip as usize] = value.address();
            }
        }
        let strips: Strips = Strips(starts.as_ptr());
        let Some(address) = space.directory.add((self.id, self.slabs.len()), strips, capacity)
        else {
            space.arena.free(memory);
            return Err(Error::TooManyEntities { requested: capacity, available: 0 });
        };
        let (first_row, first_chunk): (usize, usize) = (self.capacity, self.chunks_allocated());
        if self.slabs.is_empty() {
            // Most tables never have a second.
            self.slabs.reserve_exact(1);
        }
        self.slabs.push(Slab { starts, capacity, first_row, first_chunk, address, memory });
        self.capacity += capacity;
        Ok(())
    }

    /// Frees the slabs that are needed neither for the rows nor for a capacity of `keep`.
    pub(super) fn trim(&mut self, keep: usize, space: &mut Space) {
        let keep: usize = keep.max(self.len());
        while let Some(slab) = self.slabs.pop_if(|slab: &mut Slab| slab.first_row >= keep) {
            self.capacity -= slab.capacity;
            space.directory.remove(slab.address, slab.capacity);
            space.arena.free(slab.memory);
        }
        self.padded = self.padded.min(self.capacity);
        self.fit_marks();
        self.find_tail();
    }

    /// Every chunk of every slab has versions and enable bits.
    fn fit_marks(&mut self) {
        let chunks: usize = self.chunks_allocated();
        self.versions.fit(chunks);
        self.fit_bits(chunks);
    }
}

impl<'t> Span<'t> {
    /// Calls `each` on each of its chunks, or else on the whole of it.
    #[inline(always)]
    pub(crate) fn each_part(mut self, by_chunk: bool, mut each: impl FnMut(Span<'t>)) {
        loop {
            let len: usize =
                if by_chunk { self.len.min(self.table.chunk_capacity()) } else { self.len };
            each(Span { len, ..self });
            if len == self.len {
                return;
            }
            self = Span {
                chunk: self.chunk + 1,
                start: self.start + len,
                len: self.len - len,
                ..self
            };
        }
    }
}

/// The rows of a table that are still to come. It goes either by slabs or by chunks.
///
/// The functions that take rows need what [`table`](Self::table) has just given.
#[derive(Clone, Copy, Default)]
pub(crate) struct Walk<'t> {
    table: Option<&'t Table>,
    rows: usize,
    slab: usize,
    /// The next chunk, and its first row in the slab.
    chunk: usize,
    start: usize,
}

impl<'t> Walk<'t> {
    #[inline(always)]
    pub(crate) fn new(table: &'t Table) -> Self {
        Walk { table: Some(table), rows: table.len(), slab: 0, chunk: 0, start: 0 }
    }

    /// Its next `rows`, which end where a chunk does, to be kept while the table stays as it is.
    #[inline(always)]
    pub(crate) fn first(self, rows: usize) -> Walk<'static> {
        Walk { table: None, rows, slab: self.slab, chunk: self.chunk, start: self.start }
    }

    /// A walk that was kept, on its table again.
    #[inline(always)]
    pub(crate) fn on(self, table: &Table) -> Walk<'_> {
        Walk {
            table: Some(table),
            rows: self.rows,
            slab: self.slab,
            chunk: self.chunk,
            start: self.start,
        }
    }

    /// `None` if no row is left.
    #[inline(always)]
    pub(crate) fn table(&self) -> Option<&'t Table> {
        if self.rows == 0 { None } else { self.table }
    }

    #[inline(always)]
    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub(crate) fn chunk(&self) -> usize {
        self.chunk
    }

    /// The rest of the current slab.
    #[inline(always)]
    pub(crate) fn take_slab(&mut self, table: &'t Table) -> Span<'t> {
        let Walk { rows, slab: index, chunk, start, .. }: Self = *self;
        let slab: &Slab = &table.slabs[index];
        let len: usize = rows.min(slab.capacity - start);
        (self.slab, self.start, self.rows) = (index + 1, 0, rows - len);
        let chunk: usize = if start == 0 { slab.first_chunk } else { chunk };
        Span { table, strips: slab.strips(), chunk, start, len }
    }

    /// The next `count` chunks, or as many as their slab has.
    #[inline(always)]
    pub(crate) fn take_chunks(&mut self, table: &'t Table, count: usize) -> Span<'t> {
        let Walk { rows, slab, chunk, start, .. }: Self = *self;
        let room: usize = table.slabs[slab].capacity - start;
        let taken: usize = room.min(count * table.chunk_capacity());
        self.rows -= taken.min(rows);
        self.chunk += if count == 1 { 1 } else { table.chunks_of(taken) };
        (self.slab, self.start) = if taken == room { (slab + 1, 0) } else { (slab, start + taken) };
        Span { table, strips: table.strips(slab), chunk, start, len: taken.min(rows) }
    }
}
