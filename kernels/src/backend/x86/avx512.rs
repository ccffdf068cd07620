//! The AVX-512 back end: sixteen lanes, with a mask of one bit a lane.

use std::arch::x86_64::*;

use super::quads::{self, Quads};
use crate::backend::pair::{HalfMask, Pair};
use crate::backend::{Backend, FloatReg, IntReg, MaskReg, Reg, build};
use crate::{Level, Simd};

#[derive(Clone, Copy, Debug)]
pub struct Avx512;

impl Simd for Avx512 {
    const LEVEL: Level = Level::Avx512;
}

newtypes!(F32x16(__m512), F64x8(__m512d), I32x16(__m512i), I64x8(__m512i));
newtypes!(M16(__mmask16), M8(__mmask8));

impl MaskReg for M16 {
    plain! {
        and(a: Self, b: Self) -> Self = Self(a.0 & b.0);
        or(a: Self, b: Self) -> Self = Self(a.0 | b.0);
        xor(a: Self, b: Self) -> Self = Self(a.0 ^ b.0);
        not(a: Self) -> Self = Self(!a.0);
        bits(a: Self) -> u32 = a.0.into();
    }
}

impl HalfMask for M8 {
    type Full = M16;
    plain! {
        join(low: Self, high: Self) -> M16 = M16(u16::from(high.0) << 8 | u16::from(low.0));
        split(mask: M16) -> [Self; 2] = [Self(mask.0 as u8), Self((mask.0 >> 8) as u8)];
    }
}

register! {
    [] F32x16: f32, M16;
    splat(value) = _mm512_set1_ps(value);
    select(mask, yes, no) = _mm512_mask_blend_ps(mask.0, no.0, yes.0);
}
register! {
    [] F64x8: f64, M8;
    splat(value) = _mm512_set1_pd(value);
    select(mask, yes, no) = _mm512_mask_blend_pd(mask.0, no.0, yes.0);
}
register! {
    [] I32x16: u32, M16;
    splat(value) = _mm512_set1_epi32(value as i32);
    select(mask, yes, no) = _mm512_mask_blend_epi32(mask.0, no.0, yes.0);
}
register! {
    [] I64x8: u64, M8;
    splat(value) = _mm512_set1_epi64(value as i64);
    select(mask, yes, no) = _mm512_mask_blend_epi64(mask.0, no.0, yes.0);
}

impl FloatReg for F32x16 {
    type Bits = I32x16;
    binary!(add: _mm512_add_ps, sub: _mm512_sub_ps, mul: _mm512_mul_ps, div: _mm512_div_ps);
    binary!(min: _mm512_min_ps, max: _mm512_max_ps);
    roundings!(_mm512_roundscale_ps);
    intrinsics! {
        to_bits(a: Self) -> I32x16 = I32x16(_mm512_castps_si512(a.0));
        from_bits(a: I32x16) -> Self = Self(_mm512_castsi512_ps(a.0));
        sqrt(a: Self) -> Self = Self(_mm512_sqrt_ps(a.0));
        eq(a: Self, b: Self) -> M16 = M16(_mm512_cmp_ps_mask::<_CMP_EQ_OQ>(a.0, b.0));
        lt(a: Self, b: Self) -> M16 = M16(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(a.0, b.0));
        le(a: Self, b: Self) -> M16 = M16(_mm512_cmp_ps_mask::<_CMP_LE_OQ>(a.0, b.0));
    }
}

impl FloatReg for F64x8 {
    type Bits = I64x8;
    binary!(add: _mm512_add_pd, sub: _mm512_sub_pd, mul: _mm512_mul_pd, div: _mm512_div_pd);
    binary!(min: _mm512_min_pd, max: _mm512_max_pd);
    roundings!(_mm512_roundscale_pd);
    intrinsics! {
        to_bits(a: Self) -> I64x8 = I64x8(_mm512_castpd_si512(a.0));
        from_bits(a: I64x8) -> Self = Self(_mm512_castsi512_pd(a.0));
        sqrt(a: Self) -> Self = Self(_mm512_sqrt_pd(a.0));
        eq(a: Self, b: Self) -> M8 = M8(_mm512_cmp_pd_mask::<_CMP_EQ_OQ>(a.0, b.0));
        lt(a: Self, b: Self) -> M8 = M8(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(a.0, b.0));
        le(a: Self, b: Self) -> M8 = M8(_mm512_cmp_pd_mask::<_CMP_LE_OQ>(a.0, b.0));
    }
}

