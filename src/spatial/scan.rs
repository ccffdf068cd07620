//! The loops over a grid's points, with a candidate in each lane. They are compiled once for each level and type
//! of point, and every search calls them, from plain code or from a kernel of any level.
//!
//! A scan reads [`STEP`] points at a time, and so goes past the end of its range. The test is exact, so what it finds
//! there is right, and the next range starts after it.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{ControlFlow, Range};

use harrow_kernels::__private::{
    Job, MAX_LANES, lane_numbers, least, load_whole, set_lanes, store_whole,
};
use harrow_kernels::{F32, Mask, Simd, U32, blocks};
use harrow_macros::helper;

use super::frame::{Bounds, Frame};
use super::grid::{Grid, STEP};
use super::place::Point;
use super::regions::Ball;
use super::sort::Numbering;
use crate::base::ones;
use crate::chunk::prefetch_line;

/// The most neighbours that a search lists at a time. So one that stops early in a crowd has read little of it.
pub(super) const BATCH: usize = 64;
/// The place to go on from when nothing is left.
pub(super) const DONE: u32 = u32::MAX;
/// A longer range may hold a crowd, which is better walked than read.
const LONG: u32 = 96;
/// The coordinates of fewer points stay in the second-level cache.
const MOST_NEAR: usize = 1 << 14;

/// The ranks that one search has found, and room for the step that finds too many.
pub(super) type List = [MaybeUninit<u32>; BATCH + STEP];

/// Up to 16 searches, each for the points in a ball. Each has a [`List`] of its own.
#[derive(Clone, Copy, Default)]
pub struct Balls {
    pub(super) centres: [[f32; MAX_LANES]; 3],
    /// The squares of the radii.
    pub(super) limits: [f32; MAX_LANES],
    /// The rank that each goes on from.
    pub(super) froms: [u32; MAX_LANES],
    /// The length of each list. It is at most [`BATCH`], and exactly that unless the search is done.
    pub(super) lens: [u32; MAX_LANES],
    /// Whether each centre is a point of the grid, and only those of higher ranks are wanted.
    pub(super) are_onward: bool,
}

impl Balls {
    #[inline(always)]
    pub(super) fn centre(&self, lane: usize) -> [f32; 3] {
        [self.centres[0][lane], self.centres[1][lane], self.centres[2][lane]]
    }
}

/// The loops at one level.
#[derive(Clone, Copy)]
pub(super) struct Scanner {
    /// Makes the next list of each of some searches. There is a list for each of them. Afterwards, the start of
    /// each of those is initialised with ranks of the grid, as far as its length says.
    pub(super) list: fn(&Grid, &mut Balls, u32, &mut [List]),
    /// The least key of the points of a range, which is not empty, and of a few after it.
    pub(super) least: fn(&Grid, &[f32; 3], Range<u32>) -> u64,
}

/// Orders points by their squares from a centre, and then by rank.
#[inline(always)]
pub(super) fn key(square: f32, rank: u32) -> u64 {
    u64::from(square.to_bits()) << 32 | u64::from(rank)
}

#[inline(always)]
pub(super) fn square_of(key: u64) -> f32 {
    f32::from_bits((key >> 32) as u32)
}

/// The job that gives the loops for points of the type `V`.
pub(super) struct Loops<V>(pub(super) PhantomData<V>);

impl<V: Point> Job for Loops<V> {
    type Output = (Scanner, Numbering<V>);

    #[inline(always)]
    fn run<S: Simd>(self) -> Self::Output {
        (Scanner { list: list_at::<S, V>, least: least_at::<S, V> }, number_at::<S, V>)
    }
}

#[helper]
fn list_at<S: Simd, V: Point>(grid: &Grid, balls: &mut Balls, lanes: u32, lists: &mut [List]) {
    Loops::<V>::list::<S>(grid, balls, lanes, lists)
}

#[helper]
fn least_at<S: Simd, V: Point>(grid: &Grid, centre: &[f32; 3], ranks: Range<u32>) -> u64 {
    Loops::<V>::least::<S>(grid, centre, ranks)
}

#[helper]
fn number_at<S: Simd, V: Point>(frame: &Frame, points: &[V], cells: &mut [u32]) -> Bounds {
    Loops::<V>::number::<S>(frame, points, cells)
}

#[helper]
fn scan_at<S: Simd, V: Point>(grid: &Grid, ball: &Ball, filling: &mut Filling<'_>, end: u32) {
    Loops::<V>::scan::<S>(grid, ball, filling, end)
}

/// A list that is being made.
struct Filling<'a> {
    list: &'a mut List,
    len: usize,
    /// No rank before this is to be read.
    from: u32,
}

