//! A rank for each lane, and reading the values that have those ranks.

use std::mem::MaybeUninit;

use harrow_kernels::__private::{from_lanes, from_whole};
use harrow_kernels::{Lanes, Simd, U32};

#[derive(Clone, Copy)]
pub enum Ranks<'a> {
    Same(u32),
    /// Every so many of these, from the first. They are there for each lane, and are initialised.
    Each(&'a [MaybeUninit<u32>], usize),
}

impl Ranks<'_> {
    /// # Safety
    /// The level has this lane.
    #[inline(always)]
    pub(super) unsafe fn get(self, lane: usize) -> u32 {
        match self {
            Ranks::Same(rank) => rank,
            // SAFETY: the variant's promise.
            Ranks::Each(ranks, step) => unsafe { ranks.get_unchecked(lane * step).assume_init() },
        }
    }

    /// # Safety
    /// They are for this level.
    #[inline(always)]
    pub(super) unsafe fn lanes<S: Simd>(self) -> U32<S> {
        from_lanes::<S, u32>(
            // SAFETY: the caller's promise.
            #[inline(always)]
            |lane| unsafe { self.get(lane) },
        )
    }

    /// # Safety
    /// They are for this level, and there is a value for each.
    #[inline(always)]
    pub(super) unsafe fn gather<S: Simd, T: Lanes>(self, values: &[T]) -> T::Of<S> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Ranks::Same(rank) => values.get_unchecked(rank as usize).to_lanes(),
                Ranks::Each(..) => from_whole::<S, T>(
                    #[inline(always)]
                    |lane| *values.get_unchecked(self.get(lane) as usize),
                ),
            }
        }
    }
}
