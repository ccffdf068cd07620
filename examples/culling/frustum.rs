//! What a camera sees, as six planes.

use glam::camera::rh::{proj, view};
use glam::{Mat4, Vec3, Vec4};

/// The vertical field of view, in degrees.
const FIELD_OF_VIEW: f32 = 60.0;
const ASPECT: f32 = 16.0 / 9.0;
const NEAR: f32 = 0.5;
const FAR: f32 = 1280.0;

/// Its normal has length 1, and points into the frustum.
#[derive(Clone, Copy)]
pub struct Plane {
    pub normal: Vec3,
    pub offset: f32,
}

impl Plane {
    fn new(equation: Vec4) -> Plane {
        let unit: Vec4 = equation / equation.truncate().length();
        Plane { normal: unit.truncate(), offset: unit.w }
    }

    /// How far inside `point` is. A kernel that does the same sum gets the same bits.
    pub fn distance(self, point: Vec3) -> f32 {
        point.dot(self.normal) + self.offset
    }
}

#[derive(Clone, Copy)]
pub struct Frustum {
    pub planes: [Plane; 6],
}

impl Frustum {
    /// That of a perspective camera.
    pub fn new(eye: Vec3, direction: Vec3) -> Frustum {
        let to_clip: Mat4 =
            proj::directx::perspective(FIELD_OF_VIEW.to_radians(), ASPECT, NEAR, FAR)
                * view::look_at_mat4(eye, eye + direction, Vec3::Y);
        // In clip space a point is in view if `0 <= z <= w`, `-w <= x <= w` and `-w <= y <= w`.
        let [x, y, z, w]: [Vec4; 4] = std::array::from_fn(|row: usize| to_clip.row(row));
        Frustum { planes: [z, w - z, w + x, w - x, w + y, w - y].map(Plane::new) }
    }
}
