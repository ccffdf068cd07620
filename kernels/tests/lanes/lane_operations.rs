//! Every lane operation, at every level, against its contract written in plain Rust. The scalar
//! level is one of them, so each level also equals the oracle.
#![allow(clippy::unnecessary_cast)]

use harrow_kernels::{F32, F64, Mask, U64};

/// `if`, kept from becoming an instruction that treats a signalling NaN in its own way.
fn pick<T>(flag: bool, yes: T, no: T) -> T {
    if std::hint::black_box(flag) { yes } else { no }
}

fn is_nan(value: impl PartialOrd) -> bool {
    value.partial_cmp(&value).is_none()
}

macro_rules! numbers {
    ($t:ident) => {
        #[test]
        fn comparisons_and_choices_match_plain_rust() {
            check!($t, $t => bool, |a, b| a.eq(b), a == b);
            check!($t, $t => bool, |a, b| a.ne(b), a != b);
            check!($t, $t => bool, |a, b| a.lt(b), a < b);
            check!($t, $t => bool, |a, b| a.le(b), a <= b);
            check!($t, $t => bool, |a, b| a.gt(b), a > b);
            check!($t, $t => bool, |a, b| a.ge(b), a >= b);
            check!($t, $t => $t, |a, b| a.min(b), pick(a < b || is_nan(b), a, b));
            check!($t, $t => $t, |a, b| a.max(b), pick(a > b || is_nan(b), a, b));
            // An optimiser treats a constant differently.
            check!($t, bool => $t, |a, _b| a.min(2 as $t), pick(a < 2 as $t, a, 2 as $t));
            check!($t, bool => $t, |a, _b| a.max(2 as $t), pick(a > 2 as $t, a, 2 as $t));
            check!($t, bool => $t, |a, _b| a.ge(2 as $t).select(a, 2 as $t), pick(a >= 2 as $t, a, 2 as $t));
            check!($t, $t => $t, |a, b| a.clamp(2 as $t, b), {
                let raised = pick(a < 2 as $t, 2 as $t, a);
                pick(raised > b, b, raised)
            });
            check!($t, bool => $t, |a, b| b.select(a, 7 as $t), if b { a } else { 7 as $t });
        }

        #[test]
        fn conversions_match_as() {
            conversions!($t);
        }
    };
}

macro_rules! conversions {
    (f32) => { conversions!(f32: to_f64 f64, to_i32 i32, to_u32 u32, to_i64 i64, to_u64 u64) };
    (f64) => { conversions!(f64: to_f32 f32, to_i32 i32, to_u32 u32, to_i64 i64, to_u64 u64) };
    (i32) => { conversions!(i32: to_f32 f32, to_f64 f64, to_u32 u32, to_i64 i64, to_u64 u64) };
    (u32) => { conversions!(u32: to_f32 f32, to_f64 f64, to_i32 i32, to_i64 i64, to_u64 u64) };
    (i64) => { conversions!(i64: to_f32 f32, to_f64 f64, to_i32 i32, to_u32 u32, to_u64 u64) };
    (u64) => { conversions!(u64: to_f32 f32, to_f64 f64, to_i32 i32, to_u32 u32, to_i64 i64) };

    ($from:ident: $($method:ident $to:ident),*) => {{
        $(check!($from, bool => $to, |a, _b| a.$method(), a as $to);)*
    }};
}

