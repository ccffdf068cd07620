//! Every way to read edges, compared with the naive graph.

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::shape::{ManyTargets, Tree};
use harrow_ecs::relation::{Link, Relation};

use crate::kinds::{CHILD_OF, KINDS, LINK, LOOSE_MANY, LOOSE_TREE, Loose};
use crate::naive::Naive;

/// The live entities, and some dead ones whose slots may be theirs now.
fn probes(naive: &Naive) -> Vec<Entity> {
    naive.nodes.keys().chain(naive.dead.iter().rev().take(8)).copied().collect()
}

pub fn compare_lists(world: &World, naive: &Naive) {
    assert_eq!(world.len(), naive.nodes.len());
    for entity in probes(naive) {
        assert_eq!(world.contains(entity), naive.nodes.contains_key(&entity));
        for (index, kind) in KINDS.iter().enumerate() {
            let (targets, sources) = ((kind.targets)(world, entity), (kind.sources)(world, entity));
            assert_eq!(targets, naive.targets(index, entity), "{entity} in {}", (kind.name)());
            assert_eq!(sources, naive.sources(index, entity), "{entity} in {}", (kind.name)());
            assert!(targets.iter().chain(&sources).all(|other| world.contains(*other)));
        }
    }
}

pub fn compare_walks(world: &mut World, naive: &Naive, rng: &mut Rng) {
    let probes = probes(naive);
    let Some(&entity) = rng.choice(&probes) else { return };
    for (index, kind) in KINDS.iter().enumerate() {
        for &other in &probes {
            assert_eq!(
                (kind.contains)(world, entity, other),
                naive.targets(index, entity).contains(&other)
            );
            assert_eq!(
                (kind.contains)(world, other, entity),
                naive.targets(index, other).contains(&entity)
            );
        }
    }
    compare_neighbours::<Link>(world, naive, LINK, entity);
    compare_neighbours::<Loose<ManyTargets>>(world, naive, LOOSE_MANY, entity);
    let root = |kind| naive.ancestors(kind, entity).pop().unwrap_or(entity);
    for (child_of, loose) in [(entity, entity), (root(CHILD_OF), root(LOOSE_TREE))] {
        compare_tree::<ChildOf>(world, naive, CHILD_OF, child_of, rng.u32(..6));
        compare_tree::<Loose<Tree>>(world, naive, LOOSE_TREE, loose, rng.u32(..6));
    }
}

fn matches(world: &World, entity: Entity) -> bool {
    world.is_enabled::<u32>(entity) == Ok(true)
}

fn matching(world: &World, entities: &[Entity]) -> Vec<Entity> {
    entities.iter().copied().filter(|entity| matches(world, *entity)).collect()
}

fn compare_neighbours<R: Relation>(world: &mut World, naive: &Naive, kind: usize, entity: Entity) {
    let targets = matching(world, naive.targets(kind, entity));
    let sources = matching(world, naive.sources(kind, entity));
    let mut lookup = world.query::<(Entity, &mut u32)>().lookup();
    assert!(lookup.relations::<R>().targets(entity).map(|(id, _)| id).eq(targets));
    assert!(lookup.relations::<R>().sources(entity).map(|(id, _)| id).eq(sources));
}

/// Runs a walk to its end, and prunes it at each item that passes a test.
macro_rules! pruning {
    ($walk:expr, $id:expr, $pruned:expr) => {{
        let (mut walk, mut seen) = ($walk, Vec::new());
        while let Some((item, depth)) = walk.next() {
            let entity = $id(item);
            seen.push((entity, depth));
            if $pruned(entity) {
                walk.prune();
            }
        }
        seen
    }};
}

fn by_depth(mut walk: Vec<(Entity, usize)>) -> Vec<(Entity, usize)> {
    walk.sort_by_key(|(_, depth)| *depth);
    walk
}

