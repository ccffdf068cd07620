//! The systems that destroy things, and keep the score and the lives.

use harrow_ecs::{glam::Vec2, prelude::*};

use crate::state::{Body, Bullet, ORB_RADIUS, Orb, Progress, Rock, SHIP_RADIUS, Ship};

pub const POINTS: u32 = 10;
const SMALLEST_ROCK: f32 = 11.0;
const GRACE_SECONDS: f32 = 2.0;

pub struct Combat;

impl Plugin for Combat {
    const NAME: &str = "combat";

    fn build(self, game: ScheduleBuilder) -> ScheduleBuilder {
        game.add_resource(Progress { score: 0, lives: 3, wave: 0 })
            .add(Phase::SIMULATION, (break_rocks, crash, expire))
    }
}

fn break_rocks(
    rocks: Query<(Entity, &Rock, &Body)>,
    bullets: Query<(Entity, &Body), With<Bullet>>,
    orbs: Query<(Entity, &WorldTransform), With<Orb>>,
    mut progress: ResMut<Progress>,
    random: Stream,
    mut commands: Commands,
) {
    // A despawn waits for the end of the tick, so this list keeps a weapon from hitting twice.
    let mut weapons = Vec::from_iter(bullets.iter().map(|(id, body)| (id, body.position, 0.0)));
    weapons.extend(orbs.iter().map(|(id, at)| (id, at.0.translation.truncate(), ORB_RADIUS)));
    for (entity, rock, body) in rocks {
        let hits = |at: Vec2, reach| at.distance(body.position) < rock.radius + reach;
        let Some(hit) = weapons.iter().position(|it| hits(it.1, it.2)) else { continue };
        commands.despawn(weapons.swap_remove(hit).0);
        commands.despawn(entity);
        progress.score = progress.score.saturating_add(POINTS);
        if rock.radius > SMALLEST_ROCK {
            let kick = Vec2::from(random.of(entity).unit_vector2(0)) * 45.0;
            for velocity in [body.velocity + kick, body.velocity - kick] {
                commands.spawn((Rock { radius: rock.radius / 2.0 }, Body { velocity, ..*body }));
            }
        }
    }
}

fn crash(
    entity: Entity,
    ship: &mut Ship,
    hull: &Body,
    rocks: Query<(&Rock, &Body)>,
    mut progress: ResMut<Progress>,
    time: Res<Time>,
    mut commands: Commands,
) {
    ship.grace -= time.delta_secs();
    for (rock, body) in rocks {
        if ship.grace <= 0.0 && body.position.distance(hull.position) < rock.radius + SHIP_RADIUS {
            ship.grace = GRACE_SECONDS;
            progress.lives = progress.lives.saturating_sub(1);
        }
    }
    if progress.lives == 0 {
        // The rotor and the orbs go with their parent.
        commands.despawn(entity);
    }
}

fn expire(entity: Entity, bullet: &mut Bullet, time: Res<Time>, mut commands: Commands) {
    bullet.seconds_left -= time.delta_secs();
    if bullet.seconds_left <= 0.0 {
        commands.despawn(entity);
    }
}
