//! Philox and the draws made from it.

mod common;

use harrow_kernels::U32;
use harrow_kernels::random::{Stream, philox, philox_lanes};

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
fn neighbouring_ids_draw_uniformly() {
    let mut buckets = [0.0; 64];
    for id in 0..64_000 {
        buckets[(stream().of(id).uniform(0) * 64.0) as usize] += 1.0;
    }
    let chi_squared: f64 =
        buckets.iter().map(|count| (count - 1000.0) * (count - 1000.0) / 1000.0).sum();
    // The central 99.8% of the distribution with 63 degrees of freedom.
    assert!((33.0..104.0).contains(&chi_squared), "{chi_squared}");
}
