//! The maths functions meet their bounds against `std`, with the same bits in lanes and out.

use std::hint::black_box;

use harrow_kernels::{Cpu, F32, F64, Simd, blocks, dispatch, helper, math};

use crate::common::{Sample, levels, pairs};

/// A function of one or two floats. One of one ignores its second argument.
struct Function<T> {
    name: &'static str,
    plain: fn(T, T) -> T,
    std: fn(f64, f64) -> f64,
    /// In ULP, for `f32` and for `f64`.
    bounds: [f64; 2],
}

/// Lists the functions for one width. All its lanes are compiled in one function for each level.
macro_rules! width {
    ($module:ident: $lanes:ident $float:ident, $($math:ident)::+) => {
        width! {
            $module: $lanes $float, $($math)::+;
            sin() 2.0 1.0, cos() 2.0 1.0, tan() 3.0 2.5, asin() 2.5 2.5, acos() 1.5 1.5,
            atan() 2.5 2.5, tanh() 1.5 1.5, exp() 1.0 1.0, exp2() 1.5 1.0, ln() 1.0 1.0,
            log2() 1.0 1.0, log10() 1.0 1.0, cbrt() 1.0 1.0, atan2(b) 2.5 2.5, powf(b) 1.0 1.0,
            hypot(b) 1.0 1.5;
            |a, b|
            a.sin_cos().1 => plain::sin_cos(a).1,
            a.powi(b.to_i32()) => plain::powi(a, b as i32),
            a % b => a % b,
            { let mut rest = 7.5 % a; rest %= 0.3; rest } => 7.5 % a % 0.3,
            a.rem_euclid(b) => a.rem_euclid(b),
            a.div_euclid(b) => a.div_euclid(b),
            a.signum() => a.signum(),
            a.to_radians() => a.to_radians(),
            a.to_degrees() => a.to_degrees(),
            a.is_infinite().select(a, b) => if a.is_infinite() { a } else { b },
            a.is_sign_negative().select(b, 1.0) => if a.is_sign_negative() && !a.is_nan() { b } else { 1.0 },
            a.is_sign_positive().select(b, 1.0) => if a.is_sign_positive() || a.is_nan() { b } else { 1.0 },
        }
    };
    ($module:ident: $lanes:ident $float:ident, $($math:ident)::+;
     $($name:ident($($other:ident)?) $narrow:literal $wide:literal),*;
     |$a:ident, $b:ident| $($on_lanes:expr => $on_plain:expr,)*) => {
        mod $module {
            use super::*;
            use $($math)::+ as plain;

            #[allow(unused_variables)]
            pub const FUNCTIONS: &[Function<$float>] = &[$(Function {
                name: stringify!($name),
                plain: |$a, $b| plain::$name($a $(, $other)?),
                std: |$a, $b| $a.$name($($other)?),
                bounds: [$narrow, $wide],
            }),*];
            const NAMES: &[&str] = &[$(stringify!($name),)* $(stringify!($on_lanes)),*];

            #[helper]
            fn all<S: Simd>($a: $lanes<S>, $b: $lanes<S>) -> [$lanes<S>; NAMES.len()] {
                [$($a.$name($($other)?),)* $($on_lanes),*]
            }

            #[dispatch]
            fn run<S: Simd>(a: &[$float], b: &[$float], results: &mut [Vec<$float>]) {
                for block in blocks::<S>(a.len()) {
                    // Hidden, so that the optimiser makes no copy of the store for each column.
                    let all = all(block.load(a), block.load(b));
                    for (column, lanes) in results.iter_mut().zip(black_box(&all[..])) {
                        block.store(column, *lanes);
                    }
                }
            }

            #[test]
            fn lanes_give_the_bits_of_plain_floats() {
                let (a, b): (Vec<_>, Vec<_>) = inputs::<$float>(1000, |x| x as $float).into_iter().unzip();
                let plain = |(&$a, &$b): (&$float, &$float)| [$(plain::$name($a $(, $other)?),)* $($on_plain),*];
                let want: Vec<_> = a.iter().zip(&b).map(plain).collect();
                assert_columns(NAMES, run, &a, &b, &want);
            }

            #[test]
            fn results_that_a_float_can_hold_are_exact() {
                assert_eq!(plain::sin_cos(0.0), (0.0, 1.0));
                assert_eq!((plain::exp(0.0), plain::ln(1.0), plain::acos(1.0)), (1.0, 0.0, 0.0));
                assert_eq!(plain::atan2(0.0, -1.0), std::$float::consts::PI);
                assert_eq!(plain::acos(-1.0), std::$float::consts::PI);
                assert_eq!(plain::atan2(-1.0, 0.0), -std::$float::consts::FRAC_PI_2);
                assert_eq!(plain::asin(1.0), std::$float::consts::FRAC_PI_2);
                for n in 1..=250 {
                    let x = n as $float;
                    assert_eq!((plain::powf(x, 1.0), plain::powf(-x, 3.0)), (x, -x * x * x));
                    assert_eq!((plain::powf(x * x, 0.5), plain::cbrt(-x * x * x)), (x, -x));
                    assert_eq!(plain::hypot(3.0 * x, -4.0 * x), 5.0 * x);
                    let power = plain::powi(2.0, n - 125);
                    assert_eq!((plain::exp2(x - 125.0), plain::log2(power)), (power, x - 125.0));
                }
                for n in 0..=10 {
                    assert_eq!(plain::log10(plain::powi(10.0, n)), n as $float);
                    assert_eq!(plain::powf(10.0, n as $float), plain::powi(10.0, n));
                }
            }
        }
    };
}

