//! The AVX2 back end: eight lanes.

use std::arch::asm;
use std::arch::x86_64::*;

use super::quads::{self, EVEN, ODD, Quads, pick};
use crate::backend::pair::{HalfMask, Pair};
use crate::backend::{Backend, FloatReg, IntReg, MaskReg, Reg};
use crate::{Level, Simd};

#[derive(Clone, Copy, Debug)]
pub struct Avx2;

impl Simd for Avx2 {
    const LEVEL: Level = Level::Avx2;
}

newtypes!(F32x8(__m256), F64x4(__m256d), I32x8(__m256i), I64x4(__m256i));
newtypes!(M32x8(__m256i), M64x4(__m256i));

impl Avx2 {
    intrinsics! {
        low(a: __m256i) -> __m128i = _mm256_castsi256_si128(a);
        high(a: __m256i) -> __m128i = _mm256_extracti128_si256::<1>(a);
        swap_middle(a: __m256i) -> __m256i = _mm256_permute4x64_epi64::<{ pick(0, 2, 1, 3) }>(a);
        in_turn(a: I32x8, b: I32x8, c: I32x8) -> I32x8 =
            I32x8(_mm256_blend_epi32::<0b0010_0100>(_mm256_blend_epi32::<0b1001_0010>(a.0, b.0), c.0));
        permuted(a: I32x8, order: [u32; 8]) -> I32x8 = I32x8(_mm256_permutevar8x32_epi32(a.0, I32x8::from_fn(#[inline(always)] |lane| order[lane]).0));
        pack_16(a: I32x8) -> __m128i = {
            let words: __m256i = IntReg::and(a, Reg::splat(0xffff)).0;
            _mm_packus_epi32(Self::low(words), Self::high(words))
        };
    }
}

/// The same value, from nowhere that the optimiser knows. It would turn the store of
/// `mask.select(new, old)` into `vmaskmovps`, which AMD's cores take many times as long over.
#[inline]
#[target_feature(enable = "avx")]
fn hidden(mut value: __m256) -> __m256 {
    // SAFETY: it is no instruction at all.
    unsafe {
        asm!("/* {} */", inout(ymm_reg) value, options(pure, nomem, nostack, preserves_flags))
    };
    value
}

impl MaskReg for M32x8 {
    binary!(and: _mm256_and_si256, or: _mm256_or_si256, xor: _mm256_xor_si256);
    intrinsics! {
        not(a: Self) -> Self = Self(_mm256_xor_si256(a.0, _mm256_set1_epi32(-1)));
        settled(a: Self) -> Self = Self(_mm256_castps_si256(hidden(_mm256_castsi256_ps(a.0))));
        bits(a: Self) -> u32 = _mm256_movemask_ps(_mm256_castsi256_ps(a.0)) as u32;
    }
}

impl HalfMask for M64x4 {
    type Full = M32x8;
    intrinsics! {
        join(low: Self, high: Self) -> M32x8 = M32x8(Avx2::split(Pair(I64x4(low.0), I64x4(high.0)))[1].0);
        split(mask: M32x8) -> [Self; 2] =
            [Self(_mm256_cvtepi32_epi64(Avx2::low(mask.0))), Self(_mm256_cvtepi32_epi64(Avx2::high(mask.0)))];
    }
}

register! {
    [] F32x8: f32, M32x8;
    splat(value) = _mm256_set1_ps(value);
    select(mask, yes, no) = hidden(_mm256_blendv_ps(no.0, yes.0, _mm256_castsi256_ps(mask.0)));
}
register! {
    [] F64x4: f64, M64x4;
    splat(value) = _mm256_set1_pd(value);
    select(mask, yes, no) = _mm256_castps_pd(hidden(_mm256_castpd_ps(_mm256_blendv_pd(no.0, yes.0, _mm256_castsi256_pd(mask.0)))));
}
register! {
    [] I32x8: u32, M32x8;
    splat(value) = _mm256_set1_epi32(value as i32);
    select(mask, yes, no) = F32x8::to_bits(Reg::select(mask, F32x8::from_bits(yes), F32x8::from_bits(no))).0;
}
register! {
    [] I64x4: u64, M64x4;
    splat(value) = _mm256_set1_epi64x(value as i64);
    select(mask, yes, no) = F64x4::to_bits(Reg::select(mask, F64x4::from_bits(yes), F64x4::from_bits(no))).0;
}

impl FloatReg for F32x8 {
    type Bits = I32x8;
    binary!(add: _mm256_add_ps, sub: _mm256_sub_ps, mul: _mm256_mul_ps, div: _mm256_div_ps);
    binary!(min: _mm256_min_ps, max: _mm256_max_ps);
    roundings!(_mm256_round_ps);
    intrinsics! {
        to_bits(a: Self) -> I32x8 = I32x8(_mm256_castps_si256(a.0));
        from_bits(a: I32x8) -> Self = Self(_mm256_castsi256_ps(a.0));
        sqrt(a: Self) -> Self = Self(_mm256_sqrt_ps(a.0));
        eq(a: Self, b: Self) -> M32x8 = M32x8(_mm256_castps_si256(_mm256_cmp_ps::<_CMP_EQ_OQ>(a.0, b.0)));
        lt(a: Self, b: Self) -> M32x8 = M32x8(_mm256_castps_si256(_mm256_cmp_ps::<_CMP_LT_OQ>(a.0, b.0)));
        le(a: Self, b: Self) -> M32x8 = M32x8(_mm256_castps_si256(_mm256_cmp_ps::<_CMP_LE_OQ>(a.0, b.0)));
    }
}

impl FloatReg for F64x4 {
    type Bits = I64x4;
    binary!(add: _mm256_add_pd, sub: _mm256_sub_pd, mul: _mm256_mul_pd, div: _mm256_div_pd);
    binary!(min: _mm256_min_pd, max: _mm256_max_pd);
    roundings!(_mm256_round_pd);
    intrinsics! {
        to_bits(a: Self) -> I64x4 = I64x4(_mm256_castpd_si256(a.0));
        from_bits(a: I64x4) -> Self = Self(_mm256_castsi256_pd(a.0));
        sqrt(a: Self) -> Self = Self(_mm256_sqrt_pd(a.0));
        eq(a: Self, b: Self) -> M64x4 = M64x4(_mm256_castpd_si256(_mm256_cmp_pd::<_CMP_EQ_OQ>(a.0, b.0)));
        lt(a: Self, b: Self) -> M64x4 = M64x4(_mm256_castpd_si256(_mm256_cmp_pd::<_CMP_LT_OQ>(a.0, b.0)));
        le(a: Self, b: Self) -> M64x4 = M64x4(_mm256_castpd_si256(_mm256_cmp_pd::<_CMP_LE_OQ>(a.0, b.0)));
    }
}

impl IntReg for I32x8 {
    binary!(add: _mm256_add_epi32, sub: _mm256_sub_epi32, mul: _mm256_mullo_epi32);
    binary!(and: _mm256_and_si256, or: _mm256_or_si256, xor: _mm256_xor_si256);
    binary!(shl_each: _mm256_sllv_epi32, shr_each: _mm256_srlv_epi32, sar_each: _mm256_srav_epi32);
    shifts!(shl: _mm256_sll_epi32, shr: _mm256_srl_epi32, sar: _mm256_sra_epi32);
    intrinsics! {
        eq(a: Self, b: Self) -> M32x8 = M32x8(_mm256_cmpeq_epi32(a.0, b.0));
        lt_signed(a: Self, b: Self) -> M32x8 = M32x8(_mm256_cmpgt_epi32(b.0, a.0));
    }
}

impl IntReg for I64x4 {
    binary!(add: _mm256_add_epi64, sub: _mm256_sub_epi64);
    binary!(and: _mm256_and_si256, or: _mm256_or_si256, xor: _mm256_xor_si256);
    binary!(shl_each: _mm256_sllv_epi64, shr_each: _mm256_srlv_epi64);
    shifts!(shl: _mm256_sll_epi64, shr: _mm256_srl_epi64);
    intrinsics! {
        eq(a: Self, b: Self) -> M64x4 = M64x4(_mm256_cmpeq_epi64(a.0, b.0));
        lt_signed(a: Self, b: Self) -> M64x4 = M64x4(_mm256_cmpgt_epi64(b.0, a.0));
    }
}

impl Quads for F32x8 {
    intrinsics! {
        interleave(a: Self, b: Self) -> [Self; 2] =
            [Self(_mm256_unpacklo_ps(a.0, b.0)), Self(_mm256_unpackhi_ps(a.0, b.0))];
    }

    #[inline(always)]
    fn shuffle<const PICK: i32>(a: Self, b: Self) -> Self {
        // SAFETY: the level invariant.
        Self(unsafe { _mm256_shuffle_ps::<PICK>(a.0, b.0) })
    }

    #[inline(always)]
    unsafe fn load_quads(from: *const u32, stride: usize) -> Self {
        // SAFETY: the level invariant; the caller lets us read both quads.
        Self(unsafe { _mm256_loadu2_m128(from.add(stride).cast(), from.cast()) })
    }

    #[inline(always)]
    unsafe fn store_quads(to: *mut u32, stride: usize, a: Self) {
        // SAFETY: the level invariant; the caller lets us write both quads.
        unsafe { _mm256_storeu2_m128(to.add(stride).cast(), to.cast(), a.0) }
    }
}

impl Backend for Avx2 {
    type Doubled = crate::backend::twice::Twice<Self>;
    type RegMask = M32x8;
    type RegI32 = I32x8;
    type RegI64 = Pair<I64x4>;
    type RegF32 = F32x8;
    type RegF64 = Pair<F64x4>;
    const COMPRESSES: bool = true;

    intrinsics! {
        compress(lanes: u32, a: I32x8) -> I32x8 = {
            let order = _mm_cvtsi64_si128(i64::from_le_bytes(crate::backend::SET_BITS[lanes as usize % 256]));
            I32x8(_mm256_permutevar8x32_epi32(a.0, _mm256_cvtepu8_epi32(order)))
        };
        i32_to_f32(a: I32x8) -> F32x8 = F32x8(_mm256_cvtepi32_ps(a.0));
        i32_to_f64(a: I32x8) -> Pair<F64x4> =
            Pair(F64x4(_mm256_cvtepi32_pd(Self::low(a.0))), F64x4(_mm256_cvtepi32_pd(Self::high(a.0))));
        f32_to_f64(a: F32x8) -> Pair<F64x4> = Pair(
            F64x4(_mm256_cvtps_pd(_mm256_castps256_ps128(a.0))),
            F64x4(_mm256_cvtps_pd(_mm256_extractf128_ps::<1>(a.0))),
        );
        f64_to_f32(a: Pair<F64x4>) -> F32x8 = F32x8(_mm256_set_m128(_mm256_cvtpd_ps(a.1.0), _mm256_cvtpd_ps(a.0.0)));
        // As with SSE.
        f32_to_i32(a: F32x8) -> I32x8 = {
            let large = _mm256_castps_si256(_mm256_cmp_ps::<_CMP_GE_OQ>(a.0, _mm256_set1_ps(-(i32::MIN as f32))));
            let numbers = _mm256_castps_si256(_mm256_cmp_ps::<_CMP_ORD_Q>(a.0, a.0));
            I32x8(_mm256_and_si256(_mm256_xor_si256(_mm256_cvttps_epi32(a.0), large), numbers))
        };
        truncate_f32(a: F32x8) -> I32x8 = I32x8(_mm256_cvttps_epi32(a.0));
        truncate_f64(a: Pair<F64x4>) -> I32x8 =
            I32x8(_mm256_set_m128i(_mm256_cvttpd_epi32(a.1.0), _mm256_cvttpd_epi32(a.0.0)));
        join(low: I32x8, high: I32x8) -> Pair<I64x4> = {
            let [low, high]: [__m256i; 2] = [Self::swap_middle(low.0), Self::swap_middle(high.0)];
            Pair(I64x4(_mm256_unpacklo_epi32(low, high)), I64x4(_mm256_unpackhi_epi32(low, high)))
        };
        split(a: Pair<I64x4>) -> [I32x8; 2] = {
            let [first, second]: [__m256; 2] = [_mm256_castsi256_ps(a.0.0), _mm256_castsi256_ps(a.1.0)];
            [
                I32x8(Self::swap_middle(_mm256_castps_si256(_mm256_shuffle_ps::<EVEN>(first, second)))),
                I32x8(Self::swap_middle(_mm256_castps_si256(_mm256_shuffle_ps::<ODD>(first, second)))),
            ]
        };
        mul_halves(a: I32x8, b: I32x8) -> [I32x8; 2] = {
            let even: __m256i = _mm256_mul_epu32(a.0, b.0);
            let odd: __m256i = _mm256_mul_epu32(_mm256_srli_epi64::<32>(a.0), _mm256_srli_epi64::<32>(b.0));
            [
                I32x8(_mm256_blend_epi32::<0xaa>(even, _mm256_slli_epi64::<32>(odd))),
                I32x8(_mm256_blend_epi32::<0xaa>(_mm256_srli_epi64::<32>(even), odd)),
            ]
        };
        mul_wide_signed(a: I32x8, b: I32x8) -> Pair<I64x4> = {
            let [a, b]: [Pair<I64x4>; 2] = [Self::join(a, a), Self::join(b, b)];
            Pair(I64x4(_mm256_mul_epi32(a.0.0, b.0.0)), I64x4(_mm256_mul_epi32(a.1.0, b.1.0)))
        };
    }

    #[inline(always)]
    unsafe fn load_8(from: *const u8) -> I32x8 {
        // SAFETY: the level invariant; the caller lets us read eight bytes.
        I32x8(unsafe { _mm256_cvtepu8_epi32(_mm_loadu_si64(from)) })
    }

    #[inline(always)]
    unsafe fn load_16(from: *const u16) -> I32x8 {
        // SAFETY: the level invariant; the caller lets us read 16 bytes.
        I32x8(unsafe { _mm256_cvtepu16_epi32(_mm_loadu_si128(from.cast())) })
    }

    #[inline(always)]
    unsafe fn store_8(to: *mut u8, a: I32x8) {
        let packed: __m128i = Self::pack_16(IntReg::and(a, Reg::splat(0xff)));
        // SAFETY: the level invariant; the caller lets us write eight bytes.
        unsafe { _mm_storeu_si64(to, _mm_packus_epi16(packed, packed)) }
    }

    #[inline(always)]
    unsafe fn store_16(to: *mut u16, a: I32x8) {
        // SAFETY: the level invariant; the caller lets us write 16 bytes.
        unsafe { _mm_storeu_si128(to.cast(), Self::pack_16(a)) }
    }

    #[inline(always)]
    unsafe fn load_f16(from: *const u16) -> F32x8 {
        // SAFETY: the level invariant; the caller lets us read 16 bytes.
        F32x8(unsafe { _mm256_cvtph_ps(_mm_loadu_si128(from.cast())) })
    }

    #[inline(always)]
    unsafe fn store_f16(to: *mut u16, a: F32x8) {
        // SAFETY: the level invariant; the caller lets us write 16 bytes.
        unsafe { _mm_storeu_si128(to.cast(), _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(a.0)) }
    }

    /// Each of three words is at other places in each register, so blends collect it, and one permutation puts it in
    /// order. Where a kernel treats all words alike, the optimiser cancels the permutations.
    #[inline(always)]
    unsafe fn load_words<const K: usize>(rows: *const u32, stride: usize) -> [I32x8; 4] {
        // SAFETY: the same contract; eight rows of three words are three registers.
        unsafe {
            if K != 3 {
                return quads::load::<F32x8, K>(rows, stride);
            }
            let [a, b, c] = [Reg::load(rows), Reg::load(rows.add(8)), Reg::load(rows.add(16))];
            let x = Self::permuted(Self::in_turn(a, b, c), [0, 3, 6, 1, 4, 7, 2, 5]);
            let y = Self::permuted(Self::in_turn(c, a, b), [1, 4, 7, 2, 5, 0, 3, 6]);
            [x, y, Self::permuted(Self::in_turn(b, c, a), [2, 5, 0, 3, 6, 1, 4, 7]), x]
        }
    }

    #[inline(always)]
    unsafe fn store_words<const K: usize>(rows: *mut u32, stride: usize, words: [I32x8; 4]) {
        // SAFETY: the same contract; eight rows of three words are three registers.
        unsafe {
            if K != 3 {
                return quads::store::<F32x8, K>(rows, stride, words);
            }
            let x = Self::permuted(words[0], [0, 3, 6, 1, 4, 7, 2, 5]);
            let y = Self::permuted(words[1], [5, 0, 3, 6, 1, 4, 7, 2]);
            let z = Self::permuted(words[2], [2, 5, 0, 3, 6, 1, 4, 7]);
            Reg::store(rows, Self::in_turn(x, y, z));
            Reg::store(rows.add(8), Self::in_turn(z, x, y));
            Reg::store(rows.add(16), Self::in_turn(y, z, x));
        }
    }
}
