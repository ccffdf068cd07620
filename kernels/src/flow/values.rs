//! Takes plain values into lanes and back, and blends lanes of any shape.

use std::marker::PhantomData;

use crate::backend::{Reg, build};
use crate::{Element, Mask, Number, Optional, Simd};

/// Lanes, a plain value that has them, or a tuple, array or `Option` of either.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't differ between the entities of a kernel",
    label = "this has no lanes",
    note = "numbers, `bool`, `Entity`, glam's types, and tuples, arrays and options of those have lanes; for a struct or an enum, add `#[derive(Lanes, Clone, Copy)]`",
    note = "read through a reference with `*`, and mark a helper's parameter `#[uniform]` if it is the same for every entity"
)]
pub trait Widen<S: Simd>: Copy {
    /// Its lanes.
    type Lanes: Blend<S>;

    /// Puts what is plain in every lane.
    fn widen(self) -> Self::Lanes;
}

/// The lanes of `T`.
pub type Of<T, S> = <T as Widen<S>>::Lanes;

/// Lanes of any shape.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be chosen or changed under a branch that differs between entities",
    label = "this is not lanes",
    note = "numbers, `bool`, `Entity`, glam's types, and tuples, arrays and options of those can; for a struct or an enum, add `#[derive(Lanes, Clone, Copy)]`"
)]
pub trait Blend<S: Simd>: Copy {
    /// What one lane holds.
    type One: Plain<S, Lanes = Self>;

    /// A value to fill in later.
    fn zero() -> Self;
    /// As `Mask::select`.
    fn mix(mask: Mask<S>, yes: Self, no: Self) -> Self;
}

/// What one lane can hold.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no lanes",
    label = "a kernel can't hold this type",
    note = "numbers, `bool`, `Entity` and glam's types have lanes; for a struct or an enum, add `#[derive(Lanes, Clone, Copy)]`, or read one of its fields"
)]
pub trait Plain<S: Simd>: Widen<S> {
    /// The value in one lane.
    fn from_lane(lanes: &Self::Lanes, lane: usize) -> Self;
    /// The lanes of a value for each. It may ask for one several times.
    fn from_each(value: impl Fn(usize) -> Self) -> Self::Lanes;
}

/// [`Widen::widen`].
#[inline(always)]
pub fn widen<S: Simd, T: Widen<S>>(value: T) -> T::Lanes {
    value.widen()
}

/// [`Blend::zero`].
#[inline(always)]
pub fn zero<S: Simd, V: Blend<S>>() -> V {
    V::zero()
}

/// The value in one lane.
#[inline(always)]
pub fn plain<S: Simd, V: Blend<S>>(lanes: &V, lane: usize) -> V::One {
    Plain::from_lane(lanes, lane)
}

/// `Some` in every lane.
#[inline(always)]
pub fn some<S: Simd, T: Widen<S>>(value: T) -> Optional<T::Lanes, S> {
    Optional::new(value.widen(), Mask::splat(true))
}

/// `None` in every lane.
#[inline(always)]
pub fn none<S: Simd, V: Blend<S>>(_plain: Option<()>) -> Optional<V, S> {
    Blend::zero()
}

/// What a lookup gave, as an option.
#[inline(always)]
pub fn found<S: Simd, V>((value, present): (V, Mask<S>)) -> Optional<V, S> {
    Optional::new(value, present)
}

/// The inverse of [`found`].
#[inline(always)]
pub fn parts<S: Simd, V>(option: Optional<V, S>) -> (V, Mask<S>) {
    let present = option.is_some();
    (option.value, present)
}

/// [`Widen`] as a method, which goes through any references.
pub trait Widened<S: Simd>: Widen<S> {
    /// A copy in lanes.
    #[inline(always)]
    fn __widened(&self, _level: PhantomData<S>) -> Self::Lanes {
        self.widen()
    }
}

impl<S: Simd, T: Widen<S>> Widened<S> for T {}

/// A variable that lanes may come to decide. `lanes` widens it if it can be, and else leaves it as it is.
pub struct Widening<S, T>(pub T, pub PhantomData<S>);

impl<S: Simd, T: Widen<S>> Widening<S, T> {
    /// Its lanes.
    #[inline(always)]
    pub fn __lanes(self) -> T::Lanes {
        self.0.widen()
    }
}

/// The other case.
pub trait WideningOther<T> {
    /// The value.
    fn __lanes(self) -> T;
}

impl<S, T> WideningOther<T> for Widening<S, T> {
    #[inline(always)]
    fn __lanes(self) -> T {
        self.0
    }
}

#[diagnostic::do_not_recommend]
impl<S: Simd, T: Element> Widen<S> for T {
    type Lanes = Number<T, S>;

    #[inline(always)]
    fn widen(self) -> Number<T, S> {
        Number::splat(self)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Simd, T: Element> Plain<S> for T {
    #[inline(always)]
    fn from_lane(lanes: &Number<T, S>, lane: usize) -> T {
        lanes.lane(lane)
    }

    #[inline(always)]
    fn from_each(value: impl Fn(usize) -> T) -> Number<T, S> {
        Number::from_fn(value)
    }
}

impl<S: Simd, T: Element> Widen<S> for Number<T, S> {
    type Lanes = Self;

    #[inline(always)]
    fn widen(self) -> Self {
        self
    }
}

impl<S: Simd, T: Element> Blend<S> for Number<T, S> {
    type One = T;

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(T::default())
    }

    #[inline(always)]
    fn mix(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self(Reg::select(mask.0, yes.0, no.0))
    }
}

impl<S: Simd> Widen<S> for Mask<S> {
    type Lanes = Self;

