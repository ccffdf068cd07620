//! The searches in which each entity has a radius: overlapping pairs, and rays.

#![forbid(unsafe_code)]

use std::cell::Cell;
use std::ops::ControlFlow;

use super::carried::Copied;
use super::frame::greater;
use super::grid::STEP;
use super::index::Index;
use super::neighbour::Neighbour;
use super::place::Point;
use super::regions::Beam;
use super::search::InBall;
use crate::base::debug;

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
pub struct Spheres<'a, V, T: Copied> {
    index: &'a Index<V, T>,
    /// By rank, and then a step of NaNs. That of an entity that is left out is NaN too.
    radii: Vec<f32>,
    /// It is negative if no entity has a radius.
    greatest: f32,
    /// About the geometric mean.
    typical: f32,
}

thread_local! {
    static SPARE: Cell<Vec<f32>> = const { Cell::new(Vec::new()) };
}

impl<V, T: Copied> Drop for Spheres<'_, V, T> {
    fn drop(&mut self) {
        _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.radii)));
    }
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl<'a, V: Point, T: Copied> Spheres<'a, V, T> {
    pub(super) fn new(
        index: &'a Index<V, T>,
        mut radius: impl FnMut(Neighbour<V, T>) -> f32,
    ) -> Self {
        let mut radii = SPARE.try_with(Cell::take).unwrap_or_default();
        let all = (0..index.grid.len() as u32).map(|rank| radius(index.neighbour(rank)));
        radii.clear();
        radii.extend(all.map(|own| if own >= 0.0 { own.abs() } else { f32::NAN }));
        radii.extend([f32::NAN; STEP]);
        // The bits of such floats are in their order, and near their logarithms.
        let bits = radii.iter().map(|own| if own.is_nan() { -1 } else { own.to_bits() as i32 });
        let (greatest, sum, count) = bits.fold((-1, 0, 0_u32), |(greatest, sum, count), bits| {
            (bits.max(greatest), sum + bits.max(0) as u64, count + u32::from(bits >= 0))
        });
        let greatest = if greatest < 0 { -1.0 } else { f32::from_bits(greatest as u32) };
        Spheres {
            index,
            radii,
            greatest,
            typical: f32::from_bits((sum / u64::from(count.max(1))) as u32),
        }
    }

    /// Calls `each` once for every two entities whose squared distance is at most the square of the sum of their
    /// radii.
    pub fn pairs(&self, mut each: impl FnMut(Neighbour<V, T>, Neighbour<V, T>)) {
        let (index @ Index { grid, scanner, .. }, mut small) = (self.index, self.greatest);
        // Each large one looks for those that are smaller, so that the many small ones need not look far.
        let most = 3.0 * self.typical;
        if small > most {
            small = 0.0;
            for (rank, &own) in (0..).zip(&self.radii) {
                if own <= most {
                    small = greater(own, small);
                } else if own > most {
                    let centre = grid.point(rank);
                    for other in InBall::new(grid, scanner, centre, (own + own) * (own + own)) {
                        let theirs = self.radii[other as usize];
                        let touches = grid.square(other, centre) <= (own + theirs) * (own + theirs);
                        if touches && (theirs, rank) < (own, other) {
                            each(index.neighbour(rank), index.neighbour(other));
                        }
                    }
                }
            }
        }
        if small >= 0.0 {
            (scanner.pairs)(grid, (&self.radii, small), &mut |pairs| {
                pairs.iter().for_each(|[a, b]| each(index.neighbour(*a), index.neighbour(*b)));
            });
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
                    if let Some(distance) =
                        meet(beam, other.position.axes(), self.radii[rank as usize])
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
    if dot(to, to) <= square {
        return Some(0.0);
    }
    (depth >= 0.0 && along > 0.0).then(|| greater(along - depth.sqrt(), 0.0))
}

debug!([V, T: Copied] Spheres<'_, V, T>);
