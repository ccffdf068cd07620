//! Counts the gathers that serve too few lanes to pay, so that a driver can go one entity at a time instead.

use std::cell::Cell;

use crate::{Mask, Simd};

thread_local! {
    static SPARSE: Cell<u32> = const { Cell::new(0) };
}

/// Whether these are at most two lanes of a wide register, or one of four. Then the gather is counted.
#[inline(always)]
pub fn note_if_sparse<S: Simd>(running: Mask<S>) -> bool {
    let others = running.bits() & running.bits().wrapping_sub(1);
    let is_sparse = S::LANES > 1
        && if S::LANES > 4 { others & others.wrapping_sub(1) == 0 } else { others == 0 };
    if is_sparse {
        SPARSE.set(SPARSE.get().wrapping_add(1));
    }
    is_sparse
}

/// How many this thread has counted. It wraps.
#[inline]
pub fn sparse_gathers() -> u32 {
    SPARSE.get()
}
