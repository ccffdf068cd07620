//! Finds the entities of the host's world that may look different since the last tick, from the change
//! versions, the readers of removals and the journals of the graphs.

use std::any::TypeId;
use std::sync::Arc;

use super::Hidden;
use super::synced::{Part, Synced};
use crate::change::Removals;
use crate::chunk::RawChunk;
use crate::entity::Version;
use crate::graph::{Members, Side};
use crate::relation::{OwnedBy, kind};
use crate::table::{ColumnId, Table};
use crate::{ComponentId, Cursor, Entity, World};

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
    cursor: Cursor,
    /// The synced components, and then `Hidden`.
    watched: Vec<(ComponentId, Removals<()>)>,
    /// What the journals know it by.
    reader: Arc<()>,
    upheavals: u64,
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
        let mut this: Changes = Changes {
            cursor: Cursor::new(),
            watched: components
                .chain([hidden])
                .map(|id: ComponentId| (id, world.store.history.watchers.add(id)))
                .collect(),
            reader: Arc::default(),
            upheavals: 0,
            stale: Stale::default(),
            rules: Vec::new(),
            everything: false,
        };
        this.cursor.advance(world);
        this
    }

    /// Finds what has changed since the last call, and returns the time up to which it looked.
    pub(super) fn find(&mut self, world: &mut World, synced: &Synced) -> Version {
        let since: Version = self.cursor.advance(world);
        self.everything =
            std::mem::replace(&mut self.upheavals, world.store.upheavals) != self.upheavals;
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
                    .for_each(|slot: ColumnId| changed_in(table, slot, since, &mut add));
            }
        }

        let kinds = synced.parts.iter().filter_map(|(_, part): &(String, Part)| match part {
            Part::Edges(kind, Side::Targets) if kind.id != TypeId::of::<OwnedBy>() => Some(*kind),
            _ => None,
        });
        let mut ends: Vec<Entity> = Vec::new();
        // The owners come last, so that their ends are left in the list.
        for kind in kinds.chain([kind::<OwnedBy>()]) {
            ends.clear();
            world.store.graphs.get_or_add(kind).read_journal(&self.reader, true, &mut ends);
            ends.iter().for_each(|entity: &Entity| self.stale.relink(*entity));
        }
        // What can be seen of an instance depends on its owners.
        let mut below: Members = Members::default();
        let owners = self
            .stale
            .touched
            .list
            .iter()
            .filter(|id: &&Entity| world.graph::<OwnedBy>().has(**id, Side::Sources));
        ends.iter()
            .chain(&self.rules)
            .chain(owners)
            .filter_map(|id: &Entity| world.store.entities.in_slot_of(*id))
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
        self.cursor.seen()
    }
}
