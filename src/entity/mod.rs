//! Which ids are alive, the address of each one's row, and which ids come next.

mod census;
mod free;
mod list;
mod shards;
mod slots;
mod stable;
mod stamps;

pub(crate) use census::*;
pub(crate) use free::*;
pub(crate) use list::*;
pub use slots::*;
pub(crate) use stable::*;
pub use stamps::*;
