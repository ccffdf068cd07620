//! Puts points in the order of a grid. Points of one cell keep the order that they came in, on any threads.

#![forbid(unsafe_code)]

use std::sync::{Mutex, PoisonError};

use super::frame::{Bounds, Frame, greater, lesser};
use super::grid::{Grid, Node, STEP};
use super::place::Point;
use super::tasks::share;
use crate::World;

/// The mean number of points in a cell that makes a search for ten or twenty neighbours cheapest.
const FILL: f64 = 1.75;
/// Points that lie unevenly get up to this many times the cells.
const MOST_REFINEMENT: f64 = 4.0;
/// A cell with more points is cut again.
const CROWD: u32 = 64;
/// Crowds in crowds go no deeper, which bounds the memory.
const MOST_DEPTH: usize = 12;
/// More points than this miss the caches in one counting sort, so they are first dealt into bands of cells.
const MOST_UNBANDED: usize = 1 << 17;

/// Writes the number of each point's cell, or the number of cells if it is not finite, and gives the bounds.
pub(super) type Numbering<V> = fn(&Frame, &[V], &mut [u32]) -> Bounds;

/// The memory that a sort works in.
#[derive(Default)]
pub(super) struct Sorter {
    cells: Vec<u32>,
    /// Cells, each with the place of its point.
    pairs: Vec<[u32; 2]>,
    counts: Vec<u32>,
    sample: Vec<[f32; 3]>,
}

/// Sorts items by their keys, which are below the length of `starts`. That gets the place of each key's first
/// item, counted from `base`.
#[inline(always)]
fn count_sort<T>(
    items: impl DoubleEndedIterator<Item = (u32, T)> + Clone,
    base: u32,
    starts: &mut [u32],
    sorted: &mut [T],
) {
    starts.fill(0);
    items.clone().for_each(|(key, _)| starts[key as usize] += 1);
    let mut end = base;
    for start in &mut *starts {
        end += *start;
        *start = end;
    }
    items.rev().for_each(|(key, item)| {
        let start = &mut starts[key as usize];
        *start -= 1;
        sorted[(*start - base) as usize] = item;
    });
}

impl Sorter {
    /// `order` gets the place among the points of the one with each rank, and then of those that are not finite.
    pub(super) fn sort<V: Point>(
        &mut self,
        world: &World,
        points: &[V],
        numbering: Numbering<V>,
        (grid, order): (&mut Grid, &mut Vec<u32>),
    ) {
        assert!(points.len() <= 1 << 30, "a spatial index holds at most 2^30 entities");
        let point = |place: u32| points[place as usize].axes();
        let (frame, step) = (self.frame(points.len(), &point), share(world, points.len()));
        let bounds = Mutex::new(Bounds::EMPTY);
        let all = || bounds.lock().unwrap_or_else(PoisonError::into_inner);
        self.cells.resize(points.len(), 0);
        world.threads.spread(
            points.chunks(step).zip(self.cells.chunks_mut(step)),
            |(points, cells)| {
                let (own, mut all) = (numbering(&frame, points, cells), all());
                *all = all.and(own);
            },
        );
        order.resize(points.len(), 0);
        self.sort_cells(world, frame.len(), &mut grid.starts, order);
        let len = grid.starts[frame.len()];
        grid.nodes.clear();
        grid.nodes.push(Node { frame, bounds: *all(), ranks: 0..len, first: 0, crowds: 0..0 });
        self.cut_crowds(grid, order, &point);

        let order = &order[..len as usize];
        for axis in &mut grid.axes[..V::AXES] {
            axis.resize(order.len() + STEP, 0.0);
            axis[order.len()..].fill(f32::NAN);
        }
        let [x, y, z] = &mut grid.axes;
        let mut z = z.chunks_mut(step);
        let parts = order.chunks(step).zip(x.chunks_mut(step).zip(y.chunks_mut(step)));
        world.threads.spread(
            parts.map(|part| (part, z.next().unwrap_or_default())),
            |((order, (x, y)), z)| {
                for (rank, (place, (x, y))) in order.iter().zip(x.iter_mut().zip(y)).enumerate() {
                    let point = point(*place);
                    (*x, *y) = (point[0], point[1]);
                    if V::AXES == 3 {
                        z[rank] = point[2];
                    }
                }
            },
        );
    }

    /// A frame for most of the points, judged by a sample. So a few that are far away spoil nothing.
    fn frame(&mut self, len: usize, point: &dyn Fn(u32) -> [f32; 3]) -> Frame {
        const GOLDEN: u64 = 0x9e37_79b9;
        let count = (4 * len.isqrt()).min(len) as u64;
        let places = (0..count).map(|index| (((index * GOLDEN) & 0xffff_ffff) * len as u64) >> 32);
        self.sample.clear();
        self.sample.extend(places.map(|place| point(place as u32)));
        self.sample.retain(|point| point.iter().all(|it| it.is_finite()));
        let (bounds, count) = (usual_bounds(&self.sample), self.sample.len() as f64);
        let wanted = len as f64 / FILL;
        if len < 1024 || count < 2.0 {
            return Frame::over(bounds, wanted);
        }
        // How often two of the sample share a cell says how much of the box is empty.
        let (coarse, mut meetings) = (Frame::over(bounds, wanted / 8.0), 0.0);
        self.counts.clear();
        self.counts.resize(coarse.len(), 0);
        for point in &self.sample {
            let earlier = &mut self.counts[coarse.number(*point)];
            meetings += f64::from(*earlier);
            *earlier += 1;
        }
        let unevenness = 2.0 * meetings * coarse.len() as f64 / (count * (count - 1.0));
        Frame::over(bounds, (wanted * unevenness.clamp(1.0, MOST_REFINEMENT)).min(1e9))
    }

