//! The rows that read and write components in place: passes and lookups.

use harrow_ecs::PreparedQuery;

use harrow_ecs::prelude::*;

use super::{advance, split_drops, sum_bodies, sum_split_drops};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Position, Radius, Velocity, for_tags};
use crate::fountain::{self, DT};
use crate::logic;
use crate::scenes::{Bodies, Drops, Lookups, Planes, Spheres};

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct SplitRadius(pub f32);

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct SplitVisible(bool);

#[kernel]
fn fly(
    position: &mut fountain::Position,
    velocity: &mut fountain::Velocity,
    life: &mut fountain::Life,
) {
    fountain::fly(&mut position.0, &mut velocity.0);
    life.0 -= DT;
}

#[kernel]
fn cull(
    position: &fountain::Position,
    radius: &SplitRadius,
    visible: &mut SplitVisible,
    #[uniform] planes: Planes,
) {
    let (centre, mut inside) = (position.0, true);
    for [a, b, c, d] in planes {
        inside &= centre.x * a + centre.y * b + centre.z * c + d >= -radius.0;
    }
    visible.0 = inside;
}

pub fn move_kernel(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    for (archetype, position, velocity) in bodies.rows() {
        let entity: Entity =
            world.spawn((fountain::Position(position.0), fountain::Velocity(velocity.0)));
        for_tags!(archetype, |tag| assert!(world.insert(entity, tag).is_ok()));
    }
    let mut query: PreparedQuery<_> = PreparedQuery::new(&world);
    clock.repeat(|_: u64| query.query(&mut world).run(advance()));

    let mut checksum: Checksum = Checksum::default();
    for (position, velocity) in world.query_ref::<(&fountain::Position, &fountain::Velocity)>() {
        checksum.add_body(position.0, velocity.0);
    }
    checksum
}

type Moving = PreparedQuery<(&'static mut Position, &'static Velocity)>;

fn whole_bodies(bodies: &Bodies) -> (World, Vec<Entity>) {
    let mut world: World = World::new();
    let mut ids: Vec<Entity> = Vec::new();
    for (archetype, position, velocity) in bodies.rows() {
        let entity: Entity = world.spawn((position, velocity));
        for_tags!(archetype, |tag| assert!(world.insert(entity, tag).is_ok()));
        ids.push(entity);
    }
    (world, ids)
}

fn time_move(
    bodies: &Bodies,
    clock: &mut Clock,
    pass: impl Fn(&mut Moving, &mut World),
) -> Checksum {
    let mut world: World = whole_bodies(bodies).0;
    let mut query: Moving = PreparedQuery::new(&world);
    clock.repeat(|_: u64| pass(&mut query, &mut world));
    sum_bodies(&world)
}

pub fn move_each(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &mut Moving, world: &mut World| {
        query.query(world).for_each(|(mut position, velocity): (Mut<'_, Position>, &Velocity)| {
            logic::move_one(&mut position, velocity);
        });
    })
}

pub fn move_iter(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &mut Moving, world: &mut World| {
        for (mut position, velocity) in query.query(world) {
            logic::move_one(&mut position, velocity);
        }
    })
}

fn time_fountain(drops: &Drops, clock: &mut Clock, pass: impl Fn(&mut World, u64)) -> Checksum {
    let mut world: World = split_drops(Config::new(), drops);
    clock.repeat(|tick: u64| pass(&mut world, tick));
    sum_split_drops(&world)
}

pub fn fly_kernel(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_fountain(drops, clock, |world: &mut World, _: u64| world.run(fly()))
}

pub fn step_kernel(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_fountain(drops, clock, |world: &mut World, tick: u64| {
        world.run(fountain::step(logic::random(tick)));
    })
}

pub fn cull_kernel(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    world
        .spawn_batch(spheres.rows().map(|(position, radius): (Position, Radius)| {
            (fountain::Position(position.0), SplitRadius(radius.0), SplitVisible(false))
        }))
        .expect("the spheres fit in memory");
    clock.repeat(|_: u64| world.run(cull(spheres.planes)));

    let mut checksum: Checksum = Checksum::default();
    for (position, visible) in world.query_ref::<(&fountain::Position, &SplitVisible)>() {
        checksum.add_value(position.0, visible.0);
    }
    checksum
}

pub fn get(lookups: &Lookups, clock: &mut Clock) -> Checksum {
    let (world, ids): (World, Vec<Entity>) = whole_bodies(&lookups.bodies);
    let picks: Vec<Entity> = lookups.pick(&ids);
    let mut total: u64 = 0;
    clock.repeat(|_: u64| {
        let positions: Lookup<'_, &Position> = world.query_ref().lookup();
        total += logic::look_up(&picks, |entity: &Entity| {
            *positions.get(*entity).expect("it has a position")
        });
    });
    Checksum::of(total)
}

pub fn world_get(lookups: &Lookups, clock: &mut Clock) -> Checksum {
    let (world, ids) = whole_bodies(&lookups.bodies);
    let picks = lookups.pick(&ids);
    let mut total = 0;
    clock.repeat(|_| {
        total += logic::look_up(&picks, |&id| *world.get::<Position>(id).expect("it has one"));
    });
    Checksum::of(total)
}