/// The coordinates of a grid, and a centre.
#[derive(Clone, Copy)]
struct Sight<'a, S: Simd> {
    axes: [&'a [f32]; 3],
    centre: [F32<S>; 3],
}

impl<'a, S: Simd> Sight<'a, S> {
    /// It gives the end of the ranks at which a step may start, too.
    #[inline(always)]
    fn new<V: Point>(Grid { axes: [x, y, z], .. }: &'a Grid, centre: [f32; 3]) -> (Self, u32) {
        let len = x.len().min(y.len()).min(if V::AXES == 3 { z.len() } else { usize::MAX });
        let centre = [F32::splat(centre[0]), F32::splat(centre[1]), F32::splat(centre[2])];
        (Sight { axes: [x, y, z], centre }, len.saturating_sub(STEP) as u32)
    }

    /// # Safety
    /// The lanes from `rank` are in a step that starts before the end that `new` gave.
    #[inline(always)]
    unsafe fn squares<V: Point>(&self, rank: u32) -> F32<S> {
        let mut sum = F32::splat(0.0);
        for axis in 0..V::AXES {
            // SAFETY: the caller's promise.
            let own = unsafe { load_whole::<f32, S>(self.axes[axis].as_ptr().add(rank as usize)) };
            let gap = self.centre[axis] - own;
            sum = if axis == 0 { gap * gap } else { sum + gap * gap };
        }
        sum
    }

    /// Lists the points within `limit` that are before `end`, until the list is too long.
    ///
    /// # Safety
    /// `end` is no later than that which `new` gave.
    #[inline(always)]
    unsafe fn scan<V: Point>(&self, limit: F32<S>, filling: &mut Filling<'_>, end: u32) {
        let Filling { list, len, from } = filling;
        let mut first = U32::<S>::splat(*from);
        while *from < end && *len <= BATCH {
            for block in 0..STEP / S::LANES {
                // SAFETY: the caller's promise, and a list has room for a step after a batch.
                unsafe {
                    let squares = self.squares::<V>(*from + (block * S::LANES) as u32);
                    let (found, count) = set_lanes(squares.le(limit));
                    store_whole::<u32, S>(list.as_mut_ptr().add(*len).cast(), found + first);
                    (*len, first) = (*len + count, first + S::LANES as u32);
                }
            }
            *from += STEP as u32;
        }
    }
}

