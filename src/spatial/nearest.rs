//! Finds for each lane the nearest point that passes a test.

use harrow_kernels::__private::flow::any;
use harrow_kernels::__private::{MAX_LANES, load_block, mask_to_bits, store_block};
use harrow_kernels::{F32, Mask, Simd, U32};

use super::balls::{Balls, DONE};
use super::carried::Copied;
use super::index::{Index, points};
use super::place::Point;
use super::ranks::Ranks;
use super::search::widening;
use super::turns::{Room, Turns};
use crate::base::ones;

/// The searches, in order. Each is for the lanes that the last has left open.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// A small ball, if the lanes can share its list.
    Around,
    /// The nearest of all, which most often passes.
    Closest,
    /// Ever wider balls.
    Beyond,
}

/// The lanes that have such a point, and its rank. The other lanes have rank 0.
///
/// `read` gets a rank of the index for every lane. The test gets the lanes that ask, their ranks, and what was read.
#[inline(always)]
pub(super) fn nearest<S: Simd, V: Point, T: Copied, R>(
    index: &Index<V, T>,
    mut balls: Balls,
    read: impl Fn(Ranks<'_>) -> R,
    mut test: impl FnMut(Mask<S>, U32<S>, R) -> Mask<S>,
) -> (Mask<S>, U32<S>) {
    let (grid, mut room, mut limit) =
        (&index.grid, Room::new(), load_block::<S, f32>(&balls.limits, 0));
    let mut turns = Turns::<S, V>::new((grid, &index.scanner), &mut balls, &mut room);
    let (mut open, mut passed) = (limit.ge(0.0), Mask::splat(false));
    let (mut lowest, mut best) = (F32::<S>::splat(0.0), U32::<S>::splat(0));
    let (mut gap, mut stride, mut factors) = (lowest, lowest, widening());
    let mut round =
        if mask_to_bits(open).count_ones() < 3 { Round::Closest } else { Round::Around };
    while any(open) {
        let square = match round {
            Round::Around => {
                let stride = grid
                    .stride_at(turns.balls.centre(mask_to_bits(open).trailing_zeros() as usize));
                limit.min(stride * stride)
            }
            Round::Closest => limit,
            Round::Beyond => {
                let reach = gap + stride * factors.next().expect("they never end");
                limit.min(reach * reach)
            }
        };
        store_block::<S, f32>(&mut turns.balls.limits, 0, open.select(square, f32::NAN));
        match round {
            Round::Around => _ = turns.start_shared(),
            Round::Closest => turns.start_closest(),
            Round::Beyond => turns.start(),
        }
        loop {
            if turns.is_at_end() && round == Round::Beyond {
                // The rest have higher ranks, so only one that is really nearer can win.
                let nearer = F32::from_bits(lowest.to_bits() - 1);
                store_block::<S, f32>(&mut turns.balls.limits, 0, passed.select(nearer, square));
            }
            let next = turns.next(
                open,
                // SAFETY: they are ranks of the grid, for this level.
                #[inline(always)]
                |ranks| unsafe { (points::<S, V>(grid, ranks), (ranks.lanes::<S>(), read(ranks))) },
            );
            let Some((lanes, own, (own_ranks, value))) = next else { break };
            let asking = lanes & (!passed | own.lt(lowest));
            // With one lane, plain code may be asking, which knows nothing of masks.
            let wins = if S::LANES > 1 || any(asking) {
                asking & test(asking, own_ranks, value)
            } else {
                asking
            };
            (lowest, best) = (wins.select(own, lowest), wins.select(own_ranks, best));
            passed |= wins;
        }
        open &= !passed;
        match round {
            Round::Around => round = Round::Closest,
            Round::Closest if any(open) => {
                let (balls, mut strides, mut farthest) =
                    (&*turns.balls, [0.0; MAX_LANES], [0.0; MAX_LANES]);
                open &= load_block::<S, u32>(&balls.froms, 0).ne(DONE);
                for lane in ones(mask_to_bits(open)) {
                    strides[lane] = grid.stride_at(grid.point(balls.froms[lane]));
                    farthest[lane] = grid.root().bounds.most_square(balls.centre(lane));
                }
                (gap, stride) = (
                    load_block::<S, f32>(&balls.limits, 0).sqrt(),
                    load_block::<S, f32>(&strides, 0),
                );
                (limit, round) = (limit.min(load_block::<S, f32>(&farthest, 0)), Round::Beyond);
            }
            _ => open &= square.lt(limit),
        }
    }
    (passed, best)
}
