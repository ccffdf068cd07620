//! Where slabs come from (an arena over large mappings, or the heap), and scratch lists.

mod arena;
mod region;
mod scratch;
mod sizes;
#[cfg(mmap)]
mod spare;

pub(crate) use arena::{Allocation, Arena, Exhausted};
pub use region::{PageKind, Pages};
pub(crate) use region::{large_list, try_large_list};
pub use scratch::{Scratch, ScratchList};
pub(crate) use sizes::{CACHE_LINE, HUGE_PAGE};
