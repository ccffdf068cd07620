//! The exponential and the logarithm: take out a power of two, then use a polynomial.

use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use super::polynomial;
use crate::{F32, I32, Mask, Simd, helper};

/// ln 2 in two parts. The first has 15 bits, so its product with an exponent is exact.
const LN_2: [f32; 2] = [0.693_145_75, 1.428_606_8e-6];
/// Adding 1.5 × 2²³ rounds to an integer, and leaves it in the low bits.
const ROUNDER: f32 = 12_582_912.0;

#[inline(always)]
fn power_of_two<S: Simd>(exponent: I32<S>) -> F32<S> {
    F32::from_bits((exponent + 127).to_u32() << 23)
}

#[helper]
pub(super) fn exp<S: Simd>(x: F32<S>) -> F32<S> {
    // Past these the result is 0 or infinite. In this order, NaN passes through.
    let x: F32<S> = F32::splat(89.0).min(F32::splat(-104.0).max(x));
    let rounded: F32<S> = x * LOG2_E + ROUNDER;
    let count: F32<S> = rounded - ROUNDER;
    let rest: F32<S> = x - count * LN_2[0] - count * LN_2[1];
    let curve: F32<S> = polynomial(
        rest,
        [0.499_999_94, 0.166_665_21, 0.041_668_28, 0.008_368_690_5, 0.001_381_951_3],
    );
    // Two factors reach the subnormals and infinity, where one exponent would not fit.
    let exponent: I32<S> = (rounded.raw_bits() - ROUNDER.to_bits()).to_i32();
    let half: I32<S> = exponent >> 1;
    (1.0 + (rest + rest * rest * curve)) * power_of_two(half) * power_of_two(exponent - half)
}

#[helper]
pub(super) fn ln<S: Simd>(x: F32<S>) -> F32<S> {
    let subnormal: Mask<S> = x.lt(f32::MIN_POSITIVE);
    let bits: I32<S> = subnormal.select(x * 8_388_608.0, x).raw_bits().to_i32();
    // x = (1 + f) × 2^exponent, with 1 + f between √½ and √2.
    let exponent: I32<S> = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let f: F32<S> = F32::from_bits((bits - (exponent << 23)).to_u32()) - 1.0;
    let count: F32<S> = subnormal.select(exponent - 23, exponent).to_f32();

    // ln(1 + f) = 2 atanh(s), arranged so that the exact `f` carries most of the result.
    let s: F32<S> = f / (f + 2.0);
    let square: F32<S> = s * s;
    let tail: F32<S> = square * polynomial(square, [0.666_667_76, 0.399_775_77, 0.298_710_53]);
    let bend: F32<S> = 0.5 * f * f;
    let small: F32<S> = s * (bend + tail) + count * LN_2[1];
    let result: F32<S> = count * LN_2[0] + (f - (bend - small));

    let not_positive: F32<S> = x.eq(0.0).select(f32::NEG_INFINITY, f32::NAN);
    x.gt(0.0).select(x.lt(f32::INFINITY).select(result, x), not_positive)
}
