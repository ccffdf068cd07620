//! What `#[kernel]` turns a call of `within` or `nearest` into.

use std::mem::MaybeUninit;
use std::sync::Arc;

use harrow_kernels::__private::flow::{Blend, Running, Widen, any};
use harrow_kernels::__private::{MAX_LANES, store_block};
use harrow_kernels::{F32, Lanes, Mask, Optional, Simd};

use super::balls::Balls;
use super::carried::{Copied, CopiedLanes};
use super::index::{Index, NeighbourLanes};
use super::near::Near;
use super::nearest::nearest;
use super::place::{Coordinates, Place, Point};
use super::ranks::Ranks;
use super::turns::{Room, SharedTurns, Turns};
use crate::query::kernel::{Route, Uniform};

/// In a kernel, the result of `within` works only as it is, in the head of a `for` loop.
pub struct WithinOnlyInForLoop<'a, V, T: Copied> {
    index: &'a Index<V, T>,
    balls: Balls,
}

/// That loop.
pub struct Within<'a, S: Simd, V, T: Copied>(&'a Index<V, T>, Turns<'a, S, V>);

/// The same, where one list serves every lane.
pub struct SharedWithin<'a, S: Simd, V, T: Copied>(&'a Index<V, T>, SharedTurns<'a, S, V>);

impl<V: Point, T: CopiedLanes> WithinOnlyInForLoop<'_, V, T> {
    #[inline(always)]
    pub fn room(&self) -> Room {
        Room::new()
    }

    /// The mask only tells the level.
    #[inline(always)]
    pub fn turns<'a, S: Simd>(&'a mut self, room: &'a mut Room, _: Mask<S>) -> Within<'a, S, V, T> {
        let mut turns = Turns::new((&self.index.grid, &self.index.scanner), &mut self.balls, room);
        turns.start();
        Within(self.index, turns)
    }
}

impl<S: Simd, V: Point, T: CopiedLanes> Within<'_, S, V, T> {
    #[inline(always)]
    pub fn shared(&self) -> Option<SharedWithin<'_, S, V, T>> {
        Some(SharedWithin(self.0, self.1.shared()?))
    }

    /// The next turn of the `lanes` that are still in the loop: those that have a neighbour in it, and those.
    #[inline(always)]
    pub fn neighbours(&mut self, lanes: Mask<S>) -> Option<(Mask<S>, NeighbourLanes<S, V, T>)> {
        let (present, _, others) = self.1.next(
            lanes,
            // SAFETY: the turns are those of this index.
            #[inline(always)]
            |ranks| unsafe { self.0.neighbours::<S>(ranks) },
        )?;
        Some((present, others))
    }
}

impl<S: Simd, V: Point, T: CopiedLanes> SharedWithin<'_, S, V, T> {
    /// As [`Within::neighbours`].
    #[inline(always)]
    pub fn neighbours(&mut self, lanes: Mask<S>) -> Option<(Mask<S>, NeighbourLanes<S, V, T>)> {
        self.1.next(
            lanes,
            // SAFETY: the turns are those of this index.
            #[inline(always)]
            |ranks| unsafe { self.0.neighbours::<S>(ranks) },
        )
    }
}

impl<P: Place, T: Copied, F> Uniform<'_, &Near<P, T, F>> {
    /// Its own.
    pub fn __routes(self) -> Arc<Route> {
        Arc::clone(&self.0.index.route)
    }
}

// The bounds are on the methods, where the compiler shows their message.
#[doc(hidden)]
impl<P: Place, T: Copied, F> Near<P, T, F> {
    #[inline(always)]
    pub fn __helper_within<S: Simd>(
        &self,
        running: impl Running<S>,
        position: impl Widen<S, Lanes = <P::Point as Lanes>::Of<S>>,
        radius: impl Widen<S, Lanes = F32<S>>,
    ) -> WithinOnlyInForLoop<'_, P::Point, T>
    where
        T: CopiedLanes,
    {
        let centre = P::Point::lanes_axes(position.widen());
        let balls = Balls::new::<S, P::Point>(centre, radius.widen(), running.lanes());
        WithinOnlyInForLoop { index: &self.index, balls }
    }

    #[inline(always)]
    pub fn __helper_nearest<S: Simd, R: Into<Mask<S>>>(
        &self,
        running: impl Running<S>,
        position: impl Widen<S, Lanes = <P::Point as Lanes>::Of<S>>,
        radius: impl Widen<S, Lanes = F32<S>>,
        test: impl Fn(Mask<S>, NeighbourLanes<S, P::Point, T>) -> R,
    ) -> Optional<NeighbourLanes<S, P::Point, T>, S>
    where
        T: CopiedLanes,
    {
        let (index, centre) = (&*self.index, P::Point::lanes_axes(position.widen()));
        let (found, best) = nearest(
            index,
            Balls::new::<S, P::Point>(centre, radius.widen(), running.lanes()),
            // SAFETY: they are ranks of this index.
            #[inline(always)]
            |ranks| unsafe { index.neighbours::<S>(ranks).1 },
            #[inline(always)]
            |lanes, _, others| test(lanes, others).into(),
        );
        if !any(found) {
            return Blend::zero();
        }
        let mut ranks = [0; MAX_LANES];
        store_block::<S, u32>(&mut ranks, 0, best);
        // SAFETY: each is a rank that was found, or else 0, which is one as the index isn't empty.
        let (_, others) =
            unsafe { index.neighbours::<S>(Ranks::Each(&ranks.map(MaybeUninit::new), 1)) };
        Optional::new(others, found)
    }
}