fn compare_tree<R: Relation<Shape = Tree>>(
    world: &mut World,
    naive: &Naive,
    kind: usize,
    top: Entity,
    cut: u32,
) {
    let is_root =
        |id: &Entity| naive.targets(kind, *id).is_empty() && !naive.sources(kind, *id).is_empty();
    let mut roots: Vec<_> = naive.nodes.keys().copied().filter(is_root).collect();
    roots.sort_by_key(|root| root.index());
    let ancestors = naive.ancestors(kind, top);
    let pruned = |entity: Entity| entity.index() % 4 == cut;

    let tree = world.relations::<R>();
    assert_eq!(tree.parent(top), ancestors.first().copied());
    assert_eq!(Vec::from_iter(tree.children(top)), naive.sources(kind, top));
    assert_eq!(Vec::from_iter(tree.ancestors(top)), ancestors);
    assert_eq!(Vec::from_iter(tree.roots()), roots);
    let below = naive.descendants(kind, top, &pruned);
    assert_eq!(pruning!(tree.descendants(top), |id| id, pruned), below);
    assert_eq!(pruning!(tree.breadth_first(top), |id| id, pruned), by_depth(below));

    // A walk goes on below an entity that doesn't match, and can't be pruned there.
    let tree = || world.query_ref::<(Entity, &u32)>().relations::<R>();
    let parent = ancestors.first().copied().filter(|parent| matches(world, *parent));
    assert_eq!(tree().parent(top).map(|(id, _)| id), parent);
    assert!(tree().ancestors(top).map(|(id, _)| id).eq(matching(world, &ancestors)));
    assert!(tree().roots().map(|(id, _)| id).eq(matching(world, &roots)));
    let mut below = naive.descendants(kind, top, &|id| pruned(id) && matches(world, id));
    below.retain(|(id, _)| matches(world, *id));
    assert_eq!(pruning!(tree().descendants(top), |(id, _)| id, pruned), below);
    assert_eq!(pruning!(tree().breadth_first(top), |(id, _)| id, pruned), by_depth(below));

    // One walk adds the depths, with all its items in hand, and the other takes them off again.
    let values = |world: &World| {
        Vec::from_iter(naive.nodes.keys().map(|id| *world.get::<u32>(*id).unwrap()))
    };
    let (before, below) = (values(world), naive.descendants(kind, top, &|_| false));
    let gain = |id| {
        below
            .iter()
            .find(|(other, _)| *other == id && matches(world, id))
            .map_or(0, |(_, depth)| *depth)
    };
    let raised: Vec<_> =
        naive.nodes.keys().zip(&before).map(|(id, value)| value + gain(*id) as u32).collect();
    let items: Vec<_> = world.query::<&mut u32>().relations::<R>().descendants(top).collect();
    items.into_iter().for_each(|(mut value, depth)| *value += depth as u32);
    assert_eq!(values(world), raised);
    for (mut value, depth) in world.query::<&mut u32>().relations::<R>().breadth_first(top) {
        *value -= depth as u32;
    }
    assert_eq!(values(world), before);
}

#[test]
fn a_walk_that_is_folded_from_any_point_gives_what_its_steps_would() {
    let (mut world, mut random) = (World::new(), fastrand::Rng::with_seed(1));
    let ids = world.spawn_n(60, |_| ()).unwrap();
    (1..60).for_each(|node| world.set_parent(ids[node], ids[random.usize(..node)]).unwrap());
    for (taken, prunes) in (0..62).flat_map(|taken| [(taken, false), (taken, true)]) {
        let started = || {
            let mut walk = world.hierarchy().breadth_first(ids[0]);
            (0..taken).for_each(|_| _ = walk.next());
            if prunes {
                walk.prune();
            }
            walk
        };
        let (mut stepped, mut folded) = (started(), Vec::new());
        started().for_each(|item| folded.push(item));
        assert_eq!(folded, Vec::from_iter(std::iter::from_fn(|| stepped.next())));
    }
}
