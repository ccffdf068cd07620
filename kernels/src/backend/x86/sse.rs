//! The SSE2 and SSE4.2 back ends: four lanes. An intrinsic above SSE2 is always behind `if V4`.

use std::arch::x86_64::*;

use super::quads::{self, EVEN, ODD, Quads, pick};
use crate::backend::pair::{HalfMask, Pair};
use crate::backend::{Backend, FloatReg, IntReg, MaskReg, Reg, fallback};
use crate::{Level, Simd};

/// SSE4.2 if `V4`, else SSE2.
#[derive(Clone, Copy, Debug)]
pub struct Sse<const V4: bool>;

impl<const V4: bool> Simd for Sse<V4> {
    const LEVEL: Level = if V4 { Level::Sse42 } else { Level::Sse2 };
}

newtypes!(F32x4<V4>(__m128), F64x2<V4>(__m128d), I32x4<V4>(__m128i), I64x2<V4>(__m128i));
newtypes!(M32x4<V4>(__m128i), M64x2<V4>(__m128i));

impl<const V4: bool> MaskReg for M32x4<V4> {
    binary!(and: _mm_and_si128, or: _mm_or_si128, xor: _mm_xor_si128);
    intrinsics! {
        not(a: Self) -> Self = Self(_mm_xor_si128(a.0, _mm_set1_epi32(-1)));
        bits(a: Self) -> u32 = _mm_movemask_ps(_mm_castsi128_ps(a.0)) as u32;
    }
}

impl<const V4: bool> HalfMask for M64x2<V4> {
    type Full = M32x4<V4>;
    intrinsics! {
        join(low: Self, high: Self) -> M32x4<V4> = M32x4(Sse::<V4>::split(Pair(I64x2(low.0), I64x2(high.0)))[1].0);
        split(mask: M32x4<V4>) -> [Self; 2] =
            [Self(_mm_unpacklo_epi32(mask.0, mask.0)), Self(_mm_unpackhi_epi32(mask.0, mask.0))];
    }
}

impl<const V4: bool> Sse<V4> {
    intrinsics! {
        blend(mask: __m128i, yes: __m128, no: __m128) -> __m128 = {
            let mask: __m128 = _mm_castsi128_ps(mask);
            if V4 { _mm_blendv_ps(no, yes, mask) } else { _mm_or_ps(_mm_and_ps(mask, yes), _mm_andnot_ps(mask, no)) }
        };
        blend_ints(mask: __m128i, yes: __m128i, no: __m128i) -> __m128i =
            _mm_castps_si128(Self::blend(mask, _mm_castsi128_ps(yes), _mm_castsi128_ps(no)));
    }
}

register! {
    [const V4: bool] F32x4<V4>: f32, M32x4<V4>;
    splat(value) = _mm_set1_ps(value);
    select(mask, yes, no) = Sse::<V4>::blend(mask.0, yes.0, no.0);
}
register! {
    [const V4: bool] F64x2<V4>: f64, M64x2<V4>;
    splat(value) = _mm_set1_pd(value);
    select(mask, yes, no) = _mm_castps_pd(Sse::<V4>::blend(mask.0, _mm_castpd_ps(yes.0), _mm_castpd_ps(no.0)));
}
register! {
    [const V4: bool] I32x4<V4>: u32, M32x4<V4>;
    splat(value) = _mm_set1_epi32(value as i32);
    select(mask, yes, no) = Sse::<V4>::blend_ints(mask.0, yes.0, no.0);
}
register! {
    [const V4: bool] I64x2<V4>: u64, M64x2<V4>;
    splat(value) = _mm_set1_epi64x(value as i64);
    select(mask, yes, no) = Sse::<V4>::blend_ints(mask.0, yes.0, no.0);
}

