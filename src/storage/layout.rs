//! The two ways to store a column, and typed access to the rows of either.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

use harrow_kernels::__private::{
    Field, FieldInfo, Locator, MAX_LANES, Stage, describe, load_whole, store_whole,
};
use harrow_kernels::{Lanes, Read, Simd, View, Write};

use super::guard::WriteBack;
use super::{Component, Ref, Strips};

/// The default layout: a column is a slice of whole values.
#[derive(Debug)]
pub enum Whole {}

/// The layout of `#[harrow(split)]`: a column is one slice for each scalar field.
#[derive(Debug)]
pub enum Split {}

/// How a column of `T` is stored: [`Whole`] or [`Split`].
pub trait Layout<T>: RawLayout<T> {}

impl<T: 'static> Layout<T> for Whole {}
impl<T: Lanes> Layout<T> for Split {}

/// One entity's component, to be read: `&T` if it is whole, and [`Ref`] if it is split.
pub type Shared<'a, T> = <<T as Component>::Layout as RawLayout<T>>::Shared<'a>;
/// A chunk's column: `&[T]` if it is whole, and a struct with a slice for each field if it is split.
pub type Slices<'a, T> = <<T as Component>::Layout as RawLayout<T>>::Slices<Read<'a>>;
/// As [`Slices`], to be written.
pub type SlicesMut<'a, T> = <<T as Component>::Layout as RawLayout<T>>::Slices<Write<'a>>;
pub(crate) type Ptrs<T> = <<T as Component>::Layout as RawLayout<T>>::Ptrs;

/// The workings of a [`Layout`], which also seal it.
///
/// Each unsafe function needs the rows that it touches to be inside one slab, to hold values if it
/// reads them, and to be borrowed in the way and for the time that its result says.
#[doc(hidden)]
pub trait RawLayout<T>: 'static {
    type Shared<'a>: Deref<Target = T> + Copy;
    type Guard<'a>: DerefMut<Target = T>;
    type Slices<V: View>;
    /// Where the rows of a column start.
    type Ptrs: Copy;
    /// Room for [`stage`](Self::stage).
    type Stage;
    /// Whether a loop over rows vectorises better on a stage.
    const STAGED: bool;

    /// The scalar fields, if each has a strip.
    fn fields() -> Option<Vec<FieldInfo>>;

    /// The rows from `row` of the column of `T` whose first strip is `first`.
    unsafe fn ptrs(strips: Strips, first: u32, row: usize) -> Self::Ptrs;
    unsafe fn read(ptrs: Self::Ptrs, row: usize) -> T;
    unsafe fn write(ptrs: Self::Ptrs, row: usize, value: T);
    /// Moves `count` values into the first rows.
    unsafe fn write_all(ptrs: Self::Ptrs, values: *const T, count: usize);
    unsafe fn shared<'a>(ptrs: Self::Ptrs, row: usize) -> Self::Shared<'a>;
    unsafe fn guard<'a>(ptrs: Self::Ptrs, row: usize) -> Self::Guard<'a>;
    unsafe fn slices<V: View>(ptrs: Self::Ptrs, len: usize) -> Self::Slices<V>;

    /// The 16 rows from `row`, copied to `stage` if `STAGED`. There the optimiser can see that the
    /// fields don't overlap.
    unsafe fn stage(
        ptrs: Self::Ptrs,
        row: usize,
        stage: &mut MaybeUninit<Self::Stage>,
    ) -> Self::Ptrs;
    /// Copies back what `stage` gave.
    unsafe fn unstage(staged: Self::Ptrs, ptrs: Self::Ptrs, row: usize);

    /// The rows may be padding.
    unsafe fn load<S: Simd>(ptrs: Self::Ptrs, row: usize) -> T::Of<S>
    where
        T: Lanes;
    unsafe fn store<S: Simd>(ptrs: Self::Ptrs, row: usize, lanes: T::Of<S>)
    where
        T: Lanes;
}

/// Defines functions that pass their own contract on to what they call.
macro_rules! forward {
    ($($name:ident [$($generics:tt)*] ($($arg:ident: $ty:ty),*) -> $output:ty $(where $bounded:ident: $bound:path)? = $body:expr;)*) => {$(
        #[inline(always)]
        unsafe fn $name<$($generics)*>($($arg: $ty),*) -> $output $(where $bounded: $bound)? {
            // SAFETY: the contract of `RawLayout` is the one that these operations need.
            unsafe { $body }
        }
    )*};
}

