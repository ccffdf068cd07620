//! The primitive operations, and one back end for each level.
//!
//! **The level invariant**, on which every intrinsic here leans: no code that is instantiated with
//! a level's type, or with one of its register types, runs unless the CPU has that level. The
//! types are private to this crate, but for `Scalar`, which every CPU has. Only `level::run` names the
//! others, behind a `Cpu`, and each names its own `Doubled`.
//!
//! Everything here is `inline(always)`, and so is each closure, because an intrinsic is inlined
//! only into a function that has its target features.

/// Defines functions of one safe expression each.
macro_rules! plain {
    ($($name:ident($($arg:ident: $ty:ty),*) -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($($arg: $ty),*) -> $output {
            $body
        }
    )*};
}

/// Defines functions whose bodies call the intrinsics of the level that they belong to.
#[allow(unused_macros)]
macro_rules! intrinsics {
    ($($name:ident($($arg:ident: $ty:ty),*) -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe)]
        fn $name($($arg: $ty),*) -> $output {
            // SAFETY: by the level invariant the CPU has these instructions, and they touch no
            // memory.
            unsafe { $body }
        }
    )*};
}

/// Defines operations of a register newtype that are each one intrinsic on two registers.
#[allow(unused_macros)]
macro_rules! binary {
    ($($name:ident: $intrinsic:expr),* $(,)?) => {
        intrinsics! { $($name(a: Self, b: Self) -> Self = Self($intrinsic(a.0, b.0));)* }
    };
}

pub(crate) mod fallback;
mod features;
#[cfg(neon_level)]
mod neon;
#[cfg(any(x86_levels, neon_level, wasm_level))]
mod pair;
#[cfg(any(neon_level, wasm_level))]
mod portable;
mod register;
mod scalar;
#[cfg(wasm_level)]
mod simd128;
#[cfg(any(x86_levels, neon_level, wasm_level))]
mod twice;
#[cfg(x86_levels)]
pub(crate) mod x86;

use crate::Level;
#[cfg(neon_level)]
pub(crate) use neon::Neon;
pub(crate) use register::{FloatReg, IntReg, MaskReg, Reg, build};
pub use scalar::Scalar;
#[cfg(wasm_level)]
pub(crate) use simd128::Simd128;

/// The most lanes that any level has, and so the rows in a block of padding.
pub const MAX_LANES: usize = 16;

