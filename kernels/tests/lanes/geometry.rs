//! Vector maths agrees with glam, and has the same bits at every level.
#![cfg(feature = "glam")]

use std::hint::black_box;

use glam::*;
use harrow_kernels::geometry::*;
use harrow_kernels::{Cpu, Lanes, Simd, blocks, dispatch, helper};

trait Value: Lanes {
    fn random(rng: &mut fastrand::Rng) -> Self;
    fn numbers(self) -> Vec<f64>;
}

fn floats<const N: usize>(rng: &mut fastrand::Rng) -> [f32; N] {
    std::array::from_fn(|_| rng.f32() * 4.0 - 2.0)
}

macro_rules! values {
    ($($t:ty: |$rng:ident| $random:expr, |$value:ident| $numbers:expr;)*) => {$(
        impl Value for $t {
            fn random($rng: &mut fastrand::Rng) -> Self {
                $random
            }

            fn numbers(self) -> Vec<f64> {
                let $value = self;
                $numbers.into_iter().map(f64::from).collect()
            }
        }
    )*};
}

values! {
    f32: |rng| floats::<1>(rng)[0], |v| [v];
    Vec2: |rng| floats(rng).into(), |v| v.to_array();
    Vec3: |rng| floats(rng).into(), |v| v.to_array();
    Vec4: |rng| floats(rng).into(), |v| v.to_array();
    DVec3: |rng| Vec3::random(rng).as_dvec3(), |v| v.to_array();
    IVec3: |rng| (Vec3::random(rng) * 50.0).as_ivec3(), |v| v.to_array();
    IVec2: |rng| IVec3::random(rng).truncate(), |v| v.to_array();
    DVec4: |rng| Vec4::random(rng).as_dvec4(), |v| v.to_array();
    UVec2: |rng| (Vec2::random(rng).abs() * 50.0).as_uvec2(), |v| v.to_array();
    Quat: |rng| Quat::from_vec4(Vec4::random(rng).normalize()), |v| v.to_array();
    Mat4: |rng| Mat4::from_cols_array(&floats(rng)), |v| v.to_cols_array();
    Affine2: |rng| Affine2::from_cols_array(&floats(rng)) * Affine2::from_scale(Vec2::splat(0.1)), |v| v.to_cols_array();
    Affine3: |rng| Affine3::from_scale_rotation_translation(
        Vec3::random(rng).abs() + 0.5, Quat::random(rng), Vec3::random(rng)
    ), |v| v.to_cols_array();
}

#[track_caller]
fn assert_near<A: Value, B: Value, R: Value>(
    lanes: fn(Cpu, &[A], &[B], &mut [R]),
    plain: fn(A, B) -> R,
    tolerance: f64,
) {
    let rng = &mut fastrand::Rng::with_seed(3);
    let (a, b): (Vec<A>, Vec<B>) = (0..51).map(|_| (A::random(rng), B::random(rng))).unzip();
    let want: Vec<f64> = a.iter().zip(&b).flat_map(|(a, b)| plain(*a, *b).numbers()).collect();
    let mut oracle = None;
    for cpu in crate::common::levels() {
        let mut results = vec![R::random(rng); a.len()];
        lanes(cpu, &a, &b, &mut results);
        let got: Vec<f64> = results.into_iter().flat_map(R::numbers).collect();
        for (got, want) in got.iter().zip(&want) {
            assert!(
                (got - want).abs() <= tolerance * want.abs().max(1.0),
                "{cpu:?} gave {got}, not {want}"
            );
        }
        let bits: Vec<u64> = got.into_iter().map(f64::to_bits).collect();
        assert_eq!(oracle.get_or_insert_with(|| bits.clone()), &bits, "{cpu:?}");
    }
}

macro_rules! near {
    ($tolerance:expr; $a_type:ty, $b_type:ty => $result:ty, |$a:ident, $b:ident| $both:expr) => {
        near!($tolerance; $a_type, $b_type => $result, |$a, $b| $both, $both)
    };
    ($tolerance:expr; $a_type:ty, $b_type:ty => $result:ty, |$a:ident, $b:ident| $lanes:expr, $plain:expr) => {{
        #[dispatch]
        fn run<S: Simd>(first: &[$a_type], second: &[$b_type], results: &mut [$result]) {
            blocks::<S>(results.len()).for_each(|block| {
                let ($a, $b) = (block.load(first), block.load(second));
                block.store(results, $lanes);
            });
        }
        assert_near(run, |$a, $b| $plain, $tolerance);
    }};
}

