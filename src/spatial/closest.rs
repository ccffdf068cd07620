//! Finds the one point of a grid that is nearest to a centre, going outward row by row.

#![forbid(unsafe_code)]

use std::ops::ControlFlow;

use super::grid::{Grid, Node, Part, STEP};
use super::regions::{Ball, Region};
use super::scan::{Scanner, key, square_of};

/// Before a longer range is read, a look at its middle makes it shorter.
const LONG: usize = 2 * STEP;

struct Search<'a> {
    grid: &'a Grid,
    scanner: &'a Scanner,
    centre: [f32; 3],
    best: u64,
}

/// The least key of the points within a limit.
pub(super) fn closest(grid: &Grid, scanner: &Scanner, centre: [f32; 3], limit: f32) -> Option<u64> {
    if limit.is_nan() || grid.len() == 0 {
        return None;
    }
    let mut search = Search { grid, scanner, centre, best: key(limit, u32::MAX) };
    search.node(grid.root());
    (search.best as u32 != u32::MAX).then_some(search.best)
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
    fn read(&mut self, ranks: std::ops::Range<u32>) {
        self.best = self.best.min((self.scanner.least)(self.grid, &self.centre, ranks));
    }
}
