//! Powers, roots and logarithms. They work in `f64` and round once, so a result that an `f32` can
//! hold, such as the logarithm of 1000, comes out exact.

use std::f64::consts::LOG10_2;

use super::exp_ln::{or_limit, split};
use crate::math::series::{WIDE_ROUNDER, polynomial};
use crate::{F32, F64, Simd, for_each_level};

/// The base-2 logarithm of a positive finite number, to 37 bits.
#[for_each_level]
fn wide_log2<S: Simd>(x: F32<S>) -> F64<S> {
    let [f, count] = split(x);
    let s = f.to_f64() / (f.to_f64() + 2.0);
    count.to_f64()
        + s * polynomial(
            s * s,
            [
                2.885_390_081_790_069,
                0.961_796_673_360_907_7,
                0.577_083_581_655_853_2,
                0.411_672_901_972_338_1,
                0.340_726_948_719_592_64,
            ],
        )
}

/// 2 to a power of at most 1000 either way, to 28 bits.
#[for_each_level]
fn narrow_exp2<S: Simd>(x: F64<S>) -> F32<S> {
    let rounded = x + WIDE_ROUNDER;
    let rest = x - (rounded - WIDE_ROUNDER);
    let near_one =
        rest * polynomial(
            rest,
            [
                0.693_147_205_577_100_4,
                0.240_226_484_622_812_99,
                0.055_503_290_351_536_6,
                0.009_618_373_251_352_095,
                0.001_339_984_829_068_768_5,
                1.537_070_481_658_779_4e-4,
            ],
        ) + 1.0;
    F64::from_bits(near_one.raw_bits() + (rounded.raw_bits() << 52)).to_f32()
}

#[for_each_level]
pub(in crate::math) fn log2<S: Simd>(x: F32<S>) -> F32<S> {
    or_limit(wide_log2(x).to_f32(), x)
}

#[for_each_level]
pub(in crate::math) fn log10<S: Simd>(x: F32<S>) -> F32<S> {
    or_limit((wide_log2(x) * LOG10_2).to_f32(), x)
}

/// `x` to the power `n`, where `x` is positive and finite and `n` is not NaN.
#[inline(always)]
pub(in crate::math) fn positive_power<S: Simd>(x: F32<S>, n: F32<S>) -> F32<S> {
    narrow_exp2((wide_log2(x) * n.to_f64()).greater(F64::splat(-200.0)).lesser(F64::splat(200.0)))
}

#[for_each_level]
pub(in crate::math) fn cbrt<S: Simd>(x: F32<S>) -> F32<S> {
    let root = narrow_exp2(wide_log2(x.abs()) * (1.0_f64 / 3.0));
    (x.is_finite() & x.ne(0.0)).select(root.flip_sign(x), x)
}

#[for_each_level]
pub(in crate::math) fn hypot<S: Simd>(x: F32<S>, y: F32<S>) -> F32<S> {
    let length = (x.to_f64() * x.to_f64() + y.to_f64() * y.to_f64()).sqrt().to_f32();
    (x.is_infinite() | y.is_infinite()).select(f32::INFINITY, length)
}
