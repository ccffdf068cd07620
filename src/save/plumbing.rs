//! Small helpers.

use crate::World;

/// A map that is only looked up. Its order must never show.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
/// The same, as a set.
#[cfg(feature = "replicate")]
pub(crate) type Set<T> = std::collections::HashSet<T, foldhash::fast::FixedState>;

pub(super) fn resource_or_default<T: Default + Send + Sync + 'static>(world: &mut World) -> &mut T {
    if world.resource::<T>().is_err() {
        world.insert_resource(T::default());
    }
    world.resource_mut().expect("it is there now")
}
