//! Two kinds of impl that would otherwise be written out many times.

/// Defines inline `unsafe` functions of a trait whose contract covers all that their bodies do.
macro_rules! forward {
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
pub(crate) use forward;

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
