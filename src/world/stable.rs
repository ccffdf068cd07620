//! Ids that mean the same in other worlds.

use harrow_kernels::random::Stream;

use crate::{Entity, Error, StableId, World};

/// The random stream of stable ids.
pub(crate) const STREAM: u64 = u64::from_be_bytes(*b"stableid");

/// The id that the entity with the bits `owner` draws, after `attempt` that were taken. Replication undoes this.
pub(crate) fn draw(seed: u64, owner: u64, attempt: u64) -> StableId {
    let words = Stream::new(seed, attempt, STREAM).of(owner).bits4(0);
    StableId::from_bits(words.into_iter().fold(0, |bits, word| bits << 32 | u128::from(word)))
}

/// A stable id goes through files and the network, and is not cloned with its entity. It is kept outside
/// the tables.
impl World {
    /// The stable id of an entity, which gets one if it has none.
    ///
    /// A new id is drawn from the world's [seed](Self::seed) and the entity, so a replay and a rollback
    /// draw the same. So do two copies of one saved world; where those must not agree, use
    /// [`set_stable_id`](Self::set_stable_id). A host shows its viewers an alias for such an id, so that
    /// they learn nothing of the seed.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let door = world.spawn("door");
    /// let id = world.assign_stable_id(door)?;
    /// assert_eq!((world.stable_id(door), world.find_stable_id(id)), (Some(id), Some(door)));
    /// assert_eq!(id.to_string().parse(), Ok(id));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is dead.
    pub fn assign_stable_id(&mut self, entity: Entity) -> Result<StableId, Error> {
        self.store.locate(entity)?;
        if let Some(id) = self.stable_id(entity) {
            return Ok(id);
        }
        let draw = |attempt| draw(self.seed, entity.to_bits(), attempt);
        let is_free = |id: &StableId| self.find_stable_id(*id).is_none();
        let id: StableId = (0..).map(draw).find(is_free).expect("there are more ids than entities");
        self.give_stable_id(entity, id);
        Ok(id)
    }

    /// Gives an entity this stable id, in place of any that it has.
    ///
    /// # Errors
    /// If the entity is dead, or another has the id.
    pub fn set_stable_id(&mut self, entity: Entity, id: StableId) -> Result<(), Error> {
        self.store.locate(entity)?;
        match self.find_stable_id(id) {
            Some(holder) if holder != entity => return Err(Error::StableIdTaken { id, holder }),
            Some(_) => {}
            None => self.give_stable_id(entity, id),
        }
        Ok(())
    }

    /// The entity is alive, and no other has the id.
    pub(crate) fn give_stable_id(&mut self, entity: Entity, id: StableId) {
        self.store.upheavals += u64::from(self.store.stable_ids.set(entity, id));
        self.store.has_stable_ids = true;
    }

    /// The stable id of an entity, if it is alive and has one.
    pub fn stable_id(&self, entity: Entity) -> Option<StableId> {
        self.store.stable_ids.of(entity)
    }

    /// The live entity that has a stable id.
    pub fn find_stable_id(&self, id: StableId) -> Option<Entity> {
        self.store.stable_ids.holder(id)
    }
}
