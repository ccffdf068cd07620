//! One number for the id and the values of every boid, in the order of the rows.

use harrow_ecs::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use super::boid::{Life, Position, Velocity, View};

pub fn checksum(world: &World) -> u64 {
    let mut hasher: Xxh3 = Xxh3::new();
    for (entity, position, velocity, life, view) in
        world.query_ref::<(Entity, &Position, &Velocity, &Life, &View)>()
    {
        hasher.update(&entity.to_bits().to_le_bytes());
        for vector in [position.0, velocity.0, view.centre, view.drift, view.escape] {
            hasher.update(&bytes(vector.x));
            hasher.update(&bytes(vector.y));
        }
        hasher.update(&bytes(life.0));
    }
    hasher.digest()
}

/// The sign and payload of a NaN differ between architectures, so all NaNs count as one.
fn bytes(value: f32) -> [u8; 4] {
    if value.is_nan() { 0x7fc0_0000 } else { value.to_bits() }.to_le_bytes()
}
