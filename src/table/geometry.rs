//! The sizes of a table's chunks and slabs, and where the strips lie in a slab.
//!
//! All of it follows from the strips' elements and the config. A chunk's rows are a power of two, and
//! chunk `n` starts at `n` times that row of its table. A slab is a whole number of chunks, unless it is the
//! only one: that doubles, from 16 rows, until it is a chunk.

#![forbid(unsafe_code)]

use std::alloc::Layout;

use harrow_kernels::__private::MAX_LANES;

use crate::base::Config;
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
pub(crate) struct Geometry {
    /// The logarithm of the rows of a chunk.
    pub(crate) shift: u32,
    first_rows: u32,
    most_rows: u32,
}

/// The most rows of a chunk. Every multiple of it starts one, whatever the table.
pub(crate) const MOST_CHUNK_ROWS: usize = 4096;

impl Geometry {
    pub(crate) fn new(elements: &[Layout], config: &Config) -> Geometry {
        let row_bytes = elements.iter().map(Layout::size).fold(0, usize::saturating_add);
        // Each chunk of each strip starts on a cache line.
        let steps =
            elements.iter().map(|element| CACHE_LINE >> element.size().trailing_zeros().min(6));
        let wanted = (config.chunk_bytes * 3 / 2).min(SLAB_BYTES * 3 / 4) / row_bytes;
        let shift = wanted.clamp(steps.fold(MAX_LANES, usize::max), MOST_CHUNK_ROWS).ilog2();
        let most_rows = most_that_fit(elements, 1 << shift, SLAB_BYTES / row_bytes);
        let first_rows = config.first_capacity.next_power_of_two().clamp(MAX_LANES, most_rows);
        Geometry { shift, first_rows: first_rows as u32, most_rows: most_rows as u32 }
    }

    /// The capacity of the first slab of a table that has `rows`.
    pub(crate) fn first_capacity(&self, rows: usize) -> usize {
        rows.min(1 << self.shift).next_power_of_two().max(self.first_rows as usize)
    }

    /// The capacity of the slab that follows one of `previous` rows.
    pub(crate) fn next_capacity(&self, previous: usize) -> usize {
        (2 * previous).min(self.most_rows as usize)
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
pub(crate) fn alignment(elements: &[Layout]) -> usize {
    elements.iter().map(Layout::align).fold(CACHE_LINE, usize::max)
}

/// Tells `place` the offset of each strip in a slab of `rows`, and returns the slab's size. A size
/// that can't be counted comes out as one that can't be allocated.
pub(crate) fn arrange(elements: &[Layout], rows: usize, mut place: impl FnMut(usize)) -> usize {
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
    // Small slabs lie side by side. At an even length, the strips that a query skips would leave sets unused.
    if (4 * CACHE_LINE..CACHE_PERIOD).contains(&end) { end | CACHE_LINE } else { end }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn elements(sizes: &[usize]) -> Vec<Layout> {
        let element = |size: &usize| {
            Layout::from_size_align(*size, 1 << size.trailing_zeros().min(12)).unwrap()
        };
        [8].iter().chain(sizes).map(element).collect()
    }

    #[test]
    fn slabs_double_from_a_chunk_up_to_a_huge_page() {
        let geometry = Geometry::new(&elements(&[4; 9]), &Config::new());
        assert_eq!(
            [1, 17, 300, 9000].map(|rows| geometry.first_capacity(rows)),
            [16, 32, 512, 512]
        );
        let capacities =
            std::iter::successors(Some(512), |rows| Some(geometry.next_capacity(*rows)));
        assert_eq!(
            capacities.take(9).collect::<Vec<_>>(),
            [512, 1024, 2048, 4096, 8192, 16384, 32768, 47104, 47104]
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
    fn small_slabs_side_by_side_start_in_different_cache_sets() {
        for (strips, rows) in [(6, 16), (6, 32), (2, 64), (14, 16)] {
            let size = arrange(&elements(&vec![4; strips]), rows, |_| {});
            let sets = std::collections::HashSet::<_>::from_iter(
                (0..64).map(|slab| slab * size % CACHE_PERIOD),
            );
            assert_eq!(sets.len(), 64, "{strips} strips of {rows} rows");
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
            let mut rows = geometry.first_capacity(usize::MAX);
            for _ in 0..20 {
                assert!(rows.is_multiple_of(16) && rows.is_multiple_of(1 << geometry.shift));
                let mut starts = Vec::new();
                let size = arrange(&elements, rows, |offset| starts.push(offset));
                let mut end = 0;
                for (start, element) in
                    starts.iter().zip(&elements).filter(|(_, element)| element.size() > 0)
                {
                    assert!(*start >= end && start.is_multiple_of(element.align().max(64)));
                    assert!((element.size() << geometry.shift).is_multiple_of(64));
                    end = start + rows * element.size();
                }
                assert!(end <= size && (size <= HUGE_PAGE || rows <= 64));
                rows = geometry.next_capacity(rows);
            }
        }
    }
}
