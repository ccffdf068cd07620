//! What the compiler is told, and what it knows of the target.

/// Tells it that a branch is rare.
#[cold]
pub(crate) fn seldom() {}

/// In a browser, asking the standard library for the time panics.
pub(crate) const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));
