//! One entity's component, to be written.

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::Mark;
use crate::component::{Mutable, Writable};

/// One entity's component, to be written. It dereferences to `T` on both layouts.
///
/// It marks the component as changed when it is dereferenced mutably, and not before.
///
/// On a split component it holds a copy, which it writes back when it is dropped. Forgetting it
/// loses only that write.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let entity = world.spawn(1.5_f32);
/// *world.get_mut::<f32>(entity)? *= 2.0;
/// assert_eq!(*world.get::<f32>(entity)?, 3.0);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct Mut<'a, T: Mutable> {
    pub(crate) value: <T::Layout as Writable<T>>::Guard<'a>,
    pub(crate) mark: Mark<'a>,
}

impl<T: Mutable> Deref for Mut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Mutable> DerefMut for Mut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.mark.set();
        &mut self.value
    }
}

/// The borrow lasts until the drop on both layouts, so that code compiles on both or on neither.
impl<T: Mutable> Drop for Mut<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {}
}

impl<T: Mutable + fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: Mutable + fmt::Display> fmt::Display for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
