//! Calls a function of any number of parameters with a tuple.

#![forbid(unsafe_code)]

use crate::id::for_tuples;

/// A function whose parameters are the tuple `P`. It is only for inferring its signature.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a function of system parameters",
    note = "a closure needs the type of each parameter written out"
)]
pub trait Takes<P> {
    /// The same, as nested pairs.
    type List;
    type Gives;
}

#[doc(hidden)]
pub trait CallMut<Args> {
    type Output;
    fn call_with_mut(&mut self, arguments: Args) -> Self::Output;
}

#[doc(hidden)]
pub trait Call<Args> {
    type Output;
    fn call_with(&self, arguments: Args) -> Self::Output;
}

/// As `Call`, with nested pairs.
#[doc(hidden)]
pub trait CallList<Args> {
    type Output;
    fn call_with_list(&self, arguments: Args) -> Self::Output;
}

/// `(a, (b, ()))`, as a type or a pattern.
macro_rules! nested {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first, nested!($($rest)*)) };
}
pub(super) use nested;

macro_rules! function {
    ($($name:ident $index:tt)*) => {
        impl<Func: FnMut($($name),*) -> Out, Out, $($name),*> Takes<($($name,)*)> for Func {
            type List = nested!($($name)*);
            type Gives = Out;
        }

        impl<Func: Fn($($name),*) -> Out, Out, $($name),*> CallList<nested!($($name)*)> for Func {
            type Output = Out;

            #[inline(always)]
            #[allow(non_snake_case)]
            fn call_with_list(&self, nested!($($name)*): nested!($($name)*)) -> Out {
                self($($name),*)
            }
        }

        impl<Func: FnMut($($name),*) -> Out, Out, $($name),*> CallMut<($($name,)*)> for Func {
            type Output = Out;

            #[inline(always)]
            fn call_with_mut(&mut self, _arguments: ($($name,)*)) -> Out {
                self($(_arguments.$index),*)
            }
        }

        impl<Func: Fn($($name),*) -> Out, Out, $($name),*> Call<($($name,)*)> for Func {
            type Output = Out;

            #[inline(always)]
            fn call_with(&self, _arguments: ($($name,)*)) -> Out {
                self($(_arguments.$index),*)
            }
        }
    };
}
for_tuples!(function);
