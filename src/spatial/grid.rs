//! The points of an index, sorted by cell, and the walk over those that a region may hold.
//!
//! A point's place in that order is its *rank*. A cell with a crowd in it is cut again, by a frame round just those
//! points. That only saves time: to read a crowd from end to end gives the same points in the same order.

#![forbid(unsafe_code)]

use std::ops::{ControlFlow, Range};

use super::frame::{Bounds, Frame, square};
use super::place::Point;
use super::regions::Region;
use crate::chunk::prefetch_line;

/// The points that a scan reads at a time. So many NaNs follow the last.
pub(super) const STEP: usize = 16;

/// All the points, or the crowd in one cell of another node.
#[derive(Clone)]
pub(super) struct Node {
    pub(super) frame: Frame,
    pub(super) bounds: Bounds,
    pub(super) ranks: Range<u32>,
    /// Where its cells are in `starts`.
    pub(super) first: usize,
    /// The nodes of its crowded cells, in order.
    pub(super) crowds: Range<usize>,
}

/// Some neighbouring points of one node.
pub(super) enum Part<'a> {
    Loose(Range<u32>),
    Crowd(&'a Node),
}

pub(super) struct Grid {
    /// The coordinates by rank. In two dimensions the last is empty.
    pub(super) axes: [Vec<f32>; 3],
    /// The first has all the points.
    pub(super) nodes: Vec<Node>,
    /// For each node: the first rank of each cell, and then the end of the last.
    pub(super) starts: Vec<u32>,
}

impl Grid {
    #[inline(always)]
    pub(super) fn root(&self) -> &Node {
        &self.nodes[0]
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.root().ranks.end as usize
    }

    #[inline(always)]
    pub(super) fn point(&self, rank: u32) -> [f32; 3] {
        let ([x, y, z], rank) = (&self.axes, rank as usize);
        [x[rank], y[rank], z.get(rank).copied().unwrap_or(0.0)]
    }

    /// The same where the type is known. The rank may be that of a NaN.
    #[inline(always)]
    pub(super) fn point_of<V: Point>(&self, rank: usize) -> [f32; 3] {
        let [x, y, z] = &self.axes;
        [x[rank], y[rank], if V::AXES == 3 { z[rank] } else { 0.0 }]
    }

    #[inline(always)]
    pub(super) fn square(&self, rank: u32, centre: [f32; 3]) -> f32 {
        let [x, y, z] = self.point(rank);
        square([x - centre[0], y - centre[1], z - centre[2]])
    }

    /// Asks the cache for a step of points.
    #[inline(always)]
    pub(super) fn prefetch<V: Point>(&self, rank: u32) {
        for axis in &self.axes[..V::AXES] {
            prefetch_line(axis.as_ptr().wrapping_add(rank as usize).cast());
            prefetch_line(axis.as_ptr().wrapping_add(rank as usize + STEP).cast());
        }
    }

    /// The points of a row whose cells reach between two values of x.
    #[inline(always)]
    pub(super) fn ranks(&self, node: &Node, row: usize, [low, high]: [f64; 2]) -> Range<u32> {
        let cell = |x: f64| node.first + row + node.frame.cell(0, x as f32) as usize;
        self.starts[cell(low)]..self.starts[cell(high) + 1]
    }

    /// Gives some ranks of a node in order, with each crowd that has any of them as a whole.
    #[inline(always)]
    pub(super) fn parts<B>(
        &self,
        node: &Node,
        mut ranks: Range<u32>,
        mut visit: impl FnMut(Part<'_>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let crowds = &self.nodes[node.crowds.clone()];
        let mut crowds = &crowds[crowds.partition_point(|it| it.ranks.end <= ranks.start)..];
        while !ranks.is_empty() {
            let next = crowds.first().map_or(ranks.end, |it| it.ranks.start.min(ranks.end));
            let part = if next > ranks.start {
                Part::Loose(std::mem::replace(&mut ranks.start, next)..next)
            } else {
                let crowd = crowds.split_off_first().expect("one starts here");
                ranks.start = crowd.ranks.end;
                Part::Crowd(crowd)
            };
            visit(part)?;
        }
        ControlFlow::Continue(())
    }

    /// Gives ranges that hold every point of `region` from the rank `from` on, in order.
    pub(super) fn walk(
        &self,
        node: &Node,
        region: impl Region,
        from: u32,
        visit: &mut dyn FnMut(Range<u32>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if from >= node.ranks.end || !region.touches(&node.bounds) {
            return ControlFlow::Continue(());
        }
        let Node { frame, bounds, .. } = node;
        let resumed = if from > node.ranks.start { self.point(from) } else { bounds.low };
        let (first_y, first_z) = (frame.cell(1, resumed[1]), frame.cell(2, resumed[2]));
        let [low, high] = region.span(2).map(|z| frame.cell(2, z as f32));
        for z in low.max(first_z)..high + 1 {
            let Some(layer) = region.clip(2, frame.slab(2, z, bounds)) else { continue };
            let [low, high] = layer.span(1).map(|y| frame.cell(1, y as f32));
            for y in low.max(if z == first_z { first_y } else { 0 })..high + 1 {
                let Some(row) = layer.clip(1, frame.slab(1, y, bounds)) else { continue };
                let ranks = self.ranks(node, frame.row(y, z), row.span(0));
                self.parts(node, ranks.start.max(from)..ranks.end, |part| match part {
                    Part::Loose(ranks) => visit(ranks),
                    Part::Crowd(crowd) => self.walk(crowd, region, from, visit),
                })?;
            }
        }
        ControlFlow::Continue(())
    }

    /// As `walk` from the root for a box, and faster where there are no crowds. It may give ranks before `from`.
    #[inline(always)]
    pub(super) fn walk_box<V: Point>(
        &self,
        bounds: Bounds,
        from: u32,
        mut visit: impl FnMut(Range<u32>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (root @ Node { frame, .. }, mut cells) = (self.root(), [[0, 1]; 3]);
        if !root.crowds.is_empty() {
            return self.walk(root, bounds, from, &mut visit);
        }
        for (axis, ends) in cells.iter_mut().enumerate().take(V::AXES) {
            *ends = [frame.cell(axis, bounds.low[axis]), frame.cell(axis, bounds.high[axis]) + 1];
        }
        for z in cells[2][0]..cells[2][1] {
            for y in cells[1][0]..cells[1][1] {
                let row = &self.starts[frame.row(y, z)..];
                visit(row[cells[0][0] as usize]..row[cells[0][1] as usize])?;
            }
        }
        ControlFlow::Continue(())
    }

    /// A radius that holds a few of the points round this one.
    pub(super) fn stride_at(&self, point: [f32; 3]) -> f32 {
        let (mut node, mut stride) = (self.root(), 1.0);
        loop {
            stride = node.frame.stride.unwrap_or(stride);
            let crowds = &self.nodes[node.crowds.clone()];
            if crowds.is_empty() {
                return stride;
            }
            let cell = node.first + node.frame.number(point);
            let ranks = self.starts[cell]..self.starts[cell + 1];
            match crowds.get(crowds.partition_point(|it| it.ranks.end <= ranks.start)) {
                Some(crowd) if crowd.ranks == ranks => node = crowd,
                _ => return stride,
            }
        }
    }
}
