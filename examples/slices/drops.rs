//! Drops of water under gravity and drag, which bounce on the ground.

use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::query::ChunkItem;
use xxhash_rust::xxh3::Xxh3;

/// Seconds in a step.
pub const DT: f32 = 1.0 / 60.0;
pub const GRAVITY: f32 = 9.81;
/// The share of its velocity that a drop loses for each metre that it flies.
pub const DRAG: f32 = 0.02;
/// The share of its fall that a drop gets back from the ground.
pub const BOUNCE: f32 = 0.62;

/// It is split, so a chunk has a slice of `f32` for each of x, y and z.
#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Position(pub [f32; 3]);

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Velocity(pub [f32; 3]);

/// Seconds left.
#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Life(pub f32);

pub type Drops = (&'static mut Position, &'static mut Velocity, &'static mut Life);

/// A chunk's slices: those of position, those of velocity, and life.
#[inline(always)]
pub fn fields((position, velocity, life): ChunkItem<'_, Drops>) -> [&mut [f32]; 7] {
    let ([x, y, z], [vx, vy, vz]) = (position.0, velocity.0);
    [x, y, z, vx, vy, vz, life.0]
}

/// The same drops on every call.
pub fn world(config: Config, count: usize) -> Result<World, Error> {
    let mut world = World::with_config(config)?;
    world.spawn_batch((0..count as u64).map(|index| {
        let [east, up, north, span] = Stream::new(1, 0, 0).of(index).uniform4(0);
        let velocity = [east * 4.0 - 2.0, up * 12.0, north * 4.0 - 2.0];
        (Position([0.0, 0.2, 0.0]), Velocity(velocity), Life(10.0 + span * 5.0))
    }))?;
    Ok(world)
}

/// One number for every bit of every drop.
pub fn checksum(world: &World) -> u64 {
    let mut hasher = Xxh3::new();
    for (position, velocity, life) in world.query_ref::<(&Position, &Velocity, &Life)>() {
        for value in position.0.iter().chain(&velocity.0).chain([&life.0]) {
            hasher.update(&value.to_le_bytes());
        }
    }
    hasher.digest()
}
