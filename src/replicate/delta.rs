//! What a tick does to a viewer's world: checked and decoded whole, before that is touched.

use std::any::TypeId;
use std::collections::HashMap;

use super::NetError;
use super::held::{Entry, Held, News, Touch};
use super::payload::resolving;
use super::slots::WORLD;
use super::synced::{Key, Part, Synced};
use super::tables::{Edit, Moves};
use crate::save::allowance::{repay, spend};
use crate::save::codec::{Change, Give};
use crate::save::error::Problem;
use crate::save::maps::Map;
use crate::save::source::Source;
use crate::save::value::{Node, Reading};
use crate::save::wire::Input;
use crate::transfer::{Graph, Kind, Side};
use crate::{ComponentId, Entity, StableId, World};

/// The targets that one entity is to have, or the last of its sources.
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

impl Delta {
    pub(super) fn new(
        held: &Held,
        news: &mut News,
        world: &World,
        synced: &Synced,
    ) -> Result<Delta, NetError> {
        let (mut delta, entry) = (Delta::default(), |handle| {
            held.entry(handle).expect("a tick touches only what is there")
        });
        for handle in news.whole.iter().copied() {
            let own = entry(handle);
            let keys: Vec<Key> = match (handle, world.find_stable_id(own.id)) {
                (WORLD, _) => synced.resources.clone(),
                // It takes the place of all that was there, so each part that it lacks is removed.
                (_, Some(_)) => synced
                    .components
                    .iter()
                    .copied()
                    .chain(synced.lists.iter().map(|it| it.key))
                    .collect(),
                (_, None) => {
                    delta.new.push(own.id);
                    own.values
                        .iter()
                        .map(|it| it.key)
                        .chain(own.lists.iter().map(|it| it.0))
                        .collect()
                }
            };
            spend(keys.len() * size_of::<(u32, Key, Touch)>())?;
            news.touched.extend(keys.into_iter().map(|key| (handle, key, Touch::From(0))));
        }
        news.touched.sort();
        news.touched.dedup_by_key(|it| (it.0, it.1));

        let next =
            world.next_ids(delta.new.len()).map_err(|error| NetError::Failed(error.to_string()))?;
        let coming: HashMap<StableId, Entity> = delta.new.iter().copied().zip(next).collect();
        let place = |id: StableId| coming.get(&id).copied().or_else(|| world.find_stable_id(id));
        let find = |id: StableId| place(id).filter(|_| held.ids.get(&id) == Some(&true));
        let mut moves = Moves::default();
        for parts in news.touched.chunk_by(|a, b| a.0 == b.0) {
            let own = entry(parts[0].0);
            let entity = (parts[0].0 != WORLD).then(|| place(own.id));
            let edit = |&(_, key, touch): &(_, Key, Touch)| {
                let (Part::Component(id, _), Touch::From(_)) = (&synced.parts[key].1, touch) else {
                    return None;
                };
                Some((
                    world.component_info(*id).ok()?,
                    own.value(key).map_or(Edit::Remove, |it| Edit::Write(&it.bytes)),
                ))
            };
            match entity {
                Some(Some(entity)) => moves.pay(world, entity, parts.iter().filter_map(edit))?,
                // One that the viewer has despawned itself stays gone.
                Some(None) => continue,
                None => {}
            }
            for &(_, key, touch) in parts {
                let outcome = delta.add_part(
                    (entity.flatten(), own, key, touch),
                    (world, synced, held),
                    &find,
                );
                outcome.map_err(|problem| problem.inside(&synced.parts[key].0))?;
            }
        }
        delta.gone = news.gone.iter().filter_map(|id| world.find_stable_id(*id)).collect();
        delta.gone.sort_unstable();
        delta.gone.dedup();
        delta.check_edges(world, &|entity| {
            world.stable_id(entity).is_some_and(|id| held.ids.contains_key(&id))
        })?;
        delta.check_pairs(world)?;
        Ok(delta)
    }

    /// A part of the world has no entity.
    fn add_part(
        &mut self,
        (entity, own, key, touch): (Option<Entity>, &Entry, Key, Touch),
        (world, synced, held): (&World, &Synced, &Held),
        find: &dyn Fn(StableId) -> Option<Entity>,
    ) -> Result<(), Problem> {
        let (value, source) =
            (own.value(key), Source { reading: &Reading::default(), migration: None });
        let references = value.iter().flat_map(|it| &it.references);
        let others =
            Vec::from_iter(references.map(|id| id.and_then(find).unwrap_or(Entity::DANGLING)));
        match (&synced.parts[key].1, entity, value, touch) {
            (Part::Component(id, _), Some(entity), None, _) => self.removed.push((entity, *id)),
            (Part::Component(id, _), Some(entity), Some(value), Touch::Switched) => {
                self.written.push((entity, *id, value.enabled, None))
            }
            (Part::Component(id, codec), Some(entity), Some(value), _) => {
                // Once while it waits, and once in its table.
                spend(2 * world.component_info(*id).map_err(Problem::new)?.size())?;
                let give = resolving(others, || codec.decode(Input(&value.bytes), source))?;
                self.written.push((entity, *id, value.enabled, Some(give)));
            }
            (Part::Edges(kind, side), Some(entity), _, Touch::From(from)) => {
                let members =
                    own.list(key).iter().skip(if *side == Side::Sources { from } else { 0 });
                let others =
                    Vec::from_iter(members.filter_map(|member| find(held.entry(*member)?.id)));
                spend(others.capacity() * size_of::<Entity>())?;
                if *side == Side::Targets || !others.is_empty() {
                    self.edges.push(Edges { kind: *kind, side: *side, entity, others });
                }
            }
            (Part::Resource(codec), None, None, _) => {
                self.resources.push(codec.read(None, source)?)
            }
            (Part::Resource(codec), None, Some(value), _) => {
                let node = Node::take(&mut Input(&value.bytes))?;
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
