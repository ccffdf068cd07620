//! `flecs_ecs`: cached queries, through `each` or through `run` with each table's fields as slices.
//!
//! A query must be dropped before its world, so it is always declared after it.

mod churn;
mod hierarchy;
mod lookups;
mod near;
mod programs;
mod queries;
mod structure;
mod systems;

use flecs_ecs::prelude::*;

use super::{Contender, Near, Role, Spmd, Way};
use crate::checksum::Checksum;
use crate::components::{Life, Position, Velocity};
use crate::near::grid::Grid;
use crate::near::swarm;
use crate::scenes::{Drops, Scene};

pub const CONTENDER: Contender = Contender {
    name: "flecs",
    role: Role::Peer,
    motion: &[
        Way("each", queries::move_each),
        Way("field slices", queries::move_slices::<false>),
        Way("field slices, cast to floats", queries::move_slices::<true>),
    ],
    motion_each: &[Way("each", queries::move_each)],
    motion_iter: &[Way("for loop over each table's rows", queries::move_iter)],
    particles: &[Way("each", queries::fly_each), Way("field slices", queries::fly_slices)],
    respawn: &[Way("each", queries::step_each), Way("field slices", queries::step_slices)],
    cull: &[Way("each", queries::cull_each), Way("field slices", queries::cull_slices)],
    think: &[Way("each", programs::think::<false>), Way("field slices", programs::think::<true>)],
    search: &[
        Way("each", programs::search::<false>),
        Way("field slices", programs::search::<true>),
    ],
    spmd: Spmd::ABSENT,
    near: Near {
        battle: &[
            Way("grid", near::battle::<Grid<_, false>>),
            Way("grid, sifting", near::battle::<Grid<_, true>>),
        ],
        flock: &[
            Way("grid", swarm::flock::<near::Boids, Grid<_, false>>),
            Way("grid, sifting", swarm::flock::<near::Boids, Grid<_, true>>),
        ],
        nearest: &[],
        pairs: &[
            Way("grid", swarm::pairs::<near::Boids, false>),
            Way("grid, sifting", swarm::pairs::<near::Boids, true>),
        ],
    },
    spawn: &[Way("entity_bulk of one", structure::spawn)],
    spawn_batch: &[Way("collect, entity_bulk", structure::spawn_batch)],
    spawn_columns: &[Way("entity_bulk", structure::spawn_columns)],
    despawn: &[Way("destruct", structure::despawn)],
    insert_remove: &[Way("set, remove", structure::insert_remove)],
    get: &[Way("a CachedRef for each", queries::get)],
    world_get: &[
        Way("get", queries::world_get::<false>),
        Way("cloned", queries::world_get::<true>),
    ],
    follow: &[Way("two CachedRefs for each", lookups::follow)],
    of_parent: &[
        Way("the parent's id, cloned", lookups::of_parent_by_id),
        Way("ChildOf, terms of the parent", lookups::of_parent_by_terms),
    ],
    churn: &[Way("slices, every tint redone", churn::redo_all)],
    command_spawn: &[Way("deferred entity, set", structure::command_spawn)],
    command_insert: &[Way("deferred set", structure::command_insert)],
    frame: &[
        Way("each", systems::frame_each::<false>),
        Way("field slices", systems::frame_slices::<false>),
    ],
    wide_frame: &[
        Way("each", systems::frame_each::<true>),
        Way("field slices", systems::frame_slices::<true>),
    ],
    large_game: &[],
    replicate: &[],
    schedule: &[Way("each", systems::schedule_each), Way("field slices", systems::schedule_slices)],
    set_parent: &[
        Way("child_of", hierarchy::set_parent::<false>),
        Way("deferred child_of", hierarchy::set_parent::<true>),
    ],
    walk: &[
        Way("each_child", hierarchy::walk_recursive::<false>),
        Way("each_child, OrderedChildren", hierarchy::walk_recursive::<true>),
        Way("cached query, up", hierarchy::walk_query::<false>),
        Way("cached query, cascade", hierarchy::walk_query::<true>),
    ],
    propagate: &[],
    save: &[],
    load: &[],
};

fn spawn_drops(world: &World, drops: &Drops) -> Vec<Entity> {
    world
        .entity_bulk(drops.entities() as u32)
        .set(&drops.positions)
        .set(&drops.velocities)
        .set(&drops.lives)
        .build()
}

fn sum_drops(world: &World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    world.each::<(&Position, &Velocity, &Life)>(
        |(position, velocity, life): (&Position, &Velocity, &Life)| {
            checksum.add_drop(position.0, velocity.0, life.0);
        },
    );
    checksum
}
