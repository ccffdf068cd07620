//! Values of every shape survive the trip into lanes and back, and `Active` keeps padding out.

use std::fmt::Debug;

use harrow_kernels::{Active, Cpu, F32, Lanes, Simd, U32, blocks, dispatch, helper};

use crate::common::levels;

/// `out[i] = if i is odd { a[i] } else { b[i] }`, which a wrong transpose can't get right.
#[dispatch]
fn zip<S: Simd, T: Lanes>(odd: &[bool], a: &[T], b: &[T], out: &mut [T]) {
    for block in blocks::<S>(odd.len()) {
        block.store(out, block.load(odd).select(block.load(a), block.load(b)));
    }
}

#[dispatch]
fn reverse<S: Simd, T: Lanes>(indices: &[u32], table: &[T], out: &mut [T]) {
    for block in blocks::<S>(indices.len()) {
        block.store(out, block.active().gather(table, block.load(indices)));
    }
}

#[dispatch]
fn fill<S: Simd, T: Lanes>(value: T, out: &mut [T]) {
    for block in blocks::<S>(out.len()) {
        block.store(out, value.to_lanes::<S>());
    }
}

fn survives<T: Lanes + PartialEq + Debug>(make: impl Fn(u32) -> T) {
    for cpu in levels() {
        for len in [0, 1, 3, 4, 5, 15, 16, 17, 37] {
            let a: Vec<T> = (0..len).map(&make).collect();
            let b: Vec<T> = (50..50 + len).map(&make).collect();
            let odd: Vec<bool> = (0..len).map(|i| i % 2 == 1).collect();
            let mut out = vec![make(99); len as usize + 1];
            zip(cpu, &odd, &a, &b, &mut out);
            let want =
                (0..len).map(|i| make(if i % 2 == 1 { i } else { 50 + i })).chain([make(99)]);
            assert_eq!(out, want.collect::<Vec<_>>(), "{cpu:?}");

            out.pop();
            reverse(cpu, &(0..len).rev().collect::<Vec<_>>(), &a, &mut out);
            assert!(out.iter().eq(a.iter().rev()), "{cpu:?}");

            fill(cpu, make(7), &mut out);
            assert_eq!(out, vec![make(7); len as usize], "{cpu:?}");
        }
    }
}

fn words<const N: usize>(row: u32) -> [f32; N] {
    std::array::from_fn(|word| row as f32 * 100.0 + word as f32)
}

#[test]
fn rows_of_any_number_of_words_survive() {
    survives(words::<1>);
    survives(words::<2>);
    survives(words::<3>);
    survives(words::<4>);
    survives(words::<5>);
    survives(words::<7>);
    survives(words::<8>);
    survives(words::<13>);
}

#[derive(Lanes, Clone, Copy, PartialEq, Debug)]
struct Inner(i16, [u8; 3]);

#[derive(Lanes, Clone, Copy, PartialEq, Debug)]
struct Mixed {
    speed: f32,
    flag: bool,
    time: f64,
    inner: Inner,
    id: u64,
}

#[derive(Lanes, Clone, Copy, PartialEq, Debug)]
#[repr(C, packed)]
struct Packed(u8, f64, i32);

#[derive(Lanes, Clone, Copy, PartialEq, Debug)]
#[repr(align(64))]
struct Aligned(f32);

#[derive(Lanes, Clone, Copy, PartialEq, Debug)]
struct Generic<T, const N: usize> {
    values: [T; N],
    tag: i32,
}

#[test]
fn structs_of_any_layout_survive() {
    survives(|i| Mixed {
        speed: i as f32,
        flag: i % 3 == 0,
        time: -(i as f64),
        inner: Inner(-(i as i16), [i as u8, 200, 255 - i as u8]),
        id: u64::MAX - i as u64,
    });
    survives(|i| Packed(i as u8, i as f64 + 0.5, -(i as i32)));
    survives(|i| Aligned(i as f32));
    survives(|i| Generic { values: [i, i + 1], tag: -1 });
    survives(|i| Generic { values: [i as f64; 0], tag: i as i32 });
}

#[test]
fn packed_rows_at_odd_addresses_survive() {
    #[derive(Lanes, Clone, Copy)]
    #[repr(C, packed)]
    struct Words<const N: usize>([f32; N]);
    #[repr(C, align(4))]
    struct Odd<T>(u8, [T; 19]);

    fn check<const N: usize>() {
        let rows = |first| Odd(0, std::array::from_fn(|row| Words(words::<N>(first + row as u32))));
        for cpu in levels() {
            let (source, mut out) = (rows(0), rows(50));
            zip(cpu, &[true; 19], &source.1, &source.1, &mut out.1);
            assert_eq!(out.1.map(|row| row.0), source.1.map(|row| row.0));
        }
    }
    check::<1>();
    check::<2>();
    check::<3>();
    check::<4>();
}

