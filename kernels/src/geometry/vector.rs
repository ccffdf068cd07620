//! Arithmetic on vectors of two, three and four fields.

#![forbid(unsafe_code)]

use std::ops::{
    Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
};

use glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};

use super::{Xy, Xyz, Xyzw};
use crate::reduce::reducible;
use crate::{F32, F64, I32, Simd, U32};

/// One operator, field by field, between a vector and a vector, a number, or a constant of either.
macro_rules! operator {
    ($op:ident $method:ident $assign:ident $assign_method:ident, $name:ident<$lanes:ident> $elem:ty, $plain:ty, $($member:ident)*) => {
        impl<S: Simd> $op for $name<$lanes<S>> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self { $($member: self.$member.$method(other.$member)),* }
            }
        }

        operator!(@with $op $method, $name<$lanes<S>>, $plain, from);
        operator!(@with $op $method, $name<$lanes<S>>, $lanes<S>, splat);
        operator!(@with $op $method, $name<$lanes<S>>, $elem, splat);

        /// A constant vector and a number for each lane.
        impl<S: Simd> $op<$lanes<S>> for $plain {
            type Output = $name<$lanes<S>>;
            #[inline(always)]
            fn $method(self, other: $lanes<S>) -> Self::Output {
                <Self::Output>::from(self).$method(other)
            }
        }

        impl<S: Simd, T> $assign<T> for $name<$lanes<S>>
        where
            Self: $op<T, Output = Self>,
        {
            #[inline(always)]
            fn $assign_method(&mut self, other: T) {
                *self = <Self as $op<T>>::$method(*self, other);
            }
        }
    };
    (@with $op:ident $method:ident, $vector:ty, $other:ty, $widen:ident) => {
        impl<S: Simd> $op<$other> for $vector {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: $other) -> Self {
                self.$method(Self::$widen(other))
            }
        }

        impl<S: Simd> $op<$vector> for $other {
            type Output = $vector;
            #[inline(always)]
            fn $method(self, other: $vector) -> $vector {
                <$vector>::$widen(self).$method(other)
            }
        }
    };
}

/// Joins fields in glam's order, which shows when one is NaN.
macro_rules! by_pairs {
    ($join:ident: $x:expr, $y:expr, $z:expr, $w:expr) => { $x.$join($y).$join($z.$join($w)) };
    ($join:ident: $x:expr $(, $rest:expr)*) => { $x$(.$join($rest))* };
}

