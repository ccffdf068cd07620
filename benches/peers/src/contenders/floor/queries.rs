//! The rows that read and write components in place: passes and lookups.

use glam::Vec3;
use harrow_ecs::kernels::geometry::Vec3Lanes;
use harrow_ecs::kernels::random::Stream;
use harrow_ecs::kernels::{Cpu, F32, Simd, blocks, dispatch, slices};

use super::{LINE, Lines, as_lines, time_drops, widest};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Key, Position};
use crate::flat::Flat;
use crate::fountain::DT;
use crate::logic;
use crate::scenes::{Bodies, Drops, Lookups, Scene, Spheres};

/// Each float moves on its own, so the vectors can stay whole.
fn flat_bodies(bodies: &Bodies) -> Flat<2> {
    let positions: &[f32] = bytemuck::cast_slice(&bodies.positions);
    let velocities: &[f32] = bytemuck::cast_slice(&bodies.velocities);
    Flat::new(positions.len(), |index: usize| [positions[index], velocities[index]])
}

pub fn move_flat(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    let cpu: Cpu = widest();
    let mut flat: Flat<2> = flat_bodies(bodies);
    let [positions, velocities]: [&mut [f32]; 2] = flat.arrays();
    clock.repeat(|_: u64| slices::add_scaled(cpu, positions, velocities, DT));

    let mut checksum: Checksum = Checksum::default();
    for (position, velocity) in positions.chunks(3).zip(velocities.chunks(3)) {
        checksum.add_body(Vec3::from_slice(position), Vec3::from_slice(velocity));
    }
    checksum
}

/// With `random`, spent drops respawn. They are few, so that is done one by one.
#[dispatch]
fn step<S: Simd>(arrays: [&mut [f32]; 7], keys: &[Key], random: Option<Stream>) {
    let lines: usize = keys.len() / LINE;
    let [x, y, z, vx, vy, vz, lives]: [&mut [f32]; 7] = arrays;
    // Equal lengths, in whole lines, leave no checks in the loop.
    let (x, y, z): (Lines<'_>, Lines<'_>, Lines<'_>) =
        (as_lines(x, lines), as_lines(y, lines), as_lines(z, lines));
    let (vx, vy, vz): (Lines<'_>, Lines<'_>, Lines<'_>) =
        (as_lines(vx, lines), as_lines(vy, lines), as_lines(vz, lines));
    let lives: Lines<'_> = as_lines(lives, lines);

    for line in 0..lines {
        let mut any_spent: bool = false;
        for block in blocks::<S>(LINE) {
            let load = |array: &[[f32; LINE]]| -> F32<S> { block.load(&array[line]) };
            let mut position: Vec3Lanes<S> = Vec3Lanes::new(load(x), load(y), load(z));
            let mut velocity: Vec3Lanes<S> = Vec3Lanes::new(load(vx), load(vy), load(vz));
            let life: F32<S> = load(lives) - DT;
            crate::selected::fly(&mut position, &mut velocity);
            block.store(&mut x[line], position.x);
            block.store(&mut y[line], position.y);
            block.store(&mut z[line], position.z);
            block.store(&mut vx[line], velocity.x);
            block.store(&mut vy[line], velocity.y);
            block.store(&mut vz[line], velocity.z);
            block.store(&mut lives[line], life);
            any_spent |= block.active().any(life.le(0.0));
        }
        if let Some(random) = random
            && any_spent
        {
            let mut spent: u32 =
                (0..LINE).map(|row: usize| u32::from(lives[line][row] <= 0.0) << row).sum();
            while spent != 0 {
                let row: usize = spent.trailing_zeros() as usize;
                spent &= spent - 1;
                let (position, velocity, life): (Vec3, Vec3, f32) =
                    logic::respawn(keys[line * LINE + row], random);
                [x[line][row], y[line][row], z[line][row]] = position.to_array();
                [vx[line][row], vy[line][row], vz[line][row]] = velocity.to_array();
                lives[line][row] = life;
            }
        }
    }
}

pub fn step_flat<const RESPAWN: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    let cpu: Cpu = widest();
    time_drops(drops, clock, |arrays: [&mut [f32]; 7], tick: u64| {
        step(cpu, arrays, &drops.keys, RESPAWN.then(|| logic::random(tick)));
    })
}

pub fn cull(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    let cpu: Cpu = widest();
    let mut flat: Flat<4> = Flat::new(spheres.entities(), |row: usize| {
        spheres.positions[row].0.extend(spheres.radii[row].0).to_array()
    });
    let [x, y, z, radii]: [&mut [f32]; 4] = flat.arrays();
    let mut flags: Vec<bool> = vec![false; spheres.entities()];
    clock.repeat(|_: u64| {
        slices::spheres_in_frustum(cpu, [x, y, z], radii, &spheres.planes, &mut flags);
    });

    let mut checksum: Checksum = Checksum::default();
    for (position, visible) in spheres.positions.iter().zip(flags) {
        checksum.add_value(position.0, visible);
    }
    checksum
}

pub fn get(lookups: &Lookups, clock: &mut Clock) -> Checksum {
    let mut flat: Flat<2> = flat_bodies(&lookups.bodies);
    let [floats, _]: [&mut [f32]; 2] = flat.arrays();
    let positions: &[Position] = bytemuck::cast_slice(floats);
    let mut total: u64 = 0;
    clock.repeat(|_: u64| {
        total += logic::look_up(&lookups.picks, |row: &u32| positions[*row as usize]);
    });
    Checksum::of(total)
}
