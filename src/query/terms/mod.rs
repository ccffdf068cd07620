//! What a query fetches, and how it finds that in a table.

mod component;
mod enabled;
mod fetch;
mod lazy;
mod named;
mod of_chunk;
mod optional;
mod tuples;

pub use component::IncludeDisabled;
pub(super) use component::Reference;
pub use enabled::Enabled;
pub use fetch::{ChunkItem, Fetch, Item, NeverWrites, Padded, ReadOnly, Terms, Visit};
pub use lazy::{Lazy, LazyColumn};
pub use of_chunk::OfChunk;
