//! Lanes as numbered rows, for the drivers of `harrow-ecs`. A kernel must not see a lane's number.

use std::mem::MaybeUninit;

use crate::backend::MAX_LANES;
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

/// Calls `find` on the plain value of each active lane, and returns the lanes that had a result. Each other
/// lane gets the result of one of those, if there are any.
#[inline(always)]
pub fn find_each<S: Simd, V: Vector<Simd = S>, R: Copy>(
    active: Active<S>,
    input: V,
    results: &mut [MaybeUninit<R>; MAX_LANES],
    mut find: impl FnMut(V::Plain) -> Option<R>,
) -> u32 {
    let (mut inputs, mut found) = (Stage::<V::Plain>::zeroed(), active.0.bits());
    inputs.store::<S>(0, input);
    for (lane, result) in results.iter_mut().enumerate().take(S::LANES) {
        // SAFETY: every lane was just stored.
        match if found >> lane & 1 == 0 { None } else { find(unsafe { inputs.get(lane) }) } {
            Some(own) => _ = result.write(own),
            None => found &= !(1 << lane),
        }
    }
    let mut missing = found ^ all_lanes::<S>();
    while missing != 0 && found != 0 {
        results[missing.trailing_zeros() as usize % MAX_LANES] =
            results[found.trailing_zeros() as usize % MAX_LANES];
        missing &= missing - 1;
    }
    found
}

/// Calls `visit` on each lane, whether or not it is active.
#[inline(always)]
pub fn each_lane<S: Simd>(lanes: U32<S>, visit: impl FnMut(u32)) {
    lanes.to_array().into_iter().take(S::LANES).for_each(visit);
}

/// The lanes of some plain values.
#[inline(always)]
pub fn from_lanes<S: Simd, T: Lanes>(mut value: impl FnMut(usize) -> T) -> T::Of<S> {
    let mut stage = Stage::<T>::zeroed();
    for lane in 0..S::LANES {
        stage.set(lane, value(lane));
    }
    stage.load::<S>(0)
}

/// Calls `find` for each key but `u32::MAX`, starting with the `likely` ones. Each lane with that key gets
/// the result, and the others zeros. The mask that it returns says which have one.
#[inline(always)]
pub fn find_distinct<S: Simd, T: Lanes>(
    keys: U32<S>,
    likely: [u32; 2],
    mut find: impl FnMut(u32) -> Option<T>,
) -> (T::Of<S>, Mask<S>) {
    let (mut values, mut found) = (zeros::<T, S>(), Mask::splat(false));
    let mut take = inlined(
        #[inline(always)]
        |key: u32| {
            let same = keys.eq(key);
            if key != u32::MAX
                && let Some(value) = find(key)
            {
                (values, found) = (Vector::blend(same, value.to_lanes(), values), found | same);
            }
            same.bits()
        },
    );
    // Most blocks have one or two, and a branch on which would be mispredicted.
    let mut left = keys.ne(u32::MAX).bits() & !take(likely[0]);
    if S::LANES > 1 {
        left &= !take(likely[1]);
    }
    while left != 0 {
        left &= !take(keys.to_array()[left.trailing_zeros() as usize % MAX_LANES]);
    }
    (values, found)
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

/// A closure can have an attribute only as an argument.
#[inline(always)]
fn inlined<G>(closure: G) -> G {
    closure
}
