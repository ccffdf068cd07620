//! The three ways to store a column, and typed access to the rows of each.

use std::hash::Hash;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

use harrow_kernels::__private::flow::Members;
use harrow_kernels::__private::{
    Field, FieldInfo, Locator, MAX_LANES, Stage, describe, load_whole, store_whole,
};
use harrow_kernels::{Lanes, Read, Simd, View, Write};

use super::{Ref, SharedValue, SharedValues, Strips, WriteBack};
use crate::base::forward;

/// The default layout: a column is a slice of whole values.
#[derive(Debug)]
pub enum Whole {}

/// The layout of `#[harrow(split)]`: a column is one slice for each scalar field.
#[derive(Debug)]
pub enum Split {}

/// The layout of `#[harrow(shared)]`: a column is one value, which every row of the table has.
#[derive(Debug)]
pub enum Shared {}

/// How a column of `T` is stored: [`Whole`], [`Split`] or [`Shared`].
pub trait Layout<T>: RawLayout<T> {}

impl<T: 'static> Layout<T> for Whole {}
impl<T: Lanes> Layout<T> for Split {}
impl<T: Clone + Eq + Hash + Send + Sync + 'static> Layout<T> for Shared {}

/// A row of a loop. An address can scale either number by up to 8, so most columns need no counter of their own.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Turn {
    pub(crate) row: usize,
    pub(crate) thrice: usize,
}

impl Turn {
    /// Whether whole values of `T` go by `thrice`, which only x86's addresses can scale.
    pub(crate) const fn by_threes<T>() -> bool {
        cfg!(target_arch = "x86_64") && matches!(size_of::<T>(), 3 | 6 | 12 | 24)
    }

    #[inline(always)]
    pub(crate) fn at(row: usize) -> Turn {
        Turn { row, thrice: row.wrapping_mul(3) }
    }

    /// Goes to the next row, and returns this one.
    #[inline(always)]
    pub(crate) fn take(&mut self) -> Turn {
        std::mem::replace(self, Turn { row: self.row + 1, thrice: self.thrice.wrapping_add(3) })
    }
}

/// The workings of a [`Layout`], which also seal it.
///
/// Each unsafe function needs the rows that it touches to be inside one slab, to hold values if it
/// reads them, and to be borrowed in the way and for the time that its result says.
#[doc(hidden)]
pub trait RawLayout<T>: 'static {
    type Borrowed<'a>: Deref<Target = T> + Copy;
    type Slices<'a>;
    /// Where the rows of a column start.
    type Ptrs: Copy;
    /// Room for [`stage`](Self::stage).
    type Stage;
    /// Whether a loop over rows vectorises better on a stage.
    const STAGED: bool = false;
    /// Whether the rows have no values of their own. Then `read` clones, and `write` forgets.
    const SHARED: bool = false;

    /// The number of its strips. It is a constant.
    #[inline(always)]
    fn width() -> usize {
        1
    }

    /// The scalar fields, if each has a strip.
    fn fields() -> Option<Vec<FieldInfo>> {
        None
    }

    /// The world's copy of `value`, if the layout is shared.
    fn share(_value: &T, _values: &mut SharedValues) -> Option<SharedValue> {
        None
    }

    /// The rows from `row` of the column of `T` whose first strip is `first`.
    unsafe fn ptrs(strips: Strips, first: u32, row: usize) -> Self::Ptrs;
    /// A column in the aligned bytes of `rows` values, a multiple of 16. The layout isn't shared.
    unsafe fn aside(bytes: *mut u8, rows: usize) -> Self::Ptrs;
    /// For a loop that takes each row in turn: the pointers and the number that reach its row. The compiler
    /// can't see such a loop, so it doesn't turn a multiplication into a step by itself.
    #[inline(always)]
    fn step(ptrs: &mut Self::Ptrs, turn: Turn) -> (Self::Ptrs, usize) {
        (*ptrs, turn.row)
    }

    unsafe fn read(ptrs: Self::Ptrs, row: usize) -> T;
    unsafe fn write(ptrs: Self::Ptrs, row: usize, value: T);
    /// Moves `count` values into the first rows.
    unsafe fn write_all(ptrs: Self::Ptrs, values: *const T, count: usize);
    unsafe fn borrow<'a>(ptrs: Self::Ptrs, row: usize) -> Self::Borrowed<'a>;
    unsafe fn slices<'a>(ptrs: Self::Ptrs, len: usize) -> Self::Slices<'a>;
    /// Changes the first row. If the layout is shared it changes a clone, and returns that if it differs.
    unsafe fn edit(ptrs: Self::Ptrs, change: impl FnOnce(&mut T)) -> Option<T>;

    /// The 16 rows from `row`, copied to `stage` if `STAGED`. There the optimiser can see that the
    /// fields don't overlap.
    unsafe fn stage(
        ptrs: Self::Ptrs,
        row: usize,
        stage: &mut MaybeUninit<Self::Stage>,
    ) -> Self::Ptrs;

    /// The rows may be padding.
    unsafe fn load<S: Simd>(ptrs: Self::Ptrs, row: usize) -> T::Of<S>
    where
        T: Lanes;
}