impl IntReg for I32x16 {
    binary!(add: _mm512_add_epi32, sub: _mm512_sub_epi32, mul: _mm512_mullo_epi32);
    binary!(and: _mm512_and_si512, or: _mm512_or_si512, xor: _mm512_xor_si512);
    binary!(shl_each: _mm512_sllv_epi32, shr_each: _mm512_srlv_epi32, sar_each: _mm512_srav_epi32);
    shifts!(shl: _mm512_sll_epi32, shr: _mm512_srl_epi32, sar: _mm512_sra_epi32);
    intrinsics! {
        eq(a: Self, b: Self) -> M16 = M16(_mm512_cmpeq_epi32_mask(a.0, b.0));
        lt_signed(a: Self, b: Self) -> M16 = M16(_mm512_cmplt_epi32_mask(a.0, b.0));
        lt_unsigned(a: Self, b: Self) -> M16 = M16(_mm512_cmplt_epu32_mask(a.0, b.0));
    }
}

impl IntReg for I64x8 {
    binary!(add: _mm512_add_epi64, sub: _mm512_sub_epi64, mul: _mm512_mullo_epi64);
    binary!(and: _mm512_and_si512, or: _mm512_or_si512, xor: _mm512_xor_si512);
    binary!(shl_each: _mm512_sllv_epi64, shr_each: _mm512_srlv_epi64, sar_each: _mm512_srav_epi64);
    shifts!(shl: _mm512_sll_epi64, shr: _mm512_srl_epi64, sar: _mm512_sra_epi64);
    intrinsics! {
        eq(a: Self, b: Self) -> M8 = M8(_mm512_cmpeq_epi64_mask(a.0, b.0));
        lt_signed(a: Self, b: Self) -> M8 = M8(_mm512_cmplt_epi64_mask(a.0, b.0));
        lt_unsigned(a: Self, b: Self) -> M8 = M8(_mm512_cmplt_epu64_mask(a.0, b.0));
    }
}

impl Quads for F32x16 {
    intrinsics! {
        interleave(a: Self, b: Self) -> [Self; 2] =
            [Self(_mm512_unpacklo_ps(a.0, b.0)), Self(_mm512_unpackhi_ps(a.0, b.0))];
    }

    #[inline(always)]
    fn shuffle<const PICK: i32>(a: Self, b: Self) -> Self {
        // SAFETY: the level invariant.
        Self(unsafe { _mm512_shuffle_ps::<PICK>(a.0, b.0) })
    }

    #[inline(always)]
    unsafe fn load_quads(from: *const u32, stride: usize) -> Self {
        let from: *const f32 = from.cast();
        // SAFETY: the level invariant; the caller lets us read the four quads.
        unsafe {
            let low: __m256 = _mm256_loadu2_m128(from.add(stride), from);
            let high: __m256 = _mm256_loadu2_m128(from.add(3 * stride), from.add(2 * stride));
            Self(_mm512_insertf32x8::<1>(_mm512_castps256_ps512(low), high))
        }
    }

    #[inline(always)]
    unsafe fn store_quads(to: *mut u32, stride: usize, a: Self) {
        let to: *mut f32 = to.cast();
        // SAFETY: the level invariant; the caller lets us write the four quads.
        unsafe {
            _mm256_storeu2_m128(to.add(stride), to, _mm512_castps512_ps256(a.0));
            _mm256_storeu2_m128(
                to.add(3 * stride),
                to.add(2 * stride),
                _mm512_extractf32x8_ps::<1>(a.0),
            );
        }
    }
}

