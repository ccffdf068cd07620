//! The WebAssembly SIMD back end: four lanes. Its registers are in `portable`.

use std::arch::wasm32 as wasm;
use std::arch::wasm32::v128;

use bytemuck::cast;
use wide::{f32x4, f64x2, u32x4, u64x2};

use super::Backend;
use super::pair::Pair;
use crate::{Level, Simd};

#[derive(Clone, Copy, Debug)]
pub struct Simd128;

impl Simd for Simd128 {
    const LEVEL: Level = Level::Simd128;
}

plain! {
    high_half(a: v128) -> v128 = wasm::u64x2_shuffle::<1, 1>(a, a);
    low_halves(a: v128, b: v128) -> v128 = wasm::u64x2_shuffle::<0, 2>(a, b);
}

impl Backend for Simd128 {
    type Doubled = crate::backend::twice::Twice<Self>;
    type RegMask = u32x4;
    type RegI32 = u32x4;
    type RegI64 = Pair<u64x2>;
    type RegF32 = f32x4;
    type RegF64 = Pair<f64x2>;

    plain! {
        i32_to_f32(a: u32x4) -> f32x4 = cast(wasm::f32x4_convert_i32x4(cast(a)));
        i32_to_f64(a: u32x4) -> Pair<f64x2> = Pair(
            cast(wasm::f64x2_convert_low_i32x4(cast(a))),
            cast(wasm::f64x2_convert_low_i32x4(high_half(cast(a)))),
        );
        f32_to_f64(a: f32x4) -> Pair<f64x2> = Pair(
            cast(wasm::f64x2_promote_low_f32x4(cast(a))),
            cast(wasm::f64x2_promote_low_f32x4(high_half(cast(a)))),
        );
        f64_to_f32(a: Pair<f64x2>) -> f32x4 =
            cast(low_halves(wasm::f32x4_demote_f64x2_zero(cast(a.0)), wasm::f32x4_demote_f64x2_zero(cast(a.1))));
        f32_to_i32(a: f32x4) -> u32x4 = Self::truncate_f32(a);
        truncate_f32(a: f32x4) -> u32x4 = cast(wasm::i32x4_trunc_sat_f32x4(cast(a)));
        truncate_f64(a: Pair<f64x2>) -> u32x4 =
            cast(low_halves(wasm::i32x4_trunc_sat_f64x2_zero(cast(a.0)), wasm::i32x4_trunc_sat_f64x2_zero(cast(a.1))));
        join(low: u32x4, high: u32x4) -> Pair<u64x2> = Pair(
            cast(wasm::u32x4_shuffle::<0, 4, 1, 5>(cast(low), cast(high))),
            cast(wasm::u32x4_shuffle::<2, 6, 3, 7>(cast(low), cast(high))),
        );
        split(a: Pair<u64x2>) -> [u32x4; 2] = [
            cast(wasm::u32x4_shuffle::<0, 2, 4, 6>(cast(a.0), cast(a.1))),
            cast(wasm::u32x4_shuffle::<1, 3, 5, 7>(cast(a.0), cast(a.1))),
        ];
        mul_halves(a: u32x4, b: u32x4) -> [u32x4; 2] = Self::split(Pair(
            cast(wasm::u64x2_extmul_low_u32x4(cast(a), cast(b))),
            cast(wasm::u64x2_extmul_high_u32x4(cast(a), cast(b))),
        ));
        mul_wide_signed(a: u32x4, b: u32x4) -> Pair<u64x2> = Pair(
            cast(wasm::i64x2_extmul_low_i32x4(cast(a), cast(b))),
            cast(wasm::i64x2_extmul_high_i32x4(cast(a), cast(b))),
        );
    }

    #[inline(always)]
    unsafe fn load_8(from: *const u8) -> u32x4 {
        // SAFETY: the caller lets us read four bytes.
        let bytes: v128 = unsafe { wasm::v128_load32_zero(from.cast()) };
        cast(wasm::u32x4_extend_low_u16x8(wasm::u16x8_extend_low_u8x16(bytes)))
    }

    #[inline(always)]
    unsafe fn load_16(from: *const u16) -> u32x4 {
        // SAFETY: the caller lets us read eight bytes.
        cast(unsafe { wasm::u32x4_load_extend_u16x4(from) })
    }

    #[inline(always)]
    unsafe fn store_8(to: *mut u8, a: u32x4) {
        let bytes: v128 = wasm::u8x16_swizzle(cast(a), wasm::u32x4_splat(0x0c08_0400));
        // SAFETY: the caller lets us write four bytes.
        unsafe { wasm::v128_store32_lane::<0>(bytes, to.cast()) }
    }

    #[inline(always)]
    unsafe fn store_16(to: *mut u16, a: u32x4) {
        let halves: v128 = wasm::u16x8_shuffle::<0, 2, 4, 6, 0, 2, 4, 6>(cast(a), cast(a));
        // SAFETY: the caller lets us write eight bytes.
        unsafe { wasm::v128_store64_lane::<0>(halves, to.cast()) }
    }
}
