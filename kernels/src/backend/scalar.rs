//! The scalar back end: one lane of Rust's own arithmetic. It is the oracle and the fallback.

use super::{Backend, FloatReg, IntReg, MaskReg, Reg, opaque};
use crate::{Level, Simd};

/// One lane in plain Rust.
#[derive(Clone, Copy, Debug)]
pub struct Scalar;

impl Simd for Scalar {
    const LEVEL: Level = Level::Scalar;
}

impl MaskReg for bool {
    plain! {
        and(a: bool, b: bool) -> bool = a & b;
        or(a: bool, b: bool) -> bool = a | b;
        xor(a: bool, b: bool) -> bool = a ^ b;
        not(a: bool) -> bool = !a;
        bits(a: bool) -> u32 = a.into();
    }
}

macro_rules! registers {
    ($float:ident, $unsigned:ident, $signed:ident) => {
        registers!($float);
        registers!($unsigned);

        impl FloatReg for $float {
            type Bits = $unsigned;
            plain! {
                to_bits(a: Self) -> $unsigned = a.to_bits();
                from_bits(a: $unsigned) -> Self = $float::from_bits(a);
                add(a: Self, b: Self) -> Self = a + b;
                sub(a: Self, b: Self) -> Self = a - b;
                mul(a: Self, b: Self) -> Self = a * b;
                div(a: Self, b: Self) -> Self = a / b;
                sqrt(a: Self) -> Self = a.sqrt();
                floor(a: Self) -> Self = a.floor();
                ceil(a: Self) -> Self = a.ceil();
                trunc(a: Self) -> Self = a.trunc();
                round_ties_even(a: Self) -> Self = a.round_ties_even();
                eq(a: Self, b: Self) -> bool = a == b;
                lt(a: Self, b: Self) -> bool = opaque(a < b);
                le(a: Self, b: Self) -> bool = opaque(a <= b);
            }
        }

        impl IntReg for $unsigned {
            plain! {
                add(a: Self, b: Self) -> Self = a.wrapping_add(b);
                sub(a: Self, b: Self) -> Self = a.wrapping_sub(b);
                and(a: Self, b: Self) -> Self = a & b;
                or(a: Self, b: Self) -> Self = a | b;
                xor(a: Self, b: Self) -> Self = a ^ b;
                shl(a: Self, count: u32) -> Self = a << count;
                shr(a: Self, count: u32) -> Self = a >> count;
                sar(a: Self, count: u32) -> Self = (a as $signed >> count) as Self;
                eq(a: Self, b: Self) -> bool = a == b;
                lt_signed(a: Self, b: Self) -> bool = (a as $signed) < b as $signed;
                lt_unsigned(a: Self, b: Self) -> bool = a < b;
            }
        }
    };
    ($elem:ident) => {
        // SAFETY: a number is an array of one.
        unsafe impl Reg for $elem {
            type Elem = Self;
            type Mask = bool;
            plain! {
                splat(value: Self) -> Self = value;
                select(mask: bool, yes: Self, no: Self) -> Self = if mask { yes } else { no };
            }
        }
    };
}

registers!(f32, u32, i32);
registers!(f64, u64, i64);

impl Backend for Scalar {
    type Doubled = Self;
    type RegMask = bool;
    type RegI32 = u32;
    type RegI64 = u64;
    type RegF32 = f32;
    type RegF64 = f64;

    plain! {
        i32_to_f32(a: u32) -> f32 = a as i32 as f32;
        i32_to_f64(a: u32) -> f64 = (a as i32).into();
        f32_to_f64(a: f32) -> f64 = a.into();
        f64_to_f32(a: f64) -> f32 = a as f32;
        f32_to_i32(a: f32) -> u32 = Self::truncate_f32(a);
        truncate_f32(a: f32) -> u32 = a as i32 as u32;
        truncate_f64(a: f64) -> u32 = a as i32 as u32;
        join(low: u32, high: u32) -> u64 = u64::from(high) << 32 | u64::from(low);
        split(a: u64) -> [u32; 2] = [a as u32, (a >> 32) as u32];
        mul_halves(a: u32, b: u32) -> [u32; 2] = Self::split(u64::from(a) * u64::from(b));
    }

    #[inline(always)]
    unsafe fn load_8(from: *const u8) -> u32 {
        // SAFETY: the caller lets us read one element.
        unsafe { from.read().into() }
    }

    #[inline(always)]
    unsafe fn load_16(from: *const u16) -> u32 {
        // SAFETY: the caller lets us read one element.
        unsafe { from.read_unaligned().into() }
    }

    #[inline(always)]
    unsafe fn store_8(to: *mut u8, a: u32) {
        // SAFETY: the caller lets us write one element.
        unsafe { to.write(a as u8) }
    }

    #[inline(always)]
    unsafe fn store_16(to: *mut u16, a: u32) {
        // SAFETY: the caller lets us write one element.
        unsafe { to.write_unaligned(a as u16) }
    }
}
