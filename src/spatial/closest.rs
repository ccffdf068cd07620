//! Finds the one point of a grid that is nearest to a centre.
//!
//! The points beside the centre in its own row give a first bound. If the box of that is small, it is read whole, so
//! that no row waits for the last. Otherwise the search goes outward row by row, and the bound shrinks as it goes.

#![forbid(unsafe_code)]

use std::ops::{ControlFlow, Range};

use harrow_kernels::Simd;

use super::balls::{Balls, DONE, key, square_of};
use super::grid::{Grid, Node, Part, STEP};
use super::listing::Boxes;
use super::place::Point;
use super::regions::{Ball, Region};
use super::sight::{Least, Sight, splat};
use crate::base::ones;

/// Before a longer range is read, a look at its middle makes it shorter.
const LONG: usize = 2 * STEP;
/// The most rows of a box that is read whole.
const MOST_ROWS: u32 = 12;

/// The least key of the points of a range, which is not empty, and of a few after it.
pub(super) type Reader = fn(&Grid, &[f32; 3], Range<u32>) -> u64;

struct Search<'a> {
    grid: &'a Grid,
    read: Reader,
    centre: [f32; 3],
    best: u64,
}

/// As `Scanner::closest` says.
#[inline(always)]
pub(super) fn closest_each<S: Simd, V: Point>(
    (grid, read): (&Grid, Reader),
    balls: &mut Balls,
    mut lanes: u32,
) {
    let (frame, sight) = (&grid.root().frame, Sight::<S, V>::new(grid));
    for lane in ones(lanes & 0xffff) {
        balls.froms[lane] = DONE;
        if balls.limits[lane].is_nan() || grid.len() == 0 {
            lanes &= !(1 << lane);
            continue;
        }
        let centre = balls.centre(lane);
        let cell = frame.number(centre);
        let start = grid.starts[cell].saturating_sub(STEP as u32 / 2);
        // With few lanes, the rows round it are all that can be fetched meanwhile.
        if lanes.count_ones() < 4 {
            for step in [-2, -1, 1, 2] {
                let beside = cell.wrapping_add_signed(step * frame.cells[0] as isize);
                grid.starts
                    .get(beside)
                    .inspect(|rank| grid.prefetch::<V>(rank.saturating_sub(STEP as u32 / 2)));
            }
        }
        let mut least = Least::new(start);
        sight.least(splat(centre), &mut least, start, start + 1);
        let best = least.key().min(key(balls.limits[lane], DONE));
        (balls.limits[lane], balls.froms[lane]) = (square_of(best), best as u32);
    }
    let boxes = Boxes::new::<S, V>(frame, balls, lanes);
    for lane in ones(lanes & 0xffff) {
        let (centre, mut least) = (balls.centre(lane), Least::new(DONE));
        let mut best = key(balls.limits[lane], balls.froms[lane]);
        let is_read = boxes.rows::<V>(lane) <= MOST_ROWS
            && square_of(best).is_finite()
            && boxes.ranges::<V>(
                grid,
                lane,
                #[inline(always)]
                |start, end| {
                    sight.least(splat(centre), &mut least, start, end);
                    true
                },
            );
        best = best.min(least.key());
        if !is_read {
            let mut search = Search { grid, read, centre, best };
            search.node(grid.root());
            best = search.best;
        }
        (balls.limits[lane], balls.froms[lane]) = (square_of(best), best as u32);
    }
}

/// Visits `middle`, and the places below `count` on each side of it in turn, until that side's visit says no.
#[inline(always)]
fn outward(middle: u32, count: u32, mut visit: impl FnMut(u32) -> bool) {
    // The next place and the step on each side. A side that has ended is past the count.
    let (mut side, mut other) = ((middle, 1), (middle.wrapping_sub(1), u32::MAX));
    while side.0 < count {
        side.0 = if visit(side.0) { side.0.wrapping_add(side.1) } else { count };
        if other.0 < count {
            (side, other) = (other, side);
        }
    }
}

impl Search<'_> {
    #[inline(always)]
    fn ball(&self) -> Ball {
        Ball::new(self.centre, square_of(self.best))
    }

    fn node(&mut self, node: &Node) {
        let (Node { frame, bounds, .. }, centre, grid) = (node, self.centre, self.grid);
        if key(bounds.least_square(centre), node.ranks.start) >= self.best {
            return;
        }
        outward(frame.cell(2, centre[2]), frame.cells[2], |z| {
            let (layer, mut is_reached) = (frame.slab(2, z, bounds), false);
            outward(frame.cell(1, centre[1]), frame.cells[1], |y| {
                let (row, slab) = (frame.row(y, z), frame.slab(1, y, bounds));
                let ranks = |ball: Ball| {
                    let left = ball.clip(2, layer)?.clip(1, slab)?;
                    left.clip(0, bounds.span(0)).map(|_| grid.ranks(node, row, left.span(0)))
                };
                let Some(mut near) = ranks(self.ball()) else { return false };
                is_reached = true;
                if near.len() > LONG {
                    let middle = grid.starts[node.first + row + frame.cell(0, centre[0]) as usize];
                    let start = middle.saturating_sub(STEP as u32 / 2);
                    self.read(start..start + 1);
                    near = ranks(self.ball()).unwrap_or_default();
                }
                _ = grid.parts::<()>(node, near, |part| {
                    match part {
                        Part::Loose(ranks) => self.read(ranks),
                        Part::Crowd(crowd) => self.node(crowd),
                    }
                    ControlFlow::Continue(())
                });
                true
            });
            is_reached
        });
    }

    #[inline(always)]
    fn read(&mut self, ranks: Range<u32>) {
        self.best = self.best.min((self.read)(self.grid, &self.centre, ranks));
    }
}
