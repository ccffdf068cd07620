//! The levels, which of them this CPU has, and the one door into code that is generic in the level.

use std::env::{self, VarError};
use std::fmt;
use std::str::FromStr;

use crate::backend::{self, Backend};

/// The environment variable that forces a level.
const FORCE: &str = "HARROW_SIMD";

/// An instruction set that kernels are compiled for.
///
/// ```
/// use harrow_kernels::Level;
///
/// assert_eq!("sse4.2".parse(), Ok(Level::Sse42));
/// assert_eq!(Level::Avx2.lanes(), 8);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Level {
    /// One lane in plain Rust, on any target.
    Scalar,
    /// The x86-64 baseline.
    Sse2,
    /// SSE4.2 and POPCNT.
    Sse42,
    /// AVX2 with the rest of x86-64-v3: BMI, F16C, FMA and LZCNT.
    Avx2,
    /// AVX-512 F, BW, CD, DQ and VL.
    Avx512,
    /// The AArch64 baseline.
    Neon,
    /// WebAssembly's 128-bit SIMD, in a build with `-C target-feature=+simd128`.
    Simd128,
}

impl Level {
    /// Every level. Those of one architecture go from the narrowest to the widest.
    pub const ALL: &[Level] = &[
        Level::Scalar,
        Level::Sse2,
        Level::Sse42,
        Level::Avx2,
        Level::Avx512,
        Level::Neon,
        Level::Simd128,
    ];

    /// The name that [`FromStr`] and `HARROW_SIMD` take.
    pub const fn name(self) -> &'static str {
        match self {
            Level::Scalar => "scalar",
            Level::Sse2 => "sse2",
            Level::Sse42 => "sse4.2",
            Level::Avx2 => "avx2",
            Level::Avx512 => "avx512",
            Level::Neon => "neon",
            Level::Simd128 => "simd128",
        }
    }

    /// How many lanes a register has. It divides 16. A kernel may take two registers of rows at a time.
    pub const fn lanes(self) -> usize {
        match self {
            Level::Scalar => 1,
            Level::Sse2 | Level::Sse42 | Level::Neon | Level::Simd128 => 4,
            Level::Avx2 => 8,
            Level::Avx512 => 16,
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Level {
    type Err = LevelError;

    fn from_str(name: &str) -> Result<Level, LevelError> {
        let mut levels = Level::ALL.iter().copied();
        levels
            .find(|level: &Level| level.name().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| LevelError::Unknown(name.to_owned()))
    }
}

/// Why a level can't be used.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LevelError {
    /// The name is not a level's.
    #[error("`{0}` is not a level; this CPU has {levels}", levels = available())]
    Unknown(String),
    /// This CPU lacks the level.
    #[error("this CPU lacks the level {0}; it has {levels}", levels = available())]
    Unsupported(Level),
    /// `HARROW_SIMD` holds the bad name or level.
    #[error("{FORCE} is set, and {0}")]
    Environment(Box<LevelError>),
}

/// The message, since `unwrap` and a `?` in `main` print this form.
impl fmt::Debug for LevelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn available() -> String {
    let names: Vec<&str> = Cpu::all().map(|cpu: Cpu| cpu.level().name()).collect();
    names.join(", ")
}

/// A [`Level`] that this CPU is proven to have.
///
/// ```
/// use harrow_kernels::{Cpu, slices};
///
/// for cpu in Cpu::all() {
///     assert_eq!(slices::sum(cpu, &[1.0, 2.0, 3.0]), 6.0);
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu(Level);

impl Cpu {
    /// The level that `HARROW_SIMD` names or, if that is unset or empty, the widest one here.
    ///
    /// # Errors
    /// If `HARROW_SIMD` names no level, or one that this CPU lacks.
    pub fn detect() -> Result<Cpu, LevelError> {
        let forced: Result<Cpu, LevelError> = match env::var(FORCE) {
            Ok(name) if !name.is_empty() => name.parse().and_then(Cpu::at),
            Err(VarError::NotUnicode(name)) => Err(LevelError::Unknown(name.display().to_string())),
            _ => Ok(Cpu::all().last().unwrap_or(Cpu(Level::Scalar))),
        };
        forced.map_err(|error: LevelError| LevelError::Environment(Box::new(error)))
    }

    /// This CPU, held to `level`.
    ///
    /// # Errors
    /// If this CPU lacks the level.
    pub fn at(level: Level) -> Result<Cpu, LevelError> {
        if backend::detected(level) { Ok(Cpu(level)) } else { Err(LevelError::Unsupported(level)) }
    }

    /// Every level that this CPU has, from scalar to the widest.
    pub fn all() -> impl Iterator<Item = Cpu> {
        Level::ALL.iter().filter_map(|level: &Level| Cpu::at(*level).ok())
    }

    /// The level.
    pub const fn level(self) -> Level {
        self.0
    }
}

/// A level as a type: the `S` in `F32<S>`.
///
/// The types that implement it are private. Code gets one only by being called from a [`Cpu`],
/// through a kernel or a [`dispatch`](crate::dispatch) function, so wherever an `S` is known, the
/// CPU has that level. That is why lanes can be made from constants in safe code.
pub trait Simd: Backend + Copy + fmt::Debug + Send + Sync + 'static {
    /// The level.
    const LEVEL: Level;
    /// How many lanes each value has: those of the level, or twice as many. It divides 16.
    const LANES: usize = Self::LEVEL.lanes();
}

/// Work that is generic in the level.
pub trait Job {
    /// What the work gives.
    type Output;
    /// Does the work at level `S`.
    fn run<S: Simd>(self) -> Self::Output;
}

/// Runs `job` at the level of `cpu`. No other code may name a level that needs detection.
#[inline]
pub fn run<J: Job>(cpu: Cpu, job: J) -> J::Output {
    match cpu.0 {
        #[cfg(x86_levels)]
        Level::Sse2 => job.run::<backend::x86::Sse<false>>(),
        #[cfg(x86_levels)]
        Level::Sse42 => job.run::<backend::x86::Sse<true>>(),
        #[cfg(x86_levels)]
        Level::Avx2 => job.run::<backend::x86::Avx2>(),
        #[cfg(x86_levels)]
        Level::Avx512 => job.run::<backend::x86::Avx512>(),
        #[cfg(neon_level)]
        Level::Neon => job.run::<backend::Neon>(),
        #[cfg(wasm_level)]
        Level::Simd128 => job.run::<backend::Simd128>(),
        _ => job.run::<backend::Scalar>(),
    }
}
