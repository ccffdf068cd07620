//! The world itself: making one, and reaching what it holds.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use harrow_kernels::Cpu;

use super::hooks::{Observed, On};
use super::resources::Resources;
use super::threads::Threads;
use crate::base::Map;
use crate::change::Removals;
use crate::chunk::{ChunkMut, RawChunk};
use crate::component::{Borrowed, ComponentInfo};
use crate::edit::{Remap, Store};
use crate::entity::Version;
use crate::table::Table;
use crate::{Component, ComponentId, Config, Entity, Error, Mut, Mutable};

/// What later modules have worked out from the tables, by its type. It is never state, and an entry
/// is dropped only through `&mut World`.
pub(crate) type Caches = Map<TypeId, Arc<dyn Any + Send + Sync>>;

/// A later module that is told of each structural change.
pub(crate) trait Hooks: Any + Send + Sync {
    /// `ends` are an edge's source and target, or a component's entity twice.
    fn notify(&mut self, world: &World, on: On, subject: Observed, ends: (Entity, Entity));
    /// An observer has panicked, so the change may never be complete.
    fn forget(&mut self);
    /// What to call once the change is complete.
    fn settler(&self) -> fn(&mut World);
}

/// Entities, their components, and resources. It is `Send + Sync`.
///
/// The order of tables, rows and ids follows from the history of operations alone.
///
/// ```
/// use harrow_ecs::prelude::*;
///
/// #[derive(Component, Debug, PartialEq)]
/// struct Health(u32);
/// #[derive(Component)]
/// struct Poisoned;
///
/// let mut world = World::new();
/// let hero = world.spawn((Health(10), Poisoned));
/// world.query::<&mut Health>().filter::<With<Poisoned>>().for_each(|mut health| health.0 -= 1);
/// world.remove::<Poisoned>(hero)?;
/// assert_eq!(world.get::<Health>(hero)?, &Health(9));
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct World {
    pub(crate) store: Store,
    pub(crate) caches: Mutex<Caches>,
    /// Tells this world from every other in the process.
    pub(crate) id: u64,
    cpu: Cpu,
    pub(crate) resources: Resources,
    pub(crate) threads: Threads,
    pub(crate) hooks: Option<Box<dyn Hooks>>,
    /// The kinds of relation that the hooks are told of, in the order in which they asked.
    pub(crate) observed_kinds: Vec<TypeId>,
    /// How clones find the ids in the components that a later module sees further into.
    pub(crate) remaps: Map<ComponentId, Remap>,
    pub(crate) seed: u64,
}

impl World {
    /// An empty world with the default [`Config`]. It takes no slab until the first spawn.
    ///
    /// # Panics
    /// If `HARROW_SIMD` names no level, or one that this CPU lacks.
    #[track_caller]
    pub fn new() -> World {
        match World::with_config(Config::new()) {
            Ok(world) => world,
            Err(error) => panic!("{error}"),
        }
    }