/// SSE2 has no rounding. From `$integers` up every float is an integer, so adding it rounds.
macro_rules! sse_roundings {
    ($round:ident, $integers:expr) => {
        intrinsics! {
            round_ties_even(a: Self) -> Self = if V4 {
                Self($round::<{ _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC }>(a.0))
            } else {
                let [magnitude, integers]: [Self; 2] = [Self::abs(a), Self::splat($integers)];
                let rounded: Self = Self::sub(Self::add(magnitude, integers), integers);
                Self::select(Self::lt(magnitude, integers), Self::flip_sign(rounded, a), a)
            };
            floor(a: Self) -> Self = if V4 {
                Self($round::<{ _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC }>(a.0))
            } else {
                let nearest: Self = Self::round_ties_even(a);
                Self::sub(nearest, Self::select(Self::lt(a, nearest), Self::splat(1.0), Self::splat(0.0)))
            };
            ceil(a: Self) -> Self = if V4 {
                Self($round::<{ _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC }>(a.0))
            } else {
                Self::neg(Self::floor(Self::neg(a)))
            };
            trunc(a: Self) -> Self = if V4 {
                Self($round::<{ _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC }>(a.0))
            } else {
                Self::flip_sign(Self::floor(Self::abs(a)), a)
            };
        }
    };
}

impl<const V4: bool> FloatReg for F32x4<V4> {
    type Bits = I32x4<V4>;
    binary!(add: _mm_add_ps, sub: _mm_sub_ps, mul: _mm_mul_ps, div: _mm_div_ps);
    binary!(min: _mm_min_ps, max: _mm_max_ps);
    sse_roundings!(_mm_round_ps, 1.0 / f32::EPSILON);
    intrinsics! {
        to_bits(a: Self) -> I32x4<V4> = I32x4(_mm_castps_si128(a.0));
        from_bits(a: I32x4<V4>) -> Self = Self(_mm_castsi128_ps(a.0));
        sqrt(a: Self) -> Self = Self(_mm_sqrt_ps(a.0));
        eq(a: Self, b: Self) -> M32x4<V4> = M32x4(_mm_castps_si128(_mm_cmpeq_ps(a.0, b.0)));
        lt(a: Self, b: Self) -> M32x4<V4> = M32x4(_mm_castps_si128(_mm_cmplt_ps(a.0, b.0)));
        le(a: Self, b: Self) -> M32x4<V4> = M32x4(_mm_castps_si128(_mm_cmple_ps(a.0, b.0)));
    }
}

impl<const V4: bool> FloatReg for F64x2<V4> {
    type Bits = I64x2<V4>;
    binary!(add: _mm_add_pd, sub: _mm_sub_pd, mul: _mm_mul_pd, div: _mm_div_pd);
    binary!(min: _mm_min_pd, max: _mm_max_pd);
    sse_roundings!(_mm_round_pd, 1.0 / f64::EPSILON);
    intrinsics! {
        to_bits(a: Self) -> I64x2<V4> = I64x2(_mm_castpd_si128(a.0));
        from_bits(a: I64x2<V4>) -> Self = Self(_mm_castsi128_pd(a.0));
        sqrt(a: Self) -> Self = Self(_mm_sqrt_pd(a.0));
        eq(a: Self, b: Self) -> M64x2<V4> = M64x2(_mm_castpd_si128(_mm_cmpeq_pd(a.0, b.0)));
        lt(a: Self, b: Self) -> M64x2<V4> = M64x2(_mm_castpd_si128(_mm_cmplt_pd(a.0, b.0)));
        le(a: Self, b: Self) -> M64x2<V4> = M64x2(_mm_castpd_si128(_mm_cmple_pd(a.0, b.0)));
    }
}

impl<const V4: bool> IntReg for I32x4<V4> {
    binary!(add: _mm_add_epi32, sub: _mm_sub_epi32);
    binary!(and: _mm_and_si128, or: _mm_or_si128, xor: _mm_xor_si128);
    shifts!(shl: _mm_sll_epi32, shr: _mm_srl_epi32, sar: _mm_sra_epi32);
    intrinsics! {
        mul(a: Self, b: Self) -> Self = if V4 { Self(_mm_mullo_epi32(a.0, b.0)) } else { Sse::mul_halves(a, b)[0] };
        eq(a: Self, b: Self) -> M32x4<V4> = M32x4(_mm_cmpeq_epi32(a.0, b.0));
        lt_signed(a: Self, b: Self) -> M32x4<V4> = M32x4(_mm_cmpgt_epi32(b.0, a.0));
    }
}

