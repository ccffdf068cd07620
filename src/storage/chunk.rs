//! A chunk's columns as aligned slices, found by type.

use std::fmt;

use super::{
    Bits, Component, Entity, Marks, Mutable, Ptrs, RawLayout, Slices, SlicesMut, Slot, Span, Store,
    Table, Track, Version, Writable,
};

/// Some neighbouring rows of a table, to be read. It is never empty, and each of its slices starts
/// on 64 bytes, or on the type's own alignment if that is larger.
#[derive(Clone, Copy)]
pub struct Chunk<'w>(Span<'w>);

#[allow(clippy::len_without_is_empty)]
impl<'w> Chunk<'w> {
    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// The entity of each row.
    #[inline]
    pub fn entities(&self) -> &'w [Entity] {
        self.0.entities()
    }

    /// The column of `T`, if the table has one. It has the rows that are disabled too.
    #[inline]
    pub fn column<T: Component>(&self) -> Option<Slices<'w, T>> {
        let Span { table, strips, start, len, .. }: Span<'w> = self.0;
        let slot: Slot = table.find::<T>()?;
        // SAFETY: the rows are live in a column of `T`, and a `Chunk` comes only from a shared
        // borrow of the world or of a `ChunkMut`.
        Some(unsafe { T::Layout::slices(T::Layout::ptrs(strips, slot.strip, start), len) })
    }

    /// The rows in which `T` is enabled, if the table has it.
    #[inline]
    pub fn enabled<T: Component>(&self) -> Option<Bits<'w>> {
        Some(self.0.enabled(self.0.table.find::<T>()?))
    }

    /// Whether the table has `T`, and a row's may have changed after `since`.
    #[inline]
    pub fn changed<T: Component>(&self, since: Version) -> bool {
        self.0.changed::<T>(since)
    }

    /// Whether an entity came, went or moved after `since`.
    #[inline]
    pub fn rows_changed(&self, since: Version) -> bool {
        self.0.table.version(Track::Rows, self.0.chunk) > since
    }
}

impl Span<'_> {
    /// The span is one chunk.
    #[inline]
    pub(crate) fn changed<T: Component>(self, since: Version) -> bool {
        let is_after = |slot: Slot| self.table.version(Track::Changed(slot), self.chunk) > since;
        self.table.find::<T>().is_some_and(is_after)
    }
}

/// A [`Chunk`] whose columns can be written, one at a time. A query's chunks give several at once.
pub struct ChunkMut<'w> {
    span: Span<'w>,
    now: Version,
}

impl ChunkMut<'_> {
    /// The chunk, to be read.
    #[inline]
    pub fn as_chunk(&self) -> Chunk<'_> {
        Chunk(self.span)
    }

    /// The column of `T` to be written, if the table has one. This marks every row as changed.
    #[inline]
    pub fn column_mut<T: Mutable>(&mut self) -> Option<SlicesMut<'_, T>> {
        let Span { table, strips, start, len, .. }: Span<'_> = self.span;
        let slot: Slot = table.find::<T>()?;
        // SAFETY: this handle alone has the rows, and the result borrows it mutably.
        unsafe {
            Marks::new(self.span, slot, T::ROW_VERSIONS, self.now).set_all(len);
            Some(T::Layout::slices_mut(T::Layout::ptrs(strips, slot.strip, start), len))
        }
    }
}

impl Chunk<'_> {
    /// Calls `each` on every row's `T`, if it has that, until one fails.
    #[inline(always)]
    pub(crate) fn try_each_value<T: Component, E>(
        self,
        mut each: impl FnMut(&T) -> Result<(), E>,
    ) -> Result<(), E> {
        let Span { table, strips, start, len, .. }: Span<'_> = self.0;
        let Some(slot) = table.find::<T>() else { return Ok(()) };
        // SAFETY: as in `column`.
        unsafe {
            let ptrs: Ptrs<T> = T::Layout::ptrs(strips, slot.strip, start);
            (0..len).try_for_each(|row: usize| each(&T::Layout::borrow(ptrs, row)))
        }
    }
}

impl Table {
    /// Its chunks, in the order of their rows.
    pub fn chunks(&self) -> impl Iterator<Item = Chunk<'_>> {
        self.chunk_spans().map(Chunk)
    }
}

impl Store {
    pub(crate) fn chunks_mut(&mut self) -> impl Iterator<Item = ChunkMut<'_>> {
        let now: Version = self.clock.now();
        let spans = self.tables.occupied().flat_map(Table::chunk_spans);
        spans.map(move |span: Span<'_>| ChunkMut { span, now })
    }
}

impl fmt::Debug for Chunk<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunk").field("len", &self.len()).finish_non_exhaustive()
    }
}

impl fmt::Debug for ChunkMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_chunk().fmt(f)
    }
}
