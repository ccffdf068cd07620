//! A set of entities in a defined order.

#![forbid(unsafe_code)]

use crate::id::Entity;

/// A set of entities, in the order in which they joined it. It goes by their slots alone.
#[derive(Clone, Default)]
pub(crate) struct Members {
    pub(crate) list: Vec<Entity>,
    /// One for each slot.
    bits: Vec<u64>,
}

impl Members {
    #[inline]
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        let slot: usize = entity.index() as usize;
        self.bits.get(slot / 64).is_some_and(|word: &u64| word >> (slot % 64) & 1 != 0)
    }

    pub(crate) fn clear(&mut self) {
        for entity in self.list.drain(..) {
            self.bits[entity.index() as usize / 64] = 0;
        }
    }

    #[inline]
    pub(crate) fn insert(&mut self, entity: Entity) {
        if !self.contains(entity) {
            let slot: usize = entity.index() as usize;
            self.bits.resize(self.bits.len().max(slot / 64 + 1), 0);
            self.bits[slot / 64] |= 1 << (slot % 64);
            self.list.push(entity);
        }
    }
}
