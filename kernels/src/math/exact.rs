//! Remainders, signs and units of angle, which have the very bits that plain Rust gives.

use std::ops::{Rem, RemAssign};

use super::series::leading;
use crate::backend::MAX_LANES;
use crate::{F32, F64, Simd, for_each_level};

#[for_each_level]
fn remainder_f32<S: Simd>(a: F32<S>, b: F32<S>) -> F32<S> {
    let [size, step] = [a.abs().to_f64(), b.abs().to_f64()];
    // Below 2²⁸ the quotient can't round up to an integer, and its product with `step` is exact.
    let count = (size / step).trunc();
    let rest = a.abs().lt(b.abs()).select(a, (size - count * step).to_f32().flip_sign(a));
    let far = count.ge(268_435_456.0) & count.is_finite();
    if far.bits() == 0 {
        return rest;
    }
    let each = remainder_each(a.to_array(), b.to_array(), far.bits());
    far.select(F32::from_fn(|lane| each[lane]), rest)
}

#[for_each_level]
fn remainder_f64<S: Simd>(a: F64<S>, b: F64<S>) -> F64<S> {
    let [size, step] = [a.abs(), b.abs()];
    // Below 2²⁶ the count is at most one too many, and its products with both parts are exact.
    let count = (size / step).trunc();
    let high = leading(step, 26);
    let rest = size - count * high - count * (step - high);
    let rest = size.lt(step).select(a, rest.lt(0.0).select(rest + step, rest).flip_sign(a));
    let far = count.ge(67_108_864.0) & step.gt(0.0);
    if far.bits() == 0 {
        return rest;
    }
    let each = remainder_each(a.to_array(), b.to_array(), far.bits());
    far.select(F64::from_fn(|lane| each[lane]), rest)
}

/// `a % b` in the lanes whose bits are set.
#[cold]
fn remainder_each<T: Copy + Rem<Output = T>>(
    a: [T; MAX_LANES],
    b: [T; MAX_LANES],
    lanes: u32,
) -> [T; MAX_LANES] {
    std::array::from_fn(|lane| if lanes >> lane & 1 == 1 { a[lane] % b[lane] } else { a[lane] })
}

macro_rules! exact {
    (@rem $lanes:ident, $remainder:ident: $($left:ty, $right:ty;)*) => {$(
        /// The exact remainder, with the sign of the left side.
        impl<S: Simd> Rem<$right> for $left {
            type Output = $lanes<S>;
            #[inline(always)]
            fn rem(self, other: $right) -> $lanes<S> {
                $remainder($lanes::from(self), $lanes::from(other))
            }
        }
    )*};
    ($lanes:ident $elem:ident, $remainder:ident) => {
        exact!(@rem $lanes, $remainder:
            $lanes<S>, $lanes<S>; $lanes<S>, $elem; $elem, $lanes<S>;
            $lanes<S>, &$lanes<S>; &$lanes<S>, $lanes<S>; &$lanes<S>, &$lanes<S>;
            &$lanes<S>, $elem; $elem, &$lanes<S>;
        );

        impl<S: Simd, T: Into<Self>> RemAssign<T> for $lanes<S> {
            #[inline(always)]
            fn rem_assign(&mut self, other: T) {
                *self = $remainder(*self, other.into());
            }
        }

        impl<S: Simd> $lanes<S> {
            /// The remainder that is not negative. Rounding can make it equal `divisor.abs()`.
            #[inline(always)]
            pub fn rem_euclid(self, divisor: impl Into<Self>) -> Self {
                let divisor: Self = divisor.into();
                let rest = $remainder(self, divisor);
                rest.lt(0.0).select(rest + divisor.abs(), rest)
            }

            /// The whole quotient that goes with [`rem_euclid`](Self::rem_euclid).
            #[inline(always)]
            pub fn div_euclid(self, divisor: impl Into<Self>) -> Self {
                let divisor: Self = divisor.into();
                let count = (self / divisor).trunc();
                let stepped = count - Self::splat(1.0).flip_sign(divisor);
                $remainder(self, divisor).lt(0.0).select(stepped, count)
            }

            /// 1 with the sign of `self`, of a zero too. NaN stays NaN.
            #[inline(always)]
            pub fn signum(self) -> Self {
                self.is_nan().select(self, Self::splat(1.0).flip_sign(self))
            }

            /// Degrees as radians.
            #[inline(always)]
            pub fn to_radians(self) -> Self {
                self * const { $elem::to_radians(1.0) }
            }

            /// Radians as degrees.
            #[inline(always)]
            pub fn to_degrees(self) -> Self {
                self * const { $elem::to_degrees(1.0) }
            }

            /// Where the lane is an infinity of either sign.
            #[inline(always)]
            pub fn is_infinite(self) -> crate::Mask<S> {
                self.abs().eq($elem::INFINITY)
            }

            /// Where the lane is below zero or is −0. A NaN counts as positive.
            #[inline(always)]
            pub fn is_sign_negative(self) -> crate::Mask<S> {
                self.signum().lt(0.0)
            }

            /// Where the lane is above zero, +0 or NaN.
            #[inline(always)]
            pub fn is_sign_positive(self) -> crate::Mask<S> {
                !self.is_sign_negative()
            }
        }
    };
}

exact!(F32 f32, remainder_f32);
exact!(F64 f64, remainder_f64);
