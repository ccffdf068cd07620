//! The split components that several benchmarks move.

use glam::Vec3;
use harrow_ecs::prelude::*;

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Position(pub Vec3);

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Velocity(pub Vec3);
