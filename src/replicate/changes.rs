//! Finds the structural changes of a tick: the entities that have come, gone or moved to another table, the rules for
//! hiding that have changed, and the edges.

use std::any::TypeId;

use super::Hidden;
use super::slots::{Slot, Slots, slot_of};
use super::synced::{Key, Synced};
use crate::relation::{ChildOf, OwnedBy};
use crate::save::maps::Map;
use crate::storage::{RawChunk, Removals, Table, Version};
use crate::transfer::{Kind, Side, Tracker};
use crate::{ComponentId, Entity, World};

pub(super) struct Changes {
    tracker: Tracker,
    /// The synced components, and `Hidden`, which has no key.
    removals: Vec<(Option<Key>, Removals<()>)>,
    /// For each slot, the generation of its entity and the number of its set of components.
    census: Vec<(u32, u32)>,
    sets: Map<Vec<ComponentId>, u32>,
    /// All that has been written since the last tick is later.
    pub(super) since: Version,
    /// Whether the world has changed in a way that leaves no trace, so that all of it must be looked at.
    pub(super) everything: bool,
    /// Who may see each of these, or which of its parts, may have changed.
    pub(super) doubtful: Slots,
    /// The synced components that were removed, alone or with their entities.
    pub(super) removed: Vec<(Entity, Key)>,
    /// The key of a relation's targets, a source and a target.
    pub(super) edges: Vec<(Key, Entity, Entity)>,
    /// Whether any entity has a `Hidden`.
    pub(super) has_rules: bool,
}

impl Changes {
    pub(super) fn new(world: &mut World, synced: &Synced) -> Changes {
        let all = synced
            .keys
            .iter()
            .map(|(id, key)| (Some(*key), *id))
            .chain([(None, world.register::<Hidden>())]);
        let mut this = Changes {
            tracker: Tracker::new(world),
            removals: all
                .map(|(key, id)| (key, world.removals_by_id(id).expect("it is registered")))
                .collect(),
            census: Vec::new(),
            sets: Map::default(),
            since: Version::default(),
            everything: true,
            doubtful: Slots::default(),
            removed: Vec::new(),
            edges: Vec::new(),
            has_rules: false,
        };
        world.tables().for_each(|table| this.count(table, true));
        this
    }

    /// No entity has this slot, or a later one.
    pub(super) fn end(&self) -> Slot {
        self.census.len() as Slot
    }

    pub(super) fn find(&mut self, world: &mut World, synced: &Synced) {
        let period = self.tracker.advance(world);
        (self.since, self.everything, self.has_rules) = (period.since, period.had_upheaval, false);
        self.doubtful.clear();
        self.removed.clear();
        for (key, removals) in &mut self.removals {
            for entity in removals.read().iter().copied() {
                self.doubtful.insert(slot_of(entity));
                self.removed.extend(key.map(|key| (entity, key)));
            }
        }
        let hierarchy = world.relations::<ChildOf>();
        for table in world.tables() {
            let matters = table.components().any(|info| synced.keys.contains_key(&info.id()));
            let start = self.doubtful.list.len();
            self.count(table, self.everything);
            // One that isn't synced matters only for what follows its place.
            let is_needed = |slot: &Slot| {
                world.entity_at(slot - 1).is_some_and(|it| hierarchy.sources(it).next().is_some())
            };
            if !matters {
                self.doubtful.retain_from(start, is_needed);
            }
            let Some(rules) = table.column::<Hidden>() else { continue };
            self.has_rules = true;
            for chunk in table
                .slabs()
                .flat_map(RawChunk::chunks)
                .filter(|it| it.changed_at(rules) > period.since)
            {
                chunk.entities().iter().for_each(|entity| self.doubtful.insert(slot_of(*entity)));
            }
        }
        self.find_edges(world, synced);
    }

    /// Brings the census of a table up to date. Unless it looks at `all` of it, those that differ are doubtful.
    fn count(&mut self, table: &Table, all: bool) {
        let mut set = None;
        for chunk in table
            .slabs()
            .flat_map(RawChunk::chunks)
            .filter(|it| all || it.rows_changed_at() > self.since)
        {
            let set = *set.get_or_insert_with(|| {
                let next = self.sets.len() as u32;
                *self.sets.entry(table.components().map(|info| info.id()).collect()).or_insert(next)
            });
            for entity in chunk.entities() {
                let (slot, now) = (slot_of(*entity), (entity.generation(), set));
                if self.census.len() <= slot as usize {
                    self.census.resize(slot as usize + 1, (0, 0));
                }
                if std::mem::replace(&mut self.census[slot as usize], now) != now && !all {
                    self.doubtful.insert(slot);
                }
            }
        }
    }

    fn find_edges(&mut self, world: &mut World, synced: &Synced) {
        let targets = || synced.lists.iter().filter(|it| it.side == Side::Targets);
        let key_of = |kind: Kind| targets().find(|it| it.kind.id() == kind.id()).map(|it| it.key);
        let is_guiding =
            |kind: &Kind| [TypeId::of::<ChildOf>(), TypeId::of::<OwnedBy>()].contains(&kind.id());
        let others = targets().map(|it| it.kind).filter(|it| !is_guiding(it));
        let mut found = Vec::new();
        self.edges.clear();
        for kind in others.chain([Kind::of::<ChildOf>(), Kind::of::<OwnedBy>()]) {
            self.tracker.relinked(world, kind, &mut found);
            if is_guiding(&kind) {
                found.iter().for_each(|(source, _)| self.doubtful.insert(slot_of(*source)));
            }
            // A restore brings back an old journal, and the ledger compares the lists then.
            let key = key_of(kind).filter(|_| !self.everything);
            self.edges.extend(
                found.drain(..).filter_map(|(source, target)| Some((key?, source, target))),
            );
        }
    }
}
