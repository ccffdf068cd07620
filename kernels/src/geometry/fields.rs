//! The structs that mirror glam's, and which glam type has which lanes.

use glam::{
    Affine2, Affine3, Affine3A, DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Mat2, Mat3, Mat3A, Mat4,
    Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};

use crate::{F32, F64, I32, Lanes, U32};

macro_rules! mirrors {
    ($($(#[$doc:meta])* $name:ident<$($parameter:ident),*> { $($member:ident: $ty:ident),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<$($parameter),*> {$(
            #[doc = concat!("As glam's `", stringify!($member), "`.")]
            pub $member: $ty,
        )*}
    )*};
}

mirrors! {
    /// A vector of two.
    Xy<T> { x: T, y: T }
    /// A vector of three.
    Xyz<T> { x: T, y: T, z: T }
    /// A vector of four.
    Xyzw<T> { x: T, y: T, z: T, w: T }
    /// A quaternion.
    Quaternion<T> { x: T, y: T, z: T, w: T }
    /// A matrix of two columns.
    Axes2<T> { x_axis: T, y_axis: T }
    /// A matrix of three columns.
    Axes3<T> { x_axis: T, y_axis: T, z_axis: T }
    /// A matrix of four columns.
    Axes4<T> { x_axis: T, y_axis: T, z_axis: T, w_axis: T }
    /// An affine transform of the plane.
    Frame2<M, T> { matrix2: M, translation: T }
    /// An affine transform of space.
    Frame3<M, T> { matrix3: M, translation: T }
}

impl<T> From<[T; 2]> for Xy<T> {
    #[inline(always)]
    fn from([x, y]: [T; 2]) -> Self {
        Xy { x, y }
    }
}

impl<T> From<[T; 3]> for Xyz<T> {
    #[inline(always)]
    fn from([x, y, z]: [T; 3]) -> Self {
        Xyz { x, y, z }
    }
}

/// Implements `Lanes` for a glam type, and names its lanes unless it shares another type's.
///
/// `$part`s are the types of the mirror's parameters. glam lays out each of these types as its
/// members in order, and all but the last member have the size of the first.
macro_rules! glam_lanes {
    ($plain:ident as $alias:ident = $lanes:ty, $mirror:ident<$($part:ty),*>, $make:expr, $($index:tt $member:ident: $field:ty),*) => {
        #[doc = concat!("The lanes of a [`", stringify!($plain), "`].")]
        pub type $alias<S> = $lanes;

        glam_lanes!($plain like $alias, $mirror<$($part),*>, $make, $($index $member: $field),*);
        crate::__impl_vector!(impl[] $alias<__S> where []; plain $plain; $($member)*);
    };
    ($plain:ident like $alias:ident, $mirror:ident<$first:ty $(, $part:ty)*>, $make:expr, $($index:tt $member:ident: $field:ty),*) => {
        crate::__impl_lanes! {
            unsafe impl[] $plain where [];
            lanes $mirror: $alias<__S>;
            slices $mirror: $mirror<<$first as Lanes>::Slices<__V> $(, <$part as Lanes>::Slices<__V>)*>;
            make $make;
            $($index $member as $member: $field = nth_offset::<$first>($index);)*
        }
    };
}

const fn nth_offset<First>(index: usize) -> usize {
    index * size_of::<First>()
}

macro_rules! vectors {
    ($elem:ty, $lanes:ident: $two:ident $two_alias:ident, $three:ident $three_alias:ident, $four:ident $four_alias:ident) => {
        glam_lanes!($two as $two_alias = Xy<$lanes<S>>, Xy<$elem>, $two::new(x, y), 0 x: $elem, 1 y: $elem);
        glam_lanes! {
            $three as $three_alias = Xyz<$lanes<S>>, Xyz<$elem>, $three::new(x, y, z),
            0 x: $elem, 1 y: $elem, 2 z: $elem
        }
        glam_lanes! {
            $four as $four_alias = Xyzw<$lanes<S>>, Xyzw<$elem>, $four::new(x, y, z, w),
            0 x: $elem, 1 y: $elem, 2 z: $elem, 3 w: $elem
        }
    };
}

vectors!(f32, F32: Vec2 Vec2Lanes, Vec3 Vec3Lanes, Vec4 Vec4Lanes);
vectors!(f64, F64: DVec2 DVec2Lanes, DVec3 DVec3Lanes, DVec4 DVec4Lanes);
vectors!(i32, I32: IVec2 IVec2Lanes, IVec3 IVec3Lanes, IVec4 IVec4Lanes);
vectors!(u32, U32: UVec2 UVec2Lanes, UVec3 UVec3Lanes, UVec4 UVec4Lanes);

glam_lanes!(Vec3A like Vec3Lanes, Xyz<f32>, Vec3A::new(x, y, z), 0 x: f32, 1 y: f32, 2 z: f32);
glam_lanes! {
    Quat as QuatLanes = Quaternion<F32<S>>, Quaternion<f32>, Quat::from_xyzw(x, y, z, w),
    0 x: f32, 1 y: f32, 2 z: f32, 3 w: f32
}
glam_lanes! {
    Mat2 as Mat2Lanes = Axes2<Vec2Lanes<S>>, Axes2<Vec2>, Mat2::from_cols(x_axis, y_axis),
    0 x_axis: Vec2, 1 y_axis: Vec2
}
glam_lanes! {
    Mat3 as Mat3Lanes = Axes3<Vec3Lanes<S>>, Axes3<Vec3>, Mat3::from_cols(x_axis, y_axis, z_axis),
    0 x_axis: Vec3, 1 y_axis: Vec3, 2 z_axis: Vec3
}
glam_lanes! {
    Mat3A like Mat3Lanes, Axes3<Vec3A>, Mat3A::from_cols(x_axis, y_axis, z_axis),
    0 x_axis: Vec3A, 1 y_axis: Vec3A, 2 z_axis: Vec3A
}
glam_lanes! {
    Mat4 as Mat4Lanes = Axes4<Vec4Lanes<S>>, Axes4<Vec4>, Mat4::from_cols(x_axis, y_axis, z_axis, w_axis),
    0 x_axis: Vec4, 1 y_axis: Vec4, 2 z_axis: Vec4, 3 w_axis: Vec4
}
glam_lanes! {
    Affine2 as Affine2Lanes = Frame2<Mat2Lanes<S>, Vec2Lanes<S>>, Frame2<Mat2, Vec2>,
    Affine2 { matrix2, translation }, 0 matrix2: Mat2, 1 translation: Vec2
}
glam_lanes! {
    Affine3 as Affine3Lanes = Frame3<Mat3Lanes<S>, Vec3Lanes<S>>, Frame3<Mat3, Vec3>,
    Affine3 { matrix3, translation }, 0 matrix3: Mat3, 1 translation: Vec3
}
glam_lanes! {
    Affine3A like Affine3Lanes, Frame3<Mat3A, Vec3A>,
    Affine3A { matrix3, translation }, 0 matrix3: Mat3A, 1 translation: Vec3A
}
