//! Plain types as trees of scalar fields, and how they get into lanes and back.
//!
//! Lanes are always loaded from one run of values for each field. A split column is that already;
//! whole values are first transposed onto a [`Stage`], which the optimiser keeps in registers.

mod array;
mod describe;
mod scalar;
mod stage;
mod structs;
mod whole;

use std::fmt::Debug;
use std::marker::PhantomData;
use std::slice;

use crate::flow::{Blend, Members, Widen};
use crate::{Mask, Simd};
pub use describe::{FieldInfo, describe};
pub use scalar::{Field, Kind, NeverZero};
pub use stage::Stage;
pub(crate) use whole::{gather, is_words};
pub use whole::{load_whole, store_whole};

/// A plain type that has a form with one lane for each row.
///
/// | plain type | lanes |
/// |---|---|
/// | a float, or an integer of up to 64 bits | a [`Number`](crate::Number), such as `F32` |
/// | `half::f16` (feature `half`) | `F32`, which a store rounds to nearest, ties to even |
/// | `bool` | `Mask` |
/// | `[T; N]` | an array of `T`'s lanes |
/// | glam's types (feature `glam`) | see `geometry` |
/// | a struct `Foo` that derives `Lanes` | `FooLanes<S>`, with the same fields |
/// | an enum `Foo` without fields, with an integer `repr`, that derives `Lanes` | `FooLanes<S>` |
///
/// The struct must be `Copy`, and its fields as visible as it is. The derive also makes
/// `FooSlices`, which holds one slice for each scalar field of a split column.
///
/// An editor can write any field, even of a private type. So no `unsafe` code may rely on what a field holds.
///
/// ```
/// use harrow_kernels::{Lanes, helper};
///
/// #[derive(Lanes, Clone, Copy)]
/// struct Health {
///     points: u16,
///     poisoned: bool,
/// }
///
/// #[helper]
/// fn suffer(health: &mut Health) {
///     if health.poisoned {
///         health.points = health.points.saturating_sub(3);
///     }
/// }
/// ```
///
/// # Safety
/// Derive it; the hidden items are not part of the API. They must all treat the type as the same
/// list of disjoint [`Field`]s, at their true offsets, and a `Self` must stay valid whatever
/// valid values those fields are given.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no lanes",
    label = "a kernel can't hold this type",
    note = "numbers, `bool`, arrays and glam types have lanes; for a struct of those or an enum without fields, add `#[derive(Lanes, Clone, Copy)]`",
    note = "move a field of any other type to a component of its own"
)]
pub unsafe trait Lanes: Copy + Send + Sync + 'static {
    /// The form with one lane for each row, at level `S`.
    type Of<S: Simd>: Vector<Simd = S>;
    /// The form with one slice for each scalar field.
    type Slices<V: View>;

    /// This value in every lane.
    fn to_lanes<S: Simd>(self) -> Self::Of<S>;

    /// For each field, where its run of values starts. The functions below need those runs to be
    /// valid for the rows that they touch, and initialised where they read.
    #[doc(hidden)]
    type Ptrs: Copy;
    /// How many of the fields are four bytes wide.
    #[doc(hidden)]
    const WORDS: usize;

    /// Asks `locator` for each field in turn, for a value that lies at `offset`.
    #[doc(hidden)]
    fn locate(locator: &mut impl Locator, offset: usize) -> Self::Ptrs;
    /// The same without names or the result, which for a long array would overflow the stack.
    #[doc(hidden)]
    #[inline(always)]
    fn visit(locator: &mut impl Locator, offset: usize) {
        Self::locate(locator, offset);
    }
    /// The row must hold valid values; zeroed padding may not.
    #[doc(hidden)]
    unsafe fn read(ptrs: Self::Ptrs, row: usize) -> Self;
    #[doc(hidden)]
    unsafe fn write(ptrs: Self::Ptrs, row: usize, value: Self);
    /// Reads `S::LANES` rows, which may be zeroed padding.
    #[doc(hidden)]
    unsafe fn load<S: Simd>(ptrs: Self::Ptrs, row: usize) -> Self::Of<S>;
    /// Writes valid values to `S::LANES` rows.
    #[doc(hidden)]
    unsafe fn store<S: Simd>(ptrs: Self::Ptrs, row: usize, lanes: Self::Of<S>);
    /// The same for a part that is `written`, as `Members` says. It may write the other members too.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn store_members<S: Simd, W: Members>(
        ptrs: Self::Ptrs,
        row: usize,
        lanes: Self::Of<S>,
        written: u64,
    ) {
        if written != 0 {
            // SAFETY: the same contract.
            unsafe { Self::store::<S>(ptrs, row, lanes) }
        }
    }
    /// Copies `count` rows between runs that don't overlap.
    #[doc(hidden)]
    unsafe fn copy(from: Self::Ptrs, from_row: usize, to: Self::Ptrs, to_row: usize, count: usize);
    /// The runs must be aligned, and borrowed as `V` says.
    #[doc(hidden)]
    unsafe fn slices<V: View>(ptrs: Self::Ptrs, len: usize) -> Self::Slices<V>;
}

/// The lanes form of a [`Lanes`] type: a number, a mask, or an array or struct of those. Only
/// `#[derive(Lanes)]` adds to them.
pub trait Vector:
    Debug + Blend<<Self as Vector>::Simd> + Widen<<Self as Vector>::Simd, Lanes = Self>
{
    /// Its level.
    type Simd: Simd;
    /// What one lane holds.
    type Plain: Lanes<Of<Self::Simd> = Self>;

    #[doc(hidden)]
    #[inline(always)]
    fn blend(mask: Mask<Self::Simd>, yes: Self, no: Self) -> Self {
        Self::mix(mask, yes, no)
    }
}

/// Says where each field's run of values is.
pub trait Locator {
    /// The run of the next field, which lies at `offset` in the outermost value.
    fn field<F: Field>(&mut self, offset: usize) -> *mut F;

    /// The fields up to the matching [`leave`](Self::leave) belong to the member `name`.
    #[inline(always)]
    fn enter(&mut self, _name: impl std::fmt::Display) {}

    /// Ends a member.
    #[inline(always)]
    fn leave(&mut self) {}
}

/// How the slices of [`Lanes::Slices`] are borrowed: [`Read`] or [`Write`].
pub trait View: sealed::Sealed {
    /// `&[T]` or `&mut [T]`.
    type Slice<T: 'static>;

    /// # Safety
    /// As for `slice::from_raw_parts`, or its `mut` twin.
    #[doc(hidden)]
    unsafe fn slice<T: 'static>(start: *mut T, len: usize) -> Self::Slice<T>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Read<'_> {}
    impl Sealed for super::Write<'_> {}
}

/// Slices that are `&'a [T]`.
#[derive(Debug)]
pub struct Read<'a>(PhantomData<&'a ()>);

/// Slices that are `&'a mut [T]`.
#[derive(Debug)]
pub struct Write<'a>(PhantomData<&'a ()>);

impl<'a> View for Read<'a> {
    type Slice<T: 'static> = &'a [T];

    #[inline(always)]
    unsafe fn slice<T: 'static>(start: *mut T, len: usize) -> &'a [T] {
        // SAFETY: the same contract.
        unsafe { slice::from_raw_parts(start, len) }
    }
}

impl<'a> View for Write<'a> {
    type Slice<T: 'static> = &'a mut [T];

    #[inline(always)]
    unsafe fn slice<T: 'static>(start: *mut T, len: usize) -> &'a mut [T] {
        // SAFETY: the same contract.
        unsafe { slice::from_raw_parts_mut(start, len) }
    }
}
