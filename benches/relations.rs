//! What changes to a hierarchy cost as it grows, and what propagation saves when little has moved.
//! Every turn checks its result. `HARROW_SIMD` picks the level.
//!
//! ```sh
//! cargo bench --bench relations            # both
//! cargo bench --bench relations -- ratios  # no benchmark has this name, which leaves the ratios
//! ```

mod race;
#[path = "workloads/tree.rs"]
mod tree;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use fastrand::Rng;
use glam::{Affine3, Vec3};
use harrow_ecs::prelude::*;

use race::{Way, race, time};

const NODES: usize = 100_000;
/// The children that a turn detaches.
const DETACHED: usize = 1_000;
/// The nodes that a turn checks, besides some that it moved.
const CHECKED: usize = 32;

/// Detaches random children, and attaches each again before the next. The worlds have as many
/// children whatever the size of a family, so they miss the caches alike.
fn among_siblings(name: &str, siblings: usize) -> Way {
    let mut world: World = World::new();
    let edges: Vec<(Entity, Entity)> = tree::families(&mut world, NODES, siblings);
    let mut rng: Rng = Rng::with_seed(1);
    Way::new(name, move || {
        let picks: [(Entity, Entity); DETACHED] =
            std::array::from_fn(|_: usize| edges[rng.usize(..NODES)]);
        let taken: Duration = time(|| {
            for &(child, parent) in &picks {
                assert_eq!(world.clear_parent(child).unwrap(), Some(parent));
                world.set_parent(child, parent).unwrap();
            }
        });
        let (child, parent): (Entity, Entity) = picks[DETACHED - 1];
        assert_eq!(world.hierarchy().children(parent).nth(siblings - 1), Some(child));
        taken
    })
}

/// Writes transforms, and returns the nodes that it would like to have checked.
type Motion = fn(&mut World, &[Entity], &mut Rng) -> Vec<Entity>;

fn shift(world: &mut World, node: Entity, rng: &mut Rng) {
    world.get_mut::<Transform>(node).unwrap().translation.x = rng.f32();
}

fn move_root(world: &mut World, nodes: &[Entity], rng: &mut Rng) -> Vec<Entity> {
    shift(world, nodes[0], rng);
    vec![nodes[0]]
}

#[kernel]
fn shift_to(local: &mut Transform, #[uniform] x: f32) {
    local.translation.x = F32::splat(x);
}

fn move_all(world: &mut World, _: &[Entity], rng: &mut Rng) -> Vec<Entity> {
    world.run(shift_to(rng.f32()));
    Vec::new()
}

fn move_some_leaves(world: &mut World, nodes: &[Entity], rng: &mut Rng) -> Vec<Entity> {
    let leaves: &[Entity] = &nodes[tree::parent_of(NODES - 1) + 1..];
    let mut moved: Vec<Entity> = Vec::new();
    while moved.len() < leaves.len() / 100 {
        let leaf: Entity = leaves[rng.usize(..leaves.len())];
        if !moved.contains(&leaf) {
            shift(world, leaf, rng);
            moved.push(leaf);
        }
    }
    moved.truncate(CHECKED);
    moved
}

fn move_nothing(_: &mut World, _: &[Entity], _: &mut Rng) -> Vec<Entity> {
    Vec::new()
}

/// Whether a node is where the transforms of it and its ancestors put it.
fn is_in_place(world: &World, node: Entity) -> bool {
    let lift = |point: Vec3, node: Entity| -> Vec3 {
        let Transform { translation, rotation, scale }: Transform =
            *world.get::<Transform>(node).unwrap();
        translation + rotation * (scale * point)
    };
    let expected: Vec3 = world.hierarchy().ancestors(node).fold(lift(Vec3::ONE, node), lift);
    let placed: Affine3 = world.get::<WorldTransform>(node).unwrap().0;
    placed.transform_point3(Vec3::ONE).abs_diff_eq(expected, 1e-3)
}

/// Times the propagation after a motion, and not the motion.
fn after(name: &str, motion: Motion, threads: usize) -> Way {
    let (mut world, nodes): (World, Vec<Entity>) =
        tree::grown(NODES, Config::new().threads(threads));
    let mut rng: Rng = Rng::with_seed(2);
    Way::new(name, move || {
        let mut watched: Vec<Entity> = motion(&mut world, &nodes, &mut rng);
        let taken: Duration = time(|| world.propagate_transforms());
        watched.extend((0..CHECKED).map(|_: usize| nodes[rng.usize(..NODES)]));
        assert!(watched.iter().all(|node: &Entity| is_in_place(&world, *node)));
        taken
    })
}

fn propagate() -> [Way; 5] {
    [
        after("root_moved", move_root, 1),
        after("all_written", move_all, 1),
        after("1_percent", move_some_leaves, 1),
        after("unchanged", move_nothing, 1),
        after("2_threads", move_root, 2),
    ]
}

#[derive(Clone, Copy)]
enum Start {
    /// Each new child is a leaf, below a parent with ever more ancestors.
    Root,
    /// Each new parent is a root, above a child with ever more descendants.
    Leaf,
}

/// Links new entities into one chain. In linear time, ten times the length takes ten times as long.
fn chain(name: &str, length: usize, start: Start) -> Way {
    Way::new(name, move || {
        let mut world: World = World::new();
        let nodes: Vec<Entity> = tree::spawn(&mut world, length);
        let link = |pair: &[Entity]| world.set_parent(pair[1], pair[0]).unwrap();
        let taken: Duration = time(|| match start {
            Start::Root => nodes.windows(2).for_each(link),
            Start::Leaf => nodes.windows(2).rev().for_each(link),
        });
        assert_eq!(world.hierarchy().ancestors(nodes[length - 1]).count(), length - 1);
        taken
    })
}

fn chains(start: Start) -> [Way; 2] {
    [chain("10k", 10_000, start), chain("100k", 100_000, start)]
}

fn races(criterion: &mut Criterion) {
    race(
        criterion,
        "detach",
        &mut [among_siblings("among_10", 10), among_siblings("among_100k", NODES)],
    );
    race(criterion, "propagate", &mut propagate());
    race(criterion, "chain/from_root", &mut chains(Start::Root));
    race(criterion, "chain/from_leaf", &mut chains(Start::Leaf));
}

criterion_group!(benches, races);
criterion_main!(benches);
