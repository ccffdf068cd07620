//! Levels are detected, forced and refused as documented.

use harrow_kernels::{Cpu, Level, LevelError, Simd, dispatch};

#[dispatch]
fn running_at<S: Simd>() -> (Level, usize) {
    (S::LEVEL, S::LANES)
}

#[test]
fn a_function_runs_at_the_level_that_it_is_given() {
    for cpu in crate::common::levels() {
        assert_eq!(running_at(cpu), (cpu.level(), cpu.level().lanes()));
    }
}

#[test]
fn the_baseline_of_the_architecture_is_always_there() {
    assert_eq!(Cpu::all().next().unwrap().level(), Level::Scalar);
    assert_eq!(Cpu::at(Level::Sse2).is_ok(), cfg!(target_arch = "x86_64"));
    assert_eq!(Cpu::at(Level::Neon).is_ok(), cfg!(target_arch = "aarch64"));
}

/// A script that emulates a CPU says which level that must give.
#[test]
fn the_widest_level_is_the_one_that_the_emulated_cpu_has() {
    match std::env::var("HARROW_TEST_WIDEST") {
        Ok(expected) => assert_eq!(Cpu::detect().unwrap().level().name(), expected),
        Err(_) => crate::common::report_skipped("no CPU is emulated: the check of its level"),
    }
}

#[test]
fn names_parse_back_and_a_wrong_one_lists_the_right_ones() {
    for level in Level::ALL {
        assert_eq!(level.to_string().parse(), Ok(*level));
    }
    let message = "avx9".parse::<Level>().unwrap_err().to_string();
    assert!(message.starts_with("`avx9` is not a level; this CPU has scalar"), "{message}");
}

#[test]
fn a_level_that_the_cpu_lacks_is_an_error() {
    let error = Cpu::at(Level::Simd128).unwrap_err();
    assert_eq!(error, LevelError::Unsupported(Level::Simd128));
    assert!(error.to_string().contains("lacks the level simd128"));
}

#[test]
fn a_dispatched_function_can_return_a_mutable_borrow() {
    #[dispatch]
    fn first_block<S: Simd>(values: &mut [u8]) -> &mut [u8] {
        &mut values[..S::LANES]
    }
    for cpu in crate::common::levels() {
        assert_eq!(first_block(cpu, &mut [0; 16]).len(), cpu.level().lanes());
    }
}

#[test]
fn a_dispatched_function_can_borrow_and_be_generic() {
    #[dispatch]
    fn first_block<S: Simd, T: Copy>(values: &[T]) -> &[T] {
        &values[..S::LANES]
    }
    for cpu in crate::common::levels() {
        assert_eq!(first_block(cpu, &['x'; 16]).len(), cpu.level().lanes());
    }
}
