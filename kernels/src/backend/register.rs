//! What one register of a back end can do. Lanes never interact here.

use std::mem::MaybeUninit;

use super::{MAX_LANES, fallback};

/// `std::array::from_fn`, but certain to be inlined into the function that has the target features.
#[inline(always)]
pub fn build<T, const N: usize>(mut element: impl FnMut(usize) -> T) -> [T; N] {
    let mut array: MaybeUninit<[T; N]> = MaybeUninit::uninit();
    for index in 0..N {
        // SAFETY: `index` is inside the array.
        unsafe { array.as_mut_ptr().cast::<T>().add(index).write(element(index)) };
    }
    // SAFETY: the loop wrote every element.
    unsafe { array.assume_init() }
}

/// One flag for each lane.
pub trait MaskReg: Copy {
    fn and(a: Self, b: Self) -> Self;
    fn or(a: Self, b: Self) -> Self;
    fn xor(a: Self, b: Self) -> Self;
    fn not(a: Self) -> Self;
    /// Bit `l` is lane `l`.
    fn bits(a: Self) -> u32;

    #[inline(always)]
    fn any(a: Self) -> bool {
        Self::bits(a) != 0
    }

    /// The same mask, kept as wide as its lanes. Across a branch, the optimiser would narrow it and widen it again.
    #[inline(always)]
    fn settled(a: Self) -> Self {
        a
    }
}

/// A register of numbers.
///
/// # Safety
/// `Self` has the layout of `[Elem; LANES]`, but for alignment, with `LANES <= MAX_LANES`. Every bit
/// pattern is valid for both.
pub unsafe trait Reg: Copy {
    type Elem: Copy + Default;
    type Mask: Copy;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Elem>();

    fn splat(value: Self::Elem) -> Self;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;

    /// # Safety
    /// `from` is readable for `LANES` elements.
    #[inline(always)]
    unsafe fn load(from: *const Self::Elem) -> Self {
        // SAFETY: the caller's promise, and the layout that this trait promises.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    /// # Safety
    /// `to` is writable for `LANES` elements.
    #[inline(always)]
    unsafe fn store(to: *mut Self::Elem, a: Self) {
        // SAFETY: the caller's promise, and the layout that this trait promises.
        unsafe { to.cast::<Self>().write_unaligned(a) }
    }

    #[inline(always)]
    fn from_fn(mut lane: impl FnMut(usize) -> Self::Elem) -> Self {
        let mut lanes: MaybeUninit<Self> = MaybeUninit::uninit();
        for index in 0..Self::LANES {
            // SAFETY: a register is `LANES` elements.
            unsafe { lanes.as_mut_ptr().cast::<Self::Elem>().add(index).write(lane(index)) };
        }
        // SAFETY: the loop wrote every lane.
        unsafe { lanes.assume_init() }
    }

    /// The lanes, and then zeros.
    #[inline(always)]
    fn to_array(a: Self) -> [Self::Elem; MAX_LANES] {
        let mut lanes: [Self::Elem; MAX_LANES] = [Self::Elem::default(); MAX_LANES];
        // SAFETY: `LANES <= MAX_LANES`.
        unsafe { Self::store(lanes.as_mut_ptr(), a) };
        lanes
    }

    /// For the operations that a level has no instruction for.
    #[inline(always)]
    fn by_lane(a: Self, b: Self, op: impl Fn(Self::Elem, Self::Elem) -> Self::Elem) -> Self {
        let [a, b]: [[Self::Elem; MAX_LANES]; 2] = [Self::to_array(a), Self::to_array(b)];
        Self::from_fn(
            #[inline(always)]
            |lane: usize| op(a[lane], b[lane]),
        )
    }
}

/// IEEE 754 arithmetic, rounded to nearest. A comparison with NaN is false.
pub trait FloatReg: Reg {
    type Bits: IntReg<Mask = Self::Mask>;

