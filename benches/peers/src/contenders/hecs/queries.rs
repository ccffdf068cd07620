//! The rows that read and write components in place: passes and lookups.

use harrow_ecs::kernels::random::Stream;
use hecs::{Entity, PreparedQuery, View, World};

use super::{occupied, read, sum_drops, time_drops, write};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Key, Life, Position, Radius, Velocity, Visible, for_tags};
use crate::logic;
use crate::scenes::{Bodies, Drops, Lookups, Planes, Spheres};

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

pub fn move_each(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |world: &mut World| {
        world
            .query_mut::<Moving<'_>>()
            .into_iter()
            .for_each(|(position, velocity): Moving<'_>| logic::move_one(position, velocity));
    })
}

pub fn move_prepared_each(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    let mut query: PreparedQuery<Moving<'_>> = PreparedQuery::new();
    time_move(bodies, clock, |world: &mut World| {
        query
            .query_mut(world)
            .for_each(|(position, velocity): Moving<'_>| logic::move_one(position, velocity));
    })
}

pub fn move_iter(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |world: &mut World| {
        for (position, velocity) in world.query_mut::<Moving<'_>>() {
            logic::move_one(position, velocity);
        }
    })
}

pub fn move_prepared_iter(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    let mut query: PreparedQuery<Moving<'_>> = PreparedQuery::new();
    time_move(bodies, clock, |world: &mut World| {
        for (position, velocity) in query.query_mut(world) {
            logic::move_one(position, velocity);
        }
    })
}

pub fn move_slices<const FLAT: bool>(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |world: &mut World| {
        for archetype in occupied(world) {
            logic::move_slices::<FLAT>(&mut write(archetype), &read(archetype));
        }
    })
}

type Flying<'w> = (&'w mut Position, &'w mut Velocity, &'w mut Life);

pub fn fly_each(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_drops(drops, clock, |world: &mut World| {
        world.query_mut::<Flying<'_>>().into_iter().for_each(
            |(position, velocity, life): Flying<'_>| logic::fly_one(position, velocity, life),
        );
    })
}

pub fn fly_slices(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_drops(drops, clock, |world: &mut World| {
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

pub fn step_each(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_step(drops, clock, |world: &mut World, random: Stream| {
        world.query_mut::<Stepping<'_>>().into_iter().for_each(
            |(key, position, velocity, life): Stepping<'_>| {
                logic::step_one(key, position, velocity, life, random);
            },
        );
    })
}

pub fn step_slices(drops: &Drops, clock: &mut Clock) -> Checksum {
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

pub fn cull_each(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    time_cull(spheres, clock, |world: &mut World, planes: Planes| {
        world.query_mut::<Culling<'_>>().into_iter().for_each(
            move |(position, radius, visible): Culling<'_>| {
                logic::cull_one(position, radius, visible, &planes);
            },
        );
    })
}

pub fn cull_slices(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    time_cull(spheres, clock, |world: &mut World, planes: Planes| {
        for archetype in occupied(world) {
            logic::cull_slices(&read(archetype), &read(archetype), &mut write(archetype), planes);
        }
    })
}

pub fn get(lookups: &Lookups, clock: &mut Clock) -> Checksum {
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

/// With `UNIQUE` it borrows the world mutably, which spares the check of the borrow at run time.
pub fn world_get<const UNIQUE: bool>(lookups: &Lookups, clock: &mut Clock) -> Checksum {
    let (mut world, ids) = spawn_bodies(&lookups.bodies);
    let picks = lookups.pick(&ids);
    let mut total = 0;
    clock.repeat(|_| {
        total += logic::look_up(&picks, |&id| match UNIQUE {
            true => *world.query_one_mut::<&Position>(id).expect("it has one"),
            false => *world.get::<&Position>(id).expect("it has one"),
        });
    });
    Checksum::of(total)
}
