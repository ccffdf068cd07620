//! Harrow: kernels on split components where any means will do, and whole components elsewhere.

mod churn;
mod hierarchy;
mod large_game;
mod lookups;
mod near;
mod programs;
mod queries;
mod replication;
mod saves;
mod structure;
mod systems;

use glam::Vec3;
use harrow_ecs::prelude::*;

use super::{Contender, Near, Role, Spmd, Way};
use crate::checksum::Checksum;
use crate::components::{Life, Position, Velocity};
use crate::fountain::{self, DT};
use crate::scenes::Drops;

pub const CONTENDER: Contender = Contender {
    name: "harrow",
    role: Role::Harrow,
    motion: &[Way("prepared kernel", queries::move_kernel)],
    motion_each: &[Way("prepared for_each", queries::move_each)],
    motion_iter: &[Way("prepared for loop", queries::move_iter)],
    particles: &[Way("kernel", queries::fly_kernel)],
    respawn: &[Way("kernel", queries::step_kernel)],
    cull: &[Way("kernel", queries::cull_kernel)],
    think: &[
        Way("kernel, split", programs::split_units),
        Way("kernel, whole", programs::whole_units),
    ],
    search: &[
        Way("kernel, split", programs::split_scouts),
        Way("kernel, whole", programs::whole_scouts),
    ],
    spmd: Spmd {
        mandelbrot: &[Way("kernel", programs::mandelbrot)],
        black_scholes: &[Way("kernel", programs::black_scholes)],
        think: &[Way("kernel", programs::split_units)],
        particles: &[Way("kernel", queries::fly_kernel)],
    },
    near: Near {
        battle: &[Way("the example", near::battle)],
        flock: &[Way("kernel", near::flock)],
        nearest: &[Way("kernel", near::nearest)],
        pairs: &[Way("Spheres::pairs", near::pairs)],
    },
    spawn: &[Way("spawn", structure::spawn)],
    spawn_batch: &[Way("spawn_batch", structure::spawn_batch)],
    spawn_columns: &[Way("spawn_columns", structure::spawn_columns)],
    despawn: &[Way("despawn", structure::despawn)],
    insert_remove: &[Way("insert, remove", structure::insert_remove)],
    get: &[Way("lookup", queries::get)],
    world_get: &[Way("World::get", queries::world_get)],
    follow: &[
        Way("kernel, whole targets", lookups::follow_whole),
        Way("kernel, split targets", lookups::follow_split),
    ],
    of_parent: &[
        Way("kernel, whole parents", lookups::of_whole_parent),
        Way("kernel, split parents", lookups::of_split_parent),
        Way("for_each", lookups::of_parent_each),
    ],
    churn: &[Way("for_each, whole", churn::each), Way("kernels, split", churn::kernels)],
    command_spawn: &[Way("CommandBuffer", structure::command_spawn)],
    command_insert: &[Way("CommandBuffer", structure::command_insert)],
    frame: &[Way("five kernels, fused", systems::frame::<false>)],
    wide_frame: &[Way("seven kernels, fused", systems::frame::<true>)],
    replicate: &[Way("a host", replication::run)],
    large_game: &[Way("`Changed`", large_game::run)],
    schedule: &[Way("plain functions", systems::schedule)],
    set_parent: &[Way("set_parent", hierarchy::set_parent)],
    walk: &[
        Way("descendants", hierarchy::walk_depth_first),
        Way("breadth_first", hierarchy::walk_breadth_first),
    ],
    propagate: &[Way("propagate_transforms", hierarchy::propagate)],
    save: &[
        Way("to_binary", saves::save),
        Way("to_binary_into, reused buffer", saves::save_to_reused_buffer),
    ],
    load: &[Way("load", saves::load)],
};

#[kernel]
fn advance(position: &mut fountain::Position, velocity: &fountain::Velocity) {
    position.0 += velocity.0 * DT;
}

fn split_drops(config: Config, drops: &Drops) -> World {
    let bare =
        |row: (Position, Velocity, Life)| -> (Vec3, Vec3, f32) { (row.0.0, row.1.0, row.2.0) };
    fountain::world(config, drops.rows().map(bare)).expect("the drops fit in memory")
}

fn sum_split_drops(world: &World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    for (position, velocity, life) in fountain::drops(world) {
        checksum.add_drop(position, velocity, life);
    }
    checksum
}

fn sum_bodies(world: &World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    for (position, velocity) in world.query_ref::<(&Position, &Velocity)>() {
        checksum.add_body(position.0, velocity.0);
    }
    checksum
}
