//! All of a world's storage, and the changes that go one entity at a time.
//!
//! Each change first does all that can fail, then moves the values, and runs the user's `Drop` last.
//! So an error changes nothing, and a panic leaves every table whole. A live entity's location is
//! always a row that holds its id.

use std::any::type_name;

use super::component::Components;
use super::dropping::Unwind;
use super::edge::{Change, Edge, Edges, Kept};
use super::entities::{Entities, Location};
use super::error::or_refuse;
use super::rows::{Position, copy_value};
use super::{
    Bundle, Component, Config, Entity, Error, Mut, Ptrs, RawLayout, Refused, Shared, Strips, Table,
    TableId, Tables,
};
use crate::memory::Arena;

pub(crate) struct Store {
    pub(crate) config: Config,
    pub(crate) components: Components,
    pub(crate) tables: Tables,
    pub(crate) arena: Arena,
    pub(super) entities: Entities,
    pub(super) edges: Edges,
}

// SAFETY: the arena's pointers are to memory that it owns, and the components in that memory are
// `Send + Sync`.
unsafe impl Send for Store {}
// SAFETY: as above; nothing is changed through `&Store`.
unsafe impl Sync for Store {}

impl Store {
    pub(crate) fn new(config: Config) -> Result<Store, Error> {
        config.check()?;
        Ok(Store {
            arena: Arena::new(config.pages, config.reserve_bytes, config.memory_limit)
                .map_err(Error::exhausted)?,
            config,
            components: Components::default(),
            tables: Tables::default(),
            entities: Entities::new(),
            edges: Edges::default(),
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.entities.len()
    }

    pub(crate) fn slot_bytes(&self) -> usize {
        self.entities.bytes()
    }

    #[inline]
    pub(crate) fn table_of(&self, entity: Entity) -> Result<&Table, Error> {
        Ok(&self.tables[self.entities.locate(entity)?.table])
    }

    /// The start of the column in the entity's slab, and the entity's row there.
    #[inline]
    fn find<T: Component>(&self, entity: Entity) -> Result<(Ptrs<T>, usize), Error> {
        let Location { table, position }: Location = self.entities.locate(entity)?;
        let table: &Table = &self.tables[table];
        let Some(first) = table.find::<T>() else {
            return Err(Error::MissingComponent { entity, component: type_name::<T>() });
        };
        // SAFETY: the table has that slab, and the column of `T` at that strip.
        Ok((unsafe { T::Layout::ptrs(table.strips(position.slab()), first, 0) }, position.row()))
    }

    #[inline]
    pub(crate) fn get<T: Component>(&self, entity: Entity) -> Result<Shared<'_, T>, Error> {
        let (ptrs, row): (Ptrs<T>, usize) = self.find::<T>(entity)?;
        // SAFETY: the row is live, and the result borrows the store.
        Ok(unsafe { T::Layout::shared(ptrs, row) })
    }

    #[inline]
    pub(crate) fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<Mut<'_, T>, Error> {
        let (ptrs, row): (Ptrs<T>, usize) = self.find::<T>(entity)?;
        // SAFETY: the row is live, and the result borrows the store mutably.
        Ok(Mut(unsafe { T::Layout::guard(ptrs, row) }))
    }

    /// Makes room to spawn `count` of `B`, and returns the index of the edge.
    #[inline]
    pub(super) fn prepare_spawn<B: Bundle>(&mut self, count: usize) -> Result<usize, Error> {
        let edge: usize = self.edge::<B>(Change::Spawn, Entity::DANGLING)?;
        self.entities.reserve(count)?;
        self.tables[self.edges.all[edge].target].reserve(count, &mut self.arena)?;
        Ok(edge)
    }

    #[inline]
    pub(crate) fn spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Refused<B>> {
        let edge: usize = or_refuse!(self.prepare_spawn::<B>(1), bundle);
        let edge: &Edge = &self.edges.all[edge];
        let table: &mut Table = &mut self.tables[edge.target];
        let position: Position = table.end();
        let strips: Strips = table.strips(position.slab());
        let entity: Entity = self.entities.allocate(Location { table: edge.target, position });
        // SAFETY: the row was reserved, and the id and the bundle are all of its strips.
        unsafe {
            strips.ids(position.row()).write(entity);
            bundle.write(B::ptrs(strips, &mut edge.parts.iter(), position.row()), 0);
            table.commit(1);
        }
        self.tables.resized(edge.target);
        Ok(entity)
    }

    /// Finds the entity and the edge, and makes room at the other end.
    #[inline]
    fn prepare_move<B: Bundle>(
        &mut self,
        entity: Entity,
        change: fn(TableId) -> Change,
    ) -> Result<(Location, usize), Error> {
        let from: Location = self.entities.locate(entity)?;
        let edge: usize = self.edge::<B>(change(from.table), entity)?;
        let target: TableId = self.edges.all[edge].target;
        if target != from.table {
            self.tables[target].reserve(1, &mut self.arena)?;
        }
        Ok((from, edge))
    }

