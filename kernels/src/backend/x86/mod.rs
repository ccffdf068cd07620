//! The x86-64 back ends, and the CPU features that each stands for.

/// Wraps intrinsic types in private ones, as the level invariant needs.
macro_rules! newtypes {
    ($($name:ident $(<$flag:ident>)? ($inner:ty)),*) => {$(
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name $(<const $flag: bool>)? ($inner);
    )*};
}

/// Declares a newtype of an intrinsic type as a register.
macro_rules! register {
    ([$($generics:tt)*] $name:ty: $elem:ty, $mask:ty;
     splat($value:ident) = $splat:expr; select($m:ident, $yes:ident, $no:ident) = $select:expr;) => {
        // SAFETY: the type is a transparent vector of at most 64 bytes of these elements.
        unsafe impl<$($generics)*> Reg for $name {
            type Elem = $elem;
            type Mask = $mask;
            intrinsics! {
                splat($value: $elem) -> Self = Self($splat);
                select($m: $mask, $yes: Self, $no: Self) -> Self = Self($select);
            }
        }
    };
}

/// Defines the four roundings from an intrinsic that takes the mode.
macro_rules! roundings {
    ($round:ident) => {
        intrinsics! {
            floor(a: Self) -> Self = Self($round::<{ _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC }>(a.0));
            ceil(a: Self) -> Self = Self($round::<{ _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC }>(a.0));
            trunc(a: Self) -> Self = Self($round::<{ _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC }>(a.0));
            round_ties_even(a: Self) -> Self = Self($round::<{ _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC }>(a.0));
        }
    };
}

/// Defines shifts of every lane by one count.
macro_rules! shifts {
    ($($name:ident: $intrinsic:ident),*) => {
        intrinsics! {
            $($name(a: Self, count: u32) -> Self = Self($intrinsic(a.0, _mm_cvtsi32_si128(count as i32)));)*
        }
    };
}

mod avx2;
mod avx512;
mod quads;
mod sse;

pub(crate) use avx2::Avx2;
pub(crate) use avx512::Avx512;
pub(crate) use sse::Sse;

use crate::Level;

macro_rules! has_features {
    ([$($feature:tt)*]) => { $(is_x86_feature_detected!($feature))&&* };
}
pub(crate) use has_features;

pub(super) fn detected(level: Level) -> bool {
    match level {
        Level::Sse2 => true,
        Level::Sse42 => crate::__with_features!(Sse42 [] backend::x86::has_features {}),
        Level::Avx2 => crate::__with_features!(Avx2 [] backend::x86::has_features {}),
        Level::Avx512 => crate::__with_features!(Avx512 [] backend::x86::has_features {}),
        _ => false,
    }
}
