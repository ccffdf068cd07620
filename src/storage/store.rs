//! All of a world's storage, and the lives of single entities.
//!
//! Each change first does all that can fail, then moves the values, and holds the panics of the user's
//! `Drop` until the end. So an error changes nothing, and a panic leaves every table whole.
//! A live entity's location is always a row that holds its id, and no edge names a dead one.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::directory::{Directory, Location};
use super::dropping::Unwind;
use super::entities::Entities;
use super::error::or_refuse;
use super::registry::Components;
use super::removals::Watchers;
use super::rows::Row;
use super::shared::SharedValues;
use super::slabs::Space;
use super::stable::StableIds;
use super::transition::{Change, Edge, Edges};
use super::versions::Clock;
use super::{
    Borrowed, Bundle, Component, Config, Entity, Error, Found, Graph, Graphs, Image, Marks, Mut,
    Mutable, RawLayout, Refused, Slot, Span, Table, TableId, Tables, Version, Writable,
};
use crate::memory::Arena;

pub(crate) struct Store {
    pub(crate) config: Config,
    pub(crate) components: Components,
    pub(crate) tables: Tables,
    pub(crate) space: Space,
    pub(crate) clock: Clock,
    pub(crate) watchers: Watchers,
    pub(crate) graphs: Graphs,
    pub(crate) stable_ids: Arc<StableIds>,
    /// It is false only if there are none.
    pub(super) has_stable_ids: bool,
    /// Counts the changes that no version, reader or journal shows: restores, loads and replaced stable ids.
    pub(crate) upheavals: u64,
    /// The last that was made or restored.
    pub(super) last_image: Weak<Image>,
    pub(super) entities: Entities,
    pub(super) edges: Edges,
    /// After all that refers to them, so that they are dropped from here.
    pub(super) shared: SharedValues,
    /// If the world has hooks, the panics of the last change's drops, which wait until those have run.
    pub(crate) held: Option<Mutex<Unwind>>,
    /// The table that a batch last went to.
    pub(super) filling: TableId,
}

// SAFETY: the arena's pointers are to memory that it owns, and the components in that memory are
// `Send + Sync`.
unsafe impl Send for Store {}
// SAFETY: as above; through `&Store`, only atomics and borrowed columns are changed.
unsafe impl Sync for Store {}

