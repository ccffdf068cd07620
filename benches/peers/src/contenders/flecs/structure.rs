//! The rows that add and remove entities and components, at once or through commands.

use flecs_ecs::prelude::*;

use super::{spawn_drops, sum_drops};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Heat, Life, Position, Velocity};
use crate::scenes::Drops;

/// Registering a component is slow in flecs, and is set-up.
fn registered_world() -> World {
    let world: World = World::new();
    world.component::<Position>();
    world.component::<Velocity>();
    world.component::<Life>();
    world.component::<Heat>();
    world
}

/// This goes straight to the last table. `entity().set().set().set()` moves through three, and takes
/// half as long again.
pub fn spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let world: World = registered_world();
    clock.once(|| {
        drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
            world.entity_bulk(1).set(&[position]).set(&[velocity]).set(&[life]).build();
        });
    });
    sum_drops(&world)
}

/// flecs takes only columns, so the rows are collected first.
pub fn spawn_batch(drops: &Drops, clock: &mut Clock) -> Checksum {
    let world: World = registered_world();
    let mut ids: Vec<Entity> = Vec::new();
    clock.once(|| {
        let (positions, velocities, lives): (Vec<Position>, Vec<Velocity>, Vec<Life>) =
            drops.rows().collect();
        let count: u32 = positions.len() as u32;
        ids = world.entity_bulk(count).set(&positions).set(&velocities).set(&lives).build();
    });
    sum_drops(&world)
}

pub fn spawn_columns(drops: &Drops, clock: &mut Clock) -> Checksum {
    let world: World = registered_world();
    let mut ids: Vec<Entity> = Vec::new();
    clock.once(|| ids = spawn_drops(&world, drops));
    sum_drops(&world)
}

pub fn despawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let world: World = World::new();
    let ids: Vec<Entity> = spawn_drops(&world, drops);
    let before: Checksum = sum_drops(&world);
    clock.once(|| {
        for &entity in &ids {
            world.entity_from_id(entity).destruct();
        }
    });
    before.then(sum_drops(&world))
}

fn sum_heat(world: &World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    world.each::<(&Position, &Heat)>(|(position, heat): (&Position, &Heat)| {
        checksum.add_value(position.0, heat.0);
    });
    checksum
}

/// In tables: with the `DontFragment` trait it is slower.
pub fn insert_remove(drops: &Drops, clock: &mut Clock) -> Checksum {
    let world: World = registered_world();
    let heat: Entity = world.component_id::<Heat>();
    let ids: Vec<Entity> = spawn_drops(&world, drops);
    clock.once(|| {
        for (&entity, life) in ids.iter().zip(&drops.lives) {
            world.entity_from_id(entity).set(Heat(life.0));
        }
    });
    let inserted: Checksum = sum_heat(&world);
    clock.once(|| {
        for &entity in &ids {
            world.entity_from_id(entity).remove(heat);
        }
    });
    inserted.then(sum_heat(&world)).then(sum_drops(&world))
}

/// A bulk spawn can't be deferred. flecs merges an entity's commands into one move between tables.
pub fn command_spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let world: World = registered_world();
    clock.once(|| {
        world.defer(|| {
            drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
                world.entity().set(position).set(velocity).set(life);
            });
        });
    });
    sum_drops(&world)
}

pub fn command_insert(drops: &Drops, clock: &mut Clock) -> Checksum {
    let world: World = registered_world();
    let ids: Vec<Entity> = spawn_drops(&world, drops);
    clock.once(|| {
        world.defer(|| {
            for (&entity, life) in ids.iter().zip(&drops.lives) {
                world.entity_from_id(entity).set(Heat(life.0));
            }
        });
    });
    sum_heat(&world).then(sum_drops(&world))
}
