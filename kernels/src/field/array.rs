//! Arrays of a type that has lanes.

use super::{Lanes, Locator, Vector, View};
use crate::Simd;
use crate::backend::build;

// SAFETY: every function goes through the elements in order, and they lie one size apart.
unsafe impl<T: Lanes, const N: usize> Lanes for [T; N] {
    type Of<S: Simd> = [T::Of<S>; N];
    type Slices<V: View> = [T::Slices<V>; N];
    type Ptrs = [T::Ptrs; N];
    const WORDS: usize = N * T::WORDS;

    #[inline(always)]
    fn to_lanes<S: Simd>(self) -> Self::Of<S> {
        build(
            #[inline(always)]
            |index: usize| self[index].to_lanes::<S>(),
        )
    }

    #[inline(always)]
    fn locate(locator: &mut impl Locator, offset: usize) -> Self::Ptrs {
        build(
            #[inline(always)]
            |index: usize| {
                locator.enter(index);
                let ptrs: T::Ptrs = T::locate(locator, offset + index * size_of::<T>());
                locator.leave();
                ptrs
            },
        )
    }

    #[inline(always)]
    fn visit(locator: &mut impl Locator, offset: usize) {
        for index in 0..N {
            T::visit(locator, offset + index * size_of::<T>());
        }
    }

    #[inline(always)]
    unsafe fn read(ptrs: Self::Ptrs, row: usize) -> Self {
        // SAFETY: the same contract, for each element.
        build(
            #[inline(always)]
            |index: usize| unsafe { T::read(ptrs[index], row) },
        )
    }

    #[inline(always)]
    unsafe fn write(ptrs: Self::Ptrs, row: usize, value: Self) {
        for index in 0..N {
            // SAFETY: the same contract, for each element.
            unsafe { T::write(ptrs[index], row, value[index]) };
        }
    }

    #[inline(always)]
    unsafe fn load<S: Simd>(ptrs: Self::Ptrs, row: usize) -> Self::Of<S> {
        // SAFETY: the same contract, for each element.
        build(
            #[inline(always)]
            |index: usize| unsafe { T::load::<S>(ptrs[index], row) },
        )
    }

    #[inline(always)]
    unsafe fn store<S: Simd>(ptrs: Self::Ptrs, row: usize, lanes: Self::Of<S>) {
        for index in 0..N {
            // SAFETY: the same contract, for each element.
            unsafe { T::store::<S>(ptrs[index], row, lanes[index]) };
        }
    }

    #[inline(always)]
    unsafe fn copy(from: Self::Ptrs, from_row: usize, to: Self::Ptrs, to_row: usize, count: usize) {
        for index in 0..N {
            // SAFETY: the same contract, for each element.
            unsafe { T::copy(from[index], from_row, to[index], to_row, count) };
        }
    }

    #[inline(always)]
    unsafe fn slices<V: View>(ptrs: Self::Ptrs, len: usize) -> Self::Slices<V> {
        // SAFETY: the same contract, for each element.
        build(
            #[inline(always)]
            |index: usize| unsafe { T::slices::<V>(ptrs[index], len) },
        )
    }
}

impl<V: Vector, const N: usize> Vector for [V; N] {
    type Simd = V::Simd;
    type Plain = [V::Plain; N];
}
