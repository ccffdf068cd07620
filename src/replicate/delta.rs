//! A tick as a viewer reads it: checked and decoded whole, before its world is touched.
//!
//! After its number, a tick has the ids of the entities that are gone, then each entity that is new or has
//! changed with its parts, and then the parts of the world, which are its resources. A part is its key plus
//! one, its flags, and a payload or a patch if the flags say so. A zero ends the parts.

use std::any::TypeId;
use std::collections::{HashMap, HashSet};

use super::NetError;
use super::patch::{self, LARGE};
use super::payload::{resolving, take_id, take_references};
use super::replica::Replica;
use super::synced::{Key, Part, Synced};
use super::tables::{Edit, Moves};
use crate::save::allowance::{repay, spend};
use crate::save::codec::{Change, Give};
use crate::save::error::Problem;
use crate::save::maps::Map;
use crate::save::source::Source;
use crate::save::value::{Node, Reading};
use crate::save::wire::Input;
use crate::storage::ComponentInfo;
use crate::transfer::{Graph, Kind, Side};
use crate::{ComponentId, Entity, Error, StableId, World};

pub(super) const DISABLED: u8 = 1;
pub(super) const VALUE: u8 = 2;
pub(super) const PATCH: u8 = 4;
pub(super) const REMOVED: u8 = 8;

/// About what the lists and maps of a viewer take for an entity of a tick, and for a part.
const ENTITY_BYTES: usize = 320;
const PART_BYTES: usize = 128;

/// The payloads of one entity's or the world's parts that are large enough to be patched.
pub(super) type Large = Vec<(Key, Vec<u8>)>;

struct Raw {
    key: Key,
    flags: u8,
    payload: Option<Vec<u8>>,
}

impl Raw {
    /// If it removes or writes a component.
    fn edit<'a>(
        &'a self,
        world: &'a World,
        synced: &Synced,
    ) -> Option<(&'a ComponentInfo, Edit<'a>)> {
        let Part::Component(id, _) = synced.parts[self.key].1 else { return None };
        let edit = if self.flags & REMOVED != 0 {
            Edit::Remove
        } else {
            Edit::Write(self.payload.as_ref()?)
        };
        Some((world.component_info(id).ok()?, edit))
    }
}

/// The list that one entity is to have.
pub(super) struct Edges {
    pub(super) kind: Kind,
    pub(super) side: Side,
    pub(super) entity: Entity,
    pub(super) others: Vec<Entity>,
}

#[derive(Default)]
pub(super) struct Delta {
    /// They will get the next ids, in order.
    pub(super) new: Vec<StableId>,
    pub(super) gone: Vec<Entity>,
    pub(super) removed: Vec<(Entity, ComponentId)>,
    /// With whether it is enabled, and its value if that has changed.
    pub(super) written: Vec<(Entity, ComponentId, bool, Option<Give>)>,
    pub(super) edges: Vec<Edges>,
    pub(super) resources: Vec<Change>,
}

/// Reads the parts of one entity or of the world, and keeps the large ones.
fn take_parts(
    input: &mut Input<'_>,
    synced: &Synced,
    large: &mut Large,
    room: &mut usize,
) -> Result<Vec<Raw>, NetError> {
    let mut parts: Vec<Raw> = Vec::new();
    while let Some(key) = input.index(synced.parts.len() + 1, "part")?.checked_sub(1) {
        spend(PART_BYTES)?;
        let flags: u8 = input.byte()?;
        let old: Option<Vec<u8>> = match flags & !DISABLED {
            0 => None,
            _ => large
                .extract_if(.., |(other, _): &mut (Key, Vec<u8>)| *other == key)
                .next()
                .map(|(_, old): (Key, Vec<u8>)| old),
        };
        let payload: Option<Vec<u8>> = match (flags & !DISABLED, old) {
            _ if parts.iter().any(|other: &Raw| other.key == key) => {
                return Err(Problem::new("a part is there twice").into());
            }
            (0 | REMOVED, _) => None,
            (VALUE, _) => {
                let payload = input.counted()?;
                spend(payload.len())?;
                Some(payload.to_vec())
            }
            (PATCH, Some(old)) => Some(patch::apply(&old, input, room)?),
            _ => {
                return Err(
                    Problem::new(format_args!("a part can't have the flags {flags} here")).into()
                );
            }
        };
        if let Some(payload) = payload.as_ref().filter(|payload| payload.len() >= LARGE) {
            spend(payload.len())?;
            large.push((key, payload.clone()));
        }
        parts.push(Raw { key, flags, payload });
    }
    Ok(parts)
}

