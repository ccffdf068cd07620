//! The functions whose method is the same for `f32` and `f64`, with a table of coefficients for each.

macro_rules! either_width {
    ($module:ident: $lanes:ident $elem:ident, $own:ident,
     quarter_turn_rest: $rest:expr, atan: $atan:expr, asin: $asin:expr, tanh: $tanh:expr,) => {
        pub(super) mod $module {
            use std::$elem::consts::FRAC_PI_2;

            use crate::math::series::polynomial;
            use crate::math::$own::{exp, positive_power};
            use crate::{I32, Mask, Simd, for_each_level, $lanes};

            /// `quarters × π/2 + angle`, with the bits of π/2 that `FRAC_PI_2` lacks.
            #[inline(always)]
            fn turned<S: Simd>(quarters: $lanes<S>, angle: $lanes<S>) -> $lanes<S> {
                quarters * FRAC_PI_2 + (quarters * $rest + angle)
            }

            /// Folds the point into the first octant.
            #[for_each_level]
            pub(in crate::math) fn atan2<S: Simd>(y: $lanes<S>, x: $lanes<S>) -> $lanes<S> {
                let zero = $lanes::splat(0.0);
                let steep = y.abs().gt(x.abs());
                let [short, long] = steep.select([x.abs(), y.abs()], [y.abs(), x.abs()]);
                // Two zeros lie on the axis, and two infinities on the diagonal.
                let slope = short.eq(long).select(long.eq(0.0).select(zero, 1.0), short / long);
                let square = slope * slope;
                let octant = slope + slope * square * polynomial(square, $atan);

                let behind = $lanes::splat(1.0).flip_sign(x).lt(0.0);
                let quarters = steep.select(1.0, behind.select(2.0, zero));
                turned(quarters, (steep ^ behind).select(-octant, octant)).flip_sign(y)
            }

            /// `asin(|x|)` up to a half. Beyond it, where that grows too steep, `acos(|x|)`.
            #[inline(always)]
            fn nearer_arc<S: Simd>(x: $lanes<S>) -> $lanes<S> {
                let steep = x.abs().gt(0.5);
                let square = steep.select(x.abs() * -0.5 + 0.5, x * x);
                let side = steep.select(square.sqrt() * 2.0, x.abs());
                side + side * square * polynomial(square, $asin)
            }

            #[for_each_level]
            pub(in crate::math) fn asin<S: Simd>(x: $lanes<S>) -> $lanes<S> {
                let arc = nearer_arc(x);
                x.abs().gt(0.5).select(-arc + FRAC_PI_2 + $rest, arc).flip_sign(x)
            }

            #[for_each_level]
            pub(in crate::math) fn acos<S: Simd>(x: $lanes<S>) -> $lanes<S> {
                let arc = nearer_arc(x).flip_sign(x);
                let steep = x.abs().gt(0.5);
                let quarters = steep.select(x.lt(0.0).select(2.0, $lanes::splat(0.0)), 1.0);
                turned(quarters, steep.select(arc, -arc))
            }

            #[for_each_level]
            pub(in crate::math) fn tanh<S: Simd>(x: $lanes<S>) -> $lanes<S> {
                let size = x.abs();
                let square = x * x;
                let near = size + size * square * polynomial(square, $tanh);
                let far = $lanes::splat(-2.0) / (exp(size + size) + 1.0) + 1.0;
                size.lt(0.625).select(near, far).flip_sign(x)
            }

            #[for_each_level]
            pub(in crate::math) fn powf<S: Simd>(x: $lanes<S>, n: $lanes<S>) -> $lanes<S> {
                let size = x.abs();
                let power = positive_power(size, n);
                if (!(x.gt(0.0) & x.is_finite() & n.is_finite())).bits() == 0 {
                    return power;
                }
                let limit = (x.eq(0.0) ^ n.lt(0.0)).select($lanes::splat(0.0), $elem::INFINITY);
                let power = (x.eq(0.0) | x.is_infinite()).select(limit, power);
                let whole = n.trunc().eq(n);
                let odd = whole & (n * 0.5).trunc().ne(n * 0.5);
                let undefined = (x.lt(0.0) & x.is_finite() & !whole) | x.is_nan() | n.is_nan();
                let one = n.eq(0.0) | x.eq(1.0) | (size.eq(1.0) & n.is_infinite());
                one.select(1.0, undefined.select($elem::NAN, odd.select(power.flip_sign(x), power)))
            }

            /// `mask.select(yes, no)`, in a form that the optimiser drops if the mask is constant.
            #[inline(always)]
            fn choose<S: Simd>(mask: Mask<S>, yes: $lanes<S>, no: $lanes<S>) -> $lanes<S> {
                match (mask.bits(), (!mask).bits()) {
                    (0, _) => no,
                    (_, 0) => yes,
                    _ => mask.select(yes, no),
                }
            }

            /// Inline, and with two steps before the loop, so that a constant `n` leaves only products.
            #[inline(always)]
            pub(in crate::math) fn powi<S: Simd>(x: $lanes<S>, n: I32<S>) -> $lanes<S> {
                let bits = ((n ^ (n >> 31)) - (n >> 31)).to_u32();
                let mut square = x * x;
                let mut power = choose((bits & 1).eq(0), $lanes::splat(1.0), x);
                power = choose((bits & 2).eq(0), power, power * square);
                let mut left = bits >> 2;
                while left.ne(0).bits() != 0 {
                    square *= square;
                    power = choose((left & 1).eq(0), power, power * square);
                    left >>= 1;
                }
                choose(n.lt(0), power.recip(), power)
            }
        }
    };
}

