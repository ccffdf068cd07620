//! `hecs`: prepared queries and `query_mut`, which check no borrows at run time, and the columns of
//! each archetype as slices.

mod churn;
mod lookups;
mod near;
mod programs;
mod queries;
mod saves;
mod structure;
mod systems;

use hecs::{Archetype, ArchetypeColumn, ArchetypeColumnMut, Component, World};

use super::{Contender, Near, Role, Spmd, Way};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Life, Position, Velocity};
use crate::near::grid::Grid;
use crate::near::swarm;
use crate::near::tree::Tree;
use crate::scenes::Drops;

pub const CONTENDER: Contender = Contender {
    name: "hecs",
    role: Role::Peer,
    motion: &[
        Way("prepared for_each", queries::move_prepared_each),
        Way("prepared for loop", queries::move_prepared_iter),
        Way("archetype slices", queries::move_slices::<false>),
        Way("archetype slices, cast to floats", queries::move_slices::<true>),
    ],
    motion_each: &[
        Way("prepared for_each", queries::move_prepared_each),
        Way("for_each", queries::move_each),
    ],
    motion_iter: &[
        Way("prepared for loop", queries::move_prepared_iter),
        Way("for loop", queries::move_iter),
    ],
    particles: &[Way("for_each", queries::fly_each), Way("archetype slices", queries::fly_slices)],
    respawn: &[Way("for_each", queries::step_each), Way("archetype slices", queries::step_slices)],
    cull: &[Way("for_each", queries::cull_each), Way("archetype slices", queries::cull_slices)],
    think: &[
        Way("for_each", programs::run::<_, false>),
        Way("archetype slices", programs::run::<_, true>),
    ],
    search: &[
        Way("for_each", programs::run::<_, false>),
        Way("archetype slices", programs::run::<_, true>),
    ],
    spmd: Spmd::ABSENT,
    near: Near {
        battle: &[
            Way("grid", near::battle::<Grid<_, false>>),
            Way("grid, sifting", near::battle::<Grid<_, true>>),
            Way("kiddo", near::battle::<Tree<_>>),
        ],
        flock: &[
            Way("grid", swarm::flock::<World, Grid<_, false>>),
            Way("grid, sifting", swarm::flock::<World, Grid<_, true>>),
            Way("kiddo", swarm::flock::<World, Tree<_>>),
        ],
        nearest: &[],
        pairs: &[
            Way("grid", swarm::pairs::<World, false>),
            Way("grid, sifting", swarm::pairs::<World, true>),
        ],
    },
    spawn: &[Way("spawn", structure::spawn)],
    spawn_batch: &[Way("spawn_batch", structure::spawn_batch)],
    spawn_columns: &[Way("spawn_column_batch", structure::spawn_columns)],
    despawn: &[Way("despawn", structure::despawn)],
    insert_remove: &[Way("insert_one, remove_one", structure::insert_remove)],
    get: &[Way("view", queries::get)],
    world_get: &[
        Way("World::get", queries::world_get::<false>),
        Way("query_one_mut", queries::world_get::<true>),
    ],
    follow: &[Way("for_each, view", lookups::follow)],
    of_parent: &[Way("for_each, view", lookups::of_parent)],
    churn: &[
        Way("slices, every tint redone", churn::redo_all),
        Way("ChangeTracker", churn::tracked),
    ],
    command_spawn: &[
        Way("CommandBuffer", structure::command_spawn),
        Way("queued closures", structure::queue_spawn),
    ],
    command_insert: &[
        Way("CommandBuffer", structure::command_insert),
        Way("queued closures", structure::queue_insert),
    ],
    frame: &[
        Way("for_each", systems::frame_each::<false>),
        Way("archetype slices", systems::frame_slices::<false>),
    ],
    wide_frame: &[
        Way("for_each", systems::frame_each::<true>),
        Way("archetype slices", systems::frame_slices::<true>),
    ],
    large_game: &[],
    replicate: &[],
    schedule: &[],
    set_parent: &[],
    walk: &[],
    propagate: &[],
    save: &[
        Way("values, growing buffer", saves::save_growing::<false>),
        Way("values, pre-sized buffer", saves::save_presized::<false>),
        Way("values, new slice", saves::save_to_new_slice::<false>),
        Way("values, reused slice", saves::save_to_reused_slice::<false>),
        Way("columns cast to bytes, growing buffer", saves::save_growing::<true>),
        Way("columns cast to bytes, pre-sized buffer", saves::save_presized::<true>),
        Way("columns cast to bytes, new slice", saves::save_to_new_slice::<true>),
        Way("columns cast to bytes, reused slice", saves::save_to_reused_slice::<true>),
    ],
    load: &[Way("values", saves::load::<false>), Way("columns cast to bytes", saves::load::<true>)],
};

/// The archetypes that hold entities. In these scenes, each has all the columns that a pass needs.
fn occupied(world: &World) -> impl Iterator<Item = &Archetype> {
    world.archetypes().filter(|archetype: &&Archetype| !archetype.is_empty())
}

fn read<T: Component>(archetype: &Archetype) -> ArchetypeColumn<'_, T> {
    archetype.get::<&T>().expect("the archetype has the column")
}

fn write<T: Component>(archetype: &Archetype) -> ArchetypeColumnMut<'_, T> {
    archetype.get::<&mut T>().expect("the archetype has the column")
}

fn sum_drops(world: &mut World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    for (position, velocity, life) in world.query_mut::<(&Position, &Velocity, &Life)>() {
        checksum.add_drop(position.0, velocity.0, life.0);
    }
    checksum
}

fn time_drops(drops: &Drops, clock: &mut Clock, pass: impl Fn(&mut World)) -> Checksum {
    let mut world: World = World::new();
    world.spawn_batch(drops.rows());
    clock.repeat(|_: u64| pass(&mut world));
    sum_drops(&mut world)
}
