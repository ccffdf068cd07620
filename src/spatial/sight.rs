//! The innermost loops over a grid's points, with a candidate in each lane.
//!
//! They read whole registers, and so go past the end of a range. The test is exact, so what they find there is right,
//! and the next range starts after it. An empty range gets a step too, which costs less than a branch on it would.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use harrow_kernels::__private::{
    lane_numbers, least, load_block, load_whole, mask_to_bits, set_lanes, store_whole,
};
use harrow_kernels::{F32, Mask, Simd, U32};

use super::balls::{BATCH, Balls, List, key};
use super::grid::{Grid, STEP};
use super::place::Point;

/// The points along each side of a tile.
pub(super) const TILE: usize = 8;

/// The coordinates of a grid of `V`.
#[derive(Clone, Copy)]
pub(super) struct Sight<'a, S, V> {
    axes: [&'a [f32]; 3],
    /// Each axis has a whole step from every rank up to this.
    end: usize,
    types: PhantomData<(S, V)>,
}

/// A list that is being made.
pub(super) struct Filling<'a> {
    pub(super) list: &'a mut List,
    pub(super) len: usize,
    /// No rank before this is to be read.
    pub(super) from: usize,
}

/// The least square that each lane has seen, and its rank.
#[derive(Clone, Copy)]
pub(super) struct Least<S: Simd>(F32<S>, U32<S>);

impl<S: Simd> Least<S> {
    /// `first` is the first rank that it will see. If every square is infinite, that is the least.
    #[inline(always)]
    pub(super) fn new(first: u32) -> Self {
        Least(F32::splat(f32::INFINITY), U32::splat(first))
    }

    #[inline(always)]
    pub(super) fn key(self) -> u64 {
        let (bits, rank) = least(self.0, self.1);
        key(f32::from_bits(bits), rank)
    }
}

#[inline(always)]
pub(super) fn splat<S: Simd>([x, y, z]: [f32; 3]) -> [F32<S>; 3] {
    [F32::splat(x), F32::splat(y), F32::splat(z)]
}

/// As `frame::square` of their difference.
#[inline(always)]
pub(super) fn squares<S: Simd, V: Point>(a: [F32<S>; 3], b: [F32<S>; 3]) -> F32<S> {
    let [x, y, z] = [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    if V::AXES == 3 { x * x + y * y + z * z } else { x * x + y * y }
}

/// Writes the ranks of the lanes that are set, and gives how many they are. `first` is that of the first lane.
///
/// # Safety
/// There is room for every lane.
#[inline(always)]
unsafe fn append<S: Simd>(to: *mut MaybeUninit<u32>, found: Mask<S>, first: U32<S>) -> usize {
    let (lanes, count) = set_lanes(found);
    // SAFETY: the caller's promise.
    unsafe { store_whole::<u32, S>(to.cast(), lanes + first) };
    count
}

impl<'a, S: Simd, V: Point> Sight<'a, S, V> {
    #[inline(always)]
    pub(super) fn new(Grid { axes: [x, y, z], .. }: &'a Grid) -> Self {
        let len = x.len().min(y.len()).min(if V::AXES == 3 { z.len() } else { usize::MAX });
        Sight {
            axes: [x, y, z],
            end: len.checked_sub(STEP).expect("it is padded"),
            types: PhantomData,
        }
    }

    /// # Safety
    /// The lanes from `rank` are in a step that starts no later than the end.
    #[inline(always)]
    unsafe fn points(&self, rank: usize) -> [F32<S>; 3] {
        let mut points = [F32::splat(0.0); 3];
        for (lanes, axis) in points.iter_mut().zip(self.axes).take(V::AXES) {
            // SAFETY: the caller's promise.
            *lanes = unsafe { load_whole::<f32, S>(axis.as_ptr().add(rank)) };
        }
        points
    }

    /// Lists the points before `end` that are in a ball, until the list is too long.
    #[inline(always)]
    pub(super) fn list(
        &self,
        centre: [F32<S>; 3],
        limit: F32<S>,
        filling: &mut Filling<'_>,
        end: u32,
    ) {
        let (Filling { list, len, from }, end) = (filling, self.end.min(end as usize));
        *from = self.end.min(*from);
        while *len <= BATCH {
            let mut first = U32::<S>::splat(*from as u32);
            for block in 0..STEP / S::LANES {
                // SAFETY: the step starts no later than the end, and a list has room for a step after a batch.
                unsafe {
                    let own = squares::<S, V>(centre, self.points(*from + block * S::LANES));
                    *len += append(list.as_mut_ptr().add(*len), own.le(limit), first);
                }
                first += S::LANES as u32;
            }
            *from += STEP;
            if *from >= end {
                break;
            }
        }
    }

    /// Lists the points from `from` to `end` that are in the ball of any lane, and gives the new length of the list.
    ///
    /// # Panics
    /// If the list could become too long.
    #[inline(always)]
    pub(super) fn list_any(
        &self,
        balls: &Balls,
        (list, mut len): (&mut [MaybeUninit<u32>], usize),
        from: &mut usize,
        end: u32,
    ) -> usize {
        while *from < self.end.min(end as usize) {
            // SAFETY: the step starts before the end.
            let (points, mut found) = (unsafe { self.points(*from) }, Mask::splat(false));
            for lane in 0..S::LANES {
                found |= squares::<S, V>(splat(balls.centre(lane)), points).le(balls.limits[lane]);
            }
            let room = list[len..][..S::LANES].as_mut_ptr();
            // SAFETY: that is room for every lane.
            len += unsafe { append(room, found, U32::splat(*from as u32)) };
            *from += S::LANES;
        }
        len
    }

    /// A byte for each of some circles, with a bit for each point from `rank` on whose circle overlaps it. A circle is
    /// three coordinates and a radius. One whose radius is NaN or more than `most` overlaps none.
    #[inline(always)]
    pub(super) fn tile(
        &self,
        circles: &[[f32; 4]; TILE],
        (radii, most): (&[f32], F32<S>),
        rank: usize,
    ) -> u64 {
        assert!(rank < self.end);
        let (radii, mut bits) = (radii[rank..].first_chunk::<STEP>().expect("it is padded"), 0);
        for block in (0..TILE).step_by(S::LANES) {
            // SAFETY: the step starts before the end.
            let (points, theirs) =
                (unsafe { self.points(rank + block) }, load_block::<S, f32>(radii, block));
            let theirs = theirs.le(most).select(theirs, f32::NAN);
            for (row, [x, y, z, radius]) in circles.iter().enumerate() {
                let sum = theirs + *radius;
                let touch = squares::<S, V>(splat([*x, *y, *z]), points).le(sum * sum);
                bits |= u64::from(mask_to_bits(touch) as u8) << (row * TILE + block);
            }
        }
        bits
    }

    /// Looks for a point from `start` to `end` that is nearer than the least so far. Of equals, the first stays.
    #[inline(always)]
    pub(super) fn least(&self, centre: [F32<S>; 3], least: &mut Least<S>, start: u32, end: u32) {
        let [mut start, end] = [start, end].map(|rank| self.end.min(rank as usize));
        loop {
            let mut ranks = lane_numbers::<S>() + start as u32;
            for block in 0..STEP / S::LANES {
                // SAFETY: the step starts no later than the end.
                let own = squares::<S, V>(centre, unsafe { self.points(start + block * S::LANES) });
                let is_less = own.lt(least.0);
                *least = Least(is_less.select(own, least.0), is_less.select(ranks, least.1));
                ranks += S::LANES as u32;
            }
            start += STEP;
            if start >= end {
                break;
            }
        }
    }
}
