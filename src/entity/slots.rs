//! The slots of a world: which ids are alive, where their rows are, and which come next.
//!
//! The free slots form a stack, linked through the slots themselves. Its order is part of the state.

#![forbid(unsafe_code)]

use super::List;
use crate::base::Error;
use crate::id::{Entity, LAST_GENERATION};
use crate::memory::Pages;

/// The end of the free stack, and so the one index that is never used.
pub(super) const NO_SLOT: u32 = u32::MAX;
/// The bit above a generation. In a slot it means that no entity is there.
pub(super) const VACANT: u32 = !LAST_GENERATION;

#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// The generation of the live entity, or else `VACANT` and that of the next one, or 0 if there will
    /// be none.
    pub(super) stamp: u32,
    /// The bits of an address, or else the next free slot.
    pub(super) link: u32,
}

impl Slot {
    pub(super) const RETIRED: Slot = Slot { stamp: VACANT, link: NO_SLOT };

    #[inline(always)]
    fn address(self, generation: u32) -> Option<Address> {
        // A placeholder has the same bit as a vacant slot, but only the slot's counts as a sign.
        (i64::from(self.stamp as i32) == i64::from(generation)).then_some(Address(self.link))
    }

    #[inline(always)]
    pub(super) fn is_live(self) -> bool {
        self.stamp & VACANT == 0
    }

    #[inline(always)]
    pub(super) fn generation(self) -> u32 {
        self.stamp & LAST_GENERATION
    }
}

/// A row of a slab, among all of a world's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address(pub(crate) u32);

impl Address {
    /// The row `rows` further on, in the same slab.
    #[inline(always)]
    pub(crate) fn add(self, rows: usize) -> Address {
        Address(self.0.wrapping_add(rows as u32))
    }
}

/// The first slots, which are nearly always all of them.
#[derive(Clone, Copy, Default)]
pub(crate) struct FirstSlots<'s>(&'s [Slot]);

impl FirstSlots<'_> {
    #[inline(always)]
    pub(crate) fn place(self, slot: u32) -> *const u8 {
        self.0.as_ptr().wrapping_add(slot as usize).cast()
    }

    /// That of the entity in a slot, which means nothing unless there is one.
    #[inline(always)]
    pub(crate) fn address_in(self, slot: u32) -> Option<Address> {
        Some(Address(self.0.get(slot as usize)?.link))
    }

    /// `None` unless those are the bits of a live entity among them.
    #[inline(always)]
    pub(crate) fn address(self, bits: u64) -> Option<Address> {
        self.0.get(bits as u32 as usize)?.address((bits >> 32) as u32)
    }
}

pub(crate) struct Entities {
    pub(super) slots: List<Slot>,
    pub(super) first_free: u32,
    pub(super) free: usize,
    pub(super) retired: Vec<u32>,
}

impl Entities {
    pub(crate) fn new() -> Entities {
        Entities { slots: List::new(Vec::new()), first_free: NO_SLOT, free: 0, retired: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len() - self.free - self.retired.len()
    }

    pub(crate) fn slots(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.slots.bytes()
    }

    #[inline(always)]
    pub(crate) fn first_slots(&self) -> FirstSlots<'_> {
        FirstSlots(self.slots.front())
    }

    /// `None` if the entity is dead.
    #[inline(always)]
    pub(crate) fn address(&self, entity: Entity) -> Option<Address> {
        self.slots.get(entity.index() as usize)?.address(entity.generation())
    }

    /// The live entity that has the slot of `id`.
    pub(crate) fn in_slot_of(&self, id: Entity) -> Option<Entity> {
        let slot: &Slot = self.slots.get(id.index() as usize)?;
        slot.is_live().then(|| Entity::new(id.index(), slot.stamp))
    }

