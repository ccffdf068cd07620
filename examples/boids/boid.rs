//! What a boid is made of, and the sky that it flies in.
//!
//! Lengths are in units of a boid's range of sight, and times are in seconds. No component holds a
//! pointer or a `usize`, so chunks end at the same rows on every target.

use glam::Vec2;
use harrow_ecs::kernels::random::Draws;
use harrow_ecs::prelude::*;

pub const CRUISING_SPEED: f32 = 3.0;
pub const MEAN_LIFE: f32 = 20.0;
/// Boids for each unit of area, if they were spread evenly.
const DENSITY: f32 = 2.0;

#[derive(Component, Lanes, Place, Clone, Copy)]
#[harrow(split)]
pub struct Position(pub Vec2);

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Velocity(pub Vec2);

/// Seconds left.
#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Life(pub f32);

/// What a boid sees of its neighbours, relative to itself. All is zero for one that is alone.
#[derive(Component, Lanes, Clone, Copy, Default)]
#[harrow(split)]
pub struct View {
    /// The way to their centre.
    pub centre: Vec2,
    /// Their mean velocity, less its own.
    pub drift: Vec2,
    /// The way out from among those that are too close.
    pub escape: Vec2,
}

pub type Boid = (Position, Velocity, Life, View);

/// A boid that flies in any direction. It uses draws 0 and 1.
pub fn hatch(position: Vec2, draws: Draws) -> Boid {
    let velocity: Vec2 = Vec2::from(draws.unit_vector2(0)) * CRUISING_SPEED;
    let life: f32 = draws.range(1, 0.5, 1.5) * MEAN_LIFE;
    (Position(position), Velocity(velocity), Life(life), View::default())
}

/// A rectangle. A boid that leaves it comes in at the opposite edge.
#[derive(Clone, Copy)]
pub struct Sky {
    /// Its width and height.
    pub size: Vec2,
    /// The number of boids that it feeds.
    pub room: u32,
}

impl Sky {
    /// It grows with the boids, so that each has as many neighbours in a run of any size.
    pub fn with_room(room: u32) -> Sky {
        const SHAPE: Vec2 = Vec2::new(5.0, 3.0);
        let scale: f32 = (room as f32 / DENSITY / SHAPE.element_product()).sqrt().ceil();
        Sky { size: SHAPE * scale.max(1.0), room }
    }
}
