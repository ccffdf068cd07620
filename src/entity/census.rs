//! The ids of a file, checked and made into slots.

use super::slots::{NO_SLOT, Slot};
use super::{Entities, List};
use crate::id::{Entity, LAST_GENERATION};

/// How many slots below the highest a file may leave out, as when an entity is deleted by hand.
const MOST_GAPS: usize = 1 << 16;

/// Some groups of entities, with no slot used twice.
pub(crate) struct Census {
    pub(crate) groups: Vec<Vec<Entity>>,
    /// A live slot has, for an address, the number of its entity among all the groups.
    pub(crate) entities: Entities,
}

impl Census {
    /// `unused` is as `Store::unused_ids` gives it. A slot that is in neither list is retired, so that no
    /// reference to it ever comes alive. The error is an id, and what is wrong with it.
    pub(crate) fn take(
        groups: Vec<Vec<Entity>>,
        unused: &[Entity],
    ) -> Result<Census, (Entity, &'static str)> {
        let lists = || groups.iter().map(Vec::as_slice).chain([unused]);
        let listed: usize = lists().map(<[Entity]>::len).sum();
        let highest =
            lists().filter_map(|ids: &[Entity]| ids.iter().map(|id: &Entity| id.index()).max());
        let slots: u64 = highest.max().map_or(0, |index: u32| u64::from(index) + 1);
        if slots > (listed + MOST_GAPS).min(NO_SLOT as usize) as u64 {
            let id: Option<&Entity> =
                lists().flatten().find(|id: &&Entity| u64::from(id.index()) + 1 == slots);
            return Err((
                *id.expect("it is the highest"),
                "its number leaves a gap of over 65,536; use a lower one",
            ));
        }
        let unlisted: Slot = Slot { stamp: 0, ..Slot::RETIRED };
        let mut entities: Entities =
            Entities { slots: List::new(vec![unlisted; slots as usize]), ..Entities::new() };
        let mut number: u32 = 0;
        for ids in &groups {
            for &id in ids {
                let slot: &mut Slot = &mut entities.slots[id.index() as usize];
                if slot.stamp != 0 {
                    return Err((
                        id,
                        "an earlier entity has the same number before the `v`; give it a new one",
                    ));
                } else if id.generation() > LAST_GENERATION {
                    return Err((id, "its generation is 2³¹ or more; use a lower one"));
                }
                *slot = Slot { stamp: id.generation(), link: number };
                number += 1;
            }
        }
        for &id in unused.iter().rev() {
            if entities.slots[id.index() as usize].stamp != 0 {
                return Err((
                    id,
                    "it is listed as free, but its number is in use; take it off that list",
                ));
            } else if id.generation() > LAST_GENERATION {
                entities.slots[id.index() as usize] = Slot::RETIRED;
            } else {
                entities.push_free(id);
            }
        }
        if number as usize + entities.free < entities.slots.len() {
            for (index, slot) in (0..).zip(entities.slots.whole()) {
                if slot.generation() == 0 {
                    *slot = Slot::RETIRED;
                    entities.retired.push(index);
                }
            }
        }
        Ok(Census { groups, entities })
    }

    /// The number of entities.
    pub(crate) fn len(&self) -> usize {
        self.entities.len()
    }

    pub(crate) fn slots(&self) -> usize {
        self.entities.slots()
    }

    pub(crate) fn groups(&self) -> &[Vec<Entity>] {
        &self.groups
    }

    /// The place of an entity among all the groups.
    #[inline]
    pub(crate) fn number(&self, entity: Entity) -> Option<usize> {
        Some(self.entities.address(entity)?.0 as usize)
    }

    /// Whether the id has been handed out, so that no later entity can get it.
    #[inline]
    pub(crate) fn has_given(&self, entity: Entity) -> bool {
        self.entities.slots.get(entity.index() as usize).is_some_and(|slot: &Slot| {
            let next: u32 = match slot.generation() {
                0 => LAST_GENERATION + 1,
                generation => generation + u32::from(slot.is_live()),
            };
            entity.generation() < next
        })
    }
}
