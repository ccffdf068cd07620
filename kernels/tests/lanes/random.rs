//! Philox and the draws made from it.

use harrow_kernels::U32;
use harrow_kernels::random::{Stream, philox, philox_lanes};

use crate::common::Sample;

#[test]
fn philox_gives_the_random123_known_answers() {
    assert_eq!(philox([0; 4], [0; 2]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
    assert_eq!(philox([!0; 4], [!0; 2]), [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]);
}

#[test]
fn philox_in_lanes_equals_plain_philox() {
    check!(u32, u32 => u32,
        |a, b| philox_lanes([a, b, !a, U32::splat(5)], [1, !0]).into_iter().fold(a, |all, word| all.rotate_left(7) ^ word),
        philox([a, b, !a, 5], [1, !0]).into_iter().fold(a, |all, word| all.rotate_left(7) ^ word)
    );
}

fn stream() -> Stream {
    Stream::new(1, 2, 3)
}

#[test]
fn draws_are_equal_in_plain_code_and_in_lanes() {
    check!(u64, u32 => u32, |id, index| stream().of(id).bits(index));
    check!(u64, u32 => f32, |id, index| stream().of(id).uniform(index));
    check!(u64, u32 => f32, |id, block| stream().of(id).uniform4(block)[2]);
}

#[test]
fn draw_n_is_a_word_of_block_n_over_four() {
    let draws = stream().of(9);
    for n in 0..12 {
        assert_eq!(draws.bits(n), draws.bits4(n / 4)[n as usize % 4]);
        assert_eq!(draws.uniform(n), (draws.bits(n) >> 8) as f32 / (1 << 24) as f32);
    }
}

#[test]
fn every_bit_of_every_input_matters() {
    let mut seen = std::collections::HashSet::from([Stream::new(0, 0, 0).of(0).bits4(0)]);
    for one in (0..64).map(|bit| 1 << bit) {
        for (seed, tick, stream, id) in
            [(one, 0, 0, 0), (0, one, 0, 0), (0, 0, one, 0), (0, 0, 0, one)]
        {
            assert!(seen.insert(Stream::new(seed, tick, stream).of(id).bits4(0)));
        }
    }
}

#[test]
fn distributions_are_equal_in_plain_code_and_in_lanes() {
    check!(u64, u32 => f32, |id, index| stream().of(id).range(index, -2.5, 7.0));
    check!(f32, f32 => f32,
        |low, high| stream().of(low.to_u64() ^ high.to_u64()).range(1, low, high),
        stream().of(low as u64 ^ high as u64).range(1, low, high)
    );
    check!(i32, i32 => i32,
        |low, high| stream().of((low ^ high).to_u64()).range_i32(1, low, high),
        stream().of((low ^ high) as u64).range_i32(1, low, high)
    );
    check!(u64, u32 => f32, |id, index| stream().of(id).normal(index));
    check!(u64, u32 => f32, |id, index| stream().of(id).unit_vector2(index)[0]);
    check!(u64, u32 => f32, |id, index| stream().of(id).unit_vector2(index)[1]);
    check!(u64, u32 => f32, |id, index| stream().of(id).unit_vector3(index)[0]);
    check!(u64, u32 => f32, |id, index| stream().of(id).unit_vector3(index)[1]);
    check!(u64, u32 => f32, |id, index| stream().of(id).unit_vector3(index)[2]);
}

#[test]
fn distributions_keep_their_values_on_every_platform() {
    let mut hash = 0_u32;
    for id in 0..1000 {
        let draws = stream().of(id);
        let numbers =
            [draws.range(0, -2.5, 7.0), draws.range_i32(1, -9, 9) as f32, draws.normal(2)];
        for value in numbers.into_iter().chain(draws.unit_vector2(3)).chain(draws.unit_vector3(4)) {
            hash = hash.rotate_left(5).wrapping_add(value.to_bits());
        }
    }
    assert_eq!(hash, 2_830_910_101);
}

#[test]
fn a_range_never_reaches_its_end_and_an_empty_one_gives_its_start() {
    let (lows, highs) = crate::common::pairs::<f32, f32>();
    for (id, (low, high)) in (0..).zip(lows.into_iter().zip(highs)) {
        for value in (0..8).map(|index| stream().of(id).range(index, low, high)) {
            if low < high && low.is_finite() && high.is_finite() {
                assert!((low..high).contains(&value), "{value} in {low}..{high}");
            } else {
                assert!(value.same(low), "{value} in {low}..{high}");
            }
        }
    }
    let (lows, highs) = crate::common::pairs::<i32, i32>();
    for (id, (low, high)) in (0..).zip(lows.into_iter().zip(highs)) {
        let value = stream().of(id).range_i32(0, low, high);
        assert!(value == low || (low..high).contains(&value), "{value} in {low}..{high}");
    }
}

#[cfg(feature = "glam")]
#[test]
fn unit_vectors_convert_to_the_geometry_types() {
    use harrow_kernels::geometry::{Vec2Lanes, Vec3Lanes};

    check!(u64, u32 => f32,
        |id, index| Vec2Lanes::from(stream().of(id).unit_vector2(index)).dot(glam::vec2(1.0, 2.0)),
        glam::Vec2::from(stream().of(id).unit_vector2(index)).dot(glam::vec2(1.0, 2.0))
    );
    check!(u64, u32 => f32,
        |id, index| Vec3Lanes::from(stream().of(id).unit_vector3(index)).dot(glam::vec3(1.0, 2.0, 3.0)),
        glam::Vec3::from(stream().of(id).unit_vector3(index)).dot(glam::vec3(1.0, 2.0, 3.0))
    );
}

#[cfg(feature = "rand_core")]
#[test]
fn the_generator_yields_the_draws_in_order() {
    use harrow_kernels::rand_core::Rng;

    let draws = stream().of(9);
    let mut rng = draws.rng();
    for index in 0..11 {
        assert_eq!(rng.next_u32(), draws.bits(index));
    }
    assert_eq!(rng.next_u64(), u64::from(draws.bits(11)) | u64::from(draws.bits(12)) << 32);
    let mut bytes = [0; 7];
    rng.fill_bytes(&mut bytes);
    assert_eq!(bytes, [13, 14].map(|index| draws.bits(index).to_le_bytes()).concat()[..7]);
    rng.fill_bytes(&mut []);
    assert_eq!(rng.next_u32(), draws.bits(15));
}
