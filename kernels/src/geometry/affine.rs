//! Matrices, and the affine transforms made from them. Vectors are columns.

#![forbid(unsafe_code)]

use glam::{Affine2, Affine3, Mat2, Mat3, Mat4, Vec2, Vec3, Vec4};

use super::{
    Affine2Lanes, Affine3Lanes, Mat2Lanes, Mat3Lanes, Mat4Lanes, QuatLanes, Vec2Lanes, Vec3Lanes,
    Vec4Lanes,
};
use crate::{F32, Simd};

products! {
    |m: Mat2Lanes(Mat2), v: Vec2Lanes(Vec2)| -> Vec2Lanes { m.x_axis * v.x + m.y_axis * v.y }
    |m: Mat3Lanes(Mat3), v: Vec3Lanes(Vec3)| -> Vec3Lanes { m.x_axis * v.x + m.y_axis * v.y + m.z_axis * v.z }
    |m: Mat4Lanes(Mat4), v: Vec4Lanes(Vec4)| -> Vec4Lanes {
        m.x_axis * v.x + m.y_axis * v.y + m.z_axis * v.z + m.w_axis * v.w
    }
    |a: Mat2Lanes(Mat2), b: Mat2Lanes(Mat2)| -> Mat2Lanes { Mat2Lanes { x_axis: a * b.x_axis, y_axis: a * b.y_axis } }
    |a: Mat3Lanes(Mat3), b: Mat3Lanes(Mat3)| -> Mat3Lanes {
        Mat3Lanes { x_axis: a * b.x_axis, y_axis: a * b.y_axis, z_axis: a * b.z_axis }
    }
    |a: Mat4Lanes(Mat4), b: Mat4Lanes(Mat4)| -> Mat4Lanes {
        Mat4Lanes { x_axis: a * b.x_axis, y_axis: a * b.y_axis, z_axis: a * b.z_axis, w_axis: a * b.w_axis }
    }
    /// The transform by the right side and then by the left.
    |a: Affine2Lanes(Affine2), b: Affine2Lanes(Affine2)| -> Affine2Lanes {
        Affine2Lanes { matrix2: a.matrix2 * b.matrix2, translation: a.transform_point2(b.translation) }
    }
    /// The transform by the right side and then by the left.
    |a: Affine3Lanes(Affine3), b: Affine3Lanes(Affine3)| -> Affine3Lanes {
        Affine3Lanes { matrix3: a.matrix3 * b.matrix3, translation: a.transform_point3(b.translation) }
    }
}

impl<S: Simd> Mat2Lanes<S> {
    /// The determinant.
    #[inline(always)]
    pub fn determinant(self) -> F32<S> {
        self.x_axis.perp_dot(self.y_axis)
    }

    /// The inverse. It is not finite where the determinant is 0.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        let scale: F32<S> = self.determinant().recip();
        Self {
            x_axis: Vec2Lanes::new(self.y_axis.y, -self.x_axis.y) * scale,
            y_axis: Vec2Lanes::new(-self.y_axis.x, self.x_axis.x) * scale,
        }
    }
}

impl<S: Simd> Mat3Lanes<S> {
    /// The rotation of a unit quaternion.
    #[inline(always)]
    pub fn from_quat(rotation: impl Into<QuatLanes<S>>) -> Self {
        let rotation: QuatLanes<S> = rotation.into();
        let twice: Vec3Lanes<S> = rotation.xyz() + rotation.xyz();
        let [x, y, z, w]: [Vec3Lanes<S>; 4] =
            [twice * rotation.x, twice * rotation.y, twice * rotation.z, twice * rotation.w];
        Self {
            x_axis: Vec3Lanes::new(1.0 - (y.y + z.z), x.y + w.z, x.z - w.y),
            y_axis: Vec3Lanes::new(x.y - w.z, 1.0 - (x.x + z.z), y.z + w.x),
            z_axis: Vec3Lanes::new(x.z + w.y, y.z - w.x, 1.0 - (x.x + y.y)),
        }
    }

    /// The rows as columns.
    #[inline(always)]
    pub fn transpose(self) -> Self {
        Self {
            x_axis: Vec3Lanes::new(self.x_axis.x, self.y_axis.x, self.z_axis.x),
            y_axis: Vec3Lanes::new(self.x_axis.y, self.y_axis.y, self.z_axis.y),
            z_axis: Vec3Lanes::new(self.x_axis.z, self.y_axis.z, self.z_axis.z),
        }
    }

    /// The determinant.
    #[inline(always)]
    pub fn determinant(self) -> F32<S> {
        self.x_axis.dot(self.y_axis.cross(self.z_axis))
    }

    /// The inverse. It is not finite where the determinant is 0.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        let scale: F32<S> = self.determinant().recip();
        let rows: Self = Self {
            x_axis: self.y_axis.cross(self.z_axis) * scale,
            y_axis: self.z_axis.cross(self.x_axis) * scale,
            z_axis: self.x_axis.cross(self.y_axis) * scale,
        };
        rows.transpose()
    }
}

macro_rules! affine {
    ($name:ident, $matrix:ident, $vector:ident, $point:ident, $direction:ident) => {
        impl<S: Simd> $name<S> {
            /// Transforms a point.
            #[inline(always)]
            pub fn $point(self, point: impl Into<$vector<S>>) -> $vector<S> {
                self.$direction(point) + self.translation
            }

            /// Transforms a direction, which the translation doesn't move.
            #[inline(always)]
            pub fn $direction(self, direction: impl Into<$vector<S>>) -> $vector<S> {
                self.$matrix * direction.into()
            }

            /// The inverse. It is not finite where the transform flattens.
            #[inline(always)]
            pub fn inverse(self) -> Self {
                Self {
                    $matrix: self.$matrix.inverse(),
                    translation: -(self.$matrix.inverse() * self.translation),
                }
            }
        }
    };
}

affine!(Affine2Lanes, matrix2, Vec2Lanes, transform_point2, transform_vector2);
affine!(Affine3Lanes, matrix3, Vec3Lanes, transform_point3, transform_vector3);

impl<S: Simd> Affine2Lanes<S> {
    /// Scales, then rotates by `angle` radians, then translates.
    #[inline(always)]
    pub fn from_scale_angle_translation(
        scale: impl Into<Vec2Lanes<S>>,
        angle: impl Into<F32<S>>,
        translation: impl Into<Vec2Lanes<S>>,
    ) -> Self {
        let scale: Vec2Lanes<S> = scale.into();
        let (sin, cos): (F32<S>, F32<S>) = angle.into().sin_cos();
        Self {
            matrix2: Mat2Lanes {
                x_axis: Vec2Lanes::new(cos, sin) * scale.x,
                y_axis: Vec2Lanes::new(-sin, cos) * scale.y,
            },
            translation: translation.into(),
        }
    }
}

impl<S: Simd> Affine3Lanes<S> {
    /// Scales, then rotates, then translates.
    #[inline(always)]
    pub fn from_scale_rotation_translation(
        scale: impl Into<Vec3Lanes<S>>,
        rotation: impl Into<QuatLanes<S>>,
        translation: impl Into<Vec3Lanes<S>>,
    ) -> Self {
        let scale: Vec3Lanes<S> = scale.into();
        let axes: Mat3Lanes<S> = Mat3Lanes::from_quat(rotation);
        Self {
            matrix3: Mat3Lanes {
                x_axis: axes.x_axis * scale.x,
                y_axis: axes.y_axis * scale.y,
                z_axis: axes.z_axis * scale.z,
            },
            translation: translation.into(),
        }
    }
}
