//! The same fountain as any ECS would run it: whole components, and a loop over entities.

use std::f32::consts::TAU;

use glam::Vec3;
use harrow_ecs::Error;
use harrow_ecs::kernels::math;
use harrow_ecs::kernels::random::{Draws, Stream};
use harrow_ecs::prelude::*;

use super::fountain::{BOUNCE, DRAG, DT, GRAVITY, JETS, NOZZLE, Particle, TALL_SHARE};

#[derive(Component)]
pub struct Position(pub Vec3);

#[derive(Component)]
pub struct Velocity(pub Vec3);

#[derive(Component)]
pub struct Life(pub f32);

/// Gravity, drag and the bounce.
#[inline]
pub fn fly(position: &mut Vec3, velocity: &mut Vec3) {
    velocity.y -= GRAVITY * DT;
    *velocity *= 1.0 - velocity.length() * (DRAG * DT);
    *position += *velocity * DT;

    if position.y < 0.0 {
        position.y *= -BOUNCE;
        velocity.y *= -BOUNCE;
    }
}

/// A new drop, from four uniform draws.
fn launch([turn, tier, push, span]: [f32; 4]) -> Particle {
    let jet: f32 = (turn * JETS).floor();
    // The sine of `std` differs between systems. This one has the bits of a kernel's.
    let (sin, cos): (f32, f32) = math::sin_cos((jet + (turn * JETS - jet) * 0.15) * (TAU / JETS));
    let (outward, upward): (f32, f32) =
        if tier < TALL_SHARE { (tier * 3.0, 11.5) } else { (1.9 + tier * 0.3, 8.0) };
    (
        NOZZLE,
        Vec3::new(cos * outward, upward + push * 0.5, sin * outward),
        (100.0 + span * 200.0) * DT,
    )
}

/// One step of one drop.
#[inline]
pub fn step_one(
    entity: Entity,
    position: &mut Vec3,
    velocity: &mut Vec3,
    life: &mut f32,
    random: Stream,
) {
    fly(position, velocity);
    *life -= DT;
    if *life <= 0.0 {
        (*position, *velocity, *life) = launch(random.of(entity).uniform4(0));
    }
}

/// One step of every drop.
pub fn step(world: &mut World, random: Stream) {
    for (entity, mut position, mut velocity, mut life) in
        world.query::<(Entity, &mut Position, &mut Velocity, &mut Life)>()
    {
        step_one(entity, &mut position.0, &mut velocity.0, &mut life.0, random);
    }
}

/// The drops of tick 0. Each has used up a random part of its life, so that they respawn evenly.
pub fn first_drops(count: usize, seed: u64) -> impl Iterator<Item = Particle> {
    let random: Stream = Stream::new(seed, 0, 0);
    (0..count).map(move |index: usize| {
        let draws: Draws = random.of(index as u64);
        let (position, velocity, life): Particle = launch(draws.uniform4(0));
        (position, velocity, life * draws.uniform(4))
    })
}

/// A world of these drops, on whole components.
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
