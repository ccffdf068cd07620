//! Enable bits, and the views of one bit for each row of a chunk.
//!
//! A component gets its bits, in every table, the first time that anything may disable it. Until then
//! no query or move spends anything on them. A set bit means disabled, so no words means none is.

#![forbid(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;

use super::{RawChunk, Switches};
use crate::base::{bits_at, low_bits, next_range, word_of};
use crate::table::ColumnId;

/// One bit for each row of a chunk.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let ids = world.spawn_batch([1_u8, 2, 3])?;
/// world.set_enabled::<u8>(ids[1], false)?;
/// let chunk = world.query_ref::<&u8>().whole_chunks().next().unwrap();
/// assert_eq!(chunk.mask().rows().collect::<Vec<_>>(), [0, 2]);
/// assert_eq!(chunk.mask().word(0), 0b101);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    /// The rows that are not set. Words that are missing are zeros.
    pub(crate) off: &'a [AtomicU64],
    pub(crate) len: usize,
    /// The bit of its first row.
    pub(crate) first: usize,
}

impl<'a> Bits<'a> {
    #[inline(always)]
    pub(crate) fn new(off: &'a [AtomicU64], len: usize) -> Self {
        Bits { off, len, first: 0 }
    }

    /// Whether the bit of `row` is set.
    ///
    /// # Panics
    /// If the chunk has no such row.
    #[inline]
    #[track_caller]
    pub fn get(self, row: usize) -> bool {
        check_row(row, self.len);
        let row = self.first + row;
        word_of(self.off, row / 64) >> (row % 64) & 1 == 0
    }

    /// The bits of the 64 rows from `64 * index`, lowest first. Those past the end are clear.
    #[inline]
    pub fn word(self, index: usize) -> u64 {
        let row = index.saturating_mul(64).min(self.len);
        !bits_at(self.off, self.first + row) & low_bits(self.len - row)
    }

    /// The bits as masks for your own SIMD code, `N` rows at a time: all ones for a row that is set, and zeros
    /// for any other. The iterator never ends, so `zip` it with your registers.
    #[inline]
    pub fn lanes<const N: usize>(self) -> impl Iterator<Item = [u32; N]> + 'a {
        const { assert!(0 < N && N <= 32, "give from 1 to 32 lanes") };
        (0..).step_by(N).map(move |row: usize| {
            let bits = (!bits_at(self.off, self.first + row)
                & low_bits(self.len.saturating_sub(row))) as u32;
            std::array::from_fn(|lane| if bits & 1 << lane != 0 { u32::MAX } else { 0 })
        })
    }

    /// The number of bits that are set.
    pub fn count(self) -> usize {
        if self.off.is_empty() {
            return self.len;
        }
        (0..self.len.div_ceil(64)).map(|index: usize| self.word(index).count_ones() as usize).sum()
    }

    /// Whether every row's is set.
    #[inline]
    pub fn all(self) -> bool {
        self.off.is_empty() || self.count() == self.len
    }

    /// The rows whose bit is set, in order.
    pub fn rows(self) -> impl Iterator<Item = usize> + 'a {
        self.ranges().flatten()
    }

    /// The same rows, as the longest ranges that they form.
    pub fn ranges(self) -> impl Iterator<Item = std::ops::Range<usize>> + 'a {
        let mut end: usize = self.first;
        std::iter::from_fn(move || {
            let start: usize;
            (start, end) = next_range(self.off, end, self.first + self.len);
            (start < end).then(|| start - self.first..end - self.first)
        })
    }
}

impl fmt::Debug for Bits<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.ranges()).finish()
    }
}

#[inline]
#[track_caller]
fn check_row(row: usize, len: usize) {
    assert!(row < len, "the chunk has {len} rows, so there is no row {row}");
}

/// The enable bits of one column of a chunk, to be written.
pub struct BitsMut<'a>(pub(crate) Switches<'a>, pub(crate) PhantomData<&'a mut ()>);

impl BitsMut<'_> {
    /// The bits, to be read.
    #[inline]
    pub fn bits(&self) -> Bits<'_> {
        self.0.rows.enabled(self.0.column)
    }

    /// Enables or disables the component of `row`.
    ///
    /// # Panics
    /// If the chunk has no such row.
    #[inline]
    #[track_caller]
    pub fn set(&mut self, row: usize, enabled: bool) {
        if self.bits().get(row) != enabled {
            self.0.flip(row, 1, false);
        }
    }
}

impl fmt::Debug for BitsMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bits().fmt(f)
    }
}

/// The enable bit of one entity's component, to be written.
pub struct Switch<'a>(pub(crate) BitsMut<'a>);

impl Switch<'_> {
    /// Whether the component is enabled.
    #[inline]
    pub fn get(&self) -> bool {
        self.0.bits().get(0)
    }

    /// Enables or disables it.
    #[inline]
    pub fn set(&mut self, enabled: bool) {
        self.0.set(0, enabled);
    }
}

// A flip is whole or not made, so a panic leaves nothing half done.
impl std::panic::UnwindSafe for Switch<'_> {}
impl std::panic::RefUnwindSafe for Switch<'_> {}
impl std::panic::RefUnwindSafe for BitsMut<'_> {}

impl fmt::Debug for Switch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

impl<'t> RawChunk<'t> {
    /// The rows in which a column of its table is enabled.
    #[inline(always)]
    pub fn enabled(self, column: ColumnId) -> Bits<'t> {
        Bits { off: self.table.disabled(column), len: self.len, first: self.start }
    }
}
