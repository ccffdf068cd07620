//! Sine, cosine and tangent: take out whole quarter turns, then use a polynomial on `[-π/4, π/4]`.

use std::f64::consts::FRAC_2_PI;

use super::exp_ln::exact_sum;
use crate::backend::MAX_LANES;
use crate::math::series::{WIDE_ROUNDER, polynomial};
use crate::{F64, Simd, for_each_level};

/// π/2 in four parts. Three have 30 bits, so their products with a count below 2²³ are exact.
const QUARTER_TURN: [f64; 4] = [
    1.570_796_327_665_448_2,
    -8.705_515_692_000_731e-10,
    -3.503_434_396_954_818e-19,
    -1.135_111_860_752_220_2e-28,
];
/// From here up, the four parts are not enough.
const HUGE: f64 = 8_388_608.0;

#[for_each_level]
pub(in crate::math) fn sin_cos<S: Simd>(x: F64<S>) -> (F64<S>, F64<S>) {
    let angle = x.abs();
    let rounded = angle * FRAC_2_PI + WIDE_ROUNDER;
    let count = rounded - WIDE_ROUNDER;
    let [rest, first_loss] = exact_sum(angle - count * QUARTER_TURN[0], count * -QUARTER_TURN[1]);
    let [rest, second_loss] = exact_sum(rest, count * -QUARTER_TURN[2]);
    let tail = first_loss + second_loss - count * QUARTER_TURN[3];

    let square = rest * rest;
    let [bow, loss] = exact_sum(F64::splat(1.0), square * -0.5);
    let sin = rest
        + (rest
            * square
            * polynomial(
                square,
                [
                    -0.166_666_666_666_666_3,
                    0.008_333_333_333_321_92,
                    -1.984_126_982_946_123_2e-4,
                    2.755_731_358_361_452_4e-6,
                    -2.505_074_258_755_634_3e-8,
                    1.589_596_194_788_121e-10,
                ],
            )
            + tail * bow);
    let cos = bow
        + (square
            * square
            * polynomial(
                square,
                [
                    0.041_666_666_666_666_595,
                    -0.001_388_888_888_887_346_1,
                    2.480_158_728_911_981e-5,
                    -2.755_731_425_867_868e-7,
                    2.087_571_170_644_733e-9,
                    -1.135_909_725_770_228_2e-11,
                ],
            )
            + (loss - tail * rest));

    let quarters = rounded.raw_bits();
    let [sin, cos] = (quarters & 1).eq(0).select([sin, cos], [cos, sin]);
    let mut sin = sin.flip_sign(F64::from_bits(quarters << 62)).flip_sign(x);
    let mut cos = cos.flip_sign(F64::from_bits((quarters + 1) << 62));

    let huge = angle.ge(HUGE);
    if huge.bits() != 0 {
        let each = sin_cos_each(huge.select(x, 0.0).to_array());
        sin = huge.select(F64::from_fn(|lane| each[lane].0), sin);
        cos = huge.select(F64::from_fn(|lane| each[lane].1), cos);
    }
    (sin, cos)
}

/// `libm` is plain Rust arithmetic, so its bits don't depend on the platform.
#[cold]
fn sin_cos_each(angles: [f64; MAX_LANES]) -> [(f64, f64); MAX_LANES] {
    angles.map(libm::sincos)
}

#[inline(always)]
pub(in crate::math) fn tan<S: Simd>(x: F64<S>) -> F64<S> {
    let (sin, cos) = sin_cos(x);
    sin / cos
}
