//! The last few snapshots, by key.

use std::collections::VecDeque;

use super::{SaveError, Snapshot};
use crate::World;
use crate::transfer::Image;

/// The last few snapshots of a world, each under a key such as its tick. They share what didn't change
/// between them.
///
/// ```
/// # use harrow_ecs::{prelude::*, save::SnapshotRing};
/// let (mut world, mut ring) = (World::new(), SnapshotRing::new(8));
/// let counter = world.spawn(0_u64);
/// for tick in 0..20 {
///     ring.save(&mut world, tick)?;
///     *world.get_mut::<u64>(counter)? += 1;
/// }
/// ring.restore(&mut world, 15)?;
/// assert_eq!(world.get::<u64>(counter)?, &15);
/// assert!(ring.restore(&mut world, 3).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct SnapshotRing {
    capacity: usize,
    /// In the order of their keys.
    held: VecDeque<(u64, Snapshot)>,
}

impl SnapshotRing {
    /// An empty ring that keeps this many, and at least one.
    pub fn new(capacity: usize) -> SnapshotRing {
        SnapshotRing { capacity: capacity.max(1), held: VecDeque::new() }
    }

    /// Takes a snapshot. It replaces those with this key or a greater one, and the oldest if the ring is
    /// full.
    ///
    /// # Errors
    /// As for [`World::snapshot`].
    pub fn save(&mut self, world: &mut World, key: u64) -> Result<(), SaveError> {
        let snapshot: Snapshot = world.snapshot()?;
        self.held.truncate(self.held.partition_point(|(other, _): &(u64, Snapshot)| *other < key));
        if self.held.len() == self.capacity {
            self.held.pop_front();
        }
        self.held.push_back((key, snapshot));
        Ok(())
    }

    /// Restores the snapshot with this key.
    ///
    /// # Errors
    /// If it has none, or as for [`World::restore`].
    pub fn restore(&self, world: &mut World, key: u64) -> Result<(), SaveError> {
        let missing = || SaveError::NoSuchSnapshot {
            key,
            held: self.held.iter().map(|(key, _): &(u64, Snapshot)| *key).collect(),
        };
        world.restore(self.get(key).ok_or_else(missing)?)
    }

    /// The snapshot with this key.
    pub fn get(&self, key: u64) -> Option<&Snapshot> {
        Some(
            &self.held
                [self.held.binary_search_by_key(&key, |(key, _): &(u64, Snapshot)| *key).ok()?]
            .1,
        )
    }

    /// The bytes of the ids and values that it holds, without what those point to.
    pub fn bytes(&self) -> usize {
        Image::bytes(self.held.iter().map(|(_, snapshot)| &snapshot.image))
    }
}
