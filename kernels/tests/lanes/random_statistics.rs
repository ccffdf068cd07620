//! Each distribution has its shape, and neighbouring streams are unrelated.
//!
//! Every statistic is in standard deviations from what true randomness gives.

use std::f64::consts::{PI, TAU};

use harrow_kernels::random::{Draws, Stream};

const COUNT: u64 = 1 << 16;
/// True randomness passes this in all but one of 1.7 million statistics.
const LIMIT: f64 = 5.0;

/// Pearson's test of equally likely cells, made normal as by Wilson and Hilferty. Counts that are
/// too even fail too.
fn chi_square(cells: usize, hits: impl Iterator<Item = usize>) -> f64 {
    let mut counts = vec![0.0; cells];
    hits.for_each(|cell| counts[cell] += 1.0);
    let expected = counts.iter().sum::<f64>() / cells as f64;
    let sum: f64 = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
    let freedom = cells as f64 - 1.0;
    let variance = 2.0 / (9.0 * freedom);
    ((sum / freedom).cbrt() - 1.0 + variance) / variance.sqrt()
}

/// The mean of `values`, against the `mean` and `variance` that each should have.
fn mean_error(values: impl ExactSizeIterator<Item = f64>, mean: f64, variance: f64) -> f64 {
    let count = values.len() as f64;
    (values.sum::<f64>() / count - mean) / (variance / count).sqrt()
}

#[track_caller]
fn assert_plausible(statistic: f64) {
    assert!(statistic.abs() < LIMIT, "{statistic} standard deviations");
}

/// Checks the first four moments. `moment` gives the true one of each order up to eight.
#[track_caller]
fn assert_moments(values: &[f64], moment: fn(i32) -> f64) {
    for order in 1..=4 {
        let powers = values.iter().map(|value| value.powi(order));
        let variance = moment(2 * order) - moment(order).powi(2);
        assert_plausible(mean_error(powers, moment(order), variance));
    }
}

fn cell(share: f64, cells: usize) -> usize {
    ((share * cells as f64) as usize).min(cells - 1)
}

/// Checks values that should be uniform in `[0, 1]`.
#[track_caller]
fn assert_uniform(shares: &[f64]) {
    assert_moments(shares, |order| 1.0 / f64::from(order + 1));
    assert_plausible(chi_square(256, shares.iter().map(|share| cell(*share, 256))));
}

#[track_caller]
fn assert_independent(first: &[f64], second: &[f64]) {
    let cells = first.iter().zip(second).map(|(a, b)| cell(*a, 32) * 32 + cell(*b, 32));
    assert_plausible(chi_square(32 * 32, cells));
}

fn sample(draw: impl Fn(Draws) -> f64) -> Vec<f64> {
    (0..COUNT).map(|id| draw(Stream::new(1, 2, 3).of(id))).collect()
}

#[test]
fn a_float_range_is_uniform() {
    for (low, high) in [(-2.5, 7.0), (1e-20, 3e-20), (f32::MIN, f32::MAX)] {
        let share =
            |value| (f64::from(value) - f64::from(low)) / (f64::from(high) - f64::from(low));
        assert_uniform(&sample(|draws| share(draws.range(0, low, high))));
    }
    // This range holds eight floats.
    let steps = sample(|draws| f64::from(draws.range(0, 1e7, 1e7 + 8.0) - 1e7));
    assert_plausible(chi_square(8, steps.iter().map(|step| *step as usize)));
}

#[test]
fn an_integer_range_is_uniform() {
    for (low, high) in [(1, 7), (-50, 51), (i32::MAX - 3, i32::MAX)] {
        let steps = sample(|draws| f64::from(draws.range_i32(0, low, high) - low));
        assert_plausible(chi_square(
            (high - low) as usize,
            steps.iter().map(|step| *step as usize),
        ));
    }
    // Taking a remainder would favour the first third of this range.
    let share = |value| (f64::from(value) - f64::from(i32::MIN)) / f64::from(3_u32 << 30);
    assert_uniform(&sample(|draws| share(draws.range_i32(0, i32::MIN, 1 << 30))));
}

/// The chance that a standard normal is below `x`, by its Taylor series.
fn normal_share(x: f64) -> f64 {
    let (mut sum, mut term) = (x, x);
    for odd in (3..200).step_by(2) {
        term *= x * x / f64::from(odd);
        sum += term;
    }
    0.5 + sum * (-x * x / 2.0).exp() / TAU.sqrt()
}

#[test]
fn a_normal_has_its_moments_and_its_shape() {
    let values = sample(|draws| draws.normal(0).into());
    assert_moments(&values, |order| {
        [1.0, 0.0, 1.0, 0.0, 3.0, 0.0, 15.0, 0.0, 105.0][order as usize]
    });
    assert_uniform(&values.into_iter().map(normal_share).collect::<Vec<_>>());
}

fn turn(x: f32, y: f32) -> f64 {
    (f64::from(y).atan2(x.into()) + PI) / TAU
}

