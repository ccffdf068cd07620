//! The systems that move things.

use harrow_ecs::glam::{Quat, Vec2};
use harrow_ecs::{kernels::math, prelude::*};

use crate::state::{Body, FIELD, Input, Rotor, Ship};

const TURN_RATE: f32 = 4.0;
const ROTOR_RATE: f32 = 2.5;
const THRUST: f32 = 320.0;
const DRAG: f32 = 0.8;

/// Harrow's `sin` and `cos`, unlike std's, give the same bits on every platform.
pub fn direction(angle: f32) -> Vec2 {
    Vec2::new(math::cos(angle), math::sin(angle))
}

fn rotation(angle: f32) -> Quat {
    let half: Vec2 = direction(angle / 2.0);
    Quat::from_xyzw(0.0, 0.0, half.y, half.x)
}

pub fn steer(ships: Query<(&mut Ship, &mut Body)>, input: Res<Input>, time: Res<Time>) {
    let thrust: f32 = if input.thrust { THRUST } else { 0.0 };
    for (mut ship, mut body) in ships {
        ship.heading += input.turn * TURN_RATE * time.delta_secs();
        let acceleration: Vec2 = direction(ship.heading) * thrust - body.velocity * DRAG;
        body.velocity += acceleration * time.delta_secs();
    }
}

#[kernel]
pub fn drift(body: &mut Body, #[uniform] time: Res<Time>) {
    body.position += body.velocity * time.delta_secs();
    body.position.x = wrap(body.position.x, FIELD.x);
    body.position.y = wrap(body.position.y, FIELD.y);
}

#[helper]
fn wrap(at: f32, size: f32) -> f32 {
    if at < 0.0 {
        at + size
    } else if at >= size {
        at - size
    } else {
        at
    }
}

/// Only the ship has children, so it is the only body that needs a transform.
pub fn place_ship(ships: Query<(&Ship, &Body, &mut Transform)>) {
    for (ship, body, mut transform) in ships {
        transform.translation = body.position.extend(0.0);
        transform.rotation = rotation(ship.heading);
    }
}

pub fn spin(rotors: Query<(&mut Rotor, &mut Transform)>, time: Res<Time>) {
    for (mut rotor, mut transform) in rotors {
        rotor.angle += ROTOR_RATE * time.delta_secs();
        transform.rotation = rotation(rotor.angle);
    }
}
