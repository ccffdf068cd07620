//! The rows that run the default pipeline, which takes systems in the order of their making.

use flecs_ecs::prelude::*;

use super::{spawn_drops, sum_drops};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Life, Position, Velocity};
use crate::fountain::DT;
use crate::logic;
use crate::scenes::{Drops, SmallSystems};

type Moving<'w> = (&'w mut Position, &'w Velocity);
type Bouncing<'w> = (&'w Position, &'w mut Velocity);
type Ageing<'w> = (&'w Position, &'w mut Life);

/// Given the frame's length, flecs doesn't read the clock for it.
fn time_pipeline(world: &World, clock: &mut Clock) {
    clock.repeat(|_: u64| {
        world.progress_time(DT);
    });
}

/// Adds a system that calls `each` for every table of its query.
fn add_by_table<T: QueryTuple>(world: &World, each: impl Fn(&TableIter<'_>) + 'static) {
    world.system::<T>().run(move |mut table: TableIter<'_>| {
        while table.next() {
            each(&table);
        }
    });
}

fn add_advance_each(world: &World) {
    world
        .system::<Moving<'_>>()
        .each(|(position, velocity): Moving<'_>| logic::move_one(position, velocity));
}

fn add_advance_slices(world: &World) {
    add_by_table::<Moving<'_>>(world, |table: &TableIter<'_>| {
        logic::move_slices::<true>(
            table.field_mut::<Position>(0).as_mut_slice(),
            table.field::<Velocity>(1).as_slice(),
        );
    });
}

pub fn frame_each<const SEVEN: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    let world: World = World::new();
    spawn_drops(&world, drops);
    world.system::<&mut Velocity>().each(logic::gravity_one);
    world.system::<&mut Velocity>().each(logic::drag_one);
    add_advance_each(&world);
    world
        .system::<Bouncing<'_>>()
        .each(|(position, velocity): Bouncing<'_>| logic::bounce_one(position, velocity));
    world
        .system::<Ageing<'_>>()
        .each(|(position, life): Ageing<'_>| logic::age_one(position, life));
    if SEVEN {
        world.system::<&mut Velocity>().each(logic::drag_one);
        add_advance_each(&world);
    }
    time_pipeline(&world, clock);
    sum_drops(&world)
}

pub fn frame_slices<const SEVEN: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    let world: World = World::new();
    spawn_drops(&world, drops);
    add_by_table::<&mut Velocity>(&world, |table: &TableIter<'_>| {
        logic::gravity_slices(table.field_mut::<Velocity>(0).as_mut_slice());
    });
    let drag_and_advance = || {
        add_by_table::<&mut Velocity>(&world, |table: &TableIter<'_>| {
            logic::drag_slices(table.field_mut::<Velocity>(0).as_mut_slice());
        });
        add_advance_slices(&world);
    };
    drag_and_advance();
    add_by_table::<Bouncing<'_>>(&world, |table: &TableIter<'_>| {
        logic::bounce_slices(
            table.field::<Position>(0).as_slice(),
            table.field_mut::<Velocity>(1).as_mut_slice(),
        );
    });
    add_by_table::<Ageing<'_>>(&world, |table: &TableIter<'_>| {
        logic::age_slices(
            table.field::<Position>(0).as_slice(),
            table.field_mut::<Life>(1).as_mut_slice(),
        );
    });
    if SEVEN {
        drag_and_advance();
    }
    time_pipeline(&world, clock);
    sum_drops(&world)
}

fn time_small(scene: &SmallSystems, clock: &mut Clock, add_system: fn(&World)) -> Checksum {
    let world: World = World::new();
    for (_, position, velocity) in scene.bodies.rows() {
        world.entity().set(position).set(velocity);
    }
    for _ in 0..scene.systems {
        add_system(&world);
    }
    time_pipeline(&world, clock);

    let mut checksum: Checksum = Checksum::default();
    world.each::<(&Position, &Velocity)>(|(position, velocity): (&Position, &Velocity)| {
        checksum.add_body(position.0, velocity.0);
    });
    checksum
}

pub fn schedule_each(scene: &SmallSystems, clock: &mut Clock) -> Checksum {
    time_small(scene, clock, add_advance_each)
}

pub fn schedule_slices(scene: &SmallSystems, clock: &mut Clock) -> Checksum {
    time_small(scene, clock, add_advance_slices)
}