/// For each of the 64 words that come out of a transpose, the word that goes in. The input is a
/// matrix of `rows` by `columns`, row by row.
const fn transposition(rows: usize, columns: usize) -> [[u32; 16]; 4] {
    let mut sources: [[u32; 16]; 4] = [[0; 16]; 4];
    let mut word: usize = 0;
    while word < rows * columns {
        sources[word / 16][word % 16] = (word % rows * columns + word / rows) as u32;
        word += 1;
    }
    sources
}

/// Picks each word of the output from the first `K` registers.
#[inline(always)]
fn permute<const K: usize>(input: [I32x16; 4], sources: &[[u32; 16]; 4]) -> [I32x16; 4] {
    // SAFETY: the level invariant; each list of sources has one word a lane.
    build(
        #[inline(always)]
        |register: usize| unsafe {
            let sources: I32x16 = I32x16::load(sources[register].as_ptr());
            let late: __mmask16 = I32x16::lt_signed(Reg::splat(31), sources).0;
            let early: __m512i = _mm512_permutex2var_epi32(input[0].0, sources.0, input[1].0);
            I32x16(match K {
                2 => early,
                3 => _mm512_mask_permutexvar_epi32(early, late, sources.0, input[2].0),
                _ => _mm512_mask_blend_epi32(
                    late,
                    early,
                    _mm512_permutex2var_epi32(input[2].0, sources.0, input[3].0),
                ),
            })
        },
    )
}

impl Backend for Avx512 {
    type Doubled = Self;
    type RegMask = M16;
    type RegI32 = I32x16;
    type RegI64 = Pair<I64x8>;
    type RegF32 = F32x16;
    type RegF64 = Pair<F64x8>;
    const COMPRESSES: bool = true;

    intrinsics! {
        compress(lanes: u32, a: I32x16) -> I32x16 = I32x16(_mm512_maskz_compress_epi32(lanes as u16, a.0));
        i32_to_f32(a: I32x16) -> F32x16 = F32x16(_mm512_cvtepi32_ps(a.0));
        i32_to_f64(a: I32x16) -> Pair<F64x8> = Pair(
            F64x8(_mm512_cvtepi32_pd(_mm512_castsi512_si256(a.0))),
            F64x8(_mm512_cvtepi32_pd(_mm512_extracti64x4_epi64::<1>(a.0))),
        );
        f32_to_f64(a: F32x16) -> Pair<F64x8> = Pair(
            F64x8(_mm512_cvtps_pd(_mm512_castps512_ps256(a.0))),
            F64x8(_mm512_cvtps_pd(_mm512_extractf32x8_ps::<1>(a.0))),
        );
        f64_to_f32(a: Pair<F64x8>) -> F32x16 =
            F32x16(_mm512_insertf32x8::<1>(_mm512_castps256_ps512(_mm512_cvtpd_ps(a.0.0)), _mm512_cvtpd_ps(a.1.0)));
        f32_to_i32(a: F32x16) -> I32x16 = {
            let large = _mm512_cmp_ps_mask::<_CMP_GE_OQ>(a.0, _mm512_set1_ps(-(i32::MIN as f32)));
            let whole = _mm512_maskz_cvttps_epi32(_mm512_cmp_ps_mask::<_CMP_ORD_Q>(a.0, a.0), a.0);
            I32x16(_mm512_mask_set1_epi32(whole, large, i32::MAX))
        };
        truncate_f32(a: F32x16) -> I32x16 = I32x16(_mm512_cvttps_epi32(a.0));
        truncate_f64(a: Pair<F64x8>) -> I32x16 = I32x16(_mm512_inserti64x4::<1>(
            _mm512_castsi256_si512(_mm512_cvttpd_epi32(a.0.0)),
            _mm512_cvttpd_epi32(a.1.0),
        ));
        join(low: I32x16, high: I32x16) -> Pair<I64x8> = {
            let words: [I32x16; 4] = permute::<2>([low, high, low, low], &const { transposition(2, 16) });
            Pair(I64x8(words[0].0), I64x8(words[1].0))
        };
        split(a: Pair<I64x8>) -> [I32x16; 2] = {
            let [first, second]: [I32x16; 2] = [I32x16(a.0.0), I32x16(a.1.0)];
            let words: [I32x16; 4] = permute::<2>([first, second, first, first], &const { transposition(16, 2) });
            [words[0], words[1]]
        };
        mul_halves(a: I32x16, b: I32x16) -> [I32x16; 2] = {
            let even: __m512i = _mm512_mul_epu32(a.0, b.0);
            let odd: __m512i = _mm512_mul_epu32(_mm512_srli_epi64::<32>(a.0), _mm512_srli_epi64::<32>(b.0));
            [
                I32x16(_mm512_mask_shuffle_epi32::<_MM_PERM_CDAB>(even, 0xaaaa, odd)),
                I32x16(_mm512_mask_shuffle_epi32::<_MM_PERM_CDAB>(odd, 0x5555, even)),
            ]
        };
        mul_wide_signed(a: I32x16, b: I32x16) -> Pair<I64x8> = {
            let [a, b]: [Pair<I64x8>; 2] = [Self::join(a, a), Self::join(b, b)];
            Pair(I64x8(_mm512_mul_epi32(a.0.0, b.0.0)), I64x8(_mm512_mul_epi32(a.1.0, b.1.0)))
        };
    }

