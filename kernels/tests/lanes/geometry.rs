//! Vector maths agrees with glam, and has the same bits at every level.
#![cfg(feature = "glam")]

use glam::*;
use harrow_kernels::geometry::*;
use harrow_kernels::{Cpu, Lanes, Simd, blocks, dispatch};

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
