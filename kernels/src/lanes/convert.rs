//! Conversions between the number lanes. Each gives what `as` gives.

use crate::{Element, F32, Number, Simd, U32, U64};

macro_rules! targets {
    ($($name:ident -> $to:ident;)*) => {
        /// The six types that fill a lane.
        pub trait Base: Element {$(
            fn $name<S: Simd>(a: Number<Self, S>) -> Number<$to, S>;
        )*}

        /// Conversions, as with `as`: a float rounds to nearest; a float becomes an integer toward
        /// zero, saturating, with 0 for NaN; an integer extends by its own sign or drops high bits.
        impl<T: Element, S: Simd> Number<T, S> {$(
            #[doc = concat!("Each lane `as ", stringify!($to), "`.")]
            #[inline(always)]
            pub fn $name(self) -> Number<$to, S> {
                Base::$name(T::to_base(self))
            }
        )*}
    };
}

targets! {
    to_f32 -> f32;
    to_f64 -> f64;
    to_i32 -> i32;
    to_u32 -> u32;
    to_i64 -> i64;
    to_u64 -> u64;
}

macro_rules! conversions {
    ($from:ident, |$a:ident| $($name:ident -> $to:ident $(= $body:expr)?;)*) => {
        impl Base for $from {$(
            #[inline(always)]
            fn $name<S: Simd>($a: Number<Self, S>) -> Number<$to, S> {
                conversions!(@body $a, $to $(, $body)?)
            }
        )*}
    };
    (@body $a:ident, $to:ident, $body:expr) => { $body };
    // Few levels have these, so they go by lane, and the compiler vectorises them where it can.
    (@body $a:ident, $to:ident) => { $a.by_lane($a, #[inline(always)] |lane, _| lane as $to) };
}

const TWO_TO_31: f32 = 2_147_483_648.0;

conversions! {
    f32, |a|
    to_f32 -> f32 = a;
    to_f64 -> f64 = Number(S::f32_to_f64(a.0));
    to_i32 -> i32 = Number(S::f32_to_i32(a.0));
    to_u32 -> u32 = {
        let large = a.ge(TWO_TO_31);
        let low: U32<S> = Number(S::truncate_f32(large.select(a - TWO_TO_31, a.greater(F32::splat(0.0))).0));
        a.ge(2.0 * TWO_TO_31).select(u32::MAX, large.select(low | 1 << 31, low))
    };
    to_i64 -> i64;
    to_u64 -> u64;
}

conversions! {
    f64, |a|
    to_f32 -> f32 = Number(S::f64_to_f32(a.0));
    to_f64 -> f64 = a;
    to_i32 -> i32 = {
        let in_range = a.greater(f64::from(i32::MIN).into()).lesser(f64::from(i32::MAX).into());
        a.is_nan().select(0, Number::<i32, S>(S::truncate_f64(in_range.0)))
    };
    to_u32 -> u32 = {
        let in_range = a.greater(0.0.into()).lesser(f64::from(u32::MAX).into());
        Number::<u32, S>(S::truncate_f64((in_range.floor() - f64::from(TWO_TO_31)).0)) ^ 1 << 31
    };
    to_i64 -> i64;
    to_u64 -> u64;
}

conversions! {
    i32, |a|
    to_f32 -> f32 = Number(S::i32_to_f32(a.0));
    to_f64 -> f64 = Number(S::i32_to_f64(a.0));
    to_i32 -> i32 = a;
    to_u32 -> u32 = Number(a.0);
    to_i64 -> i64 = Number(S::join(a.0, (a >> 31).0));
    to_u64 -> u64 = a.to_i64().to_u64();
}

conversions! {
    u32, |a|
    // Both halves convert exactly, so only the sum rounds.
    to_f32 -> f32 = (a >> 16).to_i32().to_f32() * 65536.0 + (a & 0xffff).to_i32().to_f32();
    to_f64 -> f64 = (a ^ 1 << 31).to_i32().to_f64() + f64::from(TWO_TO_31);
    to_i32 -> i32 = Number(a.0);
    to_u32 -> u32 = a;
    to_i64 -> i64 = a.to_u64().to_i64();
    to_u64 -> u64 = U64::from_halves(a, U32::splat(0));
}

conversions! {
    i64, |a|
    to_f32 -> f32;
    to_f64 -> f64;
    to_i32 -> i32 = a.to_u32().to_i32();
    to_u32 -> u32 = a.to_u64().to_u32();
    to_i64 -> i64 = a;
    to_u64 -> u64 = Number(a.0);
}

conversions! {
    u64, |a|
    to_f32 -> f32;
    to_f64 -> f64;
    to_i32 -> i32 = a.to_u32().to_i32();
    to_u32 -> u32 = a.to_halves()[0];
    to_i64 -> i64 = Number(a.0);
    to_u64 -> u64 = a;
}
