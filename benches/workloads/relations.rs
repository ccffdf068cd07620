//! Changes to the hierarchy, a walk of it, and the propagation of transforms. The work runs once.

use std::hint::black_box;

use harrow_ecs::kernels::Level;
use harrow_ecs::prelude::*;

use super::{ENTITIES, Work, tree};

pub fn set_parent() -> Work {
    let mut world: World = World::new();
    let nodes: Vec<Entity> = tree::spawn(&mut world, ENTITIES);
    Box::new(move || tree::link(&mut world, &nodes))
}

/// Detaches every child, in a shuffled order.
fn clear_parent(siblings: usize) -> Work {
    let mut world: World = World::new();
    let mut edges: Vec<(Entity, Entity)> = tree::families(&mut world, ENTITIES, siblings);
    fastrand::Rng::with_seed(1).shuffle(&mut edges);
    Box::new(move || {
        for &(child, parent) in &edges {
            assert_eq!(world.clear_parent(child).unwrap(), Some(parent));
        }
    })
}

pub fn clear_parent_of_10() -> Work {
    clear_parent(10)
}

pub fn clear_parent_of_10k() -> Work {
    clear_parent(ENTITIES)
}

pub fn descendants() -> Work {
    let (world, nodes): (World, Vec<Entity>) = tree::grown(ENTITIES, Config::new().threads(1));
    Box::new(move || {
        let walk = world.hierarchy().descendants(nodes[0]);
        black_box(walk.map(|(node, _): (Entity, usize)| node.index()).sum::<u32>());
    })
}

/// The root moves, so every node is recomputed.
pub fn propagate(level: Level) -> Work {
    let (mut world, nodes): (World, Vec<Entity>) =
        tree::grown(ENTITIES, Config::new().threads(1).level(level));
    Box::new(move || {
        world.get_mut::<Transform>(nodes[0]).unwrap().translation.x += 1.0;
        world.propagate_transforms();
    })
}
