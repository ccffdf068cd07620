//! The arithmetic of each workload on whole components, written once for all who use them.
//!
//! The forms on slices take each as its own argument, which tells the compiler that they don't
//! overlap, so that it can vectorise them.

use glam::{Affine3A, Vec3};
use harrow_ecs::kernels::random::Stream;
use harrow_ecs::relation::Transform;

use crate::components::{
    Aim, Health, Heat, Key, Life, Offset, Position, Radius, Tint, Velocity, Visible,
};
use crate::fountain::DT;
use crate::plain;
use crate::scenes::{Planes, SEED};

pub const FRAME_GRAVITY: f32 = 9.8;
/// The share of its velocity that a drop keeps in one frame.
pub const FRAME_DRAG: f32 = 0.999;

#[inline(always)]
pub fn move_one(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0 * DT;
}

/// With `FLAT`, it casts the slices to plain floats, which the compiler vectorises with no shuffles.
#[inline]
pub fn move_slices<const FLAT: bool>(positions: &mut [Position], velocities: &[Velocity]) {
    if FLAT {
        let positions: &mut [f32] = bytemuck::cast_slice_mut(positions);
        let velocities: &[f32] = bytemuck::cast_slice(velocities);
        for (position, velocity) in positions.iter_mut().zip(velocities) {
            *position += velocity * DT;
        }
    } else {
        for (position, velocity) in positions.iter_mut().zip(velocities) {
            move_one(position, velocity);
        }
    }
}

/// The example's step without the respawn. On copies, the bounce is a select and not a conditional
/// store, so the compiler can vectorise the loop. That about halves the time.
#[inline(always)]
pub fn fly_one(position: &mut Position, velocity: &mut Velocity, life: &mut Life) {
    let (mut new_position, mut new_velocity): (Vec3, Vec3) = (position.0, velocity.0);
    plain::fly(&mut new_position, &mut new_velocity);
    (position.0, velocity.0) = (new_position, new_velocity);
    life.0 -= DT;
}

#[inline]
pub fn fly_slices(positions: &mut [Position], velocities: &mut [Velocity], lives: &mut [Life]) {
    for ((position, velocity), life) in positions.iter_mut().zip(velocities).zip(lives) {
        fly_one(position, velocity, life);
    }
}

/// The random numbers of a timed tick.
pub fn random(tick: u64) -> Stream {
    Stream::new(SEED, tick, 1)
}

/// The example's whole step, with the rare respawn kept out of line.
#[inline(always)]
pub fn step_one(
    key: &Key,
    position: &mut Position,
    velocity: &mut Velocity,
    life: &mut Life,
    random: Stream,
) {
    fly_one(position, velocity, life);
    if life.0 <= 0.0 {
        (position.0, velocity.0, life.0) = respawn(*key, random);
    }
}

/// The respawn has a loop of its own, because its call would keep the first from being vectorised.
#[inline]
pub fn step_slices(
    keys: &[Key],
    positions: &mut [Position],
    velocities: &mut [Velocity],
    lives: &mut [Life],
    random: Stream,
) {
    fly_slices(positions, velocities, lives);
    for (row, life) in lives.iter_mut().enumerate() {
        if life.0 <= 0.0 {
            (positions[row].0, velocities[row].0, life.0) = respawn(keys[row], random);
        }
    }
}

/// A new drop. The example gives one for any drop whose life is spent.
#[cold]
pub fn respawn(key: Key, random: Stream) -> (Vec3, Vec3, f32) {
    let (mut position, mut velocity, mut life): (Vec3, Vec3, f32) = (Vec3::ZERO, Vec3::ZERO, 0.0);
    plain::step_one(key.0, &mut position, &mut velocity, &mut life, random);
    (position, velocity, life)
}

/// It tests every plane: an early exit is mispredicted, and can't be vectorised.
#[inline(always)]
pub fn cull_one(position: &Position, radius: &Radius, visible: &mut Visible, planes: &Planes) {
    let Vec3 { x, y, z }: Vec3 = position.0;
    let mut inside: bool = true;
    for &[a, b, c, d] in planes {
        inside &= x * a + y * b + z * c + d >= -radius.0;
    }
    visible.0 = inside;
}