/// The part of [`RawLayout`] that changes values in place.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{T}` can't be written in place",
    note = "a shared component changes with `insert`; in generic code, bound the type by `Mutable`"
)]
pub trait Writable<T>: RawLayout<T> {
    type Guard<'a>: DerefMut<Target = T>;
    type SlicesMut<'a>;

    unsafe fn guard<'a>(ptrs: Self::Ptrs, row: usize) -> Self::Guard<'a>;
    unsafe fn slices_mut<'a>(ptrs: Self::Ptrs, len: usize) -> Self::SlicesMut<'a>;
    /// Copies back what `stage` gave.
    unsafe fn unstage(staged: Self::Ptrs, ptrs: Self::Ptrs, row: usize);
    /// The rows may be padding.
    unsafe fn store<S: Simd, W: Members>(
        ptrs: Self::Ptrs,
        row: usize,
        lanes: T::Of<S>,
        written: u64,
    ) where
        T: Lanes;
}

/// `rows.add(row)`, known not to be null. Otherwise a `for` loop tests each item for `None`.
///
/// # Safety
/// As for `add`, in a slab.
#[inline(always)]
unsafe fn row_of<T>(rows: *mut T, row: usize) -> *mut T {
    // SAFETY: the caller's promise.
    unsafe {
        std::hint::assert_unchecked(!rows.is_null());
        rows.add(row)
    }
}

impl<T: 'static> RawLayout<T> for Whole {
    type Borrowed<'a> = &'a T;
    type Slices<'a> = &'a [T];
    type Ptrs = *mut T;
    type Stage = ();

    #[inline(always)]
    fn step(ptrs: &mut *mut T, turn: Turn) -> (*mut T, usize) {
        match size_of::<T>() {
            0 | 1 | 2 | 4 | 8 => (*ptrs, turn.row),
            size if Turn::by_threes::<T>() => (ptrs.wrapping_byte_add(turn.thrice * (size / 3)), 0),
            _ => (std::mem::replace(ptrs, ptrs.wrapping_add(1)), 0),
        }
    }

    forward! {
        fn ptrs(strips: Strips, first: u32, row: usize) -> *mut T = strips.get(first).cast::<T>().wrapping_add(row);
        fn aside(bytes: *mut u8, _rows: usize) -> *mut T = bytes.cast();
        fn read(ptrs: *mut T, row: usize) -> T = ptrs.add(row).read();
        fn write(ptrs: *mut T, row: usize, value: T) = ptrs.add(row).write(value);
        fn write_all(ptrs: *mut T, values: *const T, count: usize) = ptrs.copy_from_nonoverlapping(values, count);
        fn edit(ptrs: *mut T, change: impl FnOnce(&mut T)) -> Option<T> = {
            change(&mut *ptrs);
            None
        };
        fn borrow<'a>(ptrs: *mut T, row: usize) -> Self::Borrowed<'a> = &*row_of(ptrs, row);
        fn slices<'a>(ptrs: *mut T, len: usize) -> Self::Slices<'a> = Read::slice(ptrs, len);
        fn stage(ptrs: *mut T, row: usize, _stage: &mut MaybeUninit<()>) -> *mut T = ptrs.add(row);
        fn load<S: Simd>(ptrs: *mut T, row: usize) -> T::Of<S> where T: Lanes = load_whole::<T, S>(ptrs.add(row));
    }
}

impl<T: 'static> Writable<T> for Whole {
    type Guard<'a> = &'a mut T;
    type SlicesMut<'a> = &'a mut [T];

    forward! {
        fn guard<'a>(ptrs: *mut T, row: usize) -> Self::Guard<'a> = &mut *row_of(ptrs, row);
        fn slices_mut<'a>(ptrs: *mut T, len: usize) -> Self::SlicesMut<'a> = Write::slice(ptrs, len);
        fn store<S: Simd, W: Members>(ptrs: *mut T, row: usize, lanes: T::Of<S>, written: u64) where T: Lanes = if written != 0 {
            store_whole::<T, S>(ptrs.add(row), lanes);
        };
        fn unstage(_: *mut T, _: *mut T, _: usize) = ();
    }
}

impl<T: Clone + Eq + Hash + Send + Sync + 'static> RawLayout<T> for Shared {
    type Borrowed<'a> = &'a T;
    type Slices<'a> = &'a T;
    type Ptrs = *const T;
    type Stage = ();
    const SHARED: bool = true;

    fn share(value: &T, values: &mut SharedValues) -> Option<SharedValue> {
        Some(values.intern(value))
    }

    forward! {
        fn ptrs(strips: Strips, first: u32, _row: usize) -> *const T = strips.get(first).cast::<T>();
        fn aside(_: *mut u8, _: usize) -> *const T = unreachable!("a shared value has no rows");
        fn read(ptrs: *const T, _row: usize) -> T = (*ptrs).clone();
        fn edit(ptrs: *const T, change: impl FnOnce(&mut T)) -> Option<T> = {
            let mut value: T = (*ptrs).clone();
            change(&mut value);
            (value != *ptrs).then_some(value)
        };
        fn borrow<'a>(ptrs: *const T, _row: usize) -> Self::Borrowed<'a> = &*ptrs;
        fn slices<'a>(ptrs: *const T, _len: usize) -> Self::Slices<'a> = &*ptrs;
        fn load<S: Simd>(ptrs: *const T, _row: usize) -> T::Of<S> where T: Lanes = (*ptrs).to_lanes();
        fn write(_: *const T, _: usize, value: T) = std::mem::forget(value);
        fn write_all(_: *const T, _: *const T, _: usize) = ();
        fn stage(ptrs: *const T, _: usize, _: &mut MaybeUninit<()>) -> *const T = ptrs;
    }
}

