//! Values that wait outside the tables, so that all that can fail is over before a row changes.

use std::any::{Any, TypeId};
use std::vec;

use super::{Cell, Component, RawLayout, SharedValue, SharedValues};

/// The values of one component, for some rows in order.
pub(crate) struct Staged(Box<dyn Values>);

trait Values: Any + Send + Sync {
    fn fits(&self, kind: (Option<TypeId>, usize), rows: usize) -> bool;
    fn share(&self, row: usize, values: &mut SharedValues) -> Option<SharedValue>;
    unsafe fn move_next(&mut self, to: Cell, count: usize);
}

impl<T: Component> Values for vec::IntoIter<T> {
    fn fits(&self, kind: (Option<TypeId>, usize), rows: usize) -> bool {
        kind.0 == Some(TypeId::of::<T>()) && self.len() == rows
    }

    fn share(&self, row: usize, values: &mut SharedValues) -> Option<SharedValue> {
        T::Layout::share(&self.as_slice()[row], values)
    }

    unsafe fn move_next(&mut self, to: Cell, count: usize) {
        if !T::Layout::SHARED {
            // SAFETY: the caller's promise, and the values are forgotten here.
            unsafe { T::Layout::write_all(to.ptrs::<T>(), self.as_slice().as_ptr(), count) };
            self.take(count).for_each(std::mem::forget);
        }
    }
}

/// Those of a runtime component.
struct Bytes {
    all: Vec<u8>,
    size: usize,
    moved: usize,
}

impl Values for Bytes {
    fn fits(&self, kind: (Option<TypeId>, usize), rows: usize) -> bool {
        kind == (None, self.size) && rows.checked_mul(self.size) == Some(self.all.len())
    }

    fn share(&self, _: usize, _: &mut SharedValues) -> Option<SharedValue> {
        None
    }

    unsafe fn move_next(&mut self, to: Cell, count: usize) {
        let bytes: &[u8] = &self.all[self.moved..][..count * self.size];
        // SAFETY: the caller's promise; such a component is one strip, and any bytes are a value.
        unsafe {
            to.row.cell(to.strip, self.size).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        self.moved += bytes.len();
    }
}

impl Staged {
    pub(crate) fn new<T: Component>(values: Vec<T>) -> Staged {
        Staged(Box::new(values.into_iter()))
    }

    pub(crate) fn bytes(all: Vec<u8>, size: usize) -> Staged {
        Staged(Box::new(Bytes { all, size, moved: 0 }))
    }

    /// Whether it is what that many rows need, of a component with this type and size.
    pub(crate) fn fits(&self, kind: (Option<TypeId>, usize), rows: usize) -> bool {
        self.0.fits(kind, rows)
    }

    /// The world's copy of one row's value, if the component is shared. None has been moved.
    pub(crate) fn share(&self, row: usize, values: &mut SharedValues) -> Option<SharedValue> {
        self.0.share(row, values)
    }

    /// It runs no user code.
    ///
    /// # Safety
    /// It [`fits`](Self::fits) the cell's column and has that many left, and the rows from the cell on are
    /// in one slab and hold no values.
    pub(crate) unsafe fn move_next(&mut self, to: Cell, count: usize) {
        // SAFETY: the same contract.
        unsafe { self.0.move_next(to, count) }
    }

    /// The values that are left, which are of `T`.
    pub(super) fn as_slice<T: Component>(&self) -> &[T] {
        (&*self.0 as &dyn Any)
            .downcast_ref::<vec::IntoIter<T>>()
            .expect("the caller knows its type")
            .as_slice()
    }
}
