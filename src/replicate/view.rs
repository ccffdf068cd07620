//! What some viewers have been sent, and the tick that takes them from there to the present.
//!
//! A tick is made by encoding each stale entity as they may see it, and comparing that with what they have.
//! So it doesn't matter how it got there, or how many ticks they missed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use super::alias::{Aliases, Way, translated};
use super::blob::mentioned_in;
use super::changes::Stale;
use super::delta::{DISABLED, PATCH, REMOVED, VALUE};
use super::patch::{self, LARGE};
use super::payload::{put_id, put_references, referring};
use super::secret::Secret;
use super::synced::{Key, Part, Synced};
use super::{Audience, BlobId, Hidden};
use crate::relation::OwnedBy;
use crate::save::error::Problem;
use crate::save::schema::Entry;
use crate::save::value::Node;
use crate::save::wire::Put;
use crate::storage::{ColumnId, ComponentInfo, RawChunk, Table, Version};
use crate::transfer::Graph;
use crate::{Entity, StableId, World};

/// One part as the viewers have it.
#[derive(Clone, PartialEq)]
struct Sent {
    key: Key,
    enabled: bool,
    payload: Arc<[u8]>,
    /// Where its references end and its value starts.
    value: usize,
    /// All that it refers to, seen or not.
    entities: Box<[Entity]>,
    blobs: Box<[BlobId]>,
}

#[derive(Clone, PartialEq)]
struct Seen {
    entity: Entity,
    /// Its stable id in the world, and the one that the viewers are shown.
    own_id: StableId,
    id: StableId,
    /// Whether the viewers know of it yet.
    is_new: bool,
    /// In the order of their keys.
    parts: Vec<Sent>,
}

#[derive(Clone, Default)]
pub(super) struct View {
    /// By slot.
    seen: Vec<Option<Seen>>,
    resources: Vec<Sent>,
    /// The slot of each entity that is referred to, with the slot and the key of the part that does.
    referrers: BTreeSet<(u32, u32, Key)>,
    /// How many parts mention each.
    pub(super) blobs: BTreeMap<BlobId, usize>,
    pub(super) stale: Stale,
    /// Up to when it has been brought. Before the first tick there is none.
    time: Option<Version>,
    pub(super) is_advancing: bool,
    /// The seed that the viewers were given.
    pub(super) known_seed: Option<u64>,
    /// Those of its last tick, unless the viewers knew the seed.
    pub(super) aliases: Option<Arc<Aliases>>,
    has_new_aliases: bool,
}

/// Stands for the world as the referrer of a resource.
const WORLD: u32 = u32::MAX;

/// What one viewer may see.
#[derive(Clone, Copy)]
pub(super) struct Sight<'a> {
    pub(super) synced: &'a Synced,
    pub(super) viewer: &'a str,
    /// What the host draws stable ids from. One that came from the seed would give that away.
    pub(super) secret: &'a Secret,
}

