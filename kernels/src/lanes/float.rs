//! Lanes of `f32` and `f64`.

use crate::backend::FloatReg;
use crate::{F32, F64, Mask, Number, Simd, U32, U64};

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self) -> Self {
            Self(FloatReg::$name(self.0))
        }
    )*};
}

macro_rules! float {
    ($name:ident: $elem:ident, $bits:ident, nan = $nan:literal) => {
        impl<S: Simd> $name<S> {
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

            /// The bits, for code whose result is NaN whenever the lane is.
            #[inline(always)]
            pub(crate) fn raw_bits(self) -> $bits<S> {
                Number(FloatReg::to_bits(self.0))
            }

            /// Negated where `sign` has its sign bit set.
            #[inline(always)]
            pub(crate) fn flip_sign(self, sign: Self) -> Self {
                Self(FloatReg::flip_sign(self.0, sign.0))
            }
        }
    };
}

float!(F32: f32, U32, nan = 0x7fc0_0000);
float!(F64: f64, U64, nan = 0x7ff8_0000_0000_0000);