impl<const V4: bool> IntReg for I64x2<V4> {
    binary!(add: _mm_add_epi64, sub: _mm_sub_epi64);
    binary!(and: _mm_and_si128, or: _mm_or_si128, xor: _mm_xor_si128);
    shifts!(shl: _mm_sll_epi64, shr: _mm_srl_epi64);
    intrinsics! {
        eq(a: Self, b: Self) -> M64x2<V4> = M64x2(if V4 {
            _mm_cmpeq_epi64(a.0, b.0)
        } else {
            let halves: __m128i = _mm_cmpeq_epi32(a.0, b.0);
            _mm_and_si128(halves, _mm_shuffle_epi32::<{ pick(1, 0, 3, 2) }>(halves))
        });
        lt_signed(a: Self, b: Self) -> M64x2<V4> = M64x2(if V4 {
            _mm_cmpgt_epi64(b.0, a.0)
        } else {
            // The sign of the difference, which is the other way round if that overflowed.
            let difference: Self = Self::sub(a, b);
            let overflow: Self = Self::and(Self::xor(a, b), Self::xor(a, difference));
            let signs: __m128i = _mm_srai_epi32::<31>(Self::xor(difference, overflow).0);
            _mm_shuffle_epi32::<{ pick(1, 1, 3, 3) }>(signs)
        });
    }
}

impl<const V4: bool> Quads for F32x4<V4> {
    intrinsics! {
        interleave(a: Self, b: Self) -> [Self; 2] = [Self(_mm_unpacklo_ps(a.0, b.0)), Self(_mm_unpackhi_ps(a.0, b.0))];
    }

    #[inline(always)]
    fn shuffle<const PICK: i32>(a: Self, b: Self) -> Self {
        // SAFETY: the level invariant.
        Self(unsafe { _mm_shuffle_ps::<PICK>(a.0, b.0) })
    }

    #[inline(always)]
    unsafe fn load_quads(from: *const u32, _: usize) -> Self {
        // SAFETY: the caller lets us read the one quad.
        unsafe { Self::load(from.cast()) }
    }

    #[inline(always)]
    unsafe fn store_quads(to: *mut u32, _: usize, a: Self) {
        // SAFETY: the caller lets us write the one quad.
        unsafe { Self::store(to.cast(), a) }
    }
}

impl<const V4: bool> Backend for Sse<V4> {
    type Doubled = crate::backend::twice::Twice<Self>;
    type RegMask = M32x4<V4>;
    type RegI32 = I32x4<V4>;
    type RegI64 = Pair<I64x2<V4>>;
    type RegF32 = F32x4<V4>;
    type RegF64 = Pair<F64x2<V4>>;

