//! Lanes of numbers, with what floats and integers have in common.

use std::{fmt, ptr};

use crate::backend::{MAX_LANES, Reg, build};
use crate::{Element, Mask, Select, Simd};

/// One number of type `T` for each lane.
///
/// Floats give the bits that plain Rust gives: IEEE 754, rounded to nearest, with subnormals, and never fused
/// or approximated. Integers wrap, in every build profile, and shift counts are taken modulo the width. No
/// operation panics. Operators and methods also take a plain `T`.
///
/// ```
/// # use harrow_kernels::{F32, Simd, helper};
/// #[helper]
/// fn smoothstep<S: Simd>(x: F32<S>) -> F32<S> {
///     let t = x.clamp(0.0, 1.0);
///     t * t * (3.0 - 2.0 * t)
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Number<T: Element, S: Simd>(pub(crate) T::Reg<S>);

/// One `f32` for each lane.
pub type F32<S> = Number<f32, S>;
/// One `f64` for each lane.
pub type F64<S> = Number<f64, S>;
/// One `i32` for each lane.
pub type I32<S> = Number<i32, S>;
/// One `u32` for each lane.
pub type U32<S> = Number<u32, S>;
/// One `i64` for each lane.
pub type I64<S> = Number<i64, S>;
/// One `u64` for each lane.
pub type U64<S> = Number<u64, S>;

impl<T: Element, S: Simd> Number<T, S> {
    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(value: T) -> Self {
        Self(Reg::splat(T::to_raw(value)))
    }

    /// Where `self == other`. The two zeros are equal, and NaN equals nothing.
    #[inline(always)]
    pub fn eq(self, other: impl Into<Self>) -> Mask<S> {
        T::equal(self, other.into())
    }

    /// Where `self != other`. This alone of the comparisons is true for NaN.
    #[inline(always)]
    pub fn ne(self, other: impl Into<Self>) -> Mask<S> {
        !T::equal(self, other.into())
    }

    /// Where `self < other`.
    #[inline(always)]
    pub fn lt(self, other: impl Into<Self>) -> Mask<S> {
        T::below(self, other.into())
    }

    /// Where `self <= other`.
    #[inline(always)]
    pub fn le(self, other: impl Into<Self>) -> Mask<S> {
        T::at_most(self, other.into())
    }

    /// Where `self > other`.
    #[inline(always)]
    pub fn gt(self, other: impl Into<Self>) -> Mask<S> {
        T::below(other.into(), self)
    }

    /// Where `self >= other`.
    #[inline(always)]
    pub fn ge(self, other: impl Into<Self>) -> Mask<S> {
        T::at_most(other.into(), self)
    }

    /// The lesser. If one is NaN it is the other, and of two zeros it is `other`.
    #[inline(always)]
    pub fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        T::where_nan(other, self, self.lesser(other))
    }

    /// The greater. If one is NaN it is the other, and of two zeros it is `other`.
    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        T::where_nan(other, self, self.greater(other))
    }

    /// The nearest value in `low..=high`. NaN stays NaN. If `low > high` it is `high`.
    #[inline(always)]
    pub fn clamp(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        high.into().lesser(low.into().greater(self))
    }

    /// Each lane `as U`.
    #[inline(always)]
    pub fn cast<U: Element>(self) -> Number<U, S> {
        U::converted(self)
    }

    /// `if self < other { self } else { other }`, which x86 has as one instruction.
    #[inline(always)]
    pub(crate) fn lesser(self, other: Self) -> Self {
        T::lesser(self, other)
    }

    /// `if self > other { self } else { other }`.
    #[inline(always)]
    pub(crate) fn greater(self, other: Self) -> Self {
        T::greater(self, other)
    }

    /// The lane `index`, which wraps round.
    #[inline(always)]
    pub(crate) fn lane(&self, index: usize) -> T {
        // SAFETY: a register has the layout of `LANES` elements, and any bits are valid.
        T::from_raw(unsafe {
            let lanes = <T::Reg<S> as Reg>::LANES;
            ptr::from_ref(&self.0).cast::<T::Raw>().add(index % lanes).read_unaligned()
        })
    }

    /// The lanes, and then zeros.
    #[inline(always)]
    pub(crate) fn to_array(self) -> [T; MAX_LANES] {
        let lanes = Reg::to_array(self.0);
        build(
            #[inline(always)]
            |lane| T::from_raw(lanes[lane]),
        )
    }

    #[inline(always)]
    pub(crate) fn from_fn(mut lane: impl FnMut(usize) -> T) -> Self {
        Self(Reg::from_fn(
            #[inline(always)]
            |index| T::to_raw(lane(index)),
        ))
    }

    /// For what no level has an instruction for.
    #[inline(always)]
    pub(crate) fn by_lane<U: Element, R: Element>(
        self,
        other: Number<U, S>,
        op: impl Fn(T, U) -> R,
    ) -> Number<R, S> {
        Number::from_fn(
            #[inline(always)]
            |lane| op(self.lane(lane), other.lane(lane)),
        )
    }
}

impl<T: Element, S: Simd> From<T> for Number<T, S> {
    #[inline(always)]
    fn from(value: T) -> Self {
        Self::splat(value)
    }
}

impl<T: Element, S: Simd> From<&T> for Number<T, S> {
    #[inline(always)]
    fn from(value: &T) -> Self {
        Self::splat(*value)
    }
}

impl<T: Element, S: Simd> From<&Self> for Number<T, S> {
    #[inline(always)]
    fn from(lanes: &Self) -> Self {
        *lanes
    }
}

impl<T: Element, S: Simd> Select<S, T> for Number<T, S> {
    type Output = Self;

    #[inline(always)]
    fn select(mask: Mask<S>, yes: Self, no: T) -> Self {
        mask.select(yes, Self::splat(no))
    }
}

impl<T: Element, S: Simd> Select<S, Number<T, S>> for T {
    type Output = Number<T, S>;

    #[inline(always)]
    fn select(mask: Mask<S>, yes: T, no: Number<T, S>) -> Number<T, S> {
        mask.select(Number::splat(yes), no)
    }
}

/// Shows every lane, padding too.
impl<T: Element, S: Simd> fmt::Debug for Number<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_array()[..S::LANES].fmt(f)
    }
}
