//! Runs the fountain of the `particles` example at the widest level, which must be `simd128`.

#[path = "../../../examples/particles/checksum.rs"]
mod checksum;
#[path = "../../../examples/particles/fountain.rs"]
mod fountain;
#[allow(dead_code)]
#[path = "../../../examples/particles/plain.rs"]
mod plain;

use harrow_ecs::kernels::Level;
use harrow_ecs::kernels::random::Stream;
use harrow_ecs::{Config, World};

/// The checksum that the example prints for these flags.
// SAFETY: nothing else in the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn particles_checksum(entities: u32, steps: u32, seed: u32) -> u64 {
    let drops = plain::first_drops(entities as usize, seed.into());
    let mut world: World = fountain::world(Config::new(), drops).unwrap();
    assert_eq!(world.cpu().level(), Level::Simd128);
    for tick in 1..=steps {
        world.run(fountain::step(Stream::new(seed.into(), tick.into(), 0)));
    }
    checksum::checksum(&fountain::drops(&world))
}
