//! The rows that read and write components in place: passes and lookups.

use bevy_ecs::prelude::*;
use harrow_ecs::kernels::random::Stream;

use super::{DENSE, sum_drops};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Key, Life, Position, Radius, Velocity, Visible, for_tags};
use crate::logic;
use crate::scenes::{Bodies, Drops, Lookups, Planes, Spheres};

fn spawn_bodies(bodies: &Bodies) -> (World, Vec<Entity>) {
    let mut world: World = World::new();
    let mut ids: Vec<Entity> = Vec::new();
    for (archetype, position, velocity) in bodies.rows() {
        let mut entity: EntityWorldMut<'_> = world.spawn((position, velocity));
        for_tags!(archetype, |tag| entity.insert(tag));
        ids.push(entity.id());
    }
    (world, ids)
}

type Moving = QueryState<(&'static mut Position, &'static Velocity)>;

fn time_move(
    bodies: &Bodies,
    clock: &mut Clock,
    pass: impl Fn(&mut Moving, &mut World),
) -> Checksum {
    let mut world: World = spawn_bodies(bodies).0;
    let mut query: Moving = world.query();
    clock.repeat(|_: u64| pass(&mut query, &mut world));

    let mut checksum: Checksum = Checksum::default();
    for (position, velocity) in query.iter(&world) {
        checksum.add_body(position.0, velocity.0);
    }
    checksum
}

pub fn move_each(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &mut Moving, world: &mut World| {
        query.iter_mut(world).for_each(
            |(mut position, velocity): (Mut<'_, Position>, &Velocity)| {
                logic::move_one(position.bypass_change_detection(), velocity);
            },
        );
    })
}

pub fn move_iter(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &mut Moving, world: &mut World| {
        for (mut position, velocity) in query.iter_mut(world) {
            logic::move_one(position.bypass_change_detection(), velocity);
        }
    })
}

pub fn move_slices<const FLAT: bool>(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &mut Moving, world: &mut World| {
        for (mut positions, velocities) in query.contiguous_iter_mut(world).expect(DENSE) {
            logic::move_slices::<FLAT>(positions.bypass_change_detection(), velocities);
        }
    })
}

type Flying = QueryState<(&'static mut Position, &'static mut Velocity, &'static mut Life)>;
type FlyingItem<'w> = (Mut<'w, Position>, Mut<'w, Velocity>, Mut<'w, Life>);

fn time_fly(drops: &Drops, clock: &mut Clock, pass: impl Fn(&mut Flying, &mut World)) -> Checksum {
    let mut world: World = World::new();
    world.spawn_batch(drops.rows());
    let mut query: Flying = world.query();
    clock.repeat(|_: u64| pass(&mut query, &mut world));
    sum_drops(&mut world)
}

pub fn fly_each(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_fly(drops, clock, |query: &mut Flying, world: &mut World| {
        query.iter_mut(world).for_each(|(mut position, mut velocity, mut life): FlyingItem<'_>| {
            logic::fly_one(
                position.bypass_change_detection(),
                velocity.bypass_change_detection(),
                life.bypass_change_detection(),
            );
        });
    })
}

pub fn fly_slices(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_fly(drops, clock, |query: &mut Flying, world: &mut World| {
        for (mut positions, mut velocities, mut lives) in
            query.contiguous_iter_mut(world).expect(DENSE)
        {
            logic::fly_slices(
                positions.bypass_change_detection(),
                velocities.bypass_change_detection(),
                lives.bypass_change_detection(),
            );
        }
    })
}

type Stepping =
    QueryState<(&'static Key, &'static mut Position, &'static mut Velocity, &'static mut Life)>;
type SteppingItem<'w> = (&'w Key, Mut<'w, Position>, Mut<'w, Velocity>, Mut<'w, Life>);

fn time_step(
    drops: &Drops,
    clock: &mut Clock,
    pass: impl Fn(&mut Stepping, &mut World, Stream),
) -> Checksum {
    let mut world: World = World::new();
    world.spawn_batch(drops.keyed_rows());
    let mut query: Stepping = world.query();
    clock.repeat(|tick: u64| pass(&mut query, &mut world, logic::random(tick)));
    sum_drops(&mut world)
}

pub fn step_each(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_step(drops, clock, |query: &mut Stepping, world: &mut World, random: Stream| {
        query.iter_mut(world).for_each(
            |(key, mut position, mut velocity, mut life): SteppingItem<'_>| {
                logic::step_one(
                    key,
                    position.bypass_change_detection(),
                    velocity.bypass_change_detection(),
                    life.bypass_change_detection(),
                    random,
                );
            },
        );
    })
}

pub fn step_slices(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_step(drops, clock, |query: &mut Stepping, world: &mut World, random: Stream| {
        for (keys, mut positions, mut velocities, mut lives) in
            query.contiguous_iter_mut(world).expect(DENSE)
        {
            logic::step_slices(
                keys,
                positions.bypass_change_detection(),
                velocities.bypass_change_detection(),
                lives.bypass_change_detection(),
                random,
            );
        }
    })
}

type Culling = QueryState<(&'static Position, &'static Radius, &'static mut Visible)>;

fn time_cull(
    spheres: &Spheres,
    clock: &mut Clock,
    pass: impl Fn(&mut Culling, &mut World, Planes),
) -> Checksum {
    let mut world: World = World::new();
    world.spawn_batch(spheres.rows().map(|row: (Position, Radius)| (row, Visible(false))));
    let mut query: Culling = world.query();
    clock.repeat(|_: u64| pass(&mut query, &mut world, spheres.planes));

    let mut checksum: Checksum = Checksum::default();
    for (position, _, visible) in query.iter(&world) {
        checksum.add_value(position.0, visible.0);
    }
    checksum
}

pub fn cull_each(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    time_cull(spheres, clock, |query: &mut Culling, world: &mut World, planes: Planes| {
        query.iter_mut(world).for_each(
            move |(position, radius, mut visible): (&Position, &Radius, Mut<'_, Visible>)| {
                logic::cull_one(position, radius, visible.bypass_change_detection(), &planes);
            },
        );
    })
}

pub fn cull_slices(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    time_cull(spheres, clock, |query: &mut Culling, world: &mut World, planes: Planes| {
        for (positions, radii, mut flags) in query.contiguous_iter_mut(world).expect(DENSE) {
            logic::cull_slices(positions, radii, flags.bypass_change_detection(), planes);
        }
    })
}

/// `World::get` takes about 40% longer.
pub fn get(lookups: &Lookups, clock: &mut Clock) -> Checksum {
    let (mut world, ids): (World, Vec<Entity>) = spawn_bodies(&lookups.bodies);
    let picks: Vec<Entity> = lookups.pick(&ids);
    let mut state: QueryState<&Position> = world.query();
    let mut total: u64 = 0;
    clock.repeat(|_: u64| {
        let query: Query<'_, '_, &Position> = state.query(&world);
        total += logic::look_up(&picks, |entity: &Entity| {
            *query.get(*entity).expect("it has a position")
        });
    });
    Checksum::of(total)
}

pub fn world_get(lookups: &Lookups, clock: &mut Clock) -> Checksum {
    let (world, ids) = spawn_bodies(&lookups.bodies);
    let picks = lookups.pick(&ids);
    let mut total = 0;
    clock.repeat(|_| {
        total += logic::look_up(&picks, |&id| *world.get::<Position>(id).expect("it has one"));
    });
    Checksum::of(total)
}
