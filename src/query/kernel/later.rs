//! The rows that a kernel leaves for later, because few of their block got as far as its search.

#![forbid(unsafe_code)]

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

use harrow_kernels::__private::{active_bits, all_lanes, mask_to_bits};
use harrow_kernels::{Block, Mask, Simd};

use crate::base::{bits_at, low_bits};

/// After so many rows, those that were left are run. It is a multiple of 64.
pub(super) const STRETCH: usize = 1024;

/// A bit for each row of a stretch.
#[derive(Default)]
pub(super) struct Postponed([Cell<u64>; STRETCH / 64]);

impl Postponed {
    #[inline(always)]
    fn word(&self, row: usize) -> &Cell<u64> {
        &self.0[row % STRETCH / 64]
    }

    /// The lanes of the block at `row`.
    #[inline(always)]
    pub(super) fn lanes<S: Simd>(&self, row: usize) -> u32 {
        (self.word(row).get() >> (row % 64)) as u32 & all_lanes::<S>()
    }

    /// Forgets them all, and lists them from the start of the stretch. Safe code can note any row, so this keeps
    /// only those of `rows` that the mask `off` leaves in.
    pub(super) fn take<'a>(
        &self,
        rows: Range<usize>,
        off: &[AtomicU64],
        list: &'a mut [u16; STRETCH],
    ) -> &'a [u16] {
        let mut len = 0;
        for (first, word) in (0..).step_by(64).zip(&self.0) {
            let row = rows.start + usize::from(first);
            let mut bits =
                word.take() & low_bits(rows.end.saturating_sub(row)) & !bits_at(off, row);
            while bits != 0 {
                list[len] = first + bits.trailing_zeros() as u16;
                (bits, len) = (bits & (bits - 1), len + 1);
            }
        }
        &list[..len]
    }
}

/// What one block may leave its lanes to.
pub struct Later<'a, S: Simd>(pub(super) Option<&'a Postponed>, pub(super) Block<S>);

impl<S: Simd> Later<'_, S> {
    /// Takes the running lanes if they are few. Then the body must do no more for them, and what it has done is lost.
    #[inline(always)]
    pub fn takes(&self, running: Mask<S>) -> bool {
        let (Later(Some(postponed), block), true) = (self, S::LANES > 1) else { return false };
        let active = active_bits(block.active());
        let (lanes, row) = (mask_to_bits(running) & active, block.rows().start);
        let are_few = 2 * lanes.count_ones() <= active.count_ones();
        if are_few {
            postponed.word(row).update(|bits| bits | u64::from(lanes) << (row % 64));
        }
        are_few
    }
}
