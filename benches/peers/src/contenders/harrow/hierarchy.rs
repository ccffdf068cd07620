//! The rows on a tree of entities, on one thread.

use glam::Vec3;
use harrow_ecs::prelude::*;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::Position;
use crate::scenes::Tree;

fn link(world: &mut World, tree: &Tree, ids: &[Entity]) {
    for (child, parent) in tree.edges(ids) {
        world.set_parent(child, parent).expect("a tree has no cycle");
    }
}

fn spawn_nodes(tree: &Tree) -> (World, Vec<Entity>) {
    let mut world: World = World::new();
    let ids: Vec<Entity> =
        world.spawn_batch(tree.positions.iter().copied()).expect("the nodes fit in memory");
    (world, ids)
}

pub fn set_parent(tree: &Tree, clock: &mut Clock) -> Checksum {
    let (mut world, ids): (World, Vec<Entity>) = spawn_nodes(tree);
    clock.once(|| link(&mut world, tree, &ids));

    let position = |node: Entity| -> Vec3 { world.get::<Position>(node).expect("it has one").0 };
    let mut checksum: Checksum = Checksum::default();
    for &parent in &ids {
        for child in world.hierarchy().children(parent) {
            checksum.add_edge(position(child), position(parent));
        }
    }
    checksum
}

fn time_walk(tree: &Tree, clock: &mut Clock, walk: impl Fn(&World, Entity) -> u64) -> Checksum {
    let (mut world, ids): (World, Vec<Entity>) = spawn_nodes(tree);
    link(&mut world, tree, &ids);
    let mut total: u64 = 0;
    clock.repeat(|_: u64| total += tree.renumber(walk(&world, ids[0]), ids[0].index().into()));
    Checksum::of(total)
}

fn number((node, _): (Entity, usize)) -> u64 {
    node.index().into()
}

pub fn walk_depth_first(tree: &Tree, clock: &mut Clock) -> Checksum {
    time_walk(tree, clock, |world: &World, root: Entity| {
        world.hierarchy().descendants(root).map(number).sum()
    })
}

pub fn walk_breadth_first(tree: &Tree, clock: &mut Clock) -> Checksum {
    time_walk(tree, clock, |world: &World, root: Entity| {
        world.hierarchy().breadth_first(root).map(number).sum()
    })
}

pub fn propagate(tree: &Tree, clock: &mut Clock) -> Checksum {
    let mut world: World =
        World::with_config(Config::new().threads(1)).expect("one thread is allowed");
    let nodes = tree.locals.iter().map(|local: &Transform| (*local, WorldTransform::default()));
    let ids: Vec<Entity> = world.spawn_batch(nodes).expect("the nodes fit in memory");
    link(&mut world, tree, &ids);
    clock.repeat(|tick: u64| {
        world.get_mut::<Transform>(ids[0]).expect("it has one").translation = Tree::root_at(tick);
        world.propagate_transforms();
    });

    let mut checksum: Checksum = Checksum::default();
    for placed in world.query_ref::<&WorldTransform>() {
        checksum.add_affine(placed.0.to_cols_array());
    }
    checksum
}