/// What is sent whole takes the place of all that was there: it removes each part that it doesn't have.
fn complete(parts: &mut Vec<Raw>, synced: &Synced, of_world: bool) -> Result<(), Problem> {
    for (key, (_, part)) in synced.parts.iter().enumerate() {
        if matches!(part, Part::Resource(_)) == of_world
            && parts.iter().all(|other: &Raw| other.key != key)
        {
            spend(size_of::<Raw>())?;
            parts.push(Raw { key, flags: REMOVED, payload: None });
        }
    }
    Ok(())
}

impl Delta {
    /// The `first` tick of a connection has all that the viewer is to have. After an error the replica's large
    /// parts are of no more use, and its entities may include some that never came.
    pub(super) fn read(
        mut input: Input<'_>,
        first: bool,
        world: &World,
        synced: &Synced,
        replica: &mut Replica,
        mut room: usize,
    ) -> Result<Delta, NetError> {
        let take_gone =
            |input: &mut Input<'_>| spend(4 * size_of::<StableId>()).and_then(|()| take_id(input));
        let mut gone: HashSet<StableId> = input.list("entities", take_gone)?.into_iter().collect();
        if first {
            gone.extend(replica.entities.keys());
            replica.resources.clear();
        }
        let mut delta: Delta = Delta::default();
        let mut listed: HashSet<StableId> = HashSet::new();
        let mut entities: Vec<(StableId, Vec<Raw>)> = Vec::new();
        for _ in 0..input.count(18, "entities")? {
            spend(ENTITY_BYTES)?;
            let (id, is_new): (StableId, bool) = (take_id(&mut input)?, input.byte()? != 0);
            if !listed.insert(id)
                || !is_new && (!replica.entities.contains_key(&id) || gone.contains(&id))
            {
                return Err(Problem::new(format_args!(
                    "the entity {id} is there twice, or was never sent"
                ))
                .into());
            }
            let large: &mut Large = replica.entities.entry(id).or_default();
            if is_new {
                gone.remove(&id);
                large.clear();
            }
            let mut parts: Vec<Raw> = take_parts(&mut input, synced, large, &mut room)?;
            match (is_new, world.find_stable_id(id)) {
                (true, None) => delta.new.push(id),
                (true, Some(_)) => complete(&mut parts, synced, false)?,
                (false, _) => {}
            }
            entities.push((id, parts));
        }
        let mut resources: Vec<Raw> =
            take_parts(&mut input, synced, &mut replica.resources, &mut room)?;
        if first {
            complete(&mut resources, synced, true)?;
        }
        input.end()?;

        let next: Vec<Entity> = world
            .next_ids(delta.new.len())
            .map_err(|error: Error| NetError::Failed(error.to_string()))?;
        let coming: HashMap<StableId, Entity> = delta.new.iter().copied().zip(next).collect();
        let is_ours = |id: &StableId| replica.entities.contains_key(id);
        let find = |id: StableId| {
            coming
                .get(&id)
                .copied()
                .or_else(|| world.find_stable_id(id))
                .filter(|_: &Entity| is_ours(&id) && !gone.contains(&id))
        };
        let mut moves = Moves::default();
        for (id, parts) in entities {
            // One that the viewer has despawned itself stays gone.
            let Some(entity) = find(id) else { continue };
            moves.pay(world, entity, parts.iter().filter_map(|part| part.edit(world, synced)))?;
            for part in parts {
                let name: &str = &synced.parts[part.key].0;
                delta
                    .add_part(Some(entity), part, world, synced, &find)
                    .map_err(|problem: Problem| problem.inside(name))?;
            }
        }
        for part in resources {
            let name: &str = &synced.parts[part.key].0;
            delta
                .add_part(None, part, world, synced, &find)
                .map_err(|problem: Problem| problem.inside(name))?;
        }
        delta.gone = gone
            .iter()
            .filter(|id: &&StableId| is_ours(id))
            .filter_map(|id: &StableId| world.find_stable_id(*id))
            .collect();
        delta.gone.sort_unstable();
        delta.check_edges(world, &|entity: Entity| {
            world.stable_id(entity).is_some_and(|id: StableId| is_ours(&id))
        })?;
        delta.check_pairs(world)?;
        gone.iter().for_each(|id: &StableId| _ = replica.entities.remove(id));
        Ok(delta)
    }

