//! All of a world's storage, and the ways from an id into it.
//!
//! A live entity's address is always that of a row that holds its id, and no edge names a dead one.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::{Bundle, Change, Edges, Parts, Register, Router};
use crate::base::{Config, Error, Unwind};
use crate::change::History;
use crate::chunk::{Finder, Index, RawChunk};
use crate::component::{Component, Components, RawLayout, Row, SharedValues};
use crate::entity::{Address, Entities, StableIds, Version};
use crate::graph::Graphs;
use crate::id::Entity;
use crate::memory::Arena;
use crate::table::{Directory, Space, Table, TableId, Tables};

/// All of a world's storage.
pub struct Store {
    pub(crate) config: Config,
    pub(crate) components: Components,
    pub(crate) entities: Entities,
    pub(crate) tables: Tables,
    pub(crate) space: Space,
    pub(crate) history: History,
    pub(crate) graphs: Graphs,
    pub(crate) stable_ids: Arc<StableIds>,
    /// It is false only if there are none.
    pub(crate) has_stable_ids: bool,
    /// Counts the changes that no version, reader or journal shows: restores, loads and replaced stable ids.
    pub(crate) upheavals: u64,
    /// The last image that was made or restored.
    pub(crate) last_image: Option<Weak<dyn Any + Send + Sync>>,
    pub(super) edges: Edges,
    /// After all that refers to them, so that they are dropped from here.
    pub(crate) shared: SharedValues,
    /// If the world has hooks, the panics of the last change's drops, which wait until those have run.
    pub(crate) held: Option<Mutex<Unwind>>,
    /// The table that a batch last went to.
    pub(super) filling: TableId,
}

// SAFETY: the arena's pointers are to memory that it owns, and the components in that memory are
// `Send + Sync`.
unsafe impl Send for Store {}
// SAFETY: as above; through `&Store`, only atomics, locks and borrowed columns are changed.
unsafe impl Sync for Store {}

/// Where an entity's row is, until the store next changes.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub(crate) table: TableId,
    pub(super) row: Row,
    pub(super) address: Address,
}

impl Store {
    pub(crate) fn new(config: Config) -> Result<Store, Error> {
        config.check()?;
        let arena = Arena::new(config.pages, config.reserve_bytes, config.memory_limit)
            .map_err(Error::exhausted)?;
        Ok(Store {
            space: Space { arena, directory: Directory::default() },
            config,
            components: Components::default(),
            tables: Tables::default(),
            entities: Entities::new(),
            edges: Edges::default(),
            history: History::new(),
            graphs: Graphs::default(),
            stable_ids: Arc::default(),
            has_stable_ids: false,
            upheavals: 0,
            last_image: None,
            shared: SharedValues::default(),
            held: None,
            filling: 0,
        })
    }

    #[inline(always)]
    pub(crate) fn now(&self) -> Version {
        self.history.clock.now()
    }

    #[inline(always)]
    pub(crate) fn finder(&self) -> Finder<'_> {
        Finder { leaves: &self.space.directory.leaves, tables: &self.tables.all }
    }

    /// The entity's row.
    #[inline(always)]
    pub(crate) fn find(&self, entity: Entity) -> Result<RawChunk<'_>, Error> {
        let Some(address) = self.entities.address(entity) else {
            return Err(Error::NoSuchEntity(entity));
        };
        // SAFETY: it is alive.
        Ok(unsafe { self.finder().row(address) }.1)
    }

    #[inline(always)]
    pub(crate) fn locate(&self, entity: Entity) -> Result<Location, Error> {
        let Some(address) = self.entities.address(entity) else {
            return Err(Error::NoSuchEntity(entity));
        };
        // SAFETY: it is alive.
        let (table, row) = unsafe { self.finder().row(address) };
        Ok(Location { table, row: row.first(), address })
    }

    #[inline(always)]
    pub(crate) fn table_of(&self, entity: Entity) -> Result<&Table, Error> {
        self.find(entity).map(RawChunk::table)
    }

    /// The index of `T`. It is empty if that may be disabled, which an index doesn't know of.
    #[inline]
    pub(crate) fn index<T: Component>(&self) -> Index<'_> {
        Index::new(self.starts_of(TypeId::of::<T>()), T::Layout::width())
    }

    fn starts_of(&self, type_id: TypeId) -> &[*mut u8] {
        let info = self.components.of_type(type_id).filter(|info| !info.is_switchable());
        info.map_or(&[], |info| self.space.directory.column(info.id(), &self.tables.all))
    }

    pub(super) fn router(&mut self) -> Router<'_> {
        let Store { edges, components, tables, shared, config, .. } = self;
        Router { edges, components, tables, shared, config }
    }

    /// The edge of a removal, or of a bundle that has no shared component.
    #[inline(always)]
    pub(super) fn edge<B: Bundle>(
        &mut self,
        change: Change,
        entity: Entity,
    ) -> Result<usize, Error> {
        match self.edges.recent::<B>(change) {
            Some(edge) => Ok(edge),
            None => self.find_edge(TypeId::of::<B>(), change, <B as Parts>::register, entity),
        }
    }

    #[cold]
    #[inline(never)]
    fn find_edge(
        &mut self,
        bundle: TypeId,
        change: Change,
        register: Register,
        entity: Entity,
    ) -> Result<usize, Error> {
        self.router().typed((bundle, change), register, entity)
    }

    /// The edge of a spawn or an insert.
    #[inline(always)]
    pub(super) fn edge_for<B: Bundle>(
        &mut self,
        bundle: &B,
        change: Change,
    ) -> Result<usize, Error> {
        match B::SHARES {
            true => self.router().shared::<B>(change, |values, list| bundle.share(values, list)),
            false => self.edge::<B>(change, Entity::DANGLING),
        }
    }

    /// Ends a change, with the panics of its drops.
    #[inline(always)]
    pub(super) fn finish(&mut self, unwind: Unwind) {
        if unwind.is_empty() { unwind.resume() } else { self.hold(unwind) }
    }

    #[cold]
    fn hold(&mut self, unwind: Unwind) {
        match &mut self.held {
            Some(held) => held.get_mut().unwrap_or_else(PoisonError::into_inner).append(unwind),
            None => unwind.resume(),
        }
    }

    /// The panics that wait.
    pub(crate) fn take_held(&mut self) -> Unwind {
        let held = self.held.replace(Mutex::default()).unwrap_or_default();
        held.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Drops the rows of every table past the length that `len` gives for it.
    pub(crate) fn drop_rows(&mut self, len: impl Fn(TableId) -> usize, unwind: &mut Unwind) {
        for id in Vec::from_iter(self.tables.since(0)) {
            self.tables[id].truncate(len(id), self.history.clock.now(), Some(unwind));
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let mut unwind = Unwind::default();
        self.drop_rows(|_| 0, &mut unwind);
        unwind.resume();
    }
}
