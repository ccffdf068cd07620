//! The rows that run a schedule, on the single-threaded executor.

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_ecs::system::ScheduleSystem;

use super::{DENSE, sum_drops};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Life, Position, Velocity};
use crate::logic;
use crate::scenes::{Drops, SmallSystems};

fn time_schedule(world: &mut World, clock: &mut Clock, mut schedule: Schedule) {
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.initialize(world).expect("the systems are valid");
    clock.repeat(|_: u64| schedule.run(world));
}

fn gravity_each(mut query: Query<'_, '_, &mut Velocity>) {
    query.iter_mut().for_each(|mut velocity: Mut<'_, Velocity>| {
        logic::gravity_one(velocity.bypass_change_detection());
    });
}

fn drag_each(mut query: Query<'_, '_, &mut Velocity>) {
    query.iter_mut().for_each(|mut velocity: Mut<'_, Velocity>| {
        logic::drag_one(velocity.bypass_change_detection());
    });
}

fn advance_each(mut query: Query<'_, '_, (&mut Position, &Velocity)>) {
    query.iter_mut().for_each(|(mut position, velocity): (Mut<'_, Position>, &Velocity)| {
        logic::move_one(position.bypass_change_detection(), velocity);
    });
}

fn bounce_each(mut query: Query<'_, '_, (&Position, &mut Velocity)>) {
    query.iter_mut().for_each(|(position, mut velocity): (&Position, Mut<'_, Velocity>)| {
        logic::bounce_one(position, velocity.bypass_change_detection());
    });
}

fn age_each(mut query: Query<'_, '_, (&Position, &mut Life)>) {
    query.iter_mut().for_each(|(position, mut life): (&Position, Mut<'_, Life>)| {
        logic::age_one(position, life.bypass_change_detection());
    });
}

fn gravity_slices(mut query: Query<'_, '_, &mut Velocity>) {
    for mut velocities in query.contiguous_iter_mut().expect(DENSE) {
        logic::gravity_slices(velocities.bypass_change_detection());
    }
}

fn drag_slices(mut query: Query<'_, '_, &mut Velocity>) {
    for mut velocities in query.contiguous_iter_mut().expect(DENSE) {
        logic::drag_slices(velocities.bypass_change_detection());
    }
}

fn advance_slices(mut query: Query<'_, '_, (&mut Position, &Velocity)>) {
    for (mut positions, velocities) in query.contiguous_iter_mut().expect(DENSE) {
        logic::move_slices::<true>(positions.bypass_change_detection(), velocities);
    }
}

fn bounce_slices(mut query: Query<'_, '_, (&Position, &mut Velocity)>) {
    for (positions, mut velocities) in query.contiguous_iter_mut().expect(DENSE) {
        logic::bounce_slices(positions, velocities.bypass_change_detection());
    }
}

fn age_slices(mut query: Query<'_, '_, (&Position, &mut Life)>) {
    for (positions, mut lives) in query.contiguous_iter_mut().expect(DENSE) {
        logic::age_slices(positions, lives.bypass_change_detection());
    }
}

fn time_frame<M, N>(
    drops: &Drops,
    clock: &mut Clock,
    (five, more): (
        impl IntoScheduleConfigs<ScheduleSystem, M>,
        Option<impl IntoScheduleConfigs<ScheduleSystem, N>>,
    ),
) -> Checksum {
    let mut world: World = World::new();
    world.spawn_batch(drops.rows());
    let mut schedule: Schedule = Schedule::default();
    match more {
        Some(more) => schedule.add_systems((five.chain(), more.chain()).chain()),
        None => schedule.add_systems(five.chain()),
    };
    time_schedule(&mut world, clock, schedule);
    sum_drops(&mut world)
}

pub fn frame_each<const SEVEN: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    let five = (gravity_each, drag_each, advance_each, bounce_each, age_each);
    time_frame(drops, clock, (five, SEVEN.then_some((drag_each, advance_each))))
}

pub fn frame_slices<const SEVEN: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    let five = (gravity_slices, drag_slices, advance_slices, bounce_slices, age_slices);
    time_frame(drops, clock, (five, SEVEN.then_some((drag_slices, advance_slices))))
}

/// The systems are all alike, so they need no order.
fn time_small<M>(
    scene: &SmallSystems,
    clock: &mut Clock,
    system: impl IntoScheduleConfigs<ScheduleSystem, M> + Copy,
) -> Checksum {
    let mut world: World = World::new();
    for (_, position, velocity) in scene.bodies.rows() {
        world.spawn((position, velocity));
    }
    let mut schedule: Schedule = Schedule::default();
    for _ in 0..scene.systems {
        schedule.add_systems(system);
    }
    time_schedule(&mut world, clock, schedule);

    let mut checksum: Checksum = Checksum::default();
    for (position, velocity) in world.query::<(&Position, &Velocity)>().iter(&world) {
        checksum.add_body(position.0, velocity.0);
    }
    checksum
}

pub fn schedule_each(scene: &SmallSystems, clock: &mut Clock) -> Checksum {
    time_small(scene, clock, advance_each)
}

pub fn schedule_slices(scene: &SmallSystems, clock: &mut Clock) -> Checksum {
    time_small(scene, clock, advance_slices)
}
