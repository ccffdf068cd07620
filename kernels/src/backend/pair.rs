//! 64-bit lanes as two registers, so that a level has one lane count and one kind of mask.

use super::{FloatReg, IntReg, Reg};

/// The mask of one register of 64-bit lanes.
pub trait HalfMask: Copy {
    /// The level's mask.
    type Full: Copy;
    fn join(low: Self, high: Self) -> Self::Full;
    fn split(mask: Self::Full) -> [Self; 2];
}

/// The first half of the lanes, and the second.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<R>(pub(super) R, pub(super) R);

macro_rules! on_both {
    ($($name:ident($($arg:ident),*)),*) => {$(
        #[inline(always)]
        fn $name($($arg: Self),*) -> Self {
            Pair(R::$name($($arg.0),*), R::$name($($arg.1),*))
        }
    )*};
}

macro_rules! compare_both {
    ($($name:ident),*) => {$(
        #[inline(always)]
        fn $name(a: Self, b: Self) -> Self::Mask {
            HalfMask::join(R::$name(a.0, b.0), R::$name(a.1, b.1))
        }
    )*};
}

macro_rules! shift_both {
    ($($name:ident),*) => {$(
        #[inline(always)]
        fn $name(a: Self, count: u32) -> Self {
            Pair(R::$name(a.0, count), R::$name(a.1, count))
        }
    )*};
}

// SAFETY: `repr(C)` puts one array of lanes after the other, and no register holds more than eight
// 64-bit lanes.
unsafe impl<R: Reg<Mask: HalfMask>> Reg for Pair<R> {
    type Elem = R::Elem;
    type Mask = <R::Mask as HalfMask>::Full;

    #[inline(always)]
    fn splat(value: R::Elem) -> Self {
        Pair(R::splat(value), R::splat(value))
    }

    #[inline(always)]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        let [low, high]: [R::Mask; 2] = HalfMask::split(mask);
        Pair(R::select(low, yes.0, no.0), R::select(high, yes.1, no.1))
    }
}

impl<R: FloatReg<Mask: HalfMask>> FloatReg for Pair<R> {
    type Bits = Pair<R::Bits>;

    #[inline(always)]
    fn to_bits(a: Self) -> Self::Bits {
        Pair(R::to_bits(a.0), R::to_bits(a.1))
    }

    #[inline(always)]
    fn from_bits(a: Self::Bits) -> Self {
        Pair(R::from_bits(a.0), R::from_bits(a.1))
    }

    on_both!(add(a, b), sub(a, b), mul(a, b), div(a, b), min(a, b), max(a, b), sqrt(a));
    on_both!(floor(a), ceil(a), trunc(a), round_ties_even(a));
    compare_both!(eq, lt, le);
}

impl<R: IntReg<Mask: HalfMask>> IntReg for Pair<R> {
    on_both!(add(a, b), sub(a, b), mul(a, b), and(a, b), or(a, b), xor(a, b));
    on_both!(shl_each(a, b), shr_each(a, b), sar_each(a, b));
    shift_both!(shl, shr, sar);
    compare_both!(eq, lt_signed, lt_unsigned);
}
