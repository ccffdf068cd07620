//! The safe chunks: a table's columns as aligned slices, found by type.

use super::{Bits, RawChunk};
use crate::base::debug;
use crate::component::{Component, Mutable, Slices, SlicesMut};
use crate::entity::Version;
use crate::id::Entity;
use crate::table::{Table, Tables};

/// Some neighbouring rows of a table, to be read. It is never empty, and each of its slices starts
/// on 64 bytes, or on the type's own alignment if that is larger.
#[derive(Clone, Copy)]
pub struct Chunk<'w>(RawChunk<'w>);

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
        // SAFETY: a `Chunk` comes only from a shared borrow of the world or of a `ChunkMut`.
        Some(unsafe { self.0.column::<T>(self.0.table.column::<T>()?).slices(self.0.len) })
    }

    /// The rows in which `T` is enabled, if the table has it.
    #[inline]
    pub fn enabled<T: Component>(&self) -> Option<Bits<'w>> {
        Some(self.0.enabled(self.0.table.column::<T>()?))
    }

    /// Whether the table has `T`, and a row's may have changed after `since`.
    #[inline]
    pub fn changed<T: Component>(&self, since: Version) -> bool {
        self.0.table.column::<T>().is_some_and(|column| self.0.changed_at(column) > since)
    }

    /// Whether an entity came, went or moved after `since`.
    #[inline]
    pub fn rows_changed(&self, since: Version) -> bool {
        self.0.rows_changed_at() > since
    }
}

/// A [`Chunk`] whose columns can be written, one at a time. A query's chunks give several at once.
pub struct ChunkMut<'w> {
    rows: RawChunk<'w>,
    now: Version,
}

impl ChunkMut<'_> {
    /// The chunk, to be read.
    #[inline]
    pub fn as_chunk(&self) -> Chunk<'_> {
        Chunk(self.rows)
    }

    /// The column of `T` to be written, if the table has one. This marks every row as changed.
    #[inline]
    pub fn column_mut<T: Mutable>(&mut self) -> Option<SlicesMut<'_, T>> {
        let column = self.rows.table.column::<T>()?;
        // SAFETY: this handle alone has the rows, and the result borrows it mutably.
        Some(unsafe { self.rows.column_mut::<T>(column, self.now).slices_mut(self.rows.len) })
    }
}

impl Chunk<'_> {
    /// Calls `each` on every row's `T`, if it has that, until one fails. It works for every layout.
    ///
    /// # Errors
    /// The first that `each` gives.
    #[inline(always)]
    pub fn try_each_value<T: Component, E>(
        self,
        mut each: impl FnMut(&T) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(column) = self.0.table.column::<T>() else { return Ok(()) };
        // SAFETY: as in `column`.
        unsafe {
            let values = self.0.column::<T>(column);
            (0..self.0.len).try_for_each(|row| each(&values.get(row)))
        }
    }
}

impl Table {
    /// Its chunks, in the order of their rows.
    pub fn chunks(&self) -> impl Iterator<Item = Chunk<'_>> {
        self.slabs().flat_map(RawChunk::chunks).map(Chunk)
    }
}

impl Tables {
    pub(crate) fn chunks_mut(&mut self, now: Version) -> impl Iterator<Item = ChunkMut<'_>> {
        self.occupied().flat_map(Table::chunks).map(move |Chunk(rows)| ChunkMut { rows, now })
    }
}

debug!([] Chunk<'_>, |it| len: it.len());

debug!([] ChunkMut<'_>, |it| len: it.rows.len);
