//! What is asked of a grid, for up to 16 lanes at once, and the lists that it answers with.

#![forbid(unsafe_code)]

use std::mem::MaybeUninit;

use harrow_kernels::__private::{MAX_LANES, store_block};
use harrow_kernels::{F32, Mask, Simd};

use super::grid::STEP;
use super::place::Point;

/// The most neighbours that a search lists at a time. So one that stops early in a crowd has read little of it.
pub(super) const BATCH: usize = 64;
/// The length of a list, which has room for the step that finds too many.
pub(super) const ROOM: usize = BATCH + STEP;
/// The place to go on from when nothing is left.
pub(super) const DONE: u32 = u32::MAX;

/// The ranks that one search has found.
pub(super) type List = [MaybeUninit<u32>; ROOM];

/// A search for each lane, for the points in a ball.
#[derive(Clone, Copy, Default)]
pub struct Balls {
    pub(super) centres: [[f32; MAX_LANES]; 3],
    /// The squares of the radii. That of a search that can find nothing is NaN.
    pub(super) limits: [f32; MAX_LANES],
    /// The rank that each goes on from.
    pub(super) froms: [u32; MAX_LANES],
    /// The length of each one's last list. It is at most [`BATCH`], and exactly that unless the search is done.
    pub(super) lens: [u32; MAX_LANES],
}

impl Balls {
    /// As `limit_of` for each of some lanes. The others find nothing.
    #[inline(always)]
    pub(super) fn new<S: Simd, V: Point>(
        centre: [F32<S>; 3],
        radius: F32<S>,
        lanes: Mask<S>,
    ) -> Balls {
        let (mut balls, mut can_find) = (Balls::default(), lanes & radius.ge(0.0));
        for (own, coordinates) in balls.centres.iter_mut().zip(centre).take(V::AXES) {
            can_find &= coordinates.is_finite();
            store_block::<S, f32>(own, 0, coordinates);
        }
        store_block::<S, f32>(&mut balls.limits, 0, can_find.select(radius * radius, f32::NAN));
        balls
    }

    #[inline(always)]
    pub(super) fn centre(&self, lane: usize) -> [f32; 3] {
        [self.centres[0][lane], self.centres[1][lane], self.centres[2][lane]]
    }
}

/// How far a ball reaches along an axis. As for a `Ball`, that takes in the points whose squares are rounded down.
#[inline(always)]
pub(super) fn reach<S: Simd>(limit: F32<S>) -> F32<S> {
    limit.sqrt() * (1.0 + 1e-6) + 1e-18
}

/// Orders points by their squares from a centre, and then by rank. That of no point has the rank [`DONE`].
#[inline(always)]
pub(super) fn key(square: f32, rank: u32) -> u64 {
    u64::from(square.to_bits()) << 32 | u64::from(rank)
}

#[inline(always)]
pub(super) fn square_of(key: u64) -> f32 {
    f32::from_bits((key >> 32) as u32)
}
