//! The operators that Rust lets no type overload as lanes need: comparisons and `as`, and the check of a divisor.

use std::marker::PhantomData;

use super::{Blend, Plain, Widen, plain};
use crate::field::Kind;
use crate::{Element, Mask, Number, Optional, Simd};

/// Lanes that have `==`.
#[diagnostic::on_unimplemented(
    message = "a kernel can't compare `{Self}` with `==`",
    note = "derive `PartialEq` for the plain type, or compare its fields"
)]
pub trait Equal<S: Simd>: Copy {
    /// Where `a == b`.
    fn equal(a: Self, b: Self) -> Mask<S>;
}

/// Lanes that have `<`.
#[diagnostic::on_unimplemented(
    message = "a kernel can't compare `{Self}` with `<`",
    note = "derive `PartialOrd` for the plain type, or compare its fields"
)]
pub trait Ordered<S: Simd>: Copy {
    /// Where `a < b`.
    fn below(a: Self, b: Self) -> Mask<S>;
    /// Where `a <= b`.
    fn at_most(a: Self, b: Self) -> Mask<S>;
}

/// Lanes of a type whose `==` may be written by hand, so that only calling it is right.
pub trait EqualByLane {}
/// The same for `<`.
pub trait OrderedByLane {}

#[inline(always)]
fn by_lane<S: Simd, V: Blend<S>>(a: V, b: V, test: impl Fn(&V::One, &V::One) -> bool) -> Mask<S> {
    let flags = <i32 as Plain<S>>::from_each(
        #[inline(always)]
        |lane| -i32::from(test(&plain(&a, lane), &plain(&b, lane))),
    );
    flags.lt(0)
}

#[diagnostic::do_not_recommend]
impl<S: Simd, V: EqualByLane + Blend<S, One: PartialEq>> Equal<S> for V {
    #[inline(always)]
    fn equal(a: V, b: V) -> Mask<S> {
        by_lane(a, b, PartialEq::eq)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Simd, V: OrderedByLane + Blend<S, One: PartialOrd>> Ordered<S> for V {
    #[inline(always)]
    fn below(a: V, b: V) -> Mask<S> {
        by_lane(a, b, PartialOrd::lt)
    }

    #[inline(always)]
    fn at_most(a: V, b: V) -> Mask<S> {
        by_lane(a, b, PartialOrd::le)
    }
}

impl<S: Simd, T: Element> Equal<S> for Number<T, S> {
    #[inline(always)]
    fn equal(a: Self, b: Self) -> Mask<S> {
        T::equal(a, b)
    }
}

impl<S: Simd, T: Element> Ordered<S> for Number<T, S> {
    #[inline(always)]
    fn below(a: Self, b: Self) -> Mask<S> {
        T::below(a, b)
    }

    #[inline(always)]
    fn at_most(a: Self, b: Self) -> Mask<S> {
        T::at_most(a, b)
    }
}

impl<S: Simd> Equal<S> for Mask<S> {
    #[inline(always)]
    fn equal(a: Self, b: Self) -> Self {
        !(a ^ b)
    }
}

impl<S: Simd, V: Equal<S>> Equal<S> for Optional<V, S> {
    #[inline(always)]
    fn equal(a: Self, b: Self) -> Mask<S> {
        (a.is_none() & b.is_none()) | (a.is_some() & b.is_some() & V::equal(a.value, b.value))
    }
}

impl<S: Simd, V: Equal<S>, const N: usize> Equal<S> for [V; N] {
    #[inline(always)]
    fn equal(a: Self, b: Self) -> Mask<S> {
        let mut same = Mask::splat(true);
        for index in 0..N {
            same &= V::equal(a[index], b[index]);
        }
        same
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt)*))*) => {$(
        impl<S: Simd, $($name: Equal<S>),*> Equal<S> for ($($name,)*) {
            #[inline(always)]
            fn equal(a: Self, b: Self) -> Mask<S> {
                Mask::splat(true) $(& $name::equal(a.$index, b.$index))*
            }
        }

        impl<$($name),*> OrderedByLane for ($($name,)*) {}
    )*};
}

tuples!((A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3));

