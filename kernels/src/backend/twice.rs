//! A level with two registers for each value. Where every operation waits for the one before, the processor then
//! has two chains to work on.

use std::marker::PhantomData;

use super::{Backend, FloatReg, IntReg, MaskReg, Reg};
use crate::{Level, Simd};

/// Twice the lanes of `S`, which has at most eight. Only `S` names it, so the level invariant holds for it too.
#[derive(Clone, Copy, Debug)]
pub struct Twice<S>(PhantomData<S>);

impl<S: Simd> Simd for Twice<S> {
    const LEVEL: Level = S::LEVEL;
    const LANES: usize = {
        assert!(2 * S::LANES <= super::MAX_LANES);
        2 * S::LANES
    };
}

/// The first half of the lanes, and the second.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Two<R, S>(R, R, PhantomData<S>);

/// Functions that go to each half. What follows a `;` goes to both as it is.
macro_rules! halves {
    ($owner:ty, $output:ty: $($name:ident($($arg:ident: $ty:ty),* $(; $count:ident)?)),*) => {$(
        #[inline(always)]
        fn $name($($arg: $ty,)* $($count: u32)?) -> $output {
            Two(<$owner>::$name($($arg.0,)* $($count)?), <$owner>::$name($($arg.1,)* $($count)?), PhantomData)
        }
    )*};
    ($output:ty: $($name:ident($($arg:ident),* $(; $count:ident)?)),*) => {
        halves!(R, $output: $($name($($arg: Self),* $(; $count)?)),*);
    };
}

impl<R: MaskReg, S: Simd> MaskReg for Two<R, S> {
    halves!(Self: and(a, b), or(a, b), xor(a, b), not(a), settled(a));
    plain! {
        bits(a: Self) -> u32 = R::bits(a.0) | R::bits(a.1) << S::LANES;
        any(a: Self) -> bool = R::any(R::or(a.0, a.1));
    }
}

// SAFETY: `repr(C)` puts one array of lanes after the other, and each has at most eight.
unsafe impl<R: Reg, S: Simd> Reg for Two<R, S> {
    type Elem = R::Elem;
    type Mask = Two<R::Mask, S>;

    halves!(R, Self: select(mask: Self::Mask, yes: Self, no: Self));
    plain! {
        splat(value: R::Elem) -> Self = Two(R::splat(value), R::splat(value), PhantomData);
    }
}

impl<R: FloatReg, S: Simd> FloatReg for Two<R, S> {
    type Bits = Two<R::Bits, S>;

    halves!(Self::Bits: to_bits(a));
    halves!(R, Self: from_bits(a: Self::Bits));
    halves!(Self: add(a, b), sub(a, b), mul(a, b), div(a, b), min(a, b), max(a, b), sqrt(a));
    halves!(Self: floor(a), ceil(a), trunc(a), round_ties_even(a));
    halves!(Self::Mask: eq(a, b), lt(a, b), le(a, b));
}

impl<R: IntReg, S: Simd> IntReg for Two<R, S> {
    halves!(Self: add(a, b), sub(a, b), mul(a, b), and(a, b), or(a, b), xor(a, b));
    halves!(Self: shl(a; count), shr(a; count), sar(a; count), shl_each(a, b), shr_each(a, b), sar_each(a, b));
    halves!(Self::Mask: eq(a, b), lt_signed(a, b), lt_unsigned(a, b));
}

#[inline(always)]
fn joined<R: Copy, S, const N: usize>(first: [R; N], second: [R; N]) -> [Two<R, S>; N] {
    super::build(
        #[inline(always)]
        |index| Two(first[index], second[index], PhantomData),
    )
}

macro_rules! memory {
    ($($load:ident $store:ident: $elem:ty, $reg:ident;)*) => {$(
        #[inline(always)]
        unsafe fn $load(from: *const $elem) -> Self::$reg {
            // SAFETY: the same contract, for each half.
            unsafe { Two(S::$load(from), S::$load(from.add(S::LANES)), PhantomData) }
        }

        #[inline(always)]
        unsafe fn $store(to: *mut $elem, a: Self::$reg) {
            // SAFETY: the same contract, for each half.
            unsafe {
                S::$store(to, a.0);
                S::$store(to.add(S::LANES), a.1);
            }
        }
    )*};
}

impl<S: Simd> Backend for Twice<S> {
    type Doubled = Self;
    type RegMask = Two<S::RegMask, S>;
    type RegI32 = Two<S::RegI32, S>;
    type RegI64 = Two<S::RegI64, S>;
    type RegF32 = Two<S::RegF32, S>;
    type RegF64 = Two<S::RegF64, S>;

    halves!(S, Self::RegF32: i32_to_f32(a: Self::RegI32), f64_to_f32(a: Self::RegF64));
    halves!(S, Self::RegF64: i32_to_f64(a: Self::RegI32), f32_to_f64(a: Self::RegF32));
    halves!(S, Self::RegI32: f32_to_i32(a: Self::RegF32), truncate_f32(a: Self::RegF32), truncate_f64(a: Self::RegF64));
    halves!(S, Self::RegI64: join(low: Self::RegI32, high: Self::RegI32), mul_wide_signed(a: Self::RegI32, b: Self::RegI32));
    plain! {
        split(a: Self::RegI64) -> [Self::RegI32; 2] = joined(S::split(a.0), S::split(a.1));
        mul_halves(a: Self::RegI32, b: Self::RegI32) -> [Self::RegI32; 2] = joined(S::mul_halves(a.0, b.0), S::mul_halves(a.1, b.1));
    }
    memory! {
        load_8 store_8: u8, RegI32;
        load_16 store_16: u16, RegI32;
        load_f16 store_f16: u16, RegF32;
    }

    #[inline(always)]
    unsafe fn load_words<const K: usize>(rows: *const u32, stride: usize) -> [Self::RegI32; 4] {
        // SAFETY: the same contract, for each half.
        unsafe {
            joined(
                S::load_words::<K>(rows, stride),
                S::load_words::<K>(rows.add(S::LANES * stride), stride),
            )
        }
    }

    #[inline(always)]
    unsafe fn store_words<const K: usize>(
        rows: *mut u32,
        stride: usize,
        [a, b, c, d]: [Self::RegI32; 4],
    ) {
        // SAFETY: the same contract, for each half.
        unsafe {
            S::store_words::<K>(rows, stride, [a.0, b.0, c.0, d.0]);
            S::store_words::<K>(rows.add(S::LANES * stride), stride, [a.1, b.1, c.1, d.1]);
        }
    }
}
