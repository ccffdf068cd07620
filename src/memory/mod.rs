//! Where slabs come from (an arena over large mappings, or the heap), and scratch lists.

mod arena;
mod region;
mod scratch;
#[cfg(mmap)]
mod spare;

pub(crate) use arena::{Allocation, Arena, Exhausted};
pub use region::{PageKind, Pages};
pub use scratch::{Scratch, ScratchList};

/// The size of a huge page, which is also the size that slabs grow to.
pub(crate) const HUGE_PAGE: usize = 2 << 20;
/// Every column starts on a multiple of this.
pub(crate) const CACHE_LINE: usize = 64;
