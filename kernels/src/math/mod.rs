//! `sin`, `cos`, `exp`, `ln` and `atan2` for a plain `f32`, with the same bits as the methods of
//! [`F32`] on every platform. Those of `std` come from the system, and differ between systems.
//!
//! ```
//! use harrow_kernels::math;
//!
//! let (sin, cos) = math::sin_cos(0.5);
//! assert!((math::atan2(sin, cos) - 0.5).abs() < 1e-6);
//! ```
//!
//! Bounds are in units in the last place (ULP) of the exact result. They are checked on all 2³²
//! inputs, except that of `atan2`, which is checked on every ratio to 1 and on samples of pairs.
//! Infinities, NaN and signed zeros give what `std` gives.

#![forbid(unsafe_code)]

mod atan;
mod exp_ln;
mod sin_cos;

use crate::backend::Scalar;
use crate::{F32, Simd};

/// `coefficients[0] + x * (coefficients[1] + …)`.
///
/// Each table of coefficients is a minimax fit of the function's relative error.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: F32<S>, coefficients: [f32; N]) -> F32<S> {
    let mut sum: F32<S> = F32::splat(coefficients[N - 1]);
    for index in 2..=N {
        sum = sum * x + coefficients[N - index];
    }
    sum
}

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($x:ident $(, $other:ident)?) = $lanes:expr;)*) => {
        impl<S: Simd> F32<S> {$(
            $(#[$doc])*
            #[inline(always)]
            pub fn $name(self $(, $other: impl Into<Self>)?) -> Self {
                let $x: Self = self;
                $lanes
            }
        )*}

        $(
            $(#[$doc])*
            #[inline]
            pub fn $name($x: f32 $(, $other: f32)?) -> f32 {
                F32::<Scalar>($x).$name($($other)?).0
            }
        )*
    };
}

functions! {
    /// The sine of an angle in radians, within 2 ULP. From 2²³ up it is slower.
    sin(x) = x.sin_cos().0;
    /// The cosine of an angle in radians, within 2 ULP. From 2²³ up it is slower.
    cos(x) = x.sin_cos().1;
    /// e to this power, within 1 ULP.
    exp(x) = exp_ln::exp(x);
    /// The natural logarithm, within 1 ULP.
    ln(x) = exp_ln::ln(x);
    /// The angle of the point (`x`, `y`) in `[-π, π]`, within 2.5 ULP. `y` comes first.
    atan2(y, x) = atan::atan2(y, x.into());
}

impl<S: Simd> F32<S> {
    /// [`sin`](Self::sin) and [`cos`](Self::cos), for the price of one.
    #[inline(always)]
    pub fn sin_cos(self) -> (Self, Self) {
        sin_cos::sin_cos(self)
    }
}

/// [`sin`] and [`cos`], for the price of one.
#[inline]
pub fn sin_cos(x: f32) -> (f32, f32) {
    let (sin, cos): (F32<Scalar>, F32<Scalar>) = F32(x).sin_cos();
    (sin.0, cos.0)
}
