//! The angle of a point: fold it into the first octant, then use a polynomial.

use std::f32::consts::FRAC_PI_2;

use super::polynomial;
use crate::{F32, Mask, Simd, helper};

/// What `FRAC_PI_2` lacks of π/2.
const QUARTER_TURN_REST: f32 = -4.371_139e-8;
/// `(atan(t) / t - 1) / t²` in powers of t², for t in `[0, 1]`.
const CURVE: [f32; 9] = [
    -0.333_333,
    0.199_985_3,
    -0.142_640_14,
    0.109_508_61,
    -0.083_992_08,
    0.057_878_87,
    -0.031_093_534,
    0.010_866_271,
    -0.001_782_144_2,
];

#[helper]
pub(super) fn atan2<S: Simd>(y: F32<S>, x: F32<S>) -> F32<S> {
    let steep: Mask<S> = y.abs().gt(x.abs());
    let [short, long]: [F32<S>; 2] = steep.select([x.abs(), y.abs()], [y.abs(), x.abs()]);
    // Two zeros lie on the axis, and two infinities on the diagonal.
    let slope: F32<S> = short.eq(long).select(long.eq(0.0).select(0.0, 1.0), short / long);
    let square: F32<S> = slope * slope;
    let octant: F32<S> = slope + slope * square * polynomial(square, CURVE);

    let behind: Mask<S> = x.raw_bits().to_i32().lt(0);
    let quarters: F32<S> = steep.select(1.0, behind.select(2.0, 0.0));
    let turn: F32<S> = (steep ^ behind).select(-octant, octant);
    (quarters * FRAC_PI_2 + (quarters * QUARTER_TURN_REST + turn)).flip_sign(y)
}
