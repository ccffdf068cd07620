//! Structural changes and lookups, on entities with three whole components. The work runs once.

use std::hint::black_box;

use glam::Vec3;
use harrow_ecs::Cursor;
use harrow_ecs::prelude::*;

use super::plain::{Life, Position, Velocity};
use super::{ENTITIES, Work, own_layer};

fn bundle(index: usize) -> (Position, Velocity, Life) {
    (Position(Vec3::ZERO), Velocity(Vec3::ONE), Life(index as f32))
}

/// A full world, and its entities in a shuffled order.
fn shuffled() -> (World, Vec<Entity>) {
    let mut world: World = World::new();
    let mut entities: Vec<Entity> = world.spawn_n(ENTITIES, bundle).unwrap();
    fastrand::Rng::with_seed(1).shuffle(&mut entities);
    (world, entities)
}

fn on_each(mut work: impl FnMut(&mut World, Entity) + 'static) -> Work {
    let (mut world, entities): (World, Vec<Entity>) = shuffled();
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

pub fn own_get() -> Work {
    on_each(|world, entity| _ = black_box(own_layer::get::<Life>(world, entity).unwrap().0))
}

pub fn lookup() -> Work {
    let (world, entities): (World, Vec<Entity>) = shuffled();
    Box::new(move || {
        let lives: Lookup<'_, &Life> = world.query_ref().lookup();
        entities.iter().for_each(|entity: &Entity| _ = black_box(lives.get(*entity).unwrap().0));
    })
}

/// Once a world has a reader of changes, each move carries versions along.
pub fn insert_tracked() -> Work {
    let (mut world, entities): (World, Vec<Entity>) = shuffled();
    Cursor::new().advance(&world);
    Box::new(move || {
        entities.iter().for_each(|entity: &Entity| world.insert(*entity, 1_u32).unwrap())
    })
}

pub fn disable() -> Work {
    on_each(|world: &mut World, entity: Entity| world.set_enabled::<Life>(entity, false).unwrap())
}

pub fn command_spawn() -> Work {
    let (mut world, mut buffer): (World, CommandBuffer) = (World::new(), CommandBuffer::new());
    Box::new(move || {
        let mut commands: Commands<'_> = buffer.record().unwrap();
        (0..ENTITIES).for_each(|index: usize| _ = commands.spawn(bundle(index)));
        buffer.play(&mut world).unwrap();
        buffer.clear();
    })
}
