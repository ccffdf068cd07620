//! Brings in the ship, its bullets, and each wave's rocks and orbs.

use std::f32::consts::{FRAC_PI_2, TAU};

use harrow_ecs::{glam::Vec2, prelude::*};

use crate::motion::direction;
use crate::state::{Body, Bullet, FIELD, Input, Orb, Progress, Rock, Rotor, SHIP_RADIUS, Ship};

const BULLET_SPEED: f32 = 480.0;
const RELOAD_SECONDS: f32 = 0.2;
const MOST_ROCKS: u32 = 12;
const ORBS: u8 = 3;
const ORBIT: f32 = 34.0;

pub fn ship(world: &mut World) -> Result<(), harrow_ecs::Error> {
    let ship: Entity = world.spawn((
        Ship { heading: -FRAC_PI_2, reload: 0.0, grace: 0.0 },
        Body { position: FIELD / 2.0, velocity: Vec2::ZERO },
        Transform::default(),
        WorldTransform::default(),
    ));
    let rotor: Entity = world.spawn((Rotor { angle: 0.0 }, Transform::default()));
    world.set_parent(rotor, ship)
}

pub fn fire(
    ships: Query<(&mut Ship, &Body)>,
    input: Res<Input>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (mut ship, body) in ships {
        ship.reload -= time.delta_secs();
        if input.fire && ship.reload <= 0.0 {
            ship.reload = RELOAD_SECONDS;
            let ahead: Vec2 = direction(ship.heading);
            let position: Vec2 = body.position + ahead * SHIP_RADIUS;
            let velocity: Vec2 = body.velocity + ahead * BULLET_SPEED;
            commands.spawn((Bullet { seconds_left: 1.0 }, Body { position, velocity }));
        }
    }
}

pub fn field_is_clear(rocks: Query<&Rock>) -> bool {
    rocks.count() == 0
}

pub fn next_wave(
    ships: Query<&Body, With<Ship>>,
    mut progress: ResMut<Progress>,
    random: Stream,
    mut commands: Commands,
) {
    let Ok(ship) = ships.single() else { return };
    progress.wave = progress.wave.saturating_add(1);
    for rock in 0..progress.wave.saturating_add(3).min(MOST_ROCKS) {
        // Rocks start on a ring around the ship, so that none appears on top of it.
        let offset: Vec2 = Vec2::from(random.of(()).unit_vector2(2 * rock)) * 280.0;
        let velocity: Vec2 = Vec2::from(random.of(()).unit_vector2(2 * rock + 1)) * 50.0;
        commands
            .spawn((Rock { radius: 44.0 }, Body { position: ship.position + offset, velocity }));
    }
}

pub fn renew_orbs(
    rotors: Query<Entity, With<Rotor>>,
    orbs: Query<Entity, With<Orb>>,
    mut commands: Commands,
) {
    let Ok(rotor) = rotors.single() else { return };
    for orb in orbs {
        commands.despawn(orb);
    }
    for index in 0..ORBS {
        let offset: Vec2 = direction(TAU * f32::from(index) / f32::from(ORBS)) * ORBIT;
        let transform: Transform = Transform::from_translation(offset.extend(0.0));
        let orb: Entity = commands.spawn((Orb, transform, WorldTransform::default()));
        commands.set_parent(orb, rotor);
    }
}