#[test]
fn vectors_of_two_and_three_give_the_values_of_glam_exactly() {
    near!(0.0; Vec3, Vec3 => Vec3, |a, b| (a + b) * (a - b) / b - -a);
    near!(0.0; Vec3, f32 => Vec3, |a, b| (a * b + 2.0 * a + Vec3::Y * b) / 3.0 + Vec3::X - b * a);
    near!(0.0; Vec3, Vec3 => f32, |a, b| a.dot(b) + a.length() + a.distance(b) + b.length_squared());
    near!(0.0; Vec3, Vec3 => Vec3, |a, b| a.cross(b).normalize().lerp(b, 0.3));
    near!(0.0; Vec3, Vec3 => Vec3, |a, b| a.min(b) + a.max(Vec3::ONE).floor() + b.abs().clamp(Vec3::ZERO, Vec3::ONE));
    near!(0.0; Vec3, f32 => Vec3, |a, b| (a * b.floor()).normalize_or_zero());
    near!(0.0; Vec2, Vec3 => Vec3, |a, b| a.extend(a.perp_dot(b.truncate())));
    near!(0.0; DVec3, DVec3 => DVec3, |a, b| a.cross(b) / a.length());
    near!(0.0; IVec3, IVec3 => IVec3, |a, b| (a * b).abs() / 3 - a.cross(b) + a.dot(b));
    near!(0.0; UVec2, UVec2 => UVec2, |a, b| a.max(b) * 2 + UVec2::X);
}

#[test]
fn quaternions_agree_with_glam() {
    near!(1e-6; Vec4, Vec3 => Vec3, |a, b| (a.normalize() * a.dot(b.extend(1.0))).truncate());
    near!(1e-6; Quat, Quat => Quat, |a, b| (a * b.conjugate()).normalize());
    near!(1e-6; Quat, Quat => Quat, |a, b| a.lerp(b, 0.25));
    near!(1e-6; Quat, Quat => f32, |a, b| a.dot(b));
    near!(1e-5; Quat, Vec3 => Vec3, |a, b| a * b + a * Vec3::X + Quat::from_rotation_y(1.0) * b);
    near!(1e-6; Vec3, f32 => Quat, |a, b| QuatLanes::from_axis_angle(a.normalize(), b), Quat::from_axis_angle(a.normalize(), b));
}

#[test]
fn matrices_and_affine_transforms_agree_with_glam() {
    near!(1e-5; Mat4, Mat4 => Vec4, |a, b| a * b * Vec4::new(1.0, 0.5, -0.25, 0.125));
    near!(1e-5; Affine3, Affine3 => Affine3, |a, b| a * b.inverse());
    near!(1e-5; Affine3, Vec3 => Vec3, |a, b| a.transform_point3(b) + a.transform_vector3(b) * a.matrix3.determinant());
    near!(1e-3; Affine2, Affine2 => Affine2, |a, b| a * b.inverse());
    near!(1e-5; Affine2, Vec2 => Vec2, |a, b| a.transform_point2(b) - a.transform_vector2(Vec2::X));
    near!(1e-5; Vec3, Quat => Affine3,
        |a, b| Affine3Lanes::from_scale_rotation_translation(a, b, -a), Affine3::from_scale_rotation_translation(a, b, -a));
    near!(1e-5; Vec2, f32 => Affine2,
        |a, b| Affine2Lanes::from_scale_angle_translation(a, b, -a), Affine2::from_scale_angle_translation(a, b, -a));
}

type Table<A, R> = fn(Cpu, &[A], &[A], &mut [Vec<R>]);

