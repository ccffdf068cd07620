//! Finds the pairs of points whose circles overlap, by testing eight neighbouring points against eight others at
//! a time. That is so at every level, so the pairs come in one order.

#![forbid(unsafe_code)]

use std::ops::ControlFlow;

use harrow_kernels::{F32, Simd};

use super::frame::{Bounds, greater};
use super::grid::Grid;
use super::place::Point;
use super::sight::{Sight, TILE};

/// The bits of a tile whose second point comes after its first.
const AFTER: u64 = 0x0080_c0e0_f0f8_fcfe;
/// The pairs that are handed over at a time.
const BATCH: usize = 256;

/// The radius of each rank, followed by a step of NaNs, and the greatest that takes part.
pub(super) type Radii<'a> = (&'a [f32], f32);
/// What takes the ranks of some pairs.
pub(super) type Taker<'a> = &'a mut dyn FnMut(&[[u32; 2]]);

#[inline(always)]
pub(super) fn overlaps<S: Simd, V: Point>(grid: &Grid, (radii, most): Radii<'_>, take: Taker<'_>) {
    let (sight, mut pairs, mut count) =
        (Sight::<S, V>::new(grid), [[0; 2]; BATCH + TILE * TILE], 0);
    let reach = 2.0 * most * (1.0 + 1e-6) + 1e-18;
    let reach = if (reach * reach).is_finite() { reach } else { f32::INFINITY };
    let spread = greater(2.0 * reach, 4.0 * grid.root().frame.stride.unwrap_or(0.0));
    let mut first = 0;
    while first < grid.len() {
        // The points of a tile end at the first that is far away, as at the end of a row.
        let (mut bounds, mut own, mut len) = (Bounds::EMPTY, [[f32::NAN; 4]; TILE], 0);
        let start = grid.point_of::<V>(first);
        while len < TILE {
            let point = grid.point_of::<V>(first + len);
            if !(0..V::AXES).all(|axis| (point[axis] - start[axis]).abs() <= spread) {
                break;
            }
            let radius = radii[first + len];
            own[len] =
                [point[0], point[1], point[2], if radius <= most { radius } else { f32::NAN }];
            (bounds, len) = (bounds.with(point), len + 1);
        }
        for axis in 0..V::AXES {
            (bounds.low[axis], bounds.high[axis]) =
                (bounds.low[axis] - reach, bounds.high[axis] + reach);
        }

        let mut from = first;
        _ = grid.walk_box::<V>(
            bounds,
            first as u32,
            #[inline(always)]
            |ranks| {
                from = from.max(ranks.start as usize);
                while from < ranks.end as usize {
                    let bits = sight.tile(&own, (radii, F32::splat(most)), from);
                    let mut bits = if from == first { bits & AFTER } else { bits };
                    while bits != 0 {
                        let bit = bits.trailing_zeros() as usize;
                        pairs[count] = [(first + bit / TILE) as u32, (from + bit % TILE) as u32];
                        (bits, count) = (bits & (bits - 1), count + 1);
                    }
                    if count >= BATCH {
                        take(&pairs[..std::mem::take(&mut count)]);
                    }
                    from += TILE;
                }
                ControlFlow::Continue(())
            },
        );
        first += len;
    }
    take(&pairs[..count]);
}
