//! The README's first program, on hecs.

use glam::Vec3;
use hecs::{Entity, World};

struct Ball {
    position: Vec3,
    velocity: Vec3,
}

fn bounce(world: &mut World, dt: f32) {
    for ball in world.query_mut::<&mut Ball>() {
        ball.position += ball.velocity * dt;
        if ball.position.y < 0.0 {
            ball.velocity.y = -ball.velocity.y;
        }
    }
}

fn main() {
    let mut world: World = World::new();
    let ball: Entity = world.spawn((Ball { position: Vec3::Y, velocity: Vec3::NEG_Y },));
    bounce(&mut world, 2.0);
    assert_eq!(world.get::<&Ball>(ball).unwrap().velocity, Vec3::Y);
}
