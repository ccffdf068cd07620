//! One flag for each lane, and choosing between values by it.

use std::fmt;
use std::ops::{self, Not};

use crate::backend::MaskReg;
use crate::{F32, I32, I64, Number, Simd, U32, U64, Vector};

/// One `bool` for each lane: what a comparison gives, and what a `bool` field loads as.
///
/// One mask fits lanes of every width. In a kernel or a helper, `if` and `while` take one. Elsewhere, choose
/// with [`select`](Self::select).
///
/// ```
/// # use harrow_kernels::{F32, Simd, helper};
/// #[helper]
/// fn dead_zone<S: Simd>(x: F32<S>) -> F32<S> {
///     (x.gt(-0.1) & x.lt(0.1)).select(0.0, x)
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Mask<S: Simd>(pub(crate) S::RegMask);

impl<S: Simd> Mask<S> {
    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(value: bool) -> Self {
        I32::splat(value.into()).gt(0)
    }

    /// `yes` in the lanes that are set and `no` in the others.
    ///
    /// Both are lanes of one type, which may be a vector or a whole component. A plain number or
    /// struct can stand for either. Two bare literals give `f32` or `i32` lanes.
    #[inline(always)]
    pub fn select<Yes: Select<S, No>, No>(self, yes: Yes, no: No) -> Yes::Output {
        Yes::select(self, yes, no)
    }

    /// Bit `l` is lane `l`.
    #[inline(always)]
    pub(crate) fn bits(self) -> u32 {
        MaskReg::bits(self.0)
    }
}

macro_rules! operators {
    ($($op:ident $method:ident $assign:ident $assign_method:ident = $function:ident;)*) => {$(
        operators! {
            @pairs $op $method $function:
            Mask<S>, Mask<S>; Mask<S>, bool; bool, Mask<S>; Mask<S>, &Mask<S>;
            &Mask<S>, Mask<S>; &Mask<S>, &Mask<S>; &Mask<S>, bool; bool, &Mask<S>;
        }

        impl<S: Simd, T: Into<Self>> ops::$assign<T> for Mask<S> {
            #[inline(always)]
            fn $assign_method(&mut self, other: T) {
                self.0 = MaskReg::$function(self.0, other.into().0);
            }
        }
    )*};
    (@pairs $op:ident $method:ident $function:ident: $($left:ty, $right:ty;)*) => {$(
        impl<S: Simd> ops::$op<$right> for $left {
            type Output = Mask<S>;

            #[inline(always)]
            fn $method(self, other: $right) -> Mask<S> {
                Mask(MaskReg::$function(Mask::<S>::from(self).0, Mask::<S>::from(other).0))
            }
        }
    )*};
}

operators! {
    BitAnd bitand BitAndAssign bitand_assign = and;
    BitOr bitor BitOrAssign bitor_assign = or;
    BitXor bitxor BitXorAssign bitxor_assign = xor;
}

impl<S: Simd> From<&Self> for Mask<S> {
    #[inline(always)]
    fn from(mask: &Self) -> Self {
        *mask
    }
}

impl<S: Simd> Not for Mask<S> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(MaskReg::not(self.0))
    }
}

impl<S: Simd> From<bool> for Mask<S> {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self::splat(value)
    }
}

/// Shows every lane, padding too.
impl<S: Simd> fmt::Debug for Mask<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lanes = (0..S::LANES).map(|lane: usize| self.bits() >> lane & 1 == 1);
        f.debug_list().entries(lanes).finish()
    }
}

/// The macros put the condition of each `if` and `while` through this, for the sake of its error.
pub struct If<C: Plain>(pub C);

/// Only `bool`.
#[diagnostic::on_unimplemented(
    message = "a condition must be a `bool`, and this is `{Self}`",
    label = "lanes can't branch, because each may go another way",
    note = "compute both sides, and choose with `mask.select(yes, no)`",
    note = "to skip work or to loop, take an `Active` parameter and ask `active.any(mask)`"
)]
pub trait Plain {}

impl Plain for bool {}

/// A pair of types that [`Mask::select`] can choose between. It is not for implementing.
#[diagnostic::on_unimplemented(
    message = "a mask can't select between `{Self}` and `{No}`",
    note = "give both the same lanes type: `to_lanes()` widens a plain value, and `to_f32()` and its kin convert"
)]
pub trait Select<S: Simd, No> {
    /// The lanes that both stand for.
    type Output;
    #[doc(hidden)]
    fn select(mask: Mask<S>, yes: Self, no: No) -> Self::Output;
}

impl<V: Vector> Select<V::Simd, V> for V {
    type Output = V;
    #[inline(always)]
    fn select(mask: Mask<V::Simd>, yes: V, no: V) -> V {
        V::blend(mask, yes, no)
    }
}

crate::__impl_select!([S] [] Mask<S>: Mask<S>, bool);
crate::__impl_select!([S] [] Mask<S>: bool, Mask<S>);
crate::__impl_select!([S] [] Mask<S>: bool, bool);
// Not `f64`: two bare float literals would then default to it.
crate::__impl_select!([S] [] F32<S>: f32, f32);
crate::__impl_select!([S] [] I32<S>: i32, i32);
crate::__impl_select!([S] [] U32<S>: u32, u32);
crate::__impl_select!([S] [] I64<S>: i64, i64);
crate::__impl_select!([S] [] U64<S>: u64, u64);
crate::__impl_select!([S] [] Number<i8, S>: i8, i8);
crate::__impl_select!([S] [] Number<u8, S>: u8, u8);
crate::__impl_select!([S] [] Number<i16, S>: i16, i16);
crate::__impl_select!([S] [] Number<u16, S>: u16, u16);
crate::__impl_select!([S] [] Number<isize, S>: isize, isize);
crate::__impl_select!([S] [] Number<usize, S>: usize, usize);
