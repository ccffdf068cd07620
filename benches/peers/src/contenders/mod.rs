//! Who competes, and the ways in which each can do each workload.
//!
//! Which safe way is fastest depends on the CPU, the build flags and the scene. So a peer lists each
//! that can win, all are timed on every run, and the fastest counts.

mod bevy;
mod flecs;
mod floor;
mod harrow;
mod hecs;
#[cfg(ispc)]
mod ispc;
mod kiddo;

use crate::checksum::Checksum;
use crate::churn::Churn;
use crate::clock::Clock;
use crate::large_game::LargeGame;
use crate::near::battle::Battle;
use crate::near::swarm::Swarm;
use crate::programs::{Scouts, Units};
use crate::replication::Shown;
use crate::scenes::{Bodies, Drops, Families, Hunt, Lookups, SmallSystems, Spheres, Tree};
use crate::spmd::{Calls, Picture};

/// In the order of the table's columns.
pub const ALL: &[Contender] = &[
    harrow::CONTENDER,
    bevy::CONTENDER,
    hecs::CONTENDER,
    flecs::CONTENDER,
    #[cfg(ispc)]
    ispc::CONTENDER,
    kiddo::CONTENDER,
    floor::CONTENDER,
];

/// A name, and one turn: it builds a world from the scene, does the work under the clock, and sums
/// up the result.
pub struct Way<S>(pub &'static str, pub fn(&S, &mut Clock) -> Checksum);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Harrow,
    Peer,
    /// No ECS, and so never the best peer.
    Floor,
}

/// A contender that lacks a feature has no ways for it.
#[derive(Clone, Copy)]
pub struct Contender {
    pub name: &'static str,
    pub role: Role,
    /// Adds velocity times dt to position, by any means.
    pub motion: &'static [Way<Bodies>],
    /// The same, with a closure for each entity, on whole components.
    pub motion_each: &'static [Way<Bodies>],
    /// The same, in a `for` loop.
    pub motion_iter: &'static [Way<Bodies>],
    /// The example's step without the respawn.
    pub particles: &'static [Way<Drops>],
    /// The example's whole step.
    pub respawn: &'static [Way<Drops>],
    /// Tests spheres against six planes, and writes a flag.
    pub cull: &'static [Way<Spheres>],
    /// A state machine of four states.
    pub think: &'static [Way<Units>],
    /// One entity in eight runs a loop of uneven length over two tables.
    pub search: &'static [Way<Scouts>],
    pub spmd: Spmd,
    pub near: Near,
    /// Fills a new world one entity at a time, with nothing reserved.
    pub spawn: &'static [Way<Drops>],
    /// Fills a new world in one call, from an iterator of rows.
    pub spawn_batch: &'static [Way<Drops>],
    /// The same, from ready columns.
    pub spawn_columns: &'static [Way<Drops>],
    /// Despawns one entity at a time, in the order of spawning.
    pub despawn: &'static [Way<Drops>],
    /// Gives each entity a fourth component, and then takes it from each. The time is for both.
    pub insert_remove: &'static [Way<Drops>],
    /// Reads the positions of random entities.
    pub get: &'static [Way<Lookups>],
    /// The same, with one call on the world for each, and nothing kept between the calls.
    pub world_get: &'static [Way<Lookups>],
    /// Each entity reads the position and the velocity of its target, and writes where to aim.
    pub follow: &'static [Way<Hunt>],
    /// Each child reads three components of its parent, and writes where it will be.
    pub of_parent: &'static [Way<Families>],
    /// Frames of spawns, despawns, inserts and removals, and then three queries.
    pub churn: &'static [Way<Churn>],
    /// Records a spawn for each entity in a new buffer, and plays that. The time is for both, and
    /// leaves the buffer empty.
    pub command_spawn: &'static [Way<Drops>],
    /// The same, with an insert of a fourth component for each.
    pub command_insert: &'static [Way<Drops>],
    /// Gravity, drag, advance, bounce and age, as five systems on one thread.
    pub frame: &'static [Way<Drops>],
    /// The same with drag and advance once more, on rows that have 64 more bytes, which no system uses.
    pub wide_frame: &'static [Way<Drops>],
    /// Runs many systems on one thread, each of which moves the same few bodies.
    pub schedule: &'static [Way<SmallSystems>],
    /// Builds or runs the schedule of a game that has many systems, types and tables.
    pub large_game: &'static [Way<LargeGame>],
    /// Makes a tick for one viewer.
    pub replicate: &'static [Way<Shown>],
    /// Gives each node its parent, one call at a time. The nodes are already spawned.
    pub set_parent: &'static [Way<Tree>],
    /// Sums the ids of all descendants of the root, in any order.
    pub walk: &'static [Way<Tree>],
    /// Moves the root, and recomputes every world transform on one thread.
    pub propagate: &'static [Way<Tree>],
    /// Writes every id and component as bytes in memory, for the second time. A way may keep the
    /// buffer of the first, or its size. The checksum is of what those bytes load as.
    pub save: &'static [Way<Drops>],
    /// Makes a new world from such bytes.
    pub load: &'static [Way<Drops>],
}

/// The rows against a compiler for lanes.
#[derive(Clone, Copy)]
pub struct Spmd {
    pub mandelbrot: &'static [Way<Picture>],
    pub black_scholes: &'static [Way<Calls>],
    pub think: &'static [Way<Units>],
    pub particles: &'static [Way<Drops>],
}

impl Spmd {
    const ABSENT: Spmd = Spmd { mandelbrot: &[], black_scholes: &[], think: &[], particles: &[] };
}

/// The rows about neighbours. Each tick moves the points and updates the index.
#[derive(Clone, Copy)]
pub struct Near {
    pub battle: &'static [Way<Battle>],
    /// Each boid steers by sums over its neighbours.
    pub flock: &'static [Way<Swarm>],
    /// Each point finds the nearest other.
    pub nearest: &'static [Way<Swarm>],
    /// Lists the circles that overlap.
    pub pairs: &'static [Way<Swarm>],
}

impl Near {
    const ABSENT: Near = Near { battle: &[], flock: &[], nearest: &[], pairs: &[] };
}

impl Contender {
    /// A peer that takes part in nothing.
    const ABSENT: Contender = Contender {
        name: "",
        role: Role::Peer,
        spmd: Spmd::ABSENT,
        near: Near::ABSENT,
        think: &[],
        search: &[],
        motion: &[],
        motion_each: &[],
        motion_iter: &[],
        particles: &[],
        respawn: &[],
        cull: &[],
        spawn: &[],
        spawn_batch: &[],
        spawn_columns: &[],
        despawn: &[],
        insert_remove: &[],
        get: &[],
        world_get: &[],
        follow: &[],
        of_parent: &[],
        churn: &[],
        command_spawn: &[],
        command_insert: &[],
        frame: &[],
        wide_frame: &[],
        schedule: &[],
        large_game: &[],
        replicate: &[],
        set_parent: &[],
        walk: &[],
        propagate: &[],
        save: &[],
        load: &[],
    };
}
