//! Sines, exponentials, powers and their kin for a plain `f32`, with the same bits as the methods
//! of [`F32`] on every platform. Those of `std` come from the system, and differ between
//! systems. [`math::f64`](mod@f64) has the same functions for `f64`.
//!
//! ```
//! use harrow_kernels::math;
//!
//! let (sin, cos) = math::sin_cos(0.5);
//! assert!((math::atan2(sin, cos) - 0.5).abs() < 1e-6);
//! assert_eq!(math::powf(9.0, 1.5), 27.0);
//! ```
//!
//! Bounds are in units in the last place (ULP) of the exact result. The manual's page on maths says
//! how each was checked. Infinities, NaN and signed zeros give what `std` gives.

#![forbid(unsafe_code)]

mod double;
mod either;
mod exact;
mod series;
mod single;

/// Defines each function as a method of the lanes, and for a plain float as one lane of them.
macro_rules! functions {
    ($lanes:ident $elem:ident, $own:ident, $either:ident) => {
        use crate::backend::Scalar;
        use crate::math::either::$either;
        use crate::{I32, Simd, $lanes};

        functions! {
            @each $either $lanes $elem:
            /// The sine of an angle in radians. From 2²³ up it is slower.
            sin(x) within "2" "1" = $own::sin_cos(x).0;
            /// The cosine of an angle in radians. From 2²³ up it is slower.
            cos(x) within "2" "1" = $own::sin_cos(x).1;
            /// The tangent of an angle in radians. From 2²³ up it is slower.
            tan(x) within "3" "2.5" = $own::tan(x);
            /// The angle in `[-π/2, π/2]` that has this sine, or NaN outside `[-1, 1]`.
            asin(x) within "2.5" "2.5" = $either::asin(x);
            /// The angle in `[0, π]` that has this cosine, or NaN outside `[-1, 1]`.
            acos(x) within "1.5" "1.5" = $either::acos(x);
            /// The angle in `[-π/2, π/2]` that has this tangent.
            atan(x) within "2.5" "2.5" = $either::atan2(x, $lanes::splat(1.0));
            /// The angle of the point (`x`, `y`) in `[-π, π]`. `y` comes first.
            atan2(y, x) within "2.5" "2.5" = $either::atan2(y, x.into());
            /// The hyperbolic tangent.
            tanh(x) within "1.5" "1.5" = $either::tanh(x);
            /// e to this power.
            exp(x) within "1" "1" = $own::exp(x);
            /// 2 to this power.
            exp2(x) within "1.5" "1" = $own::exp2(x);
            /// The natural logarithm.
            ln(x) within "1" "1" = $own::ln(x);
            /// The logarithm to base 2.
            log2(x) within "1" "1" = $own::log2(x);
            /// The logarithm to base 10.
            log10(x) within "1" "1" = $own::log10(x);
            /// This to the power `n`. A negative number has only whole powers, and gives NaN for others.
            powf(x, n) within "1" "1" = $either::powf(x, n.into());
            /// The cube root.
            cbrt(x) within "1" "1" = $own::cbrt(x);
            /// The distance of the point (`x`, `y`) from the origin, even if the squares would overflow.
            hypot(x, y) within "1" "1.5" = $own::hypot(x, y.into());
        }

        impl<S: Simd> $lanes<S> {
            /// [`sin`](Self::sin) and [`cos`](Self::cos), for the price of one.
            #[inline(always)]
            pub fn sin_cos(self) -> (Self, Self) {
                $own::sin_cos(self)
            }

            /// This to a whole power, by repeated squaring and, if `n` is negative, a division.
            ///
            /// It is within `|n|` ULP while the power of `|n|` is a normal number.
            #[inline(always)]
            pub fn powi(self, n: impl Into<I32<S>>) -> Self {
                $either::powi(self, n.into())
            }
        }

        /// [`sin`] and [`cos`], for the price of one.
        #[inline]
        pub fn sin_cos(x: $elem) -> ($elem, $elem) {
            let (sin, cos) = $lanes::<Scalar>::splat(x).sin_cos();
            (sin.0, cos.0)
        }

        /// `x` to a whole power, by repeated squaring and, if `n` is negative, a division.
        ///
        /// It is within `|n|` ULP while the power of `|n|` is a normal number.
        #[inline]
        pub fn powi(x: $elem, n: i32) -> $elem {
            $lanes::<Scalar>::splat(x).powi(n).0
        }
    };
    (@each $width:ident $lanes:ident $elem:ident:
     $($(#[$doc:meta])* $name:ident($x:ident $(, $other:ident)?) within $narrow:literal $wide:literal = $body:expr;)*) => {
        impl<S: Simd> $lanes<S> {$(
            $(#[$doc])*
            #[doc = concat!("\nIt is within ", functions!(@$width $narrow $wide), " ULP.")]
            #[inline(always)]
            pub fn $name(self $(, $other: impl Into<Self>)?) -> Self {
                let $x = self;
                $body
            }
        )*}

        $(
            $(#[$doc])*
            #[doc = concat!("\nIt is within ", functions!(@$width $narrow $wide), " ULP.")]
            #[inline]
            pub fn $name($x: $elem $(, $other: $elem)?) -> $elem {
                $lanes::<Scalar>::splat($x).$name($($other)?).0
            }
        )*
    };
    (@narrow $narrow:literal $wide:literal) => { $narrow };
    (@wide $narrow:literal $wide:literal) => { $wide };
}

functions!(F32 f32, single, narrow);

/// The same functions for a plain `f64`, with the bits of the methods of [`F64`](crate::F64).
///
/// ```
/// use harrow_kernels::math;
///
/// assert_eq!(math::f64::hypot(3.0, 4.0), 5.0);
/// ```
pub mod f64 {
    use super::double;

    functions!(F64 f64, double, wide);
}
