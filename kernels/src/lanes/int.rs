//! The methods of integer lanes. Each gives what the plain method of that name gives, wrapping where that
//! would overflow.

use super::element::Integer;
use crate::backend::{IntReg, fallback};
use crate::{I32, I64, Mask, Number, Optional, Simd, U32, U64};

macro_rules! aliases {
    ($($name:ident: $op:tt;)*) => {$(
        #[doc = concat!("`self ", stringify!($op), " other`, which wraps anyway.")]
        #[inline(always)]
        pub fn $name(self, other: impl Into<Self>) -> Self {
            self $op other.into()
        }
    )*};
}

impl<T: Integer, S: Simd> Number<T, S> {
    aliases! {
        wrapping_add: +;
        wrapping_sub: -;
        wrapping_mul: *;
    }

    /// `0 - self`.
    #[inline(always)]
    pub fn wrapping_neg(self) -> Self {
        T::negated(self)
    }

    /// `self / other`, or `None` where `other` is 0 or the quotient doesn't fit.
    #[inline(always)]
    pub fn checked_div(self, other: impl Into<Self>) -> Optional<Self, S> {
        let (other, zero) = (other.into(), T::default());
        let quotient = self / other;
        Optional::new(quotient, other.ne(zero) & !(self & other & quotient).lt(zero))
    }

    /// This to a power.
    #[inline(always)]
    pub fn pow(self, exponent: impl Into<U32<S>>) -> Self {
        let (mut result, mut square, mut rest) = (Self::splat(T::ONE), self, exponent.into());
        while rest.ne(0).bits() != 0 {
            result = (rest & 1).eq(0).select(result, result * square);
            (square, rest) = (square * square, rest >> 1);
        }
        result
    }

    /// The remainder that is never negative. It is `self` for a divisor of 0.
    #[inline(always)]
    pub fn rem_euclid(self, other: impl Into<Self>) -> Self {
        let (other, zero) = (other.into(), T::default());
        let rest = self % other;
        rest.lt(zero).select(other.lt(zero).select(rest - other, rest + other), rest)
    }

    /// The quotient that goes with [`rem_euclid`](Self::rem_euclid). It is 0 for a divisor of 0.
    #[inline(always)]
    pub fn div_euclid(self, other: impl Into<Self>) -> Self {
        let (other, zero) = (other.into(), T::default());
        let quotient = self / other;
        let down = other.lt(zero).select(quotient + T::ONE, quotient - T::ONE);
        ((self - quotient * other).lt(zero) & other.ne(zero)).select(down, quotient)
    }
}

macro_rules! bit_counts {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self) -> U32<S> {
            self.by_lane(self, #[inline(always)] |a, _| a.$name())
        }
    )*};
}

macro_rules! either_sign {
    ($elem:ident, $unsigned:ident) => {
        impl<S: Simd> Number<$elem, S> {
            /// Rotates the bits left by `count` modulo the width.
            #[inline(always)]
            pub fn rotate_left(self, count: u32) -> Self {
                (self << count) | (self.cast::<$unsigned>() >> count.wrapping_neg()).cast::<$elem>()
            }

            /// Rotates the bits right by `count` modulo the width.
            #[inline(always)]
            pub fn rotate_right(self, count: u32) -> Self {
                self.rotate_left(count.wrapping_neg())
            }

            bit_counts! {
                /// How many bits are set.
                count_ones;
                /// How many zeros stand above the highest set bit: the width, for 0.
                leading_zeros;
                /// How many zeros stand below the lowest set bit: the width, for 0.
                trailing_zeros;
            }

            /// How far apart the two are.
            #[inline(always)]
            pub fn abs_diff(self, other: impl Into<Self>) -> Number<$unsigned, S> {
                let other = other.into();
                (self.max(other) - self.min(other)).cast()
            }

            /// The sum, or `None` where it doesn't fit.
            #[inline(always)]
            pub fn checked_add(self, other: impl Into<Self>) -> Optional<Self, S> {
                let other = other.into();
                Optional::new(self + other, self.saturating_add(other).eq(self + other))
            }

            /// The difference, or `None` where it doesn't fit.
            #[inline(always)]
            pub fn checked_sub(self, other: impl Into<Self>) -> Optional<Self, S> {
                let other = other.into();
                Optional::new(self - other, self.saturating_sub(other).eq(self - other))
            }
        }
    };
}