// Each table is `(f(t) / t - 1) / t²` in powers of t², for t up to 1, 0.5 and 0.625.
either_width! {
    narrow: F32 f32, single,
    quarter_turn_rest: -4.371_139e-8,
    atan: [
        -0.333_333, 0.199_985_3, -0.142_640_14, 0.109_508_61, -0.083_992_08, 0.057_878_87,
        -0.031_093_534, 0.010_866_271, -0.001_782_144_2,
    ],
    asin: [
        0.166_667_52, 0.074_953_34, 0.045_464_55, 0.024_211_599, 0.042_108_715,
    ],
    tanh: [
        -0.333_332_8, 0.133_314_12, -0.053_737_402, 0.020_632_116, -0.005_697_722_5,
    ],
}

either_width! {
    wide: F64 f64, double,
    quarter_turn_rest: 6.123_233_995_736_766e-17,
    atan: [
        -0.333_333_333_333_330_2, 0.199_999_999_999_442_68, -0.142_857_142_821_816_75,
        0.111_111_109_959_088_32, -0.090_909_068_126_656_42, 0.076_922_776_778_191_65,
        -0.066_663_868_065_599_87, 0.058_804_272_191_223_445, -0.052_530_783_065_543_436,
        0.047_208_494_315_127_504, -0.042_153_678_499_111_21, 0.036_565_143_535_169_68,
        -0.029_783_352_065_939_11, 0.021_838_074_673_802_617, -0.013_763_346_705_652_345,
        0.007_099_985_521_128_468, -0.002_835_519_099_020_709_5, 8.139_647_179_578_47e-4,
        -1.484_183_162_562_402_6e-4, 1.285_180_524_239_733_4e-5,
    ],
    asin: [
        0.166_666_666_666_654_33, 0.075_000_000_003_288_3, 0.044_642_856_836_047_275,
        0.030_381_958_797_878_136, 0.022_371_766_438_304_318, 0.017_359_576_505_477_373,
        0.013_886_506_972_986_382, 0.012_160_885_731_621_687, 0.006_563_739_590_418_124,
        0.019_431_318_391_744_11, -0.016_073_837_903_834_81, 0.031_810_453_403_294_824,
    ],
    tanh: [
        -0.333_333_333_333_328_2, 0.133_333_333_332_584_04, -0.053_968_253_929_823_84,
        0.021_869_487_547_273_025, -0.008_863_220_666_350_846, 0.003_591_986_720_264_145,
        -0.001_454_947_348_637_798, 5.862_816_538_498_351e-4, -2.284_985_325_445_808_8e-4,
        7.707_437_622_915_607e-5, -1.604_031_787_433_113_5e-5,
    ],
}
