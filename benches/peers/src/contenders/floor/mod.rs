//! The floor: the same results from plain arrays, with no archetypes, generations or queries.
//!
//! Passes are vectorised at the CPU's widest level, whatever `HARROW_SIMD` says.

mod queries;
mod structure;

use harrow_ecs::kernels::Cpu;

use super::{Contender, Role, Way};
use crate::scenes::Bodies;

const MOTION: &[Way<Bodies>] = &[Way("add_scaled on one pair of arrays", queries::move_flat)];

pub const CONTENDER: Contender = Contender {
    name: "floor",
    role: Role::Floor,
    motion: MOTION,
    motion_each: MOTION,
    motion_iter: MOTION,
    particles: &[Way("an array for each field", queries::step_flat::<false>)],
    respawn: &[Way("an array for each field", queries::step_flat::<true>)],
    cull: &[Way("spheres_in_frustum", queries::cull)],
    spawn: &[Way("push", structure::spawn)],
    spawn_batch: &[Way("extend_from_slice", structure::spawn_batch)],
    despawn: &[Way("swap_remove", structure::despawn)],
    insert_remove: &[Way("an array of options", structure::insert_remove)],
    get: &[Way("index", queries::get)],
};

/// The rows of the widest register.
const LINE: usize = 16;

fn widest() -> Cpu {
    Cpu::all().last().expect("every CPU has the scalar level")
}

type Lines<'a> = &'a mut [[f32; LINE]];

#[inline(always)]
fn as_lines(array: &mut [f32], lines: usize) -> Lines<'_> {
    &mut array.as_chunks_mut().0[..lines]
}
