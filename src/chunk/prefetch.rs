//! Asks the cache for a chunk, or for some scattered rows, before they are needed.
//!
//! Systems that take turns on a chunk reach each column in a short burst, which the hardware doesn't
//! follow. Without this, memory is idle while they compute, and they wait while it loads.

use std::ops::Range;

use super::{RawChunk, RawColumn};
use crate::component::Component;
#[cfg(feature = "glam")]
use crate::component::RawLayout;
use crate::memory::CACHE_LINE;
use crate::table::{ColumnId, Table};

/// More strips than this are left to the hardware.
const MOST_STRIPS: usize = 32;
/// Columns that are smaller in all are in the second-level cache already.
const LEAST_BYTES: usize = 1 << 20;

/// The strips of one table that are worth asking for, each with the size of its element.
pub(crate) struct Prefetch {
    strips: [(u32, usize); MOST_STRIPS],
    len: usize,
}

impl Prefetch {
    pub(crate) fn new(table: &Table, columns: impl Iterator<Item = ColumnId>) -> Prefetch {
        let all = columns
            .flat_map(|column: ColumnId| (column.strip..).take(table.info(column).strips.len()));
        let all = all.map(|strip: u32| (strip, table.elements[strip as usize].size()));
        let mut prefetch: Prefetch = Prefetch { strips: [(0, 0); MOST_STRIPS], len: 0 };
        let mut row_bytes: usize = 0;
        // Of a large value, a system may touch only a little.
        for (strip, size) in
            all.filter(|(_, size): &(u32, usize)| (1..=CACHE_LINE).contains(size)).take(MOST_STRIPS)
        {
            prefetch.strips[prefetch.len] = (strip, size);
            prefetch.len += 1;
            row_bytes += size;
        }
        if row_bytes.saturating_mul(table.len()) < LEAST_BYTES {
            prefetch.len = 0;
        }
        prefetch
    }

    /// Asks for some rows of a chunk of its table.
    #[inline]
    pub(crate) fn rows(&self, chunk: RawChunk<'_>, rows: Range<usize>) {
        for &(strip, size) in &self.strips[..self.len] {
            assert!((strip as usize) < chunk.table.elements.len());
            // SAFETY: the chunk's table has the strip.
            let start: *const u8 = unsafe { chunk.first().cell(strip, size) };
            let mut offset: usize = rows.start * size;
            while offset < rows.end * size {
                prefetch_line(start.wrapping_add(offset));
                offset += CACHE_LINE;
            }
        }
    }
}

impl RawChunk<'_> {
    /// Asks for the `T` of its first row, if it has that, with the row's version.
    #[cfg(feature = "glam")]
    pub(crate) fn prefetch<T: Component>(self) {
        let Some(column) = self.table.column::<T>() else { return };
        for strip in
            column.strip - u32::from(T::ROW_VERSIONS)..column.strip + T::Layout::width() as u32
        {
            let size = self.table.elements[strip as usize].size();
            // SAFETY: the table has the strip, or that index would have panicked.
            let value = unsafe { self.first().cell(strip, size) };
            prefetch_line(value);
            if !size.is_power_of_two() {
                prefetch_line(value.wrapping_add(size));
            }
        }
    }
}

#[inline(always)]
pub(crate) fn prefetch_line(_address: *const u8) {
    // SAFETY: every x86-64 CPU has the instruction, and no address makes it fault.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

impl<T: Component> RawColumn<T> {
    /// Asks for the first row, if it is in one piece.
    #[inline(always)]
    pub(crate) fn prefetch(self) {
        if size_of_val(&self.0) == size_of::<*const u8>() {
            // SAFETY: the pointers of one strip are one pointer.
            prefetch_line(unsafe { std::mem::transmute_copy(&self.0) });
        }
    }
}
