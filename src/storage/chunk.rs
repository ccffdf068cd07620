//! A chunk's columns as aligned slices, found by type.

use std::slice;

use harrow_kernels::{Read, View, Write};

use super::{Component, Entity, RawLayout, Slices, SlicesMut, Span, Store, Table};

/// Some neighbouring rows of a table, to be read. It is never empty, and each of its slices starts
/// on 64 bytes, or on the type's own alignment if that is larger.
#[derive(Clone, Copy)]
pub struct Chunk<'w> {
    table: &'w Table,
    span: Span,
}

#[allow(clippy::len_without_is_empty)]
impl<'w> Chunk<'w> {
    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.span.len
    }

    /// The entity of each row.
    #[inline]
    pub fn entities(&self) -> &'w [Entity] {
        // SAFETY: the rows are live, and no id changes while the world is borrowed.
        unsafe { slice::from_raw_parts(self.span.strips.ids(self.span.start), self.span.len) }
    }

    /// The column of `T`, if the table has one.
    #[inline]
    pub fn column<T: Component>(&self) -> Option<Slices<'w, T>> {
        // SAFETY: users get a `Chunk` only from a shared borrow of the world for `'w`.
        unsafe { self.slices::<T, Read<'w>>() }
    }

    /// # Safety
    /// The column may be borrowed as `V` says.
    #[inline]
    unsafe fn slices<T: Component, V: View>(
        &self,
    ) -> Option<<T::Layout as RawLayout<T>>::Slices<V>> {
        let first: u32 = self.table.find::<T>()?;
        // SAFETY: the rows are live, the column of `T` is at that strip, and the caller may borrow it.
        Some(unsafe {
            T::Layout::slices::<V>(
                T::Layout::ptrs(self.span.strips, first, self.span.start),
                self.span.len,
            )
        })
    }
}

/// A [`Chunk`] whose columns can be written, one at a time. A query's chunks give several at once.
pub struct ChunkMut<'w>(Chunk<'w>);

#[allow(clippy::len_without_is_empty)]
impl<'w> ChunkMut<'w> {
    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The entity of each row.
    #[inline]
    pub fn entities(&self) -> &'w [Entity] {
        self.0.entities()
    }

    /// The column of `T`, if the table has one.
    #[inline]
    pub fn column<T: Component>(&self) -> Option<Slices<'_, T>> {
        // SAFETY: this handle alone has the rows, and the result borrows it.
        unsafe { self.0.slices::<T, Read<'_>>() }
    }

    /// The column of `T` to be written, if the table has one.
    #[inline]
    pub fn column_mut<T: Component>(&mut self) -> Option<SlicesMut<'_, T>> {
        // SAFETY: this handle alone has the rows, and the result borrows it mutably.
        unsafe { self.0.slices::<T, Write<'_>>() }
    }
}

impl Table {
    /// Its chunks, in the order of their rows.
    pub fn chunks(&self) -> impl Iterator<Item = Chunk<'_>> {
        let spans = self.spans().flat_map(|span: Span| span.split(self.chunk_capacity()));
        spans.map(|span: Span| Chunk { table: self, span })
    }

    /// Whether it has a column of `T`.
    #[inline]
    pub fn has<T: Component>(&self) -> bool {
        self.find::<T>().is_some()
    }
}

impl Store {
    pub(crate) fn chunks_mut(&mut self) -> impl Iterator<Item = ChunkMut<'_>> {
        self.tables.occupied().flat_map(Table::chunks).map(ChunkMut)
    }
}
