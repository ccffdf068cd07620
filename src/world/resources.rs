//! Resources: one value of each type, which belongs to no entity.

use std::any::{Any, TypeId, type_name};
use std::panic::{self, AssertUnwindSafe};

use crate::storage::{Map, Version};
use crate::{Error, World};

struct Entry {
    value: Option<Box<dyn Any + Send + Sync>>,
    changed: Version,
}

/// An entry stays once it is made, so that values are dropped in the order in which their types came.
#[derive(Default)]
pub(super) struct Resources {
    entries: Vec<Entry>,
    indices: Map<TypeId, usize>,
}

impl Resources {
    fn find<T: 'static>(&self) -> Option<&Entry> {
        Some(&self.entries[*self.indices.get(&TypeId::of::<T>())?])
    }

    fn find_mut<T: 'static>(&mut self) -> Option<&mut Entry> {
        Some(&mut self.entries[*self.indices.get(&TypeId::of::<T>())?])
    }

    fn take<T: 'static>(&mut self) -> Result<Box<T>, Error> {
        let value =
            self.find_mut::<T>().and_then(|entry: &mut Entry| entry.value.take()?.downcast().ok());
        value.ok_or_else(missing::<T>)
    }

    fn put<T: Send + Sync + 'static>(&mut self, value: Box<T>, now: Version) -> Option<T> {
        let old: Option<Box<T>> = self.take().ok();
        let index: usize = *self.indices.entry(TypeId::of::<T>()).or_insert(self.entries.len());
        if index == self.entries.len() {
            self.entries.push(Entry { value: None, changed: now });
        }
        self.entries[index] = Entry { value: Some(value), changed: now };
        old.map(|old: Box<T>| *old)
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
        self.resources.put(Box::new(value), self.store.clock.now())
    }

    /// Takes the resource out.
    ///
    /// # Errors
    /// If there is none.
    pub fn remove_resource<T: Send + Sync + 'static>(&mut self) -> Result<T, Error> {
        Ok(*self.resources.take::<T>()?)
    }

    /// The resource.
    ///
    /// # Errors
    /// If there is none.
    pub fn resource<T: Send + Sync + 'static>(&self) -> Result<&T, Error> {
        let entry: Option<&Entry> = self.resources.find::<T>();
        entry
            .and_then(|entry: &Entry| entry.value.as_ref()?.downcast_ref())
            .ok_or_else(missing::<T>)
    }

    /// The resource, to be written. This marks it as changed.
    ///
    /// # Errors
    /// If there is none.
    pub fn resource_mut<T: Send + Sync + 'static>(&mut self) -> Result<&mut T, Error> {
        let Some(Entry { value: Some(value), changed }) = self.resources.find_mut::<T>() else {
            return Err(missing::<T>());
        };
        *changed = self.store.clock.now();
        value.downcast_mut().ok_or_else(missing::<T>)
    }

    /// Whether there is such a resource, and it was inserted or borrowed mutably after `since`.
    pub fn resource_changed<T: Send + Sync + 'static>(&self, since: Version) -> bool {
        let is_after = |entry: &Entry| -> bool { entry.value.is_some() && entry.changed > since };
        self.resources.find::<T>().is_some_and(is_after)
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
        let mut value: Box<T> = self.resources.take::<T>()?;
        let result: std::thread::Result<R> =
            panic::catch_unwind(AssertUnwindSafe(|| borrower(self, &mut value)));
        self.resources.put(value, self.store.clock.now());
        Ok(result.unwrap_or_else(|payload: Box<dyn Any + Send>| panic::resume_unwind(payload)))
    }
}
