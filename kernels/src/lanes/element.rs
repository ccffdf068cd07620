//! The number types, and how each lies in a register.
//!
//! An integer of 8 or 16 bits has a lane of 32, which always holds it extended by its own sign.

use std::fmt::Debug;

use super::convert::Base;
use crate::backend::{FloatReg, IntReg, Reg};
use crate::field::Kind;
use crate::{Mask, Number, Simd};

/// What a lane of a [`Number`] can hold: `f32`, `f64`, or an integer of up to 64 bits. It is sealed.
pub trait Element: Primitive {}

impl<T: Primitive> Element for T {}

/// The workings of an [`Element`], which also seal it.
#[doc(hidden)]
pub trait Primitive: Copy + Default + Debug + std::str::FromStr + Send + Sync + 'static {
    /// What its lane holds.
    type Raw: Copy + Default;
    type Reg<S: Simd>: Reg<Elem = Self::Raw, Mask = S::RegMask>;
    /// A type with the same register, which holds all its values.
    type Base: Base;
    const KIND: Kind;

    fn to_f64(value: Self) -> f64;
    fn to_raw(value: Self) -> Self::Raw;
    fn from_raw(raw: Self::Raw) -> Self;
    fn to_base<S: Simd>(a: Number<Self, S>) -> Number<Self::Base, S>;
    /// As `as` does.
    fn converted<T: Element, S: Simd>(a: Number<T, S>) -> Number<Self, S>;

    /// # Safety
    /// `from` is readable for `S::LANES` initialised values. It needs no alignment.
    unsafe fn load_lanes<S: Simd>(from: *const Self) -> Number<Self, S>;
    /// # Safety
    /// `to` is writable for `S::LANES` values. It needs no alignment.
    unsafe fn store_lanes<S: Simd>(to: *mut Self, a: Number<Self, S>);

    fn plus<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Number<Self, S>;
    fn minus<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Number<Self, S>;
    fn times<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Number<Self, S>;
    fn over<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Number<Self, S>;
    fn negated<S: Simd>(a: Number<Self, S>) -> Number<Self, S>;
    fn lesser<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Number<Self, S>;
    fn greater<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Number<Self, S>;
    fn equal<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Mask<S>;
    fn below<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Mask<S>;
    fn at_most<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Mask<S>;
    /// `no`, with `yes` where `test` is NaN. It costs nothing if `test` is a constant.
    fn where_nan<S: Simd>(
        test: Number<Self, S>,
        yes: Number<Self, S>,
        no: Number<Self, S>,
    ) -> Number<Self, S>;
}

pub trait Signed: Element {}

/// Shift counts are less than the width.
pub trait Integer: Element {
    const WIDTH: u32;
    const ONE: Self;

    fn low_word(value: Self) -> u32;
    fn successor(value: Self) -> Self;
    fn remainder<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Number<Self, S>;
    fn and<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Number<Self, S>;
    fn or<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Number<Self, S>;
    fn xor<S: Simd>(a: Number<Self, S>, b: Number<Self, S>) -> Number<Self, S>;
    fn inverted<S: Simd>(a: Number<Self, S>) -> Number<Self, S>;
    fn left<S: Simd>(a: Number<Self, S>, count: u32) -> Number<Self, S>;
    fn right<S: Simd>(a: Number<Self, S>, count: u32) -> Number<Self, S>;
    fn left_each<S: Simd>(a: Number<Self, S>, counts: Number<Self, S>) -> Number<Self, S>;
    fn right_each<S: Simd>(a: Number<Self, S>, counts: Number<Self, S>) -> Number<Self, S>;
    /// Drops the bits of a lane that are above this type's.
    fn wrapped<S: Simd>(lanes: Self::Reg<S>) -> Number<Self, S>;
}

/// Functions of lanes of `Self`, each of one expression.
macro_rules! functions {
    ($output:ty: $($name:ident($($arg:ident),* $(; $count:ident)?) = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name<S: Simd>($($arg: Number<Self, S>,)* $($count: u32)?) -> $output {
            $body
        }
    )*};
}

