//! What a viewer has from its host.

use std::collections::HashMap;
use std::time::Duration;

use super::apply::apply;
use super::delta::{Delta, Large};
use super::synced::Synced;
use super::{Limits, NetError};
use crate::save::wire::Input;
use crate::{StableId, World};

#[derive(Default)]
pub(super) struct Replica {
    pub(super) entities: HashMap<StableId, Large>,
    pub(super) resources: Large,
    pub(super) tick: u64,
    has_had_tick: bool,
}

impl Replica {
    /// Starts a connection, and writes its part of the greeting.
    pub(super) fn greet(&mut self, _out: &mut Vec<u8>) {
        self.has_had_tick = false;
    }

    pub(super) fn wait(&mut self, _elapsed: Duration) {}

    /// Returns whether the world now has all that the viewer may see.
    pub(super) fn take_tick(
        &mut self,
        mut input: Input<'_>,
        world: &mut World,
        synced: &Synced,
        limits: &Limits,
    ) -> Result<bool, NetError> {
        let (tick, is_first) = (input.number()?, !self.has_had_tick);
        let read = || Delta::read(input, is_first, world, synced, self, limits.tick_bytes);
        let delta = NetError::check_memory(limits.tick_memory, read)?;
        let gone = Vec::from_iter(delta.gone.iter().filter_map(|entity| world.stable_id(*entity)));
        // They count as the host's until they are gone, so that joining again can finish the work.
        self.entities.extend(gone.iter().map(|id| (*id, Vec::new())));
        apply(world, delta, &|id| self.entities.contains_key(&id), synced)
            .map_err(|error| NetError::Failed(error.to_string()))?;
        gone.iter().for_each(|id| _ = self.entities.remove(id));
        (self.has_had_tick, self.tick) = (true, tick);
        Ok(true)
    }
}
