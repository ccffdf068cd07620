//! Harrow: kernels on split components where any means will do, and whole components elsewhere.

mod queries;
mod structure;

use super::{Contender, Role, Way};

pub const CONTENDER: Contender = Contender {
    name: "harrow",
    role: Role::Harrow,
    motion: &[Way("kernel", queries::move_kernel)],
    motion_each: &[Way("prepared for_each", queries::move_each)],
    motion_iter: &[Way("prepared for loop", queries::move_iter)],
    particles: &[Way("kernel", queries::fly_kernel)],
    respawn: &[Way("kernel", queries::step_kernel)],
    cull: &[Way("kernel", queries::cull_kernel)],
    spawn: &[Way("spawn", structure::spawn)],
    spawn_batch: &[
        Way("spawn_batch", structure::spawn_batch),
        Way("spawn_columns", structure::spawn_columns),
    ],
    despawn: &[Way("despawn", structure::despawn)],
    insert_remove: &[Way("insert, remove", structure::insert_remove)],
    get: &[Way("lookup", queries::get)],
};
