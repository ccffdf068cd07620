//! Finds out whether a type is `Clone`, `Copy`, `Default`, `Pod` and `Lanes`, where its `Component` impl is written.

#![forbid(unsafe_code)]

use bytemuck::Pod;
use harrow_kernels::__private::{FieldInfo, describe};
use harrow_kernels::Lanes;

/// What `T` is known to have. An inherent method wins over one of [`Lacking`], but only if its bound holds
/// where it is called.
pub struct Abilities<T> {
    pub(crate) clone: Option<fn(&T) -> T>,
    pub(crate) default: Option<fn() -> T>,
    pub(crate) pod: bool,
    pub(crate) copy: bool,
    pub(crate) fields: Option<fn() -> Vec<FieldInfo>>,
}

impl<T> Abilities<T> {
    /// None yet.
    pub fn none() -> Self {
        Self { clone: None, default: None, pod: false, copy: false, fields: None }
    }
}

/// Otherwise no program compiles the code that lists them.
const LISTS_FIELDS: bool = cfg!(feature = "inspect");

macro_rules! probes {
    ($($bound:ident: $method:ident, $field:ident = $value:expr;)*) => {
        $(impl<T: $bound> Abilities<T> {
            /// Adds the ability.
            pub fn $method(self) -> Self {
                Self { $field: $value, ..self }
            }
        })*

        /// What is called for a type that lacks the trait.
        pub trait Lacking: Sized {
            $(
                /// Adds nothing.
                fn $method(self) -> Self {
                    self
                }
            )*
        }
    };
}

probes! {
    Clone: with_clone, clone = Some(T::clone);
    Copy: with_copy, copy = true;
    Default: with_default, default = Some(T::default);
    Pod: with_pod, pod = true;
    Lanes: with_lanes, fields = if const { LISTS_FIELDS && size_of::<T>() <= 1024 } { Some(describe::<T>) } else { None };
}

impl<T> Lacking for Abilities<T> {}

/// The body of `Component::abilities`.
#[doc(hidden)]
#[macro_export]
macro_rules! __abilities {
    () => {{
        #[allow(unused_imports)]
        use $crate::__private::Lacking as _;
        $crate::__private::Abilities::<Self>::none()
            .with_clone()
            .with_copy()
            .with_default()
            .with_pod()
            .with_lanes()
    }};
}
