//! The error of the quick ways through serde, which costs nothing to make.

use std::fmt;

/// A value is not as its shape says. The slower way through a tree says why.
#[derive(Debug)]
pub(crate) struct Misfit;

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it is not plain data")
    }
}

impl std::error::Error for Misfit {}

impl serde::ser::Error for Misfit {
    fn custom<T: fmt::Display>(_: T) -> Misfit {
        Misfit
    }
}

impl serde::de::Error for Misfit {
    /// Without serde's message, a visitor is small enough to be inlined into the loop over rows.
    #[inline(always)]
    fn invalid_length(_: usize, _: &dyn serde::de::Expected) -> Misfit {
        Misfit
    }

    fn custom<T: fmt::Display>(_: T) -> Misfit {
        Misfit
    }
}
