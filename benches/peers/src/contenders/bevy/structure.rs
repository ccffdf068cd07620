//! The rows that add and remove entities and components, at once or through commands.

use bevy_ecs::prelude::*;
use bevy_ecs::world::CommandQueue;

use super::sum_drops;
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Heat, Life, Position, Velocity};
use crate::scenes::Drops;

pub fn spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    clock.once(|| {
        drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
            world.spawn((position, velocity, life));
        });
    });
    sum_drops(&mut world)
}

pub fn spawn_batch(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    // The iterator spawns as it is dropped.
    clock.once(|| drop(world.spawn_batch(drops.rows())));
    sum_drops(&mut world)
}

pub fn despawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).collect();
    let before: Checksum = sum_drops(&mut world);
    clock.once(|| {
        for &entity in &ids {
            world.despawn(entity);
        }
    });
    before.then(sum_drops(&mut world))
}

/// The storage that bevy's docs advise for a component that often comes and goes.
#[derive(Component, Clone, Copy)]
#[component(storage = "SparseSet")]
pub struct SparseHeat(Heat);

impl From<Heat> for SparseHeat {
    fn from(heat: Heat) -> SparseHeat {
        SparseHeat(heat)
    }
}

impl From<SparseHeat> for Heat {
    fn from(sparse: SparseHeat) -> Heat {
        sparse.0
    }
}

fn sum_heat<H: Component + Copy + Into<Heat>>(world: &mut World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    for (position, &heat) in world.query::<(&Position, &H)>().iter(world) {
        checksum.add_value(position.0, heat.into().0);
    }
    checksum
}

pub fn insert_remove<H: Component + Copy + From<Heat> + Into<Heat>>(
    drops: &Drops,
    clock: &mut Clock,
) -> Checksum {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).collect();
    clock.once(|| {
        for (&entity, life) in ids.iter().zip(&drops.lives) {
            world.entity_mut(entity).insert(H::from(Heat(life.0)));
        }
    });
    let inserted: Checksum = sum_heat::<H>(&mut world);
    clock.once(|| {
        for &entity in &ids {
            world.entity_mut(entity).remove::<H>();
        }
    });
    inserted.then(sum_heat::<H>(&mut world)).then(sum_drops(&mut world))
}

fn time_commands(world: &mut World, clock: &mut Clock, record: impl Fn(Commands<'_, '_>)) {
    let mut queue: CommandQueue = CommandQueue::default();
    clock.once(|| {
        record(Commands::new(&mut queue, world));
        queue.apply(world);
    });
}

pub fn command_spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    time_commands(&mut world, clock, |mut commands: Commands<'_, '_>| {
        drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
            commands.spawn((position, velocity, life));
        });
    });
    sum_drops(&mut world)
}

/// It reserves no id while it records.
pub fn queue_spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    time_commands(&mut world, clock, |mut commands: Commands<'_, '_>| {
        drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
            commands.queue(move |world: &mut World| {
                world.spawn((position, velocity, life));
            });
        });
    });
    sum_drops(&mut world)
}

pub fn command_insert<H: Component + Copy + From<Heat> + Into<Heat>>(
    drops: &Drops,
    clock: &mut Clock,
) -> Checksum {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).collect();
    time_commands(&mut world, clock, |mut commands: Commands<'_, '_>| {
        for (&entity, life) in ids.iter().zip(&drops.lives) {
            commands.entity(entity).insert(H::from(Heat(life.0)));
        }
    });
    sum_heat::<H>(&mut world).then(sum_drops(&mut world))
}
