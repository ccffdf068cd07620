//! Resources: one value of each type, which belongs to no entity.

use std::any::{Any, TypeId, type_name};
use std::panic::{self, AssertUnwindSafe};

use crate::base::Map;
use crate::entity::Version;
use crate::{Error, World};

/// A resource, with the time at which it last changed.
pub struct Stored<T> {
    pub(crate) value: T,
    pub(crate) changed: Version,
}

/// A place stays once it is made, so that values are dropped in the order in which their types came.
#[derive(Default)]
pub(crate) struct Resources {
    places: Vec<Option<Box<dyn Any + Send + Sync>>>,
    indices: Map<TypeId, usize>,
    /// The type of each place.
    types: Vec<(TypeId, &'static str)>,
    /// Those that `with_resource` has taken out.
    pub(crate) lent: Vec<(TypeId, &'static str)>,
}

impl Resources {
    /// The types that it has a value of, with their names.
    pub(crate) fn types(&self) -> impl Iterator<Item = (TypeId, &'static str)> {
        (0..self.places.len())
            .filter(|index: &usize| self.places[*index].is_some())
            .map(|index: usize| self.types[index])
    }

    pub(crate) fn get<T: 'static>(&self) -> Result<&Stored<T>, Error> {
        let find = |index: &usize| self.places[*index].as_ref()?.downcast_ref();
        self.indices.get(&TypeId::of::<T>()).and_then(find).ok_or_else(missing::<T>)
    }

    pub(crate) fn get_mut<T: 'static>(&mut self) -> Result<&mut Stored<T>, Error> {
        let index: usize = *self.indices.get(&TypeId::of::<T>()).ok_or_else(missing::<T>)?;
        let place: Option<&mut (dyn Any + Send + Sync)> = self.places[index].as_deref_mut();
        place.and_then(<dyn Any + Send + Sync>::downcast_mut).ok_or_else(missing::<T>)
    }

    fn take<T: 'static>(&mut self) -> Result<Box<Stored<T>>, Error> {
        let find = |index: &usize| self.places[*index].take()?.downcast().ok();
        self.indices.get(&TypeId::of::<T>()).and_then(find).ok_or_else(missing::<T>)
    }

    fn put<T: Send + Sync + 'static>(&mut self, stored: Box<Stored<T>>) -> Option<T> {
        let old: Option<Box<Stored<T>>> = self.take().ok();
        let index: usize = *self.indices.entry(TypeId::of::<T>()).or_insert(self.places.len());
        if index == self.places.len() {
            self.places.push(None);
            self.types.push((TypeId::of::<T>(), type_name::<T>()));
        }
        self.places[index] = Some(stored);
        old.map(|old: Box<Stored<T>>| old.value)
    }
}

fn missing<T>() -> Error {
    Error::MissingResource { resource: type_name::<T>() }
}

/// Any `'static + Send + Sync` type can be a resource. [`clear`](World::clear) keeps them.
impl World {
    /// Sets the resource of its type, and returns the one that it replaces.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// struct Score(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Score(1));
    /// world.resource_mut::<Score>()?.0 += 1;
    /// assert_eq!(world.resource::<Score>()?.0, 2);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    pub fn insert_resource<T: Send + Sync + 'static>(&mut self, value: T) -> Option<T> {
        self.resources.put(Box::new(Stored { value, changed: self.store.now() }))
    }

    pub(crate) fn resource_or_default<T: Default + Send + Sync + 'static>(&mut self) -> &mut T {
        if self.resource::<T>().is_err() {
            self.insert_resource(T::default());
        }
        self.resource_mut().expect("it was just inserted")
    }

    /// Takes the resource out.
    ///
    /// # Errors
    /// If there is none.
    pub fn remove_resource<T: Send + Sync + 'static>(&mut self) -> Result<T, Error> {
        Ok(self.resources.take::<T>()?.value)
    }

    /// The resource.
    ///
    /// # Errors
    /// If there is none.
    pub fn resource<T: Send + Sync + 'static>(&self) -> Result<&T, Error> {
        Ok(&self.resources.get::<T>()?.value)
    }

    /// The resource, to be written. This marks it as changed.
    ///
    /// # Errors
    /// If there is none.
    pub fn resource_mut<T: Send + Sync + 'static>(&mut self) -> Result<&mut T, Error> {
        let stored: &mut Stored<T> = self.resources.get_mut()?;
        stored.changed = self.store.now();
        Ok(&mut stored.value)
    }

    /// Whether there is such a resource, and it was inserted or borrowed mutably after `since`.
    pub fn resource_changed<T: Send + Sync + 'static>(&self, since: Version) -> bool {
        self.resources.get::<T>().is_ok_and(|stored: &Stored<T>| stored.changed > since)
    }

    /// Lends the resource and the rest of the world at once, and marks the resource as changed.
    ///
    /// Inside, the world has no such resource. The lent one is put back, after a panic too, in place
    /// of any that was inserted.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// struct Bank(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Bank(0));
    /// world.spawn_batch([3_u32, 4])?;
    /// world.with_resource(|world, bank: &mut Bank| {
    ///     world.query::<&mut u32>().for_each(|mut purse| bank.0 += std::mem::take(&mut *purse));
    /// })?;
    /// assert_eq!(world.resource::<Bank>()?.0, 7);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is none.
    pub fn with_resource<T: Send + Sync + 'static, R>(
        &mut self,
        borrower: impl FnOnce(&mut World, &mut T) -> R,
    ) -> Result<R, Error> {
        let mut stored: Box<Stored<T>> = self.resources.take::<T>()?;
        self.resources.lent.push((TypeId::of::<T>(), type_name::<T>()));
        let result: std::thread::Result<R> =
            panic::catch_unwind(AssertUnwindSafe(|| borrower(self, &mut stored.value)));
        self.resources.lent.pop();
        stored.changed = self.store.now();
        self.resources.put(stored);
        Ok(result.unwrap_or_else(|payload: Box<dyn Any + Send>| panic::resume_unwind(payload)))
    }
}
