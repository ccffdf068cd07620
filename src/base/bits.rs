//! Words that hold one bit for each row.

#![forbid(unsafe_code)]

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A word that is missing is zeros.
#[inline(always)]
pub(crate) fn word_of(words: &[AtomicU64], index: usize) -> u64 {
    words.get(index).map_or(0, |word| word.load(Relaxed))
}

/// The 64 bits from any one.
#[inline(always)]
pub(crate) fn bits_at(words: &[AtomicU64], first: usize) -> u64 {
    match (word_of(words, first / 64), first % 64) {
        (word, 0) => word,
        (word, shift) => word >> shift | word_of(words, first / 64 + 1) << (64 - shift),
    }
}

/// The lowest `count` bits, or all 64.
#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The numbers of the bits that are set, from the lowest.
#[inline(always)]
pub(crate) fn ones(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = std::num::NonZero::new(bits)?.trailing_zeros();
        bits &= bits - 1;
        Some(lowest as usize)
    })
}

/// The start and the end of the next stretch of clear bits in `from..len`. Both are `len` if there
/// is none.
pub(crate) fn next_range(off: &[AtomicU64], from: usize, len: usize) -> (usize, usize) {
    let first_that_is = |flip: u64, mut row: usize| -> usize {
        while row < len {
            let wanted: u64 = (word_of(off, row / 64) ^ flip) >> (row % 64);
            if wanted != 0 {
                return len.min(row + wanted.trailing_zeros() as usize);
            }
            row = (row | 63) + 1;
        }
        len
    };
    let start: usize = first_that_is(u64::MAX, from);
    (start, first_that_is(0, start))
}

/// Copies `count` bits, if `to` has any. An empty `from` is all zeros.
pub(crate) fn copy_bits(
    from: &[AtomicU64],
    mut from_row: usize,
    to: &[AtomicU64],
    mut to_row: usize,
    mut count: usize,
) {
    while count > 0 && !to.is_empty() {
        let rows: usize = count.min(64 - from_row % 64).min(64 - to_row % 64);
        let bits: u64 = word_of(from, from_row / 64) >> (from_row % 64) & low_bits(rows);
        let (word, shift): (&AtomicU64, usize) = (&to[to_row / 64], to_row % 64);
        word.store(word.load(Relaxed) & !(low_bits(rows) << shift) | bits << shift, Relaxed);
        (from_row, to_row, count) = (from_row + rows, to_row + rows, count - rows);
    }
}

/// The first of those, and quickly if there are no words.
#[inline(always)]
pub(crate) fn first_range(off: &[AtomicU64], len: usize) -> (usize, usize) {
    if off.is_empty() { (0, len) } else { next_range(off, 0, len) }
}