macro_rules! floats {
    ($module:ident, $t:ident, $lanes:ident, $bits:ident, $nan:literal) => {
        mod $module {
            use super::*;

            numbers!($t);

            #[test]
            fn arithmetic_is_ieee_and_unfused() {
                check!($t, $t => $t, |a, b| a + b);
                check!($t, $t => $t, |a, b| a - b);
                check!($t, $t => $t, |a, b| a * b);
                check!($t, $t => $t, |a, b| a / b);
                check!($t, $t => $t, |a, b| a * b + a);
                check!($t, $t => $t, |a, b| (3.0 - a) / (b * 0.1));
                check!($t, bool => $t, |a, _b| a.sqrt());
                check!($t, bool => $t, |a, _b| a.recip());
            }

            #[test]
            fn roundings_keep_the_sign() {
                check!($t, bool => $t, |a, _b| a.floor());
                check!($t, bool => $t, |a, _b| a.ceil());
                check!($t, bool => $t, |a, _b| a.trunc());
                check!($t, bool => $t, |a, _b| a.round());
                check!($t, bool => $t, |a, _b| a.round_ties_even());
                check!($t, bool => $t, |a, _b| a.fract());
            }

            #[test]
            fn signs_and_bits_never_reveal_which_nan() {
                check!($t, bool => $t, |a, _b| -a);
                check!($t, bool => $t, |a, _b| a.abs());
                check!($t, $t => $t, |a, b| a.copysign(b), if b.is_nan() { a.abs() } else { a.copysign(b) });
                check!($t, bool => bool, |a, _b| a.is_nan());
                check!($t, bool => bool, |a, _b| a.is_finite());
                check!($t, bool => $bits, |a, _b| a.to_bits(), if a.is_nan() { $nan } else { a.to_bits() });
                check!($bits, bool => $t, |a, _b| $lanes::from_bits(a), $t::from_bits(a));
            }
        }
    };
}

floats!(f32_lanes, f32, F32, u32, 0x7fc0_0000);
floats!(f64_lanes, f64, F64, u64, 0x7ff8_0000_0000_0000);

macro_rules! ints {
    ($module:ident, $t:ident, $wide:ident) => {
        mod $module {
            use super::*;

            numbers!($t);

            #[test]
            fn arithmetic_wraps_and_never_panics() {
                check!($t, $t => $t, |a, b| a + b, a.wrapping_add(b));
                check!($t, $t => $t, |a, b| a - b, a.wrapping_sub(b));
                check!($t, $t => $t, |a, b| a * b, a.wrapping_mul(b));
                check!($t, $t => $t, |a, b| a / b, if b == 0 { 0 } else { a.wrapping_div(b) });
                check!($t, $t => $t, |a, b| a % b, if b == 0 { a } else { a.wrapping_rem(b) });
                check!($t, $t => $t, |a, b| a.mul_high(b), ((a as $wide * b as $wide) >> $t::BITS) as $t);
            }

            #[test]
            fn saturating_operations_stop_at_the_extremes() {
                check!($t, $t => $t, |a, b| a.saturating_add(b));
                check!($t, $t => $t, |a, b| a.saturating_sub(b));
                check!($t, $t => $t, |a, b| a.saturating_mul(b));
            }

            #[test]
            fn bit_operations_match_plain_rust() {
                check!($t, $t => $t, |a, b| a & b);
                check!($t, $t => $t, |a, b| a | b);
                check!($t, $t => $t, |a, b| a ^ !b);
                check!($t, bool => u32, |a, _b| a.count_ones());
                check!($t, bool => u32, |a, _b| a.leading_zeros());
                check!($t, bool => u32, |a, _b| a.trailing_zeros());
            }

            #[test]
            fn shift_counts_wrap_at_the_width() {
                check!($t, $t => $t, |a, b| a << b, a.wrapping_shl(b as u32));
                check!($t, $t => $t, |a, b| a >> b, a.wrapping_shr(b as u32));
                static COUNT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
                fn count() -> u32 {
                    COUNT.load(std::sync::atomic::Ordering::Relaxed)
                }
                for next in [0, 1, 13, 31, 32, 33, 63, 64, u32::MAX] {
                    COUNT.store(next, std::sync::atomic::Ordering::Relaxed);
                    check!($t, bool => $t, |a, _b| a << count(), a.wrapping_shl(count()));
                    check!($t, bool => $t, |a, _b| a >> count(), a.wrapping_shr(count()));
                    check!($t, bool => $t, |a, _b| a.rotate_left(count()));
                    check!($t, bool => $t, |a, _b| a.rotate_right(count()));
                }
            }
        }
    };
}

ints!(i32_lanes, i32, i128);
ints!(u32_lanes, u32, u128);
ints!(i64_lanes, i64, i128);
ints!(u64_lanes, u64, u128);

