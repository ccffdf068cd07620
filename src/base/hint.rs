//! Hints to the compiler.

/// Tells it that a branch is rare.
#[cold]
pub(crate) fn seldom() {}
