//! Many changes that observers take for one.

use std::any::TypeId;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use crate::base::Set;
use crate::edit::Put;
use crate::graph::{Kind, Side};
use crate::{Component, ComponentId, Entity, Error, On, World};

type Edge = (TypeId, (Entity, Entity));

fn put(is_new: bool) -> Put {
    if is_new { Put::Alone } else { Put::Set }
}

/// Changes that belong together, such as a tick from a host. Observers hear of each thing that goes just
/// before it goes, and of all that comes once all is there. What they record is played after that. An error
/// or a panic doesn't undo the changes before it.
///
/// ```
/// # use harrow_ecs::{prelude::*, transfer::Update};
/// let mut world = World::new();
/// let hero = world.spawn(());
/// Update::run(&mut world, |update| {
///     update.write(hero, 10_u32)?;
///     update.write(hero, "hero")
/// })?;
/// assert_eq!(*world.get::<u32>(hero)?, 10);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct Update<'w> {
    world: &'w mut World,
    /// With whether it is new to the entity. These lists stay empty in a world without observers.
    components: Vec<(Entity, ComponentId, bool)>,
    /// With whether it is new, or has only been moved.
    edges: Vec<(Edge, bool)>,
    new_edges: Set<Edge>,
}

impl Update<'_> {
    /// Makes the changes, and then tells the observers.
    pub fn run<R>(world: &mut World, changes: impl FnOnce(&mut Update<'_>) -> R) -> R {
        let mut update =
            Update { world, components: Vec::new(), edges: Vec::new(), new_edges: Set::default() };
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| changes(&mut update)));
        update.finish();
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    /// The world as it is so far. A change through it is an ordinary one, of which observers hear at once.
    #[inline]
    pub fn world(&mut self) -> &mut World {
        self.world
    }

    /// [Sets](World::set) the entity's `T`, or inserts it if the entity has none. What `T`
    /// [requires](World::required_by) is not added.
    ///
    /// # Errors
    /// If the entity is dead, or memory runs out.
    pub fn write<T: Component>(&mut self, entity: Entity, value: T) -> Result<(), Error> {
        let is_new = !self.world.has::<T>(entity);
        self.world.store.insert(entity, value, put(is_new))?;
        if self.world.is_observed() {
            self.components.push((entity, self.world.register::<T>(), is_new));
        }
        self.world.sweep_after::<T>();
        Ok(())
    }

    /// The same, from the bytes of one value.
    ///
    /// # Errors
    /// As for [`World::insert_bytes`].
    pub fn write_bytes(
        &mut self,
        entity: Entity,
        component: ComponentId,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let is_new = self.world.store.table_of(entity)?.column_by_id(component).is_none();
        self.world.store.insert_bytes(entity, component, bytes, put(is_new))?;
        self.components.extend(self.world.is_observed().then_some((entity, component, is_new)));
        Ok(())
    }

    /// Gives the entity the default of a component, unless it has that component.
    ///
    /// # Errors
    /// As for [`World::insert_default`].
    pub fn fill(&mut self, entity: Entity, component: ComponentId) -> Result<(), Error> {
        if self.world.store.table_of(entity)?.column_by_id(component).is_none() {
            self.world.store.insert_default(entity, component, Put::Alone)?;
            self.components.extend(self.world.is_observed().then_some((entity, component, true)));
        }
        Ok(())
    }

    /// Removes a component.
    ///
    /// # Errors
    /// As for [`World::remove_by_id`].
    pub fn remove(&mut self, entity: Entity, component: ComponentId) -> Result<(), Error> {
        if self.world.is_observed() {
            self.world.store.prepare_removal_by_id(entity, component)?;
            self.world.tell_removing(entity, &|info| info.id() == component);
        }
        self.world.store.remove_by_id(entity, component)
    }

    /// Despawns some entities, and all that depend on them.
    ///
    /// # Errors
    /// If one is dead. Then none is despawned.
    pub fn despawn(&mut self, entities: &[Entity]) -> Result<(), Error> {
        entities.iter().try_for_each(|entity| self.world.store.locate(*entity).map(drop))?;
        let doomed = self.world.doom(entities);
        self.world.store.despawn(&doomed.list)?;
        self.world.store.graphs.recycle(doomed);
        Ok(())
    }

    /// Adds an edge, unless it is there, in place of any that the kind doesn't allow beside it.
    ///
    /// # Errors
    /// If an end is dead, the kind doesn't allow the edge, or memory runs out.
    pub fn relate(&mut self, kind: Kind, source: Entity, target: Entity) -> Result<(), Error> {
        let edge = (kind.id, (source, target));
        let is_news = self.world.is_observed() && !self.has(edge);
        self.world.put_edge(kind, edge.1, None, false)?;
        if is_news {
            self.edges.push((edge, true));
            self.new_edges.insert(edge);
        }
        Ok(())
    }

    /// Removes an edge, if it is there.
    pub fn unrelate(&mut self, kind: Kind, source: Entity, target: Entity) {
        if self.has((kind.id, (source, target))) {
            self.world.notify_edge(kind.id, &[On::Remove], (source, target));
            self.world.store.graphs.get_or_add(kind).remove(source, target);
        }
    }

    /// Moves those of `order` that are the entity's neighbours to the end of that list, in that order. If
    /// that changes the order among the sources that it had before the update, their edges count as set.
    pub fn reorder(&mut self, kind: Kind, entity: Entity, side: Side, order: &[Entity]) {
        let edge = |other| {
            (kind.id, if side == Side::Targets { (entity, other) } else { (other, entity) })
        };
        let order = Vec::from_iter(order.iter().copied().filter(|other| self.has(edge(*other))));
        let list = self.world.store.graphs.get(kind.id).neighbours(entity, side);
        if list.clone().eq(order.iter().copied()) {
            return;
        }
        if side == Side::Sources && self.world.is_observed() {
            let listed = Set::from_iter(&order);
            let is_old = |it: &Entity| listed.contains(it) && !self.new_edges.contains(&edge(*it));
            let old = order.iter().copied().filter(is_old);
            if !list.filter(is_old).eq(old.clone()) {
                self.edges.extend(old.map(|other| (edge(other), false)));
            }
        }
        let graph = self.world.store.graphs.get_or_add(kind);
        order.iter().for_each(|other| graph.place(entity, side, *other, None));
    }

    fn has(&self, (kind, (source, target)): Edge) -> bool {
        let store = &self.world.store;
        [source, target].iter().all(|end| store.entities.address(*end).is_some())
            && store.graphs.get(kind).contains(source, target)
    }

    /// Observers hear nothing of what has come and gone again.
    fn finish(self) {
        for own in self.components.chunk_by(|a, b| a.0 == b.0) {
            for on in [On::Add, On::Set] {
                self.world.notify(own[0].0, on, |_, info| {
                    own.iter().any(|(_, id, is_new)| *id == info.id() && (*is_new || on == On::Set))
                });
            }
        }
        for &(edge, is_new) in &self.edges {
            let events: &[On] = if is_new { &[On::Add, On::Set] } else { &[On::Set] };
            if self.has(edge) {
                self.world.notify_edge(edge.0, events, edge.1);
            }
        }
        self.world.store.sweep();
        self.world.settle();
    }
}

impl fmt::Debug for Update<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Update").finish_non_exhaustive()
    }
}
