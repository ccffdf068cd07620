//! The README's first program, on bevy_ecs.

use bevy_ecs::prelude::*;
use glam::Vec3;

#[derive(Component)]
struct Ball {
    position: Vec3,
    velocity: Vec3,
}

fn bounce(world: &mut World, dt: f32) {
    for mut ball in world.query::<&mut Ball>().iter_mut(world) {
        let step: Vec3 = ball.velocity * dt;
        ball.position += step;
        if ball.position.y < 0.0 {
            ball.velocity.y = -ball.velocity.y;
        }
    }
}

fn main() {
    let mut world: World = World::new();
    let ball: Entity = world.spawn(Ball { position: Vec3::Y, velocity: Vec3::NEG_Y }).id();
    bounce(&mut world, 2.0);
    assert_eq!(world.get::<Ball>(ball).unwrap().velocity, Vec3::Y);
}
