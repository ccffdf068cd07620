//! What the functions of both widths are built from.

use std::ops::{Add, Mul};

use crate::{F64, Simd, Vector};

/// Adding 1.5 × 2⁵² rounds an `f64` to an integer, and leaves it in the low bits.
pub(super) const WIDE_ROUNDER: f64 = 6_755_399_441_055_744.0;

/// `coefficients[0] + x * (coefficients[1] + …)`.
///
/// Each table of coefficients is fitted to make the function's relative error least.
#[inline(always)]
pub(super) fn polynomial<T, E: Copy, const N: usize>(x: T, coefficients: [E; N]) -> T
where
    T: Copy + Vector<Plain = E> + From<E> + Mul<Output = T> + Add<Output = T>,
{
    let mut sum = T::from(coefficients[N - 1]);
    for index in 2..=N {
        sum = sum * x + T::from(coefficients[N - index]);
    }
    sum
}

/// The leading `bits` bits of `x`. A product is exact if its factors have 53 bits between them.
#[inline(always)]
pub(super) fn leading<S: Simd>(x: F64<S>, bits: u32) -> F64<S> {
    F64::from_bits(x.raw_bits() & (u64::MAX << (53 - bits)))
}
