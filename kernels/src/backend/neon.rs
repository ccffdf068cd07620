//! The NEON back end: four lanes. Its registers are in `portable`.

use std::arch::aarch64::*;

use bytemuck::cast;
use wide::{f32x4, f64x2, u32x4, u64x2};

use super::pair::Pair;
use super::{Backend, Reg};
use crate::{Level, Simd};

#[derive(Clone, Copy, Debug)]
pub struct Neon;

impl Simd for Neon {
    const LEVEL: Level = Level::Neon;
}

impl Backend for Neon {
    type Doubled = crate::backend::twice::Twice<Self>;
    type RegMask = u32x4;
    type RegI32 = u32x4;
    type RegI64 = Pair<u64x2>;
    type RegF32 = f32x4;
    type RegF64 = Pair<f64x2>;

    intrinsics! {
        i32_to_f32(a: u32x4) -> f32x4 = cast(vcvtq_f32_s32(cast(a)));
        i32_to_f64(a: u32x4) -> Pair<f64x2> = Pair(
            cast(vcvtq_f64_s64(vmovl_s32(vget_low_s32(cast(a))))),
            cast(vcvtq_f64_s64(vmovl_high_s32(cast(a)))),
        );
        f32_to_f64(a: f32x4) -> Pair<f64x2> =
            Pair(cast(vcvt_f64_f32(vget_low_f32(cast(a)))), cast(vcvt_high_f64_f32(cast(a))));
        f64_to_f32(a: Pair<f64x2>) -> f32x4 = cast(vcvt_high_f32_f64(vcvt_f32_f64(cast(a.0)), cast(a.1)));
        f32_to_i32(a: f32x4) -> u32x4 = Self::truncate_f32(a);
        truncate_f32(a: f32x4) -> u32x4 = cast(vcvtq_s32_f32(cast(a)));
        truncate_f64(a: Pair<f64x2>) -> u32x4 =
            cast(vmovn_high_s64(vmovn_s64(vcvtq_s64_f64(cast(a.0))), vcvtq_s64_f64(cast(a.1))));
        join(low: u32x4, high: u32x4) -> Pair<u64x2> =
            Pair(cast(vzip1q_u32(cast(low), cast(high))), cast(vzip2q_u32(cast(low), cast(high))));
        split(a: Pair<u64x2>) -> [u32x4; 2] =
            [cast(vuzp1q_u32(cast(a.0), cast(a.1))), cast(vuzp2q_u32(cast(a.0), cast(a.1)))];
        mul_halves(a: u32x4, b: u32x4) -> [u32x4; 2] = Self::split(Pair(
            cast(vmull_u32(vget_low_u32(cast(a)), vget_low_u32(cast(b)))),
            cast(vmull_high_u32(cast(a), cast(b))),
        ));
        mul_wide_signed(a: u32x4, b: u32x4) -> Pair<u64x2> = Pair(
            cast(vmull_s32(vget_low_s32(cast(a)), vget_low_s32(cast(b)))),
            cast(vmull_high_s32(cast(a), cast(b))),
        );
    }

    #[inline(always)]
    unsafe fn load_8(from: *const u8) -> u32x4 {
        // SAFETY: the level invariant; the caller lets us read four bytes.
        unsafe {
            let bytes: uint8x8_t = vcreate_u8(from.cast::<u32>().read_unaligned().into());
            cast(vmovl_u16(vget_low_u16(vmovl_u8(bytes))))
        }
    }

    #[inline(always)]
    unsafe fn load_16(from: *const u16) -> u32x4 {
        // SAFETY: the level invariant; the caller lets us read eight bytes.
        unsafe { cast(vmovl_u16(from.cast::<uint16x4_t>().read_unaligned())) }
    }

    #[inline(always)]
    unsafe fn store_8(to: *mut u8, a: u32x4) {
        // SAFETY: the level invariant; the caller lets us write four bytes.
        unsafe {
            let halves: uint16x4_t = vmovn_u32(cast(a));
            let bytes: uint32x2_t = cast(vmovn_u16(vcombine_u16(halves, halves)));
            to.cast::<u32>().write_unaligned(vget_lane_u32::<0>(bytes));
        }
    }

    #[inline(always)]
    unsafe fn store_16(to: *mut u16, a: u32x4) {
        // SAFETY: the level invariant; the caller lets us write eight bytes.
        unsafe { to.cast::<uint16x4_t>().write_unaligned(vmovn_u32(cast(a))) }
    }

    #[inline(always)]
    unsafe fn load_words<const K: usize>(rows: *const u32, stride: usize) -> [u32x4; 4] {
        // SAFETY: the level invariant; the caller lets us read `K` words of four rows, which touch
        // unless `K` is 4.
        unsafe {
            match K {
                2 => {
                    let uint32x4x2_t(x, y): uint32x4x2_t = vld2q_u32(rows);
                    cast([x, y, x, x])
                }
                3 => {
                    let uint32x4x3_t(x, y, z): uint32x4x3_t = vld3q_u32(rows);
                    cast([x, y, z, x])
                }
                _ => u32x4::transpose(super::build(
                    #[inline(always)]
                    |row: usize| Reg::load(rows.add(row * stride)),
                )),
            }
        }
    }

    #[inline(always)]
    unsafe fn store_words<const K: usize>(rows: *mut u32, stride: usize, words: [u32x4; 4]) {
        let [x, y, z, _]: [uint32x4_t; 4] = cast(words);
        // SAFETY: the level invariant; the caller lets us write `K` words of four rows, which touch
        // unless `K` is 4.
        unsafe {
            match K {
                2 => vst2q_u32(rows, uint32x4x2_t(x, y)),
                3 => vst3q_u32(rows, uint32x4x3_t(x, y, z)),
                _ => {
                    for (row, words) in u32x4::transpose(words).into_iter().enumerate() {
                        Reg::store(rows.add(row * stride), words);
                    }
                }
            }
        }
    }
}
