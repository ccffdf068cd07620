//! One entity's split component, put together.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use harrow_kernels::Lanes;

/// One entity's split component, put together to be read. It stands in for `&T`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ref<'a, T>(pub(crate) T, pub(crate) PhantomData<&'a T>);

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
    pub(crate) unsafe fn new(ptrs: T::Ptrs, row: usize) -> Self {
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