    intrinsics! {
        i32_to_f32(a: I32x4<V4>) -> F32x4<V4> = F32x4(_mm_cvtepi32_ps(a.0));
        i32_to_f64(a: I32x4<V4>) -> Self::RegF64 =
            Pair(F64x2(_mm_cvtepi32_pd(a.0)), F64x2(_mm_cvtepi32_pd(_mm_unpackhi_epi64(a.0, a.0))));
        f32_to_f64(a: F32x4<V4>) -> Self::RegF64 =
            Pair(F64x2(_mm_cvtps_pd(a.0)), F64x2(_mm_cvtps_pd(_mm_movehl_ps(a.0, a.0))));
        f64_to_f32(a: Self::RegF64) -> F32x4<V4> = F32x4(_mm_movelh_ps(_mm_cvtpd_ps(a.0.0), _mm_cvtpd_ps(a.1.0)));
        // A lane that doesn't fit is converted to the least integer, whose complement is the greatest.
        f32_to_i32(a: F32x4<V4>) -> I32x4<V4> = {
            let large = _mm_castps_si128(_mm_cmpge_ps(a.0, _mm_set1_ps(-(i32::MIN as f32))));
            I32x4(_mm_and_si128(_mm_xor_si128(_mm_cvttps_epi32(a.0), large), _mm_castps_si128(_mm_cmpord_ps(a.0, a.0))))
        };
        truncate_f32(a: F32x4<V4>) -> I32x4<V4> = I32x4(_mm_cvttps_epi32(a.0));
        truncate_f64(a: Self::RegF64) -> I32x4<V4> =
            I32x4(_mm_unpacklo_epi64(_mm_cvttpd_epi32(a.0.0), _mm_cvttpd_epi32(a.1.0)));
        join(low: I32x4<V4>, high: I32x4<V4>) -> Self::RegI64 =
            Pair(I64x2(_mm_unpacklo_epi32(low.0, high.0)), I64x2(_mm_unpackhi_epi32(low.0, high.0)));
        split(a: Self::RegI64) -> [I32x4<V4>; 2] = {
            let [first, second]: [__m128; 2] = [_mm_castsi128_ps(a.0.0), _mm_castsi128_ps(a.1.0)];
            [
                I32x4(_mm_castps_si128(_mm_shuffle_ps::<EVEN>(first, second))),
                I32x4(_mm_castps_si128(_mm_shuffle_ps::<ODD>(first, second))),
            ]
        };
        mul_halves(a: I32x4<V4>, b: I32x4<V4>) -> [I32x4<V4>; 2] = {
            let [a, b]: [Self::RegI64; 2] = [Self::join(a, a), Self::join(b, b)];
            Self::split(Pair(I64x2(_mm_mul_epu32(a.0.0, b.0.0)), I64x2(_mm_mul_epu32(a.1.0, b.1.0))))
        };
        mul_wide_signed(a: I32x4<V4>, b: I32x4<V4>) -> Self::RegI64 = if V4 {
            let [a, b]: [Self::RegI64; 2] = [Self::join(a, a), Self::join(b, b)];
            Pair(I64x2(_mm_mul_epi32(a.0.0, b.0.0)), I64x2(_mm_mul_epi32(a.1.0, b.1.0)))
        } else {
            fallback::mul_wide_signed::<Self>(a, b)
        };
    }

    #[inline(always)]
    unsafe fn load_8(from: *const u8) -> I32x4<V4> {
        // SAFETY: the level invariant; the caller lets us read four bytes.
        unsafe {
            let zero: __m128i = _mm_setzero_si128();
            I32x4(_mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_loadu_si32(from), zero), zero))
        }
    }

    #[inline(always)]
    unsafe fn load_16(from: *const u16) -> I32x4<V4> {
        // SAFETY: the level invariant; the caller lets us read eight bytes.
        unsafe { I32x4(_mm_unpacklo_epi16(_mm_loadu_si64(from.cast()), _mm_setzero_si128())) }
    }

    #[inline(always)]
    unsafe fn store_8(to: *mut u8, a: I32x4<V4>) {
        let low: __m128i = IntReg::and(a, Reg::splat(0xff)).0;
        // SAFETY: the level invariant; the caller lets us write four bytes.
        unsafe {
            let packed: __m128i = _mm_packs_epi32(low, low);
            _mm_storeu_si32(to, _mm_packus_epi16(packed, packed));
        }
    }

    #[inline(always)]
    unsafe fn store_16(to: *mut u16, a: I32x4<V4>) {
        let low: __m128i = IntReg::sar(IntReg::shl(a, 16), 16).0;
        // SAFETY: the level invariant; the caller lets us write eight bytes.
        unsafe { _mm_storeu_si64(to.cast(), _mm_packs_epi32(low, low)) }
    }

    #[inline(always)]
    unsafe fn load_words<const K: usize>(rows: *const u32, stride: usize) -> [I32x4<V4>; 4] {
        // SAFETY: the same contract.
        unsafe { quads::load::<F32x4<V4>, K>(rows, stride) }
    }

    #[inline(always)]
    unsafe fn store_words<const K: usize>(rows: *mut u32, stride: usize, words: [I32x4<V4>; 4]) {
        // SAFETY: the same contract.
        unsafe { quads::store::<F32x4<V4>, K>(rows, stride, words) }
    }
}
