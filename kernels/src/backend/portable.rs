//! The 128-bit registers of NEON and WebAssembly, on `wide`. Their features are fixed when the
//! crate is compiled, so no operation here needs detection.

#[cfg(neon_level)]
use std::arch::aarch64::{vaddvq_u32, vgetq_lane_u64, vpmaxq_u32};

use bytemuck::cast;
use wide::{f32x4, f64x2, i32x4, i64x2, u32x4, u64x2};

use super::pair::{HalfMask, Pair};
use super::{Backend, FloatReg, IntReg, MaskReg, Reg};

#[cfg(neon_level)]
type Level = super::Neon;
#[cfg(wasm_level)]
type Level = super::Simd128;

/// As [`super::opaque`], for a mask.
#[inline(always)]
fn opaque(mask: u32x4) -> u32x4 {
    #[cfg(neon_level)]
    let mask: u32x4 = {
        let mut lanes: std::arch::aarch64::uint32x4_t = cast(mask);
        // SAFETY: the assembly is only a comment.
        unsafe {
            std::arch::asm!("/* {0:v} */", inout(vreg) lanes, options(pure, nomem, nostack, preserves_flags))
        };
        cast(lanes)
    };
    mask
}

impl MaskReg for u32x4 {
    plain! {
        and(a: Self, b: Self) -> Self = a & b;
        or(a: Self, b: Self) -> Self = a | b;
        xor(a: Self, b: Self) -> Self = a ^ b;
        not(a: Self) -> Self = !a;
        settled(a: Self) -> Self = opaque(a);
    }

    #[cfg(wasm_level)]
    plain! {
        bits(a: Self) -> u32 = a.to_bitmask();
    }

    // NEON has no instruction for either. A lane is all ones or all zeros, so neither need look for its sign.
    #[cfg(neon_level)]
    intrinsics! {
        bits(a: Self) -> u32 = vaddvq_u32(cast(a & u32x4::from([1, 2, 4, 8])));
        any(a: Self) -> bool = vgetq_lane_u64::<0>(cast(vpmaxq_u32(cast(a), cast(a)))) != 0;
    }
}

impl HalfMask for u64x2 {
    type Full = u32x4;
    plain! {
        join(low: Self, high: Self) -> u32x4 = Level::split(Pair(low, high))[0];
        split(mask: u32x4) -> [Self; 2] = {
            let Pair(low, high): Pair<Self> = Level::join(mask, mask);
            [low, high]
        };
    }
}

macro_rules! registers {
    ($float:ident: $float_elem:ty, $unsigned:ident: $unsigned_elem:ty, $signed:ident) => {
        registers!($float: $float_elem, $unsigned);
        registers!($unsigned: $unsigned_elem, $unsigned);

        impl FloatReg for $float {
            type Bits = $unsigned;
            plain! {
                to_bits(a: Self) -> $unsigned = cast(a);
                from_bits(a: $unsigned) -> Self = cast(a);
                add(a: Self, b: Self) -> Self = a + b;
                sub(a: Self, b: Self) -> Self = a - b;
                mul(a: Self, b: Self) -> Self = a * b;
                div(a: Self, b: Self) -> Self = a / b;
                sqrt(a: Self) -> Self = a.sqrt();
                floor(a: Self) -> Self = a.floor();
                ceil(a: Self) -> Self = a.ceil();
                trunc(a: Self) -> Self = a.trunc();
                round_ties_even(a: Self) -> Self = a.round_ties_even();
                eq(a: Self, b: Self) -> $unsigned = cast(a.simd_eq(b));
                lt(a: Self, b: Self) -> $unsigned = cast(opaque(cast(a.simd_lt(b))));
                le(a: Self, b: Self) -> $unsigned = cast(opaque(cast(a.simd_le(b))));
            }
        }

        impl IntReg for $unsigned {
            plain! {
                add(a: Self, b: Self) -> Self = a + b;
                sub(a: Self, b: Self) -> Self = a - b;
                mul(a: Self, b: Self) -> Self = a * b;
                and(a: Self, b: Self) -> Self = a & b;
                or(a: Self, b: Self) -> Self = a | b;
                xor(a: Self, b: Self) -> Self = a ^ b;
                shl(a: Self, count: u32) -> Self = a << count;
                shr(a: Self, count: u32) -> Self = a >> count;
                sar(a: Self, count: u32) -> Self = cast(cast::<Self, $signed>(a) >> count);
                shl_each(a: Self, counts: Self) -> Self = a << counts;
                shr_each(a: Self, counts: Self) -> Self = a >> counts;
                eq(a: Self, b: Self) -> Self = a.simd_eq(b);
                lt_signed(a: Self, b: Self) -> Self = cast(cast::<Self, $signed>(a).simd_lt(cast::<Self, $signed>(b)));
                lt_unsigned(a: Self, b: Self) -> Self = a.simd_lt(b);
            }
        }
    };
    ($name:ident: $elem:ty, $mask:ty) => {
        // SAFETY: `wide` lays the type out as an array of at most four elements, and it is `Pod`.
        unsafe impl Reg for $name {
            type Elem = $elem;
            type Mask = $mask;
            plain! {
                splat(value: $elem) -> Self = $name::splat(value);
                select(mask: $mask, yes: Self, no: Self) -> Self = cast::<$mask, Self>(mask).select(yes, no);
            }
        }
    };
}

registers!(f32x4: f32, u32x4: u32, i32x4);
registers!(f64x2: f64, u64x2: u64, i64x2);
