//! The rows that branch and loop, as a plain loop.

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::programs::Program;

pub fn run<P: Program>(program: &P, clock: &mut Clock) -> Checksum {
    let mut rows = program.rows().to_vec();
    clock.repeat(|_| rows.iter_mut().for_each(|row| program.step(row)));
    let mut checksum = Checksum::default();
    rows.iter().for_each(|row| P::sum(row, &mut checksum));
    checksum
}
