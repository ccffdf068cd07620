//! Lanes of 32- and 64-bit integers.

use std::ops::{Neg, Not, Shl, ShlAssign, Shr, ShrAssign};

use crate::backend::{IntReg, MAX_LANES, Reg, build, fallback};
use crate::{Mask, Simd, Vector};

macro_rules! shift {
    ($(#[$doc:meta])* $name:ident $op:ident $method:ident $assign:ident $assign_method:ident: $elem:ty, $all:ident, $each:ident) => {
        $(#[$doc])*
        impl<S: Simd> $op<u32> for $name<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, count: u32) -> Self {
                Self(IntReg::$all(self.0, count.rem_euclid(<$elem>::BITS)))
            }
        }

        /// The same, with a count for each lane.
        impl<S: Simd> $op for $name<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, counts: Self) -> Self {
                Self(IntReg::$each(self.0, (counts & (<$elem>::BITS - 1) as $elem).0))
            }
        }

        impl<S: Simd, Count> $assign<Count> for $name<S>
        where
            Self: $op<Count, Output = Self>,
        {
            #[inline(always)]
            fn $assign_method(&mut self, count: Count) {
                *self = <Self as $op<Count>>::$method(*self, count);
            }
        }
    };
}

macro_rules! bit_counts {
    ($elem:ty: $($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self) -> Self {
            self.by_lane(self, |a: $elem, _: $elem| a.$name() as $elem)
        }
    )*};
}

macro_rules! int {
    ($name:ident($reg:ident): $elem:ident, $lt:ident, $shr:ident, $shr_each:ident) => {
        number! {
            #[doc = concat!("One `", stringify!($elem), "` for each lane.")]
            ///
            /// No operation panics. Arithmetic wraps, in every build profile, unless its name says
            /// that it saturates. Shift counts are taken modulo the width.
            ///
            /// ```
            #[doc = concat!("# use harrow_kernels::{", stringify!($name), ", Simd, helper};")]
            /// #[helper]
            #[doc = concat!("fn collatz<S: Simd>(n: ", stringify!($name), "<S>) -> ", stringify!($name), "<S> {")]
            ///     (n & 1).eq(0).select(n >> 1, n * 3 + 1)
            /// }
            /// ```
            $name($reg): $elem
        }

        operators! {
            $name, $elem, |a, b|
            Add add AddAssign add_assign = Self(IntReg::add(a.0, b.0));
            Sub sub SubAssign sub_assign = Self(IntReg::sub(a.0, b.0));
            Mul mul MulAssign mul_assign = Self(IntReg::mul(a.0, b.0));
            /// Rounds toward zero, and gives 0 for a divisor of 0. It runs one lane at a time.
            Div div DivAssign div_assign = a.by_lane(b, |a: $elem, b: $elem| if b == 0 { 0 } else { a.wrapping_div(b) });
            /// `a - a / b * b`, which is `a` for a divisor of 0.
            Rem rem RemAssign rem_assign = a.by_lane(b, |a: $elem, b: $elem| if b == 0 { a } else { a.wrapping_rem(b) });
            BitAnd bitand BitAndAssign bitand_assign = Self(IntReg::and(a.0, b.0));
            BitOr bitor BitOrAssign bitor_assign = Self(IntReg::or(a.0, b.0));
            BitXor bitxor BitXorAssign bitxor_assign = Self(IntReg::xor(a.0, b.0));
        }

        shift!($name Shl shl ShlAssign shl_assign: $elem, shl, shl_each);
        shift! {
            /// Fills with the sign if the type has one, and with zeros if not.
            $name Shr shr ShrAssign shr_assign: $elem, $shr, $shr_each
        }

        impl<S: Simd> Not for $name<S> {
            type Output = Self;
            #[inline(always)]
            fn not(self) -> Self {
                self ^ Self::splat(!0)
            }
        }

        impl<S: Simd> $name<S> {
            /// Where `self == other`.
            #[inline(always)]
            pub fn eq(self, other: impl Into<Self>) -> Mask<S> {
                Mask(IntReg::eq(self.0, other.into().0))
            }

            /// Where `self < other`.
            #[inline(always)]
            pub fn lt(self, other: impl Into<Self>) -> Mask<S> {
                Mask(IntReg::$lt(self.0, other.into().0))
            }

            /// Where `self <= other`.
            #[inline(always)]
            pub fn le(self, other: impl Into<Self>) -> Mask<S> {
                !self.gt(other)
            }

            /// Rotates the bits left by `count` modulo the width.
            #[inline(always)]
            pub fn rotate_left(self, count: u32) -> Self {
                (self << count) | Self(IntReg::shr(self.0, count.wrapping_neg() % <$elem>::BITS))
            }

            /// Rotates the bits right by `count` modulo the width.
            #[inline(always)]
            pub fn rotate_right(self, count: u32) -> Self {
                self.rotate_left(count.wrapping_neg())
            }

            bit_counts! {
                $elem:
                /// How many bits are set.
                count_ones;
                /// How many zeros stand above the highest set bit: the width, for 0.
                leading_zeros;
                /// How many zeros stand below the lowest set bit: the width, for 0.
                trailing_zeros;
            }

            #[inline(always)]
            pub(crate) fn lesser(self, other: Self) -> Self {
                self.lt(other).select(self, other)
            }

            #[inline(always)]
            pub(crate) fn greater(self, other: Self) -> Self {
                self.gt(other).select(self, other)
            }

            #[inline(always)]
            fn by_lane(self, other: Self, op: impl Fn($elem, $elem) -> $elem) -> Self {
                let [a, b]: [[$elem; MAX_LANES]; 2] = [self.to_array(), other.to_array()];
                Self::from_fn(#[inline(always)] |lane: usize| op(a[lane], b[lane]))
            }
        }
    };
}

macro_rules! signed_and_unsigned {
    ($signed:ident: $signed_elem:ident, $unsigned:ident: $unsigned_elem:ident, $reg:ident) => {
        int!($signed($reg): $signed_elem, lt_signed, sar, sar_each);
        int!($unsigned($reg): $unsigned_elem, lt_unsigned, shr, shr_each);

        /// The least integer stays as it is.
        impl<S: Simd> Neg for $signed<S> {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                Self::splat(0) - self
            }
        }

        impl<S: Simd> $signed<S> {
            /// The magnitude. The least integer stays as it is.
            #[inline(always)]
            pub fn abs(self) -> Self {
                self.lt(0).select(-self, self)
            }

            /// The sum, or the nearest value that fits.
            #[inline(always)]
            pub fn saturating_add(self, other: impl Into<Self>) -> Self {
                let other: Self = other.into();
                let sum: Self = self + other;
                ((self ^ sum) & (other ^ sum)).lt(0).select(self.extreme(), sum)
            }

            /// The difference, or the nearest value that fits.
            #[inline(always)]
            pub fn saturating_sub(self, other: impl Into<Self>) -> Self {
                let other: Self = other.into();
                let difference: Self = self - other;
                ((self ^ other) & (self ^ difference)).lt(0).select(self.extreme(), difference)
            }

            /// The product, or the nearest value that fits.
            #[inline(always)]
            pub fn saturating_mul(self, other: impl Into<Self>) -> Self {
                let other: Self = other.into();
                let low: Self = self * other;
                let fits: Mask<S> = self.mul_high(other).eq(low >> (<$signed_elem>::BITS - 1));
                fits.select(low, (self ^ other).extreme())
            }

            /// The high half of the product at twice the width. `*` gives the low half.
            #[inline(always)]
            pub fn mul_high(self, other: impl Into<Self>) -> Self {
                let other: Self = other.into();
                let high: $unsigned<S> = $unsigned(self.0).mul_high($unsigned(other.0));
                Self(fallback::sign_high_half(high.0, self.0, other.0))
            }

            /// The least integer where `self` is negative, and the greatest elsewhere.
            #[inline(always)]
            fn extreme(self) -> Self {
                (self >> (<$signed_elem>::BITS - 1)) ^ <$signed_elem>::MAX
            }
        }

        impl<S: Simd> $unsigned<S> {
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
                let other: Self = other.into();
                self.mul_high(other).eq(0).select(self * other, <$unsigned_elem>::MAX)
            }
        }
    };
}

