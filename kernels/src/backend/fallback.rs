//! Primitives made from other primitives, for the levels that have no instruction for them.

use super::register::Word;
use super::{Backend, FloatReg, IntReg, MAX_LANES, Reg, build};

/// Applies `op` to each pair of lanes, zero-extended, and keeps the low bits.
#[inline(always)]
pub(crate) fn by_word<R: IntReg>(a: R, b: R, op: impl Fn(u64, u64) -> u64) -> R {
    R::by_lane(
        a,
        b,
        #[inline(always)]
        |a: R::Elem, b: R::Elem| Word::narrow(op(a.into(), b.into())),
    )
}

/// The high half of a signed product, from that of the unsigned one.
#[inline(always)]
pub(crate) fn sign_high_half<R: IntReg>(high: R, a: R, b: R) -> R {
    let top: u32 = R::Elem::BITS - 1;
    R::sub(R::sub(high, R::and(R::sar(a, top), b)), R::and(R::sar(b, top), a))
}

#[inline(always)]
pub(crate) fn mul_wide_signed<B: Backend>(a: B::RegI32, b: B::RegI32) -> B::RegI64 {
    let [low, high]: [B::RegI32; 2] = B::mul_halves(a, b);
    B::join(low, sign_high_half(high, a, b))
}

/// What turns the exponent of a half float into that of an `f32`, in place.
const REBIAS: u32 = (127 - 15) << 23;
/// The bits of 2⁻¹⁴, the least normal half float, as an `f32`.
const LEAST_NORMAL: u32 = REBIAS + (1 << 23);

/// The value of the half float in the low 16 bits. The high ones are zero.
#[inline(always)]
pub(crate) fn f16_to_f32<B: Backend>(a: B::RegI32) -> B::RegF32 {
    let magnitude: B::RegI32 = IntReg::and(a, Reg::splat(0x7fff));
    let normal: B::RegI32 = IntReg::add(IntReg::shl(magnitude, 13), Reg::splat(REBIAS));
    let finite: B::RegMask = IntReg::lt_signed(magnitude, Reg::splat(0x7c00));
    let large: B::RegI32 = Reg::select(finite, normal, IntReg::or(normal, Reg::splat(0xff << 23)));
    let small: B::RegF32 = FloatReg::mul(B::i32_to_f32(magnitude), Reg::splat(1.0 / 16_777_216.0));
    let subnormal: B::RegMask = IntReg::lt_signed(magnitude, Reg::splat(0x400));
    let value: B::RegF32 = Reg::select(subnormal, small, FloatReg::from_bits(large));
    FloatReg::flip_sign(value, FloatReg::from_bits(IntReg::shl(a, 16)))
}

/// The nearest half float, ties to even, in the low 16 bits.
#[inline(always)]
pub(crate) fn f32_to_f16<B: Backend>(a: B::RegF32) -> B::RegI32 {
    let magnitude: B::RegF32 = FloatReg::abs(a);
    let bits: B::RegI32 = FloatReg::to_bits(magnitude);

    // Just under half a unit, and one more if the kept part is odd, rounds ties to even.
    let odd: B::RegI32 = IntReg::and(IntReg::shr(bits, 13), Reg::splat(1));
    let rounded: B::RegI32 = IntReg::add(IntReg::add(bits, odd), Reg::splat(0xfff));
    let normal: B::RegI32 = IntReg::shr(IntReg::sub(rounded, Reg::splat(REBIAS)), 13);
    // Next to 0.5 the floats are 2⁻²⁴ apart, as the subnormal half floats are.
    let shifted: B::RegI32 = FloatReg::to_bits(FloatReg::add(magnitude, Reg::splat(0.5)));
    let small: B::RegI32 = IntReg::sub(shifted, Reg::splat(0.5_f32.to_bits()));

    let mut half: B::RegI32 =
        Reg::select(IntReg::lt_signed(bits, Reg::splat(LEAST_NORMAL)), small, normal);
    half = Reg::select(FloatReg::lt(magnitude, Reg::splat(65536.0)), half, Reg::splat(0x7c00));
    half = Reg::select(FloatReg::eq(a, a), half, Reg::splat(0x7e00));
    IntReg::or(half, IntReg::shl(IntReg::shr(FloatReg::to_bits(a), 31), 15))
}

/// # Safety
/// As for [`Backend::load_words`].
#[inline(always)]
pub(crate) unsafe fn load_words<R: Reg<Elem = u32>, const K: usize>(
    rows: *const u32,
    stride: usize,
) -> [R; 4] {
    build(
        #[inline(always)]
        |word: usize| {
            // SAFETY: the caller lets us read the first `K` words of each lane's row.
            R::from_fn(
                #[inline(always)]
                |lane: usize| unsafe { rows.add(lane * stride + word % K).read_unaligned() },
            )
        },
    )
}

/// # Safety
/// As for [`Backend::store_words`].
#[inline(always)]
pub(crate) unsafe fn store_words<R: Reg<Elem = u32>, const K: usize>(
    rows: *mut u32,
    stride: usize,
    words: [R; 4],
) {
    let words: [[u32; MAX_LANES]; K] = build(
        #[inline(always)]
        |word: usize| R::to_array(words[word]),
    );
    for lane in 0..R::LANES {
        for (word, lanes) in words.iter().enumerate() {
            // SAFETY: the caller lets us write the first `K` words of each lane's row.
            unsafe { rows.add(lane * stride + word).write_unaligned(lanes[lane]) };
        }
    }
}
