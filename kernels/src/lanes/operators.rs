//! The operators of numbers, between lanes, constants, and references to either.
//!
//! Each is generic in the element, so that the type of `let mut n = 0` is inferred as in plain Rust.

use std::iter::Sum;
use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign,
    Mul, MulAssign, Neg, Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
};

use super::element::{Integer, Signed};
use crate::{Element, Number, Simd};

macro_rules! pairs {
    ($generics:tt $op:ident $method:ident, $elem:ty, $function:path: $($left:ty, $right:ty;)*) => {$(
        pairs!(@one $generics $op $method, $elem, $function, $left, $right);
    )*};
    (@one [$($generics:tt)*] $op:ident $method:ident, $elem:ty, $function:path, $left:ty, $right:ty) => {
        impl<S: Simd, $($generics)*> $op<$right> for $left {
            type Output = Number<$elem, S>;

            #[inline(always)]
            fn $method(self, other: $right) -> Number<$elem, S> {
                $function(Number::<$elem, S>::from(self), Number::<$elem, S>::from(other))
            }
        }
    };
}

macro_rules! operators {
    ($bound:ident $elements:tt $($(#[$doc:meta])* $op:ident $method:ident $assign:ident $assign_method:ident = $function:ident;)*) => {$(
        $(#[$doc])*
        impl<S: Simd, T: $bound> $op for Number<T, S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                T::$function(self, other)
            }
        }

        pairs! {
            [T: $bound] $op $method, T, T::$function:
            Number<T, S>, T; Number<T, S>, &T; Number<T, S>, &Number<T, S>;
            &Number<T, S>, T; &Number<T, S>, &T; &Number<T, S>, Number<T, S>; &Number<T, S>, &Number<T, S>;
        }
        operators!(@constants $elements $op $method);

        impl<S: Simd, T: $bound, Other: Into<Self>> $assign<Other> for Number<T, S> {
            #[inline(always)]
            fn $assign_method(&mut self, other: Other) {
                *self = T::$function(*self, other.into());
            }
        }
    )*};
    (@constants [$($elem:ty)*] $op:ident $method:ident) => {$(
        pairs! {
            [] $op $method, $elem, $op::$method:
            $elem, Number<$elem, S>; $elem, &Number<$elem, S>; &$elem, Number<$elem, S>;
        }
    )*};
}

operators! {
    Element [f32 f64 i8 u8 i16 u16 i32 u32 i64 u64 isize usize]
    Add add AddAssign add_assign = plus;
    Sub sub SubAssign sub_assign = minus;
    Mul mul MulAssign mul_assign = times;
    /// Integers round toward zero, give 0 for a divisor of 0, and run one lane at a time.
    Div div DivAssign div_assign = over;
}

operators! {
    Integer [i8 u8 i16 u16 i32 u32 i64 u64 isize usize]
    /// `a - a / b * b`, which is `a` for a divisor of 0.
    Rem rem RemAssign rem_assign = remainder;
    BitAnd bitand BitAndAssign bitand_assign = and;
    BitOr bitor BitOrAssign bitor_assign = or;
    BitXor bitxor BitXorAssign bitxor_assign = xor;
}

macro_rules! shifts {
    ($($(#[$doc:meta])* $op:ident $method:ident $assign:ident $assign_method:ident = $all:ident, $each:ident;)*) => {$(
        $(#[$doc])*
        impl<S: Simd, T: Integer, Count: Integer> $op<Count> for Number<T, S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, count: Count) -> Self {
                T::$all(self, Count::low_word(count).rem_euclid(T::WIDTH))
            }
        }

        /// The same, with a count for each lane.
        impl<S: Simd, T: Integer, Count: Integer> $op<Number<Count, S>> for Number<T, S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, counts: Number<Count, S>) -> Self {
                T::$each(self, counts.cast() & Number::splat(T::WIDTH - 1).cast::<T>())
            }
        }

        impl<S: Simd, T: Integer, Count> $assign<Count> for Number<T, S>
        where
            Self: $op<Count, Output = Self>,
        {
            #[inline(always)]
            fn $assign_method(&mut self, count: Count) {
                *self = <Self as $op<Count>>::$method(*self, count);
            }
        }
    )*};
}

shifts! {
    Shl shl ShlAssign shl_assign = left, left_each;
    /// Fills with the sign if the type has one, and with zeros if not.
    Shr shr ShrAssign shr_assign = right, right_each;
}

/// Flips the sign, of a float's zero too. The least integer stays as it is.
impl<S: Simd, T: Signed> Neg for Number<T, S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        T::negated(self)
    }
}

impl<S: Simd, T: Signed> Neg for &Number<T, S> {
    type Output = Number<T, S>;

    #[inline(always)]
    fn neg(self) -> Number<T, S> {
        T::negated(*self)
    }
}

impl<S: Simd, T: Integer> Not for Number<T, S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        T::inverted(self)
    }
}

/// Adds the items in order, in each lane. As in `std`, floats start from −0.
impl<S: Simd, T: Element, Item: Into<Self>> Sum<Item> for Number<T, S> {
    #[inline(always)]
    fn sum<I: Iterator<Item = Item>>(items: I) -> Self {
        let mut sum = T::negated(Self::splat(T::default()));
        for item in items {
            sum += item;
        }
        sum
    }
}
