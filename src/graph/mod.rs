//! The edges of relations, without their types.

mod edges;
mod image;
mod kinds;
mod members;
mod paged;
mod walks;

pub use edges::*;
pub(crate) use image::GraphImage;
pub use kinds::*;
pub(crate) use members::*;
pub(crate) use walks::*;
