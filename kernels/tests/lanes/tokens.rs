//! The tokens of `pulp`.

use harrow_kernels::pulp::{Simd, WithSimd};
use harrow_kernels::{Level, Token};

use crate::common::levels;

/// Gives the name of the type that it runs with, and the roots of some numbers.
struct Roots([f32; 35]);

impl WithSimd for Roots {
    type Output = (&'static str, usize, [f32; 35]);

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Self::Output {
        let (registers, tail) = S::as_mut_simd_f32s(&mut self.0);
        registers.iter_mut().for_each(|x| *x = simd.sqrt_f32s(*x));
        tail.iter_mut().for_each(|x| *x = x.sqrt());
        (std::any::type_name::<S>().rsplit("::").next().unwrap(), S::F32_LANES, self.0)
    }
}

#[test]
fn each_level_dispatches_with_its_own_token_and_never_a_wider_one() {
    let numbers = std::array::from_fn(|index| index as f32);
    for cpu in levels() {
        let name = match cpu.level() {
            Level::Scalar => "Scalar",
            Level::Sse2 => "Scalar128b",
            Level::Sse42 => "V2",
            Level::Avx2 => "V3",
            Level::Avx512 => "V4",
            Level::Neon => "Neon",
            _ => "Simd128",
        };
        let expected = (name, cpu.level().lanes(), numbers.map(f32::sqrt));
        assert_eq!(cpu.pulp().dispatch(Roots(numbers)), expected);
    }
}

#[test]
fn a_token_is_the_variant_of_its_level_and_has_that_levels_intrinsics() {
    #[cfg(target_arch = "x86_64")]
    use harrow_kernels::pulp::cast;

    for cpu in levels() {
        let (level, two): (Level, f32) = match cpu.pulp() {
            Token::Scalar => (Level::Scalar, 2.0),
            #[cfg(target_arch = "x86_64")]
            Token::Sse2(simd) => {
                (Level::Sse2, cast::<_, [f32; 4]>(simd.sse._mm_sqrt_ps(cast([4.0_f32; 4])))[3])
            }
            #[cfg(target_arch = "x86_64")]
            Token::Sse42(simd) => {
                (Level::Sse42, cast::<_, [f32; 4]>(simd.sse4_1._mm_floor_ps(cast([2.5_f32; 4])))[3])
            }
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(simd) => {
                let one = cast([1.0_f32; 8]);
                (Level::Avx2, cast::<_, [f32; 8]>(simd.fma._mm256_fmadd_ps(one, one, one))[7])
            }
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(simd) => {
                let one = cast([1.0_f32; 16]);
                (Level::Avx512, cast::<_, [f32; 16]>(simd.avx512f._mm512_add_ps(one, one))[15])
            }
            #[cfg(target_arch = "aarch64")]
            Token::Neon(simd) => (Level::Neon, simd.reduce_sum_f32s(simd.splat_f32s(0.5))),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            Token::Simd128(simd) => (Level::Simd128, simd.reduce_sum_f32s(simd.splat_f32s(0.5))),
            other => panic!("{other:?} is not tested"),
        };
        assert_eq!((level, two), (cpu.level(), 2.0));
    }
}
