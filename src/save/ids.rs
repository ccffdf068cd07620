//! Ids through serde, and replacing them on the way.
//!
//! The replacement is found through the thread, because serde gives a value no context and may buffer it.
//! So it reaches every id that is serialised, however deep.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Entity, StableId};

pub(crate) type Replace = Rc<dyn Fn(Entity) -> Entity>;

type Translate = Rc<dyn Fn(StableId) -> StableId>;

thread_local! {
    static REPLACE: RefCell<Option<Replace>> = const { RefCell::new(None) };
    static TRANSLATE: RefCell<Option<Translate>> = const { RefCell::new(None) };
}

/// While `work` runs, each id that is serialised or deserialised on this thread goes through `replace`.
pub(crate) fn replacing<T>(replace: Replace, work: impl FnOnce() -> T) -> T {
    let _outer = OuterReplace(REPLACE.replace(Some(replace)));
    work()
}

/// While `work` runs, entities and stable ids stay as they are.
pub(super) fn unreplaced<T>(work: impl FnOnce() -> T) -> T {
    let _outer = keep_ids();
    work()
}

fn keep_ids() -> (OuterReplace, Option<OuterTranslate>) {
    // Collections must come in the same order as they do outside, which depends on `is_translating`.
    let keep = || OuterTranslate(TRANSLATE.replace(Some(Rc::new(|id| id))));
    (OuterReplace(REPLACE.replace(Some(Rc::new(|entity| entity)))), is_translating().then(keep))
}

/// Puts the earlier replacement back when dropped.
struct OuterReplace(Option<Replace>);

impl Drop for OuterReplace {
    fn drop(&mut self) {
        REPLACE.set(self.0.take());
    }
}

/// Puts the earlier translation back when dropped.
struct OuterTranslate(Option<Translate>);

impl Drop for OuterTranslate {
    fn drop(&mut self) {
        TRANSLATE.set(self.0.take());
    }
}

fn replaced(entity: Entity) -> Entity {
    let replace = |own: &RefCell<Option<Replace>>| Some(own.borrow().as_ref()?(entity));
    let entity: Entity = REPLACE.try_with(replace).ok().flatten().unwrap_or(entity);
    // A placeholder is dead here, and its bits differ from run to run.
    if entity.is_placeholder() { Entity::DANGLING } else { entity }
}

/// For people it is `"3v1"`, or `"dead"` for [`Entity::DANGLING`]; otherwise it is its index and
/// its generation.
impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match replaced(*self) {
            entity if !serializer.is_human_readable() => {
                (entity.index(), entity.generation()).serialize(serializer)
            }
            Entity::DANGLING => serializer.serialize_str("dead"),
            entity => serializer.collect_str(&entity),
        }
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Entity, D::Error> {
        struct Id;

        impl<'de> Visitor<'de> for Id {
            type Value = Entity;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an entity, such as \"3v1\", or \"dead\"")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, both: A) -> Result<Entity, A::Error> {
                let (index, generation): (u32, u32) =
                    Deserialize::deserialize(SeqAccessDeserializer::new(both))?;
                let entity: Option<Entity> =
                    Entity::from_bits(u64::from(generation) << 32 | u64::from(index));
                entity
                    .ok_or_else(|| de::Error::custom("an id has the generation 0, which none has"))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Entity, E> {
                let entity: Option<Entity> =
                    if text == "dead" { Some(Entity::DANGLING) } else { Entity::parse(text) };
                entity.ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
            }
        }

        match deserializer.is_human_readable() {
            true => deserializer.deserialize_any(Id).map(replaced),
            false => deserializer.deserialize_tuple(2, Id).map(replaced),
        }
    }
}

/// As [`replacing`], for stable ids.
#[cfg(feature = "replicate")]
pub(crate) fn translating<T>(translate: Translate, work: impl FnOnce() -> T) -> T {
    let _outer = OuterTranslate(TRANSLATE.replace(Some(translate)));
    work()
}

/// Whether the ids that are written now may differ from those that a collection is ordered by.
pub(super) fn is_translating() -> bool {
    TRANSLATE.try_with(|own| own.borrow().is_some()).unwrap_or(false)
}

fn translated(id: StableId) -> StableId {
    TRANSLATE.try_with(|own| Some(own.borrow().as_ref()?(id))).ok().flatten().unwrap_or(id)
}

/// It is its 32 hex digits.
impl Serialize for StableId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&translated(*self))
    }
}

impl<'de> Deserialize<'de> for StableId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<StableId, D::Error> {
        String::deserialize(deserializer)?.parse().map(translated).map_err(de::Error::custom)
    }
}
