//! The leaves of a [`Lanes`] type: numbers and `bool`.

use std::fmt::Debug;

use super::{Lanes, Locator, Vector, View};
use crate::backend::Reg;
use crate::{F32, F64, I32, I64, Mask, Simd, U32, U64};

/// How a field's bits compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Equal only if the bits are.
    Exact,
    /// An IEEE 754 float of the field's size: all NaNs are one value.
    Float,
}

/// A type that is stored as one run of values.
///
/// # Safety
/// It has no padding, and a size of 1, 2, 4 or 8 bytes. `load_run` accepts zeroed memory, and
/// `store_run` writes only valid values, whatever the lanes hold.
#[doc(hidden)]
pub unsafe trait Field: Copy + Debug + Send + Sync + 'static {
    /// Its lanes.
    type Of<S: Simd>: Vector<Simd = S>;
    /// How it compares.
    const KIND: Kind;

    /// `value` in every lane.
    fn splat<S: Simd>(value: Self) -> Self::Of<S>;

    /// # Safety
    /// `from` is readable for `S::LANES` initialised values. It needs no alignment.
    unsafe fn load_run<S: Simd>(from: *const Self) -> Self::Of<S>;

    /// # Safety
    /// `to` is writable for `S::LANES` values. It needs no alignment.
    unsafe fn store_run<S: Simd>(to: *mut Self, lanes: Self::Of<S>);
}

// SAFETY: the list of fields is the type itself.
#[diagnostic::do_not_recommend]
unsafe impl<F: Field> Lanes for F {
    type Of<S: Simd> = <F as Field>::Of<S>;
    type Slices<V: View> = V::Slice<F>;
    type Ptrs = *mut F;
    const WORDS: usize = (size_of::<F>() == 4) as usize;

    #[inline(always)]
    fn to_lanes<S: Simd>(self) -> Self::Of<S> {
        F::splat::<S>(self)
    }

    #[inline(always)]
    fn locate(locator: &mut impl Locator, offset: usize) -> *mut F {
        locator.field::<F>(offset)
    }

    #[inline(always)]
    unsafe fn read(run: *mut F, row: usize) -> F {
        // SAFETY: the caller says that the row holds a valid value.
        unsafe { run.add(row).read_unaligned() }
    }

    #[inline(always)]
    unsafe fn write(run: *mut F, row: usize, value: F) {
        // SAFETY: the caller says that the row is writable.
        unsafe { run.add(row).write_unaligned(value) }
    }

    #[inline(always)]
    unsafe fn load<S: Simd>(run: *mut F, row: usize) -> Self::Of<S> {
        // SAFETY: the caller says that the rows are initialised.
        unsafe { F::load_run::<S>(run.add(row)) }
    }

    #[inline(always)]
    unsafe fn store<S: Simd>(run: *mut F, row: usize, lanes: Self::Of<S>) {
        // SAFETY: the caller says that the rows are writable.
        unsafe { F::store_run::<S>(run.add(row), lanes) }
    }

    #[inline(always)]
    unsafe fn copy(from: *mut F, from_row: usize, to: *mut F, to_row: usize, count: usize) {
        // SAFETY: the caller says that both ranges are valid and apart.
        unsafe {
            to.add(to_row)
                .cast::<u8>()
                .copy_from_nonoverlapping(from.add(from_row).cast(), count * size_of::<F>())
        }
    }

    #[inline(always)]
    unsafe fn slices<V: View>(run: *mut F, len: usize) -> V::Slice<F> {
        // SAFETY: the same contract.
        unsafe { V::slice(run, len) }
    }
}

macro_rules! fields {
    ($($plain:ty => $lanes:ident, $kind:ident, |$from:ident| $load:expr, |$to:ident, $a:ident| $store:expr;)*) => {$(
        // SAFETY: zero is valid, and so is all that the store writes: any bits for a number, and 0
        // or 1 for a `bool`.
        unsafe impl Field for $plain {
            type Of<S: Simd> = $lanes<S>;
            const KIND: Kind = Kind::$kind;

            #[inline(always)]
            fn splat<S: Simd>(value: Self) -> $lanes<S> {
                $lanes::splat(value.into())
            }

            #[inline(always)]
            unsafe fn load_run<S: Simd>($from: *const Self) -> $lanes<S> {
                // SAFETY: the primitive reads one element of this size for each lane.
                unsafe { $load }
            }

            #[inline(always)]
            unsafe fn store_run<S: Simd>($to: *mut Self, $a: $lanes<S>) {
                // SAFETY: the primitive writes one element of this size for each lane.
                unsafe { $store }
            }
        }
    )*};
}

fields! {
    f32 => F32, Float, |from| F32(Reg::load(from)), |to, a| Reg::store(to, a.0);
    f64 => F64, Float, |from| F64(Reg::load(from)), |to, a| Reg::store(to, a.0);
    u32 => U32, Exact, |from| U32(Reg::load(from)), |to, a| Reg::store(to, a.0);
    u64 => U64, Exact, |from| U64(Reg::load(from)), |to, a| Reg::store(to, a.0);
    i32 => I32, Exact, |from| I32(Reg::load(from.cast())), |to, a| Reg::store(to.cast(), a.0);
    i64 => I64, Exact, |from| I64(Reg::load(from.cast())), |to, a| Reg::store(to.cast(), a.0);
    u8 => U32, Exact, |from| U32(S::load_8(from)), |to, a| S::store_8(to, a.0);
    u16 => U32, Exact, |from| U32(S::load_16(from)), |to, a| S::store_16(to, a.0);
    i8 => I32, Exact, |from| I32(S::load_8(from.cast())) << 24 >> 24, |to, a| S::store_8(to.cast(), a.0);
    i16 => I32, Exact, |from| I32(S::load_16(from.cast())) << 16 >> 16, |to, a| S::store_16(to.cast(), a.0);
    bool => Mask, Exact, |from| I32(S::load_8(from.cast())).gt(0), |to, a| S::store_8(to.cast(), a.select(1_u32, 0).0);
}

#[cfg(feature = "half")]
fields! {
    half::f16 => F32, Float, |from| F32(S::load_f16(from.cast())), |to, a| S::store_f16(to.cast(), a.0);
}
