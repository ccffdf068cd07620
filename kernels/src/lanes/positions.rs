//! Lanes as places in a list that is being searched, for the spatial index of `harrow-ecs`.

use crate::backend::{MAX_LANES, Reg, SET_BITS};
use crate::field::{load_whole, store_whole};
use crate::{F32, Lanes, Mask, Number, Simd, U32};

/// 0, 1, 2 and so on.
#[inline(always)]
pub fn lane_numbers<S: Simd>() -> U32<S> {
    U32::from_fn(
        #[inline(always)]
        |lane| lane as u32,
    )
}

/// The numbers of the lanes that are set, in order from the first lane, and how many they are.
#[inline(always)]
pub fn set_lanes<S: Simd>(mask: Mask<S>) -> (U32<S>, usize) {
    let bits = mask.bits();
    let numbers = match S::LANES {
        MAX_LANES => S::compress(bits, lane_numbers::<S>().0),
        // SAFETY: an entry has a byte for each lane.
        _ => unsafe { S::load_8(SET_BITS[bits as usize % 256].as_ptr()) },
    };
    // The narrow levels may have no instruction that counts bits.
    let count = match S::LANES {
        1 => bits,
        4 => (0x4332_3221_3221_2110_u64 >> (4 * bits)) as u32 & 15,
        _ => bits.count_ones(),
    };
    (Number(numbers), count as usize)
}

/// The bits of the least value, and the least of the places that go with it. No value is negative or NaN.
#[inline(always)]
pub fn least<S: Simd>(values: F32<S>, places: U32<S>) -> (u32, u32) {
    let bits = values.raw_bits();
    let lowest = least_lane(bits);
    (lowest, least_lane(bits.eq(lowest).select(places, u32::MAX)))
}

#[inline(always)]
fn least_lane<S: Simd>(lanes: U32<S>) -> u32 {
    let (words, mut lowest) = (Reg::to_array(lanes.0), u32::MAX);
    for word in &words[..S::LANES] {
        lowest = lowest.min(*word);
    }
    lowest
}

/// The values of the block that starts at `first`, which is rounded down to a multiple of the lanes and wraps at 16.
#[inline(always)]
pub fn load_block<S: Simd, T: Lanes>(values: &[T; MAX_LANES], first: usize) -> T::Of<S> {
    // SAFETY: the block is inside.
    unsafe { load_whole::<T, S>(values.as_ptr().add(first & (MAX_LANES - S::LANES))) }
}

/// The inverse of [`load_block`].
#[inline(always)]
pub fn store_block<S: Simd, T: Lanes>(values: &mut [T; MAX_LANES], first: usize, lanes: T::Of<S>) {
    // SAFETY: the block is inside.
    unsafe { store_whole::<T, S>(values.as_mut_ptr().add(first & (MAX_LANES - S::LANES)), lanes) }
}

/// Each lane `as u32`, but no more than `most`, which is a whole number below 2³¹.
#[inline(always)]
pub fn whole_up_to<S: Simd>(values: F32<S>, most: f32) -> U32<S> {
    Number(S::truncate_f32(values.greater(F32::splat(0.0)).lesser(F32::splat(most)).0))
}

/// The least of `lows` and the greatest of `highs` in some lanes, none of which is NaN.
#[inline(always)]
pub fn extremes<S: Simd>(lanes: Mask<S>, lows: F32<S>, highs: F32<S>) -> [f32; 2] {
    // As integers in the order of their values, they are compared in registers.
    let (lows, highs) = (lows.raw_bits(), highs.raw_bits());
    let lows = lows ^ ((lows.to_i32() >> 31).to_u32() | 1 << 31);
    let highs = highs ^ ((highs.to_i32() >> 31).to_u32() | 1 << 31);
    let ends =
        [least_lane(lanes.select(lows, u32::MAX)), !least_lane(lanes.select(!highs, u32::MAX))];
    ends.map(|key| f32::from_bits(if key >> 31 == 1 { key ^ 1 << 31 } else { !key }))
}
