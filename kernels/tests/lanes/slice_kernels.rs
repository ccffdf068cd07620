//! The stock kernels and the reductions, at every length around a register's.

use harrow_kernels::{Cpu, Max, Min, Simd, Sum, blocks, dispatch, slices};

use crate::common::{Sample, levels};

fn each_case(check: impl Fn(Cpu, &dyn Fn() -> Vec<f32>)) {
    for cpu in levels() {
        for len in (0..35).chain([100, 1001]) {
            let rng = std::cell::RefCell::new(fastrand::Rng::with_seed(len));
            check(cpu, &|| (0..len).map(|_| rng.borrow_mut().f32() * 8.0 - 4.0).collect());
        }
    }
}

#[test]
fn add_scaled_equals_the_plain_loop() {
    each_case(|cpu, values| {
        let (mut target, source) = (values(), values());
        let want: Vec<f32> = target.iter().zip(&source).map(|(a, b)| a + b * 0.3).collect();
        slices::add_scaled(cpu, &mut target, &source, 0.3);
        assert_eq!(target, want);
    });
}

#[test]
#[should_panic(expected = "differ in length")]
fn slices_of_different_lengths_are_refused() {
    slices::add_scaled(Cpu::detect().unwrap(), &mut [0.0; 3], &[0.0; 4], 1.0);
}

fn sixteen_way_sum(values: &[f32]) -> f32 {
    let mut partials = [0.0; 16];
    values.iter().enumerate().for_each(|(row, value)| partials[row % 16] += value);
    for width in [8, 4, 2, 1] {
        (0..width).for_each(|row| partials[row] += partials[row + width]);
    }
    partials[0]
}

#[test]
fn a_sum_has_sixteen_accumulators_at_every_level() {
    each_case(|cpu, values| {
        let values = values();
        assert!(slices::sum(cpu, &values).same(sixteen_way_sum(&values)));
    });
}

#[test]
fn bounds_ignore_padding_and_nan() {
    each_case(|cpu, values| {
        let mut values: Vec<f32> = values().iter().map(|value| value + 10.0).collect();
        values.iter_mut().step_by(5).for_each(|value| *value = f32::NAN);
        let numbers = values.iter().copied().filter(|value| !value.is_nan());
        assert_eq!(
            slices::bounds(cpu, &values),
            numbers.clone().reduce(f32::min).zip(numbers.reduce(f32::max))
        );
    });
}

#[test]
fn spheres_in_frustum_equals_the_plain_test() {
    let planes = [
        [0.6, 0.0, 0.8, 2.0],
        [-0.6, 0.0, 0.8, 2.0],
        [0.0, 0.6, 0.8, 2.0],
        [0.0, -0.6, 0.8, 2.0],
        [0.0, 0.0, 1.0, 1.0],
        [0.0, 0.0, -1.0, 3.0],
    ];
    each_case(|cpu, values| {
        let [x, y, z, radii] = [values(), values(), values(), values()];
        let inside = |i: usize| {
            planes.iter().all(|[a, b, c, d]| a * x[i] + b * y[i] + c * z[i] + d >= -radii[i])
        };
        let want: Vec<bool> = (0..x.len()).map(inside).collect();
        let mut visible: Vec<bool> = want.iter().map(|flag| !flag).collect();
        slices::spheres_in_frustum(cpu, [&x, &y, &z], &radii, &planes, &mut visible);
        assert_eq!(visible, want);
    });
}

#[test]
fn reductions_leave_out_padding_and_masked_lanes() {
    #[dispatch]
    fn reduce<S: Simd>(values: &[f32]) -> (f32, u64, f64, i32) {
        let mut totals = (Sum::new(), Sum::new(), Min::new(), Max::new());
        for block in blocks::<S>(values.len()) {
            let x = block.load(values);
            totals.0.at(block).add(x + 1.0);
            totals.1.at(block).add_where(x.le(0.0), 1);
            totals.2.at(block).add(x.abs().to_f64());
            totals.3.at(block).add_where(x.lt(1.0), x.to_i32() - 9);
        }
        (totals.0.value(), totals.1.value(), totals.2.value(), totals.3.value())
    }
    each_case(|cpu, values| {
        let values = values();
        let want = (
            sixteen_way_sum(&values.iter().map(|x| x + 1.0).collect::<Vec<_>>()),
            values.iter().filter(|x| **x <= 0.0).count() as u64,
            values.iter().fold(f64::INFINITY, |least, x| least.min(x.abs().into())),
            values
                .iter()
                .filter(|x| **x < 1.0)
                .fold(i32::MIN, |greatest, x| greatest.max(*x as i32 - 9)),
        );
        assert_eq!(reduce(cpu, &values), want);
    });
}