/// With no tolerance, the lanes must give glam's very bits, or NaN for NaN.
fn assert_table<A: Value, R: Value, const N: usize>(
    names: [&str; N],
    lanes: Table<A, R>,
    plain: fn(A, A) -> [R; N],
    pair: fn(&mut fastrand::Rng) -> (A, A),
    tolerance: f64,
) {
    let rng = &mut fastrand::Rng::with_seed(5);
    let (a, b): (Vec<A>, Vec<A>) = (0..203).map(|_| pair(rng)).unzip();
    let want: Vec<[R; N]> = a.iter().zip(&b).map(|(a, b)| plain(*a, *b)).collect();
    let same = <f64 as crate::common::Sample>::same;
    let mut oracle = None;
    for cpu in crate::common::levels() {
        let mut columns = vec![vec![R::random(rng); a.len()]; N];
        lanes(cpu, &a, &b, &mut columns);
        let first = oracle.get_or_insert_with(|| columns.clone());
        for (index, name) in names.iter().enumerate() {
            for row in 0..a.len() {
                let [got, first, want] =
                    [columns[index][row], first[index][row], want[row][index]].map(R::numbers);
                let agrees = (0..got.len()).all(|field| {
                    let (got, want) = (got[field], want[field]);
                    same(got, first[field]) && (same(got, want) || (got - want).abs() < tolerance)
                });
                let (a, b) = (a[row].numbers(), b[row].numbers());
                assert!(agrees, "{name} of {a:?}, {b:?} at {cpu:?}: {got:?}, not {want:?}");
            }
        }
    }
}

/// Compares many expressions with glam's, in one function for each level. In them, `of!()` is the
/// type of the results: glam's, or its lanes.
macro_rules! table {
    ($tolerance:expr, $pair:expr; $input:ty => $result:ty, |$a:ident, $b:ident| $($both:expr,)*) => {{
        const NAMES: [&str; [$(stringify!($both)),*].len()] = [$(stringify!($both)),*];

        #[helper]
        fn all<S: Simd>($a: Wide<$input, S>, $b: Wide<$input, S>) -> [Wide<$result, S>; NAMES.len()] {
            #[allow(unused_macros)]
            macro_rules! of { () => { Wide<$result, S> } }
            [$($both),*]
        }

        #[dispatch]
        fn run<S: Simd>(a: &[$input], b: &[$input], columns: &mut [Vec<$result>]) {
            for block in blocks::<S>(a.len()) {
                // Hidden, so that the optimiser makes no copy of the store for each column.
                let all = all::<S>(block.load(a), block.load(b));
                for (column, lanes) in columns.iter_mut().zip(black_box(&all[..])) {
                    block.store(column, *lanes);
                }
            }
        }

        #[allow(unused_macros)]
        macro_rules! of { () => { $result } }
        assert_table(NAMES, run, |$a: $input, $b: $input| [$($both),*], $pair, $tolerance);
    }};
}

type Wide<T, S> = <T as Lanes>::Of<S>;

fn ordinary<A: Value>(rng: &mut fastrand::Rng) -> (A, A) {
    (A::random(rng), A::random(rng))
}

/// Pairs with zeros, ties, infinities and NaN among their fields.
fn awkward<A: From<[T; N]>, T: From<f32>, const N: usize>(rng: &mut fastrand::Rng) -> (A, A) {
    let edges = [0.0, -0.0, 0.0, 1.0, -2.5, 1e-5, 1e30, f32::INFINITY, f32::NAN];
    let odds = rng.usize(..4);
    let mut field =
        |_| T::from(if rng.usize(..3) < odds { edges[rng.usize(..9)] } else { f32::random(rng) });
    (std::array::from_fn(&mut field).into(), std::array::from_fn(&mut field).into())
}

/// Lets one text choose by a mask or by a `bool`.
trait Choose: Sized {
    fn select<T>(self, yes: T, no: T) -> T;
}

impl Choose for bool {
    fn select<T>(self, yes: T, no: T) -> T {
        if self { yes } else { no }
    }
}

