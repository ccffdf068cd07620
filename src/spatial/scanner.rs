//! The searches of a grid, compiled once for each level and type of point. Plain code and kernels of every level
//! call the same ones.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use harrow_kernels::__private::{Job, MAX_LANES, store_block};
use harrow_kernels::{F32, Simd, U32, blocks};
use harrow_macros::helper;

use super::balls::{BATCH, Balls, DONE, List};
use super::closest::closest_each;
use super::frame::{Bounds, Frame};
use super::grid::Grid;
use super::listing::{list_each, list_shared};
use super::overlaps::{Radii, Taker, overlaps};
use super::place::Point;
use super::regions::Ball;
use super::sight::{Filling, Least, Sight, splat};
use super::sort::Numbering;

/// Room for a [`List`] for each of 16 lanes, as one list.
type Shared = [MaybeUninit<u32>];

/// The searches at one level. Each takes a bit for each lane that asks.
#[derive(Clone, Copy)]
pub(super) struct Scanner {
    /// Makes the next list of each, which is then initialised with ranks of the grid as far as its length says.
    pub(super) list: fn(&Grid, &mut Balls, u32, &mut [List]),
    /// May make one list for all, which is then initialised in the same way as far as the result says.
    pub(super) share: fn(&Grid, &Balls, u32, &mut Shared) -> Option<usize>,
    /// Makes each one's limit the square of the nearest point within it, and `froms` its rank or else `DONE`.
    pub(super) closest: fn(&Grid, &mut Balls, u32),
    /// Gives the pairs that overlap.
    pub(super) pairs: fn(&Grid, Radii<'_>, Taker<'_>),
}

/// The job that gives those for points of the type `V`.
pub(super) struct Loops<V>(pub(super) PhantomData<V>);

impl<V: Point> Job for Loops<V> {
    type Output = (Scanner, Numbering<V>);

    #[inline(always)]
    fn run<S: Simd>(self) -> Self::Output {
        let scanner = Scanner {
            list: list::<S, V>,
            share: share::<S, V>,
            closest: closest::<S, V>,
            pairs: pairs::<S, V>,
        };
        (scanner, number::<S, V>)
    }
}

/// Defines functions that are compiled with the instructions of their level, and whose bodies stay as they are.
macro_rules! at_level {
    ($(fn $name:ident($($arg:ident: $ty:ty),*) $(-> $output:ty)? $body:block)*) => {
        impl<V: Point> Loops<V> {$(
            #[inline(always)]
            fn $name<S: Simd>($($arg: $ty),*) $(-> $output)? $body
        )*}

        $(#[helper]
        fn $name<S: Simd, V: Point>($($arg: $ty),*) $(-> $output)? {
            Loops::<V>::$name::<S>($($arg),*)
        })*
    };
}

at_level! {
    fn list(grid: &Grid, balls: &mut Balls, lanes: u32, lists: &mut [List]) {
        let ended = |balls: &mut Balls, lane: usize, list: &List, len: usize| {
            // SAFETY: a list is initialised as far as its length.
            let next = (len > BATCH).then(|| unsafe { list[BATCH].assume_init() });
            (balls.froms[lane], balls.lens[lane]) = (next.unwrap_or(DONE), len.min(BATCH) as u32);
        };
        list_each::<S, V>((grid, read::<S, V>), balls, (lanes, lists), ended);
    }

    fn read(grid: &Grid, ball: &Ball, filling: &mut Filling<'_>, end: u32) {
        Sight::<S, V>::new(grid).list(splat(ball.centre), F32::splat(ball.limit), filling, end);
    }

    fn share(grid: &Grid, balls: &Balls, lanes: u32, list: &mut Shared) -> Option<usize> {
        list_shared::<S, V>(grid, balls, lanes, list)
    }

    fn closest(grid: &Grid, balls: &mut Balls, lanes: u32) {
        closest_each::<S, V>((grid, least::<S, V>), balls, lanes);
    }

    fn pairs(grid: &Grid, radii: Radii<'_>, take: Taker<'_>) {
        overlaps::<S, V>(grid, radii, take);
    }

    fn least(grid: &Grid, centre: &[f32; 3], ranks: Range<u32>) -> u64 {
        let mut least = Least::new(ranks.start);
        Sight::<S, V>::new(grid).least(splat(*centre), &mut least, ranks.start, ranks.end);
        least.key()
    }

    fn number(frame: &Frame, points: &[V], cells: &mut [u32]) -> Bounds {
        let mut lows = [F32::<S>::splat(f32::INFINITY); 3];
        let mut highs = [F32::<S>::splat(f32::NEG_INFINITY); 3];
        for block in blocks::<S>(points.len()) {
            let point = V::lanes_axes(block.load(points));
            let (mut is_placed, mut cell) = (block.__lanes(), U32::splat(0));
            for axis in (0..V::AXES).rev() {
                is_placed &= point[axis].is_finite();
                cell = cell * frame.cells[axis] + frame.cell_lanes(axis, point[axis]);
            }
            for axis in 0..V::AXES {
                let own = is_placed.select(point[axis], f32::NAN);
                lows[axis] = own.lt(lows[axis]).select(own, lows[axis]);
                highs[axis] = own.gt(highs[axis]).select(own, highs[axis]);
            }
            block.store(cells, is_placed.select(cell, frame.len() as u32));
        }
        let mut bounds = Bounds { low: [0.0; 3], high: [0.0; 3] };
        for axis in 0..V::AXES {
            let (mut low, mut high) = ([f32::INFINITY; MAX_LANES], [f32::NEG_INFINITY; MAX_LANES]);
            store_block::<S, f32>(&mut low, 0, lows[axis]);
            store_block::<S, f32>(&mut high, 0, highs[axis]);
            bounds.low[axis] = low.into_iter().fold(f32::INFINITY, f32::min);
            bounds.high[axis] = high.into_iter().fold(f32::NEG_INFINITY, f32::max);
        }
        bounds
    }
}