macro_rules! arithmetic {
    ($name:ident<$lanes:ident> $elem:ty, $plain:ty, $first:ident $($member:ident)*) => {
        operator!(Add add AddAssign add_assign, $name<$lanes> $elem, $plain, $first $($member)*);
        operator!(Sub sub SubAssign sub_assign, $name<$lanes> $elem, $plain, $first $($member)*);
        operator!(Mul mul MulAssign mul_assign, $name<$lanes> $elem, $plain, $first $($member)*);
        operator!(Div div DivAssign div_assign, $name<$lanes> $elem, $plain, $first $($member)*);
        operator!(Rem rem RemAssign rem_assign, $name<$lanes> $elem, $plain, $first $($member)*);

        reducible! {
            min, max;
            $plain: <$plain>::ZERO,
            <$plain>::splat(<$elem as crate::reduce::Arithmetic>::LOWEST),
            <$plain>::splat(<$elem as crate::reduce::Arithmetic>::HIGHEST);
        }

        impl<S: Simd> $name<$lanes<S>> {
            /// A vector from its fields.
            #[inline(always)]
            pub fn new($first: impl Into<$lanes<S>>, $($member: impl Into<$lanes<S>>),*) -> Self {
                Self { $first: $first.into(), $($member: $member.into()),* }
            }

            /// `value` in every field.
            #[inline(always)]
            pub fn splat(value: impl Into<$lanes<S>>) -> Self {
                let value: $lanes<S> = value.into();
                Self { $first: value, $($member: value),* }
            }

            /// The dot product.
            #[inline(always)]
            pub fn dot(self, other: impl Into<Self>) -> $lanes<S> {
                (self * other.into()).element_sum()
            }

            /// The sum of the fields.
            #[inline(always)]
            pub fn element_sum(self) -> $lanes<S> {
                self.$first $(+ self.$member)*
            }

            /// The product of the fields.
            #[inline(always)]
            pub fn element_product(self) -> $lanes<S> {
                self.$first $(* self.$member)*
            }

            /// The least field, by the rule of [`min`](Self::min).
            #[inline(always)]
            pub fn min_element(self) -> $lanes<S> {
                by_pairs!(lesser: self.$first $(, self.$member)*)
            }

            /// The greatest field, by the rule of [`max`](Self::max).
            #[inline(always)]
            pub fn max_element(self) -> $lanes<S> {
                by_pairs!(greater: self.$first $(, self.$member)*)
            }

            /// `self.dot(self)`.
            #[inline(always)]
            pub fn length_squared(self) -> $lanes<S> {
                self.dot(self)
            }

            /// The lesser of each pair of fields. As in glam, it is `other`'s if either is NaN.
            #[inline(always)]
            pub fn min(self, other: impl Into<Self>) -> Self {
                let other: Self = other.into();
                Self::new(self.$first.lesser(other.$first), $(self.$member.lesser(other.$member)),*)
            }

            /// The greater of each pair of fields. As in glam, it is `other`'s if either is NaN.
            #[inline(always)]
            pub fn max(self, other: impl Into<Self>) -> Self {
                let other: Self = other.into();
                Self::new(self.$first.greater(other.$first), $(self.$member.greater(other.$member)),*)
            }

            /// `self.max(low).min(high)`.
            #[inline(always)]
            pub fn clamp(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
                self.max(low).min(high)
            }
        }
    };
}

macro_rules! signed {
    ($name:ident<$lanes:ident> $elem:ty, $plain:ty, $($member:ident)*) => {
        arithmetic!($name<$lanes> $elem, $plain, $($member)*);

        impl<S: Simd> Neg for $name<$lanes<S>> {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                Self { $($member: -self.$member),* }
            }
        }

        impl<S: Simd> $name<$lanes<S>> {
            /// The `abs` of each field.
            #[inline(always)]
            pub fn abs(self) -> Self {
                Self { $($member: self.$member.abs()),* }
            }

            /// `(self - other).length_squared()`.
            #[inline(always)]
            pub fn distance_squared(self, other: impl Into<Self>) -> $lanes<S> {
                (self - other.into()).length_squared()
            }
        }
    };
}

macro_rules! family {
    ($kind:ident, $lanes:ident $elem:ty: $two:ty, $three:ty, $four:ty) => {
        $kind!(Xy<$lanes> $elem, $two, x y);
        $kind!(Xyz<$lanes> $elem, $three, x y z);
        $kind!(Xyzw<$lanes> $elem, $four, x y z w);

        impl<S: Simd> Xy<$lanes<S>> {
            /// The `z` of the cross product.
            #[inline(always)]
            pub fn perp_dot(self, other: impl Into<Self>) -> $lanes<S> {
                let other: Self = other.into();
                self.x * other.y - self.y * other.x
            }
        }

        impl<S: Simd> Xyz<$lanes<S>> {
            /// The cross product.
            #[inline(always)]
            pub fn cross(self, other: impl Into<Self>) -> Self {
                let other: Self = other.into();
                Self {
                    x: self.y * other.z - self.z * other.y,
                    y: self.z * other.x - self.x * other.z,
                    z: self.x * other.y - self.y * other.x,
                }
            }
        }
    };
}

family!(signed, F32 f32: Vec2, Vec3, Vec4);
family!(signed, F64 f64: DVec2, DVec3, DVec4);
family!(signed, I32 i32: IVec2, IVec3, IVec4);
family!(arithmetic, U32 u32: UVec2, UVec3, UVec4);