#[test]
fn everyday_methods_give_the_bits_of_glam_for_nan_and_zeros_too() {
    table! {
        0.0, awkward::<_, f32, 2>; Vec2 => Vec2, |a, b|
        a.min(b), a.max(b), a.clamp(b, Vec2::ONE), a.saturate(), a.signum(), a.copysign(b),
        a.ceil(), a.round(), a.trunc(), a.fract(), a.fract_gl(), a.recip(), a.sqrt(),
        a % b, a.rem_euclid(b), a.div_euclid(Vec2::splat(0.3)), a.midpoint(b),
        a.clamp_length(b.x, 1.5), a.clamp_length_max(b.x), a.clamp_length_min(0.7),
        a.move_towards(b, b.y), a.move_towards(Vec2::ZERO, 0.0), a.normalize_or(b),
        a.project_onto(b), a.reject_from(b), a.reject_from_normalized(Vec2::X), a.reflect(b),
        a.perp(), a.rotate(b), a.with_x(b.y).yx(), a.with_y(a.angle_to(b)),
        <of!()>::from_array([a.distance_squared(b), a.length_recip()]),
        a.is_finite().select(a, b), a.is_nan().select(a, b), a.is_normalized().select(a, b),
        a.abs_diff_eq(b, 1.0).select(a, b),
        a.as_ivec2().as_vec2(), a.as_dvec2().as_uvec2().as_vec2(),
    }
    table! {
        0.0, awkward::<_, f32, 3>; Vec3 => Vec3, |a, b|
        <of!()>::new(a.min_element(), a.max_element(), a.element_sum()),
        <of!()>::new(a.element_product(), a.angle_between(b), b.to_array()[2]),
        a.any_orthonormal_vector(), a.with_z(b.x).xzy(), (a.xz() - b.zy() * a.yx()).extend(1.0),
        a.as_uvec3().as_ivec3().as_vec3(),
    }
    table! {
        0.0, awkward::<_, f64, 4>; DVec4 => DVec4, |a, b|
        <of!()>::new(a.min_element(), a.max_element(), a.element_sum(), b.zw().y),
        a.xyz().extend(b.xz().y), a.with_w(b.x).as_vec4().as_dvec4(),
    }
    // With NEON, glam adds in another order.
    table! {
        if cfg!(target_arch = "x86_64") { 0.0 } else { 1e-5 }, ordinary; Quat => Vec3, |a, b|
        a * b.xyz(), a.inverse().mul_vec3(Vec3::new(1.0, 2.0, 3.0)),
        <of!()>::splat(b.to_array()[3]),
    }
}

#[test]
fn integer_vectors_give_the_values_of_glam() {
    table! {
        0.0, ordinary; IVec2 => IVec2, |a, b|
        (a / 30).signum(), a.perp().rotate(b), a.rem_euclid(b * 2 + 1), a.div_euclid(b * 2 + 1),
        a % 7, <of!()>::new(a.distance_squared(b), a.min_element()),
        a.as_uvec2().with_x(a.manhattan_distance(b)).as_ivec2(),
        b.as_uvec2().with_y(a.as_uvec2().chebyshev_distance(b.as_uvec2())).as_ivec2(),
    }
}

#[test]
fn methods_with_sines_and_powers_agree_with_glam() {
    table! {
        1e-5, ordinary; Vec2 => Vec2, |a, b|
        <of!()>::from_angle(a.x), a.with_x(b.to_angle()), a.rotate_towards(b, b.x),
        a.sin(), a.cos(), a.exp(), a.exp2(), a.ln(), a.log2(), a.powf(b.x.abs()),
        a.as_dvec2().with_x(a.as_dvec2().angle_to(b.as_dvec2())).as_vec2(),
    }
    table! {
        1e-5, ordinary; Vec3 => Vec3, |a, b|
        a.rotate_x(b.x), a.rotate_y(b.x), a.rotate_z(0.5), a.with_x(a.angle_to(b, Vec3::Y)),
    }
}

#[test]
fn quaternions_are_made_and_blended_as_in_glam() {
    /// Equal and opposite pairs, and the identity, take branches of their own.
    fn pair(rng: &mut fastrand::Rng) -> (Quat, Quat) {
        let a = Quat::random(rng);
        (a, [a, -a, Quat::IDENTITY, Quat::random(rng)][rng.usize(..6).min(3)])
    }
    table! {
        1e-5, pair; Quat => Quat, |a, b|
        <of!()>::from_rotation_x(a.x), <of!()>::from_rotation_y(a.y), <of!()>::from_rotation_z(2.0),
        <of!()>::from_scaled_axis(b.xyz()), a.slerp(b, 0.3), -a.mul_quat(b),
        <of!()>::from_rotation_arc(a.xyz().normalize(), b.xyz().normalize_or(Vec3::X)),
        <of!()>::from_xyzw(a.length(), a.length_recip(), a.angle_between(Quat::IDENTITY), 1.0),
        { let mut turned = <of!()>::from_array(a.to_array()); turned *= b; turned },
        (a.is_finite() & a.is_normalized() & !a.is_nan()).select(a, b),
    }
}
