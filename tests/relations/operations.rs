//! The operations of a history: how each is chosen, made, expected and recorded.

use std::any::type_name;
use std::collections::BTreeMap;

use fastrand::Rng;
use harrow_ecs::Error;
use harrow_ecs::command::all;
use harrow_ecs::prelude::*;

use crate::common::Tag;
use crate::kinds::{CHILD_OF, KINDS, Kind, LINK, LOOSE_MANY, LOOSE_TREE, OWNED_BY};
use crate::naive::Naive;

#[derive(Clone, Debug)]
pub enum Operation {
    Spawn(u32),
    Enable(Entity, bool),
    Tag(Entity),
    Relate(usize, Entity, Entity),
    Unrelate(usize, Entity, Entity),
    UnrelateAll(usize, Entity),
    SetParent(Entity, Entity),
    ClearParent(Entity),
    InsertChild(Entity, usize, Entity),
    Reorder(Entity, Vec<Entity>),
    AddInstance(Entity, u32),
    RemoveInstance(Entity, Entity),
    Despawn(Entity),
    DespawnBatch(Vec<Entity>),
    DespawnTagged,
    Clone(Entity, usize),
    Clear,
    Shrink,
}

/// What an operation returned.
#[derive(Debug, PartialEq)]
pub enum Outcome {
    Done,
    Count(usize),
    Parent(Option<Entity>),
    Made(Vec<Entity>),
}

/// Mostly a live entity. The recently dead are those whose slots are likely to be in use again.
fn any(rng: &mut Rng, naive: &Naive) -> Entity {
    let dead = rng.choice(naive.dead.iter().rev().take(20)).filter(|_| rng.u8(..15) == 0);
    dead.or(rng.choice(naive.nodes.keys())).copied().unwrap_or(Entity::DANGLING)
}

impl Operation {
    pub fn random(rng: &mut Rng, naive: &Naive) -> Operation {
        let [a, b, c] = [(); 3].map(|()| any(rng, naive));
        // Many edges that despawn their sources would leave nothing alive for long.
        let kind = match rng.u8(..3) {
            0 => [LOOSE_TREE, LINK, LOOSE_MANY][rng.usize(..3)],
            1 => rng.usize(..7),
            _ => rng.usize(..KINDS.len()),
        };
        let parts = naive.closure(&[a], Kind::makes_parts);
        let target = rng.choice(naive.targets(kind, a)).copied().unwrap_or(b);
        let children = naive.sources(CHILD_OF, a);
        let has_room = naive.nodes.len() < 40;
        match rng.u16(..1000) {
            _ if naive.nodes.len() < 8 => Operation::Spawn(rng.u32(..1000)),
            0..70 if has_room => Operation::Spawn(rng.u32(..1000)),
            70..110 if has_room => Operation::AddInstance(a, rng.u32(..1000)),
            110..160 if has_room && parts.len() < 12 => {
                Operation::Clone(a, [0, 1, 1, 2][rng.usize(..4)])
            }
            0..170 => Operation::Despawn(a),
            170..210 => Operation::Enable(a, rng.bool()),
            210..220 => Operation::Tag(a),
            220..480 => Operation::Relate(kind, a, b),
            // Edges among the parts of one entity are what cloning has to put in order.
            480..620 => Operation::Relate(
                kind,
                parts[rng.usize(..parts.len())],
                parts[rng.usize(..parts.len())],
            ),
            620..670 => Operation::Unrelate(kind, a, target),
            670..690 => Operation::UnrelateAll(kind, a),
            690..780 => Operation::SetParent(a, b),
            780..800 => Operation::ClearParent(a),
            800..890 => {
                let child = rng.choice(children).filter(|_| rng.bool()).copied().unwrap_or(b);
                Operation::InsertChild(a, rng.usize(..children.len() + 2), child)
            }
            890..950 => {
                let mut order = children.to_vec();
                match rng.u8(..8) {
                    0 => order.push(b),
                    1 => order.extend(children.first()),
                    2 => _ = order.pop(),
                    _ => {}
                }
                rng.shuffle(&mut order);
                Operation::Reorder(a, order)
            }
            950..975 => {
                Operation::RemoveInstance(a, *naive.sources(OWNED_BY, a).first().unwrap_or(&b))
            }
            975..980 => Operation::DespawnBatch(vec![a, b, a, c]),
            980..986 => Operation::DespawnTagged,
            986..988 => Operation::Clear,
            _ => Operation::Shrink,
        }
    }