#[inline]
pub fn cull_slices(
    positions: &[Position],
    radii: &[Radius],
    flags: &mut [Visible],
    planes: Planes,
) {
    for ((position, radius), visible) in positions.iter().zip(radii).zip(flags) {
        cull_one(position, radius, visible, &planes);
    }
}

/// The first of the frame's five systems. The third, advance, is `move_one`.
#[inline(always)]
pub fn gravity_one(velocity: &mut Velocity) {
    velocity.0.y -= FRAME_GRAVITY * DT;
}

#[inline]
pub fn gravity_slices(velocities: &mut [Velocity]) {
    velocities.iter_mut().for_each(gravity_one);
}

#[inline(always)]
pub fn drag_one(velocity: &mut Velocity) {
    velocity.0 *= FRAME_DRAG;
}

/// On plain floats, which the compiler vectorises with no shuffles.
#[inline]
pub fn drag_slices(velocities: &mut [Velocity]) {
    for float in bytemuck::cast_slice_mut::<Velocity, f32>(velocities) {
        *float *= FRAME_DRAG;
    }
}

/// A branch and not a select: few drops are below the ground, so most velocities are never fetched.
#[inline(always)]
pub fn bounce_one(position: &Position, velocity: &mut Velocity) {
    if position.0.y < 0.0 {
        velocity.0.y = -velocity.0.y;
    }
}

#[inline]
pub fn bounce_slices(positions: &[Position], velocities: &mut [Velocity]) {
    for (position, velocity) in positions.iter().zip(velocities) {
        bounce_one(position, velocity);
    }
}

#[inline(always)]
pub fn age_one(position: &Position, life: &mut Life) {
    life.0 -= if position.0.y < 0.0 { 2.0 * DT } else { DT };
}

#[inline]
pub fn age_slices(positions: &[Position], lives: &mut [Life]) {
    for (position, life) in positions.iter().zip(lives) {
        age_one(position, life);
    }
}

/// Looks up a position for each handle, and adds up one field's bits. No lookup waits for another.
#[inline(always)]
pub fn look_up<H>(handles: impl IntoIterator<Item = H>, mut get: impl FnMut(H) -> Position) -> u64 {
    let mut total: u64 = 0;
    for handle in handles {
        total += u64::from(get(handle).0.x.to_bits());
    }
    total
}

/// A node's world transform. glam does the same operations in the same order as Harrow, so the
/// results can be compared bit for bit.
#[inline(always)]
pub fn place(parent: &Affine3A, local: &Transform) -> Affine3A {
    *parent
        * Affine3A::from_scale_rotation_translation(local.scale, local.rotation, local.translation)
}

/// The seconds by which a hunter aims ahead of its target.
pub const LEAD: f32 = 0.5;

#[inline(always)]
pub fn follow(own: &Position, (there, velocity): (&Position, &Velocity)) -> Aim {
    Aim(there.0 + velocity.0 * LEAD - own.0)
}

/// Where a child will be after its parent's next step.
#[inline(always)]
pub fn attach(offset: &Offset, (at, velocity, radius): (&Position, &Velocity, &Radius)) -> Aim {
    Aim(at.0 + velocity.0 * DT + offset.0 * radius.0)
}

#[inline(always)]
pub fn burn_one(health: &mut Health, heat: &Heat) {
    health.0 -= heat.0 * DT;
}

/// From red for the dying to green for the healthy.
#[inline(always)]
pub fn tint(health: &Health) -> Tint {
    let share = (health.0 * 0.01).clamp(0.0, 1.0);
    Tint(Vec3::new(1.0 - share * share, share * (2.0 - share), share * 0.2))
}

#[inline]
pub fn tint_slices(tints: &mut [Tint], healths: &[Health]) {
    for (slot, health) in tints.iter_mut().zip(healths) {
        *slot = tint(health);
    }
}
