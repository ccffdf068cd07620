//! Angles between vectors, and turning vectors by them. Angles are in radians.

#![forbid(unsafe_code)]

use super::{Xy, Xyz};
use crate::{F32, F64, I32, Simd, for_each_level};

/// The arc cosine by formula 4.4.46 of Abramowitz and Stegun, with `cos` clamped to `[-1, 1]`.
///
/// glam's angles between `f32` vectors use this formula on every platform, so the lanes must too.
#[for_each_level]
pub(super) fn rough_acos<S: Simd>(cos: F32<S>) -> F32<S> {
    const SERIES: [f64; 8] = [
        1.570_796_305_0,
        -0.214_598_801_6,
        0.088_978_987_4,
        -0.050_174_304_6,
        0.030_891_881_0,
        -0.017_088_125_6,
        0.006_670_090_1,
        -0.001_262_491_1,
    ];
    let size = F32::splat(1.0).lesser(cos.abs());
    let mut sum = F32::splat(SERIES[7] as f32);
    for index in (0..7).rev() {
        sum = sum * size + SERIES[index] as f32;
    }
    let acute = sum * (1.0 - size).sqrt();
    cos.lt(0.0).select(std::f32::consts::PI - acute, acute)
}

#[inline(always)]
fn clamped_acos<S: Simd>(cos: F64<S>) -> F64<S> {
    // In this order, NaN passes through.
    F64::splat(1.0).lesser(F64::splat(-1.0).greater(cos)).acos()
}

macro_rules! turns {
    ($($lanes:ident)*) => {$(
        impl<S: Simd> Xy<$lanes<S>> {
            /// This after a quarter turn from x toward y.
            #[inline(always)]
            pub fn perp(self) -> Self {
                Self { x: -self.y, y: self.x }
            }

            /// `other`, turned by the angle of `self` and scaled by its length.
            #[inline(always)]
            pub fn rotate(self, other: impl Into<Self>) -> Self {
                let other: Self = other.into();
                Self::new(self.x * other.x - self.y * other.y, self.y * other.x + self.x * other.y)
            }
        }
    )*};
}

turns!(F32 F64 I32);

macro_rules! angles {
    ($lanes:ident $elem:ident, $acos:ident) => {
        impl<S: Simd> Xy<$lanes<S>> {
            /// The unit vector at `angle` from the x axis.
            #[inline(always)]
            pub fn from_angle(angle: impl Into<$lanes<S>>) -> Self {
                let (y, x) = angle.into().sin_cos();
                Self { x, y }
            }

            /// The angle from the x axis, in `[-π, π]`.
            #[inline(always)]
            pub fn to_angle(self) -> $lanes<S> {
                self.y.atan2(self.x)
            }

            /// The angle in `[-π, π]` that turns this direction into that of `other`.
            #[inline(always)]
            pub fn angle_to(self, other: impl Into<Self>) -> $lanes<S> {
                let other: Self = other.into();
                let cos = self.dot(other) / (self.length() * other.length());
                $acos(cos) * self.perp_dot(other).signum()
            }

            /// This, turned by `angle`.
            #[inline(always)]
            pub fn rotate_angle(self, angle: impl Into<$lanes<S>>) -> Self {
                self.rotate(Self::from_angle(angle))
            }

            /// This, turned toward `goal` by at most `limit`, or away from it if that is negative.
            #[inline(always)]
            pub fn rotate_towards(
                self,
                goal: impl Into<Self>,
                limit: impl Into<$lanes<S>>,
            ) -> Self {
                let whole = self.angle_to(goal);
                let away = whole.abs() - std::$elem::consts::PI;
                self.rotate_angle(whole.abs().lesser(away.greater(limit.into())) * whole.signum())
            }
        }

        impl<S: Simd> Xyz<$lanes<S>> {
            /// The angle between two directions, in `[0, π]`.
            #[inline(always)]
            pub fn angle_between(self, other: impl Into<Self>) -> $lanes<S> {
                let other: Self = other.into();
                $acos(self.dot(other) / (self.length() * other.length()))
            }

            /// The angle in `[-π, π]` from this to `other`, about a unit `axis` that is across both.
            #[inline(always)]
            pub fn angle_to(self, other: impl Into<Self>, axis: impl Into<Self>) -> $lanes<S> {
                let other: Self = other.into();
                self.cross(other).dot(axis).atan2(self.dot(other))
            }

            /// This, turned by `angle` about the x axis.
            #[inline(always)]
            pub fn rotate_x(self, angle: impl Into<$lanes<S>>) -> Self {
                let Xy { x: y, y: z } = self.yz().rotate_angle(angle);
                Self { y, z, ..self }
            }

            /// This, turned by `angle` about the y axis.
            #[inline(always)]
            pub fn rotate_y(self, angle: impl Into<$lanes<S>>) -> Self {
                let Xy { x: z, y: x } = self.zx().rotate_angle(angle);
                Self { z, x, ..self }
            }

            /// This, turned by `angle` about the z axis.
            #[inline(always)]
            pub fn rotate_z(self, angle: impl Into<$lanes<S>>) -> Self {
                self.xy().rotate_angle(angle).extend(self.z)
            }

            /// Some unit vector at a right angle to this one, which has unit length.
            #[inline(always)]
            pub fn any_orthonormal_vector(self) -> Self {
                // The construction of Duff and others, "Building an Orthonormal Basis, Revisited".
                let sign = self.z.signum();
                let scale = -(sign + self.z).recip();
                Self::new(self.x * self.y * scale, sign + self.y * self.y * scale, -self.y)
            }
        }
    };
}

angles!(F32 f32, rough_acos);
angles!(F64 f64, clamped_acos);
