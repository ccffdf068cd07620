//! The two components of transform propagation, and the product that joins them.

#![forbid(unsafe_code)]

use glam::{Affine3, Mat3, Quat, Vec3, Vec3A};

use crate::kernels::Lanes;
use crate::schedule::Blend;
use crate::{Component, World};

/// Where an entity is within its parent: scaled, then rotated, then translated.
///
/// [`World::propagate_transforms`](crate::World::propagate_transforms) turns these into
/// [`WorldTransform`]s. An entity that has none, or a disabled one, is where its parent is.
#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[harrow(split, row_versions, requires(WorldTransform))]
pub struct Transform {
    /// The offset from the parent.
    pub translation: Vec3,
    /// It must have unit length.
    pub rotation: Quat,
    /// The factor for each axis, which may be negative or zero.
    pub scale: Vec3,
}

impl Transform {
    /// The transform that changes nothing. It is also the default.
    pub const IDENTITY: Transform =
        Transform { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// A transform that only moves.
    #[inline]
    pub const fn from_translation(translation: Vec3) -> Transform {
        Transform { translation, ..Transform::IDENTITY }
    }

    /// `parent` times this. It does the operations of `Affine3Lanes` in their order, so that the bits are
    /// the same; glam's own product depends on its features.
    #[inline(always)]
    pub(super) fn within(&self, parent: &Affine3) -> Affine3 {
        let twice: Vec3 = self.rotation.xyz() + self.rotation.xyz();
        let [x, y, z, w]: [Vec3; 4] = self.rotation.to_array().map(|factor: f32| twice * factor);
        let axes: [Vec3A; 3] = [
            parent.matrix3.x_axis.into(),
            parent.matrix3.y_axis.into(),
            parent.matrix3.z_axis.into(),
        ];
        let turn = |v: Vec3| -> Vec3A { axes[0] * v.x + axes[1] * v.y + axes[2] * v.z };
        Affine3 {
            matrix3: Mat3::from_cols(
                turn(Vec3::new(1.0 - (y.y + z.z), x.y + w.z, x.z - w.y) * self.scale.x).into(),
                turn(Vec3::new(x.y - w.z, 1.0 - (x.x + z.z), y.z + w.x) * self.scale.y).into(),
                turn(Vec3::new(x.z + w.y, y.z - w.x, 1.0 - (x.x + y.y)) * self.scale.z).into(),
            ),
            translation: (turn(self.translation) + Vec3A::from(parent.translation)).into(),
        }
    }
}

impl Default for Transform {
    fn default() -> Transform {
        Transform::IDENTITY
    }
}

/// Where an entity is in the world: the product of the [`Transform`]s from its root down to it. Being a
/// full affine, it holds the shear that a non-uniform scale above a rotation gives.
///
/// A [`Transform`] brings one with it. Propagation replaces whatever you write to it, and
/// `Changed<WorldTransform>` gives just the entities that it recomputed.
#[derive(Component, Lanes, Clone, Copy, Debug, Default, PartialEq)]
#[harrow(row_versions)]
#[repr(transparent)]
pub struct WorldTransform(pub Affine3);

impl Blend for Transform {
    #[inline]
    fn blend(&self, other: &Self, fraction: f32) -> Self {
        Transform {
            translation: self.translation.blend(&other.translation, fraction),
            rotation: self.rotation.blend(&other.rotation, fraction),
            scale: self.scale.blend(&other.scale, fraction),
        }
    }
}

/// It turns from one to the other. If either has a scale of zero, it goes axis by axis.
impl Blend for WorldTransform {
    #[inline]
    fn blend(&self, other: &Self, fraction: f32) -> Self {
        let ends = [self.0, other.0];
        let [from, to] = ends.map(|end| {
            let is_flat = end.matrix3.determinant() == 0.0;
            if is_flat { None } else { Some(end.to_scale_rotation_translation().1.normalize()) }
        });
        let [from, to] = from.zip(to).map_or([Quat::IDENTITY; 2], Into::into);
        // What is left without the rotation holds the scale and the shear.
        let [first, last] = [(from, self), (to, other)]
            .map(|(turn, end)| Mat3::from_quat(turn.inverse()) * end.0.matrix3);
        let matrix3 =
            Mat3::from_quat(from.blend(&to, fraction)) * (first + (last - first) * fraction);
        WorldTransform(Affine3 {
            matrix3,
            translation: self.0.translation.blend(&other.0.translation, fraction),
        })
    }

    #[inline]
    fn settle(world: &mut World) {
        world.propagate_transforms();
    }
}
