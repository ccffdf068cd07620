//! The rows that branch and loop.

use hecs::World;

use super::{occupied, write};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::programs::Program;

pub fn run<P: Program, const SLICES: bool>(program: &P, clock: &mut Clock) -> Checksum {
    let mut world = World::new();
    world.spawn_batch(program.rows().iter().map(|row| (*row,)));
    clock.repeat(|_| {
        if SLICES {
            for archetype in occupied(&world) {
                write::<P::Row>(archetype).iter_mut().for_each(|row| program.step(row));
            }
        } else {
            world.query_mut::<&mut P::Row>().into_iter().for_each(|row| program.step(row));
        }
    });
    let mut checksum = Checksum::default();
    world.query_mut::<&P::Row>().into_iter().for_each(|row| P::sum(row, &mut checksum));
    checksum
}
