//! One number for where every drop ended.

use xxhash_rust::xxh3::Xxh3;

use super::fountain::Particle;

pub fn checksum(drops: &[Particle]) -> u64 {
    let mut hasher: Xxh3 = Xxh3::new();
    for (position, velocity, life) in drops {
        for value in [position.to_array(), velocity.to_array()].as_flattened().iter().chain([life])
        {
            hasher.update(&value.to_le_bytes());
        }
    }
    hasher.digest()
}
