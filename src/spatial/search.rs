//! The ranks that one search finds, for plain code.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::ControlFlow;
use std::slice;

use super::balls::{BATCH, Balls, DONE, List, ROOM, key, square_of};
use super::frame::Bounds;
use super::grid::{Grid, STEP};
use super::regions::Region;
use super::scanner::Scanner;

/// How many strides each ball reaches past the nearest point, in a search for one that passes a test. They grow
/// ever faster, so that a search that finds none reads each point only a few times.
#[inline(always)]
pub(super) fn widening() -> impl Iterator<Item = f32> {
    let next = |(factor, growth): &(f32, f32)| Some((factor * growth, growth * 1.5));
    std::iter::successors(Some((1.0, 2.0)), next).map(|(factor, _)| factor)
}

/// The points of a ball, in order.
pub(super) struct InBall<'a> {
    grid: &'a Grid,
    scanner: &'a Scanner,
    /// It is the first of these.
    balls: Balls,
    list: List,
    taken: usize,
}

impl<'a> InBall<'a> {
    #[inline(always)]
    pub(super) fn new(grid: &'a Grid, scanner: &'a Scanner, centre: [f32; 3], limit: f32) -> Self {
        let mut balls = Balls::default();
        (0..3).for_each(|axis| balls.centres[axis][0] = centre[axis]);
        balls.limits[0] = limit;
        InBall { grid, scanner, balls, list: [MaybeUninit::uninit(); ROOM], taken: 0 }
    }
}

impl Iterator for InBall<'_> {
    type Item = u32;

    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        while self.taken == self.balls.lens[0] as usize {
            if self.balls.froms[0] == DONE {
                return None;
            }
            (self.scanner.list)(self.grid, &mut self.balls, 1, slice::from_mut(&mut self.list));
            self.taken = 0;
        }
        self.taken += 1;
        // SAFETY: the list is initialised as far as its length, which is more than was taken.
        Some(unsafe { self.list[self.taken - 1].assume_init() })
    }
}

/// The points of a box, in order.
pub(super) fn in_box(grid: &Grid, bounds: Bounds) -> impl Iterator<Item = u32> {
    let (mut list, mut left, mut from) = ([0; BATCH], 0..0, 0);
    std::iter::from_fn(move || {
        if left.is_empty() {
            let mut len = 0;
            let (start, end) = (std::mem::replace(&mut from, DONE), &mut from);
            _ = grid.walk(grid.root(), bounds, start, &mut |ranks| {
                for rank in ranks {
                    if len == BATCH {
                        *end = rank;
                        return ControlFlow::Break(());
                    }
                    let point = grid.point(rank);
                    list[len] = rank;
                    len += usize::from(bounds.touches(&Bounds { low: point, high: point }));
                }
                ControlFlow::Continue(())
            });
            left = 0..len;
        }
        left.next().map(|place| list[place])
    })
}

thread_local! {
    static SPARE: Cell<Vec<u64>> = const { Cell::new(Vec::new()) };
}

/// Keys in order. Their memory goes back to the thread.
pub(super) struct Keys(pub(super) Vec<u64>);

impl Drop for Keys {
    fn drop(&mut self) {
        self.0.clear();
        _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.0)));
    }
}

/// The least `count` keys of the points within a limit that pass a test.
pub(super) fn k_nearest(
    (grid, scanner): (&Grid, &Scanner),
    (centre, limit): ([f32; 3], f32),
    count: usize,
    mut test: impl FnMut(u32) -> bool,
) -> Keys {
    let mut found = Keys(SPARE.try_with(Cell::take).unwrap_or_default());
    let (keys, count) = (&mut found.0, count.min(grid.len()));
    let mut first = InBall::new(grid, scanner, centre, limit).balls;
    (scanner.closest)(grid, &mut first, 1);
    if first.froms[0] == DONE || count == 0 {
        return found;
    }
    let limit = limit.min(grid.root().bounds.most_square(centre));
    let stride = grid.stride_at(grid.point(first.froms[0])) * (count as f32 / 4.0).max(1.0).sqrt();
    let mut inner = -1.0;
    for factor in widening() {
        let reach = first.limits[0].sqrt() + stride * factor;
        let outer = (reach * reach).min(limit);
        let mut ranks = InBall::new(grid, scanner, centre, outer);
        while let Some(rank) = ranks.next() {
            let square = grid.square(rank, centre);
            if square > inner && square <= ranks.balls.limits[0] && test(rank) {
                keys.push(key(square, rank));
            }
            if keys.len() >= count + count.max(STEP) {
                // The rest have higher ranks, so only those that are really nearer can win.
                let (_, last, _) = keys.select_nth_unstable(count - 1);
                ranks.balls.limits[0] = square_of(*last).next_down();
                keys.truncate(count);
            }
        }
        if keys.len() >= count || outer >= limit {
            break;
        }
        inner = outer;
    }
    keys.sort_unstable();
    keys.truncate(count);
    found
}
