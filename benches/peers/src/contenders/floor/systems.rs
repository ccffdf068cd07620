//! The work of the systems, with no schedule.

use std::hint::black_box;

use harrow_ecs::kernels::geometry::Vec3Lanes;
use harrow_ecs::kernels::{Cpu, F32, Mask, Simd, blocks, dispatch};

use super::{LINE, Lines, as_lines, time_drops, widest};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Position, Velocity};
use crate::fountain::DT;
use crate::logic::{self, FRAME_DRAG, FRAME_GRAVITY};
use crate::scenes::{Drops, SmallSystems};

/// All five systems in one loop, which is the most that fusion could give.
#[dispatch]
fn all_five<S: Simd>(arrays: [&mut [f32]; 7]) {
    let [x, y, z, vx, vy, vz, lives]: [&mut [f32]; 7] = arrays;
    let lines: usize = lives.len() / LINE;
    let (x, y, z): (Lines<'_>, Lines<'_>, Lines<'_>) =
        (as_lines(x, lines), as_lines(y, lines), as_lines(z, lines));
    let (vx, vy, vz): (Lines<'_>, Lines<'_>, Lines<'_>) =
        (as_lines(vx, lines), as_lines(vy, lines), as_lines(vz, lines));
    let lives: Lines<'_> = as_lines(lives, lines);

    for line in 0..lines {
        for block in blocks::<S>(LINE) {
            let load = |array: &[[f32; LINE]]| -> F32<S> { block.load(&array[line]) };
            let mut position: Vec3Lanes<S> = Vec3Lanes::new(load(x), load(y), load(z));
            let mut velocity: Vec3Lanes<S> = Vec3Lanes::new(load(vx), load(vy), load(vz));
            velocity.y -= FRAME_GRAVITY * DT;
            velocity *= FRAME_DRAG;
            position += velocity * DT;
            let below: Mask<S> = position.y.lt(0.0);
            velocity.y = below.select(-velocity.y, velocity.y);
            let life: F32<S> = load(lives) - below.select(2.0 * DT, DT);
            block.store(&mut x[line], position.x);
            block.store(&mut y[line], position.y);
            block.store(&mut z[line], position.z);
            block.store(&mut vx[line], velocity.x);
            block.store(&mut vy[line], velocity.y);
            block.store(&mut vz[line], velocity.z);
            block.store(&mut lives[line], life);
        }
    }
}

pub fn frame(drops: &Drops, clock: &mut Clock) -> Checksum {
    let cpu: Cpu = widest();
    time_drops(drops, clock, |arrays: [&mut [f32]; 7], _: u64| all_five(cpu, arrays))
}

type System = fn(&mut [Position], &[Velocity]);

pub fn schedule(scene: &SmallSystems, clock: &mut Clock) -> Checksum {
    let mut positions: Vec<Position> = scene.bodies.positions.clone();
    let velocities: &[Velocity] = &scene.bodies.velocities;
    // The compiler must not see that they are all one function, and inline it.
    let systems: Vec<System> = black_box(vec![logic::move_slices::<true>; scene.systems]);
    clock.repeat(|_: u64| {
        for system in &systems {
            system(&mut positions, velocities);
        }
    });

    let mut checksum: Checksum = Checksum::default();
    for (position, velocity) in positions.iter().zip(velocities) {
        checksum.add_body(position.0, velocity.0);
    }
    checksum
}
