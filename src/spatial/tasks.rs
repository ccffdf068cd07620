//! Hands the parts of some lists to a world's threads.

#![forbid(unsafe_code)]

use std::sync::{Mutex, PoisonError};

use crate::World;
use crate::query::tasks::Split;

/// A row's part in a sort is so much less work than in a kernel that searches.
const LIGHTNESS: usize = 16;

/// How many entities each task takes of `len`. It is never 0.
pub(super) fn share(world: &World, len: usize) -> usize {
    let work = if world.store.config.parallel_rows == 1 { len } else { len / LIGHTNESS };
    len.div_ceil(Split::wanted(world, work)).max(1)
}

/// Calls `work` on each part, in any order.
pub(super) fn spread<I: ExactSizeIterator + Send>(
    world: &World,
    parts: I,
    work: impl Fn(I::Item) + Sync,
) {
    let (count, parts) = (parts.len(), Mutex::new(parts));
    world.threads.run(count, &|_| {
        let part = parts.lock().unwrap_or_else(PoisonError::into_inner).next();
        work(part.expect("there is one for each task"));
    });
}
