//! Copies of events, in chains that snapshots share.

#![forbid(unsafe_code)]

use std::sync::Arc;

/// Copies of some events, which follow straight on those of `earlier`.
pub(super) struct Stretch<E> {
    pub(super) earlier: Option<Arc<Stretch<E>>>,
    /// The number of the first event of the earliest stretch.
    pub(super) oldest: u64,
    /// The number after that of its own last event.
    pub(super) end: u64,
    pub(super) items: Vec<E>,
}

/// A long chain would overflow the stack if each link dropped the next.
impl<E> Drop for Stretch<E> {
    fn drop(&mut self) {
        while let Some(mut earlier) = self.earlier.take().and_then(Arc::into_inner) {
            self.earlier = earlier.earlier.take();
        }
    }
}

/// Where the last stretch that two chains share ends.
pub(super) fn shared_end<'a, E>(mut one: &'a Stretch<E>, mut other: &'a Stretch<E>) -> Option<u64> {
    while !std::ptr::eq(one, other) {
        let later = if one.end >= other.end { &mut one } else { &mut other };
        *later = later.earlier.as_deref()?;
    }
    Some(one.end)
}
