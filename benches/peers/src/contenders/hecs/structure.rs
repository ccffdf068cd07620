//! The rows that add and remove entities and components, at once or through commands.

use hecs::{
    BatchWriter, ColumnBatchBuilder, ColumnBatchType, CommandBuffer, Component, Entity, World,
};

use super::sum_drops;
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Heat, Life, Position, Velocity};
use crate::scenes::{Drops, Scene};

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

fn fill<T: Component + Copy>(batch: &ColumnBatchBuilder, values: &[T]) {
    let mut writer: BatchWriter<'_, T> = batch.writer().expect("the batch has the column");
    for &value in values {
        // `build` reports a column of the wrong length.
        writer.push(value).ok();
    }
}

pub fn spawn_columns(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    clock.once(|| {
        let mut columns: ColumnBatchType = ColumnBatchType::new();
        columns.add::<Position>().add::<Velocity>().add::<Life>();
        let batch: ColumnBatchBuilder = columns.into_batch(drops.entities() as u32);
        fill(&batch, &drops.positions);
        fill(&batch, &drops.velocities);
        fill(&batch, &drops.lives);
        world.spawn_column_batch(batch.build().expect("every column is full"));
    });
    sum_drops(&mut world)
}

pub fn despawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).collect();
    let before: Checksum = sum_drops(&mut world);
    clock.once(|| {
        for &entity in &ids {
            world.despawn(entity).expect("it is alive");
        }
    });
    before.then(sum_drops(&mut world))
}

fn sum_heat(world: &mut World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    for (position, heat) in world.query_mut::<(&Position, &Heat)>() {
        checksum.add_value(position.0, heat.0);
    }
    checksum
}

pub fn insert_remove(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).collect();
    clock.once(|| {
        for (&entity, life) in ids.iter().zip(&drops.lives) {
            world.insert_one(entity, Heat(life.0)).expect("it is alive");
        }
    });
    let inserted: Checksum = sum_heat(&mut world);
    clock.once(|| {
        for &entity in &ids {
            world.remove_one::<Heat>(entity).expect("it has heat");
        }
    });
    inserted.then(sum_heat(&mut world)).then(sum_drops(&mut world))
}

fn time_command_spawn(
    drops: &Drops,
    clock: &mut Clock,
    record: impl Fn(&mut CommandBuffer, Position, Velocity, Life),
) -> Checksum {
    let mut world: World = World::new();
    let mut buffer: CommandBuffer = CommandBuffer::new();
    clock.once(|| {
        drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
            record(&mut buffer, position, velocity, life);
        });
        buffer.run_on(&mut world);
    });
    sum_drops(&mut world)
}

pub fn command_spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let record =
        |buffer: &mut CommandBuffer, position: Position, velocity: Velocity, life: Life| {
            buffer.spawn((position, velocity, life));
        };
    time_command_spawn(drops, clock, record)
}

/// A closure keeps the bundle's type, which spares hecs a search for the archetype.
pub fn queue_spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let record =
        |buffer: &mut CommandBuffer, position: Position, velocity: Velocity, life: Life| {
            buffer.queue(move |world: &mut World| {
                world.spawn((position, velocity, life));
            });
        };
    time_command_spawn(drops, clock, record)
}

fn time_command_insert(
    drops: &Drops,
    clock: &mut Clock,
    record: impl Fn(&mut CommandBuffer, Entity, Heat),
) -> Checksum {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).collect();
    let mut buffer: CommandBuffer = CommandBuffer::new();
    clock.once(|| {
        for (&entity, life) in ids.iter().zip(&drops.lives) {
            record(&mut buffer, entity, Heat(life.0));
        }
        buffer.run_on(&mut world);
    });
    sum_heat(&mut world).then(sum_drops(&mut world))
}

pub fn command_insert(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_command_insert(drops, clock, CommandBuffer::insert_one)
}

pub fn queue_insert(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_command_insert(drops, clock, |buffer: &mut CommandBuffer, entity: Entity, heat: Heat| {
        buffer.queue(move |world: &mut World| world.insert_one(entity, heat).expect("it is alive"));
    })
}
