//! The world: the safe front of the store, with its resources and threads.

mod cursor;
mod edges;
mod handle;
pub(crate) mod hooks;
mod name;
mod notify;
mod report;
mod resource_access;
pub(crate) mod resources;
mod runtime;
pub(crate) mod stable;
mod structure;
mod threads;
pub(crate) mod whole;

pub use cursor::Cursor;
pub use handle::{EntityHandle, EntityMut, EntityRef};
pub use hooks::On;
pub use name::Name;
pub use report::{PageReport, Report, TableReport};
pub use structure::Unspawned;
pub use whole::World;
