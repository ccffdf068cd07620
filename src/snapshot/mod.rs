//! Copying a store, taking it back to a copy, and taking in the rows of a file.

mod image;
mod import;
mod incoming;
mod recent;
mod restore;

pub(crate) use image::*;
pub use import::*;
pub use incoming::*;
