//! Each level as a token of `pulp`, for SIMD code that is not written with Harrow's lanes.
//!
//! A token never stands for more than its level. Beyond the level's features, those of x86-64 name only
//! FXSR, which is in the baseline.

use pulp::{Simd, WithSimd};

use crate::float_mode::{has_standard_floats, with_standard_floats};
use crate::{Cpu, Level};

/// The token of [`pulp`] for one [`Level`], from [`Cpu::pulp`]. Only the target's own levels have
/// variants.
///
/// [`dispatch`](Self::dispatch) runs code that is generic in the level. For code that is written for
/// one level, match on the variant: it proves that the CPU has that level's features, so its token has
/// the intrinsics as safe methods, and a `#[target_feature]` function that needs no more may be called.
///
/// ```
/// use harrow_kernels::Cpu;
/// use harrow_kernels::pulp::{Simd, WithSimd};
///
/// struct Width;
///
/// impl WithSimd for Width {
///     type Output = usize;
///
///     #[inline(always)]
///     fn with_simd<S: Simd>(self, _: S) -> usize {
///         S::F32_LANES
///     }
/// }
///
/// for cpu in Cpu::all() {
///     assert_eq!(cpu.pulp().dispatch(Width), cpu.level().lanes());
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Token {
    /// One lane, and no proof of anything.
    Scalar,
    /// SSE2. `pulp` has no generic operations for it, so `dispatch` gives [`pulp::Scalar128b`]: arrays
    /// of four, which the compiler vectorises.
    #[cfg(x86_levels)]
    Sse2(pulp::x86::V1),
    /// SSE4.2 and POPCNT.
    #[cfg(x86_levels)]
    Sse42(pulp::x86::V2),
    /// AVX2 with BMI, FMA and LZCNT.
    #[cfg(x86_levels)]
    Avx2(pulp::x86::V3),
    /// AVX-512 F, BW, CD, DQ and VL.
    #[cfg(x86_levels)]
    Avx512(pulp::x86::V4),
    /// NEON.
    #[cfg(neon_level)]
    Neon(pulp::aarch64::Neon),
    /// WebAssembly's 128-bit SIMD.
    #[cfg(wasm_level)]
    Simd128(pulp::wasm::Simd128),
}

impl Cpu {
    /// The token of [`pulp`] for this level, even if the CPU has a wider one. [`Token`] has an example.
    #[inline]
    pub fn pulp(self) -> Token {
        let token = match self.level() {
            #[cfg(x86_levels)]
            Level::Sse2 => pulp::x86::V1::try_new().map(Token::Sse2),
            #[cfg(x86_levels)]
            Level::Sse42 => pulp::x86::V2::try_new().map(Token::Sse42),
            #[cfg(x86_levels)]
            Level::Avx2 => pulp::x86::V3::try_new().map(Token::Avx2),
            #[cfg(x86_levels)]
            Level::Avx512 => pulp::x86::V4::try_new().map(Token::Avx512),
            #[cfg(neon_level)]
            Level::Neon => pulp::aarch64::Neon::try_new().map(Token::Neon),
            #[cfg(wasm_level)]
            Level::Simd128 => pulp::wasm::Simd128::try_new().map(Token::Simd128),
            Level::Scalar => Some(Token::Scalar),
            _ => None,
        };
        token.expect("a level has every feature of its token")
    }
}

impl Token {
    /// Runs `work` with this token, compiled for its level. As in a kernel, floats round to nearest and
    /// keep subnormals, whatever mode the thread is in.
    #[inline]
    pub fn dispatch<W: WithSimd>(self, work: W) -> W::Output {
        if has_standard_floats() {
            self.enter(work)
        } else {
            with_standard_floats(move || self.enter(work))
        }
    }

    /// Out of line, so that `work` is compiled once for each level and not once for each float mode too.
    #[inline(never)]
    fn enter<W: WithSimd>(self, work: W) -> W::Output {
        match self {
            Token::Scalar => Simd::vectorize(pulp::Scalar, work),
            #[cfg(x86_levels)]
            Token::Sse2(_) => Simd::vectorize(pulp::Scalar128b, work),
            #[cfg(x86_levels)]
            Token::Sse42(simd) => Simd::vectorize(simd, work),
            #[cfg(x86_levels)]
            Token::Avx2(simd) => Simd::vectorize(simd, work),
            #[cfg(x86_levels)]
            Token::Avx512(simd) => Simd::vectorize(simd, work),
            #[cfg(neon_level)]
            Token::Neon(simd) => Simd::vectorize(simd, work),
            #[cfg(wasm_level)]
            Token::Simd128(simd) => Simd::vectorize(simd, work),
        }
    }
}
