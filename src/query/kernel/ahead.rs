//! Asks the cache for the slots that a kernel's lookups will read in the blocks to come.
//!
//! A lookup misses twice in a row, for the slot and then for the values, and a block has too many
//! instructions for the processor to start on the next one by itself. So the driver guesses that the ids
//! in the kernel's own components are those that it looks up. A wrong guess costs only time.

use harrow_kernels::Simd;

use super::lookups::{Gathered, Opened};
use super::terms::{At, KernelTerms};

/// How many rows early a slot is asked for. To ask for the values too costs more than it saves.
const LEAD: usize = 16;

/// The lookups of one run of a kernel.
#[doc(hidden)]
pub trait LookAhead {
    /// # Safety
    /// As for `KernelTerms::load`.
    #[inline(always)]
    unsafe fn look_ahead<S: Simd, Q: KernelTerms>(&self, _ptrs: Q::Ptrs, _at: At) {}
}

impl LookAhead for () {}

impl<T: Gathered, Rest: LookAhead> LookAhead for (Opened<'_, T>, Rest) {
    #[inline(always)]
    unsafe fn look_ahead<S: Simd, Q: KernelTerms>(&self, ptrs: Q::Ptrs, at: At) {
        // SAFETY: the caller's promise, and those rows are in the run.
        unsafe {
            if self.0.is_far && at.remaining >= LEAD + S::LANES {
                for lane in 0..S::LANES {
                    Q::each_id(
                        ptrs,
                        at.row + LEAD + lane,
                        #[inline(always)]
                        |id| self.0.seeker.prefetch(id),
                    );
                }
            }
            self.1.look_ahead::<S, Q>(ptrs, at);
        }
    }
}