width!(narrow: F32 f32, math);
width!(wide: F64 f64, math::f64);

/// Awkward pairs, then `count` each of small pairs, of near multiples, and of powers of every size.
fn inputs<T: Sample>(count: usize, narrow: fn(f64) -> T) -> Vec<(T, T)> {
    let (a, b) = pairs::<T, T>();
    let mut inputs: Vec<_> = a.into_iter().zip(b).collect();
    let mut rng = fastrand::Rng::with_seed(2);
    let reach = if size_of::<T>() == 4 { 110.0 } else { 760.0 };
    for _ in 0..count {
        let [x, y] = [rng.f64() * 2.0 - 1.0, rng.f64() * 2.0 - 1.0];
        let whole = (rng.u32(..) >> rng.u8(..32)) as f64;
        let quarter = std::f64::consts::FRAC_PI_2;
        let pairs = [
            (x * 3.0, y * 3.0),
            (whole * quarter, quarter),
            (x * reach, (y * 20.0).round()),
            (x + 1.0, y * reach / math::f64::ln(x + 1.0)),
        ];
        inputs.extend(pairs.map(|(a, b)| (narrow(a), narrow(b))));
    }
    inputs
}

type Run<T> = fn(Cpu, &[T], &[T], &mut [Vec<T>]);

fn assert_columns<T: Sample, const N: usize>(
    names: &[&str],
    run: Run<T>,
    a: &[T],
    b: &[T],
    want: &[[T; N]],
) {
    for cpu in levels() {
        let mut columns = vec![a.to_vec(); N];
        run(cpu, a, b, &mut columns);
        for (index, (name, column)) in names.iter().zip(columns).enumerate() {
            for (row, got) in column.into_iter().enumerate() {
                let (a, b, want) = (a[row], b[row], want[row][index]);
                assert!(got.same(want), "{name} of {a:?}, {b:?} at {cpu:?}: {got:?}, not {want:?}");
            }
        }
    }
}

/// The error of `got`, in units of the spacing of `f32` at `exact`.
fn ulps(got: f32, exact: f64) -> f64 {
    let rounded = exact as f32;
    if exact == 0.0 || !rounded.is_finite() {
        return if got.same(rounded) { 0.0 } else { f64::INFINITY };
    }
    let power = f64::from_bits(exact.to_bits() & 0x7ff << 52).max(f32::MIN_POSITIVE.into());
    let error = (got as f64 - exact).abs() / (power * f32::EPSILON as f64);
    if error.is_nan() { f64::INFINITY } else { error }
}

/// Systems disagree on a signalling NaN, so `std` is asked about a quiet one.
fn quiet(x: f64) -> f64 {
    if x.is_nan() { f64::NAN } else { x }
}

fn assert_f32_bounds(step: usize) {
    let inputs = inputs(5000, |x| x as f32);
    for Function { name, plain, std, bounds } in narrow::FUNCTIONS {
        let sweep = (0..=u32::MAX).step_by(step).map(|bits| (f32::from_bits(bits), 1.0));
        for (a, b) in sweep.chain(inputs.iter().copied()) {
            let error = ulps(plain(a, b), std(quiet(a.into()), quiet(b.into())));
            assert!(error <= bounds[0], "{name} is {error} ULP off at {a:e}, {b:e}");
        }
    }
}

#[test]
fn the_bounds_of_f32_hold_across_all_magnitudes() {
    assert_f32_bounds(99_991);
}

#[test]
#[ignore = "tries all 2³² inputs, which takes about an hour with --release"]
fn the_bounds_of_f32_hold_for_every_input() {
    assert_f32_bounds(1);
}

#[test]
fn the_bounds_of_f64_hold_as_far_as_std_can_tell() {
    /// How far the system's own functions may be from the exact result, in ULP.
    const DOUBT: f64 = 2.0;
    let inputs = inputs(5000, |x| x);
    for Function { name, plain, std, bounds } in wide::FUNCTIONS {
        for &(a, b) in &inputs {
            let (got, want) = (plain(a, b), std(quiet(a), quiet(b)));
            let apart = got.to_bits().abs_diff(want.to_bits()) as f64;
            let near = want.is_finite() && apart <= bounds[1] + DOUBT;
            assert!(near || got.same(want), "{name} of {a:e}, {b:e} is {got:e}, not {want:e}");
        }
    }
}

#[test]
fn a_whole_power_is_within_as_many_ulp_as_its_exponent() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..20_000 {
        let (x, n) = (rng.f32() * 6.0 - 3.0, rng.i32(-70..=70));
        if math::powi(x, n.abs()).is_normal() {
            let error = ulps(math::powi(x, n), f64::from(x).powf(n.into()));
            assert!(error <= n.abs().into(), "{x} to the power {n} is {error} ULP off");
        }
    }
    assert_eq!(math::powi(f32::NAN, 0), 1.0);
    assert_eq!(math::powi(-0.0, -3), f32::NEG_INFINITY);
    assert_eq!((math::f64::powi(-1.0, i32::MIN), math::f64::powi(-1.0, i32::MAX)), (1.0, -1.0));
}
