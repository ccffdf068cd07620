//! The slots of a world: which ids are alive, where their rows are, and which come next.
//!
//! The free slots form a stack, linked through the slots themselves. Its order is part of the state.

#![forbid(unsafe_code)]

mod census;
mod free;

use std::collections::TryReserveError;

use super::entity::LAST_GENERATION;
use super::rows::Position;
use super::{Entity, Error, TableId};
pub(crate) use census::Census;
pub(super) use free::FreeSlots;

/// The end of the free stack, and so the one index that is never used.
const NO_SLOT: u32 = u32::MAX;
/// In place of a table: the slot is free or retired.
const NO_TABLE: TableId = TableId::MAX;

/// Where an entity's row is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub(crate) table: TableId,
    pub(super) position: Position,
}

#[derive(Clone, Copy)]
struct Slot {
    /// Of the live entity, or else of the next one. Past `LAST_GENERATION`, the slot is retired.
    generation: u32,
    table: TableId,
    /// The bits of a position, or else the next free slot.
    link: u32,
}

impl Slot {
    const RETIRED: Slot = Slot { generation: LAST_GENERATION + 1, table: NO_TABLE, link: NO_SLOT };
}

pub(super) struct Entities {
    slots: Vec<Slot>,
    first_free: u32,
    free: usize,
    retired: Vec<u32>,
}

impl Entities {
    pub(super) fn new() -> Entities {
        Entities { slots: Vec::new(), first_free: NO_SLOT, free: 0, retired: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len() - self.free - self.retired.len()
    }

    pub(super) fn slots(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn bytes(&self) -> usize {
        self.slots.capacity() * size_of::<Slot>()
    }

    #[inline]
    pub(super) fn locate(&self, entity: Entity) -> Result<Location, Error> {
        match self.slots.get(entity.index() as usize) {
            Some(slot) if slot.generation == entity.generation() && slot.table != NO_TABLE => {
                Ok(Location { table: slot.table, position: Position(slot.link) })
            }
            _ => Err(Error::NoSuchEntity(entity)),
        }
    }

    /// The live entity that has the slot of `id`.
    pub(super) fn in_slot_of(&self, id: Entity) -> Option<Entity> {
        let slot: &Slot = self.slots.get(id.index() as usize)?;
        (slot.table != NO_TABLE).then(|| Entity::new(id.index(), slot.generation))
    }

    /// Makes room for `count` more, and returns how many there is room for.
    #[inline]
    pub(super) fn reserve(&mut self, count: usize) -> Result<usize, Error> {
        if count > self.room() {
            self.grow(count)?;
        }
        Ok(self.room())
    }

    #[inline]
    fn room(&self) -> usize {
        self.free + self.slots.capacity().min(NO_SLOT as usize) - self.slots.len()
    }

    /// Whether there are `count` ids left.
    pub(super) fn check_room(&self, count: usize) -> Result<(), Error> {
        let available: usize = self.free + (NO_SLOT as usize - self.slots.len());
        if count > available {
            return Err(Error::TooManyEntities { requested: count, available });
        }
        Ok(())
    }

    #[cold]
    fn grow(&mut self, count: usize) -> Result<(), Error> {
        self.check_room(count)?;
        let more: usize = count - self.free;
        self.slots.try_reserve(more).map_err(|_: TryReserveError| Error::heap_is_full::<Slot>(more))
    }

    /// Hands out the next id. There must be room for it.
    #[inline]
    pub(super) fn allocate(&mut self, location: Location) -> Entity {
        let Location { table, position: Position(link) }: Location = location;
        let index: u32 = self.first_free;
        if let Some(slot) = self.slots.get_mut(index as usize) {
            self.first_free = slot.link;
            self.free -= 1;
            *slot = Slot { generation: slot.generation, table, link };
            return Entity::new(index, slot.generation);
        }
        self.slots.push(Slot { generation: 1, table, link });
        Entity::new(self.slots.len() as u32 - 1, 1)
    }

    #[inline]
    pub(super) fn relocate(&mut self, entity: Entity, location: Location) {
        let slot: &mut Slot = &mut self.slots[entity.index() as usize];
        (slot.table, slot.link) = (location.table, location.position.0);
    }

    /// Ends the life of the entity in the slot `index`.
    #[inline]
    pub(super) fn release(&mut self, index: u32) {
        let slot: &mut Slot = &mut self.slots[index as usize];
        *slot = Slot { generation: slot.generation + 1, table: NO_TABLE, link: self.first_free };
        if slot.generation > LAST_GENERATION {
            self.retire(index);
        } else {
            self.first_free = index;
            self.free += 1;
        }
    }

    #[cold]
    fn retire(&mut self, index: u32) {
        self.retired.push(index);
    }

    /// Releases every live slot, so that the lowest is reused first.
    pub(super) fn release_all(&mut self) {
        for index in (0..self.slots.len()).rev() {
            if self.slots[index].table != NO_TABLE {
                self.release(index as u32);
            }
        }
    }

    /// Frees the room that no slot uses.
    pub(super) fn shrink(&mut self) {
        self.slots.shrink_to_fit();
    }

    /// Follows the tables to their new ids.
    pub(super) fn renumber(&mut self, new_ids: &[TableId]) {
        for slot in &mut self.slots {
            if slot.table != NO_TABLE {
                slot.table = new_ids[slot.table as usize];
            }
        }
    }

    /// Panics unless every slot is live, on the free stack or retired.
    pub(super) fn check(&self) {
        let mut index: u32 = self.first_free;
        for _ in 0..self.free {
            let slot: Slot = self.slots[index as usize];
            assert!(
                slot.table == NO_TABLE && slot.generation <= LAST_GENERATION,
                "slot {index} is not free"
            );
            index = slot.link;
        }
        assert_eq!(index, NO_SLOT, "the free stack is longer than its count");
        let live: usize = self.slots.iter().filter(|slot: &&Slot| slot.table != NO_TABLE).count();
        assert_eq!(live, self.len(), "the count of live slots is wrong");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_whose_generation_runs_out_is_retired() {
        let location = Location { table: 0, position: Position(0) };
        let mut entities = Entities::new();
        let mut old = vec![entities.allocate(location)];
        entities.release(0);
        entities.slots[0].generation = LAST_GENERATION - 2;
        for expected_index in [0, 0, 0, 1, 1] {
            let new = entities.allocate(location);
            assert_eq!(new.index(), expected_index);
            assert!(new.generation() <= LAST_GENERATION);
            assert!(old.iter().all(|entity| entities.locate(*entity).is_err()));
            entities.release_all();
            entities.check();
            old.push(new);
        }
        assert!(entities.locate(Entity::new(0, LAST_GENERATION + 1)).is_err());
        assert_eq!(entities.len(), 0);
    }
}
