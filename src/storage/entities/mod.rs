//! The slots of a world: which ids are alive, where their rows are, and which come next.
//!
//! The free slots form a stack, linked through the slots themselves. Its order is part of the state.

#![forbid(unsafe_code)]

mod census;
mod free;

use std::collections::TryReserveError;

use super::directory::Address;
use super::entity::LAST_GENERATION;
use super::{Entity, Error};
pub(crate) use census::Census;
pub(super) use free::FreeSlots;

/// The end of the free stack, and so the one index that is never used.
const NO_SLOT: u32 = u32::MAX;
/// The bit above a generation. In a slot it means that no entity is there.
const VACANT: u32 = !LAST_GENERATION;

#[derive(Clone, Copy)]
struct Slot {
    /// The generation of the live entity, or else `VACANT` and that of the next one, or 0 if there will
    /// be none.
    stamp: u32,
    /// The bits of an address, or else the next free slot.
    link: u32,
}

impl Slot {
    const RETIRED: Slot = Slot { stamp: VACANT, link: NO_SLOT };

    #[inline(always)]
    fn is_live(self) -> bool {
        self.stamp & VACANT == 0
    }

    #[inline(always)]
    fn generation(self) -> u32 {
        self.stamp & LAST_GENERATION
    }
}

/// The slots, to be read.
#[derive(Clone, Copy)]
pub(super) struct Slots<'s>(&'s [Slot]);

impl Slots<'_> {
    /// `None` if the entity is dead.
    #[inline(always)]
    pub(super) fn address(self, entity: Entity) -> Option<Address> {
        let slot: &Slot = self.0.get(entity.index() as usize)?;
        // A placeholder has the same bit as a vacant slot.
        (slot.stamp == entity.generation() && slot.is_live()).then_some(Address(slot.link))
    }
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

    #[inline(always)]
    pub(super) fn view(&self) -> Slots<'_> {
        Slots(&self.slots)
    }

    /// The live entity that has the slot of `id`.
    pub(super) fn in_slot_of(&self, id: Entity) -> Option<Entity> {
        let slot: &Slot = self.slots.get(id.index() as usize)?;
        slot.is_live().then(|| Entity::new(id.index(), slot.stamp))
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

    /// Makes room for one more.
    #[inline(always)]
    pub(super) fn reserve_one(&mut self) -> Result<(), Error> {
        if self.slots.len() >= self.slots.capacity().min(NO_SLOT as usize) && self.free == 0 {
            self.grow(1)?;
        }
        Ok(())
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
    #[inline(always)]
    pub(super) fn allocate(&mut self, Address(link): Address) -> Entity {
        let index: u32 = self.first_free;
        if let Some(slot) = self.slots.get_mut(index as usize) {
            self.first_free = slot.link;
            self.free -= 1;
            *slot = Slot { stamp: slot.generation(), link };
            return Entity::new(index, slot.stamp);
        }
        self.slots.push(Slot { stamp: 1, link });
        Entity::new(self.slots.len() as u32 - 1, 1)
    }

    /// The same for `count` neighbouring rows. It adds their ids to `ids`.
    pub(super) fn allocate_many(&mut self, first: Address, count: usize, ids: &mut Vec<Entity>) {
        let reused: usize = self.free.min(count);
        ids.extend((0..reused).map(|row: usize| self.allocate(first.add(row))));
        let start: u32 = self.slots.len() as u32;
        let slot = |row: u32| Slot { stamp: 1, link: first.add(row as usize).0 };
        self.slots.extend((reused as u32..count as u32).map(slot));
        ids.extend((start..self.slots.len() as u32).map(|index: u32| Entity::new(index, 1)));
    }

    #[inline(always)]
    pub(super) fn relocate(&mut self, entity: Entity, address: Address) {
        self.slots[entity.index() as usize].link = address.0;
    }

    /// Ends the life of the entity in the slot `index`.
    #[inline(always)]
    pub(super) fn release(&mut self, index: u32) {
        let slot: &mut Slot = &mut self.slots[index as usize];
        if slot.stamp == LAST_GENERATION {
            *slot = Slot::RETIRED;
            self.retire(index);
        } else {
            *slot = Slot { stamp: (slot.stamp + 1) | VACANT, link: self.first_free };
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
            if self.slots[index].is_live() {
                self.release(index as u32);
            }
        }
    }

    /// Frees the room that no slot uses.
    pub(super) fn shrink(&mut self) {
        self.slots.shrink_to_fit();
    }

    /// Panics unless every slot is live, on the free stack or retired.
    pub(super) fn check(&self) {
        let mut index: u32 = self.first_free;
        for _ in 0..self.free {
            let slot: Slot = self.slots[index as usize];
            assert!(!slot.is_live() && slot.generation() > 0, "slot {index} is not free");
            index = slot.link;
        }
        assert_eq!(index, NO_SLOT, "the free stack is longer than its count");
        let live: usize = self.slots.iter().filter(|slot: &&Slot| slot.is_live()).count();
        assert_eq!(live, self.len(), "the count of live slots is wrong");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_whose_generation_runs_out_is_retired() {
        let location = Address(0);
        let mut entities = Entities::new();
        let mut old = vec![entities.allocate(location)];
        entities.release(0);
        entities.slots[0].stamp = (LAST_GENERATION - 2) | VACANT;
        for expected_index in [0, 0, 0, 1, 1] {
            let new = entities.allocate(location);
            assert_eq!(new.index(), expected_index);
            assert!(new.generation() <= LAST_GENERATION);
            assert!(old.iter().all(|entity| entities.view().address(*entity).is_none()));
            entities.release_all();
            entities.check();
            old.push(new);
        }
        assert!(entities.view().address(Entity::new(0, LAST_GENERATION + 1)).is_none());
        let next = entities.next_ids(1)[0];
        for id in [next, Entity::placeholder(next.index(), next.generation())] {
            assert_eq!(entities.view().address(id), None);
        }
        assert_eq!(entities.len(), 0);
    }
}
