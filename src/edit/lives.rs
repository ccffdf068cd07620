//! Spawning and despawning single entities, and giving memory back.

use std::sync::Arc;

use super::required::write_defaults;
use super::{Bundle, Change, Edges, Location, Store};
use crate::base::{Error, Refused, Unwind, or_refuse};
use crate::component::ComponentInfo;
use crate::graph::Graph;
use crate::id::Entity;
use crate::memory::Arena;
use crate::table::{Table, TableId};

impl Store {
    #[inline(always)]
    pub(crate) fn spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Refused<B>> {
        self.spawn_then(bundle, |_, _| {})
    }

    /// `complete` is part of the change, so it runs even if a `Drop` has panicked.
    #[inline(always)]
    pub(crate) fn spawn_then<B: Bundle>(
        &mut self,
        bundle: B,
        complete: impl FnOnce(&mut Store, Entity),
    ) -> Result<Entity, Refused<B>> {
        let edge = or_refuse!(self.edge_for(&bundle, Change::Spawn), bundle);
        or_refuse!(self.entities.reserve_one(self.config.pages), bundle);
        let edge = &self.edges.all[edge];
        let table = &mut self.tables[edge.target];
        if !table.is_open() {
            or_refuse!(self.space.open(table), bundle);
        }
        let ((row, address), mut unwind) = (table.next_row(), Unwind::default());
        if B::REQUIRES {
            // SAFETY: the table is open, so that row is free.
            unsafe { write_defaults(&edge.missing, row) };
        }
        let entity = self.entities.allocate(address);
        // SAFETY: the table is open. The id, the bundle, the defaults and the marks are all of its strips.
        unsafe {
            row.id().write(entity);
            bundle.write(B::ptrs(row, &mut edge.parts.iter()), 0, &mut unwind);
            table.push();
        }
        if self.history.follows(table) {
            self.history.spawned_one(table, row.index, &[entity]);
        }
        if row.index == 0 {
            self.tables.resized(edge.target);
        }
        self.disable::<B>(&[entity]);
        complete(self, entity);
        self.finish(unwind);
        Ok(entity)
    }

    /// Whether an entity may have something outside the tables.
    #[inline(always)]
    pub(super) fn keeps_aside(&self) -> bool {
        self.graphs.any() | self.has_stable_ids | self.history.watchers.any()
    }

    /// Drops that, and tells the readers of removals.
    #[inline(never)]
    pub(super) fn drop_aside(&mut self, table: TableId, entities: &[Entity]) {
        for entity in entities {
            self.graphs.isolate(*entity);
            if self.has_stable_ids {
                self.stable_ids.remove(*entity);
            }
        }
        self.history.watchers.report(entities, &self.tables[table], None);
    }

    /// Despawns all of `entities`, or none if one is dead.
    pub(crate) fn despawn(&mut self, entities: &[Entity]) -> Result<(), Error> {
        entities.iter().try_for_each(|entity| self.locate(*entity).map(drop))?;
        let mut unwind = Unwind::default();
        self.despawn_live(entities, &mut unwind);
        self.finish(unwind);
        Ok(())
    }

    #[inline]
    pub(crate) fn despawn_one(&mut self, entity: Entity) -> Result<(), Error> {
        let hole = self.locate(entity)?;
        let table = &self.tables[hole.table];
        if table.has_drops | self.keeps_aside() {
            return self.despawn(&[entity]);
        }
        self.take_out(entity, hole);
        Ok(())
    }

    /// Despawns those of `entities` that are alive when their turn comes.
    pub(super) fn despawn_live(&mut self, entities: &[Entity], unwind: &mut Unwind) {
        for &entity in entities {
            if let Ok(hole) = self.locate(entity) {
                if self.keeps_aside() {
                    self.drop_aside(hole.table, &[entity]);
                }
                if self.tables[hole.table].has_drops {
                    // SAFETY: the row is live, no drop unwinds or can reach the world, and it is taken out below.
                    unsafe { self.tables[hole.table].drop_rows(hole.row, 1, None, unwind) };
                }
                self.take_out(entity, hole);
            }
        }
    }

    /// Forgets the values of an entity that has just been found there, and ends it.
    #[inline(always)]
    fn take_out(&mut self, entity: Entity, hole: Location) {
        let table = &mut self.tables[hole.table];
        // SAFETY: a live entity's location is a row, and nothing has changed the table since.
        let moved = unsafe {
            table.fill(
                hole.row,
                #[inline(always)]
                |table, last| table.whole_row.shift(None, hole.row, last),
            )
        };
        self.entities.relocate(moved, hole.address);
        self.entities.release(entity.index());
        if self.history.follows(table) {
            table.mark_filled(hole.row.index, table.len(), 1, self.history.clock.now());
        }
        if table.is_empty() {
            self.tables.resized(hole.table);
        }
    }

    pub(crate) fn clear(&mut self) {
        let mut unwind = Unwind::default();
        self.clear_into(&mut unwind);
        self.finish(unwind);
    }

    pub(crate) fn clear_into(&mut self, unwind: &mut Unwind) {
        for rows in self.tables.occupied().flat_map(Table::slabs) {
            self.history.watchers.report(rows.entities(), rows.table, None);
        }
        self.entities.release_all();
        self.graphs.iter_mut().for_each(Graph::clear);
        (self.stable_ids, self.has_stable_ids) = (Arc::default(), false);
        self.drop_rows(|_| 0, unwind);
        self.tables.reorder(&[]);
    }

    pub(crate) fn shrink(&mut self) {
        self.entities.shrink();
        self.graphs.shrink();
        self.trim(|_| true, Arena::shrink);
    }

    /// Drops the empty tables of shared values once there are many. No table's id may be held across it.
    #[inline]
    pub(crate) fn sweep(&mut self) {
        if self.tables.is_littered() {
            self.trim(
                |table| table.is_empty() && table.components().any(ComponentInfo::is_shared),
                Arena::release_unused,
            );
        }
    }

    /// Frees what the `chosen` tables don't need, and the tables and shared values that are then unused.
    #[cold]
    fn trim(&mut self, chosen: fn(&Table) -> bool, release: fn(&mut Arena)) {
        let mut unwind = Unwind::default();
        for table in self.tables.all.iter_mut().filter(|table| chosen(table)) {
            self.space.trim(table);
        }
        for table in self.tables.all.iter_mut().filter(|table| table.capacity() == 0) {
            table.derived.drain(..).for_each(|derived| unwind.discard(derived));
        }
        release(&mut self.space.arena);
        self.edges = Edges::default();
        self.space.directory.renumber(&self.tables.drop_unused());
        self.shared.prune(&mut unwind);
        unwind.resume();
    }
}
