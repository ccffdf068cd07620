//! The edges of relations, without their types.

mod edges;
mod kinds;
mod members;
mod walks;

pub use edges::*;
pub use kinds::*;
pub(crate) use members::*;
pub(crate) use walks::*;
