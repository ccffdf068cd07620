//! The fountain: its components, and one step of it as a kernel.

use std::f32::consts::TAU;

use glam::Vec3;
use harrow_ecs::Error;

use harrow_ecs::kernels::random::Stream;
use harrow_ecs::prelude::*;

/// Seconds in a step.
pub const DT: f32 = 1.0 / 60.0;
pub const GRAVITY: f32 = 9.81;
/// The share of its velocity that a drop loses for each metre that it flies.
pub const DRAG: f32 = 0.02;
/// The share of its fall that a drop gets back from the ground.
pub const BOUNCE: f32 = 0.62;
pub const NOZZLE: Vec3 = Vec3::new(0.0, 0.2, 0.0);
/// A ring of this many jets stands around a tall one.
pub const JETS: f32 = 14.0;
/// The share of the drops that the tall jet gets.
pub const TALL_SHARE: f32 = 0.3;

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Position(pub Vec3);

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Velocity(pub Vec3);

/// Seconds left.
#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Life(pub f32);

/// Gravity, drag and the bounce.
#[helper]
pub fn fly(position: &mut Vec3, velocity: &mut Vec3) {
    velocity.y -= GRAVITY * DT;
    *velocity *= 1.0 - velocity.length() * (DRAG * DT);
    *position += *velocity * DT;

    if position.y < 0.0 {
        position.y *= -BOUNCE;
        velocity.y *= -BOUNCE;
    }
}

/// A new drop's velocity and life, from four uniform draws. It lives for 100 to 300 steps.
#[helper]
fn launch([turn, tier, push, span]: [f32; 4]) -> (Vec3, f32) {
    let jet = (turn * JETS).floor();
    let (sin, cos) = ((jet + (turn * JETS - jet) * 0.15) * (TAU / JETS)).sin_cos();
    let (outward, upward) =
        if tier < TALL_SHARE { (tier * 3.0, 11.5) } else { (1.9 + tier * 0.3, 8.0) };
    (Vec3::new(cos * outward, upward + push * 0.5, sin * outward), (100.0 + span * 200.0) * DT)
}

/// One step of every drop.
#[kernel]
pub fn step(
    entity: Entity,
    position: &mut Position,
    velocity: &mut Velocity,
    life: &mut Life,
    #[uniform] random: Stream,
) {
    fly(&mut position.0, &mut velocity.0);
    life.0 -= DT;

    if life.0 <= 0.0 {
        position.0 = NOZZLE;
        (velocity.0, life.0) = launch(random.of(entity).uniform4(0));
    }
}

/// One drop's position, velocity and life.
pub type Particle = (Vec3, Vec3, f32);

/// A world of these drops, on split components.
pub fn world(config: Config, drops: impl Iterator<Item = Particle>) -> Result<World, Error> {
    let mut world: World = World::with_config(config)?;
    world.spawn_batch(drops.map(|(position, velocity, life): Particle| {
        (Position(position), Velocity(velocity), Life(life))
    }))?;
    Ok(world)
}

/// The drops of such a world, in the order in which they were spawned.
pub fn drops(world: &World) -> Vec<Particle> {
    let mut drops: Vec<Particle> = Vec::with_capacity(world.len());
    for (position, velocity, life) in world.query_ref::<(&Position, &Velocity, &Life)>() {
        drops.push((position.0, velocity.0, life.0));
    }
    drops
}
