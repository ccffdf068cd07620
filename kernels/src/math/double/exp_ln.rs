//! The exponential and the logarithm: take out a power of two, then use a polynomial.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use crate::math::series::{WIDE_ROUNDER, polynomial};
use crate::{F64, Mask, Simd, for_each_level};

/// ln 2 in two parts. The first has 40 bits, so its product with an exponent is exact.
pub(super) const LN_2: [f64; 2] = [0.693_147_180_560_117_7, -1.723_944_452_561_483_5e-13];
/// 2046 is two exponents' bias.
const ROUNDER: f64 = WIDE_ROUNDER + 2046.0;
const TWO_TO_52: f64 = 4_503_599_627_370_496.0;

#[inline(always)]
pub(in crate::math) fn exp<S: Simd>(x: F64<S>) -> F64<S> {
    exp_of_sum(x, F64::splat(0.0))
}

/// e to the power `x + tail`, for a `tail` below 2⁻¹⁴.
#[for_each_level]
pub(super) fn exp_of_sum<S: Simd>(x: F64<S>, tail: F64<S>) -> F64<S> {
    // Past these the result is 0 or infinite. In this order, NaN passes through.
    let x = F64::splat(710.0).lesser(F64::splat(-746.0).greater(x));
    let rounded = x * LOG2_E + ROUNDER;
    let count = rounded - ROUNDER;
    let [high, low] = [x - count * LN_2[0], tail - count * LN_2[1]];
    let rest = high + low;
    let bend = rest
        * rest
        * polynomial(
            rest,
            [
                0.500_000_000_000_001_3,
                0.166_666_666_666_664_9,
                0.041_666_666_666_512_19,
                0.008_333_333_333_445_587,
                0.001_388_888_894_763_099_1,
                1.984_126_961_049_554_7e-4,
                2.480_148_945_087_971e-5,
                2.755_749_481_967_855_4e-6,
                2.763_142_168_600_706e-7,
                2.502_872_931_791_936_6e-8,
            ],
        );
    let [line, lost] = exact_sum(F64::splat(1.0), high);

    // Two factors reach the subnormals and infinity, where one exponent would not fit.
    let half = (rounded.raw_bits() >> 1) << 52;
    let other_half = (rounded.raw_bits() << 52) - half;
    (line + (lost + low + bend)) * F64::from_bits(half) * F64::from_bits(other_half)
}

/// The sum and what its rounding lost. `large` is the greater in magnitude, or the sum is exact.
#[inline(always)]
pub(super) fn exact_sum<S: Simd>(large: F64<S>, small: F64<S>) -> [F64<S>; 2] {
    let sum = large + small;
    [sum, large - sum + small]
}

/// Where `x` is anything but a positive normal number.
#[inline(always)]
fn is_unusual<S: Simd>(x: F64<S>) -> Mask<S> {
    !(x.ge(f64::MIN_POSITIVE) & x.lt(f64::INFINITY))
}

/// `[f, count]` such that a positive `x` is `(1 + f) × 2^count`, with `1 + f` between √½ and √2.
#[inline(always)]
pub(super) fn split<S: Simd>(x: F64<S>) -> [F64<S>; 2] {
    let mut bits = x.raw_bits();
    if is_unusual(x).bits() != 0 {
        // A subnormal gets the bits that it would have if exponents went below zero.
        let raised = (x * TWO_TO_52).raw_bits() - (52_u64 << 52);
        bits = x.lt(f64::MIN_POSITIVE).select(raised, bits);
    }
    // The count plus 2048, since few levels can shift or convert a signed 64-bit integer.
    let biased = (bits + ((1_u64 << 63) - FRAC_1_SQRT_2.to_bits())) >> 52;
    let f = F64::from_bits((bits - (biased << 52)) ^ (1_u64 << 63)) - 1.0;
    [f, F64::from_bits(biased | TWO_TO_52.to_bits()) - (TWO_TO_52 + 2048.0)]
}

/// `logarithm` where `x` is positive and finite, and what every logarithm gives elsewhere.
#[inline(always)]
pub(super) fn or_limit<S: Simd>(logarithm: F64<S>, x: F64<S>) -> F64<S> {
    if is_unusual(x).bits() == 0 {
        return logarithm;
    }
    let not_positive = x.eq(0.0).select(F64::splat(f64::NEG_INFINITY), f64::NAN);
    x.gt(0.0).select(x.lt(f64::INFINITY).select(logarithm, x), not_positive)
}

#[for_each_level]
pub(in crate::math) fn ln<S: Simd>(x: F64<S>) -> F64<S> {
    let [f, count] = split(x);
    // ln(1 + f) = 2 atanh(s), arranged so that the exact `f` carries most of the result.
    let s = f / (f + 2.0);
    let square = s * s;
    let tail = square
        * polynomial(
            square,
            [
                0.666_666_666_666_673_6,
                0.399_999_999_994_054,
                0.285_714_287_440_935_3,
                0.222_221_984_218_330_56,
                0.181_835_713_291_376_82,
                0.153_138_877_093_376_65,
                0.147_974_534_205_709_33,
            ],
        );
    let bend = f * 0.5 * f;
    let small = s * (bend + tail) + count * LN_2[1];
    or_limit(count * LN_2[0] + (f - (bend - small)), x)
}
