//! One entity's component, borrowed.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use harrow_kernels::Lanes;

use super::versions::Mark;
use super::{Mutable, Writable};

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

/// One entity's split component, put together to be read. It stands in for `&T`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ref<'a, T>(pub(super) T, pub(super) PhantomData<&'a T>);

impl<T> Deref for Ref<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for Ref<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: fmt::Display> fmt::Display for Ref<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: PartialEq> PartialEq<&T> for Ref<'_, T> {
    fn eq(&self, other: &&T) -> bool {
        self.0 == **other
    }
}

/// A copy of one row of a split column, which has the row to itself for `'a`.
pub struct WriteBack<'a, T: Lanes> {
    value: T,
    ptrs: T::Ptrs,
    row: usize,
    borrow: PhantomData<&'a mut T>,
}

// SAFETY: it is a `&mut T` in all but shape, and `Lanes` types are `Send`.
unsafe impl<T: Lanes> Send for WriteBack<'_, T> {}
// SAFETY: a shared reference reaches only the copy, and `Lanes` types are `Sync`.
unsafe impl<T: Lanes> Sync for WriteBack<'_, T> {}

impl<T: Lanes> WriteBack<'_, T> {
    /// # Safety
    /// The row holds a value, and nothing else uses it while the result lives.
    #[inline(always)]
    pub(super) unsafe fn new(ptrs: T::Ptrs, row: usize) -> Self {
        // SAFETY: the caller's promise.
        Self { value: unsafe { T::read(ptrs, row) }, ptrs, row, borrow: PhantomData }
    }
}

impl<T: Lanes> Deref for WriteBack<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Lanes> DerefMut for WriteBack<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T: Lanes> Drop for WriteBack<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the row is ours for `'a`, as `new` requires.
        unsafe { T::write(self.ptrs, self.row, self.value) }
    }
}
