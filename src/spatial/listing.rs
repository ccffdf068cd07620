//! Lists the points in some balls: for each ball, or once for all if they are close together.

#![forbid(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::{ControlFlow, Range};

use harrow_kernels::__private::{MAX_LANES, extremes, load_block, store_block};
use harrow_kernels::{F32, Simd, U32};

use super::balls::{BATCH, Balls, List, reach};
use super::frame::{Bounds, Frame};
use super::grid::Grid;
use super::place::Point;
use super::regions::Ball;
use super::sight::{Filling, Sight, splat};
use crate::base::ones;

/// A longer range may hold a crowd, which is better walked than read.
const LONG: u32 = 96;
/// The coordinates of fewer points stay in the second-level cache.
const MOST_NEAR: usize = 1 << 14;
/// The most ranges, and the most points in them, for one list of several balls.
const MOST_RANGES: usize = 24;
const MOST_SHARED: usize = 720;

/// For each lane, the box of cells that a ball reaches.
#[derive(Default)]
pub(super) struct Boxes {
    first: [u32; MAX_LANES],
    /// Its cells along each axis.
    counts: [[u32; MAX_LANES]; 3],
}

impl Boxes {
    /// Those of the lanes up to the last of `lanes`.
    #[inline(always)]
    pub(super) fn new<S: Simd, V: Point>(frame: &Frame, balls: &Balls, lanes: u32) -> Boxes {
        let mut boxes = Boxes::default();
        for block in (0..MAX_LANES).step_by(S::LANES) {
            if lanes >> block == 0 {
                break;
            }
            let (reach, mut first) =
                (reach(load_block::<S, f32>(&balls.limits, block)), U32::splat(0));
            for axis in (0..V::AXES).rev() {
                let centre = load_block::<S, f32>(&balls.centres[axis], block);
                let [low, high] = [
                    frame.cell_lanes(axis, centre - reach),
                    frame.cell_lanes(axis, centre + reach),
                ];
                first = first * frame.cells[axis] + low;
                store_block::<S, u32>(&mut boxes.counts[axis], block, high - low + 1);
            }
            store_block::<S, u32>(&mut boxes.first, block, first);
        }
        boxes
    }

    #[inline(always)]
    pub(super) fn rows<V: Point>(&self, lane: usize) -> u32 {
        self.counts[1][lane].saturating_mul(if V::AXES == 3 { self.counts[2][lane] } else { 1 })
    }

    /// Gives the points of each row of a box in turn, and returns whether it got through them. It stops where
    /// `each` says no, or at a range that may hold a crowd.
    #[inline(always)]
    pub(super) fn ranges<V: Point>(
        &self,
        grid: &Grid,
        lane: usize,
        mut each: impl FnMut(u32, u32) -> bool,
    ) -> bool {
        let (root, width) = (grid.root(), self.counts[0][lane] as usize);
        let long = if root.crowds.is_empty() { u32::MAX } else { LONG };
        for layer in 0..if V::AXES == 3 { self.counts[2][lane] } else { 1 } {
            let mut cell = self.first[lane] as usize + root.frame.row(0, layer);
            for _ in 0..self.counts[1][lane] {
                let (end, start) = (grid.starts[cell + width], grid.starts[cell]);
                if end - start > long || !each(start, end) {
                    return false;
                }
                cell += root.frame.cells[0] as usize;
            }
        }
        true
    }

    /// Each search waits for its cells, and then for their points. Here the misses of all overlap.
    #[inline(always)]
    pub(super) fn prefetch<V: Point>(&self, grid: &Grid, lanes: u32) {
        let row = grid.root().frame.cells[0] as usize;
        for lane in ones(if grid.len() > MOST_NEAR { lanes & 0xffff } else { 0 }) {
            for step in [0, self.counts[1][lane] as usize - 1] {
                grid.prefetch::<V>(grid.starts[self.first[lane] as usize + step * row]);
            }
        }
    }
}

