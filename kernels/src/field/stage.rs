//! Sixteen rows of one type on the stack, split into fields.

use std::mem::MaybeUninit;

use super::{Field, Lanes, Locator};
use crate::Simd;
use crate::backend::MAX_LANES;

/// Room for 16 values of `T`, with the field at offset `o` stored as a run at offset `16 * o`.
///
/// Unless it came from [`uninit`](Self::uninit), every field of every row is initialised.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Stage<T: Lanes>(MaybeUninit<[T; MAX_LANES]>);

/// Finds the runs on a stage.
struct Runs(*mut u8);

impl Locator for Runs {
    #[inline(always)]
    fn field<F: Field>(&mut self, offset: usize) -> *mut F {
        self.0.wrapping_add(offset * MAX_LANES).cast()
    }
}

impl<T: Lanes> Stage<T> {
    /// # Safety
    /// No row may be read or loaded before it is written.
    #[inline(always)]
    pub unsafe fn uninit() -> Self {
        Self(MaybeUninit::uninit())
    }

    #[inline(always)]
    pub(crate) fn zeroed() -> Self {
        Self(MaybeUninit::zeroed())
    }

    /// The runs, which are valid until the stage is moved or borrowed again.
    #[inline(always)]
    pub fn ptrs(&mut self) -> T::Ptrs {
        T::locate(&mut Runs(self.bytes()), 0)
    }

    #[inline(always)]
    pub(crate) fn bytes(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }

    /// The rows from `row`, which is rounded down to a multiple of the lanes and wraps at 16.
    #[inline(always)]
    pub(crate) fn load<S: Simd>(&mut self, row: usize) -> T::Of<S> {
        // SAFETY: the rows are on the stage, and initialised.
        unsafe { T::load::<S>(self.ptrs(), row & (MAX_LANES - S::LANES)) }
    }

    /// The inverse of [`load`](Self::load).
    #[inline(always)]
    pub(crate) fn store<S: Simd>(&mut self, row: usize, lanes: T::Of<S>) {
        // SAFETY: the rows are on the stage.
        unsafe { T::store::<S>(self.ptrs(), row & (MAX_LANES - S::LANES), lanes) }
    }

    /// # Safety
    /// The row was set or stored: zeros may not be a valid `T`.
    #[inline(always)]
    pub(crate) unsafe fn get(&mut self, row: usize) -> T {
        // SAFETY: the row is on the stage, and the caller says that it is valid.
        unsafe { T::read(self.ptrs(), row % MAX_LANES) }
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, row: usize, value: T) {
        // SAFETY: the row is on the stage.
        unsafe { T::write(self.ptrs(), row % MAX_LANES, value) }
    }
}