    #[inline(always)]
    unsafe fn load_8(from: *const u8) -> I32x16 {
        // SAFETY: the level invariant; the caller lets us read 16 bytes.
        I32x16(unsafe { _mm512_cvtepu8_epi32(_mm_loadu_si128(from.cast())) })
    }

    #[inline(always)]
    unsafe fn load_16(from: *const u16) -> I32x16 {
        // SAFETY: the level invariant; the caller lets us read 32 bytes.
        I32x16(unsafe { _mm512_cvtepu16_epi32(_mm256_loadu_si256(from.cast())) })
    }

    #[inline(always)]
    unsafe fn store_8(to: *mut u8, a: I32x16) {
        // SAFETY: the level invariant; the caller lets us write 16 bytes.
        unsafe { _mm_storeu_si128(to.cast(), _mm512_cvtepi32_epi8(a.0)) }
    }

    #[inline(always)]
    unsafe fn store_16(to: *mut u16, a: I32x16) {
        // SAFETY: the level invariant; the caller lets us write 32 bytes.
        unsafe { _mm256_storeu_si256(to.cast(), _mm512_cvtepi32_epi16(a.0)) }
    }

    #[inline(always)]
    unsafe fn load_f16(from: *const u16) -> F32x16 {
        // SAFETY: the level invariant; the caller lets us read 32 bytes.
        F32x16(unsafe { _mm512_cvtph_ps(_mm256_loadu_si256(from.cast())) })
    }

    #[inline(always)]
    unsafe fn store_f16(to: *mut u16, a: F32x16) {
        // SAFETY: the level invariant; the caller lets us write 32 bytes.
        unsafe { _mm256_storeu_si256(to.cast(), _mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(a.0)) }
    }

    #[inline(always)]
    unsafe fn load_words<const K: usize>(rows: *const u32, stride: usize) -> [I32x16; 4] {
        if stride != K {
            // SAFETY: the same contract.
            return unsafe { quads::load::<F32x16, K>(rows, stride) };
        }
        // SAFETY: the rows touch, so they are `K` registers that the caller lets us read.
        let input: [I32x16; 4] = build(
            #[inline(always)]
            |register: usize| unsafe { I32x16::load(rows.add(register % K * 16)) },
        );
        permute::<K>(input, &const { transposition(16, K) })
    }

    #[inline(always)]
    unsafe fn store_words<const K: usize>(rows: *mut u32, stride: usize, words: [I32x16; 4]) {
        if stride != K {
            // SAFETY: the same contract.
            return unsafe { quads::store::<F32x16, K>(rows, stride, words) };
        }
        let output: [I32x16; 4] = permute::<K>(words, &const { transposition(K, 16) });
        for (index, register) in output[..K].iter().enumerate() {
            // SAFETY: the rows touch, so they are `K` registers that the caller lets us write.
            unsafe { I32x16::store(rows.add(index * 16), *register) };
        }
    }
}