signed_and_unsigned!(I32: i32, U32: u32, RegI32);
signed_and_unsigned!(I64: i64, U64: u64, RegI64);

impl<S: Simd> I32<S> {
    /// The exact product. For 16.16 fixed point: `(a.widening_mul(b) >> 16).to_i32()`.
    #[inline(always)]
    pub fn widening_mul(self, other: impl Into<Self>) -> I64<S> {
        I64(S::mul_wide_signed(self.0, other.into().0))
    }
}

impl<S: Simd> U32<S> {
    /// The exact product.
    #[inline(always)]
    pub fn widening_mul(self, other: impl Into<Self>) -> U64<S> {
        let [low, high]: [Self; 2] = self.mul_halves(other.into());
        U64::from_halves(low, high)
    }

    /// The high half of the product at twice the width. `*` gives the low half.
    #[inline(always)]
    pub fn mul_high(self, other: impl Into<Self>) -> Self {
        self.mul_halves(other.into())[1]
    }

    #[inline(always)]
    pub(crate) fn mul_halves(self, other: Self) -> [Self; 2] {
        let [low, high]: [S::RegI32; 2] = S::mul_halves(self.0, other.0);
        [Self(low), Self(high)]
    }
}

impl<S: Simd> U64<S> {
    /// The high half of the product at twice the width. `*` gives the low half. It runs one lane at
    /// a time.
    #[inline(always)]
    pub fn mul_high(self, other: impl Into<Self>) -> Self {
        self.by_lane(other.into(), |a: u64, b: u64| ((u128::from(a) * u128::from(b)) >> 64) as u64)
    }

    /// `high << 32 | low`.
    #[inline(always)]
    pub fn from_halves(low: U32<S>, high: U32<S>) -> Self {
        Self(S::join(low.0, high.0))
    }

    /// The low 32 bits and the high 32 bits.
    #[inline(always)]
    pub fn to_halves(self) -> [U32<S>; 2] {
        let [low, high]: [S::RegI32; 2] = S::split(self.0);
        [U32(low), U32(high)]
    }
}
