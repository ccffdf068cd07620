//! Conversions between the number lanes. Each gives what `as` gives.

use crate::backend::MAX_LANES;
use crate::{F32, F64, I32, I64, Simd, U32, U64};

macro_rules! conversions {
    ($from:ident: $from_elem:ty, |$a:ident| $($name:ident -> $to:ident: $to_elem:ty $(= $body:expr)?;)*) => {
        /// Conversions, as with `as`: a float rounds to nearest; a float becomes an integer toward
        /// zero, saturating, with 0 for NaN; an integer extends by its own sign or drops high bits.
        impl<S: Simd> $from<S> {$(
            #[doc = concat!("Each lane `as ", stringify!($to_elem), "`.")]
            #[inline(always)]
            pub fn $name(self) -> $to<S> {
                let $a: Self = self;
                conversions!(@body $a, $from_elem, $to, $to_elem $(, $body)?)
            }
        )*}
    };
    (@body $a:ident, $from_elem:ty, $to:ident, $to_elem:ty, $body:expr) => { $body };
    // Few levels have these, so they go by lane, and the compiler vectorises them where it can.
    (@body $a:ident, $from_elem:ty, $to:ident, $to_elem:ty) => {{
        let lanes: [$from_elem; MAX_LANES] = $a.to_array();
        $to::from_fn(#[inline(always)] |lane: usize| lanes[lane] as $to_elem)
    }};
}

const TWO_TO_31: f32 = 2_147_483_648.0;

conversions! {
    F32: f32, |a|
    to_f64 -> F64: f64 = F64(S::f32_to_f64(a.0));
    to_i32 -> I32: i32 = {
        let in_range: I32<S> = I32(S::truncate_f32(a.max(-TWO_TO_31).0));
        a.is_nan().select(0, a.ge(TWO_TO_31).select(i32::MAX, in_range))
    };
    to_u32 -> U32: u32 = {
        let large: crate::Mask<S> = a.ge(TWO_TO_31);
        let low: U32<S> = U32(S::truncate_f32(large.select(a - TWO_TO_31, a.max(0.0)).0));
        a.ge(2.0 * TWO_TO_31).select(u32::MAX, large.select(low | 1 << 31, low))
    };
    to_i64 -> I64: i64;
    to_u64 -> U64: u64;
}

conversions! {
    F64: f64, |a|
    to_f32 -> F32: f32 = F32(S::f64_to_f32(a.0));
    to_i32 -> I32: i32 = {
        let in_range: Self = a.clamp(f64::from(i32::MIN), f64::from(i32::MAX));
        a.is_nan().select(0, I32(S::truncate_f64(in_range.0)))
    };
    to_u32 -> U32: u32 = {
        let centred: Self = a.clamp(0.0, f64::from(u32::MAX)).floor() - f64::from(TWO_TO_31);
        U32(S::truncate_f64(centred.0)) ^ 1 << 31
    };
    to_i64 -> I64: i64;
    to_u64 -> U64: u64;
}

conversions! {
    I32: i32, |a|
    to_f32 -> F32: f32 = F32(S::i32_to_f32(a.0));
    to_f64 -> F64: f64 = F64(S::i32_to_f64(a.0));
    to_u32 -> U32: u32 = U32(a.0);
    to_i64 -> I64: i64 = I64(S::join(a.0, (a >> 31).0));
    to_u64 -> U64: u64 = a.to_i64().to_u64();
}

conversions! {
    U32: u32, |a|
    // Both halves convert exactly, so only the sum rounds.
    to_f32 -> F32: f32 = (a >> 16).to_i32().to_f32() * 65536.0 + (a & 0xffff).to_i32().to_f32();
    to_f64 -> F64: f64 = (a ^ 1 << 31).to_i32().to_f64() + f64::from(TWO_TO_31);
    to_i32 -> I32: i32 = I32(a.0);
    to_i64 -> I64: i64 = a.to_u64().to_i64();
    to_u64 -> U64: u64 = U64::from_halves(a, U32::splat(0));
}

conversions! {
    I64: i64, |a|
    to_f32 -> F32: f32;
    to_f64 -> F64: f64;
    to_i32 -> I32: i32 = a.to_u32().to_i32();
    to_u32 -> U32: u32 = a.to_u64().to_u32();
    to_u64 -> U64: u64 = U64(a.0);
}

conversions! {
    U64: u64, |a|
    to_f32 -> F32: f32;
    to_f64 -> F64: f64;
    to_i32 -> I32: i32 = a.to_u32().to_i32();
    to_u32 -> U32: u32 = a.to_halves()[0];
    to_i64 -> I64: i64 = I64(a.0);
}