impl Store {
    pub(crate) fn new(config: Config) -> Result<Store, Error> {
        config.check()?;
        let arena: Arena = Arena::new(config.pages, config.reserve_bytes, config.memory_limit)
            .map_err(Error::exhausted)?;
        Ok(Store {
            space: Space { arena, directory: Directory::default() },
            config,
            components: Components::default(),
            tables: Tables::default(),
            entities: Entities::new(),
            edges: Edges::default(),
            clock: Clock::new(),
            watchers: Watchers::default(),
            graphs: Graphs::default(),
            stable_ids: Arc::default(),
            has_stable_ids: false,
            upheavals: 0,
            last_image: Weak::new(),
            shared: SharedValues::default(),
            held: None,
            filling: 0,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.entities.len()
    }

    /// Grows whenever the list of tables changes, or a table gains or loses a slab. It is 0 for a new store.
    #[inline(always)]
    pub(crate) fn shape(&self) -> u64 {
        self.tables.epoch() + self.space.directory.changes
    }

    /// Ends a change, with the panics of its drops.
    #[inline(always)]
    pub(super) fn finish(&mut self, unwind: Unwind) {
        match &mut self.held {
            Some(held) if !unwind.is_empty() => {
                held.get_mut().unwrap_or_else(PoisonError::into_inner).append(unwind)
            }
            _ => unwind.resume(),
        }
    }

    /// The panics that wait.
    pub(crate) fn take_held(&mut self) -> Unwind {
        let held: Mutex<Unwind> = self.held.replace(Mutex::default()).unwrap_or_default();
        held.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// The last `count` entities that a batch made in its last table.
    pub(crate) fn last_filled(&self, count: usize) -> Vec<Entity> {
        let Some(table) = self.tables.all.get(self.filling as usize) else { return Vec::new() };
        table
            .slab_spans()
            .flat_map(Span::entities)
            .skip(table.len().saturating_sub(count))
            .copied()
            .collect()
    }

    /// Every id that it has handed out has a lower index.
    pub(crate) fn slots(&self) -> usize {
        self.entities.slots()
    }

    /// The live entity that has the slot of `id`.
    pub(crate) fn in_slot_of(&self, id: Entity) -> Option<Entity> {
        self.entities.in_slot_of(id)
    }

    /// The ids that the next `count` entities will get.
    pub(crate) fn next_ids(&self, count: usize) -> Result<Vec<Entity>, Error> {
        self.entities.check_room(count).map(|()| self.entities.next_ids(count))
    }

    /// The id that each free slot will give, in order, and then each retired slot.
    pub(crate) fn unused_ids(&self) -> Vec<Entity> {
        self.entities.unused()
    }

    pub(crate) fn slot_bytes(&self) -> usize {
        self.entities.bytes()
    }

    /// A live entity's chunk, and its row there.
    #[inline(always)]
    pub(crate) fn chunk_at(&self, location: Location) -> (Span<'_>, usize) {
        self.tables[location.table].chunk_at(location.position)
    }

    #[inline(always)]
    pub(crate) fn get<T: Component>(&self, entity: Entity) -> Result<Borrowed<'_, T>, Error> {
        let (span, row): (Span<'_>, usize) = self.find(entity)?.in_slab();
        let slot: Slot = span.table.require::<T>(entity)?;
        // SAFETY: the row is live in a column of `T`, and the result borrows the store.
        Ok(unsafe { T::Layout::borrow(T::Layout::ptrs(span.strips, slot.strip, 0), row) })
    }

    #[inline]
    pub(crate) fn get_mut<T: Mutable>(&mut self, entity: Entity) -> Result<Mut<'_, T>, Error> {
        let (span, row): (Span<'_>, usize) = self.chunk_of(entity)?;
        let slot: Slot = span.table.require::<T>(entity)?;
        // SAFETY: the row is live in a column of `T`, and the result borrows the store mutably.
        Ok(unsafe {
            let marks: Marks = Marks::new(span, slot, T::ROW_VERSIONS, self.clock.now());
            Mut {
                value: T::Layout::guard(T::Layout::ptrs(span.strips, slot.strip, span.start), row),
                mark: marks.row(row, T::ROW_VERSIONS),
            }
        })
    }

    /// Makes room to spawn `bundle`, and returns the index of the edge.
    #[inline(always)]
    fn prepare_spawn<B: Bundle>(&mut self, bundle: &B) -> Result<usize, Error> {
        let edge: usize = self.edge_for(bundle, Change::Spawn)?;
        self.entities.reserve_one()?;
        self.tables[self.edges.all[edge].target].reserve(1, &mut self.space)?;
        Ok(edge)
    }

    #[inline(always)]
    pub(crate) fn spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Refused<B>> {
        self.spawn_then(bundle, |_: &mut Store, _: Entity| {})
    }

    /// `complete` is part of the change, so it runs even if a `Drop` has panicked.
    #[inline(always)]
    pub(crate) fn spawn_then<B: Bundle>(
        &mut self,
        bundle: B,
        complete: impl FnOnce(&mut Store, Entity),
    ) -> Result<Entity, Refused<B>> {
        let edge: usize = or_refuse!(self.prepare_spawn(&bundle), bundle);
        let edge: &Edge = &self.edges.all[edge];
        let table: &mut Table = &mut self.tables[edge.target];
        let (location, row): (Location, Row) = (table.next_location(), table.next_row());
        let entity: Entity = self.entities.allocate(location.address);
        let mut unwind: Unwind = Unwind::default();
        // SAFETY: the row was reserved. The id, the bundle and the marks are all of its strips.
        unsafe {
            row.id().write(entity);
            bundle.write(B::ptrs(row.strips, &mut edge.parts.iter(), row.index), 0, &mut unwind);
            table.commit(1);
        }
        let now: Version = self.clock.now();
        if table.needs_marks(now) {
            table.mark_spawned(location.position, 1, now);
        }
        if table.len() == 1 {
            self.tables.resized(edge.target);
        }
        complete(self, entity);
        self.finish(unwind);
        Ok(entity)
    }

    /// Whether an entity may have something outside the tables.
    #[inline(always)]
    pub(super) fn keeps_aside(&self) -> bool {
        self.graphs.any() || self.has_stable_ids
    }

    /// Drops that.
    #[inline(never)]
    pub(super) fn drop_aside(&mut self, entity: Entity) {
        self.graphs.isolate(entity);
        if self.has_stable_ids {
            self.drop_stable_id(entity);
        }
    }

    /// Despawns all of `entities`, or none if one is dead.
    #[inline]
    pub(crate) fn despawn(&mut self, entities: &[Entity]) -> Result<(), Error> {
        for entity in entities {
            self.locate(*entity)?;
        }
        let mut unwind: Unwind = Unwind::default();
        self.despawn_live(entities, &mut unwind);
        self.finish(unwind);
        Ok(())
    }

    #[inline]
    pub(crate) fn despawn_one(&mut self, entity: Entity) -> Result<(), Error> {
        let mut unwind: Unwind = Unwind::default();
        self.take_out(entity, &mut unwind)?;
        self.finish(unwind);
        Ok(())
    }

    /// Despawns those of `entities` that are alive when their turn comes.
    pub(super) fn despawn_live(&mut self, entities: &[Entity], unwind: &mut Unwind) {
        entities.iter().for_each(|entity: &Entity| _ = self.take_out(*entity, unwind));
    }

    #[inline(always)]
    fn take_out(&mut self, entity: Entity, unwind: &mut Unwind) -> Result<(), Error> {
        let found: Found<'_> = self.find(entity)?;
        let (hole, row): (Location, Row) = (found.location(), found.row());
        if self.keeps_aside() {
            self.drop_aside(entity);
        }
        let table: &mut Table = &mut self.tables[hole.table];
        if self.watchers.any() {
            self.watchers.report(&[entity], table, None);
        }
        // SAFETY: a live entity's location is a row, and nothing changes the table in between.
        unsafe {
            let moved: Entity = table.swap_remove(row, hole.position, self.clock.now());
            self.entities.relocate(moved, hole.address);
            self.entities.release(entity.index());
            table.drop_removed(unwind);
        }
        if table.is_empty() {
            self.tables.resized(hole.table);
        }
        Ok(())
    }

    pub(crate) fn clear(&mut self) {
        let mut unwind: Unwind = Unwind::default();
        self.clear_into(&mut unwind);
        self.finish(unwind);
    }

    pub(super) fn clear_into(&mut self, unwind: &mut Unwind) {
        for span in self.tables.occupied().flat_map(Table::slab_spans) {
            self.watchers.report(span.entities(), span.table, None);
        }
        self.entities.release_all();
        self.graphs.iter_mut().for_each(Graph::clear);
        (self.stable_ids, self.has_stable_ids) = (Arc::default(), false);
        self.drop_rows(unwind);
    }

    fn drop_rows(&mut self, unwind: &mut Unwind) {
        for id in self.tables.since(0).collect::<Vec<TableId>>() {
            self.tables[id].drop_from(0, self.clock.now(), unwind);
            self.tables.resized(id);
        }
    }

    pub(crate) fn shrink(&mut self) {
        let mut unwind: Unwind = Unwind::default();
        for table in &mut self.tables.all {
            table.trim(0, &mut self.space);
            if table.is_empty() {
                let derived: Vec<Box<dyn Any + Send + Sync>> = std::mem::take(&mut table.derived);
                derived
                    .into_iter()
                    .for_each(|derived: Box<dyn Any + Send + Sync>| unwind.discard(derived));
            }
        }
        self.space.arena.shrink();
        self.entities.shrink();
        self.graphs.shrink();
        if self.tables.empty().next().is_some() {
            self.edges = Edges::default();
            self.space.directory.renumber(&self.tables.drop_empty());
        }
        self.shared.prune(&mut unwind);
        unwind.resume();
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let mut unwind: Unwind = Unwind::default();
        self.drop_rows(&mut unwind);
        unwind.resume();
    }
}