macro_rules! comparisons {
    ($($name:ident: $bound:ident, |$a:ident, $b:ident| $body:expr;)*) => {$(
        /// The operator whose method has this name.
        #[inline(always)]
        pub fn $name<S: Simd, V: $bound<S>>(a: impl Widen<S, Lanes = V>, b: impl Widen<S, Lanes = V>) -> Mask<S> {
            let ($a, $b) = (a.widen(), b.widen());
            $body
        }
    )*};
}

comparisons! {
    eq: Equal, |a, b| V::equal(a, b);
    ne: Equal, |a, b| !V::equal(a, b);
    lt: Ordered, |a, b| V::below(a, b);
    le: Ordered, |a, b| V::at_most(a, b);
    gt: Ordered, |a, b| V::below(b, a);
    ge: Ordered, |a, b| V::at_most(b, a);
}

/// Lanes that have `as`.
#[diagnostic::on_unimplemented(
    message = "`as` can't convert `{Self}`",
    note = "it takes a number, a `bool` or an enum without fields"
)]
pub trait Cast<S: Simd>: Sized {
    /// A type that holds all its values.
    type Index: Element;

    /// `self as T`.
    fn cast<T: Element>(self) -> Number<T, S>;

    /// It as a number that is no wider than it must be.
    #[inline(always)]
    fn to_index(self) -> Number<Self::Index, S> {
        self.cast()
    }
}

impl<S: Simd, U: Element> Cast<S> for Number<U, S> {
    type Index = U;

    #[inline(always)]
    fn cast<T: Element>(self) -> Number<T, S> {
        T::converted(self)
    }
}

impl<S: Simd> Cast<S> for Mask<S> {
    type Index = i32;

    #[inline(always)]
    fn cast<T: Element>(self) -> Number<T, S> {
        self.select(1_i32, 0_i32).cast()
    }
}

/// `value as T`.
#[inline(always)]
pub fn cast<S: Simd, T: Element>(value: impl Widen<S, Lanes: Cast<S>>) -> Number<T, S> {
    value.widen().cast()
}

/// The right side of a division.
pub struct Divisor<'a, S, V>(&'a V, PhantomData<S>);

/// Makes one, through any references.
pub trait Divides: Sized {
    /// The divisor.
    #[inline(always)]
    fn __divisor<S>(&self) -> Divisor<'_, S, Self> {
        Divisor(self, PhantomData)
    }
}

impl<V> Divides for V {}

/// Lanes that can hold an integer 0.
pub trait MayBeZero<S: Simd> {
    fn integer_zeros(self) -> Mask<S>;
}

impl<S: Simd, T: Element> MayBeZero<S> for Number<T, S> {
    #[inline(always)]
    fn integer_zeros(self) -> Mask<S> {
        if const { matches!(T::KIND, Kind::Float) } {
            Mask::splat(false)
        } else {
            self.eq(T::default())
        }
    }
}

#[cfg(feature = "glam")]
macro_rules! vectors {
    ($($name:ident: $($member:ident)*;)*) => {$(
        impl<S: Simd, V: MayBeZero<S>> MayBeZero<S> for crate::geometry::$name<V> {
            #[inline(always)]
            fn integer_zeros(self) -> Mask<S> {
                Mask::splat(false) $(| self.$member.integer_zeros())*
            }
        }
    )*};
}

#[cfg(feature = "glam")]
vectors!(Xy: x y; Xyz: x y z; Xyzw: x y z w;);

impl<S: Simd, V: Widen<S, Lanes: MayBeZero<S>>> Divisor<'_, S, V> {
    /// Panics as plain Rust does, if it is an integer 0 in a running lane.
    #[inline(always)]
    #[track_caller]
    pub fn __check(self, running: Mask<S>) {
        if (self.0.widen().integer_zeros() & running).bits() != 0 {
            divided_by_zero();
        }
    }
}

/// The divisors that aren't numbers.
pub trait DivisorOther<S: Simd>: Sized {
    /// Does nothing.
    #[inline(always)]
    fn __check(self, _running: Mask<S>) {}
}

impl<S: Simd, V> DivisorOther<S> for Divisor<'_, S, V> {}

#[cold]
#[track_caller]
fn divided_by_zero() -> ! {
    panic!("attempt to divide by zero")
}
