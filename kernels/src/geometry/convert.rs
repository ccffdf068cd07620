//! Vectors from other vectors' fields: swizzles, arrays and casts.

#![forbid(unsafe_code)]

use super::{Xy, Xyz, Xyzw};
use crate::{F32, F64, I32, Simd, U32};

macro_rules! swizzles {
    ($lanes:ident: $($method:ident -> $to:ident($($member:ident)*);)*) => {$(
        #[doc = concat!("The fields `", stringify!($method), "`, in that order.")]
        #[inline(always)]
        pub fn $method(self) -> $to<$lanes<S>> {
            $to::<$lanes<S>>::new($(self.$member),*)
        }
    )*};
}

macro_rules! fields {
    ($name:ident<$lanes:ident>, $len:literal: $($member:ident $with:ident),*) => {
        impl<S: Simd> $name<$lanes<S>> {
            /// A vector from its fields in order.
            #[inline(always)]
            pub fn from_array([$($member),*]: [impl Into<$lanes<S>>; $len]) -> Self {
                Self::new($($member),*)
            }

            /// The fields in order.
            #[inline(always)]
            pub fn to_array(self) -> [$lanes<S>; $len] {
                [$(self.$member),*]
            }

            $(
            #[doc = concat!("This with another `", stringify!($member), "`.")]
            #[inline(always)]
            pub fn $with(self, $member: impl Into<$lanes<S>>) -> Self {
                Self { $member: $member.into(), ..self }
            }
            )*
        }
    };
    ($($lanes:ident)*) => {$(
        fields!(Xy<$lanes>, 2: x with_x, y with_y);
        fields!(Xyz<$lanes>, 3: x with_x, y with_y, z with_z);
        fields!(Xyzw<$lanes>, 4: x with_x, y with_y, z with_z, w with_w);

        impl<S: Simd> Xy<$lanes<S>> {
            swizzles!($lanes: xy -> Xy(x y); yx -> Xy(y x););

            /// This with a `z`.
            #[inline(always)]
            pub fn extend(self, z: impl Into<$lanes<S>>) -> Xyz<$lanes<S>> {
                Xyz { x: self.x, y: self.y, z: z.into() }
            }
        }

        impl<S: Simd> Xyz<$lanes<S>> {
            swizzles! {
                $lanes: xy -> Xy(x y); xz -> Xy(x z); yx -> Xy(y x); yz -> Xy(y z);
                zx -> Xy(z x); zy -> Xy(z y); xzy -> Xyz(x z y);
            }

            /// This with a `w`.
            #[inline(always)]
            pub fn extend(self, w: impl Into<$lanes<S>>) -> Xyzw<$lanes<S>> {
                Xyzw { x: self.x, y: self.y, z: self.z, w: w.into() }
            }

            /// This without its `z`.
            #[inline(always)]
            pub fn truncate(self) -> Xy<$lanes<S>> {
                self.xy()
            }
        }

        impl<S: Simd> Xyzw<$lanes<S>> {
            swizzles!($lanes: xy -> Xy(x y); xz -> Xy(x z); zw -> Xy(z w); xyz -> Xyz(x y z););

            /// This without its `w`.
            #[inline(always)]
            pub fn truncate(self) -> Xyz<$lanes<S>> {
                self.xyz()
            }
        }
    )*};
}

fields!(F32 F64 I32 U32);

macro_rules! casts {
    (@one $name:ident<$from:ident> $method:ident -> $to:ident $convert:ident, $($member:ident)*) => {
        impl<S: Simd> $name<$from<S>> {
            /// Each field, converted as with `as`.
            #[inline(always)]
            pub fn $method(self) -> $name<$to<S>> {
                $name { $($member: self.$member.$convert()),* }
            }
        }
    };
    ($($two:ident $three:ident $four:ident: $($from:ident)* => $to:ident $convert:ident;)*) => {$($(
        casts!(@one Xy<$from> $two -> $to $convert, x y);
        casts!(@one Xyz<$from> $three -> $to $convert, x y z);
        casts!(@one Xyzw<$from> $four -> $to $convert, x y z w);
    )*)*};
}

casts! {
    as_vec2 as_vec3 as_vec4: F64 I32 U32 => F32 to_f32;
    as_dvec2 as_dvec3 as_dvec4: F32 I32 U32 => F64 to_f64;
    as_ivec2 as_ivec3 as_ivec4: F32 F64 U32 => I32 to_i32;
    as_uvec2 as_uvec3 as_uvec4: F32 F64 I32 => U32 to_u32;
}
