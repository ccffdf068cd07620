//! The ids that stand for entities whose spawns are only recorded.

#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicU32, Ordering};

use crate::Entity;

/// Gives out the placeholders of one recording.
pub struct Placeholders {
    /// Tells them from those of other buffers, and of this one before it was cleared.
    pub(super) tag: u32,
    pub(super) count: AtomicU32,
}

impl Placeholders {
    pub(super) fn new() -> Placeholders {
        static NEXT_TAG: AtomicU32 = AtomicU32::new(0);
        let tag: u32 = NEXT_TAG.fetch_add(1, Ordering::Relaxed) % (Entity::LAST_TAG + 1);
        Placeholders { tag, count: AtomicU32::new(0) }
    }

    #[inline]
    pub(super) fn next(&self) -> Entity {
        let index: u32 = self.count.fetch_add(1, Ordering::Relaxed);
        assert!(index < u32::MAX, "a command buffer can't hold 2³² spawns");
        Entity::placeholder(index, self.tag)
    }
}
