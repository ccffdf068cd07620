//! Rotations as unit quaternions.

#![forbid(unsafe_code)]

use glam::{Quat, Vec3};

use super::{QuatLanes, Vec3Lanes, Vec4Lanes};
use crate::{F32, Simd};

impl<S: Simd> QuatLanes<S> {
    /// The rotation by `angle` radians about `axis`, which has unit length.
    #[inline(always)]
    pub fn from_axis_angle(axis: impl Into<Vec3Lanes<S>>, angle: impl Into<F32<S>>) -> Self {
        let (sin, cos): (F32<S>, F32<S>) = (angle.into() * 0.5).sin_cos();
        Self::from_vec4((axis.into() * sin).extend(cos))
    }

    /// The quaternion with these four fields.
    #[inline(always)]
    pub fn from_vec4(fields: Vec4Lanes<S>) -> Self {
        Self { x: fields.x, y: fields.y, z: fields.z, w: fields.w }
    }

    /// The four fields as a vector.
    #[inline(always)]
    pub fn to_vec4(self) -> Vec4Lanes<S> {
        Vec4Lanes::new(self.x, self.y, self.z, self.w)
    }

    /// The vector part.
    #[inline(always)]
    pub fn xyz(self) -> Vec3Lanes<S> {
        self.to_vec4().truncate()
    }

    /// The conjugate, which undoes a unit quaternion's rotation.
    #[inline(always)]
    pub fn conjugate(self) -> Self {
        Self::from_vec4((-self.xyz()).extend(self.w))
    }

    /// The dot product of the four fields.
    #[inline(always)]
    pub fn dot(self, other: impl Into<Self>) -> F32<S> {
        self.to_vec4().dot(other.into().to_vec4())
    }

    /// This at unit length.
    #[inline(always)]
    pub fn normalize(self) -> Self {
        Self::from_vec4(self.to_vec4().normalize())
    }

    /// The normalised linear blend toward `other`, the short way round.
    #[inline(always)]
    pub fn lerp(self, other: impl Into<Self>, t: impl Into<F32<S>>) -> Self {
        let other: Vec4Lanes<S> = other.into().to_vec4();
        let near: Vec4Lanes<S> = self.to_vec4().dot(other).lt(0.0).select(-other, other);
        Self::from_vec4(self.to_vec4().lerp(near, t).normalize())
    }
}

products! {
    /// The rotation by the right side and then by the left.
    |a: QuatLanes(Quat), b: QuatLanes(Quat)| -> QuatLanes {
        let vector: Vec3Lanes<S> = b.xyz() * a.w + a.xyz() * b.w + a.xyz().cross(b.xyz());
        QuatLanes::from_vec4(vector.extend(a.w * b.w - a.xyz().dot(b.xyz())))
    }
    /// Rotates a vector by a unit quaternion.
    |rotation: QuatLanes(Quat), vector: Vec3Lanes(Vec3)| -> Vec3Lanes {
        let swing: Vec3Lanes<S> = rotation.xyz().cross(vector) * 2.0;
        vector + swing * rotation.w + rotation.xyz().cross(swing)
    }
}
