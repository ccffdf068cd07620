//! One entity, found once.
//!
//! Invariant: a handle's `place`, if it has one, is the row of its entity.

use std::fmt;
use std::ops::Deref;

use crate::base::short_name;
use crate::chunk::RawChunk;
use crate::component::Borrowed;
use crate::table::TableId;
use crate::{Bundle, Component, Entity, Error, Mut, Mutable, Name, Refused, World};

/// One entity of a borrowed world: an [`EntityRef`] or an [`EntityMut`]. Each method does what its namesake on
/// [`World`] does and has the same errors, but doesn't look the entity up again.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let (ship, sailor) = (world.spawn("ship"), world.spawn(10_u32));
///
/// let mut entity = world.entity_mut(sailor)?;
/// *entity.get_mut::<u32>()? -= 1;
/// entity.insert(Name::new("Ishmael"))?.set_parent(ship)?.spawn_child("harpoon")?;
///
/// let entity = world.entity(sailor)?;
/// assert_eq!((*entity.get::<u32>()?, entity.parent(), entity.children().count()), (9, Some(ship), 1));
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct EntityHandle<W> {
    world: W,
    id: Entity,
    place: Option<(TableId, usize)>,
}

/// An entity to be read, from [`World::entity`].
pub type EntityRef<'w> = EntityHandle<&'w World>;

/// An entity to be read and changed, from [`World::entity_mut`]. If an observer despawns it, later calls give errors.
pub type EntityMut<'w> = EntityHandle<&'w mut World>;

impl World {
    /// A handle that reads one entity. [`EntityHandle`] has an example.
    ///
    /// # Errors
    /// If the entity is dead.
    #[inline]
    pub fn entity(&self, id: Entity) -> Result<EntityRef<'_>, Error> {
        Ok(EntityHandle { place: Some(self.place_of(id)?), world: self, id })
    }

    /// A handle that reads and changes one entity.
    ///
    /// # Errors
    /// If the entity is dead.
    #[inline]
    pub fn entity_mut(&mut self, id: Entity) -> Result<EntityMut<'_>, Error> {
        Ok(EntityHandle { place: Some(self.place_of(id)?), world: self, id })
    }

    #[inline]
    fn place_of(&self, entity: Entity) -> Result<(TableId, usize), Error> {
        self.row(entity).map(|row| (row.table.id, row.start))
    }
}

impl<W: Deref<Target = World>> EntityHandle<W> {
    /// The entity's id.
    #[inline]
    pub fn id(&self) -> Entity {
        self.id
    }

    /// The world that it is in.
    #[inline]
    pub fn world(&self) -> &World {
        &self.world
    }

    #[inline]
    fn row(&self) -> Result<RawChunk<'_>, Error> {
        match self.place {
            Some((table, row)) => Ok(self.world.store.tables[table].rows_from(row..row + 1)),
            None => self.world.row(self.id),
        }
    }

    /// As [`World::has`].
    #[inline]
    pub fn has<T: Component>(&self) -> bool {
        self.row().is_ok_and(|row| row.table.has::<T>())
    }

    /// As [`World::get`].
    #[inline]
    pub fn get<T: Component>(&self) -> Result<Borrowed<'_, T>, Error> {
        let row = self.row()?;
        // SAFETY: that is the column of `T`, and the result borrows the world.
        Ok(unsafe { row.column::<T>(row.table.require::<T>(self.id)?).get(0) })
    }

    /// As [`World::is_enabled`].
    #[inline]
    pub fn is_enabled<T: Component>(&self) -> Result<bool, Error> {
        let row = self.row()?;
        Ok(row.enabled(row.table.require::<T>(self.id)?).get(0))
    }
}

impl EntityMut<'_> {
    /// Makes a change that may move the entity.
    #[inline]
    pub(crate) fn change<R>(&mut self, change: impl FnOnce(&mut World, Entity) -> R) -> R {
        self.place = None;
        let result = change(self.world, self.id);
        self.place = self.world.place_of(self.id).ok();
        result
    }

    /// The same, for a chain of calls.
    #[inline]
    pub(crate) fn then<R, E>(
        &mut self,
        change: impl FnOnce(&mut World, Entity) -> Result<R, E>,
    ) -> Result<&mut Self, E> {
        self.change(change).map(|_| self)
    }

    /// The world, for a use that moves no row.
    #[inline]
    pub(crate) fn values(&mut self) -> &mut World {
        self.world
    }

    /// As [`World::get_mut`].
    #[inline]
    pub fn get_mut<T: Mutable>(&mut self) -> Result<Mut<'_, T>, Error> {
        let (row, now) = (self.row()?, self.world.now());
        // SAFETY: that is the column of `T`, and the result borrows the world mutably.
        Ok(unsafe { row.column_mut::<T>(row.table.require::<T>(self.id)?, now).get_mut(0) })
    }

    /// As [`World::insert`].
    pub fn insert<B: Bundle>(&mut self, bundle: B) -> Result<&mut Self, Refused<B>> {
        self.then(|world, id| world.insert(id, bundle))
    }

    /// As [`World::set`].
    pub fn set<B: Bundle>(&mut self, bundle: B) -> Result<&mut Self, Refused<B>> {
        self.then(|world, id| world.set(id, bundle))
    }

    /// As [`World::set_enabled`].
    pub fn set_enabled<T: Component>(&mut self, enabled: bool) -> Result<&mut Self, Error> {
        self.then(|world, id| world.set_enabled::<T>(id, enabled))
    }

    /// As [`World::remove`].
    pub fn remove<B: Bundle>(&mut self) -> Result<B, Error> {
        self.change(World::remove)
    }

    /// As [`World::despawn`].
    pub fn despawn(&mut self) -> Result<(), Error> {
        self.change(World::despawn)
    }
}

/// The id, the name, and the type of each component.
impl<W: Deref<Target = World>> fmt::Debug for EntityHandle<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.id)?;
        if let Ok(name) = self.get::<Name>() {
            write!(f, "{:?} ", name.as_str())?;
        }
        let components = self.row().into_iter().flat_map(|row| row.table.components());
        write!(f, "({})", Vec::from_iter(components.map(|it| short_name(it.name()))).join(", "))
    }
}