#[dispatch]
fn middle<S: Simd, const N: usize>(rows: &mut [[f32; N]], out: &mut [f32]) {
    for block in blocks::<S>(out.len()) {
        let mut lanes = block.load(rows);
        block.store(out, lanes[N / 2]);
        lanes[N - 1] = lanes[0];
        block.store(rows, lanes);
    }
}

#[test]
fn each_field_lands_in_its_own_lanes() {
    fn check<const N: usize>() {
        for cpu in levels() {
            let mut rows: Vec<_> = (0..35).map(words::<N>).collect();
            let mut out = vec![0.0; 35];
            middle(cpu, &mut rows, &mut out);
            for i in 0..35 {
                let mut want = words::<N>(i as u32);
                assert_eq!(out[i], want[N / 2]);
                want[N - 1] = want[0];
                assert_eq!(rows[i], want);
            }
        }
    }
    check::<2>();
    check::<3>();
    check::<4>();
    check::<6>();
    check::<9>();
}

#[cfg(feature = "glam")]
#[test]
fn glam_types_survive() {
    use glam::*;
    survives(|i| Vec2::from_array(words(i)));
    survives(|i| Vec3::from_array(words(i)));
    survives(|i| Vec3A::from_array(words(i)));
    survives(|i| Vec4::from_array(words(i)));
    survives(|i| Quat::from_array(words(i)));
    survives(|i| Vec3::from_array(words(i)).as_dvec3());
    survives(|i| Vec2::from_array(words(i)).as_ivec2());
    survives(|i| Vec4::from_array(words(i)).as_uvec4());
    survives(|i| Mat2::from_cols_array(&words(i)));
    survives(|i| Mat3::from_cols_array(&words(i)));
    survives(|i| Mat3A::from_cols_array(&words(i)));
    survives(|i| Mat4::from_cols_array(&words(i)));
    survives(|i| Affine2::from_cols_array(&words(i)));
    survives(|i| Affine3::from_cols_array(&words(i)));
    survives(|i| Affine3A::from_cols_array(&words(i)));
}

#[cfg(all(feature = "glam", target_arch = "x86_64"))]
#[test]
fn a_store_keeps_the_bytes_that_are_no_field() {
    use std::arch::x86_64::__m128;

    use glam::{Vec3A, Vec4};
    for cpu in levels() {
        let mut out = [Vec3A::from(__m128::from(Vec4::splat(9.0))); 19];
        fill(cpu, Vec3A::ONE, &mut out);
        assert_eq!(out.map(|v| Vec4::from(__m128::from(v))), [Vec4::new(1.0, 1.0, 1.0, 9.0); 19]);
    }
}

#[test]
fn a_plain_value_can_stand_on_either_side_of_a_select_and_references_have_operators() {
    #[dispatch]
    fn run<S: Simd>(flags: &[bool], out: &mut [Aligned]) {
        for block in blocks::<S>(flags.len()) {
            let flag = block.load(flags).select(false, true);
            let both = flag.select(Aligned(1.0), Aligned(2.0));
            let (x, y) = (&flag.select(both, Aligned(4.0)).0, &flag.select(Aligned(8.0), both).0);
            let mut sum = x * 10.0 + 100.0 * y + x * y + both.0 * x;
            sum += x;
            block.store(out, AlignedLanes(sum));
        }
    }
    for cpu in levels() {
        let mut out = [Aligned(0.0); 2];
        run(cpu, &[false, true], &mut out);
        assert_eq!(out, [Aligned(820.0), Aligned(260.0)]);
    }
}

#[cfg(feature = "half")]
#[test]
fn half_floats_convert_as_the_half_crate_does() {
    use crate::common::Sample;
    use half::f16;

    #[dispatch]
    fn convert<S: Simd>(halves: &[f16], widened: &mut [f32], floats: &[f32], narrowed: &mut [f16]) {
        for block in blocks::<S>(halves.len()) {
            block.store(widened, block.load(halves));
        }
        for block in blocks::<S>(floats.len()) {
            block.store(narrowed, block.load(floats));
        }
    }

    let halves: Vec<f16> = (0..=u16::MAX).map(f16::from_bits).collect();
    let ties =
        halves.windows(2).map(|pair| (pair[0].to_f32() + pair[1].to_f32()) / 2.0).chain([65520.0]);
    let mut floats: Vec<f32> = ties.flat_map(|tie| [tie.next_down(), tie, tie.next_up()]).collect();
    floats.extend(crate::common::pairs::<f32, bool>().0);
    for cpu in levels() {
        let (mut widened, mut narrowed) = (vec![0.0; halves.len()], vec![f16::ZERO; floats.len()]);
        convert(cpu, &halves, &mut widened, &floats, &mut narrowed);
        for (half, got) in halves.iter().zip(widened) {
            assert!(got.same(half.to_f32_const()), "{cpu:?}: {half} gave {got}");
        }
        for (float, got) in floats.iter().zip(narrowed) {
            assert!(
                got.to_f32().same(f16::from_f32_const(*float).to_f32()),
                "{cpu:?}: {float} gave {got}"
            );
        }
    }
}

