//! Rotations as unit quaternions.

#![forbid(unsafe_code)]

use std::ops::{Mul, MulAssign, Neg};

use glam::{Quat, Vec3};

use super::angles::rough_acos;
use super::{QuatLanes, Vec3Lanes, Vec4Lanes};
use crate::{F32, Mask, Simd, for_each_level};

impl<S: Simd> QuatLanes<S> {
    /// The rotation by `angle` radians about `axis`, which has unit length.
    #[inline(always)]
    pub fn from_axis_angle(axis: impl Into<Vec3Lanes<S>>, angle: impl Into<F32<S>>) -> Self {
        let (sin, cos): (F32<S>, F32<S>) = (angle.into() * 0.5).sin_cos();
        Self::from_vec4((axis.into() * sin).extend(cos))
    }

    /// The rotation by `angle` radians about the x axis.
    #[inline(always)]
    pub fn from_rotation_x(angle: impl Into<F32<S>>) -> Self {
        let (sin, cos) = (angle.into() * 0.5).sin_cos();
        Self::from_xyzw(sin, 0.0, 0.0, cos)
    }

    /// The rotation by `angle` radians about the y axis.
    #[inline(always)]
    pub fn from_rotation_y(angle: impl Into<F32<S>>) -> Self {
        let (sin, cos) = (angle.into() * 0.5).sin_cos();
        Self::from_xyzw(0.0, sin, 0.0, cos)
    }

    /// The rotation by `angle` radians about the z axis.
    #[inline(always)]
    pub fn from_rotation_z(angle: impl Into<F32<S>>) -> Self {
        let (sin, cos) = (angle.into() * 0.5).sin_cos();
        Self::from_xyzw(0.0, 0.0, sin, cos)
    }

    /// The rotation about `axis` by its length in radians.
    #[inline(always)]
    pub fn from_scaled_axis(axis: impl Into<Vec3Lanes<S>>) -> Self {
        let axis = axis.into();
        let angle = axis.length();
        angle.eq(0.0).select(Quat::IDENTITY, Self::from_axis_angle(axis / angle, angle))
    }

    /// The least rotation that takes one unit vector to another.
    #[inline(always)]
    pub fn from_rotation_arc(from: impl Into<Vec3Lanes<S>>, to: impl Into<Vec3Lanes<S>>) -> Self {
        rotation_arc(from.into(), to.into())
    }

    /// The quaternion with these fields.
    #[inline(always)]
    pub fn from_xyzw(
        x: impl Into<F32<S>>,
        y: impl Into<F32<S>>,
        z: impl Into<F32<S>>,
        w: impl Into<F32<S>>,
    ) -> Self {
        Self::from_vec4(Vec4Lanes::new(x, y, z, w))
    }

    /// The quaternion with the fields `[x, y, z, w]`.
    #[inline(always)]
    pub fn from_array(fields: [impl Into<F32<S>>; 4]) -> Self {
        Self::from_vec4(Vec4Lanes::from_array(fields))
    }

    /// `[x, y, z, w]`.
    #[inline(always)]
    pub fn to_array(self) -> [F32<S>; 4] {
        self.to_vec4().to_array()
    }

    /// The quaternion with these four fields.
    #[inline(always)]
    pub fn from_vec4(fields: impl Into<Vec4Lanes<S>>) -> Self {
        let fields = fields.into();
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

    /// The opposite rotation of a unit quaternion.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        self.conjugate()
    }

    /// `self * other`: the rotation by `other` and then by `self`.
    #[inline(always)]
    pub fn mul_quat(self, other: impl Into<Self>) -> Self {
        self * other.into()
    }

    /// `self * vector`: the vector, rotated.
    #[inline(always)]
    pub fn mul_vec3(self, vector: impl Into<Vec3Lanes<S>>) -> Vec3Lanes<S> {
        self * vector.into()
    }

    /// The length of the four fields.
    #[inline(always)]
    pub fn length(self) -> F32<S> {
        self.to_vec4().length()
    }

    /// `self.dot(self)`.
    #[inline(always)]
    pub fn length_squared(self) -> F32<S> {
        self.to_vec4().length_squared()
    }

    /// `1.0 / self.length()`.
    #[inline(always)]
    pub fn length_recip(self) -> F32<S> {
        self.to_vec4().length_recip()
    }

    /// Where every field is finite.
    #[inline(always)]
    pub fn is_finite(self) -> Mask<S> {
        self.to_vec4().is_finite()
    }

    /// Where any field is NaN.
    #[inline(always)]
    pub fn is_nan(self) -> Mask<S> {
        self.to_vec4().is_nan()
    }

    /// Where the length is within about 0.0001 of 1.
    #[inline(always)]
    pub fn is_normalized(self) -> Mask<S> {
        self.to_vec4().is_normalized()
    }

    /// The angle in radians of the least rotation from one unit quaternion to another.
    #[inline(always)]
    pub fn angle_between(self, other: impl Into<Self>) -> F32<S> {
        rough_acos(self.dot(other).abs()) * 2.0
    }

    /// The blend toward `other` at a steady rate of turn, the short way round.
    #[inline(always)]
    pub fn slerp(self, other: impl Into<Self>, t: impl Into<F32<S>>) -> Self {
        Self::from_vec4(slerp(self.to_vec4(), other.into().to_vec4(), t.into()))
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

#[for_each_level]
fn rotation_arc<S: Simd>(from: Vec3Lanes<S>, to: Vec3Lanes<S>) -> QuatLanes<S> {
    /// Past this cosine, the cross product is too short to give an axis.
    const PARALLEL: f32 = 1.0 - 2.0 * f32::EPSILON;
    let cos = from.dot(to);
    let mut arc = from.cross(to).extend(cos + 1.0).normalize();
    let opposite = cos.lt(-PARALLEL);
    if opposite.bits() != 0 {
        arc = opposite.select(from.any_orthonormal_vector().extend(0.0), arc);
    }
    cos.gt(PARALLEL).select(Quat::IDENTITY, QuatLanes::from_vec4(arc))
}

#[for_each_level]
fn slerp<S: Simd>(start: Vec4Lanes<S>, end: Vec4Lanes<S>, t: F32<S>) -> Vec4Lanes<S> {
    let cos = start.dot(end);
    let end = cos.lt(0.0).select(-end, end);
    let angle = rough_acos(cos.abs());
    let blend = start * (angle * (1.0 - t)).sin() + end * (angle * t).sin();
    let close = cos.abs().gt(1.0 - f32::EPSILON);
    close.select(start.lerp(end, t).normalize(), blend * angle.sin().recip())
}

/// The same rotation, with every field negated.
impl<S: Simd> Neg for QuatLanes<S> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self::from_vec4(-self.to_vec4())
    }
}

impl<S: Simd, T> MulAssign<T> for QuatLanes<S>
where
    Self: Mul<T, Output = Self>,
{
    #[inline(always)]
    fn mul_assign(&mut self, other: T) {
        *self = <Self as Mul<T>>::mul(*self, other);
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
        let (axis, w) = (rotation.xyz(), rotation.w);
        vector * (w * w - axis.length_squared())
            + axis * (vector.dot(axis) * 2.0)
            + axis.cross(vector) * (w * 2.0)
    }
}
