//! The sizes of a table's chunks and slabs, and where the strips lie in a slab.
//!
//! All of it follows from the strips' elements and the config. Every capacity is a multiple of 16
//! rows. A slab is one short chunk, or a whole number of full ones.

#![forbid(unsafe_code)]

use std::alloc::Layout;

use harrow_kernels::__private::MAX_LANES;

use super::Config;
use crate::memory::{CACHE_LINE, HUGE_PAGE};

/// The most that a slab takes, unless one chunk needs more.
const SLAB_BYTES: usize = HUGE_PAGE;
/// Addresses this far apart share a set in the first-level cache.
const CACHE_PERIOD: usize = 4096;
/// How far each long strip is shifted from the one before, within that period. It is an odd number
/// of lines, so 64 strips get 64 sets.
const STAGGER: usize = 5 * CACHE_LINE;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Geometry {
    /// The rows of a full chunk.
    pub(super) chunk_rows: usize,
    /// 2⁴⁰ over `chunk_rows`, rounded up.
    reciprocal: u64,
    /// `chunk_rows`, rounded up to whole words of enable bits.
    pub(super) chunk_bits: usize,
    first_rows: usize,
    most_rows: usize,
}

impl Geometry {
    pub(super) fn new(elements: &[Layout], config: &Config) -> Geometry {
        let row_bytes: usize = elements.iter().map(Layout::size).fold(0, usize::saturating_add);
        // Rows come in steps that keep every chunk of every strip on a cache line.
        let steps = elements
            .iter()
            .map(|element: &Layout| CACHE_LINE >> element.size().trailing_zeros().min(6));
        let least_step: usize = steps.fold(MAX_LANES, usize::max);
        let wanted: usize = config.chunk_bytes / row_bytes;
        let step: usize = if wanted >= 64 { 64 } else { least_step };

        let chunk_rows: usize = most_that_fit(elements, step, wanted);
        let most_rows: usize = most_that_fit(elements, chunk_rows, SLAB_BYTES / row_bytes);
        let reciprocal: u64 = (1_u64 << 40).div_ceil(chunk_rows as u64);
        let chunk_bits: usize = chunk_rows.next_multiple_of(64);
        let mut geometry: Geometry =
            Geometry { chunk_rows, reciprocal, chunk_bits, first_rows: 0, most_rows };
        geometry.first_rows = geometry.round_up(config.first_capacity);
        geometry
    }

    /// `row / chunk_rows` without a division. It is exact while their product is below 2⁴⁰.
    #[inline(always)]
    pub(super) fn chunk_of(&self, row: usize) -> usize {
        ((row as u64 * self.reciprocal) >> 40) as usize
    }

    /// The capacity of the slab that follows one of `previous` rows, or of the first.
    pub(super) fn next_capacity(&self, previous: Option<usize>) -> usize {
        match previous {
            None => self.first_rows,
            Some(rows) if rows < self.chunk_rows => (2 * rows).min(self.chunk_rows),
            Some(rows) => (2 * rows).min(self.most_rows),
        }
    }

    fn round_up(&self, rows: usize) -> usize {
        let step: usize = if rows < self.chunk_rows { MAX_LANES } else { self.chunk_rows };
        rows.next_multiple_of(step).min(self.most_rows)
    }
}

/// The greatest multiple of `step`, up to `rows`, that fits a slab; or else `step`.
fn most_that_fit(elements: &[Layout], step: usize, rows: usize) -> usize {
    let mut candidates = (1..=rows / step).rev().map(|steps: usize| steps * step);
    candidates
        .find(|rows: &usize| arrange(elements, *rows, |_: usize| {}) <= SLAB_BYTES)
        .unwrap_or(step)
}

/// The alignment of a strip, and of a slab if given all its strips.
pub(super) fn alignment(elements: &[Layout]) -> usize {
    elements.iter().map(Layout::align).fold(CACHE_LINE, usize::max)
}

