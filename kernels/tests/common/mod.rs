//! Awkward values, and the check of an operation against plain Rust at every level.
#![allow(dead_code)]

mod levels;

use std::fmt::Debug;

use harrow_kernels::Cpu;
#[allow(unused_imports)]
pub use levels::{levels, report_skipped};

pub trait Sample: Copy + Debug {
    /// The values at which operations go wrong.
    fn edges() -> Vec<Self>;
    fn random(rng: &mut fastrand::Rng) -> Self;
    /// The same bits, or both NaN.
    fn same(self, other: Self) -> bool;
}

macro_rules! floats {
    ($($float:ident $bits:ident),*) => {$(
        impl Sample for $float {
            fn edges() -> Vec<Self> {
                let mut edges = vec![$float::NAN, $float::from_bits($float::INFINITY.to_bits() + 1)];
                edges.extend([0.0, 0.5, 1.0, 1.5, 2.5, 65504.0, $float::MIN_POSITIVE, $float::MAX, $float::INFINITY]);
                edges.extend([22, 23, 24, 31, 32, 51, 52, 53, 63, 64].map(|power| (1_u128 << power) as $float));
                let near = edges.iter().flat_map(|x| [x.next_down(), *x, x.next_up()]);
                near.flat_map(|x| [x, -x]).collect()
            }

            fn random(rng: &mut fastrand::Rng) -> Self {
                match rng.u8(..4) {
                    0 => $float::from_bits(rng.$bits(..)),
                    1 => rng.i32(-64..64) as $float / 4.0,
                    _ => ((rng.f64() - 0.5) * (1_u128 << rng.u8(..68)) as f64) as $float,
                }
            }

            fn same(self, other: Self) -> bool {
                self.to_bits() == other.to_bits() || (self.is_nan() && other.is_nan())
            }
        }
    )*};
}
floats!(f32 u32, f64 u64);

macro_rules! ints {
    ($($int:ident),*) => {$(
        impl Sample for $int {
            fn edges() -> Vec<Self> {
                let powers = [0, 1, 5, 6, 7, 8, 15, 16, 24, 31, 32, 53, 63].map(|power| (1_u64 << power) as $int);
                let near = powers.into_iter().flat_map(|x| [x.wrapping_sub(1), x, x.wrapping_add(1)]);
                near.flat_map(|x| [x, x.wrapping_neg()]).collect()
            }

            fn random(rng: &mut fastrand::Rng) -> Self {
                (rng.i64(..) >> (rng.u8(..64) * rng.u8(..2))) as $int
            }

            fn same(self, other: Self) -> bool {
                self == other
            }
        }
    )*};
}
ints!(i8, u8, i16, u16, i32, u32, i64, u64);

impl Sample for bool {
    fn edges() -> Vec<Self> {
        vec![false, true]
    }

    fn random(rng: &mut fastrand::Rng) -> Self {
        rng.bool()
    }

    fn same(self, other: Self) -> bool {
        self == other
    }
}

/// Every pair of edges, and then random pairs. The length fills no register exactly.
pub fn pairs<A: Sample, B: Sample>() -> (Vec<A>, Vec<B>) {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut pairs: Vec<_> =
        A::edges().into_iter().flat_map(|a| B::edges().into_iter().map(move |b| (a, b))).collect();
    let len = pairs.len().next_multiple_of(16) + 4099;
    pairs.resize_with(len, || (A::random(&mut rng), B::random(&mut rng)));
    pairs.into_iter().unzip()
}

/// Checks that `lanes` gives what `plain` gives, at every level.
#[track_caller]
pub fn assert_matches<A: Sample, B: Sample, R: Sample>(
    name: &str,
    lanes: fn(Cpu, &[A], &[B], &mut [R]),
    plain: fn(A, B) -> R,
) {
    let (a, b) = pairs::<A, B>();
    for cpu in levels() {
        let mut got = vec![R::edges()[1]; a.len()];
        lanes(cpu, &a, &b, &mut got);
        for ((&a, &b), got) in a.iter().zip(&b).zip(got) {
            let want = plain(a, b);
            assert!(
                got.same(want),
                "{name} at {}: a = {a:?}, b = {b:?} gave {got:?}, not {want:?}",
                cpu.level()
            );
        }
    }
}

/// `check!(A, B => R, |a, b| on lanes, on plain values)`. One expression can serve for both.
macro_rules! check {
    ($a_type:ty, $b_type:ty => $result:ty, |$a:ident, $b:ident| $both:expr) => {
        check!($a_type, $b_type => $result, |$a, $b| $both, $both)
    };
    ($a_type:ty, $b_type:ty => $result:ty, |$a:ident, $b:ident| $lanes:expr, $plain:expr) => {{
        #[harrow_kernels::dispatch]
        fn run<S: harrow_kernels::Simd>(first: &[$a_type], second: &[$b_type], results: &mut [$result]) {
            for block in harrow_kernels::blocks::<S>(results.len()) {
                let ($a, $b) = (block.load(first), block.load(second));
                block.store(results, $lanes);
            }
        }
        let name = concat!(stringify!($a_type), ": ", stringify!($lanes));
        crate::common::assert_matches(name, run, |$a, $b| $plain);
    }};
}
