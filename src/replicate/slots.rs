//! The numbers that entities and ticks go by.

use crate::Entity;
use crate::save::maps::Map;

/// An entity's index plus one. It never leaves the host, since the gaps would show what is hidden.
pub(super) type Slot = u32;
/// What one viewer knows an entity by. They are dense, and used again.
pub(super) type Handle = u32;
/// The slot and the handle of the world itself, whose parts are its resources.
pub(super) const WORLD: u32 = 0;
/// The number of a tick. Before it would overflow, every viewer starts afresh.
pub(super) type Stamp = u32;

const VACANT: u32 = u32::MAX;

#[inline]
pub(super) fn slot_of(entity: Entity) -> Slot {
    entity.index().wrapping_add(1)
}

/// A bit for each slot.
#[derive(Default)]
pub(super) struct SlotBits(Vec<u64>);

impl SlotBits {
    #[inline]
    pub(super) fn contains(&self, slot: Slot) -> bool {
        self.0.get(slot as usize / 64).is_some_and(|word| word >> (slot % 64) & 1 != 0)
    }

    #[inline]
    pub(super) fn insert(&mut self, slot: Slot) {
        if self.0.len() <= slot as usize / 64 {
            self.0.resize(slot as usize / 64 + 1, 0);
        }
        self.0[slot as usize / 64] |= 1 << (slot % 64);
    }

    #[inline]
    pub(super) fn remove(&mut self, slot: Slot) {
        self.0
            .get_mut(slot as usize / 64)
            .into_iter()
            .for_each(|word| *word &= !(1 << (slot % 64)));
    }
}

/// A set of slots that is quick to fill and to empty.
#[derive(Default)]
pub(super) struct Slots {
    pub(super) list: Vec<Slot>,
    pub(super) bits: SlotBits,
}

impl Slots {
    #[inline]
    pub(super) fn insert(&mut self, slot: Slot) {
        if !self.bits.contains(slot) {
            self.bits.insert(slot);
            self.list.push(slot);
        }
    }

    /// Of those that came after the first `start`, it keeps just the needed ones.
    pub(super) fn retain_from(&mut self, start: usize, is_needed: impl Fn(&Slot) -> bool) {
        self.list
            .extract_if(start.., |slot| !is_needed(slot))
            .for_each(|slot| self.bits.remove(slot));
    }

    pub(super) fn clear(&mut self) {
        self.list.drain(..).for_each(|slot| self.bits.remove(slot));
        self.list.shrink_to(4096);
    }
}

/// The entities that one viewer has, and which parts of each. Its size follows their number, and not the world's.
pub(super) struct Handles {
    slots: Vec<Slot>,
    free: Vec<Handle>,
    /// The handle of each of the first slots, if the viewer has many of those. The others are in the map.
    dense: Vec<Handle>,
    sparse: Map<Slot, Handle>,
    /// For each handle, `stride` bytes with a bit for each key.
    parts: Vec<u8>,
    stride: usize,
}

impl Handles {
    pub(super) fn new(keys: usize) -> Handles {
        let stride = keys.div_ceil(8);
        Handles {
            slots: vec![WORLD],
            free: Vec::new(),
            dense: vec![WORLD],
            sparse: Map::default(),
            parts: vec![0; stride],
            stride,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    #[inline]
    pub(super) fn get(&self, slot: Slot) -> Option<Handle> {
        match self.dense.get(slot as usize) {
            Some(handle) => Some(*handle).filter(|it| *it != VACANT),
            None => self.sparse.get(&slot).copied(),
        }
    }

    /// In the order of the handles.
    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = (Handle, Slot)> {
        (0..).zip(self.slots.iter().copied()).filter(|it| it.1 != VACANT)
    }

    pub(super) fn add(&mut self, slot: Slot) -> Handle {
        let handle = self.free.pop().unwrap_or_else(|| {
            self.slots.push(VACANT);
            self.parts.resize(self.slots.len() * self.stride, 0);
            self.slots.len() as Handle - 1
        });
        self.slots[handle as usize] = slot;
        if let Some(own) = self.dense.get_mut(slot as usize) {
            *own = handle;
            return handle;
        }
        self.sparse.insert(slot, handle);
        if self.sparse.len() >= 64 && self.sparse.len() == self.sparse.capacity() {
            let end = self.sparse.keys().max().map_or(0, |last| *last as usize + 1);
            if end < 8 * self.len() {
                self.dense.resize(end, VACANT);
                std::mem::take(&mut self.sparse)
                    .into_iter()
                    .for_each(|(slot, it)| self.dense[slot as usize] = it);
            }
        }
        handle
    }

    pub(super) fn remove(&mut self, handle: Handle) {
        let slot = std::mem::replace(&mut self.slots[handle as usize], VACANT);
        match self.dense.get_mut(slot as usize) {
            Some(own) => *own = VACANT,
            None => _ = self.sparse.remove(&slot),
        }
        self.parts[handle as usize * self.stride..][..self.stride].fill(0);
        self.free.push(handle);
    }

    /// Puts the last so many that were removed in order.
    pub(super) fn sort_free(&mut self, count: usize) {
        let start = self.free.len() - count;
        self.free[start..].sort_unstable_by_key(|handle| std::cmp::Reverse(*handle));
    }

    #[inline]
    pub(super) fn has(&self, handle: Handle, key: usize) -> bool {
        self.parts[handle as usize * self.stride + key / 8] >> (key % 8) & 1 != 0
    }

    pub(super) fn set(&mut self, handle: Handle, key: usize, has: bool) {
        let byte = &mut self.parts[handle as usize * self.stride + key / 8];
        *byte = *byte & !(1 << (key % 8)) | u8::from(has) << (key % 8);
    }
}