    fn sort_cells(
        &mut self,
        world: &World,
        cells: usize,
        starts: &mut Vec<u32>,
        order: &mut [u32],
    ) {
        let len = self.cells.len();
        let step = share(world, len);
        starts.resize(cells + 1, 0);
        if len <= step.min(MOST_UNBANDED) {
            let items = self.cells.iter().copied().zip(0..len as u32);
            return count_sort(items, 0, starts, order);
        }

        let pieces = len.div_ceil(step);
        let shift = (cells / pieces.max(4 * len / MOST_UNBANDED)).max(1).ilog2();
        let bands = (cells >> shift) + 1;
        self.pairs.resize(len, [0; 2]);
        self.counts.resize(pieces * (bands + 1), 0);
        let parts = self.cells.chunks(step).zip(self.pairs.chunks_mut(step));
        let parts = parts.zip(self.counts.chunks_mut(bands + 1)).enumerate();
        world.threads.spread(parts, |(piece, ((cells, pairs), starts))| {
            let base = (piece * step) as u32;
            let items = cells.iter().zip(base..base + cells.len() as u32);
            count_sort(
                items.map(|(cell, place)| (cell >> shift, [*cell, place])),
                base,
                starts,
                pairs,
            );
        });

        let (pairs, counts) = (&self.pairs, &self.counts);
        let members = |band: usize| {
            let pieces = counts.chunks(bands + 1);
            pieces.map(move |starts| &pairs[starts[band] as usize..starts[band + 1] as usize])
        };
        let (mut rest, mut end) = (order, 0);
        let parts = starts.chunks_mut(1 << shift).enumerate().map(|(band, starts)| {
            let count: usize = members(band).map(<[_]>::len).sum();
            end += count;
            (band, (end - count) as u32, starts, rest.split_off_mut(..count).expect("all fit"))
        });
        world.threads.spread(parts, |(band, base, starts, order)| {
            let first = (band << shift) as u32;
            let items = members(band).flatten().map(|[cell, place]| (cell - first, *place));
            count_sort(items, base, starts, order);
        });
    }

    /// Gives each crowded cell a node, and sorts its points again.
    fn cut_crowds(&mut self, grid: &mut Grid, order: &mut [u32], point: &impl Fn(u32) -> [f32; 3]) {
        let mut parents = 0..1;
        for _ in 0..MOST_DEPTH {
            for parent in parents.clone() {
                let (Node { frame, first, .. }, start) =
                    (grid.nodes[parent].clone(), grid.nodes.len());
                let starts = &grid.starts[first..=first + frame.len()];
                let sizes = starts.iter().zip(&starts[1..]).map(|(start, end)| end - start);
                // A crowd of one cell has all its points in one place.
                if sizes.fold(0, |all, size| all | size) < CROWD || parent > 0 && frame.len() == 1 {
                    continue;
                }
                for cell in first..first + frame.len() {
                    let ranks = grid.starts[cell]..grid.starts[cell + 1];
                    if ranks.end - ranks.start >= CROWD {
                        let node = self.cut(ranks, &mut grid.starts, order, point);
                        grid.nodes.push(node);
                    }
                }
                grid.nodes[parent].crowds = start..grid.nodes.len();
            }
            parents = parents.end..grid.nodes.len();
        }
    }

    fn cut(
        &mut self,
        ranks: std::ops::Range<u32>,
        starts: &mut Vec<u32>,
        order: &mut [u32],
        point: &impl Fn(u32) -> [f32; 3],
    ) -> Node {
        let order = &mut order[ranks.start as usize..ranks.end as usize];
        let bounds = order.iter().fold(Bounds::EMPTY, |bounds, place| bounds.with(point(*place)));
        let (frame, first) = (Frame::over(bounds, order.len() as f64 / FILL), starts.len());
        self.pairs.clear();
        self.pairs.extend(order.iter().map(|place| [frame.number(point(*place)) as u32, *place]));
        starts.resize(first + frame.len() + 1, 0);
        let items = self.pairs.iter().map(|[cell, place]| (*cell, *place));
        count_sort(items, ranks.start, &mut starts[first..], order);
        Node { frame, bounds, ranks, first, crowds: 0..0 }
    }
}

/// The bounds of some finite points, without those that are far from the rest.
fn usual_bounds(points: &[[f32; 3]]) -> Bounds {
    let (mut bounds, mut first) = (Bounds::EMPTY, [0.0; 32]);
    let first = &mut first[..points.len().min(32)];
    for axis in 0..if points.is_empty() { 0 } else { 3 } {
        first.iter_mut().zip(points).for_each(|(value, point)| *value = point[axis]);
        first.sort_unstable_by(f32::total_cmp);
        let (low, high) = (first[first.len() / 8], first[first.len() - 1 - first.len() / 8]);
        let fence = low - 2.0 * (high - low)..=high + 2.0 * (high - low);
        let usual = points.iter().map(|point| point[axis]).filter(|value| fence.contains(value));
        (bounds.low[axis], bounds.high[axis]) =
            usual.fold((low, high), |(low, high), it| (lesser(it, low), greater(it, high)));
    }
    bounds
}
