//! Hands one lane of a kernel's variables to plain code, as values or references as they were written.

use std::marker::PhantomData;

use super::{Blend, Widen, plain};
use crate::{Mask, Simd};

/// A variable.
pub struct Capture<'a, S, T>(pub &'a T, pub PhantomData<S>);

/// A copy of the lanes of a variable, or of those that it refers to.
#[derive(Clone, Copy)]
pub struct Captured<S, V, const IS_REFERENCE: bool>(V, PhantomData<S>);

/// One lane of that.
pub struct Lane<T, const IS_REFERENCE: bool>(T);

impl<S: Simd, T: Widen<S>> Capture<'_, S, &T> {
    /// Copies the lanes.
    #[inline(always)]
    pub fn __copy(self) -> Captured<S, T::Lanes, true> {
        Captured(self.0.widen(), PhantomData)
    }
}

impl<S: Simd, T: Widen<S>> Capture<'_, S, &mut T> {
    /// Copies the lanes.
    #[inline(always)]
    pub fn __copy(self) -> Captured<S, T::Lanes, true> {
        Captured(self.0.widen(), PhantomData)
    }
}

/// A variable that is no reference.
pub trait CaptureValue<S: Simd, T> {
    /// Copies the lanes.
    fn __copy(self) -> Captured<S, T::Lanes, false>
    where
        T: Widen<S>;
}

impl<S: Simd, T> CaptureValue<S, T> for Capture<'_, S, T> {
    #[inline(always)]
    fn __copy(self) -> Captured<S, T::Lanes, false>
    where
        T: Widen<S>,
    {
        Captured(self.0.widen(), PhantomData)
    }
}

impl<S: Simd, V: Blend<S>, const IS_REFERENCE: bool> Captured<S, V, IS_REFERENCE> {
    /// One lane.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Lane<V::One, IS_REFERENCE> {
        Lane(plain(&self.0, lane))
    }
}

impl<T> Lane<T, true> {
    /// The variable.
    #[inline(always)]
    pub fn variable(&self) -> &T {
        &self.0
    }
}

impl<T: Copy> Lane<T, false> {
    /// The variable.
    #[inline(always)]
    pub fn variable(&self) -> T {
        self.0
    }
}

/// The numbers of the lanes of a mask, in order.
#[inline(always)]
pub fn each_running<S: Simd>(running: Mask<S>) -> impl Iterator<Item = usize> {
    let bits = running.bits();
    (0..S::LANES).filter(move |lane| bits >> lane & 1 == 1)
}

/// The first of those.
#[inline(always)]
pub fn first_running<S: Simd>(running: Mask<S>) -> usize {
    running.bits().trailing_zeros() as usize
}
