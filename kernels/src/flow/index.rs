//! Indexing with an index for each lane. Only the running lanes are checked against the bounds.

use super::{Blend, Plain, Widen, note_if_sparse, plain};
use crate::lanes::rows::mask_from_bits;
use crate::{Element, Mask, Number, Simd, U32};

/// What `read` gives for the keys of each running lane. The other lanes get any of those results.
#[inline(always)]
pub fn gather<S: Simd, K: Widen<S>, T: Plain<S>>(
    running: Mask<S>,
    keys: K,
    read: impl Fn(<K::Lanes as Blend<S>>::One) -> T,
) -> T::Lanes {
    let (keys, lanes) = (keys.widen(), running.bits());
    if lanes == 0 {
        return Blend::zero();
    }
    let first = plain(&keys, lanes.trailing_zeros() as usize);
    // The few lanes that are left in a long loop cost little more than they do in plain code.
    let others = lanes & (lanes - 1);
    if S::LANES == 1 {
        return read(first).widen();
    } else if note_if_sparse(running) {
        let last = plain(&keys, lanes.ilog2() as usize);
        return Blend::mix(mask_from_bits(others), read(last).widen(), read(first).widen());
    }
    let keys = Blend::mix(running, keys, first.widen());
    T::from_each(
        #[inline(always)]
        |lane| read(plain(&keys, lane)),
    )
}

/// An index into an array of lanes, which is in bounds in every running lane.
#[derive(Clone, Copy)]
pub struct Position<S: Simd>(U32<S>);

impl<S: Simd> Position<S> {
    /// `index as usize`.
    ///
    /// # Panics
    /// If that is `len` or more in a running lane.
    #[inline(always)]
    #[track_caller]
    pub fn new<T: Element>(running: Mask<S>, index: Number<T, S>, len: usize) -> Self {
        let outside = if size_of::<T>() <= 4 {
            index.to_u32().ge(len as u32)
        } else {
            index.to_u64().ge(len as u64)
        };
        let outside = (outside & running).bits();
        if outside != 0 {
            out_of_bounds(index.cast::<usize>().lane(outside.trailing_zeros() as usize), len);
        }
        Self(index.to_u32())
    }

    /// The lanes that name this element.
    #[inline(always)]
    pub fn is(self, element: usize) -> Mask<S> {
        self.0.eq(element as u32)
    }
}

/// `elements[index]`, in each lane.
#[inline(always)]
#[track_caller]
pub fn pick<S: Simd, V: Widen<S>, T: Element>(
    running: Mask<S>,
    elements: &[V],
    index: Number<T, S>,
) -> V::Lanes {
    let (position, mut picked) = (Position::new(running, index, elements.len()), Blend::zero());
    let mut element = 0;
    while element < elements.len() {
        let value = elements[element].widen();
        picked = if element == 0 { value } else { Blend::mix(position.is(element), value, picked) };
        element += 1;
    }
    picked
}

/// What a `for` may borrow mutably, if not every lane takes every turn.
#[diagnostic::on_unimplemented(
    message = "this loop would advance the iterator for the entities that aren't in it",
    note = "keep an index in a `let mut`, and loop with `while`"
)]
pub trait Elements {}

impl<T, const N: usize> Elements for [T; N] {}
impl<T> Elements for [T] {}
impl<T> Elements for Vec<T> {}

/// Checks that.
#[inline(always)]
pub fn elements<T: Elements + ?Sized>(all: &mut T) -> &mut T {
    all
}

#[cold]
#[track_caller]
fn out_of_bounds(index: usize, len: usize) -> ! {
    panic!("index out of bounds: the len is {len} but the index is {index}")
}
