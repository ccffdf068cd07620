//! Collections with a fast hasher.

/// A map that is only looked up. Its order must never show.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
/// The same, as a set.
#[cfg(feature = "replicate")]
pub(crate) type Set<T> = std::collections::HashSet<T, foldhash::fast::FixedState>;
