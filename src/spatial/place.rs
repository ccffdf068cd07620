//! What says where an entity is.

#![forbid(unsafe_code)]

#[cfg(feature = "glam")]
use glam::{Vec2, Vec3};
#[cfg(feature = "glam")]
use harrow_kernels::geometry::{Vec2Lanes, Vec3Lanes};
use harrow_kernels::{F32, Lanes, Simd};

use crate::Component;

/// A component that says where its entity is, for [`Near`](super::Near).
///
/// The derive takes a struct's only field, or the one named `position`. Every [`Point`] is a place, and so are
/// the translations of `Transform` and `WorldTransform`.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component)]
/// struct Tile { column: i32, row: i32 }
///
/// impl Place for Tile {
///     type Point = [f32; 2];
///
///     fn point(&self) -> [f32; 2] {
///         [self.column as f32, self.row as f32]
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` doesn't say where an entity is",
    note = "add `#[derive(Place)]` to it"
)]
pub trait Place: Component {
    /// The type of its coordinates.
    type Point: Point;

    /// Its coordinates. They must depend on nothing but its value.
    fn point(&self) -> Self::Point;
}

/// Coordinates in two or three dimensions: `Vec2`, `Vec3`, `[f32; 2]` or `[f32; 3]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a point",
    note = "a position is a `Vec2`, a `Vec3`, `[f32; 2]` or `[f32; 3]`"
)]
pub trait Point: Coordinates {}

/// The workings of a [`Point`], which also seal it. In two dimensions, the third coordinate is 0.
#[doc(hidden)]
pub trait Coordinates: Lanes {
    const AXES: usize;

    fn axes(self) -> [f32; 3];
    fn from_axes(axes: [f32; 3]) -> Self;
    fn lanes_axes<S: Simd>(lanes: Self::Of<S>) -> [F32<S>; 3];
    fn lanes_from<S: Simd>(axes: [F32<S>; 3]) -> Self::Of<S>;
}

macro_rules! points {
    ($($ty:ty: $count:literal, |$it:ident| [$($axis:expr),*], |$axes:pat_param| $plain:expr, $lanes:expr;)*) => {$(
        impl Point for $ty {}

        impl Coordinates for $ty {
            const AXES: usize = $count;

            #[inline(always)]
            fn axes(self) -> [f32; 3] {
                let $it = self;
                [$($axis),*]
            }

            #[inline(always)]
            fn from_axes($axes: [f32; 3]) -> Self {
                $plain
            }

            #[inline(always)]
            fn lanes_axes<S: Simd>($it: Self::Of<S>) -> [F32<S>; 3] {
                [$(F32::from($axis)),*]
            }

            #[inline(always)]
            fn lanes_from<S: Simd>($axes: [F32<S>; 3]) -> Self::Of<S> {
                $lanes
            }
        }

        impl Place for $ty {
            type Point = Self;

            #[inline(always)]
            fn point(&self) -> Self {
                *self
            }
        }
    )*};
}

points! {
    [f32; 2]: 2, |it| [it[0], it[1], 0.0], |[x, y, _]| [x, y], [x, y];
    [f32; 3]: 3, |it| [it[0], it[1], it[2]], |axes| axes, axes;
}

#[cfg(feature = "glam")]
points! {
    Vec2: 2, |it| [it.x, it.y, 0.0], |[x, y, _]| Vec2::new(x, y), Vec2Lanes { x, y };
    Vec3: 3, |it| [it.x, it.y, it.z], |[x, y, z]| Vec3::new(x, y, z), Vec3Lanes { x, y, z };
}

#[cfg(feature = "glam")]
impl Place for crate::relation::Transform {
    type Point = Vec3;

    #[inline(always)]
    fn point(&self) -> Vec3 {
        self.translation
    }
}

#[cfg(feature = "glam")]
impl Place for crate::relation::WorldTransform {
    type Point = Vec3;

    #[inline(always)]
    fn point(&self) -> Vec3 {
        self.0.translation
    }
}
