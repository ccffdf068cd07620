//! The ids of a file, checked and made into slots.

use std::ops::Range;

use super::slots::{NO_SLOT, Slot};
use super::{Address, Entities, List};
use crate::id::{Entity, LAST_GENERATION};
use crate::memory::{Pages, large_list};

/// How many slots below the highest a file may leave out, as when an entity is deleted by hand.
const MOST_GAPS: usize = 1 << 16;

/// Some groups of entities, with no slot used twice.
pub(crate) struct Census {
    pub(crate) ids: Vec<Entity>,
    /// Where each is among the ids.
    pub(crate) groups: Vec<Range<usize>>,
    /// No slot has an address yet.
    pub(crate) entities: Entities,
}

/// How many of the first ids are live ones whose index is their place. Their slots need no search.
fn count_in_place(ids: &[Entity]) -> usize {
    const BLOCK: usize = 256;
    let is_in_place = |(block, first): &(&[Entity; BLOCK], u64)| {
        let odd = block.iter().zip(*first..).fold(0, |odd, (id, place)| odd | id.to_bits() ^ place);
        odd & !(u64::from(LAST_GENERATION) << 32) == 0
    };
    BLOCK * ids.as_chunks().0.iter().zip((0..).step_by(BLOCK)).take_while(is_in_place).count()
}

impl Census {
    /// `unused` is as `Entities::unused` gives it. A slot that is in neither list is retired, so that no
    /// reference to it ever comes alive. The error is an id, and what is wrong with it.
    pub(crate) fn take(
        lists: Vec<impl Iterator<Item = Entity>>,
        unused: &[Entity],
        pages: Pages,
    ) -> Result<Census, (Entity, &'static str)> {
        let mut ids = large_list(lists.iter().map(|list| list.size_hint().0).sum(), pages);
        let add = |list| {
            let start = ids.len();
            ids.extend(list);
            start..ids.len()
        };
        let groups = lists.into_iter().map(add).collect();
        let (in_place, rest) = ids.split_at(count_in_place(&ids));
        let others = || rest.iter().chain(in_place.last()).chain(unused);
        let count = others().map(|id| id.index()).max().map_or(0, |index| u64::from(index) + 1);
        if count > (ids.len() + unused.len() + MOST_GAPS).min(NO_SLOT as usize) as u64 {
            let id = others().max_by_key(|id| id.index()).expect("it is the highest");
            return Err((*id, "its number leaves a gap of over 65,536; use a lower one"));
        }
        let live = |id: &Entity| Slot { stamp: id.generation(), link: 0 };
        let mut slots = large_list(count as usize, pages);
        slots.extend(in_place.iter().map(live));
        slots.resize(count as usize, Slot { stamp: 0, ..Slot::RETIRED });
        for id in rest {
            if std::mem::replace(&mut slots[id.index() as usize], live(id)).stamp != 0 {
                return Err((
                    *id,
                    "an earlier entity has the same number before the `v`; give it a new one",
                ));
            } else if id.generation() > LAST_GENERATION {
                return Err((*id, "its generation is 2³¹ or more; use a lower one"));
            }
        }
        let mut entities = Entities { slots: List::new(slots), ..Entities::new() };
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
        if ids.len() + entities.free < entities.slots.len() {
            for (index, slot) in (0..).zip(entities.slots.whole()) {
                if slot.generation() == 0 {
                    *slot = Slot::RETIRED;
                    entities.retired.push(index);
                }
            }
        }
        Ok(Census { ids, groups, entities })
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

impl Entities {
    /// The entities are in neighbouring rows.
    pub(crate) fn relocate_run(&mut self, ids: &[Entity], first: Address) {
        let slots = self.slots.whole().as_mut_slice();
        for (row, id) in ids.iter().enumerate() {
            slots[id.index() as usize].link = first.add(row).0;
        }
    }
}
