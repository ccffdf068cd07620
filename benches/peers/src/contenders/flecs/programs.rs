//! The rows that branch and loop.

use flecs_ecs::prelude::*;

use super::queries::{cached, for_tables};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::programs::{Program, Scout, Scouts, Unit, Units};
use crate::scenes::Scene;

/// A macro, because the bounds of a generic term are the crate's own.
macro_rules! program {
    ($name:ident, $program:ident, $row:ident) => {
        pub fn $name<const SLICES: bool>(program: &$program, clock: &mut Clock) -> Checksum {
            let world = World::new();
            world.entity_bulk(program.entities() as u32).set(program.rows()).build();
            let query = cached::<&mut $row>(&world);
            clock.repeat(|_| {
                if SLICES {
                    for_tables(&query, |table| {
                        table
                            .field_mut::<$row>(0)
                            .as_mut_slice()
                            .iter_mut()
                            .for_each(|row| program.step(row))
                    });
                } else {
                    query.each(|row| program.step(row));
                }
            });
            let mut checksum = Checksum::default();
            query.each(|row| $program::sum(row, &mut checksum));
            checksum
        }
    };
}

program!(think, Units, Unit);
program!(search, Scouts, Scout);
