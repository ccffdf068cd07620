//! Lanes as numbered rows, for the drivers of `harrow-ecs`. A kernel must not see a lane's number.

use crate::field::{Stage, store_whole};
use crate::{Active, Lanes, Mask, Simd, U32, Vector};

/// A bit for each lane.
#[inline(always)]
pub const fn all_lanes<S: Simd>() -> u32 {
    (1 << S::LANES) - 1
}

/// Lane `l` is bit `l`.
#[inline(always)]
pub fn mask_from_bits<S: Simd>(bits: u32) -> Mask<S> {
    let own: U32<S> = U32::from_fn(
        #[inline(always)]
        |lane: usize| 1 << lane,
    );
    (own & bits).eq(own)
}

/// Bit `l` is lane `l`.
#[inline(always)]
pub fn mask_to_bits<S: Simd>(mask: Mask<S>) -> u32 {
    mask.bits()
}

/// Zeros in every field.
#[inline(always)]
pub fn zeros<T: Lanes, S: Simd>() -> T::Of<S> {
    Stage::<T>::zeroed().load::<S>(0)
}

/// As [`Active::map`], for a function that may have no result. The mask says where it had one.
#[inline(always)]
pub fn filter_map<S: Simd, V: Vector<Simd = S>, T: Lanes>(
    active: Active<S>,
    input: V,
    mut function: impl FnMut(V::Plain) -> Option<T>,
) -> (T::Of<S>, Mask<S>) {
    let mut inputs: Stage<V::Plain> = Stage::zeroed();
    inputs.store::<S>(0, input);
    let mut outputs: Stage<T> = Stage::zeroed();
    let (mut lanes, mut found): (u32, u32) = (active.0.bits(), 0);
    while lanes != 0 {
        let lane: usize = lanes.trailing_zeros() as usize;
        // SAFETY: a mask has bits only for the lanes, all of which were just stored.
        if let Some(output) = function(unsafe { inputs.get(lane) }) {
            outputs.set(lane, output);
            found |= 1 << lane;
        }
        lanes &= lanes - 1;
    }
    (outputs.load::<S>(0), mask_from_bits(found))
}

/// Writes the active lanes to the start of `to`, in order and as far as they fit. It returns how
/// many are active, and writes nothing else.
#[inline(always)]
pub fn pack<S: Simd, T: Lanes>(active: Active<S>, values: T::Of<S>, to: &mut [T]) -> usize {
    let mut lanes: u32 = active.0.bits();
    if lanes == 0 {
        return 0;
    }
    if lanes == all_lanes::<S>() && to.len() >= S::LANES {
        // SAFETY: there is a row for each lane.
        unsafe { store_whole::<T, S>(to.as_mut_ptr(), values) };
        return S::LANES;
    }
    let mut stage: Stage<T> = Stage::zeroed();
    stage.store::<S>(0, values);
    let mut count: usize = 0;
    while lanes != 0 {
        if let Some(row) = to.get_mut(count) {
            // SAFETY: a mask has bits only for the lanes, all of which were just stored.
            *row = unsafe { stage.get(lanes.trailing_zeros() as usize) };
        }
        count += 1;
        lanes &= lanes - 1;
    }
    count
}
