//! Implementing a trait for tuples of every length.

/// Calls a macro for tuples of 0 to 16 members, with each member's type and index.
macro_rules! for_tuples {
    ($each:ident) => {
        $crate::id::for_tuples!($each [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15);
    };
    ($each:ident [$($done:tt)*]) => {
        $each!($($done)*);
    };
    ($each:ident [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        $each!($($done)*);
        $crate::id::for_tuples!($each [$($done)* $name $index] $($rest)*);
    };
}
pub(crate) use for_tuples;

/// A tuple that is `Default` at every length. A plain one is only up to 12.
#[doc(hidden)]
pub struct Tuple<T>(pub(crate) T);

macro_rules! default {
    ($($name:ident $index:tt)*) => {
        impl<$($name: Default),*> Default for Tuple<($($name,)*)> {
            #[inline(always)]
            fn default() -> Self {
                Tuple(($($name::default(),)*))
            }
        }
    };
}
for_tuples!(default);
