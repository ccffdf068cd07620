//! `bevy_ecs`: kept `QueryState`s straight on the world, unless a row is about commands or systems.
//!
//! Every write that no query watches bypasses change detection, which the other peers don't pay for either.

mod churn;
mod hierarchy;
mod large_game;
mod lookups;
mod near;
mod programs;
mod queries;
mod replication;
mod structure;
mod systems;

use bevy_ecs::prelude::*;

use super::{Contender, Near, Role, Spmd, Way};
use crate::checksum::Checksum;
use crate::components::{Heat, Life, Position, Velocity};
use crate::near::grid::Grid;
use crate::near::swarm;
use structure::SparseHeat;

pub const CONTENDER: Contender = Contender {
    name: "bevy",
    role: Role::Peer,
    motion: &[
        Way("for_each", queries::move_each),
        Way("for loop", queries::move_iter),
        Way("contiguous slices", queries::move_slices::<false>),
        Way("contiguous slices, cast to floats", queries::move_slices::<true>),
    ],
    motion_each: &[Way("for_each", queries::move_each)],
    motion_iter: &[Way("for loop", queries::move_iter)],
    particles: &[Way("for_each", queries::fly_each), Way("contiguous slices", queries::fly_slices)],
    respawn: &[Way("for_each", queries::step_each), Way("contiguous slices", queries::step_slices)],
    cull: &[Way("for_each", queries::cull_each), Way("contiguous slices", queries::cull_slices)],
    think: &[
        Way("for_each", programs::run::<_, false>),
        Way("contiguous slices", programs::run::<_, true>),
    ],
    search: &[
        Way("for_each", programs::run::<_, false>),
        Way("contiguous slices", programs::run::<_, true>),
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
    spawn: &[Way("spawn", structure::spawn)],
    spawn_batch: &[Way("spawn_batch", structure::spawn_batch)],
    spawn_columns: &[Way("spawn_batch", structure::spawn_batch)],
    despawn: &[Way("despawn", structure::despawn)],
    insert_remove: &[
        Way("table storage", structure::insert_remove::<Heat>),
        Way("sparse set storage", structure::insert_remove::<SparseHeat>),
    ],
    get: &[Way("Query::get", queries::get)],
    world_get: &[Way("World::get", queries::world_get)],
    follow: &[Way("for_each, Query::get", lookups::follow)],
    of_parent: &[Way("for_each, ChildOf, Query::get", lookups::of_parent)],
    churn: &[
        Way("Changed, table storage", churn::changed::<Heat>),
        Way("Changed, sparse set storage", churn::changed::<SparseHeat>),
    ],
    command_spawn: &[
        Way("Commands", structure::command_spawn),
        Way("queued closures", structure::queue_spawn),
    ],
    command_insert: &[
        Way("Commands, table storage", structure::command_insert::<Heat>),
        Way("Commands, sparse set storage", structure::command_insert::<SparseHeat>),
    ],
    frame: &[
        Way("for_each", systems::frame_each::<false>),
        Way("contiguous slices", systems::frame_slices::<false>),
    ],
    wide_frame: &[
        Way("for_each", systems::frame_each::<true>),
        Way("contiguous slices", systems::frame_slices::<true>),
    ],
    replicate: &[Way("bevy_replicon", replication::run)],
    large_game: &[Way("`Changed`", large_game::run)],
    schedule: &[
        Way("for_each", systems::schedule_each),
        Way("contiguous slices", systems::schedule_slices),
    ],
    set_parent: &[
        Way("insert ChildOf", hierarchy::set_parent_insert),
        Way("add_child", hierarchy::set_parent_add_child),
    ],
    walk: &[
        Way("iter_descendants", hierarchy::walk_breadth_first),
        Way("iter_descendants_depth_first", hierarchy::walk_depth_first),
        Way("recursion over Children", hierarchy::walk_recursive),
    ],
    propagate: &[
        Way("recursion, a query to read and one to write", hierarchy::propagate_read_write),
        Way("recursion, a second query only for parents", hierarchy::propagate_has_children),
        Way("recursion, one query and a stack of children", hierarchy::propagate_one_query),
    ],
    save: &[],
    load: &[],
};

const DENSE: &str = "the components are stored in tables";

fn sum_drops(world: &mut World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    for (position, velocity, life) in world.query::<(&Position, &Velocity, &Life)>().iter(world) {
        checksum.add_drop(position.0, velocity.0, life.0);
    }
    checksum
}
