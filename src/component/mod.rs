//! What a component is, how its column is laid out, and what a world knows of it without its type.
//!
//! A *strip* is one array of values in a slab. The ids are strip 0, a whole column is one strip, and a
//! split column has one for each scalar field. A shared column's strip has elements of no size, and starts
//! at the table's one value. Row versions are a strip before their column's.

mod abilities;
mod erased;
mod filler;
mod guard;
mod kinds;
mod layout;
mod registry;
mod shared;
mod staged;
mod strips;

pub use abilities::*;
pub(crate) use erased::*;
pub(crate) use filler::Filler;
pub use guard::*;
pub use kinds::*;
pub use layout::*;
pub use registry::*;
pub use shared::*;
pub(crate) use staged::*;
pub use strips::*;
