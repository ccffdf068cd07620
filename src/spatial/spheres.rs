//! The searches in which each entity has a radius: overlapping pairs, and rays.

use std::mem::MaybeUninit;
use std::ops::ControlFlow;

use harrow_kernels::__private::MAX_LANES;

use super::balls::{BATCH, Balls, DONE, ROOM};
use super::carried::Copied;
use super::frame::greater;
use super::index::Index;
use super::neighbour::Neighbour;
use super::place::Point;
use super::regions::Beam;
use super::search::InBall;
use crate::base::{debug, ones};

/// The entities of a [`Near`](super::Near), each with a radius.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component, Clone, Copy)]
/// struct Radius(f32);
///
/// let mut world = World::new();
/// let ids = world.spawn_batch([0.0, 3.0, 9.0].map(|x: f32| ([x, 0.0], Radius(2.0))))?;
/// let near: Near<[f32; 2], Radius> = world.near();
/// let bodies = near.spheres(|body| body.components.0);
///
/// let mut touching = Vec::new();
/// bodies.pairs(|a, b| touching.push((a.entity, b.entity)));
/// assert_eq!(touching, [(ids[0], ids[1])]);
///
/// let (hit, distance) = bodies.ray([20.0, 0.0], [-1.0, 0.0], 100.0, |_| true).unwrap();
/// assert_eq!((hit.entity, distance), (ids[2], 9.0));
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct Spheres<'a, V, T: Copied, R> {
    index: &'a Index<V, T>,
    radius: R,
    /// It is negative if no entity has a radius.
    greatest: f32,
    /// About the geometric mean.
    typical: f32,
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl<'a, V: Point, T: Copied, R: Fn(Neighbour<V, T>) -> f32> Spheres<'a, V, T, R> {
    pub(super) fn new(index: &'a Index<V, T>, radius: R) -> Self {
        let (mut greatest, mut bits, mut count) = (-1.0, 0, 0);
        for own in (0..index.grid.len() as u32).map(|rank| radius(index.neighbour(rank))) {
            if own >= 0.0 {
                (greatest, count) = (greater(own, greatest), count + 1);
                bits += u64::from(own.abs().to_bits());
            }
        }
        Spheres { index, radius, greatest, typical: f32::from_bits((bits / count.max(1)) as u32) }
    }

    #[inline(always)]
    fn radius(&self, rank: u32) -> f32 {
        (self.radius)(self.index.neighbour(rank))
    }

    /// Calls `each` once for every two entities whose squared distance is at most the square of the sum of their
    /// radii.
    pub fn pairs(&self, mut each: impl FnMut(Neighbour<V, T>, Neighbour<V, T>)) {
        let (index @ Index { grid, scanner, .. }, mut small) = (self.index, self.greatest);
        let (len, most) = (grid.len() as u32, 3.0 * self.typical);
        let overlap = |a: u32, b: u32, sum: f32| grid.square(b, grid.point(a)) <= sum * sum;
        // Each large one looks for those that are smaller, so that the many small ones need not look far.
        if small > most {
            small = 0.0;
            for (rank, own) in (0..len).map(|rank| (rank, self.radius(rank))) {
                if own <= most {
                    small = greater(own, small);
                } else if own > most {
                    for other in
                        InBall::new(grid, scanner, grid.point(rank), (own + own) * (own + own))
                    {
                        let theirs = self.radius(other);
                        let is_less = theirs >= 0.0 && (theirs, rank) < (own, other);
                        if is_less && overlap(rank, other, own + theirs) {
                            each(index.neighbour(rank), index.neighbour(other));
                        }
                    }
                }
            }
        }

        let mut lists = [[MaybeUninit::uninit(); ROOM]; MAX_LANES];
        let mut balls = Balls::default();
        let (mut radii, mut pairs) = ([0.0; MAX_LANES], [[0; 2]; BATCH * MAX_LANES]);
        let is_small = |radius: f32| (radius >= 0.0) & (radius <= small);
        for first in (0..len).step_by(MAX_LANES) {
            let mut lanes = 0;
            for (lane, rank) in (first..len).take(MAX_LANES).enumerate() {
                (0..V::AXES)
                    .for_each(|axis| balls.centres[axis][lane] = grid.axes[axis][rank as usize]);
                let own = self.radius(rank);
                (radii[lane], balls.limits[lane]) = (own, (own + small) * (own + small));
                (balls.froms[lane], balls.lens[lane]) = (rank + 1, 0);
                lanes |= u32::from(is_small(own)) << lane;
            }
            while lanes != 0 {
                (scanner.list)(grid, &mut balls, lanes, &mut lists);
                // Whether a pair overlaps is hard to predict, so they are sifted without a branch.
                let mut count = 0;
                for lane in ones(lanes) {
                    for other in &lists[lane][..balls.lens[lane] as usize] {
                        // SAFETY: a list is initialised as far as its length.
                        let (rank, other) = (first + lane as u32, unsafe { other.assume_init() });
                        let theirs = self.radius(other);
                        pairs[count] = [rank, other];
                        count += usize::from(
                            is_small(theirs) & overlap(rank, other, radii[lane] + theirs),
                        );
                    }
                    lanes &= !(u32::from(balls.froms[lane] == DONE) << lane);
                }
                pairs[..count]
                    .iter()
                    .for_each(|[a, b]| each(index.neighbour(*a), index.neighbour(*b)));
            }
        }
    }

    /// The first entity that passes `test` and that a ray meets within `length`, with the distance to its surface.
    /// That is 0 for one that the origin is in. The direction need not have unit length, and one of none meets
    /// nothing.
    ///
    /// The test may be asked about any entity on the ray. A ray costs as if all had the greatest radius.
    pub fn ray(
        &self,
        origin: V,
        direction: V,
        length: f32,
        mut test: impl FnMut(Neighbour<V, T>) -> bool,
    ) -> Option<(Neighbour<V, T>, f32)> {
        let (grid, origin) = (&self.index.grid, origin.axes().map(f64::from));
        let direction = direction.axes().map(f64::from);
        let pace = dot(direction, direction).sqrt();
        let (direction, size) = (direction.map(|it| it / pace), dot(origin, origin).sqrt());
        if !(pace.is_normal() && size.is_finite() && length >= 0.0 && self.greatest >= 0.0) {
            return None;
        }
        let farthest = [0, 1, 2].map(|axis| {
            let [low, high] = grid.root().bounds.span(axis);
            greater(origin[axis] - low, high - origin[axis])
        });
        let length = f64::from(length).min(2.0 * dot(farthest, farthest).sqrt());

        // Each stretch is twice as long as the last, and only a hit within it is sure to be the first.
        let mut step = f64::from(grid.root().frame.stride.unwrap_or(1.0).max(self.greatest));
        let (mut start, mut best) = (0.0, (length, u32::MAX));
        loop {
            let end = (start + step).min(best.0);
            let reach = f64::from(self.greatest) * (1.0 + 1e-6) + 1e-12 * (size + end);
            let beam = Beam { origin, direction, stretch: [start, end], reach };
            _ = grid.walk(grid.root(), beam, 0, &mut |ranks| {
                for rank in ranks {
                    let other = self.index.neighbour(rank);
                    if let Some(distance) = meet(beam, other.position.axes(), (self.radius)(other))
                        && (distance, rank) < best
                        && test(other)
                    {
                        best = (distance, rank);
                    }
                }
                ControlFlow::Continue(())
            });
            if end >= best.0 {
                return (best.1 != u32::MAX).then(|| (self.index.neighbour(best.1), best.0 as f32));
            }
            (start, step) = (end, 2.0 * step);
        }
    }
}

/// How far along its ray a beam meets a sphere.
#[inline(always)]
fn meet(Beam { origin, direction, .. }: Beam, centre: [f32; 3], radius: f32) -> Option<f64> {
    let to = [0, 1, 2].map(|axis| f64::from(centre[axis]) - origin[axis]);
    let (along, square) = (dot(to, direction), f64::from(radius) * f64::from(radius));
    let across = [0, 1, 2].map(|axis| to[axis] - direction[axis] * along);
    let depth = square - dot(across, across);
    if radius >= 0.0 && dot(to, to) <= square {
        return Some(0.0);
    }
    (radius >= 0.0 && depth >= 0.0 && along > 0.0).then(|| greater(along - depth.sqrt(), 0.0))
}

debug!([V, T: Copied, R] Spheres<'_, V, T, R>);
