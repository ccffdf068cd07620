//! Kinds of impl that would otherwise be written out many times.

/// Defines inline `unsafe` functions of a trait whose contract covers all that their bodies do.
#[doc(hidden)]
#[macro_export]
macro_rules! __forward {
    ($(
        fn $name:ident $(<$($life:lifetime)? $(,)? $($param:ident: $bound:ident),*>)? ($($arg:tt: $ty:ty),*)
        $(-> $output:ty)? $(where $bounded:ident: $needs:ident)? = $body:expr;
    )*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe)]
        unsafe fn $name $(<$($life,)? $($param: $bound),*>)? ($($arg: $ty),*) $(-> $output)? $(where $bounded: $needs)? {
            // SAFETY: the contract of the trait, which its caller keeps.
            unsafe { $body }
        }
    )*};
}
pub(crate) use __forward as forward;

/// Implements `Debug` for a handle: the short name of its type, and some facts about it.
macro_rules! debug {
    ([$($generics:tt)*] $ty:ty $(, |$it:ident| $($fact:ident: $value:expr),*)?) => {
        impl<$($generics)*> std::fmt::Debug for $ty {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $(let $it = self;)?
                f.debug_struct(&$crate::base::short_name(std::any::type_name::<Self>()))
                    $($(.field(stringify!($fact), &$value))*)?
                    .finish()
            }
        }
    };
}
pub(crate) use debug;

/// Makes a wrapper of a derive `Copy`, whatever its type's parameters are.
#[doc(hidden)]
#[macro_export]
macro_rules! __copy {
    ($name:ident [$($generics:tt)*] [$($arguments:tt)*] [$($bounds:tt)*]) => {
        impl<$($generics)*> ::std::marker::Copy for $name<$($arguments)*> where $($bounds)* {}

        impl<$($generics)*> ::std::clone::Clone for $name<$($arguments)*> where $($bounds)* {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }
    };
}
