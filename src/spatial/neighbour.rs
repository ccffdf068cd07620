//! What a search finds.

#![forbid(unsafe_code)]

use harrow_kernels::__private::flow::{Blend, Plain, Widen};
use harrow_kernels::{Mask, Simd};

use crate::Entity;

/// An entity that [`Near`](super::Near) has found, as it was when the index was made. In a kernel, each field
/// is lanes, and `E` is those of an id.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour<V, T = (), E = Entity> {
    /// Its id.
    pub entity: E,
    /// Where it is.
    pub position: V,
    /// A copy of the components that the index carries.
    pub components: T,
}

#[doc(hidden)]
impl<S: Simd, V: Widen<S>, T: Widen<S>, E: Widen<S>> Widen<S> for Neighbour<V, T, E> {
    type Lanes = Neighbour<V::Lanes, T::Lanes, E::Lanes>;

    #[inline(always)]
    fn widen(self) -> Self::Lanes {
        Neighbour::of(self.parts().widen())
    }
}

#[doc(hidden)]
impl<S: Simd, V: Plain<S>, T: Plain<S>, E: Plain<S>> Plain<S> for Neighbour<V, T, E> {
    #[inline(always)]
    fn from_lane(lanes: &Self::Lanes, lane: usize) -> Self {
        Neighbour::of(Plain::<S>::from_lane(&lanes.parts(), lane))
    }

    #[inline(always)]
    fn from_each(value: impl Fn(usize) -> Self) -> Self::Lanes {
        Neighbour::of(<(E, V, T) as Plain<S>>::from_each(
            #[inline(always)]
            |lane| value(lane).parts(),
        ))
    }
}

#[doc(hidden)]
impl<S: Simd, V: Blend<S>, T: Blend<S>, E: Blend<S>> Blend<S> for Neighbour<V, T, E> {
    type One = Neighbour<V::One, T::One, E::One>;

    #[inline(always)]
    fn zero() -> Self {
        Neighbour::of(Blend::<S>::zero())
    }

    #[inline(always)]
    fn mix(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Neighbour::of(Blend::mix(mask, yes.parts(), no.parts()))
    }
}

impl<V, T, E> Neighbour<V, T, E> {
    #[inline(always)]
    fn of((entity, position, components): (E, V, T)) -> Self {
        Neighbour { entity, position, components }
    }

    #[inline(always)]
    fn parts(self) -> (E, V, T) {
        (self.entity, self.position, self.components)
    }
}