impl Sight<'_> {
    /// That of a live entity, which gets one if it has none. After a rollback it gets the same again.
    fn stable_id(self, world: &mut World, entity: Entity) -> StableId {
        world.stable_id(entity).unwrap_or_else(|| {
            let mut ids = (0..).map(|attempt| self.secret.stable_id(entity, attempt));
            ids.find(|id: &StableId| world.set_stable_id(entity, *id).is_ok())
                .expect("there are more ids than entities")
        })
    }

    fn hides(self, hidden: &Hidden, key: Key) -> bool {
        hidden.components.iter().any(|(name, audience): (&String, &Audience)| {
            audience.contains(self.viewer)
                && self
                    .synced
                    .schema
                    .named(name)
                    .is_some_and(|entry: &Entry| entry.name == self.synced.parts[key].0)
        })
    }

    fn keys(self, table: &Table) -> impl Iterator<Item = Key> {
        table
            .components()
            .filter_map(|info: &ComponentInfo| self.synced.keys.get(&info.id()).copied())
    }

    /// An entity is synced if it has a synced component. An instance can be seen only with its owner, and
    /// only if that doesn't hide its type.
    fn sees(self, world: &World, entity: Entity) -> bool {
        let (mut below, mut next): (Option<&Table>, Option<Entity>) = (None, Some(entity));
        while let Some((entity, table)) = next
            .and_then(|entity: Entity| Some((entity, world.row(entity).map(RawChunk::table).ok()?)))
        {
            next = world.relations::<OwnedBy>().target(entity);
            let is_hidden = |hidden: &Hidden| {
                let hides_any =
                    |table: &Table| self.keys(table).any(|key: Key| self.hides(hidden, key));
                hidden.entity.contains(self.viewer) || below.is_some_and(hides_any)
            };
            if self.keys(table).next().is_none()
                || table.has::<Hidden>() && world.get::<Hidden>(entity).is_ok_and(is_hidden)
            {
                return false;
            }
            below = Some(table);
        }
        true
    }
}

impl View {
    pub(super) fn new(known_seed: Option<u64>) -> View {
        View { known_seed, ..View::default() }
    }

    /// Only a load or a restore changes the seed, and then every entity is stale.
    pub(super) fn use_aliases(&mut self, aliases: &Arc<Aliases>) {
        let aliases = (self.known_seed != Some(aliases.seed)).then(|| Arc::clone(aliases));
        self.has_new_aliases =
            self.aliases.as_ref().map(Arc::as_ptr) != aliases.as_ref().map(Arc::as_ptr);
        self.aliases = aliases;
    }

    pub(super) fn translate(&self, id: StableId, way: Way) -> StableId {
        self.aliases.as_ref().map_or(id, |aliases| aliases.translate(id, way))
    }

    pub(super) fn is_blank(&self) -> bool {
        self.time.is_none() && !self.is_advancing
    }

    pub(super) fn is_at(&self, time: Version) -> bool {
        self.time == Some(time)
    }

    /// Whether viewers could go from one to the other without a tick.
    pub(super) fn is_same(&self, other: &View) -> bool {
        self.time == other.time
            && self.known_seed == other.known_seed
            && self.resources == other.resources
            && self.seen.iter().flatten().eq(other.seen.iter().flatten())
    }

    /// The id that the viewers are shown for an entity that they see.
    pub(super) fn id_of(&self, entity: Entity) -> Option<StableId> {
        self.seen
            .get(entity.index() as usize)?
            .as_ref()
            .filter(|seen: &&Seen| seen.entity == entity)
            .map(|seen: &Seen| seen.id)
    }

    pub(super) fn make_all_stale(&mut self, world: &World) {
        let seen = self.seen.iter().flatten().map(|seen: &Seen| seen.entity);
        world
            .tables()
            .flat_map(Table::entities)
            .chain(seen)
            .for_each(|entity: Entity| self.stale.relink(entity));
    }

    /// Writes the tick that brings it up to `now`, and returns whether that says anything. After an error it
    /// is of no more use.
    pub(super) fn advance(
        &mut self,
        world: &mut World,
        sight: Sight<'_>,
        now: Version,
        out: &mut Vec<u8>,
    ) -> Result<bool, Problem> {
        let aliases = self.aliases.clone();
        translated(aliases.as_ref(), Way::ToViewer, || self.put_tick(world, sight, now, out))
    }

