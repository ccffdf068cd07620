//! Walks plain slices one register at a time, for functions that are generic in the level.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use crate::backend::MAX_LANES;
use crate::field::{load_whole, store_whole};
use crate::flow::settled;
use crate::lanes::rows::mask_from_bits;
use crate::{Active, Lanes, Mask, Simd};

/// Up to `S::LANES` neighbouring rows. Only the last block of a walk can be short.
#[derive(Clone, Copy, Debug)]
pub struct Block<S: Simd> {
    start: usize,
    /// The rows from `start` to the end of the walk, or `i32::MAX` if there are more. Never 0.
    remaining: i32,
    /// A bit for each lane that a query leaves out. It is 0 in a walk over slices.
    skipped: u32,
    level: PhantomData<S>,
}

/// The blocks that cover the rows `0..len`, in order.
///
/// ```
/// use harrow_kernels::{Cpu, Simd, blocks, dispatch};
///
/// #[dispatch]
/// fn brighten<S: Simd>(pixels: &mut [u8], amount: u8) {
///     for block in blocks::<S>(pixels.len()) {
///         let brighter = block.load(pixels).saturating_add(amount);
///         block.store(pixels, brighter);
///     }
/// }
///
/// let mut pixels = [0, 100, 250];
/// brighten(Cpu::detect()?, &mut pixels, 10);
/// assert_eq!(pixels, [10, 110, 255]);
/// # Ok::<(), harrow_kernels::LevelError>(())
/// ```
#[inline(always)]
pub fn blocks<S: Simd>(len: usize) -> impl Iterator<Item = Block<S>> {
    (0..len.div_ceil(S::LANES)).map(
        #[inline(always)]
        move |index: usize| {
            let start: usize = index * S::LANES;
            block_at(start, (len - start).min(i32::MAX as usize) as i32)
        },
    )
}

/// As [`blocks`], but with the short block apart, so that the main loop has no check for it.
#[inline(always)]
pub(crate) fn for_each_block<S: Simd>(len: usize, mut body: impl FnMut(Block<S>)) {
    for index in 0..len / S::LANES {
        body(block_at(index * S::LANES, S::LANES as i32));
    }
    let rest: usize = len % S::LANES;
    if rest != 0 {
        body(block_at(len - rest, rest as i32));
    }
}

/// The block at `start`, a multiple of the lanes, in a walk that has `remaining` rows from there.
#[inline(always)]
pub fn block_at<S: Simd>(start: usize, remaining: i32) -> Block<S> {
    Block { start, remaining, skipped: 0, level: PhantomData }
}

/// The same block, in which the lanes of the bits of `skipped` are not active.
#[inline(always)]
pub fn block_without<S: Simd>(block: Block<S>, skipped: u32) -> Block<S> {
    Block { skipped, ..block }
}

impl<S: Simd> Block<S> {
    /// The rows of this block.
    #[inline(always)]
    pub fn rows(self) -> Range<usize> {
        self.start..self.start + S::LANES.min(self.remaining as usize)
    }

    /// The lanes that hold those rows.
    #[inline(always)]
    pub fn active(self) -> Active<S> {
        let rows: Active<S> = Active::first(self.remaining);
        if self.skipped == 0 { rows } else { rows.only(mask_from_bits(!self.skipped)) }
    }

    /// The same as a mask, in the fewest instructions for a loop whose skipped lanes seldom change.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __lanes(self) -> Mask<S> {
        Active::first(self.remaining).0 & settled(mask_from_bits(!self.skipped))
    }

    /// This block's rows of `slice`. The lanes past them hold zeros.
    ///
    /// # Panics
    /// If `slice` ends before the block does.
    #[inline(always)]
    #[track_caller]
    pub fn load<T: Lanes>(self, slice: &[T]) -> T::Of<S> {
        let mut padded: MaybeUninit<[T; MAX_LANES]> = MaybeUninit::uninit();
        let rows: &[T] = if self.is_full() {
            &slice[self.start..self.start + S::LANES]
        } else {
            &slice[self.rows()]
        };
        // SAFETY: a full block has a row for each lane. A short one is copied onto as many zeros.
        unsafe {
            let mut from: *const T = rows.as_ptr();
            if !self.is_full() {
                let to: *mut T = padded.as_mut_ptr().cast();
                to.write_bytes(0, S::LANES);
                to.copy_from_nonoverlapping(from, rows.len());
                from = to;
            }
            load_whole::<T, S>(from)
        }
    }

    /// Writes the active lanes to this block's rows of `slice`.
    ///
    /// # Panics
    /// If `slice` ends before the block does.
    #[inline(always)]
    #[track_caller]
    pub fn store<T: Lanes>(self, slice: &mut [T], lanes: T::Of<S>) {
        if self.is_full() {
            let rows: &mut [T] = &mut slice[self.start..self.start + S::LANES];
            // SAFETY: there is a row for each lane.
            unsafe { store_whole::<T, S>(rows.as_mut_ptr(), lanes) };
        } else {
            let rows: &mut [T] = &mut slice[self.rows()];
            let mut padded: MaybeUninit<[T; MAX_LANES]> = MaybeUninit::uninit();
            let from: *mut T = padded.as_mut_ptr().cast();
            // SAFETY: there are no more rows than lanes. The store writes only fields, so the rows
            // go through it whole: the rest of a value, such as a `Vec3A`'s fourth word, must stay.
            unsafe {
                from.copy_from_nonoverlapping(rows.as_ptr(), rows.len());
                store_whole::<T, S>(from, lanes);
                rows.as_mut_ptr().copy_from_nonoverlapping(from, rows.len());
            }
        }
    }

    #[inline(always)]
    fn is_full(self) -> bool {
        self.remaining >= S::LANES as i32
    }
}