macro_rules! signed_and_unsigned {
    ($($signed:ident, $unsigned:ident, |$a:ident, $b:ident| $high:expr;)*) => {$(
        either_sign!($signed, $unsigned);
        either_sign!($unsigned, $unsigned);

        impl<S: Simd> Number<$signed, S> {
            /// The magnitude. The least integer stays as it is.
            #[inline(always)]
            pub fn abs(self) -> Self {
                self.lt(0).select(-self, self)
            }

            /// The magnitude, which always fits.
            #[inline(always)]
            pub fn unsigned_abs(self) -> Number<$unsigned, S> {
                self.abs().cast()
            }

            /// −1, 0 or 1.
            #[inline(always)]
            pub fn signum(self) -> Self {
                self.clamp(-1, 1)
            }

            /// The sum, or the nearest value that fits.
            #[inline(always)]
            pub fn saturating_add(self, other: impl Into<Self>) -> Self {
                let other = other.into();
                let sum = self + other;
                ((self ^ sum) & (other ^ sum)).lt(0).select(self.extreme(), sum)
            }

            /// The difference, or the nearest value that fits.
            #[inline(always)]
            pub fn saturating_sub(self, other: impl Into<Self>) -> Self {
                let other = other.into();
                let difference = self - other;
                ((self ^ other) & (self ^ difference)).lt(0).select(self.extreme(), difference)
            }

            /// The product, or the nearest value that fits.
            #[inline(always)]
            pub fn saturating_mul(self, other: impl Into<Self>) -> Self {
                let other = other.into();
                let low = self * other;
                let fits = self.mul_high(other).eq(low >> ($signed::BITS - 1));
                fits.select(low, (self ^ other).extreme())
            }

            /// The high half of the product at twice the width. `*` gives the low half.
            #[inline(always)]
            pub fn mul_high(self, other: impl Into<Self>) -> Self {
                let other = other.into();
                let high = self.cast::<$unsigned>().mul_high(other.cast::<$unsigned>());
                $signed::wrapped(fallback::sign_high_half(high.0, self.0, other.0))
            }

            /// The least integer where `self` is negative, and the greatest elsewhere.
            #[inline(always)]
            fn extreme(self) -> Self {
                (self >> ($signed::BITS - 1)) ^ $signed::MAX
            }
        }

        impl<S: Simd> Number<$unsigned, S> {
            /// The sum, or the greatest value if that doesn't fit.
            #[inline(always)]
            pub fn saturating_add(self, other: impl Into<Self>) -> Self {
                self + (!self).min(other)
            }

            /// The difference, or 0 if that is negative.
            #[inline(always)]
            pub fn saturating_sub(self, other: impl Into<Self>) -> Self {
                self - self.min(other)
            }

            /// The product, or the greatest value if that doesn't fit.
            #[inline(always)]
            pub fn saturating_mul(self, other: impl Into<Self>) -> Self {
                let other = other.into();
                self.mul_high(other).eq(0).select(self * other, $unsigned::MAX)
            }

            /// Where `other` divides this. 0 divides only 0.
            #[inline(always)]
            pub fn is_multiple_of(self, other: impl Into<Self>) -> Mask<S> {
                (self % other.into()).eq(0)
            }

            /// The high half of the product at twice the width. `*` gives the low half. With 64 bits it
            /// runs one lane at a time.
            #[inline(always)]
            pub fn mul_high(self, other: impl Into<Self>) -> Self {
                let ($a, $b): (Self, Self) = (self, other.into());
                $high
            }
        }
    )*};
}

signed_and_unsigned! {
    i8, u8, |a, b| Number(IntReg::shr(IntReg::mul(a.0, b.0), 8));
    i16, u16, |a, b| Number(IntReg::shr(IntReg::mul(a.0, b.0), 16));
    i32, u32, |a, b| a.mul_halves(b)[1];
    i64, u64, |a, b| a.by_lane(b, |a, b| ((u128::from(a) * u128::from(b)) >> 64) as u64);
    isize, usize, |a, b| a.by_lane(b, |a, b| ((a as u128 * b as u128) >> usize::BITS) as usize);
}

impl<S: Simd> I32<S> {
    /// The exact product. For 16.16 fixed point: `(a.widening_mul(b) >> 16).to_i32()`.
    #[inline(always)]
    pub fn widening_mul(self, other: impl Into<Self>) -> I64<S> {
        Number(S::mul_wide_signed(self.0, other.into().0))
    }
}

impl<S: Simd> U32<S> {
    /// The exact product.
    #[inline(always)]
    pub fn widening_mul(self, other: impl Into<Self>) -> U64<S> {
        let [low, high] = self.mul_halves(other.into());
        U64::from_halves(low, high)
    }

    #[inline(always)]
    pub(crate) fn mul_halves(self, other: Self) -> [Self; 2] {
        let [low, high] = S::mul_halves(self.0, other.0);
        [Self(low), Self(high)]
    }
}

impl<S: Simd> U64<S> {
    /// `high << 32 | low`.
    #[inline(always)]
    pub fn from_halves(low: U32<S>, high: U32<S>) -> Self {
        Self(S::join(low.0, high.0))
    }

    /// The low 32 bits and the high 32 bits.
    #[inline(always)]
    pub fn to_halves(self) -> [U32<S>; 2] {
        let [low, high] = S::split(self.0);
        [Number(low), Number(high)]
    }
}
