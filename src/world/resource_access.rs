//! The methods of a world for its resources.

use std::any::{Any, TypeId, type_name};
use std::panic::{self, AssertUnwindSafe};

use super::resources::Stored;
use crate::entity::Version;
use crate::{Error, World};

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
