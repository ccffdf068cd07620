//! Sine, cosine and tangent: take out whole quarter turns, then use a polynomial on `[-π/4, π/4]`.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use crate::backend::MAX_LANES;
use crate::math::series::{WIDE_ROUNDER, polynomial};
use crate::{F32, F64, Mask, Simd, U32, for_each_level};

/// π/2 in two parts. The first has 30 bits, so its product with a count below 2²³ is exact.
const QUARTER_TURN: [f64; 2] = [1.570_796_325_802_803, 9.920_935_796_805_404e-10];
/// From here up, the two parts are not enough. Every `f32` here is an integer.
const HUGE: f32 = 8_388_608.0;

/// The nearest count of quarter turns (modulo 4) to an angle that is not negative, and the rest.
#[inline(always)]
fn reduce<S: Simd>(angle: F32<S>) -> (U32<S>, F32<S>) {
    let wide: F64<S> = angle.to_f64();
    let rounded: F64<S> = wide * FRAC_2_PI + WIDE_ROUNDER;
    let count: F64<S> = rounded - WIDE_ROUNDER;
    let mut quarters: U32<S> = rounded.raw_bits().to_u32();
    let mut rest: F32<S> = (wide - count * QUARTER_TURN[0] - count * QUARTER_TURN[1]).to_f32();

    let huge: Mask<S> = angle.ge(HUGE);
    if huge.bits() != 0 {
        let exact: [(u32, f32); MAX_LANES] = reduce_each(angle.to_array());
        quarters = huge.select(
            U32::from_fn(
                #[inline(always)]
                |lane: usize| exact[lane].0,
            ),
            quarters,
        );
        rest = huge.select(
            F32::from_fn(
                #[inline(always)]
                |lane: usize| exact[lane].1,
            ),
            rest,
        );
    }
    (quarters, rest)
}

#[for_each_level]
pub(in crate::math) fn sin_cos<S: Simd>(x: F32<S>) -> (F32<S>, F32<S>) {
    let (quarters, rest) = reduce(x.abs());
    let square: F32<S> = rest * rest;
    let sin: F32<S> =
        rest + rest * square * polynomial(square, [-0.166_666_55, 0.008_332_191, -0.000_195_186]);
    let cos: F32<S> =
        1.0 + square * polynomial(square, [-0.5, 0.041_666_646, -0.001_388_730_1, 2.443_066_1e-5]);

    let [sin, cos]: [F32<S>; 2] = (quarters & 1).eq(0).select([sin, cos], [cos, sin]);
    (
        sin.flip_sign(F32::from_bits(quarters << 30)).flip_sign(x),
        cos.flip_sign(F32::from_bits((quarters + 1) << 30)),
    )
}

#[for_each_level]
pub(in crate::math) fn tan<S: Simd>(x: F32<S>) -> F32<S> {
    let (quarters, rest) = reduce(x.abs());
    let square = rest * rest;
    let tan = rest
        + rest
            * square
            * polynomial(
                square,
                [
                    0.333_333_5,
                    0.133_326_83,
                    0.054_057_684,
                    0.021_293_577,
                    0.010_806_912,
                    1.252_633e-4,
                    0.004_359_116_3,
                ],
            );
    (quarters & 1).eq(0).select(tan, -1.0 / tan).flip_sign(x)
}

#[cold]
fn reduce_each(angles: [f32; MAX_LANES]) -> [(u32, f32); MAX_LANES] {
    angles.map(reduce_huge)
}

/// The quarter turns (modulo 4) and the rest of a huge angle, by the method of Payne and Hanek.
fn reduce_huge(angle: f32) -> (u32, f32) {
    /// ⌊2²³⁰ × 2/π⌋, high part first.
    const BITS: [u128; 2] =
        [0x28_be60_db93_9105_4a7f_09d5_f47d, 0x4d37_7036_d8a5_664f_10e4_107f_9458_eaf7];
    if !(HUGE..f32::INFINITY).contains(&angle) {
        return (0, f32::NAN);
    }
    // The angle is `mantissa × 2^exponent`. Bits of 2/π above the window only add whole turns.
    let mantissa: u128 = (angle.to_bits() & 0x7f_ffff | 0x80_0000).into();
    let exponent: u32 = (angle.to_bits() >> 23) - 150;
    let shift: u32 = 104 - exponent;
    let window: u128 = BITS[0].unbounded_shl(128 - shift) | BITS[1] >> shift;
    // Two bits of quarter turns, and 126 of fraction.
    let quarters: u128 = mantissa.wrapping_mul(window);
    let nearest: u32 = (quarters.wrapping_add(1 << 125) >> 126) as u32;
    let fraction: f64 = (quarters >> 62) as i64 as f64 / 18_446_744_073_709_551_616.0;
    (nearest, (fraction * FRAC_PI_2) as f32)
}
