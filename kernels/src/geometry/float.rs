//! Lengths, directions and functions of each field, for vectors of floats.
//!
//! The order of operations is glam's, so that the bits are too.

#![forbid(unsafe_code)]

use super::{Xy, Xyz, Xyzw};
use crate::{F32, F64, Mask, Simd};

macro_rules! each_field {
    ($members:tt: $($method:ident)*) => {
        $(each_field!(@one $members $method);)*
    };
    ($members:tt with another: $($method:ident)*) => {
        $(each_field!(@two $members $method);)*
    };
    (@one [$($member:ident)*] $method:ident) => {
        #[doc = concat!("The `", stringify!($method), "` of each field.")]
        #[inline(always)]
        pub fn $method(self) -> Self {
            Self { $($member: self.$member.$method()),* }
        }
    };
    (@two [$($member:ident)*] $method:ident) => {
        #[doc = concat!("The `", stringify!($method), "` of each field with the same field of `other`.")]
        #[inline(always)]
        pub fn $method(self, other: impl Into<Self>) -> Self {
            let other: Self = other.into();
            Self { $($member: self.$member.$method(other.$member)),* }
        }
    };
}

macro_rules! float {
    ($name:ident<$lanes:ident>, $($member:ident)*) => {
        impl<S: Simd> $name<$lanes<S>> {
            each_field!([$($member)*]: floor ceil round trunc fract recip signum sqrt);
            each_field!([$($member)*]: sin cos exp exp2 ln log2);
            each_field!([$($member)*] with another: copysign rem_euclid div_euclid);

            /// Each field to the power `n`.
            #[inline(always)]
            pub fn powf(self, n: impl Into<$lanes<S>>) -> Self {
                let n: $lanes<S> = n.into();
                Self { $($member: self.$member.powf(n)),* }
            }

            /// `self - self.floor()`.
            #[inline(always)]
            pub fn fract_gl(self) -> Self {
                self - self.floor()
            }

            /// Each field clamped to `[0, 1]`.
            #[inline(always)]
            pub fn saturate(self) -> Self {
                self.clamp(Self::splat(0.0), Self::splat(1.0))
            }

            /// Where every field is finite.
            #[inline(always)]
            pub fn is_finite(self) -> Mask<S> {
                $(self.$member.is_finite())&*
            }

            /// Where any field is NaN.
            #[inline(always)]
            pub fn is_nan(self) -> Mask<S> {
                $(self.$member.is_nan())|*
            }

            /// Where the length is within about 0.0001 of 1.
            #[inline(always)]
            pub fn is_normalized(self) -> Mask<S> {
                (self.length_squared() - 1.0).abs().le(2e-4)
            }

            /// Where no field is further than `limit` from that of `other`.
            #[inline(always)]
            pub fn abs_diff_eq(self, other: impl Into<Self>, limit: impl Into<$lanes<S>>) -> Mask<S> {
                let limit: $lanes<S> = limit.into();
                let apart = (self - other.into()).abs();
                $(apart.$member.le(limit))&*
            }

            /// The length.
            #[inline(always)]
            pub fn length(self) -> $lanes<S> {
                self.length_squared().sqrt()
            }

            /// `1.0 / self.length()`.
            #[inline(always)]
            pub fn length_recip(self) -> $lanes<S> {
                self.length().recip()
            }

            /// `(self - other).length()`.
            #[inline(always)]
            pub fn distance(self, other: impl Into<Self>) -> $lanes<S> {
                self.distance_squared(other).sqrt()
            }

            /// `self * (1.0 / self.length())`, which is NaN for a zero vector.
            #[inline(always)]
            pub fn normalize(self) -> Self {
                self * self.length_recip()
            }

            /// As [`normalize`](Self::normalize), or `fallback` where `1.0 / length` is 0, infinite or NaN.
            #[inline(always)]
            pub fn normalize_or(self, fallback: impl Into<Self>) -> Self {
                let fallback: Self = fallback.into();
                let scale = self.length_recip();
                (scale.is_finite() & scale.gt(0.0)).select(self * scale, fallback)
            }

            /// [`normalize_or`](Self::normalize_or) with the zero vector to fall back on.
            #[inline(always)]
            pub fn normalize_or_zero(self) -> Self {
                self.normalize_or(Self::splat(0.0))
            }

            /// This direction with a length of at least `min` and at most `max`.
            #[inline(always)]
            pub fn clamp_length(self, min: impl Into<$lanes<S>>, max: impl Into<$lanes<S>>) -> Self {
                let [min, max]: [$lanes<S>; 2] = [min.into(), max.into()];
                let square = self.length_squared();
                let short = square.lt(min * min);
                self.resized(short | square.gt(max * max), short.select(min, max))
            }

            /// This direction with a length of at most `max`.
            #[inline(always)]
            pub fn clamp_length_max(self, max: impl Into<$lanes<S>>) -> Self {
                let max: $lanes<S> = max.into();
                self.resized(self.length_squared().gt(max * max), max)
            }

            /// This direction with a length of at least `min`. A zero vector gives NaN.
            #[inline(always)]
            pub fn clamp_length_min(self, min: impl Into<$lanes<S>>) -> Self {
                let min: $lanes<S> = min.into();
                self.resized(self.length_squared().lt(min * min), min)
            }

            #[inline(always)]
            fn resized(self, lanes: Mask<S>, length: $lanes<S>) -> Self {
                lanes.select(self / self.length() * length, self)
            }

            /// `self * (1.0 - t) + other * t`.
            #[inline(always)]
            pub fn lerp(self, other: impl Into<Self>, t: impl Into<$lanes<S>>) -> Self {
                let t: $lanes<S> = t.into();
                self * (1.0 - t) + other.into() * t
            }

            /// The point halfway to `other`.
            #[inline(always)]
            pub fn midpoint(self, other: impl Into<Self>) -> Self {
                (self + other.into()) * Self::splat(0.5)
            }

            /// The point `step` nearer to `goal`, or `goal` if it is within `step` or 0.0001.
            #[inline(always)]
            pub fn move_towards(self, goal: impl Into<Self>, step: impl Into<$lanes<S>>) -> Self {
                let goal: Self = goal.into();
                let step: $lanes<S> = step.into();
                let way = goal - self;
                let length = way.length();
                (length.le(step) | length.le(1e-4)).select(goal, self + way / length * step)
            }

            /// The part of this that lies along `other`.
            #[inline(always)]
            pub fn project_onto(self, other: impl Into<Self>) -> Self {
                let other: Self = other.into();
                other * (self.dot(other) / other.length_squared())
            }

            /// The part of this that lies across `other`.
            #[inline(always)]
            pub fn reject_from(self, other: impl Into<Self>) -> Self {
                self - self.project_onto(other)
            }

            /// The part of this that lies along a unit vector.
            #[inline(always)]
            pub fn project_onto_normalized(self, unit: impl Into<Self>) -> Self {
                let unit: Self = unit.into();
                unit * self.dot(unit)
            }

            /// The part of this that lies across a unit vector.
            #[inline(always)]
            pub fn reject_from_normalized(self, unit: impl Into<Self>) -> Self {
                self - self.project_onto_normalized(unit)
            }

            /// This after a bounce off a surface with the unit vector `normal`.
            #[inline(always)]
            pub fn reflect(self, normal: impl Into<Self>) -> Self {
                let normal: Self = normal.into();
                self - normal * (self.dot(normal) * 2.0)
            }
        }
    };
    ($($lanes:ident)*) => {$(
        float!(Xy<$lanes>, x y);
        float!(Xyz<$lanes>, x y z);
        float!(Xyzw<$lanes>, x y z w);
    )*};
}

float!(F32 F64);
