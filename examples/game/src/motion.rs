//! The systems that move things.

use harrow_ecs::glam::{Quat, Vec2};
use harrow_ecs::{kernels::math, prelude::*};

use crate::state::{Body, FIELD, Input, Rotor, Ship};

const TURN_RATE: f32 = 4.0;
const ROTOR_RATE: f32 = 2.5;
const THRUST: f32 = 320.0;
const DRAG: f32 = 0.8;

pub struct Motion;

impl Plugin for Motion {
    const NAME: &str = "motion";

    fn build(self, game: ScheduleBuilder) -> ScheduleBuilder {
        game.add(Phase::SIMULATION, (steer, drift, place_ship, spin, World::propagate_transforms))
    }
}

/// Harrow's `sin` and `cos`, unlike std's, give the same bits on every platform.
pub fn direction(angle: f32) -> Vec2 {
    Vec2::new(math::cos(angle), math::sin(angle))
}

fn rotation(angle: f32) -> Quat {
    let half = direction(angle / 2.0);
    Quat::from_xyzw(0.0, 0.0, half.y, half.x)
}

fn steer(ship: &mut Ship, body: &mut Body, input: Res<Input>, time: Res<Time>) {
    ship.heading += input.turn * TURN_RATE * time.delta_secs();
    let thrust = direction(ship.heading) * if input.thrust { THRUST } else { 0.0 };
    body.velocity += (thrust - body.velocity * DRAG) * time.delta_secs();
}

#[kernel]
fn drift(body: &mut Body, #[uniform] time: Res<Time>) {
    body.position += body.velocity * time.delta_secs();
    body.position -= (body.position / FIELD).floor() * FIELD;
}

/// Only the ship has children, so it is the only body that needs a transform.
fn place_ship(ship: &Ship, body: &Body, transform: &mut Transform) {
    transform.translation = body.position.extend(0.0);
    transform.rotation = rotation(ship.heading);
}

fn spin(rotor: &mut Rotor, transform: &mut Transform, time: Res<Time>) {
    rotor.angle += ROTOR_RATE * time.delta_secs();
    transform.rotation = rotation(rotor.angle);
}