#[test]
fn unit_vectors_cover_the_circle() {
    assert_uniform(&sample(|draws| {
        let [x, y] = draws.unit_vector2(0);
        assert!((x.hypot(y) - 1.0).abs() < 1e-6);
        turn(x, y)
    }));
}

#[test]
fn unit_vectors_cover_the_sphere_around_every_axis() {
    for axis in 0..3 {
        let vector = |draws: Draws| [0, 1, 2].map(|part| draws.unit_vector3(0)[(axis + part) % 3]);
        let heights = sample(|draws| (f64::from(vector(draws)[2]) + 1.0) / 2.0);
        let turns = sample(|draws| {
            let [x, y, z] = vector(draws);
            assert!((x.hypot(y).hypot(z) - 1.0).abs() < 1e-6);
            turn(x, y)
        });
        assert_uniform(&heights);
        assert_uniform(&turns);
        assert_independent(&heights, &turns);
    }
}

#[test]
fn values_at_different_indices_are_independent_whatever_their_kinds() {
    let kinds: [fn(Draws, u32) -> f64; 5] = [
        |draws, index| draws.range(index, 0.0, 1.0).into(),
        |draws, index| f64::from(draws.range_i32(index, 0, 32)) / 32.0,
        |draws, index| normal_share(draws.normal(index).into()),
        |draws, index| f64::from(draws.unit_vector2(index)[0]).acos() / PI,
        |draws, index| (f64::from(draws.unit_vector3(index)[0]) + 1.0) / 2.0,
    ];
    let [firsts, seconds] =
        [0, 1].map(|index| kinds.map(|kind| sample(|draws| kind(draws, index))));
    for first in &firsts {
        seconds.iter().for_each(|second| assert_independent(first, second));
    }
}

/// The worst statistic of the words that `draw` gives for 0, 1, 2 and so on: the uniformity of each
/// byte, and between near neighbours the correlation, the pairs of each nibble, and each bit.
fn worst_statistic(draw: impl Fn(u64) -> u32) -> f64 {
    let words: Vec<u32> = (0..COUNT).map(draw).collect();
    let mut statistics = Vec::new();
    for shift in [0, 8, 16, 24] {
        statistics.push(chi_square(256, words.iter().map(|word| (word >> shift & 255) as usize)));
    }
    for lag in [1, 2, 16] {
        // Pearson's test needs pairs that share no word.
        let pairs: Vec<_> =
            words.chunks(2 * lag).flat_map(|run| run.iter().zip(&run[lag..])).collect();
        let centred = |word: &u32| f64::from(*word) / f64::from(u32::MAX) - 0.5;
        let products = pairs.iter().map(|(a, b)| centred(a) * centred(b));
        statistics.push(mean_error(products, 0.0, 1.0 / 144.0));
        for shift in (0..32).step_by(4) {
            let cells = pairs.iter().map(|&(a, b)| (a >> shift & 15) << 4 | (b >> shift & 15));
            statistics.push(chi_square(256, cells.map(|cell| cell as usize)));
        }
        for bit in 0..32 {
            let flips = pairs.iter().map(|&(a, b)| f64::from((a ^ b) >> bit & 1));
            statistics.push(mean_error(flips, 0.5, 0.25));
        }
    }
    statistics.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap()
}

#[test]
fn neighbouring_ids_streams_ticks_and_seeds_are_unrelated() {
    const ENTITY: u64 = 1 << 32;
    type Neighbour = fn(u64) -> Draws;
    let neighbours: [(&str, Neighbour); 7] = [
        ("indices", |n| Stream::new(0, 0, 0).of(ENTITY + n)),
        ("generations", |n| Stream::new(0, 0, 0).of((n + 1) << 32)),
        ("streams", |n| Stream::new(0, 0, n).of(ENTITY)),
        ("ticks", |n| Stream::new(0, n, 0).of(ENTITY)),
        ("seeds", |n| Stream::new(n, 0, 0).of(ENTITY)),
        ("ticks of the owner", |n| Stream::new(0, n, 0).of(())),
        ("streams within ticks", |n| Stream::new(0, n / 16, n % 16).of(ENTITY)),
    ];
    for (name, draws) in neighbours {
        for index in 0..4 {
            let worst = worst_statistic(|n| draws(n).bits(index));
            assert!(worst < LIMIT, "draw {index} of neighbouring {name}: {worst}");
        }
    }
    assert_plausible(worst_statistic(|n| Stream::new(0, 0, 0).of(ENTITY).bits(n as u32)));
}

#[test]
fn weak_generators_fail_the_test_of_neighbours() {
    let congruential = |state: u64| state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
    let fold = |state: u64| state ^ state >> 32;
    let xorshift = |mut state: u32| {
        state ^= state << 13;
        state ^= state >> 17;
        state ^ state << 5
    };
    let worst = [
        worst_statistic(|n| (congruential(congruential(n)) >> 32) as u32),
        worst_statistic(|n| fold(congruential(n)) as u32),
        worst_statistic(|n| (0..8).fold(n as u32 + 1, |state, _| xorshift(state))),
    ];
    assert!(worst.iter().all(|worst| *worst > 2.0 * LIMIT), "{worst:?}");
}
