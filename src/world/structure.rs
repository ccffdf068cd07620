//! Structural changes: entities and components come and go.

use std::iter::Chain;
use std::sync::Mutex;
use std::vec;

use crate::base::{debug, or_refuse};
use crate::edit::{Columns, Put, Store};
use crate::graph::Members;
use crate::table::Table;
use crate::{Bundle, Entity, Error, Refused, World};

/// The bundles that a failed [`World::spawn_batch`] didn't spawn, in order.
pub struct Unspawned<I: Iterator> {
    spawned: Vec<Entity>,
    rest: Chain<vec::IntoIter<I::Item>, I>,
}

impl<I: Iterator> Unspawned<I> {
    /// The ids of the bundles before them, which are alive.
    pub fn spawned(&self) -> &[Entity] {
        &self.spawned
    }
}

impl<I: Iterator> Iterator for Unspawned<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.rest.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.size_hint()
    }
}

debug!([I: Iterator] Unspawned<I>, |it| spawned: it.spawned.len());

/// If a component's `Drop` panics in one of these, the change is still made whole, every other value
/// is dropped, and then the panic goes on.
impl World {
    /// Makes an entity from a [`Bundle`], and from what that [requires](crate::Component).
    ///
    /// # Panics
    /// Where [`try_spawn`](Self::try_spawn) gives an error.
    #[inline]
    #[track_caller]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        match self.try_spawn(bundle) {
            Ok(entity) => entity,
            Err(refused) => panic!("{refused}"),
        }
    }

    /// As [`spawn`](Self::spawn).
    ///
    /// # Errors
    /// If the bundle has one type twice, or memory or ids run out. The bundle is given back.
    #[inline(always)]
    pub fn try_spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Refused<B>> {
        let entity: Entity = self.store.spawn(bundle)?;
        self.spawned(&[entity]);
        self.sweep_after::<B>();
        Ok(entity)
    }

    /// Makes an entity from each bundle, and returns their ids. If the iterator panics, the entities
    /// made so far stay. Bundles that have a shared or a disabled component, or lack a required one, are
    /// all taken before the first is spawned.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let ids = world.spawn_batch([("Ada", 36_u8), ("Grace", 85)])?;
    /// assert_eq!(*world.get::<u8>(ids[1])?, 85);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`try_spawn`](Self::try_spawn). The error holds the ids made so far and the rest of the
    /// bundles. An iterator that knows its length is spawned whole or not at all. If it borrows,
    /// `.map_err(Error::from)` gives an error that doesn't.
    pub fn spawn_batch<I: IntoIterator<Item: Bundle>>(
        &mut self,
        bundles: I,
    ) -> Result<Vec<Entity>, Refused<Unspawned<I::IntoIter>>> {
        let mut bundles = bundles.into_iter();
        let spawned = self.spawning(
            |store| store.spawn_batch(&mut bundles),
            |(Ok(ids) | Err(Refused { value: (ids, _), .. }))| ids,
        );
        spawned.map_err(|Refused { error, value: (spawned, taken) }| Refused {
            error,
            value: Unspawned { spawned, rest: taken.into_iter().chain(bundles) },
        })
    }

    /// Makes `count` entities from `bundle(0)`, `bundle(1)` and so on, and returns their ids.
    ///
    /// # Errors
    /// As for [`try_spawn`](Self::try_spawn). Then none is made.
    pub fn spawn_n<B: Bundle>(
        &mut self,
        count: usize,
        bundle: impl FnMut(usize) -> B,
    ) -> Result<Vec<Entity>, Error> {
        Ok(self.spawn_batch((0..count).map(bundle))?)
    }

    /// Makes an entity from each row of ready columns, which are moved in bulk, and returns the ids.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let masses = [1.0_f32, 2.0];
    /// let ids = world.spawn_columns((vec![String::from("a"), String::from("b")], &masses[..]))?;
    /// assert_eq!(world.get::<String>(ids[1])?, "b");
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the columns differ in length, or as for [`try_spawn`](Self::try_spawn). Then none is made,
    /// and the columns are given back.
    pub fn spawn_columns<C: Columns>(&mut self, columns: C) -> Result<Vec<Entity>, Refused<C>> {
        self.spawning_all(|store| store.spawn_columns(columns))
    }

    /// Makes an entity with a clone of each component of `prefab`, and the same enable bits.
    ///
    /// Its descendants and instances are cloned with it, and so are the [relations](crate::relation)
    /// among all those. An id in a component that names one of them [becomes](crate::MapEntities) that of
    /// its clone.
    ///
    /// A directed edge from one of them to any other entity is copied too, except that the new entity
    /// itself gets no parent or owner outside. Edges from other entities, and symmetric ones to them, are
    /// not.
    ///
    /// # Errors
    /// As for [`spawn_clones`](Self::spawn_clones).
    pub fn spawn_clone(&mut self, prefab: Entity) -> Result<Entity, Error> {
        Ok(self.spawn_clones(prefab, 1)?[0])
    }

    /// Makes `count` such clones of `prefab`, a column at a time, and returns their ids. If a `Clone`
    /// panics, none stays.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let goblin = world.spawn((String::from("goblin"), 7_u32));
    /// let horde = world.spawn_clones(goblin, 1000)?;
    /// assert_eq!(world.get::<String>(horde[999])?, "goblin");
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `prefab` is dead, it or a part of it has a component that can't be cloned or whose ids can't be
    /// replaced, or memory or ids run out. Then none is made.
    pub fn spawn_clones(&mut self, prefab: Entity, count: usize) -> Result<Vec<Entity>, Error> {
        let mut made: Vec<Entity> = self.store.spawn_prefab(prefab, count, &self.remaps)?;
        self.spawned(&made);
        self.store.sweep();
        made.truncate(count);
        Ok(made)
    }

    /// Adds components to an entity, replacing those that it has already. All of them are then enabled. It
    /// also gains the default of each [required](crate::Component) component that it lacks.
    ///
    /// # Errors
    /// If the entity is dead, the bundle has one type twice, or memory runs out. The bundle is given
    /// back.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Refused<B>> {
        self.inserting(entity, &B::holds, |store| store.insert(entity, bundle, Put::Insert))
            .map(|()| self.sweep_after::<B>())
    }

    /// Replaces components that an entity has already. Each keeps its enable bit.
    ///
    /// # Errors
    /// As for [`insert`](Self::insert), or if the entity lacks any of them. Then none is replaced.
    #[inline]
    pub fn set<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Refused<B>> {
        or_refuse!(self.store.table_of(entity).and_then(|table| B::check(table, entity)), bundle);
        self.inserting(entity, &B::holds, |store| store.insert(entity, bundle, Put::Set))
            .map(|()| self.sweep_after::<B>())
    }

    /// Takes components from an entity, and returns them.
    ///
    /// # Errors
    /// If the entity is dead or lacks any of them, the bundle has one type twice, or memory runs
    /// out. Then none is removed.
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<B, Error> {
        let reserve = |store: &mut Store| store.prepare_removal::<B>(entity).map(drop);
        self.removing(entity, &B::holds, reserve, |store: &mut Store| store.remove::<B>(entity))
    }

    /// Ends an entity and drops its components. The last row of its table takes its place.
    ///
    /// Its [relations](crate::relation) go too, and so do its descendants, its instances, and every
    /// other source that is despawned with its target.
    ///
    /// # Errors
    /// If the entity is dead.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Error> {
        if self.is_observed() || self.store.graphs.has_sources(entity) {
            return self.despawn_with_dependants(&[entity]);
        }
        self.store.despawn_one(entity)
    }

    /// Despawns each of `entities`, in order, and then what goes with them, nearest first. One may be
    /// listed more than once.
    ///
    /// # Errors
    /// If any is dead. Then none is despawned.
    pub fn despawn_batch(&mut self, entities: &[Entity]) -> Result<(), Error> {
        if self.is_observed() || self.store.graphs.any() {
            return self.despawn_with_dependants(entities);
        }
        self.store.despawn(entities)
    }

    #[inline(never)]
    fn despawn_with_dependants(&mut self, entities: &[Entity]) -> Result<(), Error> {
        entities.iter().try_for_each(|entity: &Entity| self.store.locate(*entity).map(drop))?;
        let doomed: Members = self.doom(entities);
        self.store.despawn(&doomed.list)?;
        self.store.graphs.recycle(doomed);
        self.settle();
        Ok(())
    }

    /// Must follow a change that may have brought a new shared value.
    #[inline(always)]
    pub(crate) fn sweep_after<B: Bundle>(&mut self) {
        if B::SHARES {
            self.store.sweep();
        }
    }

    /// Despawns every entity, and keeps the memory.
    pub fn clear(&mut self) {
        if self.is_observed() {
            self.doom(&Vec::from_iter(self.tables().flat_map(Table::entities)));
        }
        self.store.clear();
        self.settle();
    }

    /// Frees unused slabs, empty tables and the shared values that only those had, and gives the system
    /// each mapping that is then unused, and those that the process has kept from dropped worlds. It changes
    /// no id and no order.
    pub fn shrink(&mut self) {
        self.caches = Mutex::default();
        self.store.shrink();
    }
}
