//! The rows that run a schedule, on one thread.

use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::schedule::ScheduleBuilder;

use super::{advance, split_drops, sum_bodies, sum_split_drops};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Position, Velocity};
use crate::fountain::{self, DT};
use crate::logic::{self, FRAME_DRAG, FRAME_GRAVITY};
use crate::scenes::{Drops, SmallSystems};

fn time_schedule(world: &mut World, clock: &mut Clock, systems: impl IntoIterator<Item = System>) {
    let mut builder: ScheduleBuilder = Schedule::builder();
    for system in systems {
        builder = builder.add(Phase::SIMULATION, system);
    }
    let mut schedule: Schedule = builder.build(world).expect("the systems are valid");
    let elapsed: Duration = Duration::from_secs_f32(DT);
    clock.repeat(|_: u64| {
        schedule.run(world, elapsed);
    });
}

#[kernel]
fn gravity(velocity: &mut fountain::Velocity) {
    velocity.0.y -= FRAME_GRAVITY * DT;
}

#[kernel]
fn drag(velocity: &mut fountain::Velocity) {
    velocity.0 *= FRAME_DRAG;
}

#[kernel]
fn bounce(position: &fountain::Position, velocity: &mut fountain::Velocity) {
    if position.0.y < 0.0 {
        velocity.0.y = -velocity.0.y;
    }
}

#[kernel]
fn age(position: &fountain::Position, life: &mut fountain::Life) {
    life.0 -= if position.0.y < 0.0 { 2.0 * DT } else { DT };
}

pub fn frame<const SEVEN: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = split_drops(Config::new().threads(1), drops);
    let mut systems = vec![
        System::kernel("gravity", gravity),
        System::kernel("drag", drag),
        System::kernel("advance", advance),
        System::kernel("bounce", bounce),
        System::kernel("age", age),
    ];
    if SEVEN {
        world.query::<&fountain::Life>().insert([0.0_f32; 16]).expect("it fits in memory");
        assert!(world.tables().all(|table| table.chunk_capacity() == 128));
        systems
            .extend([System::kernel("drag again", drag), System::kernel("advance again", advance)]);
    }
    time_schedule(&mut world, clock, systems);
    sum_split_drops(&world)
}

fn move_bodies(bodies: Query<'_, (&mut Position, &Velocity)>) {
    bodies.for_each(|(mut position, velocity): (Mut<'_, Position>, &Velocity)| {
        logic::move_one(&mut position, velocity);
    });
}

/// Plain functions are never fused, so each is started on its own, as the peers' are.
pub fn schedule(scene: &SmallSystems, clock: &mut Clock) -> Checksum {
    let mut world: World =
        World::with_config(Config::new().threads(1)).expect("one thread is allowed");
    for (_, position, velocity) in scene.bodies.rows() {
        world.spawn((position, velocity));
    }
    let system = |index: usize| -> System { System::new(format!("move {index}"), move_bodies) };
    time_schedule(&mut world, clock, (0..scene.systems).map(system));
    sum_bodies(&world)
}
