//! Lanes of `f32` and `f64`.

use std::ops::Neg;

use crate::backend::{FloatReg, MAX_LANES, Reg, build};
use crate::{Mask, Simd, U32, U64, Vector};

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self) -> Self {
            Self(FloatReg::$name(self.0))
        }
    )*};
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self, other: impl Into<Self>) -> Mask<S> {
            Mask(FloatReg::$name(self.0, other.into().0))
        }
    )*};
}

macro_rules! float {
    ($name:ident($reg:ident): $elem:ident, $bits:ident, nan = $nan:literal) => {
        number! {
            #[doc = concat!("One `", stringify!($elem), "` for each lane.")]
            ///
            /// `+`, `-`, `*`, `/` and `sqrt` give the bits that plain Rust gives: IEEE 754, rounded
            /// to nearest, with subnormals, and never fused or approximated.
            ///
            /// ```
            #[doc = concat!("# use harrow_kernels::{", stringify!($name), ", Simd, helper};")]
            /// #[helper]
            #[doc = concat!("fn smoothstep<S: Simd>(x: ", stringify!($name), "<S>) -> ", stringify!($name), "<S> {")]
            ///     let t = x.clamp(0.0, 1.0);
            ///     t * t * (3.0 - 2.0 * t)
            /// }
            /// ```
            $name($reg): $elem
        }

        operators! {
            $name, $elem, |a, b|
            Add add AddAssign add_assign = Self(FloatReg::add(a.0, b.0));
            Sub sub SubAssign sub_assign = Self(FloatReg::sub(a.0, b.0));
            Mul mul MulAssign mul_assign = Self(FloatReg::mul(a.0, b.0));
            Div div DivAssign div_assign = Self(FloatReg::div(a.0, b.0));
        }

        /// Flips the sign, of a zero too.
        impl<S: Simd> Neg for $name<S> {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                Self(FloatReg::neg(self.0))
            }
        }

        impl<S: Simd> $name<S> {
            comparisons! {
                /// Where `self == other`. The two zeros are equal, and NaN equals nothing.
                eq;
                /// Where `self < other`.
                lt;
                /// Where `self <= other`.
                le;
            }

            unary! {
                /// Clears the sign.
                abs;
                /// The square root: NaN below zero, and −0 for −0.
                sqrt;
                /// Rounds down. Like each rounding, it keeps the sign, of a zero result too.
                floor;
                /// Rounds up.
                ceil;
                /// Rounds toward zero.
                trunc;
                /// Rounds to the nearest integer, and a tie to the even one.
                round_ties_even;
            }

            /// Rounds to the nearest integer, and a tie away from zero.
            #[inline(always)]
            pub fn round(self) -> Self {
                // Adding a full half would carry the float just below 0.5 up to 1.
                (self + Self::splat(<$elem>::next_down(0.5)).flip_sign(self)).trunc()
            }

            /// `self - self.trunc()`.
            #[inline(always)]
            pub fn fract(self) -> Self {
                self - self.trunc()
            }

            /// `1.0 / self`, exactly.
            #[inline(always)]
            pub fn recip(self) -> Self {
                1.0 / self
            }

            /// The magnitude of `self` with the sign of `sign`. A NaN `sign` counts as positive.
            #[inline(always)]
            pub fn copysign(self, sign: impl Into<Self>) -> Self {
                let sign: Self = sign.into();
                self.abs().flip_sign(sign.is_nan().select(0.0, sign))
            }

            /// Where the lane is NaN.
            #[inline(always)]
            pub fn is_nan(self) -> Mask<S> {
                self.ne(self)
            }

            /// Where the lane is neither infinite nor NaN.
            #[inline(always)]
            pub fn is_finite(self) -> Mask<S> {
                self.abs().lt(<$elem>::INFINITY)
            }

            #[doc = concat!("The bits. Every NaN gives `", stringify!($nan), "`, since CPUs disagree on its sign and payload.")]
            #[inline(always)]
            pub fn to_bits(self) -> $bits<S> {
                self.is_nan().select($bits::splat($nan), self.raw_bits())
            }

            /// The floats that have these bits.
            #[inline(always)]
            pub fn from_bits(bits: $bits<S>) -> Self {
                Self(FloatReg::from_bits(bits.0))
            }

            #[inline(always)]
            pub(crate) fn lesser(self, other: Self) -> Self {
                Self(FloatReg::min(self.0, other.0))
            }

            #[inline(always)]
            pub(crate) fn greater(self, other: Self) -> Self {
                Self(FloatReg::max(self.0, other.0))
            }

            /// The bits, for code whose result is NaN whenever the lane is.
            #[inline(always)]
            pub(crate) fn raw_bits(self) -> $bits<S> {
                $bits(FloatReg::to_bits(self.0))
            }

            /// Negated where `sign` has its sign bit set.
            #[inline(always)]
            pub(crate) fn flip_sign(self, sign: Self) -> Self {
                Self(FloatReg::flip_sign(self.0, sign.0))
            }
        }
    };
}

float!(F32(RegF32): f32, U32, nan = 0x7fc0_0000);
float!(F64(RegF64): f64, U64, nan = 0x7ff8_0000_0000_0000);
