//! `hecs`: prepared queries and `query_mut`, which check no borrows at run time, and the columns of
//! each archetype as slices.

use harrow_ecs::kernels::random::Stream;
use hecs::{
    Archetype, ArchetypeColumn, ArchetypeColumnMut, BatchWriter, ColumnBatchBuilder,
    ColumnBatchType, Component, Entity, PreparedQuery, View, World,
};

use super::{Contender, Role, Way};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Heat, Key, Life, Position, Radius, Velocity, Visible, for_tags};
use crate::logic;
use crate::scenes::{Bodies, Drops, Lookups, Planes, Scene, Spheres};

pub const CONTENDER: Contender = Contender {
    name: "hecs",
    role: Role::Peer,
    motion: &[
        Way("prepared for_each", move_prepared_each),
        Way("prepared for loop", move_prepared_iter),
        Way("archetype slices", move_slices::<false>),
        Way("archetype slices, cast to floats", move_slices::<true>),
    ],
    motion_each: &[Way("prepared for_each", move_prepared_each), Way("for_each", move_each)],
    motion_iter: &[Way("prepared for loop", move_prepared_iter), Way("for loop", move_iter)],
    particles: &[Way("for_each", fly_each), Way("archetype slices", fly_slices)],
    respawn: &[Way("for_each", step_each), Way("archetype slices", step_slices)],
    cull: &[Way("for_each", cull_each), Way("archetype slices", cull_slices)],
    spawn: &[Way("spawn", spawn)],
    spawn_batch: &[Way("spawn_batch", spawn_batch), Way("spawn_column_batch", spawn_columns)],
    despawn: &[Way("despawn", despawn)],
    insert_remove: &[Way("insert_one, remove_one", insert_remove)],
    get: &[Way("view", get)],
};

/// The archetypes that hold entities. In these scenes, each has all the columns that a pass needs.
fn occupied(world: &World) -> impl Iterator<Item = &Archetype> {
    world.archetypes().filter(|archetype: &&Archetype| !archetype.is_empty())
}

fn read<T: Component>(archetype: &Archetype) -> ArchetypeColumn<'_, T> {
    archetype.get::<&T>().expect("the archetype has the column")
}

fn write<T: Component>(archetype: &Archetype) -> ArchetypeColumnMut<'_, T> {
    archetype.get::<&mut T>().expect("the archetype has the column")
}

fn spawn_bodies(bodies: &Bodies) -> (World, Vec<Entity>) {
    let mut world: World = World::new();
    let mut ids: Vec<Entity> = Vec::new();
    for (archetype, position, velocity) in bodies.rows() {
        let entity: Entity = world.spawn((position, velocity));
        for_tags!(archetype, |tag| world.insert_one(entity, tag).expect("it is alive"));
        ids.push(entity);
    }
    (world, ids)
}

type Moving<'w> = (&'w mut Position, &'w Velocity);

fn time_move(bodies: &Bodies, clock: &mut Clock, mut pass: impl FnMut(&mut World)) -> Checksum {
    let mut world: World = spawn_bodies(bodies).0;
    clock.repeat(|_: u64| pass(&mut world));

    let mut checksum: Checksum = Checksum::default();
    for (position, velocity) in world.query_mut::<(&Position, &Velocity)>() {
        checksum.add_body(position.0, velocity.0);
    }
    checksum
}

fn move_each(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |world: &mut World| {
        world
            .query_mut::<Moving<'_>>()
            .into_iter()
            .for_each(|(position, velocity): Moving<'_>| logic::move_one(position, velocity));
    })
}

fn move_prepared_each(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    let mut query: PreparedQuery<Moving<'_>> = PreparedQuery::new();
    time_move(bodies, clock, |world: &mut World| {
        query
            .query_mut(world)
            .for_each(|(position, velocity): Moving<'_>| logic::move_one(position, velocity));
    })
}

fn move_iter(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |world: &mut World| {
        for (position, velocity) in world.query_mut::<Moving<'_>>() {
            logic::move_one(position, velocity);
        }
    })
}

fn move_prepared_iter(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    let mut query: PreparedQuery<Moving<'_>> = PreparedQuery::new();
    time_move(bodies, clock, |world: &mut World| {
        for (position, velocity) in query.query_mut(world) {
            logic::move_one(position, velocity);
        }
    })
}

fn move_slices<const FLAT: bool>(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |world: &mut World| {
        for archetype in occupied(world) {
            logic::move_slices::<FLAT>(&mut write(archetype), &read(archetype));
        }
    })
}

