//! The slots that hold no entity, copied out and put back.
//!
//! The stack is copied in pages from the bottom. An id that is still free with the same generation has
//! never left the stack, so neither has any below it. That tells which pages of the last copy still hold.

use std::sync::Arc;

use super::slots::{NO_SLOT, Slot, VACANT};
use super::{Address, Entities};
use crate::base::Error;
use crate::id::{Entity, LAST_GENERATION};

const PAGE: usize = 1024;

pub(crate) struct FreeSlots {
    /// The number of slots, live or not.
    pub(crate) slots: usize,
    /// The id that each free slot will give, from the bottom.
    pages: Vec<Arc<[Entity]>>,
    retired: Vec<u32>,
}

/// A `base` is the last copy that was made or put back.
impl Entities {
    /// The ids that the free slots will give, in order.
    fn stack(&self) -> impl Iterator<Item = Entity> {
        let mut index: u32 = self.first_free;
        std::iter::from_fn(move || {
            let slot: &Slot = self.slots.get(index as usize)?;
            Some(Entity::new(std::mem::replace(&mut index, slot.link), slot.generation()))
        })
    }

    /// Those, and then each retired slot with the generation after the last.
    pub(crate) fn unused(&self) -> Vec<Entity> {
        let mut retired: Vec<Entity> = self
            .retired
            .iter()
            .map(|index: &u32| Entity::new(*index, LAST_GENERATION + 1))
            .collect();
        retired.sort_unstable();
        self.stack().chain(retired).collect()
    }

    /// The ids that the next `count` entities will get.
    pub(crate) fn next_ids(&self, count: usize) -> Result<Vec<Entity>, Error> {
        self.check_room(count)?;
        let new = (self.slots.len() as u32..NO_SLOT).map(|index: u32| Entity::new(index, 1));
        Ok(self.stack().chain(new).take(count).collect())
    }

    /// The full pages of `base` that are still at the bottom of the stack.
    fn kept<'b>(&self, base: Option<&'b FreeSlots>) -> &'b [Arc<[Entity]>] {
        let is_kept = |page: &Arc<[Entity]>| -> bool {
            page.get(PAGE - 1).is_some_and(|top: &Entity| {
                self.slots[top.index() as usize].stamp == top.generation() | VACANT
            })
        };
        base.map_or(&[], |base: &FreeSlots| &base.pages[..base.pages.partition_point(is_kept)])
    }

    pub(crate) fn free_slots(&self, base: Option<&FreeSlots>) -> FreeSlots {
        let mut pages: Vec<Arc<[Entity]>> = self.kept(base).to_vec();
        let mut rest: Vec<Entity> = self.stack().take(self.free - pages.len() * PAGE).collect();
        rest.reverse();
        pages.extend(rest.chunks(PAGE).map(Arc::from));
        FreeSlots { slots: self.slots.len(), pages, retired: self.retired.clone() }
    }

    /// Makes room for this many slots in all.
    pub(crate) fn reserve_slots(&mut self, slots: usize) -> Result<(), Error> {
        let more = slots.saturating_sub(self.slots.len());
        self.slots
            .whole()
            .try_reserve(more)
            .map_err(|_: std::collections::TryReserveError| Error::heap_is_full::<Slot>(more))
    }

    /// Puts back the slots that were free. The caller [revives](Self::revive) each of the others that has
    /// changed.
    pub(crate) fn rewind(&mut self, old: &FreeSlots, base: Option<&FreeSlots>) {
        let same = |(a, b): &(&Arc<[Entity]>, &Arc<[Entity]>)| Arc::ptr_eq(a, b);
        let kept: usize = self.kept(base).iter().zip(&old.pages).take_while(same).count();
        self.slots.whole().resize(old.slots, Slot::RETIRED);
        self.first_free =
            old.pages[..kept].last().map_or(NO_SLOT, |page: &Arc<[Entity]>| page[PAGE - 1].index());
        self.free = kept * PAGE;
        old.pages[kept..]
            .iter()
            .flat_map(|page: &Arc<[Entity]>| page.iter())
            .for_each(|id: &Entity| self.push_free(*id));
        self.retired.clone_from(&old.retired);
        old.retired.iter().for_each(|index: &u32| self.slots[*index as usize] = Slot::RETIRED);
    }

    pub(crate) fn push_free(&mut self, id: Entity) {
        self.slots[id.index() as usize] =
            Slot { stamp: id.generation() | VACANT, link: self.first_free };
        self.first_free = id.index();
        self.free += 1;
    }

    #[inline]
    pub(crate) fn revive(&mut self, entity: Entity, address: Address) {
        self.slots[entity.index() as usize] = Slot { stamp: entity.generation(), link: address.0 };
    }
}