/// Tells `place` the offset of each strip in a slab of `rows`, and returns the slab's size. A size
/// that can't be counted comes out as one that can't be allocated.
pub(super) fn arrange(elements: &[Layout], rows: usize, mut place: impl FnMut(usize)) -> usize {
    let round_up = |offset: usize, to: usize| -> usize {
        offset.checked_next_multiple_of(to).unwrap_or(usize::MAX)
    };
    let mut end: usize = 0;
    for (index, element) in elements.iter().enumerate() {
        let bytes: usize = element.size().saturating_mul(rows);
        if bytes == 0 {
            place(0);
            continue;
        }
        if bytes >= 4 * CACHE_PERIOD {
            end = end.saturating_add((index * STAGGER).wrapping_sub(end) % CACHE_PERIOD);
        }
        let start: usize = round_up(end, element.align());
        place(start);
        // Shorter strips can't afford a gap of up to a period, but an odd length staggers them too.
        let odd_line: usize = if bytes >= CACHE_PERIOD / 4 { CACHE_LINE } else { 0 };
        end = start.saturating_add(round_up(bytes, CACHE_LINE) | odd_line);
    }
    end
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::rows::Position;

    fn elements(sizes: &[usize]) -> Vec<Layout> {
        let element = |size: &usize| {
            Layout::from_size_align(*size, 1 << size.trailing_zeros().min(12)).unwrap()
        };
        [8].iter().chain(sizes).map(element).collect()
    }

    #[test]
    fn slabs_double_from_sixteen_rows_up_to_a_huge_page() {
        let geometry = Geometry::new(&elements(&[4; 9]), &Config::new());
        let capacities = std::iter::successors(Some(geometry.next_capacity(None)), |rows| {
            Some(geometry.next_capacity(Some(*rows)))
        });
        assert_eq!(
            capacities.take(15).collect::<Vec<_>>(),
            [16, 32, 64, 128, 256, 320, 640, 1280, 2560, 5120, 10240, 20480, 40960, 47040, 47040]
        );
    }

    #[test]
    fn long_strips_start_in_different_cache_sets() {
        for rows in [256, 1024, 4096, 32768] {
            let mut sets = std::collections::HashSet::new();
            arrange(&elements(&[4; 12]), rows, |offset| {
                assert!(sets.insert(offset % CACHE_PERIOD), "{rows} rows")
            });
        }
    }

    #[test]
    fn every_chunk_of_any_table_is_aligned_and_apart() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..2000 {
            let sizes: Vec<usize> = (0..rng.usize(..6))
                .map(|_| rng.usize(..40) << (rng.u32(..14) * rng.u32(..2)))
                .collect();
            let elements = elements(&sizes);
            let config = Config::new()
                .chunk_bytes(1024 << rng.u32(..12))
                .first_capacity(rng.usize(1..500) << rng.u32(..10));
            let geometry = Geometry::new(&elements, &config);
            let mut rows = geometry.next_capacity(None);
            for _ in 0..20 {
                assert!(rows.is_multiple_of(16) && rows <= Position::MAX_ROWS);
                assert!(rows < geometry.chunk_rows || rows.is_multiple_of(geometry.chunk_rows));
                for row in [rows - 1, rows, rng.usize(..rows)] {
                    assert_eq!(geometry.chunk_of(row), row / geometry.chunk_rows);
                }
                let mut starts = Vec::new();
                let size = arrange(&elements, rows, |offset| starts.push(offset));
                let mut end = 0;
                for (start, element) in
                    starts.iter().zip(&elements).filter(|(_, element)| element.size() > 0)
                {
                    assert!(*start >= end && start.is_multiple_of(element.align().max(64)));
                    assert!((geometry.chunk_rows * element.size()).is_multiple_of(64));
                    end = start + rows * element.size();
                }
                assert!(end <= size && (size <= HUGE_PAGE || rows <= 64));
                rows = geometry.next_capacity(Some(rows));
            }
        }
    }
}
