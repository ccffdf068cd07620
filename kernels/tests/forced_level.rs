//! `HARROW_SIMD`. The test is alone in its process because it changes the environment.

#[path = "common/levels.rs"]
mod common;

use harrow_kernels::Cpu;

fn detect_with(value: &str) -> Result<Cpu, String> {
    // SAFETY: no other thread of this process uses the environment.
    unsafe { std::env::set_var("HARROW_SIMD", value) };
    Cpu::detect().map_err(|error| error.to_string())
}

#[test]
fn the_environment_forces_a_level_or_gets_an_error() {
    for cpu in common::levels() {
        assert_eq!(detect_with(cpu.level().name()), Ok(cpu));
    }
    assert_eq!(detect_with("").ok(), Cpu::all().last());
    assert!(
        detect_with("fast")
            .unwrap_err()
            .starts_with("HARROW_SIMD is set, and `fast` is not a level")
    );
    assert!(
        detect_with("simd128").unwrap_err().starts_with("HARROW_SIMD is set, and this CPU lacks")
    );
}
