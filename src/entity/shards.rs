//! A map that grows a part at a time, so that no insert has to move all of it. A clone shares the parts that
//! haven't changed since.

#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::fast::FixedState;

const SHARDS: u64 = 64;

/// Its order must never show.
#[derive(Clone)]
pub(super) struct Shards<K, V, S> {
    /// There are none until the first insert.
    maps: Vec<Arc<HashMap<K, V, S>>>,
    len: usize,
}

impl<K, V, S> Default for Shards<K, V, S> {
    fn default() -> Self {
        Shards { maps: Vec::new(), len: 0 }
    }
}

/// The largest shard gets twice the keys of the smallest, so they don't all fill up at once.
fn shard_of(key: &impl Hash) -> usize {
    let part = FixedState::with_seed(1).hash_one(key) >> 48;
    ((part * ((4 << 16) - part) * SHARDS / 3) >> 32) as usize
}

impl<K: Hash + Eq + Copy, V: Copy, S: BuildHasher + Default + Clone> Shards<K, V, S> {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn get(&self, key: &K) -> Option<V> {
        (self.len > 0).then(|| self.maps[shard_of(key)].get(key).copied())?
    }

    pub(super) fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.maps.resize_with(SHARDS as usize, Arc::default);
        let old = Arc::make_mut(&mut self.maps[shard_of(&key)]).insert(key, value);
        self.len += usize::from(old.is_none());
        old
    }

    pub(super) fn remove(&mut self, key: &K) {
        self.len -= usize::from(
            self.maps
                .get_mut(shard_of(key))
                .is_some_and(|map| Arc::make_mut(map).remove(key).is_some()),
        );
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.maps.iter().flat_map(|map| map.iter())
    }
}
