//! A hierarchy of transforms with fan-out 10, whose nodes are numbered level by level.

use glam::{Quat, Vec3};
use harrow_ecs::prelude::*;

const FAN_OUT: usize = 10;

/// Of any node but the root, which is 0.
pub fn parent_of(node: usize) -> usize {
    (node - 1) / FAN_OUT
}

/// Entities with transforms, and no parents yet.
pub fn spawn(world: &mut World, count: usize) -> Vec<Entity> {
    let node = |index: usize| -> (Transform, WorldTransform) {
        let local: Transform = Transform {
            translation: Vec3::new(1.0, (index % FAN_OUT) as f32, 0.5),
            rotation: Quat::from_rotation_y(index as f32),
            scale: Vec3::new(0.9, 1.1, -1.0),
        };
        (local, WorldTransform::default())
    };
    world.spawn_n(count, node).unwrap()
}

pub fn link(world: &mut World, nodes: &[Entity]) {
    for node in 1..nodes.len() {
        world.set_parent(nodes[node], nodes[parent_of(node)]).unwrap();
    }
}

/// A whole tree, whose world transforms are up to date.
pub fn grown(count: usize, config: Config) -> (World, Vec<Entity>) {
    let mut world: World = World::with_config(config).unwrap();
    let nodes: Vec<Entity> = spawn(&mut world, count);
    link(&mut world, &nodes);
    world.propagate_transforms();
    (world, nodes)
}

/// `count` children, each with its parent, which has `siblings` of them.
pub fn families(world: &mut World, count: usize, siblings: usize) -> Vec<(Entity, Entity)> {
    let parents: Vec<Entity> = spawn(world, count / siblings);
    let children: Vec<Entity> = spawn(world, count);
    let adopt = |index: usize| -> (Entity, Entity) {
        let (child, parent): (Entity, Entity) = (children[index], parents[index / siblings]);
        world.set_parent(child, parent).unwrap();
        (child, parent)
    };
    (0..count).map(adopt).collect()
}