/// For each byte, the numbers of its set bits, and then zeros.
pub(crate) static SET_BITS: [[u8; 8]; 256] = {
    let (mut table, mut index) = ([[0; 8]; 256], 0);
    while index < 256 * 8 {
        let (byte, bit) = (index / 8_usize, index % 8);
        if byte >> bit & 1 == 1 {
            table[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u8;
        }
        index += 1;
    }
    table
};

/// Hides from the optimiser which comparison of floats gave `flag`.
///
/// On AArch64, LLVM turns "compare with a constant, then select" into `fmaxnm` or `fminnm`. Those
/// give NaN for a signalling NaN, where the select gives the constant.
#[inline(always)]
fn opaque(flag: bool) -> bool {
    #[cfg(target_arch = "aarch64")]
    let flag: bool = {
        let mut word: u32 = flag.into();
        // SAFETY: the assembly is only a comment.
        unsafe {
            std::arch::asm!("/* {0:w} */", inout(reg) word, options(pure, nomem, nostack, preserves_flags))
        };
        word != 0
    };
    flag
}

/// Whether this CPU has `level`.
pub(crate) fn detected(level: Level) -> bool {
    match level {
        Level::Scalar => true,
        Level::Neon => cfg!(neon_level),
        Level::Simd128 => cfg!(wasm_level),
        #[cfg(x86_levels)]
        _ => x86::detected(level),
        #[cfg(not(x86_levels))]
        _ => false,
    }
}

/// A level's registers, and the operations that go from one kind to another or to memory.
///
/// Every register type holds the same number of lanes. Pointers need no alignment, unless a
/// function says so.
#[doc(hidden)]
pub trait Backend: Sized {
    /// The level with two registers for each value, unless that would be too many lanes or it must have one.
    type Doubled: crate::Simd;
    type RegMask: MaskReg;
    type RegI32: IntReg<Elem = u32, Mask = Self::RegMask>;
    type RegI64: IntReg<Elem = u64, Mask = Self::RegMask>;
    type RegF32: FloatReg<Elem = f32, Mask = Self::RegMask, Bits = Self::RegI32>;
    type RegF64: FloatReg<Elem = f64, Mask = Self::RegMask, Bits = Self::RegI64>;

    fn i32_to_f32(a: Self::RegI32) -> Self::RegF32;
    fn i32_to_f64(a: Self::RegI32) -> Self::RegF64;
    fn f32_to_f64(a: Self::RegF32) -> Self::RegF64;
    fn f64_to_f32(a: Self::RegF64) -> Self::RegF32;
    /// Rounds toward zero. A lane that doesn't fit an `i32` gets any value.
    fn truncate_f32(a: Self::RegF32) -> Self::RegI32;
    /// Each lane `as i32`.
    fn f32_to_i32(a: Self::RegF32) -> Self::RegI32;
    /// Rounds toward zero. A lane that doesn't fit an `i32` gets any value.
    fn truncate_f64(a: Self::RegF64) -> Self::RegI32;
    /// 64-bit lanes from their halves.
    fn join(low: Self::RegI32, high: Self::RegI32) -> Self::RegI64;
    /// The low and the high halves of 64-bit lanes.
    fn split(a: Self::RegI64) -> [Self::RegI32; 2];
    /// The low and the high halves of the unsigned product.
    fn mul_halves(a: Self::RegI32, b: Self::RegI32) -> [Self::RegI32; 2];

    #[inline(always)]
    fn mul_wide_signed(a: Self::RegI32, b: Self::RegI32) -> Self::RegI64 {
        fallback::mul_wide_signed::<Self>(a, b)
    }

    /// Whether [`compress`](Self::compress) takes only a few instructions.
    const COMPRESSES: bool = false;

    /// The lanes whose bit is set, in order from the first lane. The lanes after them hold zeros or any of `a`'s.
    #[inline(always)]
    fn compress(mut lanes: u32, a: Self::RegI32) -> Self::RegI32 {
        let words = Reg::to_array(a);
        Reg::from_fn(
            #[inline(always)]
            |_| {
                let next = lanes.trailing_zeros() as usize % MAX_LANES;
                lanes &= lanes.wrapping_sub(1);
                words[next]
            },
        )
    }

    /// Zero-extends one byte into each lane.
    ///
    /// # Safety
    /// `from` is readable for one element a lane.
    unsafe fn load_8(from: *const u8) -> Self::RegI32;

    /// # Safety
    /// As for [`load_8`](Self::load_8).
    unsafe fn load_16(from: *const u16) -> Self::RegI32;

    /// Stores the low byte of each lane.
    ///
    /// # Safety
    /// `to` is writable for one element a lane.
    unsafe fn store_8(to: *mut u8, a: Self::RegI32);

    /// # Safety
    /// As for [`store_8`](Self::store_8).
    unsafe fn store_16(to: *mut u16, a: Self::RegI32);

    /// Widens one half float into each lane.
    ///
    /// # Safety
    /// As for [`load_8`](Self::load_8).
    #[inline(always)]
    unsafe fn load_f16(from: *const u16) -> Self::RegF32 {
        // SAFETY: the same contract.
        fallback::f16_to_f32::<Self>(unsafe { Self::load_16(from) })
    }

    /// Stores the nearest half float to each lane, ties to even.
    ///
    /// # Safety
    /// As for [`store_8`](Self::store_8).
    #[inline(always)]
    unsafe fn store_f16(to: *mut u16, a: Self::RegF32) {
        // SAFETY: the same contract.
        unsafe { Self::store_16(to, fallback::f32_to_f16::<Self>(a)) }
    }

    /// Transposes: lane `l` of register `w < K` is `rows[l * stride + w]`.
    ///
    /// # Safety
    /// Those words are readable, and aligned as `u32`. `K` is 2, 3 or 4; `stride` is `K`, or more if
    /// `K` is 4.
    #[inline(always)]
    unsafe fn load_words<const K: usize>(rows: *const u32, stride: usize) -> [Self::RegI32; 4] {
        // SAFETY: the same contract.
        unsafe { fallback::load_words::<Self::RegI32, K>(rows, stride) }
    }

    /// The inverse of [`load_words`](Self::load_words).
    ///
    /// # Safety
    /// As there, with the words writable.
    #[inline(always)]
    unsafe fn store_words<const K: usize>(rows: *mut u32, stride: usize, words: [Self::RegI32; 4]) {
        // SAFETY: the same contract.
        unsafe { fallback::store_words::<Self::RegI32, K>(rows, stride, words) }
    }
}
