//! Lanes of an enum without fields.
//!
//! Every lane holds the discriminant of a variant, padding too. So any lane can be stored.

use std::fmt;

use super::element::{Integer, Primitive};
use crate::flow::Blend;
use crate::{Mask, Number, Simd};

/// An enum without fields. `#[derive(Lanes)]` implements it.
///
/// # Safety
/// It has the layout of `Repr`. `FILLER` is the discriminant of a variant, and is 0 if a variant's is.
pub unsafe trait Enum: Copy + Send + Sync + 'static {
    /// The type of its discriminant.
    type Repr: Integer;
    /// What zeroed memory is read as.
    const FILLER: Self::Repr;
    /// Whether that is 0.
    const HAS_ZERO: bool;

    /// The variant's name.
    fn name(self) -> &'static str;
}

/// A variant for each lane.
#[derive(Clone, Copy)]
pub struct Choice<E: Enum, S: Simd>(Number<E::Repr, S>);

impl<E: Enum, S: Simd> Choice<E, S> {
    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(value: E) -> Self {
        // SAFETY: the two have one layout.
        Self(Number::splat(unsafe { std::mem::transmute_copy(&value) }))
    }

    /// The variant in one lane.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> E {
        // SAFETY: the two have one layout, and every lane holds a variant's discriminant.
        unsafe { std::mem::transmute_copy(&self.0.lane(lane)) }
    }

    /// The discriminants.
    #[inline(always)]
    pub fn number(self) -> Number<E::Repr, S> {
        self.0
    }

    /// # Safety
    /// `from` is readable for `S::LANES` values, each a variant or zeroed.
    #[inline(always)]
    pub unsafe fn load(from: *const E) -> Self {
        // SAFETY: the same contract, for a type of the same size.
        let lanes = unsafe { E::Repr::load_lanes::<S>(from.cast()) };
        Self(if E::HAS_ZERO {
            lanes
        } else {
            lanes.eq(E::Repr::default()).select(Number::splat(E::FILLER), lanes)
        })
    }

    /// # Safety
    /// `to` is writable for `S::LANES` values.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut E) {
        // SAFETY: the same contract, for a type of the same size.
        unsafe { E::Repr::store_lanes::<S>(to.cast(), self.0) }
    }

    /// As `Mask::select`.
    #[inline(always)]
    pub fn mix(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self(Number::mix(mask, yes.0, no.0))
    }
}

impl<E: Enum, S: Simd> fmt::Debug for Choice<E, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries((0..S::LANES).map(|lane| self.lane(lane).name())).finish()
    }
}

/// Gives lanes to an enum that implements [`Enum`]. `$lanes` is a struct of one [`Choice`].
#[doc(hidden)]
#[macro_export]
macro_rules! __impl_enum {
    (unsafe impl $plain:ident as $repr:ident; lanes $lanes:ident; $first:ident $($variant:ident)*) => {
        // SAFETY: the derive has seen `#[repr($repr)]`, and the filler is 0 or the first variant.
        unsafe impl $crate::__private::Enum for $plain {
            type Repr = $repr;
            const HAS_ZERO: bool = $plain::$first as $repr == 0 $(|| $plain::$variant as $repr == 0)*;
            const FILLER: $repr = {
                assert!(size_of::<$plain>() == size_of::<$repr>());
                if <Self as $crate::__private::Enum>::HAS_ZERO { 0 } else { $plain::$first as $repr }
            };

            fn name(self) -> &'static str {
                match self {
                    $plain::$first => ::core::stringify!($first),
                    $($plain::$variant => ::core::stringify!($variant),)*
                }
            }
        }

        // SAFETY: it is an integer, and a `Choice` loads zeros and stores only variants.
        unsafe impl $crate::__private::Field for $plain {
            type Of<S: $crate::Simd> = $lanes<S>;
            const KIND: $crate::__private::Kind = $crate::__private::Kind::Exact;
            const FILLER: u64 = <Self as $crate::__private::Enum>::FILLER as u64;

            #[inline(always)]
            fn splat<S: $crate::Simd>(value: Self) -> $lanes<S> {
                $lanes($crate::__private::Choice::splat(value))
            }

            #[inline(always)]
            unsafe fn load_run<S: $crate::Simd>(from: *const Self) -> $lanes<S> {
                // SAFETY: the same contract.
                $lanes(unsafe { $crate::__private::Choice::load(from) })
            }

            #[inline(always)]
            unsafe fn store_run<S: $crate::Simd>(to: *mut Self, lanes: $lanes<S>) {
                // SAFETY: the same contract.
                unsafe { lanes.0.store(to) }
            }

            fn show(value: Self) -> ::std::string::String {
                $crate::__private::Enum::name(value).into()
            }

            #[inline]
            fn parse(text: &str) -> ::core::result::Result<Self, ::std::string::String> {
                let all = [$plain::$first $(, $plain::$variant)*];
                let names = all.map($crate::__private::Enum::name);
                let found = names.iter().position(|name| *name == text).map(|index| all[index]);
                found.ok_or_else(|| ::std::format!("one of {}", names.join(", ")))
            }

            #[inline]
            fn number(value: Self) -> f64 {
                value as $repr as f64
            }
        }

        $crate::__impl_plain!(impl[] $plain where []; $lanes<__S>);
        $crate::__impl_vector!(impl[] $lanes<__S> where []; plain $plain; |mask, yes, no| $lanes($crate::__private::Choice::mix(mask, yes.0, no.0)));

        impl<S: $crate::Simd> $crate::__private::flow::Equal<S> for $lanes<S> {
            #[inline(always)]
            fn equal(a: Self, b: Self) -> $crate::Mask<S> {
                a.0.number().eq(b.0.number())
            }
        }

        impl<S: $crate::Simd> $crate::__private::flow::OrderedByLane for $lanes<S> {}

        impl<S: $crate::Simd> $crate::__private::flow::Cast<S> for $lanes<S> {
            type Index = $repr;

            #[inline(always)]
            fn cast<T: $crate::Element>(self) -> $crate::Number<T, S> {
                self.0.number().cast()
            }
        }
    };
}
