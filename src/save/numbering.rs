//! Closes the gaps between the slots of a scene, so that a load takes memory for its entities and not for
//! their numbers.

use std::borrow::Cow;

use super::wire::{IdBytes, entities};
use crate::Entity;

/// Gives each id of a file a *dense* id, with the same generation and in the same order of slots.
pub(super) enum Numbering {
    /// In a whole world, every id stands for itself.
    Kept,
    /// The slots that the file lists, sorted.
    Ranked(Vec<u32>),
}

fn in_slot(slot: u32, entity: Entity) -> Entity {
    Entity::from_bits(u64::from(entity.generation()) << 32 | u64::from(slot))
        .expect("it has a generation")
}

impl Numbering {
    /// Replaces the ids of a scene with dense ones.
    pub(super) fn close_gaps(
        groups: &mut [Cow<'_, [IdBytes]>],
        unused: &mut [Entity],
    ) -> Numbering {
        let mut slots: Vec<u32> = groups
            .iter()
            .flat_map(|ids| entities(ids))
            .chain(unused.iter().copied())
            .map(Entity::index)
            .collect();
        slots.sort_unstable();
        slots.dedup();
        if slots.last().is_none_or(|last| *last as usize == slots.len() - 1) {
            return Numbering::Kept;
        }
        let numbering = Numbering::Ranked(slots);
        for ids in groups {
            *ids = entities(ids).map(|id| numbering.dense(id).to_bits().to_le_bytes()).collect();
        }
        unused.iter_mut().for_each(|id| *id = numbering.dense(*id));
        numbering
    }

    /// An id whose slot the file doesn't list is dead.
    pub(super) fn dense(&self, in_file: Entity) -> Entity {
        let Numbering::Ranked(slots) = self else { return in_file };
        slots
            .binary_search(&in_file.index())
            .map_or(Entity::DANGLING, |rank| in_slot(rank as u32, in_file))
    }

    pub(super) fn in_file(&self, dense: Entity) -> Entity {
        let Numbering::Ranked(slots) = self else { return dense };
        in_slot(slots[dense.index() as usize], dense)
    }
}