    fn put_tick(
        &mut self,
        world: &mut World,
        sight: Sight<'_>,
        now: Version,
        out: &mut Vec<u8>,
    ) -> Result<bool, Problem> {
        if self.time.is_none() {
            self.make_all_stale(world);
        }
        let (mut gone, came): (Vec<StableId>, bool) = self.find_seen(world, sight);
        // The order of rows would show which entities have something hidden.
        gone.sort_unstable();
        out.count(gone.len());
        gone.iter().for_each(|id: &StableId| put_id(*id, out));

        let stale: Stale = std::mem::take(&mut self.stale);
        let (mut entities, mut places): (Vec<u8>, Vec<(StableId, Range<usize>)>) =
            Default::default();
        for id in &stale.touched.list {
            let Some(seen) = &self.seen.get(id.index() as usize).and_then(Option::as_ref) else {
                continue;
            };
            let (start, stable, is_new): (usize, StableId, bool) =
                (entities.len(), seen.id, seen.is_new);
            let parts: Vec<Sent> =
                self.parts_of(world, sight, seen, is_new || stale.relinked.contains(*id))?;
            put_id(seen.id, &mut entities);
            entities.push(is_new.into());
            let seen: &mut Seen =
                self.seen[id.index() as usize].as_mut().expect("it was just there");
            let old: Vec<Sent> = std::mem::take(&mut seen.parts);
            if self.put_changes(id.index(), &old, &parts, &mut entities) || is_new {
                places.push((stable, start..entities.len()));
            } else {
                entities.truncate(start);
            }
            let seen: &mut Seen =
                self.seen[id.index() as usize].as_mut().expect("it was just there");
            (seen.parts, seen.is_new) = (parts, false);
        }
        self.stale = stale;
        self.stale.clear();
        places.sort_unstable_by_key(|(id, _): &(StableId, Range<usize>)| *id);
        out.count(places.len());
        places.iter().for_each(|(_, place): &(StableId, Range<usize>)| {
            out.extend_from_slice(&entities[place.clone()])
        });

        let resources: Vec<Sent> =
            self.resources_of(world, sight.synced, came || !gone.is_empty())?;
        let old: Vec<Sent> = std::mem::take(&mut self.resources);
        let has_resources: bool = self.put_changes(WORLD, &old, &resources, out);
        self.resources = resources;
        Ok(self.time.replace(now).is_none()
            || has_resources
            || !places.is_empty()
            || !gone.is_empty())
    }

    /// Settles which of the stale entities are seen, and makes stale all that refers to one that came or went.
    /// It returns those that went, and whether any came.
    fn find_seen(&mut self, world: &mut World, sight: Sight<'_>) -> (Vec<StableId>, bool) {
        let (mut gone, mut came): (Vec<StableId>, bool) = (Vec::new(), false);
        for index in 0..self.stale.touched.list.len() {
            let id: Entity = self.stale.touched.list[index];
            let entity: Option<Entity> =
                world.entity_at(id.index()).filter(|entity: &Entity| sight.sees(world, *entity));
            let now: Option<(Entity, StableId)> =
                entity.map(|entity: Entity| (entity, sight.stable_id(world, entity)));
            let slot: u32 = id.index();
            let old = self.seen.get(slot as usize).and_then(Option::as_ref);
            let is_shown_alike = |seen: &Seen| {
                !self.has_new_aliases || seen.id == self.translate(seen.own_id, Way::ToViewer)
            };
            if old.map(|seen| (seen.entity, seen.own_id)) == now && old.is_none_or(is_shown_alike) {
                continue;
            }
            self.seen.resize_with(self.seen.len().max(slot as usize + 1), || None);
            let new: Option<Seen> = now.map(|(entity, own_id): (Entity, StableId)| Seen {
                entity,
                own_id,
                id: self.translate(own_id, Way::ToViewer),
                is_new: true,
                parts: Vec::new(),
            });
            if let Some(old) = std::mem::replace(&mut self.seen[slot as usize], new) {
                old.parts.iter().for_each(|part: &Sent| self.count(slot, part, false));
                gone.push(old.id);
            }
            came |= now.is_some();
            for (_, referrer, _) in self.referrers.range((slot, 0, 0)..(slot, WORLD, 0)) {
                self.seen[*referrer as usize]
                    .iter()
                    .for_each(|seen: &Seen| self.stale.relink(seen.entity));
            }
        }
        (gone, came)
    }

