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
/// a count, aren't unrolled, which for so few would cost more than it saves. The ids are not among them.
pub(crate) struct RowCopy(Box<[Pair]>);

impl RowCopy {
    pub(crate) fn new(pairs: impl Iterator<Item = Pair>) -> RowCopy {
        let mut pairs = Vec::from_iter(pairs.filter(|pair| pair.size > 0 && pair.from > 0));
        pairs.sort_by_key(|pair| (!COMMON_SIZES.contains(&pair.size), pair.size));
        pairs.push(Pair { from: 0, to: 0, size: 0 });
        RowCopy(pairs.into())
    }

    pub(crate) fn pairs(&self) -> &[Pair] {
        &self.0[..self.0.len() - 1]
    }

    /// Copies each value of `hole` to `new`, if there is one, and then that of `last` to `hole`.
    ///
    /// # Safety
    /// The rows are inside slabs that have those strips, and nothing else uses them. `last` may be `hole`.
    #[inline(always)]
    pub(crate) unsafe fn shift(&self, new: Option<Row>, hole: Row, last: Row) {
        let mut next = self.0.as_ptr();
        // SAFETY: the caller's promise. No loop passes the last pair.
        unsafe {
            for size in COMMON_SIZES {
                while (*next).size == size {
                    shift(*next, size, new, hole, last);
                    next = next.add(1);
                }
            }
            if (*next).size != 0 {
                shift_others(next, &(new, hole, last));
            }
        }
    }
}

/// # Safety
/// As for `RowCopy::shift`, and `size` is that of the pair.
#[inline(always)]
unsafe fn shift(Pair { from, to, .. }: Pair, size: usize, new: Option<Row>, hole: Row, last: Row) {
    // SAFETY: the caller's promise.
    unsafe {
        let (hole, last) = (hole.cell(from, size), last.cell(from, size));
        new.inspect(|new| new.cell(to, size).copy_from_nonoverlapping(hole, size));
        hole.copy_from(last, size);
    }
}

/// It is apart so that the common sizes need no saved registers.
///
/// # Safety
/// As for `RowCopy::shift`, on the pairs from `next` to one of size 0.
#[cold]
#[inline(never)]
unsafe fn shift_others(mut next: *const Pair, &(new, hole, last): &(Option<Row>, Row, Row)) {
    // SAFETY: the caller's promise.
    unsafe {
        while (*next).size != 0 {
            match (*next).size {
                1 => shift(*next, 1, new, hole, last),
                2 => shift(*next, 2, new, hole, last),
                size => shift(*next, size, new, hole, last),
            }
            next = next.add(1);
        }
    }
}
