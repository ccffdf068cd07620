//! The leaves of a [`Lanes`] type.

use std::str::FromStr;

use super::{Lanes, Locator, Vector, View};
#[cfg(feature = "half")]
use crate::F32;

use crate::lanes::element::Primitive;
use crate::{Element, Mask, Number, Optional, Simd};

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
/// `store_run` writes only valid values, whatever the lanes hold. `FILLER` is a valid value.
#[doc(hidden)]
pub unsafe trait Field: Copy + Send + Sync + 'static {
    /// Its lanes.
    type Of<S: Simd>: Vector<Simd = S>;
    /// How it compares.
    const KIND: Kind;
    /// The bits of a valid value, in the low bytes.
    const FILLER: u64 = 0;

    /// `value` in every lane.
    fn splat<S: Simd>(value: Self) -> Self::Of<S>;

    /// # Safety
    /// `from` is readable for `S::LANES` initialised values. It needs no alignment.
    unsafe fn load_run<S: Simd>(from: *const Self) -> Self::Of<S>;

    /// # Safety
    /// `to` is writable for `S::LANES` values. It needs no alignment.
    unsafe fn store_run<S: Simd>(to: *mut Self, lanes: Self::Of<S>);

    /// The value, for people.
    fn show(value: Self) -> String;
    /// The value that is shown so, or else what the text should have been.
    fn parse(text: &str) -> Result<Self, String>;
    /// The value on a scale, to draw it by.
    fn number(value: Self) -> f64;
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

// SAFETY: any bits are a valid number.
unsafe impl<T: Element> Field for T {
    type Of<S: Simd> = Number<T, S>;
    const KIND: Kind = <T as Primitive>::KIND;

    #[inline(always)]
    fn splat<S: Simd>(value: T) -> Number<T, S> {
        Number::splat(value)
    }

    #[inline(always)]
    unsafe fn load_run<S: Simd>(from: *const T) -> Number<T, S> {
        // SAFETY: the same contract.
        unsafe { T::load_lanes(from) }
    }

    #[inline(always)]
    unsafe fn store_run<S: Simd>(to: *mut T, lanes: Number<T, S>) {
        // SAFETY: the same contract.
        unsafe { T::store_lanes(to, lanes) }
    }

    fn show(value: T) -> String {
        format!("{value:?}")
    }

    fn parse(text: &str) -> Result<T, String> {
        parse_number(text, std::any::type_name::<T>(), T::to_f64)
    }

    #[inline]
    fn number(value: T) -> f64 {
        T::to_f64(value)
    }
}

/// Digits that are too many for a float are no way to write infinity.
fn parse_number<T: FromStr + Copy>(
    text: &str,
    name: &str,
    number: fn(T) -> f64,
) -> Result<T, String> {
    let fits =
        |value: &T| number(*value).is_finite() || !text.contains(|c: char| c.is_ascii_digit());
    text.parse().ok().filter(fits).ok_or_else(|| format!("a value of `{name}`"))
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

            fn show(value: Self) -> String {
                value.to_string()
            }

            #[inline]
            fn parse(text: &str) -> Result<Self, String> {
                parse_number(text, stringify!($plain), f64::from)
            }

            #[inline]
            fn number(value: Self) -> f64 {
                value.into()
            }
        }

        crate::__impl_widen!(impl[] $plain where []; $lanes<__S>);
    )*};
}

fields! {
    bool => Mask, Exact, |from| Number::<i32, S>(S::load_8(from.cast())).gt(0), |to, a| S::store_8(to.cast(), a.select(1_u32, 0).0);
}

#[cfg(feature = "half")]
fields! {
    half::f16 => F32, Float, |from| Number(S::load_f16(from.cast())), |to, a| S::store_f16(to.cast(), a.0);
}

/// A field whose `Option` is a field too.
///
/// # Safety
/// That `Option` has its size, and zeros are its `None`. The functions keep the contract of [`Field`] for it.
pub unsafe trait NeverZero: Field {
    /// Its lanes.
    type Value<S: Simd>: Vector<Simd = S, Plain = Self>;

    /// `value` in every lane.
    fn splat_option<S: Simd>(value: Option<Self>) -> Optional<Self::Value<S>, S>;
    /// # Safety
    /// As for `load_run`.
    unsafe fn load_options<S: Simd>(from: *const Option<Self>) -> Optional<Self::Value<S>, S>;
    /// # Safety
    /// As for `store_run`.
    unsafe fn store_options<S: Simd>(to: *mut Option<Self>, lanes: Optional<Self::Value<S>, S>);
}

// SAFETY: that is the contract of `NeverZero`.
unsafe impl<F: NeverZero> Field for Option<F> {
    type Of<S: Simd> = Optional<F::Value<S>, S>;
    const KIND: Kind = F::KIND;

    #[inline(always)]
    fn splat<S: Simd>(value: Self) -> Optional<F::Value<S>, S> {
        F::splat_option(value)
    }

    #[inline(always)]
    unsafe fn load_run<S: Simd>(from: *const Self) -> Optional<F::Value<S>, S> {
        // SAFETY: the same contract.
        unsafe { F::load_options(from) }
    }

    #[inline(always)]
    unsafe fn store_run<S: Simd>(to: *mut Self, lanes: Optional<F::Value<S>, S>) {
        // SAFETY: the same contract.
        unsafe { F::store_options(to, lanes) }
    }

    fn show(value: Self) -> String {
        value.map_or("None".into(), |value| format!("Some({})", F::show(value)))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let inner = text.strip_prefix("Some(").and_then(|it| it.strip_suffix(')')).unwrap_or(text);
        let some = (text != "None").then(|| F::parse(inner)).transpose();
        some.map_err(|wanted| format!("`None` or {wanted}"))
    }

    fn number(value: Self) -> f64 {
        value.map_or(f64::NAN, F::number)
    }
}

impl<T: Element, S: Simd> Vector for Number<T, S> {
    type Simd = S;
    type Plain = T;
}

impl<S: Simd> Vector for Mask<S> {
    type Simd = S;
    type Plain = bool;
}

impl<V, S: Simd> Vector for Optional<V, S>
where
    V: Vector<Simd = S, Plain: NeverZero<Value<S> = V>>,
{
    type Simd = S;
    type Plain = Option<V::Plain>;
}
