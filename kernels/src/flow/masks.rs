//! The lanes that are running, and assignments under them.

use super::{Blend, Widen};
use crate::backend::MaskReg;
use crate::lanes::element::Integer;
use crate::{Mask, Simd};

/// What `if` can test.
#[diagnostic::on_unimplemented(
    message = "a condition must be a `bool`, and this is `{Self}`",
    note = "compare a number with `!= 0`, and read through a reference with `*`"
)]
pub trait Condition<S: Simd>: Into<Mask<S>> {}

impl<S: Simd> Condition<S> for bool {}
impl<S: Simd> Condition<S> for Mask<S> {}

/// The lanes in which a condition holds.
#[inline(always)]
pub fn condition<S: Simd>(test: impl Condition<S>) -> Mask<S> {
    test.into()
}

/// Every lane.
#[inline(always)]
pub fn all<S: Simd>() -> Mask<S> {
    Mask::splat(true)
}

/// Bit `l` is lane `l`.
#[inline(always)]
pub fn bits<S: Simd>(mask: Mask<S>) -> u32 {
    mask.bits()
}

/// Whether a lane is set.
#[inline(always)]
pub fn any<S: Simd>(mask: Mask<S>) -> bool {
    MaskReg::any(mask.0)
}

/// A mask that lives across a branch.
#[inline(always)]
pub fn settled<S: Simd>(mask: Mask<S>) -> Mask<S> {
    Mask(MaskReg::settled(mask.0))
}

/// Whether an active lane is set. For a rare branch, the active lanes need not even be worked out.
#[inline(always)]
pub fn any_active<S: Simd>(mask: Mask<S>, active: Mask<S>) -> bool {
    any(mask) && any(mask & active)
}

/// `*place = value` in the lanes of `mask`.
#[inline(always)]
pub fn assign<S: Simd, V: Blend<S>>(mask: Mask<S>, value: V, place: &mut V) {
    *place = V::mix(mask, value, *place);
}

/// The same for `Default::default()`.
#[inline(always)]
pub fn assign_default<S: Simd, V: Blend<S, One: Default>>(mask: Mask<S>, place: &mut V) {
    assign(mask, V::One::default().widen(), place);
}

/// The next value of a loop's counter.
#[inline(always)]
pub fn successor<T: Integer>(counter: T) -> T {
    T::successor(counter)
}
