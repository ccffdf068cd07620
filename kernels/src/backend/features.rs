//! The CPU features of each level that needs detection, and the macro with which `#[helper]`
//! enters one. Detection and `#[target_feature]` take the same list, so they can't disagree.

/// Calls a macro of this crate with the features of a level.
#[doc(hidden)]
#[macro_export]
macro_rules! __with_features {
    (Sse42 [$($more:tt)*] $($then:ident)::+ { $($rest:tt)* }) => {
        $crate::$($then)::+! { ["sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" $($more)*] $($rest)* }
    };
    (Avx2 [$($more:tt)*] $($rest:tt)*) => {
        $crate::__with_features! { Sse42 ["avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" $($more)*] $($rest)* }
    };
    (Avx512 [] $($rest:tt)*) => {
        $crate::__with_features! { Avx2 ["avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"] $($rest)* }
    };
}

/// Compiles a function with the features of a level, on the targets that have the level.
#[doc(hidden)]
#[macro_export]
macro_rules! __compile_for {
    ([$($feature:tt)*] $($function:tt)*) => {
        #[cfg(target_arch = "x86_64")]
        $(#[target_feature(enable = $feature)])*
        $($function)*
    };
    ($level:ident $($function:tt)*) => {
        $crate::__with_features! { $level [] __compile_for { $($function)* } }
    };
}