    fn to_bits(a: Self) -> Self::Bits;
    fn from_bits(a: Self::Bits) -> Self;
    fn add(a: Self, b: Self) -> Self;
    fn sub(a: Self, b: Self) -> Self;
    fn mul(a: Self, b: Self) -> Self;
    fn div(a: Self, b: Self) -> Self;
    fn sqrt(a: Self) -> Self;
    fn floor(a: Self) -> Self;
    fn ceil(a: Self) -> Self;
    fn trunc(a: Self) -> Self;
    fn round_ties_even(a: Self) -> Self;
    fn eq(a: Self, b: Self) -> Self::Mask;
    fn lt(a: Self, b: Self) -> Self::Mask;
    fn le(a: Self, b: Self) -> Self::Mask;

    /// x86 has just this as one instruction. Other architectures' treat NaN and zeros differently.
    #[inline(always)]
    fn min(a: Self, b: Self) -> Self {
        Self::select(Self::lt(a, b), a, b)
    }

    #[inline(always)]
    fn max(a: Self, b: Self) -> Self {
        Self::select(Self::lt(b, a), a, b)
    }

    #[inline(always)]
    fn neg(a: Self) -> Self {
        Self::from_bits(IntReg::xor(Self::to_bits(a), IntReg::sign_bit()))
    }

    #[inline(always)]
    fn abs(a: Self) -> Self {
        let magnitude: Self::Bits = IntReg::shr(IntReg::constant(u64::MAX), 1);
        Self::from_bits(IntReg::and(Self::to_bits(a), magnitude))
    }

    /// `a`, negated where `sign` has its sign bit set.
    #[inline(always)]
    fn flip_sign(a: Self, sign: Self) -> Self {
        let sign: Self::Bits = IntReg::and(Self::to_bits(sign), IntReg::sign_bit());
        Self::from_bits(IntReg::xor(Self::to_bits(a), sign))
    }
}

/// The element of an integer register.
pub trait Word: Copy + Default + Into<u64> {
    const BITS: u32 = size_of::<Self>() as u32 * 8;
    /// The low bits of `value`.
    fn narrow(value: u64) -> Self;
}

impl Word for u32 {
    #[inline(always)]
    fn narrow(value: u64) -> u32 {
        value as u32
    }
}

impl Word for u64 {
    #[inline(always)]
    fn narrow(value: u64) -> u64 {
        value
    }
}

/// Wrapping arithmetic on integers of either sign. Shift counts are less than the width.
pub trait IntReg: Reg<Elem: Word> {
    fn add(a: Self, b: Self) -> Self;
    fn sub(a: Self, b: Self) -> Self;
    fn and(a: Self, b: Self) -> Self;
    fn or(a: Self, b: Self) -> Self;
    fn xor(a: Self, b: Self) -> Self;
    fn shl(a: Self, count: u32) -> Self;
    fn shr(a: Self, count: u32) -> Self;
    fn eq(a: Self, b: Self) -> Self::Mask;
    fn lt_signed(a: Self, b: Self) -> Self::Mask;

    #[inline(always)]
    fn constant(value: u64) -> Self {
        Self::splat(Word::narrow(value))
    }

    #[inline(always)]
    fn sign_bit() -> Self {
        Self::constant(1 << (Self::Elem::BITS - 1))
    }

    #[inline(always)]
    fn lt_unsigned(a: Self, b: Self) -> Self::Mask {
        Self::lt_signed(Self::xor(a, Self::sign_bit()), Self::xor(b, Self::sign_bit()))
    }

    #[inline(always)]
    fn mul(a: Self, b: Self) -> Self {
        fallback::by_word(a, b, u64::wrapping_mul)
    }

    /// Shifts right, filling with the sign.
    #[inline(always)]
    fn sar(a: Self, count: u32) -> Self {
        let sign: Self = Self::shr(Self::sign_bit(), count);
        Self::sub(Self::xor(Self::shr(a, count), sign), sign)
    }

    #[inline(always)]
    fn shl_each(a: Self, counts: Self) -> Self {
        fallback::by_word(a, counts, |a: u64, count: u64| a << count)
    }

    #[inline(always)]
    fn shr_each(a: Self, counts: Self) -> Self {
        fallback::by_word(a, counts, |a: u64, count: u64| a >> count)
    }

    #[inline(always)]
    fn sar_each(a: Self, counts: Self) -> Self {
        let sign: Self = Self::shr_each(Self::sign_bit(), counts);
        Self::sub(Self::xor(Self::shr_each(a, counts), sign), sign)
    }
}