#[test]
#[cfg_attr(panic = "abort", ignore = "this target can't catch a panic")]
fn a_gather_past_the_table_panics_with_the_index() {
    for cpu in levels() {
        for (table, index) in [(&[1.0_f32, 2.0][..], 2), (&[1.0], u32::MAX), (&[], 0)] {
            let panic =
                std::panic::catch_unwind(|| reverse(cpu, &[index], table, &mut [0.0])).unwrap_err();
            assert!(
                panic.downcast_ref::<String>().unwrap().ends_with(&format!("index is {index}"))
            );
        }
    }
}

#[test]
fn a_gather_ignores_padding_and_lanes_that_are_left_out() {
    #[dispatch]
    fn look_up<S: Simd>(ids: &mut [u32], table: &[u32]) {
        for block in blocks::<S>(ids.len()) {
            let id = block.load(ids);
            block.store(ids, block.active().only(id.ne(99)).gather(table, id - 1));
        }
    }
    for cpu in levels() {
        let mut ids = [2, 99, 1];
        look_up(cpu, &mut ids, &[10, 20]);
        assert_eq!(ids, [20, 0, 10]);
        let mut ids = [99];
        look_up(cpu, &mut ids, &[]);
        assert_eq!(ids, [0]);
    }
}

#[test]
fn map_calls_the_function_once_for_each_active_lane_in_order() {
    #[dispatch]
    fn apply<S: Simd>(values: &mut [f32]) -> Vec<f32> {
        let mut seen = Vec::new();
        for block in blocks::<S>(values.len()) {
            let x = block.load(values);
            let power = block.active().only(x.ne(4.0)).map([x, F32::splat(2.0)], |[x, power]| {
                seen.push(x);
                x.powi(power as i32)
            });
            block.store(values, power);
        }
        seen
    }
    for cpu in levels() {
        let mut values = [1.0, 2.0, 3.0, 4.0, 5.0];
        assert_eq!(apply(cpu, &mut values), [1.0, 2.0, 3.0, 5.0]);
        assert_eq!(values, [1.0, 4.0, 9.0, 0.0, 25.0]);
    }
}

#[helper]
fn collatz_steps<S: Simd>(mut n: U32<S>, active: Active<S>) -> U32<S> {
    let mut steps = U32::splat(0);
    // Padding holds 0, which never reaches 1.
    while !active.all(n.eq(1)) {
        let next = |n: U32<S>| (n & 1).eq(0).select(n >> 1, n * 3 + 1);
        [n, steps] = n.eq(1).select([n, steps], [next(n), steps + 1]);
    }
    steps
}

#[test]
fn a_masked_loop_ends_although_padding_never_would() {
    #[dispatch]
    fn run<S: Simd>(values: &mut [u32]) {
        for block in blocks::<S>(values.len()) {
            block.store(values, collatz_steps(block.load(values), block.active()));
        }
    }
    for cpu in levels() {
        let mut values = [1, 2, 3, 27, 6];
        run(cpu, &mut values);
        assert_eq!(values, [0, 1, 7, 111, 8]);
    }
}

#[helper]
fn thousand<L>() -> U32<L>
where
    L: Simd,
{
    U32::splat(1000)
}

impl<S: Simd> InnerLanes<S> {
    #[helper]
    fn new(inner: Inner) -> Self {
        inner.into()
    }

    #[helper]
    fn total(&self, extra: impl Into<U32<S>>) -> U32<S> {
        self.1.iter().fold(extra.into(), |sum, part| sum + part.to_u32())
    }
}

#[test]
fn a_method_can_be_a_helper() {
    #[dispatch]
    fn run<S: Simd>(inner: Inner) -> u32 {
        let mut out = [0];
        blocks::<S>(1)
            .for_each(|block| block.store(&mut out, InnerLanes::new(inner).total(thousand())));
        out[0]
    }
    for cpu in levels() {
        assert_eq!(run(cpu, Inner(0, [200, 100, 3])), 1303);
    }
}

#[test]
#[should_panic(expected = "out of range")]
fn a_block_refuses_a_slice_that_is_too_short() {
    zip(Cpu::detect().unwrap(), &[true; 20], &[1_u8; 20], &[2; 20], &mut [0; 19]);
}
