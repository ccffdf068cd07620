//! Calls a function of any number of parameters with a tuple.

#![forbid(unsafe_code)]

use crate::id::for_tuples;

/// A function whose parameters are the tuple `P`. It is only for inferring that.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a function of system parameters",
    note = "a closure needs the type of each parameter written out"
)]
pub trait Takes<P> {}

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

macro_rules! function {
    ($($name:ident $index:tt)*) => {
        impl<Func: FnMut($($name),*) -> Out, Out, $($name),*> Takes<($($name,)*)> for Func {}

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