    #[inline]
    pub(crate) fn insert<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
    ) -> Result<(), Refused<B>> {
        let (from, edge): (Location, usize) =
            or_refuse!(self.prepare_move::<B>(entity, Change::Insert), bundle);
        // SAFETY: the move was prepared. It brings every old value along, as the parts expect, and
        // nothing looks at the row before the bundle has filled the rest.
        let replaced: B::Replaced = unsafe {
            let to: Location = self.move_row(entity, from, edge);
            bundle.replace(self.bundle_at::<B>(to, edge), &mut self.edges.all[edge].parts.iter())
        };
        drop(replaced);
        Ok(())
    }

    #[inline]
    pub(crate) fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<B, Error> {
        let (from, edge): (Location, usize) = self.prepare_move::<B>(entity, Change::Remove)?;
        // SAFETY: the move was prepared, so the row has the bundle, and those are just the values
        // that the move forgets.
        unsafe {
            let bundle: B = B::read(self.bundle_at::<B>(from, edge));
            self.move_row(entity, from, edge);
            Ok(bundle)
        }
    }

    /// # Safety
    /// The edge is one of `B`, its parts are for the table of `location`, and the slab exists.
    #[inline]
    pub(super) unsafe fn bundle_at<B: Bundle>(&self, location: Location, edge: usize) -> B::Ptrs {
        let strips: Strips = self.tables[location.table].strips(location.position.slab());
        // SAFETY: the caller's promise.
        unsafe { B::ptrs(strips, &mut self.edges.all[edge].parts.iter(), location.position.row()) }
    }

    /// Moves the strips that both tables have, and returns where the entity is now.
    ///
    /// # Safety
    /// `prepare_move` has just given `from` and `edge`. The caller has taken the values that are
    /// left behind, and writes those that are missing before the row is used.
    unsafe fn move_row(&mut self, entity: Entity, from: Location, edge: usize) -> Location {
        let edge: &Edge = &self.edges.all[edge];
        if edge.target == from.table {
            return from;
        }
        let to: Location =
            Location { table: edge.target, position: self.tables[edge.target].end() };
        let source: Strips = self.tables[from.table].strips(from.position.slab());
        let target: Strips = self.tables[to.table].strips(to.position.slab());
        // SAFETY: the source row is live and the target row was reserved, in two tables that have
        // the kept strips. The caller sees to the other strips.
        let moved: Option<Entity> = unsafe {
            for &Kept { from: old, to: new, size } in &edge.kept {
                let value: *mut u8 = source.get(old).add(from.position.row() * size);
                copy_value(value, target.get(new).add(to.position.row() * size), size);
            }
            self.tables[to.table].commit(1);
            self.tables[from.table].swap_remove::<false>(from.position)
        };
        self.entities.relocate(entity, to);
        self.tables.resized(to.table);
        self.vacated(from, moved);
        to
    }

    #[inline]
    fn vacated(&mut self, hole: Location, filled_by: Option<Entity>) {
        if let Some(entity) = filled_by {
            self.entities.relocate(entity, hole);
        }
        self.tables.resized(hole.table);
    }

    /// Despawns all of `entities`, or none if one is dead.
    #[inline]
    pub(crate) fn despawn(&mut self, entities: &[Entity]) -> Result<(), Error> {
        for entity in entities {
            self.entities.locate(*entity)?;
        }
        let mut unwind: Unwind = Unwind::default();
        for entity in entities {
            // An entity that is listed twice is gone by now.
            let Ok(location) = self.entities.locate(*entity) else { continue };
            self.entities.release(entity.index());
            // SAFETY: a live entity's location is a row, and nothing changes the table in between.
            unsafe {
                let moved: Option<Entity> =
                    self.tables[location.table].swap_remove::<true>(location.position);
                self.vacated(location, moved);
                self.tables[location.table].drop_removed(&mut unwind);
            }
        }
        unwind.resume();
        Ok(())
    }

    pub(crate) fn clear(&mut self) {
        self.entities.release_all();
        self.drop_rows();
    }

    fn drop_rows(&mut self) {
        let mut unwind: Unwind = Unwind::default();
        for id in self.tables.since(0).collect::<Vec<TableId>>() {
            self.tables[id].clear(&mut unwind);
            self.tables.resized(id);
        }
        unwind.resume();
    }

    pub(crate) fn shrink(&mut self) {
        for table in &mut self.tables.all {
            table.trim(0, &mut self.arena);
        }
        self.arena.release_unused();
        self.entities.shrink();
        if self.tables.empty().next().is_some() {
            self.edges = Edges::default();
            self.entities.renumber(&self.tables.drop_empty());
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.drop_rows();
    }
}
