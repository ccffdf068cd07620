//! The values of a kernel: numbers and flags with one lane for each row.
//!
//! A lane's result never depends on its neighbours. Only [`Active`] looks across lanes.

/// Implements operators between values, references to them, and constants.
macro_rules! operators {
    (@mixed $op:ident $method:ident, $lanes:ty: $($left:ty, $right:ty;)*) => {$(
        impl<S: Simd> std::ops::$op<$right> for $left {
            type Output = $lanes;
            #[inline(always)]
            fn $method(self, other: $right) -> $lanes {
                std::ops::$op::$method(<$lanes>::from(self), <$lanes>::from(other))
            }
        }
    )*};
    ($name:ident, $elem:ty, |$a:ident, $b:ident|
     $($(#[$doc:meta])* $op:ident $method:ident $assign:ident $assign_method:ident = $body:expr;)*) => {
        impl<S: Simd> From<&$name<S>> for $name<S> {
            #[inline(always)]
            fn from(lanes: &Self) -> Self {
                *lanes
            }
        }

        $(
        $(#[$doc])*
        impl<S: Simd> std::ops::$op for $name<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let [$a, $b]: [Self; 2] = [self, other];
                $body
            }
        }

        operators!(@mixed $op $method, $name<S>:
            $name<S>, $elem; $elem, $name<S>;
            $name<S>, &$name<S>; &$name<S>, $name<S>; &$name<S>, &$name<S>;
            &$name<S>, $elem; $elem, &$name<S>;
        );

        impl<S: Simd, T: Into<Self>> std::ops::$assign<T> for $name<S> {
            #[inline(always)]
            fn $assign_method(&mut self, other: T) {
                *self = std::ops::$op::<Self>::$method(*self, other.into());
            }
        }
        )*
    };
}

/// Declares a type of number lanes, with all that follows from its `eq`, `lt`, `le`, `lesser` and
/// `greater`.
macro_rules! number {
    ($(#[$doc:meta])* $name:ident($reg:ident): $elem:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<S: Simd>(pub(crate) S::$reg);

        impl<S: Simd> $name<S> {
            /// `value` in every lane. Operators and methods also take a plain constant.
            #[inline(always)]
            pub fn splat(value: $elem) -> Self {
                Self(Reg::splat(value as _))
            }

            /// Where `self != other`. This alone of the comparisons is true for NaN.
            #[inline(always)]
            pub fn ne(self, other: impl Into<Self>) -> Mask<S> {
                !self.eq(other)
            }

            /// Where `self > other`.
            #[inline(always)]
            pub fn gt(self, other: impl Into<Self>) -> Mask<S> {
                other.into().lt(self)
            }

            /// Where `self >= other`.
            #[inline(always)]
            pub fn ge(self, other: impl Into<Self>) -> Mask<S> {
                other.into().le(self)
            }

            /// `if self < other { self } else { other }`. So with floats it is `other` if either is
            /// NaN or both are zeros.
            #[inline(always)]
            pub fn min(self, other: impl Into<Self>) -> Self {
                self.lesser(other.into())
            }

            /// `if self > other { self } else { other }`. So with floats it is `other` if either is
            /// NaN or both are zeros.
            #[inline(always)]
            pub fn max(self, other: impl Into<Self>) -> Self {
                self.greater(other.into())
            }

            /// `self.max(low).min(high)`. It never panics, and NaN gives `low`.
            #[inline(always)]
            pub fn clamp(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
                self.max(low).min(high)
            }

            /// The lanes, and then zeros.
            #[inline(always)]
            pub(crate) fn to_array(self) -> [$elem; MAX_LANES] {
                let lanes: [_; MAX_LANES] = Reg::to_array(self.0);
                build(#[inline(always)] |lane: usize| lanes[lane] as $elem)
            }

            #[inline(always)]
            pub(crate) fn from_fn(mut lane: impl FnMut(usize) -> $elem) -> Self {
                Self(Reg::from_fn(#[inline(always)] |index: usize| lane(index) as _))
            }
        }

        impl<S: Simd> From<$elem> for $name<S> {
            #[inline(always)]
            fn from(value: $elem) -> Self {
                Self::splat(value)
            }
        }

        impl<S: Simd> Vector for $name<S> {
            type Simd = S;
            type Plain = $elem;

            #[inline(always)]
            fn blend(mask: Mask<S>, yes: Self, no: Self) -> Self {
                Self(Reg::select(mask.0, yes.0, no.0))
            }
        }

        crate::__impl_select!([S] [] $name<S>: $name<S>, $elem);
        crate::__impl_select!([S] [] $name<S>: $elem, $name<S>);

        /// Shows every lane, padding too.
        impl<S: Simd> std::fmt::Debug for $name<S> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.to_array()[..S::LANES].fmt(f)
            }
        }
    };
}

mod active;
mod convert;
mod float;
mod int;
mod mask;
pub(crate) mod rows;

pub use active::Active;
pub use float::{F32, F64};
pub use int::{I32, I64, U32, U64};
pub use mask::{If, Mask, Select};
