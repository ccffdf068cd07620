//! What `#[kernel]` turns a call of `within` or `nearest` into.

use harrow_kernels::__private::flow::{Blend, Running, Widen};
use harrow_kernels::__private::{MAX_LANES, inlined};
use harrow_kernels::{F32, Lanes, Mask, Optional, Simd};

use super::carried::{Copied, CopiedLanes};
use super::index::{Index, NeighbourLanes};
use super::near::Near;
use super::place::{Coordinates, Place, Point};
use super::scan::Balls;
use super::turns::{Room, Turns, balls, nearest};

/// In a kernel, the result of `within` works only as it is, in the head of a `for` loop.
pub struct WithinOnlyInForLoop<'a, S: Simd, V, T: Copied> {
    index: &'a Index<V, T>,
    balls: Balls,
    lanes: Mask<S>,
}

impl<S: Simd, V: Point, T: CopiedLanes> WithinOnlyInForLoop<'_, S, V, T> {
    #[inline(always)]
    pub fn room(&self) -> Room {
        Room::new()
    }

    #[inline(always)]
    pub fn turns<'a>(&'a mut self, room: &'a mut Room) -> Turns<'a, S, V, T> {
        Turns::new(self.index, &mut self.balls, room, self.lanes)
    }
}

impl<S: Simd, V: Point, T: CopiedLanes> Turns<'_, S, V, T> {
    /// The neighbours of this turn. `lanes` are what `advance` gave, and are not empty.
    #[inline(always)]
    pub fn neighbours(&self, lanes: Mask<S>) -> NeighbourLanes<S, V, T> {
        // SAFETY: those are ranks of the index.
        unsafe { self.index.neighbours::<S>(self.ranks(lanes)) }
    }
}

#[doc(hidden)]
impl<P: Place, T: Copied, F> Near<P, T, F> {
    #[inline(always)]
    pub fn __helper_within<S: Simd>(
        &self,
        running: impl Running<S>,
        position: impl Widen<S, Lanes = <P::Point as Lanes>::Of<S>>,
        radius: impl Widen<S, Lanes = F32<S>>,
    ) -> WithinOnlyInForLoop<'_, S, P::Point, T>
    where
        T: CopiedLanes,
    {
        let balls = balls::<S, P::Point>(P::Point::lanes_axes(position.widen()), radius.widen());
        WithinOnlyInForLoop { index: &self.index, balls, lanes: running.lanes() }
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
        let neighbours = inlined(
            // SAFETY: it is given only the ranks that `nearest` gives, which are those of the index.
            #[inline(always)]
            |ranks: &[u32; MAX_LANES]| unsafe {
                self.index.neighbours::<S>(
                    #[inline(always)]
                    |lane| ranks[lane] as usize,
                )
            },
        );
        let found = nearest(
            &self.index,
            balls::<S, P::Point>(P::Point::lanes_axes(position.widen()), radius.widen()),
            running.lanes(),
            #[inline(always)]
            |lanes, ranks| test(lanes, neighbours(ranks)).into(),
        );
        match found {
            Some((lanes, ranks)) => Optional::new(neighbours(&ranks), lanes),
            None => Blend::zero(),
        }
    }
}
