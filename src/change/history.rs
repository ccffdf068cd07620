//! When each entity gained each component, and who is told of those that it loses.

#![forbid(unsafe_code)]

use super::{Clock, Need, Watchers};
use crate::component::Watch;
use crate::entity::{Stamps, Version};
use crate::id::{ComponentId, Entity};
use crate::table::{ColumnId, Table, Track};

pub(crate) struct History {
    pub(crate) clock: Clock,
    pub(crate) watchers: Watchers,
    pub(crate) births: Stamps,
    /// By component. One that is older than the entity's birth is that of an earlier entity.
    pub(crate) inserts: Vec<Stamps>,
}

impl History {
    pub(crate) fn new() -> History {
        History {
            clock: Clock::new(),
            watchers: Watchers::default(),
            births: Stamps::default(),
            inserts: Vec::new(),
        }
    }

    /// When a live entity gained a component that it has, if that was watched.
    #[inline]
    pub(crate) fn gained(&self, entity: Entity, component: ComponentId) -> Version {
        let inserted =
            self.inserts.get(component.0 as usize).map(|stamps| stamps.get(entity.index()));
        self.births.get(entity.index()).max(inserted.unwrap_or_default())
    }

    pub(crate) fn inserts_of(&mut self, component: ComponentId) -> &mut Stamps {
        if component.0 as usize >= self.inserts.len() {
            self.inserts.resize_with(component.0 as usize + 1, Stamps::default);
        }
        &mut self.inserts[component.0 as usize]
    }

    /// Whether a change to a table's rows must see to its marks.
    #[inline(always)]
    pub(crate) fn follows(&self, table: &Table) -> bool {
        table.has_row_marks | self.clock.needs(Need::Moves)
    }

    /// The entities are new, in the rows of one slab from `first`.
    #[inline(never)]
    pub(crate) fn spawned(&mut self, table: &Table, first: usize, entities: &[Entity]) {
        let now = self.clock.now();
        table.mark_new(first, entities.len(), now);
        if self.clock.needs(Need::Births) {
            entities.iter().for_each(|entity| self.births.set(entity.index(), now));
        }
    }

    /// The same for one, which seldom needs more than the versions of its chunk.
    #[inline(never)]
    pub(crate) fn spawned_one(&mut self, table: &Table, row: usize, entity: &[Entity; 1]) {
        if table.has_row_marks | self.clock.needs(Need::Births) {
            return self.spawned(table, row, entity);
        }
        table.mark_chunk_new(row, self.clock.now());
    }

    /// The entities, in the rows of one chunk from `first`, have a column that they lacked.
    #[inline(always)]
    pub(crate) fn inserted(
        &mut self,
        (table, column): (&Table, ColumnId),
        first: usize,
        entities: &[Entity],
    ) {
        let (info, now) = (table.info(column), self.clock.now());
        table.versions.set(Track::GAINS, table.chunk_of(first), now);
        if self.clock.needs(Need::AllGains) || info.is_watched(Watch::Gains) {
            let stamps = self.inserts_of(info.id());
            entities.iter().for_each(|entity| stamps.set(entity.index(), now));
        }
    }
}
