//! Transposes rows of two, three or four words, with shuffles that stay inside 128 bits.
//!
//! Such shuffles are the same at every width: each quad (128-bit part) of a register handles four
//! rows, and loads and stores put the quads where they belong.

use crate::backend::{FloatReg, build};

/// A register as a sequence of quads.
pub trait Quads: FloatReg {
    /// In each quad, two words of `a` and then two of `b`, chosen by [`pick`].
    fn shuffle<const PICK: i32>(a: Self, b: Self) -> Self;
    /// In each quad, `a0 b0 a1 b1` and `a2 b2 a3 b3`.
    fn interleave(a: Self, b: Self) -> [Self; 2];

    /// # Safety
    /// Four words are readable at `from + quad * stride` for each quad.
    unsafe fn load_quads(from: *const u32, stride: usize) -> Self;

    /// # Safety
    /// Four words are writable at `to + quad * stride` for each quad.
    unsafe fn store_quads(to: *mut u32, stride: usize, a: Self);
}

pub(super) const fn pick(a0: i32, a1: i32, b0: i32, b1: i32) -> i32 {
    a0 | a1 << 2 | b0 << 4 | b1 << 6
}

pub(super) const EVEN: i32 = pick(0, 2, 0, 2);
pub(super) const ODD: i32 = pick(1, 3, 1, 3);

#[inline(always)]
fn transpose<R: Quads>([a, b, c, d]: [R; 4]) -> [R; 4] {
    let [ac_low, ac_high]: [R; 2] = R::interleave(a, c);
    let [bd_low, bd_high]: [R; 2] = R::interleave(b, d);
    let [x, y]: [R; 2] = R::interleave(ac_low, bd_low);
    let [z, w]: [R; 2] = R::interleave(ac_high, bd_high);
    [x, y, z, w]
}

/// # Safety
/// As for `Backend::load_words`.
#[inline(always)]
pub(super) unsafe fn load<R: Quads, const K: usize>(
    rows: *const u32,
    stride: usize,
) -> [R::Bits; 4] {
    let step: usize = if K == 4 { stride } else { 4 };
    // SAFETY: four rows are `K` quads, `step` apart, and the caller lets us read every lane's row.
    let [a, b, c, d]: [R; 4] = build(
        #[inline(always)]
        |quad: usize| unsafe { R::load_quads(rows.add(quad % K * step), 4 * stride) },
    );
    let words: [R; 4] = match K {
        2 => [R::shuffle::<EVEN>(a, b), R::shuffle::<ODD>(a, b), a, a],
        3 => {
            let xy_late: R = R::shuffle::<{ pick(2, 3, 1, 2) }>(b, c);
            let yz_early: R = R::shuffle::<{ pick(1, 2, 0, 1) }>(a, b);
            [
                R::shuffle::<{ pick(0, 3, 0, 2) }>(a, xy_late),
                R::shuffle::<{ pick(0, 2, 1, 3) }>(yz_early, xy_late),
                R::shuffle::<{ pick(1, 3, 0, 3) }>(yz_early, c),
                a,
            ]
        }
        _ => transpose([a, b, c, d]),
    };
    build(
        #[inline(always)]
        |word: usize| R::to_bits(words[word]),
    )
}

/// # Safety
/// As for `Backend::store_words`.
#[inline(always)]
pub(super) unsafe fn store<R: Quads, const K: usize>(
    rows: *mut u32,
    stride: usize,
    words: [R::Bits; 4],
) {
    let [x, y, z, w]: [R; 4] = build(
        #[inline(always)]
        |word: usize| R::from_bits(words[word]),
    );
    let quads: [R; 4] = match K {
        2 => {
            let [a, b]: [R; 2] = R::interleave(x, y);
            [a, b, a, a]
        }
        3 => {
            let xy_even: R = R::shuffle::<EVEN>(x, y);
            let yz_odd: R = R::shuffle::<ODD>(y, z);
            let zx: R = R::shuffle::<{ pick(0, 2, 1, 3) }>(z, x);
            [
                R::shuffle::<EVEN>(xy_even, zx),
                R::shuffle::<{ pick(0, 2, 1, 3) }>(yz_odd, xy_even),
                R::shuffle::<ODD>(zx, yz_odd),
                x,
            ]
        }
        _ => transpose([x, y, z, w]),
    };
    let step: usize = if K == 4 { stride } else { 4 };
    for (index, quad) in quads[..K].iter().enumerate() {
        // SAFETY: four rows are `K` quads, `step` apart, and the caller lets us write every lane's
        // row.
        unsafe { R::store_quads(rows.add(index * step), 4 * stride, *quad) };
    }
}
