//! Powers, roots and logarithms. They carry a logarithm as the sum of two floats, since a power
//! magnifies its error up to 700 times.

use super::exp_ln::{LN_2, exact_sum, exp_of_sum, or_limit, split};
use crate::math::series::{leading, polynomial};
use crate::{F64, Simd, for_each_level};

/// The logarithm of a positive finite number to 63 bits, as a part of 26 bits and the rest.
#[for_each_level]
fn long_ln<S: Simd>(x: F64<S>) -> [F64<S>; 2] {
    let [f, count] = split(x);
    // ln(1 + f) = 2 atanh(s) + 2 atanh(d), where `s` is short enough to have an exact cube.
    let s = leading(f / (f + 2.0), 17);
    let f_high = leading(f, 36);
    let d = (f - (s + s) - s * f_high - s * (f - f_high)) / (f + 2.0 - s * f);

    let square = s * s;
    let cubes = square * (s + s);
    let third = leading(cubes * (1.0_f64 / 3.0), 50);
    let least_terms = (cubes - third * 3.0 + d * d * (d + d)) * (1.0_f64 / 3.0) + (d + d);
    let tail = square
        * square
        * s
        * polynomial(
            square,
            [
                0.399_999_999_999_999_74,
                0.285_714_285_714_466_7,
                0.222_222_222_172_199_92,
                0.181_818_189_036_193_35,
                0.153_845_548_818_221_96,
                0.133_363_854_817_733_14,
                0.116_735_742_985_834_75,
                0.119_984_395_270_463_49,
            ],
        );

    let [sum, first_loss] = exact_sum(s + s, third);
    let [sum, second_loss] = exact_sum(count * LN_2[0], sum);
    let small = first_loss + second_loss + count * LN_2[1] + least_terms;
    let high = leading(sum + (tail + small), 26);
    [high, sum - high + tail + small]
}

/// The natural logarithm times a factor, which is given as a part of 26 bits and the rest.
#[inline(always)]
fn scaled_ln<S: Simd>(x: F64<S>, factor: [f64; 2]) -> F64<S> {
    let [high, low] = long_ln(x);
    or_limit(high * factor[0] + (low * factor[0] + (high + low) * factor[1]), x)
}

#[for_each_level]
pub(in crate::math) fn log2<S: Simd>(x: F64<S>) -> F64<S> {
    scaled_ln(x, [1.442_695_051_431_655_9, -1.054_269_247_642_913_8e-8])
}

#[for_each_level]
pub(in crate::math) fn log10<S: Simd>(x: F64<S>) -> F64<S> {
    scaled_ln(x, [0.434_294_484_555_721_3, -2.652_469_455_307_855_3e-9])
}

/// e to the power `(high + low) × n`, where `high` has 26 bits.
#[inline(always)]
fn exp_of_product<S: Simd>([high, low]: [F64<S>; 2], n: F64<S>) -> F64<S> {
    let n_high = leading(n, 26);
    let product = high * n_high;
    let tail = high * (n - n_high) + low * n;
    exp_of_sum(product, product.abs().lt(750.0).select(tail, 0.0))
}

#[for_each_level]
pub(in crate::math) fn exp2<S: Simd>(x: F64<S>) -> F64<S> {
    let high = leading(F64::splat(LN_2[0]), 26);
    // Dropping low bits could turn a NaN into an infinity.
    x.is_nan().select(x, exp_of_product([high, F64::splat(LN_2[0]) - high + LN_2[1]], x))
}

/// `x` to the power `n`, where `x` is positive and finite and `n` is not NaN.
#[inline(always)]
pub(in crate::math) fn positive_power<S: Simd>(x: F64<S>, n: F64<S>) -> F64<S> {
    exp_of_product(long_ln(x), n)
}

#[for_each_level]
pub(in crate::math) fn cbrt<S: Simd>(x: F64<S>) -> F64<S> {
    let [high, low] = long_ln(x.abs());
    let third = leading(high * (1.0_f64 / 3.0), 50);
    let root = exp_of_sum(third, (high - third * 3.0 + low) * (1.0_f64 / 3.0));
    (x.is_finite() & x.ne(0.0)).select(root.flip_sign(x), x)
}

#[for_each_level]
pub(in crate::math) fn hypot<S: Simd>(x: F64<S>, y: F64<S>) -> F64<S> {
    /// 2⁶⁰⁰, which brings the squares of the largest and of the smallest numbers into range.
    const STEP: f64 = f64::from_bits((1023 + 600) << 52);
    let longer = x.abs().greater(y.abs());
    let [large, small] = [longer.gt(1e150), longer.lt(1e-140)];
    let one = F64::splat(1.0);
    let scale = large.select(1.0 / STEP, small.select(STEP, one));
    let back = large.select(STEP, small.select(1.0 / STEP, one));
    let [a, b] = [x * scale, y * scale];
    (x.is_infinite() | y.is_infinite()).select(f64::INFINITY, (a * a + b * b).sqrt() * back)
}