/// Reads one range into a list.
pub(super) type Reader = fn(&Grid, &Ball, &mut Filling<'_>, u32);

/// Makes the next list of each of some searches. `ended` gets each lane and its list, and the length of that, which
/// may be more than a batch.
#[inline(always)]
pub(super) fn list_each<S: Simd, V: Point>(
    (grid, read): (&Grid, Reader),
    balls: &mut Balls,
    (lanes, lists): (u32, &mut [List]),
    ended: impl Fn(&mut Balls, usize, &List, usize),
) {
    let (boxes, sight) =
        (Boxes::new::<S, V>(&grid.root().frame, balls, lanes), Sight::<S, V>::new(grid));
    boxes.prefetch::<V>(grid, lanes);
    for lane in ones(lanes & 0xffff) {
        let (centre, limit) = (splat(balls.centre(lane)), F32::splat(balls.limits[lane]));
        let mut filling =
            Filling { list: &mut lists[lane], len: 0, from: balls.froms[lane] as usize };
        let is_listed = balls.lens[lane] == 0
            && boxes.ranges::<V>(
                grid,
                lane,
                #[inline(always)]
                |start, end| {
                    filling.from = filling.from.max(start as usize);
                    sight.list(centre, limit, &mut filling, end);
                    filling.len <= BATCH
                },
            );
        let Filling { list, mut len, from } = filling;
        if !is_listed && len <= BATCH {
            let ball = Ball::new(balls.centre(lane), balls.limits[lane]);
            len = walk((grid, read), &ball, Filling { list, len, from });
        }
        ended(balls, lane, list, len);
    }
}

/// Fills the rest of a list from just the cells that the ball reaches, and gives its length.
#[cold]
fn walk((grid, read): (&Grid, Reader), ball: &Ball, mut filling: Filling<'_>) -> usize {
    _ = grid.walk(grid.root(), *ball, filling.from as u32, &mut |ranks| {
        filling.from = filling.from.max(ranks.start as usize);
        read(grid, ball, &mut filling, ranks.end);
        if filling.len > BATCH { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    filling.len
}

/// Makes one list of the points that are in any ball, and gives its length, unless a list for each would be faster.
/// `lanes` are those that can find any.
#[inline(always)]
pub(super) fn list_shared<S: Simd, V: Point>(
    grid: &Grid,
    balls: &Balls,
    lanes: u32,
    list: &mut [MaybeUninit<u32>],
) -> Option<usize> {
    let [first, last] =
        [lanes.trailing_zeros(), lanes.checked_ilog2()?].map(|it| it as usize % MAX_LANES);
    if last >= S::LANES || !grid.root().frame.are_abreast(balls.centre(first), balls.centre(last)) {
        return None;
    }
    let (limits, mut all) =
        (load_block::<S, f32>(&balls.limits, 0), Bounds { low: [0.0; 3], high: [0.0; 3] });
    let (asks, reach, mut growth) = (limits.ge(0.0), reach(limits), 1.0);
    let width = 2.0 * extremes(asks, reach, reach)[1];
    for axis in 0..V::AXES {
        let centre = load_block::<S, f32>(&balls.centres[axis], 0);
        [all.low[axis], all.high[axis]] = extremes(asks, centre - reach, centre + reach);
        growth *= (all.high[axis] - all.low[axis]) / width;
    }
    // It pays if the box round all is not much larger than that round one, or has few points anyway.
    let searches = lanes.count_ones() as usize;
    let most = if growth < searches as f32 * 0.75 { MOST_SHARED } else { 16 * searches };
    let (mut ranges, mut found, mut points) = ([[0; 2]; MOST_RANGES], 0, 0);
    let note = |Range { start, end }: Range<u32>| {
        points += (end - start) as usize;
        if points > most || found == MOST_RANGES {
            return ControlFlow::Break(());
        }
        (ranges[found], found) = ([start, end], found + 1);
        ControlFlow::Continue(())
    };
    grid.walk_box::<V>(all, 0, note).continue_value()?;

    let (sight, mut len, mut from) = (Sight::<S, V>::new(grid), 0, 0);
    for [start, end] in &ranges[..found] {
        from = from.max(*start as usize);
        len = sight.list_any(balls, (list, len), &mut from, *end);
    }
    Some(len)
}
