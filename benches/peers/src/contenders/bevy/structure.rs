//! The rows that add and remove entities and components.

use bevy_ecs::prelude::*;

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

pub fn insert_remove<H: Component + Copy + From<Heat> + Into<Heat>>(
    drops: &Drops,
    clock: &mut Clock,
) -> Checksum {
    let sum_heat = |world: &mut World| -> Checksum {
        let mut checksum: Checksum = Checksum::default();
        for (position, &heat) in world.query::<(&Position, &H)>().iter(world) {
            checksum.add_value(position.0, heat.into().0);
        }
        checksum
    };
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).collect();
    clock.once(|| {
        for (&entity, life) in ids.iter().zip(&drops.lives) {
            world.entity_mut(entity).insert(H::from(Heat(life.0)));
        }
    });
    let inserted: Checksum = sum_heat(&mut world);
    clock.once(|| {
        for &entity in &ids {
            world.entity_mut(entity).remove::<H>();
        }
    });
    inserted.then(sum_heat(&mut world)).then(sum_drops(&mut world))
}
