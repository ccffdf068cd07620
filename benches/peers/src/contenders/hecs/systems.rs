//! The frame. hecs has no schedule, so its systems are queries, one after another.

use hecs::{Query, World};

use super::{occupied, read, time_drops, write};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Life, Position, Velocity};
use crate::logic;
use crate::scenes::Drops;

#[inline(always)]
fn each<'w, Q: Query>(world: &'w mut World, system: impl FnMut(Q::Item<'w>)) {
    world.query_mut::<Q>().into_iter().for_each(system);
}

pub fn frame_each<const SEVEN: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_drops(drops, clock, |world: &mut World| {
        each::<&mut Velocity>(world, logic::gravity_one);
        each::<&mut Velocity>(world, logic::drag_one);
        each::<(&mut Position, &Velocity)>(
            world,
            |(position, velocity): (&mut Position, &Velocity)| logic::move_one(position, velocity),
        );
        each::<(&Position, &mut Velocity)>(
            world,
            |(position, velocity): (&Position, &mut Velocity)| {
                logic::bounce_one(position, velocity)
            },
        );
        each::<(&Position, &mut Life)>(world, |(position, life): (&Position, &mut Life)| {
            logic::age_one(position, life)
        });
        if SEVEN {
            each::<&mut Velocity>(world, logic::drag_one);
            each::<(&mut Position, &Velocity)>(world, |(at, speed)| logic::move_one(at, speed));
        }
    })
}

pub fn frame_slices<const SEVEN: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_drops(drops, clock, |world: &mut World| {
        // The drops share one archetype, so each system ends before the next begins.
        for archetype in occupied(world) {
            logic::gravity_slices(&mut write(archetype));
            logic::drag_slices(&mut write(archetype));
            logic::move_slices::<true>(&mut write(archetype), &read(archetype));
            logic::bounce_slices(&read(archetype), &mut write(archetype));
            logic::age_slices(&read(archetype), &mut write(archetype));
            if SEVEN {
                logic::drag_slices(&mut write(archetype));
                logic::move_slices::<true>(&mut write(archetype), &read(archetype));
            }
        }
    })
}
