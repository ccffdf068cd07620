//! The values of a kernel: numbers and flags with one lane for each row.
//!
//! A lane's result never depends on its neighbours. Only [`Active`] looks across lanes.

mod active;
pub(crate) mod choice;
mod convert;
pub(crate) mod element;
mod float;
mod int;
mod mask;
mod number;
mod operators;
pub(crate) mod optional;
pub(crate) mod positions;
pub(crate) mod rows;

pub use active::Active;
pub use element::Element;
pub use mask::{If, Mask, Select};
pub use number::{F32, F64, I32, I64, Number, U32, U64};
pub use optional::Optional;
