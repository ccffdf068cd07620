//! How a boid flies: Reynolds's three rules and a few more, each as a kernel of its own.
//!
//! Small kernels cost little, because the schedule fuses them: they take turns on each chunk while
//! that is in the cache.

use glam::Vec2;
use harrow_ecs::kernels::random::Stream;
use harrow_ecs::prelude::*;

use super::boid::{CRUISING_SPEED, Position, Sky, Velocity, View};

const SEPARATION: f32 = 6.0;
const ALIGNMENT: f32 = 5.0;
const COHESION: f32 = 4.0;
const WHIM: f32 = 6.0;
const PACE: f32 = 4.0;

/// Away from those that are too close.
#[kernel]
pub fn separate(velocity: &mut Velocity, view: &View, #[uniform] time: Res<Time>) {
    velocity.0 += view.escape * (SEPARATION * time.delta_secs());
}

/// Along with the neighbours.
#[kernel]
pub fn align(velocity: &mut Velocity, view: &View, #[uniform] time: Res<Time>) {
    velocity.0 += view.drift * (ALIGNMENT * time.delta_secs());
}

/// Towards their centre.
#[kernel]
pub fn cohere(velocity: &mut Velocity, view: &View, #[uniform] time: Res<Time>) {
    velocity.0 += view.centre * (COHESION * time.delta_secs());
}

/// Anywhere. The stream is this system's in this tick, and a boid's draws depend only on its id, so
/// it doesn't matter which thread or lane gets it.
#[kernel]
pub fn wander(
    entity: Entity,
    velocity: &mut Velocity,
    #[uniform] random: Stream,
    #[uniform] time: Res<Time>,
) {
    velocity.0 += Vec2::from(random.of(entity).unit_vector2(0)) * (WHIM * time.delta_secs());
}

/// Back towards the cruising speed.
#[kernel]
pub fn cruise(velocity: &mut Velocity, #[uniform] time: Res<Time>) {
    let wanted = velocity.0.normalize_or_zero() * CRUISING_SPEED;
    velocity.0 = velocity.0.lerp(wanted, PACE * time.delta_secs());
}

/// Onward, and in again at the opposite edge.
#[kernel]
pub fn fly(
    position: &mut Position,
    velocity: &Velocity,
    #[uniform] sky: Res<Sky>,
    #[uniform] time: Res<Time>,
) {
    position.0 += velocity.0 * time.delta_secs();
    position.0 -= (position.0 / sky.size).floor() * sky.size;
}
