//! The rows about neighbours, on one thread.

use std::time::Duration;

use harrow_ecs::prelude::*;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::near::battle::{self, Battle, WARM_UP_TICKS};
use crate::near::swarm::{self, At, Drift, REACH, Size, Sums, Swarm, moved, see, steer};
use crate::near::{game, rules};

pub fn battle(Battle(field): &Battle, clock: &mut Clock) -> Checksum {
    let config = Config::new().seed(field.seed).threads(1);
    let (mut world, mut schedule) =
        game::start(config, field.units).expect("the units fit in memory");
    (0..WARM_UP_TICKS).for_each(|_| _ = schedule.run(&mut world, Duration::ZERO));
    let before = Vec::from_iter(schedule.times().map(|(_, time)| time));
    clock.repeat(|_| _ = schedule.run(&mut world, Duration::ZERO));
    // The two sides of a system count as one.
    let first_word = |name: &str| name.split([':', '<']).skip(2).take(1).collect();
    clock.note_systems(
        schedule
            .times()
            .zip(before)
            .map(|((name, time), before)| (first_word(name), time - before)),
    );

    let mut checksum = Checksum::default();
    for (at, unit) in
        world.query_ref::<(&rules::Position, Option<(&rules::Number, &rules::Health)>)>()
    {
        battle::sum(&mut checksum, at.0, unit.map(|(number, health)| (number.0, *health)));
    }
    checksum
        .then(battle::sum_sprites(world.resource::<game::Camera>().expect("it has one").sprites()))
}

/// The `f32` is for the square to the nearest other.
fn world(swarm: &Swarm) -> World {
    let mut world = World::with_config(Config::new().threads(1)).expect("one thread is allowed");
    world.spawn_batch(swarm.0.iter().map(|row| (*row, 0.0_f32))).expect("they fit in memory");
    world
}

#[kernel]
fn advance(at: &mut At, drift: &Drift) {
    at.0 = moved(at.0, drift.0);
}

#[kernel]
fn look(at: &At, drift: &mut Drift, #[uniform] flock: &Near<At, Drift>) {
    let mut sums = Sums::default();
    for other in flock.within(at.0, REACH) {
        see(&mut sums, other.position - at.0, other.components.0);
    }
    drift.0 = steer(sums, drift.0);
}

pub fn flock(swarm: &Swarm, clock: &mut Clock) -> Checksum {
    let (mut world, mut checksum) = (world(swarm), Checksum::default());
    clock.repeat(|_| {
        world.run(advance());
        let near = world.near();
        world.run(look(&near));
    });
    world
        .query_ref::<(&At, &Drift)>()
        .for_each(|(at, drift)| swarm::sum_boid(&mut checksum, at, drift));
    checksum
}

#[kernel]
fn measure(entity: Entity, at: &At, gap: &mut f32, #[uniform] all: &Near<At>) {
    if let Some(other) = all.nearest(at.0, f32::INFINITY, |other| other.entity != entity) {
        *gap = other.position.distance_squared(at.0);
    }
}

pub fn nearest(swarm: &Swarm, clock: &mut Clock) -> Checksum {
    let (mut world, mut checksum) = (world(swarm), Checksum::default());
    clock.repeat(|_| {
        world.run(advance());
        let near = world.near();
        world.run(measure(&near));
    });
    world
        .query_ref::<(&At, &f32)>()
        .for_each(|(at, gap)| checksum.add_value(at.0.extend(0.0), *gap));
    checksum
}

pub fn pairs(swarm: &Swarm, clock: &mut Clock) -> Checksum {
    let (mut world, mut pairs) = (world(swarm), Vec::new());
    clock.repeat(|_| {
        world.run(advance());
        let near: Near<At, Size> = world.near();
        pairs.clear();
        near.spheres(|it| it.components.0)
            .pairs(|a, b| pairs.push([a.components.0, b.components.0]));
    });
    swarm::sum_pairs(&pairs)
}
