//! The store, and its structural changes: entities and components come, move and go.
//!
//! Each change first does all that can fail, then moves the values, and holds the panics of the user's
//! `Drop` until the end. So an error changes nothing, and a panic leaves every table whole.

mod batch;
mod batch_columns;
mod bulk;
mod bundle;
mod by_id;
mod check;
mod copies;
mod disabled;
#[cfg(feature = "inspect")]
mod fields;
mod lives;
mod moves;
mod prefab;
mod remap;
mod required;
mod store;
mod transition;

pub(crate) use batch::*;
pub use batch_columns::*;
pub(crate) use bulk::*;
pub use bundle::*;
pub use disabled::*;
pub(crate) use moves::*;
pub(crate) use remap::*;
pub use store::*;
pub(crate) use transition::*;
