//! Finds the entities of the host's world that may look different since the last tick, from the change
//! versions, the readers of removals and the journals of the graphs.

use std::any::TypeId;

use super::Hidden;
use super::members::Members;
use super::synced::{Part, Synced};
use crate::relation::OwnedBy;
use crate::storage::{ColumnId, RawChunk, Removals, Table, Version};
use crate::transfer::{Graph, Kind, Side, Tracker};
use crate::{ComponentId, Entity, World};

/// Each goes by slots, and may hold ids that are dead by now.
#[derive(Clone, Default)]
pub(super) struct Stale {
    /// Their components, or whether they can be seen at all.
    pub(super) touched: Members,
    /// Their edges, or the entities that they refer to. They are all touched too.
    pub(super) relinked: Members,
}

impl Stale {
    pub(super) fn relink(&mut self, entity: Entity) {
        self.touched.insert(entity);
        self.relinked.insert(entity);
    }

    pub(super) fn add(&mut self, other: &Stale) {
        other.touched.list.iter().for_each(|entity: &Entity| self.touched.insert(*entity));
        other.relinked.list.iter().for_each(|entity: &Entity| self.relinked.insert(*entity));
    }

    pub(super) fn clear(&mut self) {
        self.touched.clear();
        self.relinked.clear();
    }
}

pub(super) struct Changes {
    tracker: Tracker,
    /// The synced components, and then `Hidden`.
    watched: Vec<(ComponentId, Removals<()>)>,

    pub(super) stale: Stale,
    /// The entities whose `Hidden` came, went or changed.
    pub(super) rules: Vec<Entity>,
    /// Whether the world has changed in a way that leaves no trace, so that all of it is stale.
    pub(super) everything: bool,
}

/// Calls `each` on the entities whose value in a column may have changed.
fn changed_in(table: &Table, column: ColumnId, since: Version, mut each: impl FnMut(Entity)) {
    for chunk in
        table.slabs().flat_map(RawChunk::chunks).filter(|chunk| chunk.changed_at(column) > since)
    {
        let rows = (0..chunk.len()).filter(|row| chunk.row_changed(column, *row, since));
        rows.for_each(|row| each(chunk.entities()[row]));
    }
}

impl Changes {
    pub(super) fn new(world: &mut World, synced: &Synced) -> Changes {
        let hidden: ComponentId = world.register::<Hidden>();
        let components = synced.parts.iter().filter_map(|(_, part): &(String, Part)| match part {
            Part::Component(id, _) => Some(*id),
            _ => None,
        });
        Changes {
            tracker: Tracker::new(world),
            watched: components
                .chain([hidden])
                .map(|id: ComponentId| (id, world.removals_by_id(id).expect("it is registered")))
                .collect(),

            stale: Stale::default(),
            rules: Vec::new(),
            everything: false,
        }
    }

    /// Finds what has changed since the last call, and returns the time up to which it looked.
    pub(super) fn find(&mut self, world: &mut World, synced: &Synced) -> Version {
        let period = self.tracker.advance(world);
        self.everything = period.had_upheaval;
        self.stale.clear();
        self.rules.clear();
        let last: usize = self.watched.len() - 1;
        for (index, (id, removals)) in self.watched.iter_mut().enumerate() {
            let mut add = |entity: Entity| {
                if index == last {
                    self.rules.push(entity)
                } else {
                    self.stale.touched.insert(entity)
                }
            };
            removals.read().iter().copied().for_each(&mut add);
            for table in world.tables() {
                table
                    .column_by_id(*id)
                    .into_iter()
                    .for_each(|slot: ColumnId| changed_in(table, slot, period.since, &mut add));
            }
        }

        let kinds = synced.parts.iter().filter_map(|(_, part): &(String, Part)| match part {
            Part::Edges(kind, Side::Targets) if kind.id() != TypeId::of::<OwnedBy>() => Some(*kind),
            _ => None,
        });
        let mut ends: Vec<Entity> = Vec::new();
        // The owners come last, so that their ends are left in the list.
        for kind in kinds.chain([Kind::of::<OwnedBy>()]) {
            ends.clear();
            self.tracker.relinked(world, kind, &mut ends);
            ends.iter().for_each(|entity: &Entity| self.stale.relink(*entity));
        }
        // What can be seen of an instance depends on its owners.
        let mut below: Members = Members::default();
        let owned = Graph::of(world, Kind::of::<OwnedBy>());
        let live = |id: &Entity| world.entity_at(id.index());
        let touched = if owned.is_empty() { &[][..] } else { &self.stale.touched.list };
        let owners = touched
            .iter()
            .filter_map(live)
            .filter(|id| owned.neighbours(*id, Side::Sources).next().is_some());
        ends.iter()
            .chain(&self.rules)
            .filter_map(live)
            .chain(owners)
            .for_each(|entity: Entity| below.insert(entity));
        let mut done: usize = 0;
        while let Some(&owner) = below.list.get(done) {
            world
                .relations::<OwnedBy>()
                .sources(owner)
                .for_each(|instance: Entity| below.insert(instance));
            self.stale.touched.insert(owner);
            done += 1;
        }
        period.until
    }
}