    #[inline(always)]
    fn widen(self) -> Self {
        self
    }
}

impl<S: Simd> Blend<S> for Mask<S> {
    type One = bool;

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(false)
    }

    #[inline(always)]
    fn mix(mask: Self, yes: Self, no: Self) -> Self {
        (mask & yes) | (!mask & no)
    }
}

impl<S: Simd, T: Widen<S>, const N: usize> Widen<S> for [T; N] {
    type Lanes = [T::Lanes; N];

    #[inline(always)]
    fn widen(self) -> Self::Lanes {
        build(
            #[inline(always)]
            |index| self[index].widen(),
        )
    }
}

impl<S: Simd, T: Plain<S>, const N: usize> Plain<S> for [T; N] {
    #[inline(always)]
    fn from_lane(lanes: &Self::Lanes, lane: usize) -> Self {
        build(
            #[inline(always)]
            |index| T::from_lane(&lanes[index], lane),
        )
    }

    #[inline(always)]
    fn from_each(value: impl Fn(usize) -> Self) -> Self::Lanes {
        build(
            #[inline(always)]
            |index| {
                T::from_each(
                    #[inline(always)]
                    |lane| value(lane)[index],
                )
            },
        )
    }
}

impl<S: Simd, V: Blend<S>, const N: usize> Blend<S> for [V; N] {
    type One = [V::One; N];

    #[inline(always)]
    fn zero() -> Self {
        [V::zero(); N]
    }

    #[inline(always)]
    fn mix(mask: Mask<S>, yes: Self, no: Self) -> Self {
        build(
            #[inline(always)]
            |index| V::mix(mask, yes[index], no[index]),
        )
    }
}

impl<S: Simd, T: Widen<S>> Widen<S> for Option<T> {
    type Lanes = Optional<T::Lanes, S>;

    #[inline(always)]
    fn widen(self) -> Self::Lanes {
        match self {
            Some(value) => some(value),
            None => Blend::zero(),
        }
    }
}

impl<S: Simd, T: Plain<S>> Plain<S> for Option<T> {
    #[inline(always)]
    fn from_lane(lanes: &Self::Lanes, lane: usize) -> Self {
        bool::from_lane(&lanes.is_some(), lane).then_some(T::from_lane(&lanes.value, lane))
    }

    #[inline(always)]
    fn from_each(value: impl Fn(usize) -> Self) -> Self::Lanes {
        let filler = T::from_lane(&Blend::zero(), 0);
        Optional::new(
            T::from_each(
                #[inline(always)]
                |lane| value(lane).unwrap_or(filler),
            ),
            <bool as Plain<S>>::from_each(
                #[inline(always)]
                |lane| value(lane).is_some(),
            ),
        )
    }
}

impl<S: Simd, V: Blend<S>> Widen<S> for Optional<V, S> {
    type Lanes = Self;

    #[inline(always)]
    fn widen(self) -> Self {
        self
    }
}

impl<S: Simd, V: Blend<S>> Blend<S> for Optional<V, S> {
    type One = Option<V::One>;

    #[inline(always)]
    fn zero() -> Self {
        Self::new(V::zero(), Mask::splat(false))
    }

    #[inline(always)]
    fn mix(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self::new(V::mix(mask, yes.value, no.value), Mask::mix(mask, yes.is_some(), no.is_some()))
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt)*))*) => {$(
        #[allow(clippy::unused_unit)]
        impl<S: Simd, $($name: Widen<S>),*> Widen<S> for ($($name,)*) {
            type Lanes = ($($name::Lanes,)*);

            #[inline(always)]
            fn widen(self) -> Self::Lanes {
                ($(self.$index.widen(),)*)
            }
        }

        #[allow(unused_variables, clippy::unused_unit)]
        impl<S: Simd, $($name: Plain<S>),*> Plain<S> for ($($name,)*) {
            #[inline(always)]
            fn from_lane(lanes: &Self::Lanes, lane: usize) -> Self {
                ($($name::from_lane(&lanes.$index, lane),)*)
            }

            #[inline(always)]
            fn from_each(value: impl Fn(usize) -> Self) -> Self::Lanes {
                ($($name::from_each(#[inline(always)] |lane| value(lane).$index),)*)
            }
        }

        #[allow(unused_variables, clippy::unused_unit)]
        impl<S: Simd, $($name: Blend<S>),*> Blend<S> for ($($name,)*) {
            type One = ($($name::One,)*);

            #[inline(always)]
            fn zero() -> Self {
                ($($name::zero(),)*)
            }

            #[inline(always)]
            fn mix(mask: Mask<S>, yes: Self, no: Self) -> Self {
                ($($name::mix(mask, yes.$index, no.$index),)*)
            }
        }
    )*};
}

tuples! {
    () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
