//! The state of a world that is in no row, edge or resource.

use std::any::type_name;

use crate::change::Removals;
use crate::edit::edit_ids;
use crate::world::stable;
use crate::{Component, ComponentId, Entity, Error, StableId, World};

/// For a file format, rollback or replication of your own: see [`transfer`](crate::transfer).
impl World {
    /// A number that no other world in this process has.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Replaces its [seed](Self::seed).
    pub fn set_seed(&mut self, seed: u64) {
        self.seed = seed;
    }

    /// The [`chunk_bytes`](crate::Config::chunk_bytes) that it was made with.
    pub fn chunk_bytes(&self) -> usize {
        self.store.config.chunk_bytes
    }

    /// An id for each slot that holds no entity, as [`Import::new`](crate::transfer::Import::new) takes them:
    /// first those that the next spawns will get, and then those of the slots that are worn out.
    pub fn unused_ids(&self) -> Vec<Entity> {
        self.store.entities.unused()
    }

    /// The ids that the next `count` entities will get, unless one is despawned first.
    ///
    /// # Errors
    /// If there aren't that many left.
    pub fn next_ids(&self, count: usize) -> Result<Vec<Entity>, Error> {
        self.store.entities.next_ids(count)
    }

    /// The live entity that has this [index](Entity::index).
    #[inline]
    pub fn entity_at(&self, index: u32) -> Option<Entity> {
        self.store.entities.in_slot_of(Entity::new(index, 1))
    }

    /// The entities that have a stable id, in the order of their indices.
    pub fn stable_ids(&self) -> Vec<(Entity, StableId)> {
        self.store.stable_ids.sorted()
    }

    /// As [`removals`](Self::removals).
    ///
    /// # Errors
    /// If this world has no such component.
    pub fn removals_by_id(&mut self, component: ComponentId) -> Result<Removals<()>, Error> {
        self.store.components.get(component)?;
        Ok(self.store.history.watchers.add(component))
    }

    /// Has [clones](Self::spawn_clones) call `remap` on each `T` that may hold ids which its derive can't
    /// see. It must put each id through the function that it is given. Its error fails the clone.
    #[allow(clippy::type_complexity)]
    pub fn set_remap<T: Component>(
        &mut self,
        remap: fn(&mut T, &mut dyn FnMut(Entity) -> Entity) -> Result<(), String>,
    ) {
        let id = self.register::<T>();
        self.remaps.insert(
            id,
            Box::new(move |store, entity, map| {
                let mut outcome = Ok(());
                edit_ids(store, entity, |value: &mut T| {
                    if !value.map_ids(map) {
                        outcome = remap(value, map);
                    }
                })?;
                outcome.map_err(|cause| Error::NotRemapped { component: type_name::<T>(), cause })
            }),
        );
    }
}

impl StableId {
    /// The number of the random stream that worlds draw stable ids from.
    pub const STREAM: u64 = stable::STREAM;

    /// The id that [`World::assign_stable_id`] draws for the entity with [these bits](Entity::to_bits), after
    /// `attempt` ids that were taken. Such an id gives the seed away, so don't show it to a peer who must not
    /// know that.
    pub fn drawn(seed: u64, entity: u64, attempt: u64) -> StableId {
        stable::draw(seed, entity, attempt)
    }
}

impl Entity {
    /// Whether a command buffer gave it out, to stand for an entity that it has yet to spawn.
    /// [`DANGLING`](Self::DANGLING) counts as one.
    #[inline]
    pub fn is_placeholder(self) -> bool {
        self.tag().is_some()
    }
}
