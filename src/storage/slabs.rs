//! A table's slabs: gaining and losing them, and finding rows and chunks in them.

#![forbid(unsafe_code)]

use std::iter;

use super::rows::{Place, Position};
use super::{Error, Span, Strips, Table, geometry};
use crate::memory::{Allocation, Arena};

pub(super) struct Slab {
    memory: Allocation,
    pub(super) capacity: usize,
    /// The rows and the chunks of the slabs before it.
    first_row: usize,
    first_chunk: usize,
}

impl Table {
    /// The bytes of its slabs.
    pub(crate) fn bytes(&self) -> usize {
        self.slabs.iter().map(|slab: &Slab| slab.memory.size).sum()
    }

    #[inline]
    pub(super) fn strips(&self, slab: usize) -> Strips {
        debug_assert!(slab < self.slabs.len());
        Strips(self.starts.as_ptr().wrapping_add(slab * self.elements.len()))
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
        Span { table: self, strips: self.strips(index), chunk: slab.first_chunk, start: 0, len }
    }

    /// The chunk of a live row, and the row in that chunk.
    #[inline(always)]
    pub(super) fn chunk_at(&self, position: Position) -> (Span<'_>, usize) {
        let slab: Span<'_> = self.slab_span(position.slab());
        let chunk: Span<'_> = slab.chunk(self.geometry.chunk_of(position.row()));
        (chunk, position.row() - chunk.start)
    }

    /// A chunk that holds rows. It is in `slab` or a later one, to which `slab` moves on.
    #[inline(always)]
    pub(crate) fn chunk_span(&self, chunk: usize, slab: &mut usize) -> Span<'_> {
        while self.slabs.get(*slab + 1).is_some_and(|next: &Slab| next.first_chunk <= chunk) {
            *slab += 1;
        }
        let slab: Span<'_> = self.slab_span(*slab);
        slab.chunk(chunk - slab.chunk)
    }

    /// The number in the table of the first row of a span.
    pub(crate) fn first_row(&self, span: Span<'_>) -> usize {
        let after: usize = self.slabs.partition_point(|slab: &Slab| slab.first_chunk <= span.chunk);
        self.slabs[after - 1].first_row + span.start
    }

    pub(crate) fn slab_spans(&self) -> impl Iterator<Item = Span<'_>> {
        let used = self.slabs.iter().take_while(|slab: &&Slab| slab.first_row < self.len());
        iter::zip(0.., used).map(|(index, _): (usize, &Slab)| self.slab_span(index))
    }

    pub(crate) fn chunk_spans(&self) -> impl Iterator<Item = Span<'_>> {
        let mut slab: usize = 0;
        (0..self.chunk_count()).map(move |chunk: usize| self.chunk_span(chunk, &mut slab))
    }

    /// Makes room for `count` more rows, or else changes nothing.
    #[inline]
    pub(super) fn reserve(&mut self, count: usize, arena: &mut Arena) -> Result<(), Error> {
        if count <= self.capacity - self.len() { Ok(()) } else { self.grow(count, arena) }
    }

    #[cold]
    fn grow(&mut self, count: usize, arena: &mut Arena) -> Result<(), Error> {
        let before: usize = self.capacity;
        while count > self.capacity - self.len() {
            if let Err(error) = self.add_slab(arena) {
                self.trim(before, arena);
                arena.release_unused();
                return Err(error);
            }
        }
        self.fit_marks();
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
        let first_strip: usize = self.starts.len();
        geometry::arrange(&self.elements, capacity, |offset: usize| {
            self.starts.push(memory.start.as_ptr().wrapping_add(offset));
        });
        for column in &self.columns {
            if let Some(value) = &column.member.shared {
                self.starts[first_strip + column.slot.strip as usize] = value.address();
            }
        }
        let (first_row, first_chunk): (usize, usize) = (self.capacity, self.chunks_allocated());
        self.slabs.push(Slab { memory, capacity, first_row, first_chunk });
        self.capacity += capacity;
        Ok(())
    }

    /// Frees the slabs that are needed neither for the rows nor for a capacity of `keep`.
    pub(super) fn trim(&mut self, keep: usize, arena: &mut Arena) {
        let keep: usize = keep.max(self.len());
        while let Some(slab) = self.slabs.pop_if(|slab: &mut Slab| slab.first_row >= keep) {
            self.capacity -= slab.capacity;
            arena.free(slab.memory);
        }
        self.starts.truncate(self.slabs.len() * self.elements.len());
        self.padded = self.padded.min(self.capacity);
        self.fit_marks();
    }

    /// Every chunk of every slab has versions and enable bits.
    fn fit_marks(&mut self) {
        let chunks: usize = self.chunks_allocated();
        self.versions.fit(chunks);
        self.fit_bits(chunks);
    }
}

impl Span<'_> {
    /// One chunk of a slab's span, by its number in the slab.
    #[inline(always)]
    fn chunk(self, index: usize) -> Self {
        let rows: usize = self.table.chunk_capacity();
        let start: usize = index * rows;
        assert!(start < self.len);
        Span { chunk: self.chunk + index, start, len: rows.min(self.len - start), ..self }
    }
}
