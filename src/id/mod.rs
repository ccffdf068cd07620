//! The names of things: entities, stable ids and components, and finding entity ids inside a value.

mod entity;
mod map;
mod names;
mod tuples;

pub use entity::*;
pub use map::*;
pub use names::*;
pub use tuples::*;
