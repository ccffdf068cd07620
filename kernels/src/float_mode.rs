//! Holds a thread to IEEE 754 while Harrow works on it.
//!
//! Audio and physics libraries set a thread to flush subnormals to zero, and the threads that it starts
//! inherit that. Each way into arithmetic reads the mode, which takes a few nanoseconds, and replaces it
//! only if it is not the standard one.

use std::hint::black_box;
use std::marker::PhantomData;

/// While it lives, this thread rounds to nearest, keeps subnormals and traps on nothing.
///
/// The compiler doesn't know that arithmetic depends on the mode. So it protects work that goes from
/// memory to memory; a value that is worked out in registers needs [`with_standard_floats`].
#[must_use]
pub struct StandardFloats {
    /// The mode to give back, if it was another.
    theirs: Option<register::Bits>,
    /// A mode belongs to one thread.
    thread: PhantomData<*const ()>,
}

impl StandardFloats {
    /// Sets the standard mode.
    #[inline(always)]
    pub fn enter() -> StandardFloats {
        let mut floats = StandardFloats { theirs: None, thread: PhantomData };
        floats.renew();
        floats
    }

    /// Sets it again, after code that may have chosen a mode of its own, which is then the one to give
    /// back. Returns whether that had happened.
    #[inline(always)]
    pub fn renew(&mut self) -> bool {
        let mode = register::read();
        let is_other = mode & register::CONTROL != register::STANDARD;
        if is_other {
            self.theirs = Some(mode);
            register::write(mode & !register::CONTROL | register::STANDARD);
        }
        is_other
    }
}

impl Drop for StandardFloats {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(mode) = self.theirs {
            register::write(mode);
        }
    }
}

/// Whether this thread is in the standard mode.
#[inline(always)]
pub fn has_standard_floats() -> bool {
    register::read() & register::CONTROL == register::STANDARD
}

/// What `work` gives in the standard mode, on a thread that is in another. The compiler can move no
/// arithmetic out from between the two opaque values.
#[cold]
#[inline(never)]
pub fn with_standard_floats<R>(work: impl FnOnce() -> R) -> R {
    let _floats = StandardFloats::enter();
    black_box(black_box(work)())
}

#[cfg(all(target_feature = "sse", not(miri)))]
mod register {
    use std::arch::asm;
    use std::mem::MaybeUninit;

    pub(super) type Bits = u32;
    /// All of MXCSR but the flags that record exceptions.
    pub(super) const CONTROL: Bits = 0xffc0;
    pub(super) const STANDARD: Bits = 0x1f80;

    #[inline(always)]
    pub(super) fn read() -> Bits {
        let mut mode = MaybeUninit::<Bits>::uninit();
        // SAFETY: the target has SSE, and the instruction writes just those four bytes.
        unsafe {
            asm!("stmxcsr [{}]", in(reg) mode.as_mut_ptr(), options(nostack, preserves_flags));
            mode.assume_init()
        }
    }

    #[cold]
    pub(super) fn write(mode: Bits) {
        // SAFETY: it is the mode that Rust assumes, or the one that this thread already ran in, so no
        // reserved bit is set.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack)) };
    }
}

#[cfg(all(target_arch = "aarch64", target_feature = "neon", not(miri)))]
mod register {
    use std::arch::asm;

    pub(super) type Bits = u64;
    /// Of FPCR: the alternative formats, default NaNs, flushing, rounding and traps.
    pub(super) const CONTROL: Bits = 0x07c8_9f03;
    pub(super) const STANDARD: Bits = 0;

    #[inline(always)]
    pub(super) fn read() -> Bits {
        let mode;
        // SAFETY: any thread may read its own FPCR.
        unsafe { asm!("mrs {}, fpcr", out(reg) mode, options(nomem, nostack, preserves_flags)) };
        mode
    }

    #[cold]
    pub(super) fn write(mode: Bits) {
        // SAFETY: it is the mode that Rust assumes, or the one that this thread already ran in.
        unsafe { asm!("msr fpcr, {}", in(reg) mode, options(nostack, preserves_flags)) };
    }
}

/// Other targets have one mode, as WebAssembly does, or one that Harrow can only observe.
#[cfg(any(
    miri,
    not(any(target_feature = "sse", all(target_arch = "aarch64", target_feature = "neon")))
))]
mod register {
    use std::hint::black_box;

    pub(super) type Bits = bool;
    pub(super) const CONTROL: Bits = true;
    pub(super) const STANDARD: Bits = true;

    #[inline(always)]
    pub(super) fn read() -> Bits {
        cfg!(target_family = "wasm")
            || (black_box(f32::MIN_POSITIVE) * black_box(0.5)).to_bits() == 1 << 22
    }

    #[cold]
    pub(super) fn write(_: Bits) {
        panic!("this thread flushes subnormals to zero, which changes results; use another thread");
    }
}
