//! The rows that branch and loop.

use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::programs::Program;

pub fn run<P: Program<Row: Component<Mutability = Mutable>>, const SLICES: bool>(
    program: &P,
    clock: &mut Clock,
) -> Checksum {
    let mut world = World::new();
    world.spawn_batch(program.rows().iter().copied());
    let mut query = world.query::<&mut P::Row>();
    clock.repeat(|_| {
        if SLICES {
            for mut rows in query.contiguous_iter_mut(&mut world).expect("it is in a table") {
                rows.bypass_change_detection().iter_mut().for_each(|row| program.step(row));
            }
        } else {
            query
                .iter_mut(&mut world)
                .for_each(|mut row| program.step(row.bypass_change_detection()));
        }
    });
    let mut checksum = Checksum::default();
    query.iter(&world).for_each(|row| P::sum(row, &mut checksum));
    checksum
}