    pub fn make(&self, world: &mut World) -> Result<Outcome, Error> {
        match *self {
            Operation::Spawn(value) => return Ok(Outcome::Made(vec![world.spawn(value)])),
            Operation::Enable(entity, enabled) => world.set_enabled::<u32>(entity, enabled)?,
            Operation::Tag(entity) => world.insert(entity, Tag)?,
            Operation::Relate(kind, source, target) => (KINDS[kind].relate)(world, source, target)?,
            Operation::Unrelate(kind, source, target) => {
                return Ok(Outcome::Count((KINDS[kind].unrelate)(world, source, target)?.into()));
            }
            Operation::UnrelateAll(kind, source) => {
                return (KINDS[kind].unrelate_all)(world, source).map(Outcome::Count);
            }
            Operation::SetParent(child, parent) => world.set_parent(child, parent)?,
            Operation::ClearParent(child) => return world.clear_parent(child).map(Outcome::Parent),
            Operation::InsertChild(parent, index, child) => {
                world.set_parent_at(child, parent, index)?
            }
            Operation::Reorder(parent, ref order) => world.reorder_children(parent, order)?,
            Operation::AddInstance(owner, value) => {
                return Ok(Outcome::Made(vec![world.add_instance(owner, value)?]));
            }
            Operation::RemoveInstance(owner, id) => _ = world.remove_instance::<u32>(owner, id)?,
            Operation::Despawn(entity) => world.despawn(entity)?,
            Operation::DespawnBatch(ref entities) => world.despawn_batch(entities)?,
            Operation::DespawnTagged => return Ok(Outcome::Count(world.query::<&Tag>().despawn())),
            Operation::Clone(prefab, count) => {
                return world.spawn_clones(prefab, count).map(Outcome::Made);
            }
            Operation::Clear => world.clear(),
            Operation::Shrink => world.shrink(),
        }
        Ok(Outcome::Done)
    }

    /// Follows a `world` that has made the operation, and takes from it only the ids of what is new.
    pub fn follow(
        &self,
        naive: &mut Naive,
        world: &World,
        made: &[Entity],
        tagged: &[Entity],
    ) -> Result<Outcome, Error> {
        match *self {
            Operation::Spawn(_) => naive.spawn(made[0]),
            Operation::Enable(entity, _) | Operation::Tag(entity) => naive.alive(&[entity])?,
            Operation::Relate(kind, source, target) => naive.relate(kind, source, target)?,
            Operation::Unrelate(kind, source, target) => {
                return Ok(Outcome::Count(naive.unrelate(kind, source, target)?.into()));
            }
            Operation::UnrelateAll(kind, source) => {
                return naive.unrelate_all(kind, source).map(Outcome::Count);
            }
            Operation::SetParent(child, parent) => naive.relate(CHILD_OF, child, parent)?,
            Operation::ClearParent(child) => {
                let parent = naive.targets(CHILD_OF, child).first().copied();
                return naive.unrelate_all(CHILD_OF, child).map(|_| Outcome::Parent(parent));
            }
            Operation::InsertChild(parent, index, child) => {
                naive.set_parent_at(child, parent, index)?
            }
            Operation::Reorder(parent, ref order) => naive.reorder_children(parent, order)?,
            Operation::AddInstance(owner, _) => {
                naive.alive(&[owner])?;
                naive.spawn(made[0]);
                naive.relate(OWNED_BY, made[0], owner)?;
            }
            Operation::RemoveInstance(owner, id) => {
                naive.alive(&[owner])?;
                if !naive.sources(OWNED_BY, owner).contains(&id) {
                    return Err(Error::NoSuchInstance {
                        owner,
                        id,
                        component: type_name::<u32>().into(),
                    });
                }
                naive.despawn(&[id])?;
            }
            Operation::Despawn(entity) => naive.despawn(&[entity])?,
            Operation::DespawnBatch(ref entities) => naive.despawn(entities)?,
            Operation::DespawnTagged => {
                return naive.despawn(tagged).map(|()| Outcome::Count(tagged.len()));
            }
            Operation::Clone(prefab, count) => {
                naive.alive(&[prefab])?;
                assert_eq!(made.len(), count);
                follow_clones(naive, world, prefab, made);
            }
            Operation::Clear => naive.despawn(&Vec::from_iter(naive.nodes.keys().copied()))?,
            Operation::Shrink => {}
        }
        let spawns =
            matches!(self, Operation::Spawn(_) | Operation::AddInstance(..) | Operation::Clone(..));
        Ok(if spawns { Outcome::Made(made.to_vec()) } else { Outcome::Done })
    }

