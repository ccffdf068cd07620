//! Copies one row's values, without knowing their types.
//!
//! The strips are sorted by size beforehand. So each common size has a loop of its own, in which a copy
//! is a load and a store.

use crate::component::Row;

/// A strip of one table, and the strip of the same or another table that gets its value.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) size: usize,
}

const COMMON_SIZES: [usize; 4] = [4, 8, 12, 16];

/// The pairs of each common size, the others, and last one of size 0. Loops that stop at a size, and not at
/// a count, aren't unrolled, which for so few would cost more than it saves.
pub(crate) struct RowCopy(Box<[Pair]>);

impl RowCopy {
    pub(crate) fn new(pairs: impl Iterator<Item = Pair>) -> RowCopy {
        let mut pairs: Vec<Pair> = pairs.filter(|pair: &Pair| pair.size > 0).collect();
        pairs.sort_by_key(|pair: &Pair| (!COMMON_SIZES.contains(&pair.size), pair.size));
        pairs.push(Pair { from: 0, to: 0, size: 0 });
        RowCopy(pairs.into())
    }

    pub(crate) fn pairs(&self) -> &[Pair] {
        &self.0[..self.0.len() - 1]
    }

    /// # Safety
    /// The rows are inside slabs that have those strips, and nothing else uses them. They may be the same.
    #[inline(always)]
    pub(crate) unsafe fn run(&self, from: Row, to: Row) {
        // SAFETY: the same contract, and the list ends as it should.
        unsafe { copy_all(self.0.as_ptr(), from, to) }
    }
}

/// # Safety
/// As for `RowCopy::run`, on the pairs from `next` to one of size 0.
#[inline(never)]
unsafe fn copy_all(mut next: *const Pair, from: Row, to: Row) {
    // SAFETY: the caller's promise. No loop passes the last pair.
    unsafe {
        for size in COMMON_SIZES {
            while (*next).size == size {
                to.cell((*next).to, size).copy_from(from.cell((*next).from, size), size);
                next = next.add(1);
            }
        }
        if (*next).size != 0 {
            copy_others(next, from, to);
        }
    }
}

/// It is apart so that the common sizes need no saved registers.
///
/// # Safety
/// As for `copy_all`.
#[inline(never)]
unsafe fn copy_others(mut next: *const Pair, from: Row, to: Row) {
    // SAFETY: the caller's promise.
    unsafe {
        while let Pair { from: old, to: new, size: size @ 1.. } = *next {
            next = next.add(1);
            let (from, to): (*mut u8, *mut u8) = (from.cell(old, size), to.cell(new, size));
            match size {
                1 => to.copy_from(from, 1),
                2 => to.copy_from(from, 2),
                _ => to.copy_from(from, size),
            }
        }
    }
}
