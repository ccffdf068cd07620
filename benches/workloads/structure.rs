//! Structural changes and lookups, on entities with three whole components. The work runs once.

use std::hint::black_box;

use glam::Vec3;
use harrow_ecs::prelude::*;

use super::plain::{Life, Position, Velocity};
use super::{ENTITIES, Work};

fn bundle(index: usize) -> (Position, Velocity, Life) {
    (Position(Vec3::ZERO), Velocity(Vec3::ONE), Life(index as f32))
}

/// Work on each entity of a full world, in a shuffled order.
fn on_each(mut work: impl FnMut(&mut World, Entity) + 'static) -> Work {
    let mut world: World = World::new();
    let mut entities: Vec<Entity> = world.spawn_n(ENTITIES, bundle).unwrap();
    fastrand::Rng::with_seed(1).shuffle(&mut entities);
    Box::new(move || entities.iter().for_each(|entity: &Entity| work(&mut world, *entity)))
}

pub fn spawn() -> Work {
    let mut world: World = World::new();
    Box::new(move || (0..ENTITIES).for_each(|index: usize| _ = world.spawn(bundle(index))))
}

pub fn spawn_batch() -> Work {
    let mut world: World = World::new();
    Box::new(move || _ = world.spawn_n(ENTITIES, bundle).unwrap())
}

pub fn despawn() -> Work {
    on_each(|world: &mut World, entity: Entity| world.despawn(entity).unwrap())
}

pub fn insert() -> Work {
    on_each(|world: &mut World, entity: Entity| world.insert(entity, 1_u32).unwrap())
}

pub fn remove() -> Work {
    on_each(|world: &mut World, entity: Entity| _ = world.remove::<Life>(entity).unwrap())
}

pub fn get() -> Work {
    on_each(|world: &mut World, entity: Entity| _ = black_box(world.get::<Life>(entity).unwrap().0))
}