fn sum_drops(world: &mut World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    for (position, velocity, life) in world.query_mut::<(&Position, &Velocity, &Life)>() {
        checksum.add_drop(position.0, velocity.0, life.0);
    }
    checksum
}

type Flying<'w> = (&'w mut Position, &'w mut Velocity, &'w mut Life);

fn time_fly(drops: &Drops, clock: &mut Clock, pass: impl Fn(&mut World)) -> Checksum {
    let mut world: World = World::new();
    world.spawn_batch(drops.rows());
    clock.repeat(|_: u64| pass(&mut world));
    sum_drops(&mut world)
}

fn fly_each(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_fly(drops, clock, |world: &mut World| {
        world.query_mut::<Flying<'_>>().into_iter().for_each(
            |(position, velocity, life): Flying<'_>| logic::fly_one(position, velocity, life),
        );
    })
}

fn fly_slices(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_fly(drops, clock, |world: &mut World| {
        for archetype in occupied(world) {
            logic::fly_slices(&mut write(archetype), &mut write(archetype), &mut write(archetype));
        }
    })
}

type Stepping<'w> = (&'w Key, &'w mut Position, &'w mut Velocity, &'w mut Life);

fn time_step(drops: &Drops, clock: &mut Clock, pass: impl Fn(&mut World, Stream)) -> Checksum {
    let mut world: World = World::new();
    world.spawn_batch(drops.keyed_rows());
    clock.repeat(|tick: u64| pass(&mut world, logic::random(tick)));
    sum_drops(&mut world)
}

fn step_each(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_step(drops, clock, |world: &mut World, random: Stream| {
        world.query_mut::<Stepping<'_>>().into_iter().for_each(
            |(key, position, velocity, life): Stepping<'_>| {
                logic::step_one(key, position, velocity, life, random);
            },
        );
    })
}

fn step_slices(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_step(drops, clock, |world: &mut World, random: Stream| {
        for archetype in occupied(world) {
            logic::step_slices(
                &read(archetype),
                &mut write(archetype),
                &mut write(archetype),
                &mut write(archetype),
                random,
            );
        }
    })
}

type Culling<'w> = (&'w Position, &'w Radius, &'w mut Visible);

fn time_cull(spheres: &Spheres, clock: &mut Clock, pass: impl Fn(&mut World, Planes)) -> Checksum {
    let mut world: World = World::new();
    world.spawn_batch(spheres.rows().map(|row: (Position, Radius)| (row.0, row.1, Visible(false))));
    clock.repeat(|_: u64| pass(&mut world, spheres.planes));

    let mut checksum: Checksum = Checksum::default();
    for (position, visible) in world.query_mut::<(&Position, &Visible)>() {
        checksum.add_value(position.0, visible.0);
    }
    checksum
}

fn cull_each(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    time_cull(spheres, clock, |world: &mut World, planes: Planes| {
        world.query_mut::<Culling<'_>>().into_iter().for_each(
            move |(position, radius, visible): Culling<'_>| {
                logic::cull_one(position, radius, visible, &planes);
            },
        );
    })
}

fn cull_slices(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    time_cull(spheres, clock, |world: &mut World, planes: Planes| {
        for archetype in occupied(world) {
            logic::cull_slices(&read(archetype), &read(archetype), &mut write(archetype), planes);
        }
    })
}

fn spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    clock.once(|| {
        drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
            world.spawn((position, velocity, life));
        });
    });
    sum_drops(&mut world)
}

fn spawn_batch(drops: &Drops, clock: &mut Clock) -> Checksum {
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

fn spawn_columns(drops: &Drops, clock: &mut Clock) -> Checksum {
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

fn despawn(drops: &Drops, clock: &mut Clock) -> Checksum {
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

fn insert_remove(drops: &Drops, clock: &mut Clock) -> Checksum {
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

fn get(lookups: &Lookups, clock: &mut Clock) -> Checksum {
    let (mut world, ids): (World, Vec<Entity>) = spawn_bodies(&lookups.bodies);
    let picks: Vec<Entity> = lookups.pick(&ids);
    let mut total: u64 = 0;
    clock.repeat(|_: u64| {
        let view: View<'_, &Position> = world.view_mut();
        total += logic::look_up(&picks, |entity: &Entity| {
            *view.get(*entity).expect("it has a position")
        });
    });
    Checksum::of(total)
}