macro_rules! shared {
    ($raw:ty, $reg:ident, $base:ty, $kind:ident) => {
        type Raw = $raw;
        type Reg<S: Simd> = S::$reg;
        type Base = $base;
        const KIND: Kind = Kind::$kind;

        #[inline(always)]
        #[allow(clippy::unnecessary_cast)]
        fn to_f64(value: Self) -> f64 {
            value as f64
        }

        #[inline(always)]
        fn to_raw(value: Self) -> $raw {
            value as $raw
        }

        #[inline(always)]
        fn from_raw(raw: $raw) -> Self {
            raw as Self
        }

        functions!(Number<$base, S>: to_base(a) = Number(a.0););
    };
}

macro_rules! memory {
    (|$from:ident| $load:expr, |$to:ident, $a:ident| $store:expr) => {
        #[inline(always)]
        unsafe fn load_lanes<S: Simd>($from: *const Self) -> Number<Self, S> {
            // SAFETY: the primitive reads one element of this size for each lane.
            unsafe { $load }
        }

        #[inline(always)]
        unsafe fn store_lanes<S: Simd>($to: *mut Self, $a: Number<Self, S>) {
            // SAFETY: the primitive writes one element of this size for each lane.
            unsafe { $store }
        }
    };
    (whole $($signed:ident)?) => {
        memory!(|from| Number(Reg::load(from.cast())), |to, a| Reg::store(to.cast(), a.0));
    };
    (byte $signed:ident) => {
        memory!(|from| memory!(@$signed S::load_8(from.cast())), |to, a| S::store_8(to.cast(), a.0));
    };
    (pair $signed:ident) => {
        memory!(|from| memory!(@$signed S::load_16(from.cast())), |to, a| S::store_16(to.cast(), a.0));
    };
    (@sar $loaded:expr) => { Self::wrapped::<S>($loaded) };
    (@shr $loaded:expr) => { Number($loaded) };
}

macro_rules! floats {
    ($($name:ident: $reg:ident, $convert:ident, $signed:ident;)*) => {$(
        impl Signed for $name {}

        impl Primitive for $name {
            shared!($name, $reg, $name, Float);
            memory!(whole);

            #[inline(always)]
            fn converted<T: Element, S: Simd>(a: Number<T, S>) -> Number<Self, S> {
                a.$convert()
            }

            functions! {
                Number<Self, S>:
                plus(a, b) = Number(FloatReg::add(a.0, b.0));
                minus(a, b) = Number(FloatReg::sub(a.0, b.0));
                times(a, b) = Number(FloatReg::mul(a.0, b.0));
                over(a, b) = Number(FloatReg::div(a.0, b.0));
                negated(a) = Number(FloatReg::neg(a.0));
                lesser(a, b) = Number(FloatReg::min(a.0, b.0));
                greater(a, b) = Number(FloatReg::max(a.0, b.0));
                // The optimiser folds a comparison of integers, and none of floats.
                where_nan(test, yes, no) = {
                    let bits = Number::<$signed, S>(FloatReg::to_bits(FloatReg::abs(test.0)));
                    bits.gt($name::INFINITY.to_bits() as $signed).select(yes, no)
                };
            }
            functions! {
                Mask<S>:
                equal(a, b) = Mask(FloatReg::eq(a.0, b.0));
                below(a, b) = Mask(FloatReg::lt(a.0, b.0));
                at_most(a, b) = Mask(FloatReg::le(a.0, b.0));
            }
        }
    )*};
}

floats! {
    f32: RegF32, to_f32, i32;
    f64: RegF64, to_f64, i64;
}

