//! The game's components and resources, and what becomes of each in a save.

use harrow_ecs::save::{Schema, Type};
use harrow_ecs::{glam::Vec2, prelude::*};
use serde::{Deserialize, Serialize};

/// The size of the field, whose origin is its top left corner.
pub const FIELD: Vec2 = Vec2::new(800.0, 600.0);
pub const SHIP_RADIUS: f32 = 12.0;
pub const ORB_RADIUS: f32 = 5.0;

#[derive(Component, Lanes, Clone, Copy, Serialize, Deserialize)]
#[harrow(split)]
pub struct Body {
    pub position: Vec2,
    pub velocity: Vec2,
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[harrow(requires(Transform))]
pub struct Ship {
    pub heading: f32,
    /// Seconds until it can fire.
    pub reload: f32,
    /// Seconds until a rock can hurt it.
    pub grace: f32,
}

/// A child of the ship that spins, and so carries its own children, the orbs, around.
#[derive(Component, Clone, Serialize, Deserialize)]
#[harrow(requires(Transform))]
pub struct Rotor {
    pub angle: f32,
}

/// Breaks one rock, and is spent.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Orb;

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Bullet {
    pub seconds_left: f32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Rock {
    pub radius: f32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Progress {
    pub score: u32,
    pub lives: u32,
    pub wave: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Input {
    /// From -1, for left, to 1.
    pub turn: f32,
    pub thrust: bool,
    pub fire: bool,
}

pub fn declare(schema: Schema) -> Schema {
    schema
        .with(Type::<Body>::component("body"))
        .with(Type::<Ship>::component("ship"))
        .with(Type::<Rotor>::component("rotor"))
        .with(Type::<Orb>::component("orb"))
        .with(Type::<Bullet>::component("bullet"))
        .with(Type::<Rock>::component("rock"))
        .with(Type::<Progress>::resource("progress").required(true))
        .local::<Input>()
}