    /// Makes room for `count` more, and returns how many there is room for.
    #[inline]
    pub(crate) fn reserve(&mut self, count: usize) -> Result<usize, Error> {
        if count <= self.free {
            return Ok(self.free);
        }
        self.check_room(count)?;
        let (more, slots) = (count - self.free, self.slots.whole());
        slots.try_reserve(more).map_err(|_| Error::heap_is_full::<Slot>(more))?;
        Ok(self.free + slots.capacity().min(NO_SLOT as usize) - slots.len())
    }

    /// Makes room for one more.
    #[inline(always)]
    pub(crate) fn reserve_one(&mut self, pages: Pages) -> Result<(), Error> {
        if self.free > 0 {
            return Ok(());
        } else if self.slots.len() == NO_SLOT as usize {
            return self.check_room(1);
        }
        self.slots.reserve_one(pages).map_err(|_| Error::heap_is_full::<Slot>(self.slots.len()))
    }

    /// Whether there are `count` ids left.
    pub(crate) fn check_room(&self, count: usize) -> Result<(), Error> {
        let available: usize = self.free + (NO_SLOT as usize - self.slots.len());
        if count > available {
            return Err(Error::TooManyEntities { requested: count, available });
        }
        Ok(())
    }

    /// Hands out the next id. There must be room for it.
    #[inline(always)]
    pub(crate) fn allocate(&mut self, Address(link): Address) -> Entity {
        let index: u32 = self.first_free;
        if self.free > 0 {
            let slot = &mut self.slots[index as usize];
            self.first_free = slot.link;
            self.free -= 1;
            *slot = Slot { stamp: slot.generation(), link };
            return Entity::new(index, slot.stamp);
        }
        Entity::new(self.slots.push(Slot { stamp: 1, link }) as u32, 1)
    }

    /// The same for `count` neighbouring rows. It adds their ids to `ids`.
    pub(crate) fn allocate_many(&mut self, first: Address, count: usize, ids: &mut Vec<Entity>) {
        let reused: usize = self.free.min(count);
        ids.extend((0..reused).map(|row: usize| self.allocate(first.add(row))));
        if reused == count {
            return;
        }
        let start = self.slots.len() as u32;
        let slot = |row: u32| Slot { stamp: 1, link: first.add(row as usize).0 };
        self.slots.whole().extend((reused as u32..count as u32).map(slot));
        ids.extend((start..self.slots.len() as u32).map(|index: u32| Entity::new(index, 1)));
    }

    #[inline(always)]
    pub(crate) fn relocate(&mut self, entity: Entity, address: Address) {
        self.slots[entity.index() as usize].link = address.0;
    }

    /// Ends the life of the entity in the slot `index`.
    #[inline(always)]
    pub(crate) fn release(&mut self, index: u32) {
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
    pub(crate) fn release_all(&mut self) {
        for index in (0..self.slots.len()).rev() {
            if self.slots[index].is_live() {
                self.release(index as u32);
            }
        }
    }

    /// Frees the room that no slot uses.
    pub(crate) fn shrink(&mut self) {
        self.slots.whole().shrink_to_fit();
    }

    /// Panics unless every slot is live, on the free stack or retired.
    pub(crate) fn check(&self) {
        let mut index: u32 = self.first_free;
        for _ in 0..self.free {
            let slot: Slot = self.slots[index as usize];
            assert!(!slot.is_live() && slot.generation() > 0, "slot {index} is not free");
            index = slot.link;
        }
        assert_eq!(index, NO_SLOT, "the free stack is longer than its count");
        let live = (0..self.slots.len()).filter(|index| self.slots[*index].is_live()).count();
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
            assert!(old.iter().all(|entity| entities.address(*entity).is_none()));
            entities.release_all();
            entities.check();
            old.push(new);
        }
        assert!(entities.address(Entity::new(0, LAST_GENERATION + 1)).is_none());
        let next = entities.next_ids(1).unwrap()[0];
        for id in [next, Entity::placeholder(next.index(), next.generation())] {
            assert_eq!(entities.address(id), None);
        }
        assert_eq!(entities.len(), 0);
    }
}
