//! The maths functions meet their bounds against `f64`, with the same bits in lanes and out.

use harrow_kernels::math;

use crate::common::Sample;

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

fn assert_bounds(step: usize) {
    type Case = (&'static str, fn(f32) -> f32, fn(f64) -> f64, f64);
    let cases: [Case; 5] = [
        ("sin", math::sin, f64::sin, 2.0),
        ("cos", math::cos, f64::cos, 2.0),
        ("exp", math::exp, f64::exp, 1.0),
        ("ln", math::ln, f64::ln, 1.0),
        ("atan2(x, 1)", |y| math::atan2(y, 1.0), |y| y.atan2(1.0), 2.5),
    ];
    let turns = (1..2000).map(|quarters| (quarters as f64 * std::f64::consts::FRAC_PI_2) as f32);
    for (name, function, exact, bound) in cases {
        let inputs = (0..=u32::MAX)
            .step_by(step)
            .map(f32::from_bits)
            .chain(f32::edges())
            .chain(turns.clone());
        let errors = inputs.map(|x| (ulps(function(x), exact(x.into())), x));
        let (worst, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{name}: {worst:.3} ULP at {at:e}");
        assert!(worst <= bound, "{name} is {worst} ULP off at {at:e}");
    }
}

#[test]
fn the_bounds_hold_across_all_magnitudes() {
    assert_bounds(9973);
}

#[test]
#[ignore = "tries all 2³² inputs, which takes a quarter of an hour with --release"]
fn the_bounds_hold_for_every_input() {
    assert_bounds(1);
}

#[test]
fn atan2_meets_its_bound_in_every_quadrant() {
    let (ys, xs) = crate::common::pairs::<f32, f32>();
    let mut rng = fastrand::Rng::with_seed(2);
    let near = (0..400_000).map(|_| (rng.f32() * 6.0 - 3.0, rng.f32() * 6.0 - 3.0));
    for (y, x) in ys.into_iter().zip(xs).chain(near) {
        let error = ulps(math::atan2(y, x), (y as f64).atan2(x.into()));
        assert!(error <= 2.5, "atan2({y:e}, {x:e}) is {error} ULP off");
    }
}

#[test]
fn lanes_give_the_bits_of_plain_floats() {
    check!(f32, bool => f32, |a, _b| a.sin(), math::sin(a));
    check!(f32, bool => f32, |a, _b| a.cos(), math::cos(a));
    check!(f32, bool => f32, |a, _b| a.sin_cos().1, math::sin_cos(a).1);
    check!(f32, bool => f32, |a, _b| a.exp(), math::exp(a));
    check!(f32, bool => f32, |a, _b| a.ln(), math::ln(a));
    check!(f32, f32 => f32, |a, b| a.atan2(b), math::atan2(a, b));
}

#[test]
fn the_exact_cases_are_exact() {
    assert_eq!(math::sin_cos(0.0), (0.0, 1.0));
    assert_eq!((math::exp(0.0), math::ln(1.0)), (1.0, 0.0));
    assert_eq!(math::atan2(0.0, -1.0), std::f32::consts::PI);
    assert_eq!(math::atan2(-1.0, 0.0), -std::f32::consts::FRAC_PI_2);
}
