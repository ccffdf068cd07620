//! What `.ci/cross` calls in WebAssembly, where the widest level must be `simd128`.

#[path = "../../../examples/particles/checksum.rs"]
mod checksum;
#[path = "../../../examples/particles/fountain.rs"]
mod fountain;
#[allow(dead_code)]
#[path = "../../../examples/particles/plain.rs"]
mod plain;

use harrow_ecs::kernels::Level;
use harrow_ecs::kernels::random::Stream;
use harrow_ecs::prelude::*;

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

/// The seed of a world that was given none.
// SAFETY: nothing else in the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn default_seed() -> u64 {
    World::new().seed()
}

/// How many of two systems run in a world that has a pool of two threads, on a target with no clock.
// SAFETY: nothing else in the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn systems_run_in_a_pool() -> u32 {
    // This target starts no thread, so the caller is the one that works.
    let builder = rayon_core::ThreadPoolBuilder::new().num_threads(2).use_current_thread();
    let pool = builder.spawn_handler(|_| Ok(())).build().unwrap();
    let mut world = World::with_config(Config::new().thread_pool(pool.into())).unwrap();
    assert_eq!(world.threads(), 2);
    world.insert_resource(0_u8);
    world.insert_resource(0_u16);
    let builder = Schedule::builder()
        .add(Phase::SIMULATION, System::new("a", |mut runs: ResMut<u8>| *runs += 1))
        .add(Phase::SIMULATION, System::new("b", |mut runs: ResMut<u16>| *runs += 1));
    builder.build(&mut world).unwrap().run(&mut world, Default::default());
    u32::from(*world.resource::<u8>().unwrap()) + u32::from(*world.resource::<u16>().unwrap())
}

/// Entropy for a module that doesn't go through wasm-bindgen.
///
/// # Safety
/// `start` is writable for `len` bytes.
// SAFETY: getrandom looks for one function of this name and signature.
#[cfg(target_family = "wasm")]
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    start: *mut u8,
    len: usize,
) -> Result<(), getrandom::Error> {
    #[link(wasm_import_module = "env")]
    unsafe extern "C" {
        safe fn random_byte() -> u8;
    }
    for index in 0..len {
        // SAFETY: the caller's promise.
        unsafe { start.add(index).write(random_byte()) };
    }
    Ok(())
}
