//! Room for a world's bytes.

#![forbid(unsafe_code)]

use crate::World;
use crate::memory::large_list;

/// An empty buffer with room for so many bytes. A large one gets the world's kind of
/// [`Pages`](crate::Pages), and huge pages are several times as quick to fill for the first time.
///
/// ```
/// # use harrow_ecs::{prelude::*, transfer};
/// assert!(transfer::buffer(&World::new(), 5 << 20).capacity() >= 5 << 20);
/// ```
pub fn buffer(world: &World, bytes: usize) -> Vec<u8> {
    large_list(bytes, world.store.config.pages)
}
