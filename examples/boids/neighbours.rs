//! Finds each boid's nearest neighbours, and sums up what it sees of them.
//!
//! A search differs from boid to boid, so it is plain code, by entity. It leaves a [`View`] of a fixed
//! size, which the kernels can take in lanes.

use glam::Vec2;
use harrow_ecs::prelude::*;
use harrow_ecs::query::Item;
use harrow_ecs::{Scratch, ScratchList};

use super::boid::{Position, Velocity, View};
use super::grid::{Grid, Sighting};

/// A boid heeds only so many, however thick the flock is.
const NEAREST: usize = 16;
const PERSONAL_SPACE: f32 = 0.55;

#[derive(Clone, Copy)]
struct Neighbour {
    /// The bits of its squared distance, which order as the number does, and then a tie-breaker.
    rank: u64,
    offset: Vec2,
    velocity: Vec2,
}

pub type Looker = (Entity, &'static Position, &'static Velocity, &'static mut View);
pub type Looking<'a> = (Res<'a, Grid>, &'a mut Scratch);

pub fn look(
    (entity, position, velocity, mut view): Item<'_, Looker>,
    (grid, scratch): Looking<'_>,
) {
    // Each task has its own scratch, and the next boid reuses it, so this soon stops allocating.
    let mut neighbours: ScratchList<'_, Neighbour> = scratch.list();
    grid.around(position.0, |other: Sighting| {
        let offset: Vec2 = other.position - position.0;
        let squared: f32 = offset.length_squared();
        if squared < 1.0 && other.entity != entity {
            let rank: u64 = u64::from(squared.to_bits()) << 32 | neighbours.len() as u64;
            neighbours.push(Neighbour { rank, offset, velocity: other.velocity });
        }
    });
    // An unstable sort may order equals differently in another version of Rust, but no two are equal.
    neighbours.sort_unstable_by_key(|neighbour: &Neighbour| neighbour.rank);
    neighbours.truncate(NEAREST);
    *view = sum_up(&neighbours, velocity.0);
}

fn sum_up(neighbours: &[Neighbour], own_velocity: Vec2) -> View {
    let mut view: View = View::default();
    for Neighbour { offset, velocity, .. } in neighbours {
        let share: f32 = 1.0 / neighbours.len() as f32;
        let intrusion: f32 = (1.0 - offset.length() / PERSONAL_SPACE).max(0.0);
        view.centre += *offset * share;
        view.drift += (*velocity - own_velocity) * share;
        view.escape -= offset.normalize_or_zero() * intrusion;
    }
    view
}
