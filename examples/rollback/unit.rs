//! What a unit is made of, and the field that it fights on.
//!
//! Lengths are in fixed point, with 16 bits after the point, and times are in ticks.

use harrow_ecs::kernels::random::Draws;
use harrow_ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// The side of one cell of the field.
pub const ONE: i32 = 1 << 16;
/// The cells along each side of the field.
pub const CELLS: i32 = 32;
/// The greatest coordinate on the field.
pub const EDGE: i32 = CELLS * ONE - 1;
/// How far from its banner a unit's place may be, along each axis.
const SPREAD: i32 = 5 * ONE;

#[derive(Component, Lanes, Clone, Copy, Serialize, Deserialize)]
#[harrow(split)]
pub struct Position {
    pub x: i32,
    pub y: i32,
}

#[derive(Component, Lanes, Clone, Copy, Default, Serialize, Deserialize)]
#[harrow(split)]
pub struct Velocity {
    pub x: i32,
    pub y: i32,
}

/// Whom a unit follows, and its place relative to their banner.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Post {
    pub player: u8,
    pub offset: [i32; 2],
}

/// The blows that it can still take.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Health(pub i32);

pub type Unit = (Position, Velocity, Post, Health);

/// A new unit, in its place by a banner.
pub fn enlist(player: usize, banner: [i32; 2], draws: Draws) -> Unit {
    let offset: [i32; 2] = [0, 1].map(|axis: u32| draws.range_i32(axis, -SPREAD, SPREAD));
    let [x, y]: [i32; 2] = [0, 1].map(|axis: usize| (banner[axis] + offset[axis]).clamp(0, EDGE));
    let post: Post = Post { player: player as u8, offset };
    (Position { x, y }, Velocity::default(), post, Health(draws.range_i32(2, 5, 60)))
}

impl Position {
    /// The index of its cell.
    pub fn cell(self) -> usize {
        (self.y / ONE * CELLS + self.x / ONE) as usize
    }
}
