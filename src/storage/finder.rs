//! From an id to its row, with no check beyond that of the id.

use std::hint::assert_unchecked;

use super::directory::{Address, Leaf};
use super::entities::Slots;
use super::rows::Row;
use super::{Entity, Error, Location, Span, Store, Strips, Table};

/// The parts of a store that lead to a row. Held by value, they stay in registers through a loop.
#[derive(Clone, Copy)]
pub(crate) struct Finder<'s> {
    slots: Slots<'s>,
    leaves: &'s [Leaf],
    tables: &'s [Table],
}

// SAFETY: it is a part of `&Store`, which is `Send + Sync`.
unsafe impl Send for Finder<'_> {}
// SAFETY: as above.
unsafe impl Sync for Finder<'_> {}

/// The row of a live entity, in a store that is still borrowed.
#[derive(Clone, Copy)]
pub(crate) struct Found<'s> {
    location: Location,
    strips: Strips,
    tables: &'s [Table],
}

impl<'s> Finder<'s> {
    /// `None` if the entity is dead.
    #[inline(always)]
    pub(crate) fn find(self, entity: Entity) -> Option<Found<'s>> {
        let address: Address = self.slots.address(entity)?;
        // SAFETY: a live entity's address is that of its row, whose slab has leaves.
        let leaf: Leaf = unsafe { *self.leaves.get_unchecked(address.leaf()) };
        Some(Found { location: leaf.locate(address), strips: leaf.strips, tables: self.tables })
    }
}

impl<'s> Found<'s> {
    #[inline(always)]
    pub(crate) fn location(self) -> Location {
        self.location
    }

    #[inline(always)]
    pub(crate) fn table(self) -> &'s Table {
        // SAFETY: a leaf of a slab that exists names its table and that slab.
        unsafe {
            let table: &Table = self.tables.get_unchecked(self.location.table as usize);
            assert_unchecked(self.location.position.slab() < table.slabs.len());
            table
        }
    }

    #[inline(always)]
    pub(super) fn row(self) -> Row {
        Row { strips: self.strips, index: self.location.position.row() }
    }

    /// Its slab, and its row there.
    #[inline(always)]
    pub(crate) fn in_slab(self) -> (Span<'s>, usize) {
        let span: Span<'s> = self.table().slab_span(self.location.position.slab());
        (Span { strips: self.strips, ..span }, self.location.position.row())
    }

    /// Its chunk, and its row there.
    #[inline(always)]
    pub(crate) fn in_chunk(self) -> (Span<'s>, usize) {
        let (span, row): (Span<'s>, usize) = self.table().chunk_at(self.location.position);
        (Span { strips: self.strips, ..span }, row)
    }
}

impl Store {
    #[inline(always)]
    pub(crate) fn finder(&self) -> Finder<'_> {
        Finder {
            slots: self.entities.view(),
            leaves: &self.space.directory.leaves,
            tables: &self.tables.all,
        }
    }

    #[inline(always)]
    pub(crate) fn find(&self, entity: Entity) -> Result<Found<'_>, Error> {
        match self.finder().find(entity) {
            Some(found) => Ok(found),
            None => Err(Error::NoSuchEntity(entity)),
        }
    }

    #[inline(always)]
    pub(crate) fn locate(&self, entity: Entity) -> Result<Location, Error> {
        Ok(self.find(entity)?.location)
    }

    #[inline(always)]
    pub(crate) fn table_of(&self, entity: Entity) -> Result<&Table, Error> {
        Ok(self.find(entity)?.table())
    }

    /// The entity's chunk, and its row there.
    #[inline(always)]
    pub(crate) fn chunk_of(&self, entity: Entity) -> Result<(Span<'_>, usize), Error> {
        Ok(self.find(entity)?.in_chunk())
    }
}
