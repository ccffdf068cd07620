//! The exponential and the logarithm: take out a power of two, then use a polynomial.

use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use crate::math::series::polynomial;
use crate::{F32, Mask, Simd, for_each_level};

/// ln 2 in two parts. The first has 15 bits, so its product with an exponent is exact.
const LN_2: [f32; 2] = [0.693_145_75, 1.428_606_8e-6];
/// Adding 1.5 × 2²³ rounds to an integer, and leaves it in the low bits. 254 is two exponents' bias.
const ROUNDER: f32 = 12_582_912.0 + 254.0;

/// `x × 2^(rounded - ROUNDER)`. Two factors reach the subnormals and infinity, where one exponent
/// would not fit.
#[inline(always)]
fn scale<S: Simd>(x: F32<S>, rounded: F32<S>) -> F32<S> {
    let half = (rounded.raw_bits() >> 1) << 23;
    x * F32::from_bits(half) * F32::from_bits((rounded.raw_bits() << 23) - half)
}

#[for_each_level]
pub(in crate::math) fn exp<S: Simd>(x: F32<S>) -> F32<S> {
    // Past these the result is 0 or infinite. In this order, NaN passes through.
    let x = F32::splat(89.0).lesser(F32::splat(-104.0).greater(x));
    let rounded = x * LOG2_E + ROUNDER;
    let count = rounded - ROUNDER;
    let rest = x - count * LN_2[0] - count * LN_2[1];
    let curve = polynomial(
        rest,
        [0.499_999_94, 0.166_665_21, 0.041_668_28, 0.008_368_690_5, 0.001_381_951_3],
    );
    scale(1.0 + (rest + rest * rest * curve), rounded)
}

#[for_each_level]
pub(in crate::math) fn exp2<S: Simd>(x: F32<S>) -> F32<S> {
    let x = F32::splat(129.0).lesser(F32::splat(-151.0).greater(x));
    let rounded = x + ROUNDER;
    let rest = x - (rounded - ROUNDER);
    // Most of the slope, 11/16, stays out of the polynomial and so out of its rounding.
    let curve = polynomial(
        rest,
        [
            0.005_647_205_7,
            0.240_226_49,
            0.055_503_286,
            0.009_618_284,
            0.001_339_998_8,
            1.539_471_9e-4,
        ],
    );
    scale(1.0 + (rest * 0.6875 + rest * curve), rounded)
}

/// Where `x` is anything but a positive normal number.
#[inline(always)]
pub(super) fn is_unusual<S: Simd>(x: F32<S>) -> Mask<S> {
    !(x.ge(f32::MIN_POSITIVE) & x.lt(f32::INFINITY))
}

/// `[f, count]` such that a positive `x` is `(1 + f) × 2^count`, with `1 + f` between √½ and √2.
#[inline(always)]
pub(super) fn split<S: Simd>(x: F32<S>) -> [F32<S>; 2] {
    let mut bits = x.raw_bits().to_i32();
    if is_unusual(x).bits() != 0 {
        // A subnormal gets the bits that it would have if exponents went below zero.
        let raised = (x * 8_388_608.0).raw_bits().to_i32() - (23 << 23);
        bits = x.lt(f32::MIN_POSITIVE).select(raised, bits);
    }
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    [F32::from_bits((bits - (exponent << 23)).to_u32()) - 1.0, exponent.to_f32()]
}

/// `logarithm` where `x` is positive and finite, and what every logarithm gives elsewhere.
#[inline(always)]
pub(super) fn or_limit<S: Simd>(logarithm: F32<S>, x: F32<S>) -> F32<S> {
    if is_unusual(x).bits() == 0 {
        return logarithm;
    }
    let not_positive = x.eq(0.0).select(F32::splat(f32::NEG_INFINITY), f32::NAN);
    x.gt(0.0).select(x.lt(f32::INFINITY).select(logarithm, x), not_positive)
}

#[for_each_level]
pub(in crate::math) fn ln<S: Simd>(x: F32<S>) -> F32<S> {
    let [f, count] = split(x);
    // ln(1 + f) = 2 atanh(s), arranged so that the exact `f` carries most of the result.
    let s = f / (f + 2.0);
    let square = s * s;
    let tail = square * polynomial(square, [0.666_667_76, 0.399_775_77, 0.298_710_53]);
    let bend = f * 0.5 * f;
    let small = s * (bend + tail) + count * LN_2[1];
    or_limit(count * LN_2[0] + (f - (bend - small)), x)
}
