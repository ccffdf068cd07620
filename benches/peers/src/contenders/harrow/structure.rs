//! The rows that add and remove entities and components, at once or through commands.

use harrow_ecs::prelude::*;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Heat, Life, Position, Velocity};
use crate::scenes::Drops;

pub fn sum_drops(world: &World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    for (position, velocity, life) in world.query_ref::<(&Position, &Velocity, &Life)>() {
        checksum.add_drop(position.0, velocity.0, life.0);
    }
    checksum
}

fn sum_heat(world: &World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    for (position, heat) in world.query_ref::<(&Position, &Heat)>() {
        checksum.add_value(position.0, heat.0);
    }
    checksum
}

pub fn spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    clock.once(|| {
        drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
            world.spawn((position, velocity, life));
        });
    });
    sum_drops(&world)
}

pub fn spawn_batch(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let mut ids: Vec<Entity> = Vec::new();
    clock.once(|| ids = world.spawn_batch(drops.rows()).expect("the drops fit in memory"));
    sum_drops(&world)
}

pub fn spawn_columns(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let mut ids: Vec<Entity> = Vec::new();
    let columns: (&[Position], &[Velocity], &[Life]) =
        (&drops.positions, &drops.velocities, &drops.lives);
    clock.once(|| ids = world.spawn_columns(columns).expect("the drops fit in memory"));
    sum_drops(&world)
}

pub fn despawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).expect("the drops fit in memory");
    let before: Checksum = sum_drops(&world);
    clock.once(|| {
        for &entity in &ids {
            world.despawn(entity).expect("it is alive");
        }
    });
    before.then(sum_drops(&world))
}

pub fn insert_remove(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).expect("the drops fit in memory");
    clock.once(|| {
        for (&entity, life) in ids.iter().zip(&drops.lives) {
            world.insert(entity, Heat(life.0)).expect("it is alive");
        }
    });
    let inserted: Checksum = sum_heat(&world);
    clock.once(|| {
        for &entity in &ids {
            world.remove::<Heat>(entity).expect("it has heat");
        }
    });
    inserted.then(sum_heat(&world)).then(sum_drops(&world))
}

fn time_commands(world: &mut World, clock: &mut Clock, record: impl Fn(Commands<'_>)) {
    let mut buffer: CommandBuffer = CommandBuffer::new();
    clock.once(|| {
        record(buffer.record().expect("the buffer is new"));
        buffer.play(world).expect("it is played once");
        // The peers' buffers empty themselves as they are played.
        buffer.clear();
    });
}

pub fn command_spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    time_commands(&mut world, clock, |mut commands: Commands<'_>| {
        drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
            commands.spawn((position, velocity, life));
        });
    });
    sum_drops(&world)
}

pub fn command_insert(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).expect("the drops fit in memory");
    time_commands(&mut world, clock, |mut commands: Commands<'_>| {
        for (&entity, life) in ids.iter().zip(&drops.lives) {
            commands.insert(entity, Heat(life.0));
        }
    });
    sum_heat(&world).then(sum_drops(&world))
}
