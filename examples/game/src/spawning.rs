//! Brings in the ship, its bullets, and each wave's rocks and orbs.

use std::f32::consts::{FRAC_PI_2, TAU};

use harrow_ecs::{command::all, glam::Vec2, prelude::*};

use crate::motion::direction;
use crate::state::{Body, Bullet, FIELD, Input, Orb, Progress, Rock, Rotor, SHIP_RADIUS, Ship};

const BULLET_SPEED: f32 = 480.0;
const RELOAD_SECONDS: f32 = 0.2;
const MOST_ROCKS: u32 = 12;
const ORBS: u8 = 3;
const ORBIT: f32 = 34.0;

pub struct Spawning;

impl Plugin for Spawning {
    const NAME: &str = "spawning";

    fn build(self, game: ScheduleBuilder) -> ScheduleBuilder {
        let ship = Ship { heading: -FRAC_PI_2, reload: 0.0, grace: 0.0 };
        let body = Body { position: FIELD / 2.0, velocity: Vec2::ZERO };
        let ship = (ship, body).with_child(Rotor { angle: 0.0 });
        let wave = (next_wave, renew_orbs).run_if(|rocks: Query<&Rock>| rocks.count() == 0);
        game.add_setup(|world| world.spawn_family(ship).map(drop))
            .add(Phase::SIMULATION, (fire, wave))
    }
}

fn fire(ship: &mut Ship, body: &Body, input: Res<Input>, time: Res<Time>, mut commands: Commands) {
    ship.reload -= time.delta_secs();
    if input.fire && ship.reload <= 0.0 {
        ship.reload = RELOAD_SECONDS;
        let position = body.position + direction(ship.heading) * SHIP_RADIUS;
        let velocity = body.velocity + direction(ship.heading) * BULLET_SPEED;
        commands.spawn((Bullet { seconds_left: 1.0 }, Body { position, velocity }));
    }
}

fn next_wave(
    _: &Ship,
    ship: &Body,
    mut progress: ResMut<Progress>,
    random: Stream,
    mut commands: Commands,
) {
    progress.wave = progress.wave.saturating_add(1);
    for rock in 0..progress.wave.saturating_add(3).min(MOST_ROCKS) {
        // Rocks start on a ring around the ship, so that none appears on top of it.
        let position = ship.position + Vec2::from(random.of(()).unit_vector2(2 * rock)) * 280.0;
        let velocity = Vec2::from(random.of(()).unit_vector2(2 * rock + 1)) * 50.0;
        commands.spawn((Rock { radius: 44.0 }, Body { position, velocity }));
    }
}

fn renew_orbs(rotor: Entity, _: Where<With<Rotor>>, mut commands: Commands) {
    commands.despawn(all::<With<Orb>>());
    for index in 0..ORBS {
        let offset = direction(TAU * f32::from(index) / f32::from(ORBS)) * ORBIT;
        commands.entity(rotor).spawn_child((Orb, Transform::from_translation(offset.extend(0.0))));
    }
}
