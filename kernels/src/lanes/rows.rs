//! Lanes as numbered rows, for the drivers of `harrow-ecs`. A kernel must not see a lane's number.

use std::mem::MaybeUninit;

use crate::backend::{self, MAX_LANES};
use crate::field::{Stage, is_words, store_whole};
use crate::{Active, Lanes, Mask, Simd, U32, U64, Vector};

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

/// The lanes, and then zeros.
#[inline(always)]
pub fn to_array<S: Simd>(lanes: U64<S>) -> [u64; MAX_LANES] {
    lanes.to_array()
}

/// Bit `l` is set if lane `l` is active.
#[inline(always)]
pub fn active_bits<S: Simd>(active: Active<S>) -> u32 {
    active.0.bits()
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

/// The same for values that each lie in one piece. It reads four-byte fields in pairs, since fewer loads
/// then wait for the cache.
#[inline(always)]
pub fn from_whole<S: Simd, T: Lanes>(value: impl Fn(usize) -> T) -> T::Of<S> {
    if const { !is_words::<T>() || T::WORDS > 16 } {
        return from_lanes::<S, T>(value);
    }
    let mut stage = Stage::<T>::zeroed();
    // SAFETY: a value is just those words, and each has a run on the stage.
    unsafe {
        let runs = stage.bytes().cast::<u32>();
        for pair in 0..T::WORDS / 2 {
            let [low, high] = U64::<S>::from_fn(
                #[inline(always)]
                |lane| {
                    let value = value(lane);
                    let bits = (&raw const value).cast::<u64>().add(pair).read_unaligned();
                    if cfg!(target_endian = "little") { bits } else { bits.rotate_left(32) }
                },
            )
            .to_halves();
            u32::store::<S>(runs, 2 * pair * MAX_LANES, low);
            u32::store::<S>(runs, (2 * pair + 1) * MAX_LANES, high);
        }
        if T::WORDS % 2 == 1 {
            let last = U32::<S>::from_fn(
                #[inline(always)]
                |lane| {
                    let value = value(lane);
                    (&raw const value).cast::<u32>().add(T::WORDS - 1).read()
                },
            );
            u32::store::<S>(runs, (T::WORDS - 1) * MAX_LANES, last);
        }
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
    let count = lanes.count_ones() as usize;
    if const { S::COMPRESSES && T::WORDS * 4 == size_of::<T>() } && (3..=to.len()).contains(&count)
    {
        let mut rows = [MaybeUninit::<T>::uninit(); MAX_LANES];
        // SAFETY: every field is a word, so each is a run on the stage, whose lanes then hold zeros or the
        // field's values. A store of them fills `count` valid rows or more, and `to` has that many.
        unsafe {
            for word in 0..T::WORDS {
                let run = stage.bytes().cast::<u32>().add(word * MAX_LANES);
                backend::Reg::store(run, S::compress(lanes, backend::Reg::load(run)));
            }
            store_whole::<T, S>(rows.as_mut_ptr().cast(), stage.load::<S>(0));
            to.as_mut_ptr().copy_from_nonoverlapping(rows.as_ptr().cast(), count);
        }
        return count;
    }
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
pub fn inlined<G>(closure: G) -> G {
    closure
}

/// The plain value of the lane `lane`, which wraps round.
#[inline(always)]
pub fn staged_lane<S: Simd, T: Lanes>(lanes: &T::Of<S>, lane: usize) -> T {
    let mut stage = Stage::<T>::zeroed();
    stage.store::<S>(0, *lanes);
    // SAFETY: every lane was just stored.
    unsafe { stage.get(lane % S::LANES) }
}
