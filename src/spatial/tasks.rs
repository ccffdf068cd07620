//! How the lists of an index are shared among a world's threads.

#![forbid(unsafe_code)]

use crate::World;
use crate::query::tasks::Split;

/// A row's part in a sort is so much less work than in a kernel that searches.
const LIGHTNESS: usize = 16;

/// How many entities each task takes of `len`. It is never 0.
pub(super) fn share(world: &World, len: usize) -> usize {
    let work = if world.store.config.parallel_rows == 1 { len } else { len / LIGHTNESS };
    len.div_ceil(Split::wanted(world, work)).max(1)
}