#[test]
fn negating_the_least_integer_wraps() {
    check!(i32, bool => i32, |a, _b| -a, a.wrapping_neg());
    check!(i64, bool => i64, |a, _b| -a, a.wrapping_neg());
    check!(i32, bool => i32, |a, _b| a.abs(), a.wrapping_abs());
    check!(i64, bool => i64, |a, _b| a.abs(), a.wrapping_abs());
}

#[test]
fn widening_multiplies_are_exact() {
    check!(i32, i32 => i64, |a, b| a.widening_mul(b), a as i64 * b as i64);
    check!(u32, u32 => u64, |a, b| a.widening_mul(b), a as u64 * b as u64);
}

#[test]
fn halves_join_and_split() {
    check!(u32, u32 => u64, |a, b| U64::from_halves(a, b), (b as u64) << 32 | a as u64);
    check!(u64, bool => u32, |a, _b| a.to_halves()[1], (a >> 32) as u32);
}

#[test]
fn masks_are_booleans() {
    check!(bool, bool => bool, |a, b| a & b);
    check!(bool, bool => bool, |a, b| a | b);
    check!(bool, bool => bool, |a, b| a ^ b);
    check!(bool, bool => bool, |a, b| a.select(!b, true), !a | !b);
    check!(bool, bool => bool, |a, _b| a & Mask::splat(true) | Mask::splat(false), a);
}

#[test]
fn one_mask_fits_every_width() {
    check!(f64, f32 => f32, |a, b| a.lt(0.0).select(b, 1.0), if a < 0.0 { b } else { 1.0 });
    check!(u8, i64 => i64, |a, b| a.gt(9).select(-1, b), if a > 9 { -1 } else { b });
    check!(i64, bool => f32, |a, _b| a.gt(0).select(1.0, 2.0), if a > 0 { 1.0 } else { 2.0 });
}

#[test]
fn assigning_operators_equal_the_plain_ones() {
    check!(f32, f32 => f32, |a, b| {
        let mut x = a;
        x += b;
        x *= 1.5;
        x -= 2.0;
        x /= b;
        x
    });
    check!(u32, u32 => u32, |a, b| {
        let mut x = a;
        x ^= b;
        x >>= 3;
        x |= 64;
        x <<= b & 7;
        x &= a;
        x %= 1000;
        x
    });
}

#[test]
fn narrow_integers_compute_at_their_own_width() {
    check!(u8, u8 => u8, |a, b| ((a * b + a) >> 1) ^ !b, (a.wrapping_mul(b).wrapping_add(a) >> 1) ^ !b);
    check!(i8, i8 => i8, |a, b| (-a << b) >> 2, a.wrapping_neg().wrapping_shl(b as u32) >> 2);
    check!(i8, i8 => i8, |a, b| a.saturating_mul(b).saturating_sub(b).rotate_left(3));
    check!(u16, u16 => u16, |a, b| a.saturating_mul(b) - a.saturating_add(b), a.saturating_mul(b).wrapping_sub(a.saturating_add(b)));
    check!(i16, u8 => u16, |a, b| a.pow(b.to_u32()).abs_diff(a), a.wrapping_pow(b.into()).abs_diff(a));
    check!(f32, i64 => i8, |a, b| a.cast::<i8>() ^ b.cast::<i8>(), a as i8 ^ b as i8);
    check!(f64, i8 => u16, |a, b| a.cast::<u16>() ^ b.cast::<u16>(), a as u16 ^ b as u16);
}

#[test]
fn checked_and_euclidean_arithmetic_match_plain_rust() {
    check!(i8, i8 => i8, |a, b| a.checked_div(b).or(a.checked_add(b)).unwrap_or(7));
    check!(u32, u32 => u32, |a, b| a.checked_div(b).unwrap_or(7) ^ a.checked_sub(b).unwrap_or(7));
    check!(i32, i32 => i32, |a, b| a.rem_euclid(b | 1) ^ a.div_euclid(b | 1), a.wrapping_rem_euclid(b | 1) ^ a.wrapping_div_euclid(b | 1));
}
