//! Multi-components: several values of one type on one entity.

#![forbid(unsafe_code)]

use std::any::type_name;
use std::borrow::Cow;

use super::OwnedBy;
use super::kind::kind;
use crate::command::ObserverId;
use crate::component::Borrowed;
use crate::edit::Store;
use crate::graph::{Graph, Members};
use crate::{Commands, Component, Entity, Error, Mut, Mutable, On, Refused, World};

/// Each value, or *instance*, is an entity of its own that is [`OwnedBy`] its owner, and that entity is
/// its id. So queries and kernels on `T` see it, and it is despawned and cloned with its owner.
impl World {
    /// Gives `owner` one more `T`, and returns the id of that.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// #[derive(Component)]
    /// struct Note(&'static str);
    ///
    /// let mut world = World::new();
    /// let token = world.spawn(());
    /// let first = world.add_instance(token, Note("poisoned"))?;
    /// let second = world.add_instance(token, Note("owes 5 gold"))?;
    /// world.instance_mut::<Note>(token, second)?.0 = "owes 7 gold";
    /// assert_eq!(world.remove_instance::<Note>(token, first)?.0, "poisoned");
    ///
    /// let notes: Vec<_> = world.instances::<Note>(token).map(|(id, note)| (id, note.0)).collect();
    /// assert_eq!(notes, [(second, "owes 7 gold")]);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `owner` is dead, or memory or ids run out. The value is given back.
    pub fn add_instance<T: Component>(
        &mut self,
        owner: Entity,
        value: T,
    ) -> Result<Entity, Refused<T>> {
        let slots: usize = self.store.entities.slots() + 1;
        let room: Result<(), Error> =
            self.store.locate(owner).and_then(|_: _| self.owners().reserve(slots, 1));
        if let Err(error) = room {
            return Err(Refused { error, value });
        }
        let id: Entity = self.store.spawn_then(value, |store: &mut Store, id: Entity| {
            store.graphs.get_or_add(kind::<OwnedBy>()).add(id, owner);
        })?;
        self.spawned(&[id]);
        Ok(id)
    }

    /// The owner's instances of `T`, enabled or not, with their ids, oldest first.
    pub fn instances<T: Component>(
        &self,
        owner: Entity,
    ) -> impl Iterator<Item = (Entity, Borrowed<'_, T>)> {
        let ids = self.relations::<OwnedBy>().sources(owner);
        ids.filter_map(|id: Entity| Some((id, self.get::<T>(id).ok()?)))
    }

    /// One instance, enabled or not.
    ///
    /// # Errors
    /// If `owner` is dead, or has no `T` with this id.
    pub fn instance<T: Component>(
        &self,
        owner: Entity,
        id: Entity,
    ) -> Result<Borrowed<'_, T>, Error> {
        self.check_instance::<T>(owner, id)?;
        self.get::<T>(id)
    }

    /// One instance, to be written.
    ///
    /// # Errors
    /// If `owner` is dead, or has no `T` with this id.
    pub fn instance_mut<T: Mutable>(
        &mut self,
        owner: Entity,
        id: Entity,
    ) -> Result<Mut<'_, T>, Error> {
        self.check_instance::<T>(owner, id)?;
        self.get_mut::<T>(id)
    }

    /// Replaces the value of one instance, as [`set`](Self::set) does.
    ///
    /// # Errors
    /// If `owner` is dead or has no `T` with this id, or memory runs out. The value is given back.
    pub fn set_instance<T: Component>(
        &mut self,
        owner: Entity,
        id: Entity,
        value: T,
    ) -> Result<(), Refused<T>> {
        match self.check_instance::<T>(owner, id) {
            Ok(()) => self.set(id, value),
            Err(error) => Err(Refused { error, value }),
        }
    }

    /// Takes one instance from its owner, and returns its value. To observers it is a despawn.
    ///
    /// # Errors
    /// If `owner` is dead or has no `T` with this id, or memory runs out.
    pub fn remove_instance<T: Component>(&mut self, owner: Entity, id: Entity) -> Result<T, Error> {
        self.check_instance::<T>(owner, id)?;
        self.store.prepare_removal::<T>(id)?;
        let doomed: Members = self.doom(&[id]);
        let value: T = self.store.remove::<T>(id)?;
        self.store.despawn(&doomed.list)?;
        self.store.graphs.recycle(doomed);
        self.settle();
        Ok(value)
    }

    /// As [`observe`](Self::observe), for only those `T` that are instances. `observer` gets the owner,
    /// and then the id.
    pub fn observe_instances<T: Component>(
        &mut self,
        on: On,
        name: impl Into<Cow<'static, str>>,
        mut observer: impl FnMut(&World, Entity, Entity, Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        self.observe::<T>(on, name, move |world: &World, id: Entity, commands: Commands<'_>| {
            if let Some(owner) = world.relations::<OwnedBy>().target(id) {
                observer(world, owner, id, commands);
            }
        })
    }

    fn owners(&mut self) -> &mut Graph {
        self.store.graphs.get_or_add(kind::<OwnedBy>())
    }

    fn check_instance<T: Component>(&self, owner: Entity, id: Entity) -> Result<(), Error> {
        self.store.locate(owner)?;
        if self.has::<T>(id) && self.graph::<OwnedBy>().contains(id, owner) {
            Ok(())
        } else {
            Err(Error::NoSuchInstance { owner, id, component: type_name::<T>().into() })
        }
    }
}