    /// An empty world.
    ///
    /// # Errors
    /// If a setting is out of range, the CPU lacks the level, the reserve can't be mapped, or the
    /// system gives no threads or no seed.
    pub fn with_config(config: Config) -> Result<World, Error> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let cpu: Cpu = config.level.map_or_else(Cpu::detect, Cpu::at)?;
        let seed = config.seed.map_or_else(getrandom::u64, Ok);
        let seed = seed.map_err(|error| Error::NoEntropy { cause: error.to_string() })?;
        let store: Store = Store::new(config)?;
        Ok(World {
            cpu,
            threads: Threads::new(&store.config)?,
            hooks: None,
            observed_kinds: Vec::new(),
            remaps: Map::default(),
            seed,
            store,
            caches: Mutex::default(),
            resources: Resources::default(),
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
        })
    }

    /// The level that its kernels run at, for use with stock kernels and `#[dispatch]` functions.
    #[inline]
    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    /// Runs its kernels at another level from now on. That changes no result.
    pub fn set_cpu(&mut self, cpu: Cpu) {
        // A spatial index holds the code of its level.
        (self.cpu, self.caches) = (cpu, Mutex::default());
    }

    /// The seed of its random streams. Give it to [`Config::seed`] to repeat a run.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The number of threads that its parallel work runs on.
    pub fn threads(&self) -> usize {
        self.threads.count()
    }

    /// The number of live entities.
    pub fn len(&self) -> usize {
        self.store.entities.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `entity` is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.store.table_of(entity).is_ok()
    }

    /// Whether `entity` is alive and has a `T`, enabled or not.
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.store.table_of(entity).is_ok_and(Table::has::<T>)
    }

    /// The entity's `T`, enabled or not: a `&T` or, if `T` is split, a [`Ref`](crate::Ref).
    ///
    /// # Errors
    /// If the entity is dead or has no `T`.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<Borrowed<'_, T>, Error> {
        let row = self.store.find(entity)?;
        // SAFETY: that is the column of `T`, and the result borrows the world.
        Ok(unsafe { row.column::<T>(row.table.require::<T>(entity)?).get(0) })
    }

    /// The entity's `T`, to be written.
    ///
    /// # Errors
    /// If the entity is dead or has no `T`.
    #[inline]
    pub fn get_mut<T: Mutable>(&mut self, entity: Entity) -> Result<Mut<'_, T>, Error> {
        let row = self.store.find(entity)?;
        // SAFETY: that is the column of `T`, and the result borrows the world mutably.
        Ok(unsafe { row.column_mut::<T>(row.table.require::<T>(entity)?, self.now()).get_mut(0) })
    }

    /// Whether the entity's `T` is enabled.
    ///
    /// # Errors
    /// If the entity is dead or has no `T`.
    #[inline]
    pub fn is_enabled<T: Component>(&self, entity: Entity) -> Result<bool, Error> {
        let row = self.store.find(entity)?;
        Ok(row.enabled(row.table.require::<T>(entity)?).get(0))
    }

    /// Enables or disables the entity's `T`, which moves nothing. To a query, a disabled component
    /// is absent. Switching it marks it as changed.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let entity = world.spawn(7_u32);
    /// world.set_enabled::<u32>(entity, false)?;
    /// assert_eq!(world.query_ref::<&u32>().count(), 0);
    /// assert_eq!(*world.get::<u32>(entity)?, 7);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is dead or has no `T`.
    #[inline]
    pub fn set_enabled<T: Component>(
        &mut self,
        entity: Entity,
        enabled: bool,
    ) -> Result<(), Error> {
        self.store.set_enabled(entity, |table| table.require::<T>(entity), enabled)
    }

    /// A new reader of the entities that lose their `T` from now on.
    pub fn removals<T: Component>(&mut self) -> Removals<T> {
        let id: ComponentId = self.register::<T>();
        self.store.history.watchers.add(id)
    }

    /// Registers `T`, if its first use in a bundle hasn't already.
    pub fn register<T: Component>(&mut self) -> ComponentId {
        self.store.components.register::<T>().id()
    }

    /// What the world knows of a component.
    ///
    /// # Errors
    /// If this world has no such component.
    pub fn component_info(&self, id: ComponentId) -> Result<&ComponentInfo, Error> {
        Ok(self.store.components.get(id)?)
    }

    /// The registered components, in the order of their ids.
    pub fn components(&self) -> impl ExactSizeIterator<Item = &ComponentInfo> {
        self.store.components.iter()
    }

    /// The tables that hold entities, in the order in which they last became non-empty. Queries go
    /// in this order too.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.store.tables.occupied()
    }

    /// Every chunk of those tables, to be written. [`storage`](crate::storage) has an example.
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = ChunkMut<'_>> {
        self.store.tables.chunks_mut(self.store.now())
    }

    /// The entity's row, as a [`RawChunk`] of one.
    ///
    /// # Errors
    /// If the entity is dead.
    #[inline(always)]
    pub fn row(&self, entity: Entity) -> Result<RawChunk<'_>, Error> {
        self.store.find(entity)
    }

    /// The time that a write is marked with just now, for [`RawChunk::column_mut`]. Later writes may get the
    /// same time, so to find changes use a [`Cursor`](crate::Cursor).
    #[inline(always)]
    pub fn now(&self) -> Version {
        self.store.now()
    }
}

impl Default for World {
    #[track_caller]
    fn default() -> World {
        World::new()
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tables: Vec<&Table> = self.tables().collect();
        f.debug_struct("World").field("level", &self.cpu.level()).field("tables", &tables).finish()
    }
}
