//! Finds each boid's neighbours, and sums up what it sees of them.

use glam::Vec2;
use harrow_ecs::prelude::*;

use super::boid::{Position, Velocity, View};

const SIGHT: f32 = 1.0;
const PERSONAL_SPACE: f32 = 0.55;

/// The index of all boids, with a copy of each one's velocity. The schedule keeps it up to date.
pub type Flock = Near<Position, Velocity>;

#[kernel]
pub fn look(
    entity: Entity,
    position: &Position,
    velocity: &Velocity,
    view: &mut View,
    #[uniform] flock: &Flock,
) {
    let (mut centre, mut drift, mut escape) = (Vec2::ZERO, Vec2::ZERO, Vec2::ZERO);
    let mut count = 0.0_f32;
    for other in flock.within(position.0, SIGHT) {
        if other.entity == entity {
            continue;
        }
        let offset = other.position - position.0;
        let intrusion = (1.0 - offset.length() / PERSONAL_SPACE).max(0.0);
        centre += offset;
        drift += other.components.0 - velocity.0;
        escape -= offset.normalize_or_zero() * intrusion;
        count += 1.0;
    }
    let share = 1.0 / count.max(1.0);
    *view = View { centre: centre * share, drift: drift * share, escape };
}
