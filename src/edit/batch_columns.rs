//! The values of a batch of entities, column by column.

use std::any::type_name;

use super::{Bundle, Parts};
use crate::base::{Error, Unwind};
use crate::component::{Component, Ptrs, RawLayout, SharedValue, SharedValues};
use crate::id::for_tuples;

/// The values for a batch of entities: a `Vec<T>`, a `&[T]` of a `Copy` component, or a tuple of
/// those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a set of columns",
    note = "pass a `Vec` of components, a slice of `Copy` ones, or a tuple of those"
)]
pub trait Columns: RawColumns {}

impl<C: RawColumns> Columns for C {}

/// The workings of [`Columns`], which also seal it.
#[doc(hidden)]
pub trait RawColumns {
    type Row: Bundle;

    /// Checks each column against `len`, or sets `len` if this has the first.
    fn measure(&self, len: &mut Option<usize>) -> Result<(), Error>;

    /// As `Parts::share`, for one row.
    fn share(&self, row: usize, values: &mut SharedValues, list: &mut Vec<SharedValue>);

    /// Moves `count` values of each column, from `start`, to the first rows of `to`.
    ///
    /// # Safety
    /// Both ranges are in bounds, and the columns are then given to `forget`.
    unsafe fn move_to(
        &self,
        start: usize,
        count: usize,
        to: <Self::Row as Parts>::Ptrs,
        unwind: &mut Unwind,
    );

    /// Frees the columns without dropping their values.
    fn forget(self);
}

macro_rules! column {
    ($([$($bounds:tt)*] $column:ty, |$this:ident| $forget:expr;)*) => {$(
        impl<T: $($bounds)*> RawColumns for $column {
            type Row = T;

            fn measure(&self, len: &mut Option<usize>) -> Result<(), Error> {
                match *len.get_or_insert(self.len()) {
                    expected if expected == self.len() => Ok(()),
                    expected => Err(Error::UnevenColumns { component: type_name::<T>().into(), len: self.len(), expected }),
                }
            }

            fn share(&self, row: usize, values: &mut SharedValues, list: &mut Vec<SharedValue>) {
                Parts::share(&self[row], values, list);
            }

            #[inline]
            unsafe fn move_to(&self, start: usize, count: usize, to: Ptrs<T>, unwind: &mut Unwind) {
                // SAFETY: the ranges are in bounds, and each value is `Copy` or never dropped here.
                unsafe {
                    match T::SHARES {
                        true => write_each(&self[start..start + count], to, unwind),
                        false => T::Layout::write_all(to, self.as_ptr().add(start), count),
                    }
                }
            }

            fn forget(self) {
                let $this: Self = self;
                $forget
            }
        }
    )*};
}

column! {
    [Component] Vec<T>, |values| values.into_iter().for_each(std::mem::forget);
    [Component + Copy] &[T], |_values| ();
    [Component + Copy] &Vec<T>, |_values| ();
}

/// # Safety
/// As for `Parts::write` on the first rows, and the bundles are never used or dropped again.
unsafe fn write_each<B: Bundle>(bundles: &[B], to: B::Ptrs, unwind: &mut Unwind) {
    for (row, bundle) in bundles.iter().enumerate() {
        // SAFETY: the caller's promise.
        unsafe { std::ptr::read(bundle).write(to, row, unwind) };
    }
}

/// Whole bundles, as one column.
pub(crate) struct Bundles<B>(pub(crate) Vec<B>);

impl<B: Bundle> RawColumns for Bundles<B> {
    type Row = B;

    fn measure(&self, len: &mut Option<usize>) -> Result<(), Error> {
        *len = Some(self.0.len());
        Ok(())
    }

    fn share(&self, row: usize, values: &mut SharedValues, list: &mut Vec<SharedValue>) {
        self.0[row].share(values, list);
    }

    unsafe fn move_to(&self, start: usize, count: usize, to: B::Ptrs, unwind: &mut Unwind) {
        // SAFETY: the same contract.
        unsafe { write_each(&self.0[start..start + count], to, unwind) }
    }

    fn forget(self) {
        self.0.into_iter().for_each(std::mem::forget);
    }
}

macro_rules! tuple {
    () => {};
    ($($name:ident $index:tt)*) => {
        impl<$($name: RawColumns),*> RawColumns for ($($name,)*) {
            type Row = ($($name::Row,)*);

            fn measure(&self, len: &mut Option<usize>) -> Result<(), Error> {
                $(self.$index.measure(len)?;)*
                Ok(())
            }

            fn share(&self, row: usize, values: &mut SharedValues, list: &mut Vec<SharedValue>) {
                $(self.$index.share(row, values, list);)*
            }

            #[inline]
            unsafe fn move_to(&self, start: usize, count: usize, to: <Self::Row as Parts>::Ptrs, unwind: &mut Unwind) {
                // SAFETY: the same contract, for each member.
                unsafe { $(self.$index.move_to(start, count, to.$index, unwind);)* }
            }

            fn forget(self) {
                $(self.$index.forget();)*
            }
        }
    };
}
for_tuples!(tuple);
