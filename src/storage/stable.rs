//! Stable ids, and the two maps between them and entities.

#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::{Entity, Error, Map, Store};

/// A name for an entity that means the same in other worlds: 128 random bits, written as 32 hex digits.
/// [`World::assign_stable_id`](crate::World::assign_stable_id) has an example.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StableId([u64; 2]);

impl StableId {
    /// The id with these bits, such as those of a UUID.
    pub const fn from_bits(bits: u128) -> StableId {
        StableId([(bits >> 64) as u64, bits as u64])
    }

    /// Its bits.
    pub const fn to_bits(self) -> u128 {
        (self.0[0] as u128) << 64 | self.0[1] as u128
    }
}

impl fmt::Display for StableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.to_bits())
    }
}

impl fmt::Debug for StableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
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

#[derive(Clone, Default)]
pub(crate) struct StableIds {
    of: Map<Entity, StableId>,
    /// Its keys come from files and peers, so its hasher has a secret.
    holders: HashMap<StableId, Entity>,
}

impl StableIds {
    pub(crate) fn is_empty(&self) -> bool {
        self.of.is_empty()
    }

    pub(crate) fn of(&self, entity: Entity) -> Option<StableId> {
        self.of.get(&entity).copied()
    }

    pub(crate) fn holder(&self, id: StableId) -> Option<Entity> {
        self.holders.get(&id).copied()
    }

    /// In the order of the slots.
    pub(crate) fn sorted(&self) -> Vec<(Entity, StableId)> {
        let mut all: Vec<(Entity, StableId)> =
            self.of.iter().map(|(entity, id): (&Entity, &StableId)| (*entity, *id)).collect();
        all.sort_unstable_by_key(|(entity, _): &(Entity, StableId)| entity.index());
        all
    }
}

/// Images share the maps until they change.
impl Store {
    /// The entity is alive, and no other has the id.
    pub(crate) fn set_stable_id(&mut self, entity: Entity, id: StableId) {
        let all: &mut StableIds = Arc::make_mut(&mut self.stable_ids);
        if let Some(old) = all.of.insert(entity, id) {
            all.holders.remove(&old);
            self.upheavals += 1;
        }
        all.holders.insert(id, entity);
        self.has_stable_ids = true;
    }

    pub(super) fn drop_stable_id(&mut self, entity: Entity) {
        if let Some(id) = self.stable_ids.of(entity) {
            let all: &mut StableIds = Arc::make_mut(&mut self.stable_ids);
            all.of.remove(&entity);
            all.holders.remove(&id);
        }
    }

    pub(super) fn check_stable_ids(&self) {
        assert_eq!(self.stable_ids.of.len(), self.stable_ids.holders.len());
        for (entity, id) in &self.stable_ids.of {
            assert!(
                self.has_stable_ids && self.locate(*entity).is_ok(),
                "the dead {entity} has a stable id"
            );
            assert_eq!(self.stable_ids.holder(*id), Some(*entity));
        }
    }
}
