//! The two maps between entities and their stable ids.

#![forbid(unsafe_code)]

use std::hash::RandomState;
use std::str::FromStr;
use std::sync::Arc;

use foldhash::fast::FixedState;

use super::shards::Shards;
use crate::base::Error;
use crate::id::{Entity, StableId};

#[derive(Clone, Default)]
pub(crate) struct StableIds {
    of: Shards<Entity, StableId, FixedState>,
    /// Its keys come from files and peers, so its hasher has a secret.
    holders: Shards<StableId, Entity, RandomState>,
}

impl StableIds {
    pub(crate) fn is_empty(&self) -> bool {
        self.of.len() == 0
    }

    pub(crate) fn of(&self, entity: Entity) -> Option<StableId> {
        self.of.get(&entity)
    }

    pub(crate) fn holder(&self, id: StableId) -> Option<Entity> {
        self.holders.get(&id)
    }

    /// In the order of the slots.
    pub(crate) fn sorted(&self) -> Vec<(Entity, StableId)> {
        let mut all: Vec<(Entity, StableId)> =
            self.of.iter().map(|(entity, id): (&Entity, &StableId)| (*entity, *id)).collect();
        all.sort_unstable_by_key(|(entity, _): &(Entity, StableId)| entity.index());
        all
    }
}

impl FromStr for StableId {
    type Err = Error;

    fn from_str(text: &str) -> Result<StableId, Error> {
        let is_hex: bool =
            text.len() == 32 && text.bytes().all(|digit: u8| digit.is_ascii_hexdigit());
        match u128::from_str_radix(text, 16) {
            Ok(bits) if is_hex => Ok(StableId::from_bits(bits)),
            _ => Err(Error::BadStableId { text: text.to_owned() }),
        }
    }
}

/// Images share the maps until they change.
impl StableIds {
    /// The entity is alive, and no other has the id. It returns whether the entity had one.
    pub(crate) fn set(self: &mut Arc<Self>, entity: Entity, id: StableId) -> bool {
        let all = Arc::make_mut(self);
        let old = all.of.insert(entity, id).map(|old| all.holders.remove(&old));
        all.holders.insert(id, entity);
        old.is_some()
    }

    pub(crate) fn remove(self: &mut Arc<Self>, entity: Entity) {
        if let Some(id) = self.of(entity) {
            let all = Arc::make_mut(self);
            all.of.remove(&entity);
            all.holders.remove(&id);
        }
    }

    pub(crate) fn check(&self, is_alive: impl Fn(Entity) -> bool) {
        assert_eq!(self.of.len(), self.holders.len());
        for (entity, id) in self.of.iter() {
            assert!(is_alive(*entity), "the dead {entity} has a stable id");
            assert_eq!(self.holder(*id), Some(*entity));
        }
    }
}