impl<T: 'static> RawLayout<T> for Whole {
    type Shared<'a> = &'a T;
    type Guard<'a> = &'a mut T;
    type Slices<V: View> = V::Slice<T>;
    type Ptrs = *mut T;
    type Stage = ();
    const STAGED: bool = false;

    fn fields() -> Option<Vec<FieldInfo>> {
        None
    }

    forward! {
        ptrs[](strips: Strips, first: u32, row: usize) -> *mut T = strips.get(first).cast::<T>().add(row);
        read[](ptrs: *mut T, row: usize) -> T = ptrs.add(row).read();
        write[](ptrs: *mut T, row: usize, value: T) -> () = ptrs.add(row).write(value);
        write_all[](ptrs: *mut T, values: *const T, count: usize) -> () = ptrs.copy_from_nonoverlapping(values, count);
        shared['a](ptrs: *mut T, row: usize) -> Self::Shared<'a> = &*ptrs.add(row);
        guard['a](ptrs: *mut T, row: usize) -> Self::Guard<'a> = &mut *ptrs.add(row);
        slices[V: View](ptrs: *mut T, len: usize) -> V::Slice<T> = V::slice(ptrs, len);
        stage[](ptrs: *mut T, row: usize, _stage: &mut MaybeUninit<()>) -> *mut T = ptrs.add(row);
        load[S: Simd](ptrs: *mut T, row: usize) -> T::Of<S> where T: Lanes = load_whole::<T, S>(ptrs.add(row));
        store[S: Simd](ptrs: *mut T, row: usize, lanes: T::Of<S>) -> () where T: Lanes = store_whole::<T, S>(ptrs.add(row), lanes);
    }

    #[inline(always)]
    unsafe fn unstage(_: *mut T, _: *mut T, _: usize) {}
}

/// Finds each field of a split column in the next strip.
struct NextStrip {
    strips: Strips,
    next: u32,
    row: usize,
}

impl Locator for NextStrip {
    #[inline(always)]
    fn field<F: Field>(&mut self, _: usize) -> *mut F {
        self.next += 1;
        // SAFETY: only `ptrs` makes this, for a column that has a strip for each field, in this
        // order, and a row inside the slab.
        unsafe { self.strips.get(self.next - 1).cast::<F>().add(self.row) }
    }
}

impl<T: Lanes> RawLayout<T> for Split {
    type Shared<'a> = Ref<'a, T>;
    type Guard<'a> = WriteBack<'a, T>;
    type Slices<V: View> = T::Slices<V>;
    type Ptrs = T::Ptrs;
    type Stage = Stage<T>;
    const STAGED: bool = true;

    fn fields() -> Option<Vec<FieldInfo>> {
        Some(describe::<T>())
    }

    #[inline(always)]
    unsafe fn ptrs(strips: Strips, first: u32, row: usize) -> T::Ptrs {
        T::locate(&mut NextStrip { strips, next: first, row }, 0)
    }

    forward! {
        read[](ptrs: T::Ptrs, row: usize) -> T = T::read(ptrs, row);
        write[](ptrs: T::Ptrs, row: usize, value: T) -> () = T::write(ptrs, row, value);
        write_all[](ptrs: T::Ptrs, values: *const T, count: usize) -> () = for row in 0..count {
            T::write(ptrs, row, values.add(row).read());
        };
        shared['a](ptrs: T::Ptrs, row: usize) -> Self::Shared<'a> = Ref(T::read(ptrs, row), PhantomData);
        guard['a](ptrs: T::Ptrs, row: usize) -> Self::Guard<'a> = WriteBack::new(ptrs, row);
        slices[V: View](ptrs: T::Ptrs, len: usize) -> T::Slices<V> = T::slices::<V>(ptrs, len);
        stage[](ptrs: T::Ptrs, row: usize, stage: &mut MaybeUninit<Stage<T>>) -> T::Ptrs = {
            let staged: T::Ptrs = stage.write(Stage::uninit()).ptrs();
            T::copy(ptrs, row, staged, 0, MAX_LANES);
            staged
        };
        unstage[](staged: T::Ptrs, ptrs: T::Ptrs, row: usize) -> () = T::copy(staged, 0, ptrs, row, MAX_LANES);
        load[S: Simd](ptrs: T::Ptrs, row: usize) -> T::Of<S> = T::load::<S>(ptrs, row);
        store[S: Simd](ptrs: T::Ptrs, row: usize, lanes: T::Of<S>) -> () = T::store::<S>(ptrs, row, lanes);
    }
}
