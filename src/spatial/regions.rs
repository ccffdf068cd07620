//! The shapes that a search covers. Each may be a little too large, and is never too small.

#![forbid(unsafe_code)]

use super::frame::{Bounds, greater, lesser};

pub(super) trait Region: Copy {
    /// Whether it may hold a point of a box.
    fn touches(&self, bounds: &Bounds) -> bool;
    /// How far it reaches along an axis.
    fn span(&self, axis: usize) -> [f64; 2];
    /// Its part between two coordinates of an axis. Each axis is cut once at the most.
    fn clip(self, axis: usize, slab: [f64; 2]) -> Option<Self>;
}

/// The square of a search's radius. It is NaN, which no distance is within, if the search can find nothing.
#[inline(always)]
pub(super) fn limit_of(centre: [f32; 3], radius: f32) -> f32 {
    if radius >= 0.0 && centre.iter().all(|it| it.is_finite()) { radius * radius } else { f32::NAN }
}

/// The points whose rounded square from the centre is at most the limit.
#[derive(Clone, Copy)]
pub(super) struct Ball {
    pub(super) centre: [f32; 3],
    pub(super) limit: f32,
    /// What the axes that are not yet cut may add to the exact square.
    rest: f64,
}

impl Ball {
    #[inline(always)]
    pub(super) fn new(centre: [f32; 3], limit: f32) -> Ball {
        // A square that is rounded down, or to 0, is within the limit too.
        Ball { centre, limit, rest: f64::from(limit) * (1.0 + 2e-6) + 1e-36 }
    }
}

impl Region for Ball {
    #[inline(always)]
    fn touches(&self, bounds: &Bounds) -> bool {
        bounds.least_square(self.centre) <= self.limit
    }

    #[inline(always)]
    fn span(&self, axis: usize) -> [f64; 2] {
        let (centre, reach) = (f64::from(self.centre[axis]), self.rest.sqrt());
        [centre - reach, centre + reach]
    }

    #[inline(always)]
    fn clip(self, axis: usize, [low, high]: [f64; 2]) -> Option<Ball> {
        let centre = f64::from(self.centre[axis]);
        let gap = greater(greater(low - centre, centre - high), 0.0);
        let rest = self.rest - gap * gap;
        (rest >= 0.0).then_some(Ball { rest, ..self })
    }
}

impl Region for Bounds {
    #[inline]
    fn touches(&self, other: &Bounds) -> bool {
        (0..3).all(|axis| self.low[axis] <= other.high[axis] && other.low[axis] <= self.high[axis])
    }

    #[inline]
    fn span(&self, axis: usize) -> [f64; 2] {
        Bounds::span(self, axis)
    }

    #[inline]
    fn clip(self, _: usize, _: [f64; 2]) -> Option<Bounds> {
        Some(self)
    }
}

/// The points within `reach` of a stretch of a ray, along each axis.
#[derive(Clone, Copy)]
pub(super) struct Beam {
    pub(super) origin: [f64; 3],
    /// It has unit length.
    pub(super) direction: [f64; 3],
    pub(super) stretch: [f64; 2],
    pub(super) reach: f64,
}

impl Region for Beam {
    #[inline]
    fn touches(&self, bounds: &Bounds) -> bool {
        (0..3).try_fold(*self, |beam, axis| beam.clip(axis, bounds.span(axis))).is_some()
    }

    #[inline]
    fn span(&self, axis: usize) -> [f64; 2] {
        let [a, b] = self.stretch.map(|along| self.origin[axis] + self.direction[axis] * along);
        [lesser(a, b) - self.reach, greater(a, b) + self.reach]
    }

    #[inline]
    fn clip(self, axis: usize, [low, high]: [f64; 2]) -> Option<Beam> {
        let (origin, pace) = (self.origin[axis], self.direction[axis]);
        let (low, high) = (low - origin - self.reach, high - origin + self.reach);
        if pace == 0.0 {
            return (low <= 0.0 && high >= 0.0).then_some(self);
        }
        let (a, b) = (low / pace, high / pace);
        let stretch =
            [greater(lesser(a, b), self.stretch[0]), lesser(greater(a, b), self.stretch[1])];
        (stretch[0] <= stretch[1]).then_some(Beam { stretch, ..self })
    }
}