    /// The parts of an entity as they should be. Unless `relink`, its edges and references are as they were.
    fn parts_of(
        &self,
        world: &World,
        sight: Sight<'_>,
        seen: &Seen,
        relink: bool,
    ) -> Result<Vec<Sent>, Problem> {
        let row = world.row(seen.entity).expect("it is alive");
        let hidden: Option<&Hidden> = world.get::<Hidden>(seen.entity).ok();
        let old = |key: Key| seen.parts.iter().find(|part: &&Sent| part.key == key);
        let mut parts: Vec<Sent> = Vec::with_capacity(seen.parts.len());
        for key in sight
            .keys(row.table())
            .filter(|key: &Key| !hidden.is_some_and(|hidden: &Hidden| sight.hides(hidden, *key)))
        {
            let (name, Part::Component(id, codec)) = &sight.synced.parts[key] else { continue };
            let slot: ColumnId =
                row.table().column_by_id(*id).expect("it is a column of the table");
            let is_fresh =
                |_: &&Sent| self.time.is_some_and(|time: Version| !row.row_changed(slot, 0, time));
            let part: Result<Sent, Problem> = match old(key).filter(is_fresh) {
                Some(old) => Ok(self.resolved(old, relink)),
                None => self
                    .encoded(key, |out: &mut Vec<u8>| codec.encode(world, seen.entity, *id, out)),
            };
            let part: Sent =
                part.map_err(|problem: Problem| problem.inside(name).of(seen.entity))?;
            parts.push(Sent { enabled: row.enabled(slot).get(0), ..part });
        }
        if relink {
            for (key, (_, part)) in sight.synced.parts.iter().enumerate() {
                let Part::Edges(kind, side) = part else { continue };
                let entities: Box<[Entity]> =
                    Graph::of(world, *kind).neighbours(seen.entity, *side).collect();
                if !entities.is_empty() {
                    // Even the number of hidden ones stays with the host, so with none seen it is empty.
                    let ids: Vec<StableId> =
                        entities.iter().filter_map(|other: &Entity| self.id_of(*other)).collect();
                    let mut payload: Vec<u8> = Vec::new();
                    if !ids.is_empty() {
                        put_references(ids.into_iter().map(Some), &mut payload);
                    }
                    parts.push(Sent {
                        key,
                        enabled: true,
                        value: payload.len(),
                        payload: payload.into(),
                        entities,
                        blobs: Box::default(),
                    });
                }
            }
        } else {
            parts.extend(
                seen.parts
                    .iter()
                    .filter(|part: &&Sent| {
                        matches!(sight.synced.parts[part.key].1, Part::Edges(..))
                    })
                    .cloned(),
            );
        }
        parts.sort_unstable_by_key(|part: &Sent| part.key);
        Ok(parts)
    }

    fn resources_of(
        &self,
        world: &World,
        synced: &Synced,
        relink: bool,
    ) -> Result<Vec<Sent>, Problem> {
        let mut parts: Vec<Sent> = Vec::new();
        for (key, (name, part)) in synced.parts.iter().enumerate() {
            let Part::Resource(codec) = part else { continue };
            let Some(changed) = codec.changed(world, self.time.unwrap_or_default()) else {
                continue;
            };
            parts.push(
                match self
                    .resources
                    .iter()
                    .find(|old: &&Sent| old.key == key && self.time.is_some() && !changed)
                {
                    Some(old) => self.resolved(old, relink),
                    None => {
                        let write = |out: &mut Vec<u8>| {
                            codec.get(world).expect("it is there").map(|node: Node| node.put(out))
                        };
                        self.encoded(key, write).map_err(|problem: Problem| problem.inside(name))?
                    }
                },
            );
        }
        Ok(parts)
    }

