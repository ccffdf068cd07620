//! Calls of helpers, which are told the running lanes, and of Harrow's maths on plain values.

use std::marker::PhantomData;

use super::{Blend, Scalar, Widen, plain};
use crate::{Element, Mask, Number, Simd};

/// The lanes for which a helper is called.
pub trait Running<S: Simd>: Copy {
    /// Whether what is written to the others is thrown away anyway.
    const IS_EVERYONE: bool;

    /// Those lanes.
    fn lanes(self) -> Mask<S>;
}

/// A call that is under no branch.
#[derive(Clone, Copy)]
pub struct Everyone<S: Simd>(pub Mask<S>);

/// A call under a branch.
#[derive(Clone, Copy)]
pub struct Only<S: Simd>(pub Mask<S>);

impl<S: Simd> Running<S> for Everyone<S> {
    const IS_EVERYONE: bool = true;

    #[inline(always)]
    fn lanes(self) -> Mask<S> {
        self.0
    }
}

impl<S: Simd> Running<S> for Only<S> {
    const IS_EVERYONE: bool = false;

    #[inline(always)]
    fn lanes(self) -> Mask<S> {
        self.0
    }
}

/// What a call finds in place of a helper's lanes, if the function isn't a helper.
pub mod unknown {
    /// No type has it.
    #[diagnostic::on_unimplemented(
        message = "this function is called with values that differ between entities, and it is not a helper",
        label = "not a helper",
        note = "mark it `#[helper]`, or call it once for each entity with an `#[act]` parameter"
    )]
    pub trait Helper {}

    /// A function. A call of it is refused when it is checked, and has no type that could draw a second error.
    pub struct Function<T>(T);

    impl<T> Function<T> {
        /// Its lanes.
        #[allow(non_upper_case_globals)]
        pub const in_lanes: T = panic!();

        /// Draws the error.
        pub fn check()
        where
            T: Helper,
        {
        }
    }

    /// Generated code imports the function under this name too, which hides this if it is a helper.
    pub use Function as __callee;
}

/// What a helper method gives if it has the name of a method of the lanes. A call of such a name can't pass the
/// running lanes, so it passes them to the result.
pub struct Deferred<F>(pub F);

impl<F> Deferred<F> {
    /// Makes the call.
    #[inline(always)]
    pub fn __finish<S: Simd, R>(self, running: Mask<S>) -> R
    where
        F: FnOnce(Only<S>) -> R,
    {
        self.0(Only(running))
    }
}

/// The result of any other method.
pub trait Finish: Sized {
    /// The result.
    #[inline(always)]
    fn __finish<S: Simd>(self, _running: Mask<S>) -> Self {
        self
    }
}

impl<T> Finish for T {}

/// What `rotate_left` and `rotate_right` may give under a branch. Those of an array would write every lane.
#[diagnostic::on_unimplemented(
    message = "under a branch, this would change the array for the entities that didn't take it",
    note = "assign the elements, or do it in a `#[helper]`"
)]
pub trait Rotated {}

impl<T: Element, S: Simd> Rotated for Number<T, S> {}
impl<F> Rotated for Deferred<F> {}

/// Checks that.
#[inline(always)]
pub fn rotated<T: Rotated>(result: T) -> T {
    result
}

/// A value that a helper may write in every lane.
pub struct Undo<'a, S, T: ?Sized>(pub &'a T, pub PhantomData<S>);

/// The value before the call.
pub struct Kept<T>(T);

/// Stands for a value that has no lanes.
pub struct Lost;

impl<S: Simd, T: Blend<S>> Undo<'_, S, T> {
    /// Copies it.
    #[inline(always)]
    pub fn __keep(self) -> Kept<T> {
        Kept(*self.0)
    }
}

/// The other case.
pub trait UndoOther: Sized {
    /// Keeps nothing.
    #[inline(always)]
    fn __keep(self) -> Lost {
        Lost
    }
}

impl<S, T: ?Sized> UndoOther for Undo<'_, S, T> {}

impl<T> Kept<T> {
    /// Puts it back in the lanes that weren't running.
    #[inline(always)]
    pub fn restore<S: Simd, R: Running<S>>(self, running: R, value: &mut T)
    where
        T: Blend<S>,
    {
        if !R::IS_EVERYONE {
            *value = T::mix(running.lanes(), *value, self.0);
        }
    }
}

impl Lost {
    /// Refuses a call under a branch, when the code is generated.
    #[inline(always)]
    pub fn restore<S: Simd, R: Running<S>, T: ?Sized>(self, _running: R, _value: &mut T) {
        const {
            assert!(
                R::IS_EVERYONE,
                "under a branch, a helper can write only through a `&mut` of a type that derives `Lanes`; return the new value instead"
            )
        }
    }
}

/// The receiver of a method that would use the system's maths.
pub struct Lift<'a, T: ?Sized>(&'a T);

/// Makes one, through any references.
pub trait Receiver {
    /// The receiver.
    #[inline(always)]
    fn __receiver(&self) -> Lift<'_, Self> {
        Lift(self)
    }

    /// The same, for arguments that are lanes.
    #[inline(always)]
    fn __spread<S>(&self, level: PhantomData<S>) -> Spread<'_, S, Self> {
        Spread(self, level)
    }
}

impl<T: ?Sized> Receiver for T {}

/// The types for which Harrow has its own.
pub trait Maths: Widen<Scalar> {}

macro_rules! maths {
    ($($plain:ty),*) => {$(
        impl Maths for $plain {}
    )*};
}

maths!(f32, f64);
#[cfg(feature = "glam")]
maths!(glam::Vec2, glam::Vec3, glam::Vec4, glam::DVec2, glam::DVec3, glam::DVec4, glam::Quat);

impl<T: Maths> Lift<'_, T> {
    /// It as one lane.
    #[inline(always)]
    pub fn __lift(self) -> T::Lanes {
        self.0.widen()
    }
}

/// The types whose method is their own.
pub trait LiftOther<'a, T: ?Sized> {
    /// The receiver.
    fn __lift(self) -> &'a T;
}

impl<'a, T: ?Sized> LiftOther<'a, T> for Lift<'a, T> {
    #[inline(always)]
    fn __lift(self) -> &'a T {
        self.0
    }
}

/// A uniform receiver of a method whose arguments are lanes.
pub struct Spread<'a, S, T: ?Sized>(&'a T, PhantomData<S>);

impl<S: Simd, T: Widen<S>> Spread<'_, S, T> {
    /// It in every lane.
    #[inline(always)]
    pub fn __lift(self) -> T::Lanes {
        self.0.widen()
    }
}

impl<'a, S, T: ?Sized> LiftOther<'a, T> for Spread<'a, S, T> {
    #[inline(always)]
    fn __lift(self) -> &'a T {
        self.0
    }
}

/// The result of a method that was lifted.
pub struct Lower<T>(pub T);

impl<V: Blend<Scalar>> Lower<V> {
    /// Its one lane.
    #[inline(always)]
    pub fn __lower(self) -> V::One {
        plain(&self.0, 0)
    }
}

/// A result that is plain already.
pub trait LowerOther<T> {
    /// The result.
    fn __lower(self) -> T;
}

impl<T> LowerOther<T> for Lower<T> {
    #[inline(always)]
    fn __lower(self) -> T {
        self.0
    }
}