impl<V: Point> Loops<V> {
    #[inline(always)]
    fn list<S: Simd>(grid: &Grid, balls: &mut Balls, lanes: u32, lists: &mut [List]) {
        let (root, mut lows, mut highs) = (grid.root(), [[0; MAX_LANES]; 3], [[0; MAX_LANES]; 3]);
        let (frame, starts) = (&root.frame, &grid.starts[..]);
        for block in blocks::<S>(lists.len().next_multiple_of(S::LANES).min(MAX_LANES)) {
            // As for a `Ball`, it must hold the points whose squares are rounded down.
            let reach = block.load(&balls.limits).sqrt() * (1.0 + 1e-6) + 1e-18;
            for axis in 0..V::AXES {
                let centre = block.load(&balls.centres[axis]);
                let low =
                    if balls.are_onward && axis + 1 == V::AXES { centre } else { centre - reach };
                block.store(&mut lows[axis], frame.cell_lanes(axis, low));
                block.store(&mut highs[axis], frame.cell_lanes(axis, centre + reach));
            }
        }
        // Each search waits for its cells and then for their points. Here those misses overlap.
        if grid.len() > MOST_NEAR && !balls.are_onward {
            for lane in ones(lanes & 0xffff) {
                for ends in [&lows, &highs] {
                    let z = if V::AXES == 3 { ends[2][lane] } else { 0 };
                    let rank =
                        starts[frame.row(ends[1][lane], z) + lows[0][lane] as usize] as usize;
                    for axis in &grid.axes[..V::AXES] {
                        prefetch_line(axis.as_ptr().wrapping_add(rank).cast());
                        prefetch_line(axis.as_ptr().wrapping_add(rank + STEP).cast());
                    }
                }
            }
        }

        let long = if root.crowds.is_empty() { u32::MAX } else { LONG };
        for lane in ones(lanes & 0xffff) {
            let (sight, most) = Sight::<S>::new::<V>(grid, balls.centre(lane));
            let limit = F32::splat(balls.limits[lane]);
            let mut filling = Filling { list: &mut lists[lane], len: 0, from: balls.froms[lane] };
            let (left, right) = (lows[0][lane] as usize, highs[0][lane] as usize + 1);
            let layers = if V::AXES == 3 { lows[2][lane]..highs[2][lane] + 1 } else { 0..1 };
            let mut is_walked = balls.lens[lane] != 0;
            'rows: for z in if is_walked { 0..0 } else { layers } {
                for y in lows[1][lane]..highs[1][lane] + 1 {
                    let row = frame.row(y, z);
                    let (start, end) = (starts[row + left], starts[row + right].min(most));
                    is_walked = end.wrapping_sub(start) > long;
                    if is_walked || filling.len > BATCH {
                        break 'rows;
                    }
                    filling.from = filling.from.max(start);
                    // SAFETY: `end` is at most `most`.
                    unsafe { sight.scan::<V>(limit, &mut filling, end) };
                }
            }
            let Filling { list, mut len, from } = filling;
            if is_walked {
                let ball = Ball::new(balls.centre(lane), balls.limits[lane]);
                len = walk(grid, &ball, Filling { list, len, from }, scan_at::<S, V>);
            }
            // SAFETY: a list is initialised as far as its length.
            let next = (len > BATCH).then(|| unsafe { list[BATCH].assume_init() });
            balls.froms[lane] = next.unwrap_or(DONE);
            balls.lens[lane] = len.min(BATCH) as u32;
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(grid: &Grid, ball: &Ball, filling: &mut Filling<'_>, end: u32) {
        let (sight, most) = Sight::<S>::new::<V>(grid, ball.centre);
        // SAFETY: the end is at most `most`.
        unsafe { sight.scan::<V>(F32::splat(ball.limit), filling, end.min(most)) };
    }

    #[inline(always)]
    fn least<S: Simd>(grid: &Grid, centre: &[f32; 3], Range { mut start, end }: Range<u32>) -> u64 {
        let (sight, most) = Sight::<S>::new::<V>(grid, *centre);
        let mut ranks = lane_numbers::<S>() + start;
        let (mut lowest, mut best) = (F32::<S>::splat(f32::INFINITY), ranks);
        while start < end.min(most) {
            for block in 0..STEP / S::LANES {
                // SAFETY: the step starts before `most`.
                let squares = unsafe { sight.squares::<V>(start + (block * S::LANES) as u32) };
                let is_less = squares.lt(lowest);
                (lowest, best) = (is_less.select(squares, lowest), is_less.select(ranks, best));
                ranks += S::LANES as u32;
            }
            start += STEP as u32;
        }
        let (bits, rank) = least(lowest, best);
        key(f32::from_bits(bits), rank)
    }

    #[inline(always)]
    fn number<S: Simd>(frame: &Frame, points: &[V], cells: &mut [u32]) -> Bounds {
        let mut lows = [F32::<S>::splat(f32::INFINITY); 3];
        let mut highs = [F32::<S>::splat(f32::NEG_INFINITY); 3];
        for block in blocks::<S>(points.len()) {
            let point = V::lanes_axes(block.load(points));
            let (mut is_placed, mut cell): (Mask<S>, _) = (block.__lanes(), U32::splat(0));
            for axis in (0..V::AXES).rev() {
                is_placed &= point[axis].is_finite();
                cell = cell * frame.cells[axis] + frame.cell_lanes(axis, point[axis]);
            }
            for axis in 0..V::AXES {
                let it = point[axis];
                lows[axis] = (is_placed & it.lt(lows[axis])).select(it, lows[axis]);
                highs[axis] = (is_placed & it.gt(highs[axis])).select(it, highs[axis]);
            }
            block.store(cells, is_placed.select(cell, frame.len() as u32));
        }
        let mut bounds = Bounds { low: [0.0; 3], high: [0.0; 3] };
        for axis in 0..V::AXES {
            let (mut low, mut high) = ([f32::INFINITY; MAX_LANES], [f32::NEG_INFINITY; MAX_LANES]);
            for block in blocks::<S>(S::LANES) {
                block.store(&mut low, lows[axis]);
                block.store(&mut high, highs[axis]);
            }
            bounds.low[axis] = low.into_iter().fold(f32::INFINITY, f32::min);
            bounds.high[axis] = high.into_iter().fold(f32::NEG_INFINITY, f32::max);
        }
        bounds
    }
}

/// Fills the rest of a list from just the cells that the ball reaches, and gives its length.
#[cold]
fn walk(
    grid: &Grid,
    ball: &Ball,
    mut filling: Filling<'_>,
    scan: fn(&Grid, &Ball, &mut Filling<'_>, u32),
) -> usize {
    _ = grid.walk(grid.root(), *ball, filling.from, &mut |ranks| {
        filling.from = filling.from.max(ranks.start);
        scan(grid, ball, &mut filling, ranks.end);
        if filling.len > BATCH { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    filling.len
}