    fn encoded(
        &self,
        key: Key,
        write: impl FnOnce(&mut Vec<u8>) -> Result<(), Problem>,
    ) -> Result<Sent, Problem> {
        let mut value: Vec<u8> = Vec::with_capacity(64);
        let (entities, blobs): (Result<Vec<Entity>, Problem>, Vec<BlobId>) =
            mentioned_in(|| referring(|| write(&mut value)));
        Ok(self.part(key, &value, entities?.into(), blobs.into()))
    }

    /// A part whose value is the same, with its references looked up again if `relink`.
    fn resolved(&self, old: &Sent, relink: bool) -> Sent {
        match relink && !old.entities.is_empty() {
            true => self.part(
                old.key,
                &old.payload[old.value..],
                old.entities.clone(),
                old.blobs.clone(),
            ),
            false => old.clone(),
        }
    }

    fn part(&self, key: Key, value: &[u8], entities: Box<[Entity]>, blobs: Box<[BlobId]>) -> Sent {
        let mut payload: Vec<u8> = Vec::with_capacity(1 + 17 * entities.len() + value.len());
        put_references(entities.iter().map(|entity: &Entity| self.id_of(*entity)), &mut payload);
        payload.extend_from_slice(value);
        Sent {
            key,
            enabled: true,
            value: payload.len() - value.len(),
            payload: payload.into(),
            entities,
            blobs,
        }
    }

    /// Writes how the parts in one slot differ, and returns whether they do. One with no payload isn't there.
    fn put_changes(&mut self, slot: u32, old: &[Sent], new: &[Sent], out: &mut Vec<u8>) -> bool {
        let find = |parts: &'_ [Sent], key: Key| -> Option<usize> {
            parts.binary_search_by_key(&key, |part: &Sent| part.key).ok()
        };
        let start: usize = out.len();
        for part in old {
            let now: Option<&Sent> = find(new, part.key).map(|index: usize| &new[index]);
            if now.is_none_or(|now: &Sent| {
                (&now.entities, &now.blobs) != (&part.entities, &part.blobs)
            }) {
                self.count(slot, part, false);
            }
            if !part.payload.is_empty() && now.is_none_or(|now: &Sent| now.payload.is_empty()) {
                out.count(part.key + 1);
                out.push(REMOVED);
            }
        }
        for part in new {
            let before: Option<&Sent> = find(old, part.key).map(|index: usize| &old[index]);
            if before.is_none_or(|before: &Sent| {
                (&before.entities, &before.blobs) != (&part.entities, &part.blobs)
            }) {
                self.count(slot, part, true);
            }
            let payload: &[u8] = before.map_or(&[], |before: &Sent| &before.payload);
            let is_same: bool = std::ptr::eq(payload, &*part.payload) || *payload == *part.payload;
            if part.payload.is_empty()
                || is_same && before.is_some_and(|before: &Sent| before.enabled == part.enabled)
            {
                continue;
            }
            out.count(part.key + 1);
            let disabled: u8 = if part.enabled { 0 } else { DISABLED };
            if is_same {
                out.push(disabled);
            } else if payload.len() >= LARGE {
                out.push(disabled | PATCH);
                patch::make(payload, &part.payload, out);
            } else {
                out.push(disabled | VALUE);
                out.counted(&part.payload);
            }
        }
        out.push(0);
        out.len() > start + 1
    }

    /// Adds what a part refers to, or takes it away.
    fn count(&mut self, slot: u32, part: &Sent, add: bool) {
        for entity in part
            .entities
            .iter()
            .filter(|entity: &&Entity| slot != WORLD && !entity.is_placeholder())
        {
            let entry: (u32, u32, Key) = (entity.index(), slot, part.key);
            _ = if add { self.referrers.insert(entry) } else { self.referrers.remove(&entry) };
        }
        for id in &part.blobs {
            let count: &mut usize = self.blobs.entry(*id).or_default();
            *count = if add { *count + 1 } else { *count - 1 };
            if *count == 0 {
                self.blobs.remove(id);
            }
        }
    }
}