    fn add_part(
        &mut self,
        entity: Option<Entity>,
        Raw { key, flags, payload }: Raw,
        world: &World,
        synced: &Synced,
        find: &dyn Fn(StableId) -> Option<Entity>,
    ) -> Result<(), Problem> {
        let mut input: Input<'_> = Input(payload.as_deref().unwrap_or(&[0]));
        let mut others: Vec<Entity> = take_references(&mut input, find)?;
        let source: Source<'_> = Source { reading: &Reading::default(), migration: None };
        match (&synced.parts[key].1, entity, flags & REMOVED != 0, payload.is_some()) {
            (Part::Component(id, _), Some(entity), true, _) => self.removed.push((entity, *id)),
            (Part::Component(id, codec), Some(entity), false, has_value) => {
                if has_value {
                    // Once while it waits, and once in its table.
                    spend(2 * world.component_info(*id).map_err(Problem::new)?.size())?;
                }
                let value: Option<Give> = has_value
                    .then(|| resolving(others, || codec.decode(input, source)))
                    .transpose()?;
                self.written.push((entity, *id, flags & DISABLED == 0, value));
            }
            (Part::Edges(kind, side), Some(entity), true, _)
            | (Part::Edges(kind, side), Some(entity), _, true) => {
                others.retain(|other: &Entity| *other != Entity::DANGLING);
                spend(others.capacity() * size_of::<Entity>())?;
                self.edges.push(Edges { kind: *kind, side: *side, entity, others });
            }
            (Part::Resource(codec), None, true, _) => {
                self.resources.push(codec.read(None, source)?)
            }
            (Part::Resource(codec), None, _, true) => {
                let node: Node = Node::take(&mut input)?;
                self.resources.push(resolving(others, || codec.read(Some(&node), source))?);
            }
            _ => return Err(Problem::new("such a part can't be here")),
        }
        repay();
        Ok(())
    }

    /// Checks that every new list of targets obeys its rules, with the edges that stay. `is_replicated` tells the
    /// host's entities from the viewer's own.
    fn check_edges(
        &self,
        world: &World,
        is_replicated: &dyn Fn(Entity) -> bool,
    ) -> Result<(), Problem> {
        let lists = || self.edges.iter().filter(|edges: &&Edges| edges.side == Side::Targets);
        let parent =
            |edges: &Edges| ((edges.kind.id(), edges.entity), edges.others.first().copied());
        let parents: Map<(TypeId, Entity), Option<Entity>> =
            lists().filter(|edges: &&Edges| edges.kind.is_tree()).map(parent).collect();
        // The last climb that came to each entity. An earlier one found no cycle above it.
        let mut climbs: Map<(TypeId, Entity), usize> = Map::default();
        for (climb, Edges { kind, entity, others, .. }) in lists().enumerate() {
            let broken = |what: &str| Err(Problem::new(what).inside(short_name(*kind)));
            if kind.has_one_target() && others.len() > 1
                || kind.is_symmetric() && others.contains(entity)
            {
                return broken("an entity has targets that the relation doesn't allow");
            }
            let graph: Graph<'_> = Graph::of(world, *kind);
            let old = |entity: Entity| graph.neighbours(entity, Side::Targets).next();
            let mut next: Option<Entity> = kind.is_tree().then_some(*entity);
            while let Some(entity) = next {
                match climbs.insert((kind.id(), entity), climb) {
                    Some(last) if last == climb => return broken("the edges close a cycle"),
                    Some(_) => break,
                    None => {
                        next = match parents.get(&(kind.id(), entity)) {
                            Some(Some(parent)) => Some(*parent),
                            // An empty list leaves a parent that is the viewer's own.
                            Some(None) => old(entity).filter(|old: &Entity| !is_replicated(*old)),
                            None => old(entity),
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Checks that the two ends of each pair agree, so that no new edge pushes out another unheard.
    fn check_pairs(&self, world: &World) -> Result<(), Problem> {
        let lists = self
            .edges
            .iter()
            .filter(|edges: &&Edges| edges.kind.is_symmetric() && edges.kind.has_one_target());
        let partner =
            |edges: &Edges| ((edges.kind.id(), edges.entity), edges.others.first().copied());
        let mut partners: Map<(TypeId, Entity), Option<Entity>> =
            lists.clone().map(partner).collect();
        for Edges { kind, entity, others, .. } in lists {
            let Some(&other) = others.first() else { continue };
            let old: Option<Entity> =
                Graph::of(world, *kind).neighbours(other, Side::Targets).next();
            if *partners.entry((kind.id(), other)).or_insert(old.or(Some(*entity))) != Some(*entity)
            {
                return Err(Problem::new("the ends of a pair disagree").inside(short_name(*kind)));
            }
        }
        Ok(())
    }
}

/// Its name without the modules.
fn short_name(kind: Kind) -> String {
    let paths = kind.name().split_inclusive(['<', '>', ',', ' ']);
    paths.filter_map(|path| path.rsplit("::").next()).collect()
}
