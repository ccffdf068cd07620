//! The sizes that the hardware sets.

/// The size of a huge page, which is also the size that slabs grow to.
pub(crate) const HUGE_PAGE: usize = 2 << 20;
/// Every column starts on a multiple of this.
pub(crate) const CACHE_LINE: usize = 64;
