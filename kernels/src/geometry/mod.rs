//! Lanes for glam's types, and vector, quaternion and affine maths on them.
//!
//! | glam | lanes |
//! |---|---|
//! | `Vec2`, `Vec3`, `Vec3A`, `Vec4` | [`Vec2Lanes`], [`Vec3Lanes`] for both, [`Vec4Lanes`] |
//! | `DVec2` to `DVec4`, `IVec2` to `IVec4`, `UVec2` to `UVec4` | [`DVec3Lanes`], [`IVec3Lanes`], [`UVec3Lanes`] and so on |
//! | `Quat` | [`QuatLanes`] |
//! | `Mat2`, `Mat3`, `Mat3A`, `Mat4` | [`Mat2Lanes`], [`Mat3Lanes`] for both, [`Mat4Lanes`] |
//! | `Affine2`, `Affine3`, `Affine3A` | [`Affine2Lanes`], [`Affine3Lanes`] for both |
//!
//! Each is a struct with glam's field names. The same structs hold the slices of a split column.
//! Where a method takes lanes, a glam constant will do.
//!
//! ```
//! use glam::Vec3;
//! use harrow_kernels::geometry::{QuatLanes, Vec3Lanes};
//! use harrow_kernels::{F32, Simd, helper};
//!
//! #[helper]
//! fn orbit<S: Simd>(offset: Vec3Lanes<S>, angle: F32<S>) -> Vec3Lanes<S> {
//!     QuatLanes::from_axis_angle(Vec3::Y, angle) * offset + Vec3::new(0.0, 2.0, 0.0)
//! }
//! ```
//!
//! Sums of products add from left to right, unfused. So two- and three-field vectors give the bits
//! that glam gives. Its `Vec3A`, `Vec4` and `Quat` add in an order that depends on the platform.
//! Where glam takes a sine or the like from the system, the lanes use [`math`](crate::math).

/// Implements `*` between two lanes types, with a glam constant on either side too.
macro_rules! products {
    ($($(#[$doc:meta])* |$a:ident: $left:ident($left_plain:ty), $b:ident: $right:ident($right_plain:ty)| -> $output:ident $body:block)*) => {$(
        products!(@one $(#[$doc])* $left<S>, $right<S>, |$a: $left, $b: $right| -> $output $body);
        products!(@one $left<S>, $right_plain, |$a: $left, $b: $right| -> $output { $a * $b });
        products!(@one $left_plain, $right<S>, |$a: $left, $b: $right| -> $output { $a * $b });
    )*};
    (@one $(#[$doc:meta])* $this:ty, $other:ty, |$a:ident: $left:ident, $b:ident: $right:ident| -> $output:ident $body:block) => {
        $(#[$doc])*
        impl<S: Simd> std::ops::Mul<$other> for $this {
            type Output = $output<S>;
            #[inline(always)]
            fn mul(self, other: $other) -> $output<S> {
                let ($a, $b): ($left<S>, $right<S>) = (self.into(), other.into());
                $body
            }
        }
    };
}

mod affine;
mod angles;
mod convert;
mod fields;
mod float;
mod integer;
mod quat;
mod vector;

pub use fields::*;
