//! The floor: the same results from plain arrays, with no archetypes, generations or queries.
//!
//! Passes are vectorised at the CPU's widest level, whatever `HARROW_SIMD` says.

mod churn;
mod hierarchy;
mod lookups;
mod programs;
mod queries;
mod saves;
mod structure;
mod systems;

use glam::Vec3;
use harrow_ecs::kernels::Cpu;

use super::{Contender, Near, Role, Spmd, Way};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::flat::Flat;
use crate::near::grid::Grid;
use crate::near::swarm;
use crate::scenes::{Bodies, Drops, Scene};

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
    think: &[Way("a plain loop", programs::run)],
    search: &[Way("a plain loop", programs::run)],
    spmd: Spmd::ABSENT,
    near: Near {
        nearest: &[Way("the peers' grid", |scene, clock| {
            swarm::nearest(scene, clock, |grid: &Grid<u32, false>, at, own| {
                let other = grid.least(at, 1e9, |row| (*row != own).then_some(0));
                other.expect("there are others").0
            })
        })],
        ..Near::ABSENT
    },
    spawn: &[Way("push", structure::spawn)],
    spawn_batch: &[Way("collect", structure::spawn_batch)],
    spawn_columns: &[Way("extend_from_slice", structure::spawn_columns)],
    despawn: &[Way("swap_remove", structure::despawn)],
    insert_remove: &[Way("an array of options", structure::insert_remove)],
    get: &[Way("index", queries::get)],
    world_get: &[Way("index", queries::get)],
    follow: &[Way("index", lookups::follow)],
    of_parent: &[Way("index", lookups::of_parent)],
    churn: &[Way("arrays with holes, a list of changes", churn::lists)],
    command_spawn: &[Way("a list of rows, then push", structure::command_spawn)],
    command_insert: &[Way("a list of pairs, then an array of options", structure::command_insert)],
    frame: &[Way("one loop, an array for each field", systems::frame)],
    wide_frame: &[],
    large_game: &[],
    replicate: &[],
    schedule: &[Way("function pointers", systems::schedule)],
    set_parent: &[Way("an array of links", hierarchy::set_parent)],
    walk: &[Way("recursion over ranges of one array", hierarchy::walk)],
    propagate: &[Way("one loop with glam, parents first", hierarchy::propagate)],
    save: &[
        Way("extend_from_slice, new buffer", saves::save::<false>),
        Way("extend_from_slice, reused buffer", saves::save::<true>),
    ],
    load: &[Way("a copy of each array", saves::load)],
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

/// Times a pass over an array for each field: those of position, those of velocity, and life.
fn time_drops(drops: &Drops, clock: &mut Clock, pass: impl Fn([&mut [f32]; 7], u64)) -> Checksum {
    assert!(drops.entities().is_multiple_of(LINE), "the floor's passes have no tail");
    let mut flat: Flat<7> = Flat::new(drops.entities(), |row: usize| {
        let (position, velocity): (Vec3, Vec3) = (drops.positions[row].0, drops.velocities[row].0);
        [position.x, position.y, position.z, velocity.x, velocity.y, velocity.z, drops.lives[row].0]
    });
    clock.repeat(|tick: u64| pass(flat.arrays(), tick));

    let [x, y, z, vx, vy, vz, lives]: [&mut [f32]; 7] = flat.arrays();
    let mut checksum: Checksum = Checksum::default();
    for row in 0..drops.entities() {
        let position: Vec3 = Vec3::new(x[row], y[row], z[row]);
        checksum.add_drop(position, Vec3::new(vx[row], vy[row], vz[row]), lives[row]);
    }
    checksum
}
