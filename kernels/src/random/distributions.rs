//! Ranges, normals and directions.
//!
//! Each is a function of the one draw that its index names, so different indices never overlap.
//! Those that need two uniform numbers take a point of a lattice: see [`direction`].

use std::f32::consts::TAU;

use super::{Draws, DrawsLanes, unit};
use crate::backend::Scalar;
use crate::{F32, I32, Simd, U32, for_each_level};

impl Draws {
    /// Draw `index`, as a uniform float in `[low, high)`. It is `low` if the range is empty or an
    /// end isn't finite.
    ///
    /// ```
    /// # let draws = harrow_kernels::random::Stream::new(7, 0, 0).of(42);
    /// assert!((-2.0..3.0).contains(&draws.range(0, -2.0, 3.0)));
    /// ```
    #[inline]
    pub fn range(self, index: u32, low: f32, high: f32) -> f32 {
        self.0.range(index, low, high).0
    }

    /// Draw `index`, as an integer in `low..high`. It is `low` if the range is empty.
    ///
    /// The chance of each of `n` values is within 2⁻³² of `1 / n`. That is a relative bias below
    /// `n` / 2³²: none for a power of two, and under one in a million up to 4,294 values.
    ///
    /// ```
    /// # let draws = harrow_kernels::random::Stream::new(7, 0, 0).of(42);
    /// let die = draws.range_i32(0, 1, 7);
    /// assert!((1..=6).contains(&die));
    /// ```
    #[inline]
    pub fn range_i32(self, index: u32, low: i32, high: i32) -> i32 {
        self.0.range_i32(index, low, high).0 as i32
    }

    /// Draw `index`, as a normal with mean 0 and variance 1. It is always within ±6.8.
    ///
    /// ```
    /// # let draws = harrow_kernels::random::Stream::new(7, 0, 0).of(42);
    /// let height = 1.7 + 0.1 * draws.normal(0);
    /// assert!((1.0..2.4).contains(&height));
    /// ```
    #[inline]
    pub fn normal(self, index: u32) -> f32 {
        self.0.normal(index).0
    }

    /// Draw `index`, as a uniform point on the circle. Its length is within 10⁻⁶ of 1.
    ///
    /// ```
    /// # let draws = harrow_kernels::random::Stream::new(7, 0, 0).of(42);
    /// let [x, y] = draws.unit_vector2(0);
    /// assert!((x.hypot(y) - 1.0).abs() < 1e-6);
    /// ```
    #[inline]
    pub fn unit_vector2(self, index: u32) -> [f32; 2] {
        self.0.unit_vector2(index).map(|part: F32<Scalar>| part.0)
    }

    /// Draw `index`, as a uniform point on the sphere. Its length is within 10⁻⁶ of 1.
    ///
    /// ```
    /// # let draws = harrow_kernels::random::Stream::new(7, 0, 0).of(42);
    /// let [x, y, z] = draws.unit_vector3(0);
    /// assert!((x.hypot(y).hypot(z) - 1.0).abs() < 1e-6);
    /// ```
    #[inline]
    pub fn unit_vector3(self, index: u32) -> [f32; 3] {
        self.0.unit_vector3(index).map(|part: F32<Scalar>| part.0)
    }
}

impl<S: Simd> DrawsLanes<S> {
    /// Draw `index`, as [`Draws::range`] gives it.
    #[inline(always)]
    pub fn range(
        self,
        index: impl Into<U32<S>>,
        low: impl Into<F32<S>>,
        high: impl Into<F32<S>>,
    ) -> F32<S> {
        let [low, high]: [F32<S>; 2] = [low.into(), high.into()];
        let share: F32<S> = self.uniform(index);
        let width: F32<S> = high - low;
        // The width of finite ends overflows only if their signs differ, and then this sum can't.
        let blend: F32<S> = low * (1.0 - share) + high * share;
        let value: F32<S> = width.is_finite().select(low + width * share, blend);
        // Rounding gives each end half of a float's chance, so `low` takes the half of `high`.
        (low.lt(value) & value.lt(high)).select(value, low)
    }

    /// Draw `index`, as [`Draws::range_i32`] gives it.
    #[inline(always)]
    pub fn range_i32(
        self,
        index: impl Into<U32<S>>,
        low: impl Into<I32<S>>,
        high: impl Into<I32<S>>,
    ) -> I32<S> {
        let low: I32<S> = low.into();
        let count: U32<S> = (low.max(high) - low).to_u32();
        low + self.bits(index).mul_high(count).to_i32()
    }

    /// Draw `index`, as [`Draws::normal`] gives it.
    #[inline(always)]
    pub fn normal(self, index: impl Into<U32<S>>) -> F32<S> {
        normal(self.bits(index))
    }

    /// Draw `index`, as [`Draws::unit_vector2`] gives it. `Vec2Lanes::from` takes the array.
    #[inline(always)]
    pub fn unit_vector2(self, index: impl Into<U32<S>>) -> [F32<S>; 2] {
        on_circle(self.bits(index))
    }

    /// Draw `index`, as [`Draws::unit_vector3`] gives it. `Vec3Lanes::from` takes the array.
    #[inline(always)]
    pub fn unit_vector3(self, index: impl Into<U32<S>>) -> [F32<S>; 3] {
        on_sphere(self.bits(index))
    }
}

/// The transform of Box and Muller.
#[for_each_level]
fn normal<S: Simd>(bits: U32<S>) -> F32<S> {
    (-2.0 * fraction(bits).ln()).sqrt() * direction(bits)[0]
}

#[inline(always)]
fn on_circle<S: Simd>(bits: U32<S>) -> [F32<S>; 2] {
    let (sin, cos): (F32<S>, F32<S>) = (unit(bits) * TAU).sin_cos();
    [cos, sin]
}

/// A uniform height on a sphere cuts off a uniform area.
#[for_each_level]
fn on_sphere<S: Simd>(bits: U32<S>) -> [F32<S>; 3] {
    // Unlike `1 - z * z`, the product of the shares below and above is precise at the poles.
    let [below, above]: [F32<S>; 2] = [fraction(bits), fraction(!bits)];
    let radius: F32<S> = 2.0 * (below * above).sqrt();
    let [x, y]: [F32<S>; 2] = direction(bits);
    [radius * x, radius * y, below - above]
}

/// In `(0, 1]`, so that its logarithm is finite. Near 0 it keeps every bit, for a normal's tails.
#[inline(always)]
fn fraction<S: Simd>(bits: U32<S>) -> F32<S> {
    (bits.to_f32() + 0.5) * (1.0 / 4_294_967_296.0)
}

/// A point on the circle that is as good as independent of `fraction(bits)`.
///
/// Each step of `bits` turns it by the golden angle, so the 2³² pairs of fraction and angle cover
/// their square evenly, as a sunflower's seeds cover its head.
#[inline(always)]
fn direction<S: Simd>(bits: U32<S>) -> [F32<S>; 2] {
    /// Close to 2³² over the golden ratio. No term of the continued fraction of this over 2³²
    /// passes 3, which keeps the lattice even at every scale.
    const STEP: u32 = 0x9e37_78c1;
    on_circle(bits * STEP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rarest_draws_give_bounded_normals_and_unit_lengths() {
        for bits in (0..2000).flat_map(|bits| [bits, !bits]).map(U32::<Scalar>::splat) {
            assert!(normal(bits).0.abs() < 6.8);
            let length = on_sphere(bits).iter().fold(0.0, |length, part| part.0.hypot(length));
            assert!((length - 1.0).abs() < 1e-6);
        }
    }
}
