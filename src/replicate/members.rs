//! A set of slots that is quick to fill and to empty.

use crate::Entity;

/// The first id that it was given for each slot, in order.
#[derive(Clone, Default)]
pub(super) struct Members {
    pub(super) list: Vec<Entity>,
    /// One for each slot.
    bits: Vec<u64>,
}

impl Members {
    #[inline]
    pub(super) fn contains(&self, entity: Entity) -> bool {
        let slot = entity.index() as usize;
        self.bits.get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 != 0)
    }

    pub(super) fn clear(&mut self) {
        self.list.drain(..).for_each(|entity| self.bits[entity.index() as usize / 64] = 0);
    }

    #[inline]
    pub(super) fn insert(&mut self, entity: Entity) {
        if !self.contains(entity) {
            let slot = entity.index() as usize;
            self.bits.resize(self.bits.len().max(slot / 64 + 1), 0);
            self.bits[slot / 64] |= 1 << (slot % 64);
            self.list.push(entity);
        }
    }
}