    pub fn has_command(&self) -> bool {
        use Operation::{Clear, Clone, DespawnBatch, Shrink};
        !matches!(self, DespawnBatch(_) | Clone(_, 0 | 2..) | Clear | Shrink)
    }

    /// Records it with the names that `id` gives, and returns the placeholder of what it spawns.
    pub fn record(&self, commands: &mut Commands, id: impl Fn(Entity) -> Entity) -> Option<Entity> {
        match *self {
            Operation::Spawn(value) => return Some(commands.spawn(value)),
            Operation::Enable(entity, enabled) => commands.set_enabled::<u32>(id(entity), enabled),
            Operation::Tag(entity) => commands.insert(id(entity), Tag),
            Operation::Relate(kind, source, target) => {
                (KINDS[kind].record_relate)(commands, id(source), id(target))
            }
            Operation::Unrelate(kind, source, target) => {
                (KINDS[kind].record_unrelate)(commands, id(source), id(target))
            }
            Operation::UnrelateAll(kind, source) => {
                (KINDS[kind].record_unrelate_all)(commands, id(source))
            }
            Operation::SetParent(child, parent) => commands.set_parent(id(child), id(parent)),
            Operation::ClearParent(child) => commands.clear_parent(id(child)),
            Operation::InsertChild(parent, index, child) => {
                commands.set_parent_at(id(child), id(parent), index)
            }
            Operation::Reorder(parent, ref order) => {
                commands
                    .reorder_children(id(parent), &Vec::from_iter(order.iter().copied().map(&id)));
            }
            Operation::AddInstance(owner, value) => {
                return Some(commands.add_instance(id(owner), value));
            }
            Operation::RemoveInstance(owner, instance) => {
                commands.remove_instance::<u32>(id(owner), id(instance))
            }
            Operation::Despawn(entity) => commands.despawn(id(entity)),
            Operation::DespawnTagged => commands.despawn(all::<With<Tag>>()),
            Operation::Clone(prefab, 1) => return Some(commands.spawn_clone(id(prefab))),
            _ => unreachable!("{self:?} has no command"),
        }
        None
    }
}

fn follow_clones(naive: &mut Naive, world: &World, prefab: Entity, made: &[Entity]) {
    let (old, parts) = (naive.nodes.clone(), naive.closure(&[prefab], Kind::makes_parts));
    for top in made {
        // The clone of a part is at the same place in the same list as the part.
        let (mut clones, mut waiting) = (BTreeMap::new(), vec![(prefab, *top)]);
        while let Some((original, clone)) = waiting.pop() {
            assert_eq!(world.get::<u32>(clone), world.get::<u32>(original));
            assert_eq!(world.is_enabled::<u32>(clone), world.is_enabled::<u32>(original));
            if clones.insert(original, clone).is_none() {
                for (index, kind) in KINDS.iter().enumerate().filter(|(_, kind)| kind.makes_parts())
                {
                    let parts = old[&original].sources[index].iter().copied();
                    waiting.extend(parts.zip((kind.sources)(world, clone)));
                }
            }
        }
        assert_eq!(clones.len(), parts.len());
        naive.add_clone(prefab, &clones);
    }
    // An outside target gains its new sources at the end, in an order that isn't promised.
    for (target, node) in &old {
        for (index, kind) in KINDS.iter().enumerate().filter(|(_, kind)| !kind.is_symmetric()) {
            let real = (kind.sources)(world, *target);
            naive.sources_mut(index, *target)[node.sources[index].len()..]
                .sort_by_key(|source| real.iter().position(|other| other == source));
        }
    }
}