/// Finds each field of a split column in the next strip.
struct NextStrip {
    strips: Strips,
    row: usize,
}

impl Locator for NextStrip {
    #[inline(always)]
    fn field<F: Field>(&mut self, _: usize) -> *mut F {
        // SAFETY: only `ptrs` makes this, for a column that has a strip for each field, in this
        // order, and a row inside the slab.
        let field: *mut F = unsafe { self.strips.get(0).cast::<F>().wrapping_add(self.row) };
        self.strips = self.strips.skip(1);
        field
    }
}

/// Gives each field of so many rows the share of their bytes that it has of one value's.
struct ByOffset {
    bytes: *mut u8,
    rows: usize,
}

impl Locator for ByOffset {
    #[inline(always)]
    fn field<F: Field>(&mut self, offset: usize) -> *mut F {
        self.bytes.wrapping_add(offset * self.rows).cast()
    }
}

/// Calls a function for each field.
struct EachField<G>(G);

impl<G: FnMut()> Locator for EachField<G> {
    #[inline(always)]
    fn field<F: Field>(&mut self, _: usize) -> *mut F {
        self.0();
        std::ptr::null_mut()
    }
}

impl<T: Lanes> RawLayout<T> for Split {
    type Borrowed<'a> = Ref<'a, T>;
    type Slices<'a> = T::Slices<Read<'a>>;
    type Ptrs = T::Ptrs;
    type Stage = Stage<T>;
    const STAGED: bool = true;

    #[inline(always)]
    fn width() -> usize {
        let mut count = 0;
        T::visit(&mut EachField(|| count += 1), 0);
        count
    }

    fn fields() -> Option<Vec<FieldInfo>> {
        Some(describe::<T>())
    }

    forward! {
        fn ptrs(strips: Strips, first: u32, row: usize) -> T::Ptrs = T::locate(&mut NextStrip { strips: strips.skip(first), row }, 0);
        fn aside(bytes: *mut u8, rows: usize) -> T::Ptrs = T::locate(&mut ByOffset { bytes, rows }, 0);
        fn read(ptrs: T::Ptrs, row: usize) -> T = T::read(ptrs, row);
        fn write(ptrs: T::Ptrs, row: usize, value: T) = T::write(ptrs, row, value);
        fn write_all(ptrs: T::Ptrs, values: *const T, count: usize) = for row in 0..count {
            T::write(ptrs, row, values.add(row).read());
        };
        fn edit(ptrs: T::Ptrs, change: impl FnOnce(&mut T)) -> Option<T> = {
            change(&mut WriteBack::new(ptrs, 0));
            None
        };
        fn borrow<'a>(ptrs: T::Ptrs, row: usize) -> Self::Borrowed<'a> = Ref(T::read(ptrs, row), PhantomData);
        fn slices<'a>(ptrs: T::Ptrs, len: usize) -> Self::Slices<'a> = T::slices::<Read<'a>>(ptrs, len);
        fn stage(ptrs: T::Ptrs, row: usize, stage: &mut MaybeUninit<Stage<T>>) -> T::Ptrs = {
            let staged: T::Ptrs = stage.write(Stage::uninit()).ptrs();
            T::copy(ptrs, row, staged, 0, MAX_LANES);
            staged
        };
        fn load<S: Simd>(ptrs: T::Ptrs, row: usize) -> T::Of<S> = T::load::<S>(ptrs, row);
    }
}

impl<T: Lanes> Writable<T> for Split {
    type Guard<'a> = WriteBack<'a, T>;
    type SlicesMut<'a> = T::Slices<Write<'a>>;

    forward! {
        fn guard<'a>(ptrs: T::Ptrs, row: usize) -> Self::Guard<'a> = WriteBack::new(ptrs, row);
        fn slices_mut<'a>(ptrs: T::Ptrs, len: usize) -> Self::SlicesMut<'a> = T::slices::<Write<'a>>(ptrs, len);
        fn unstage(staged: T::Ptrs, ptrs: T::Ptrs, row: usize) = T::copy(staged, 0, ptrs, row, MAX_LANES);
        fn store<S: Simd, W: Members>(ptrs: T::Ptrs, row: usize, lanes: T::Of<S>, written: u64) = T::store_members::<S, W>(ptrs, row, lanes, written);
    }
}