macro_rules! integers {
    ($($name:ident as $base:ident: $raw:ident, $reg:ident, $memory:ident, $convert:ident, $below:ident, $right:ident, $right_each:ident;)*) => {$(
        impl Primitive for $name {
            shared!($raw, $reg, $base, Exact);
            memory!($memory $right);

            #[inline(always)]
            fn converted<T: Element, S: Simd>(a: Number<T, S>) -> Number<Self, S> {
                let wide = a.$convert();
                if const { matches!(T::KIND, Kind::Float) && $name::BITS < $raw::BITS } {
                    Number(wide.clamp($name::MIN as $base, $name::MAX as $base).0)
                } else {
                    Self::wrapped(wide.0)
                }
            }

            functions! {
                Number<Self, S>:
                plus(a, b) = Self::wrapped(IntReg::add(a.0, b.0));
                minus(a, b) = Self::wrapped(IntReg::sub(a.0, b.0));
                times(a, b) = Self::wrapped(IntReg::mul(a.0, b.0));
                over(a, b) = a.by_lane(b, #[inline(always)] |a, b| if b == 0 { 0 } else { a.wrapping_div(b) });
                negated(a) = Number::splat(0) - a;
                lesser(a, b) = a.lt(b).select(a, b);
                greater(a, b) = a.gt(b).select(a, b);
                where_nan(_test, _yes, no) = no;
            }
            functions! {
                Mask<S>:
                equal(a, b) = Mask(IntReg::eq(a.0, b.0));
                below(a, b) = Mask(IntReg::$below(a.0, b.0));
                at_most(a, b) = !Self::below(b, a);
            }
        }

        impl Integer for $name {
            const WIDTH: u32 = $name::BITS;
            const ONE: Self = 1;

            #[inline(always)]
            fn low_word(value: Self) -> u32 {
                value as u32
            }

            #[inline(always)]
            fn successor(value: Self) -> Self {
                value.wrapping_add(1)
            }

            functions! {
                Number<Self, S>:
                remainder(a, b) = a.by_lane(b, #[inline(always)] |a, b| if b == 0 { a } else { a.wrapping_rem(b) });
                and(a, b) = Number(IntReg::and(a.0, b.0));
                or(a, b) = Number(IntReg::or(a.0, b.0));
                xor(a, b) = Number(IntReg::xor(a.0, b.0));
                inverted(a) = a ^ Number::splat(!0);
                left(a; count) = Self::wrapped(IntReg::shl(a.0, count));
                right(a; count) = Number(IntReg::$right(a.0, count));
                left_each(a, counts) = Self::wrapped(IntReg::shl_each(a.0, counts.0));
                right_each(a, counts) = Number(IntReg::$right_each(a.0, counts.0));
            }

            #[inline(always)]
            fn wrapped<S: Simd>(lanes: S::$reg) -> Number<Self, S> {
                const SPARE: u32 = $raw::BITS - $name::BITS;
                Number(match const { (SPARE, $name::MIN) } {
                    (0, _) => lanes,
                    (_, 0) => IntReg::and(lanes, Reg::splat($name::MAX as $raw)),
                    _ => IntReg::sar(IntReg::shl(lanes, SPARE), SPARE),
                })
            }
        }
    )*};
}

integers! {
    i8 as i32: u32, RegI32, byte, to_i32, lt_signed, sar, sar_each;
    u8 as i32: u32, RegI32, byte, to_i32, lt_signed, shr, shr_each;
    i16 as i32: u32, RegI32, pair, to_i32, lt_signed, sar, sar_each;
    u16 as i32: u32, RegI32, pair, to_i32, lt_signed, shr, shr_each;
    i32 as i32: u32, RegI32, whole, to_i32, lt_signed, sar, sar_each;
    u32 as u32: u32, RegI32, whole, to_u32, lt_unsigned, shr, shr_each;
    i64 as i64: u64, RegI64, whole, to_i64, lt_signed, sar, sar_each;
    u64 as u64: u64, RegI64, whole, to_u64, lt_unsigned, shr, shr_each;
}

#[cfg(target_pointer_width = "64")]
integers! {
    isize as i64: u64, RegI64, whole, to_i64, lt_signed, sar, sar_each;
    usize as u64: u64, RegI64, whole, to_u64, lt_unsigned, shr, shr_each;
}

#[cfg(target_pointer_width = "32")]
integers! {
    isize as i32: u32, RegI32, whole, to_i32, lt_signed, sar, sar_each;
    usize as u32: u32, RegI32, whole, to_u32, lt_unsigned, shr, shr_each;
}

impl Signed for i8 {}
impl Signed for i16 {}
impl Signed for i32 {}
impl Signed for i64 {}
impl Signed for isize {}
