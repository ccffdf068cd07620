//! Values that wait outside the tables, so that all that can fail is over before a row changes.

use std::any::{Any, TypeId};
use std::vec;

use super::abilities::Cell;
use super::shared::{SharedValue, SharedValues};
use super::{Component, ComponentInfo, Ptrs, RawLayout};

/// The values of one component, for some rows in order.
pub(crate) struct Staged(Box<dyn Values>);

trait Values: Any + Send + Sync {
    fn fits(&self, info: &ComponentInfo, rows: usize) -> bool;
    fn share(&self, row: usize, values: &mut SharedValues) -> Option<SharedValue>;
    unsafe fn move_next(&mut self, to: Cell, count: usize);
}

impl<T: Component> Values for vec::IntoIter<T> {
    fn fits(&self, info: &ComponentInfo, rows: usize) -> bool {
        info.type_id == Some(TypeId::of::<T>()) && self.len() == rows
    }

    fn share(&self, row: usize, values: &mut SharedValues) -> Option<SharedValue> {
        T::Layout::share(&self.as_slice()[row], values)
    }

    unsafe fn move_next(&mut self, to: Cell, count: usize) {
        if !T::Layout::SHARED {
            // SAFETY: the caller's promise, and the values are forgotten here.
            unsafe {
                let ptrs: Ptrs<T> = T::Layout::ptrs(to.strips, to.strip, to.row);
                T::Layout::write_all(ptrs, self.as_slice().as_ptr(), count);
            }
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
    fn fits(&self, info: &ComponentInfo, rows: usize) -> bool {
        info.type_id.is_none()
            && info.size() == self.size
            && rows.checked_mul(self.size) == Some(self.all.len())
    }

    fn share(&self, _: usize, _: &mut SharedValues) -> Option<SharedValue> {
        None
    }

    unsafe fn move_next(&mut self, to: Cell, count: usize) {
        let bytes: &[u8] = &self.all[self.moved..][..count * self.size];
        // SAFETY: the caller's promise; such a component is one strip, and any bytes are a value.
        unsafe {
            let rows: *mut u8 = to.strips.get(to.strip).add(to.row * self.size);
            rows.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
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

    /// Whether it is what that many rows of the component need.
    pub(super) fn fits(&self, info: &ComponentInfo, rows: usize) -> bool {
        self.0.fits(info, rows)
    }

    /// The world's copy of one row's value, if the component is shared. None has been moved.
    pub(super) fn share(&self, row: usize, values: &mut SharedValues) -> Option<SharedValue> {
        self.0.share(row, values)
    }

    /// It runs no user code.
    ///
    /// # Safety
    /// It [`fits`](Self::fits) the cell's column and has that many left, and the rows from the cell on are
    /// in one slab and hold no values.
    pub(super) unsafe fn move_next(&mut self, to: Cell, count: usize) {
        // SAFETY: the same contract.
        unsafe { self.0.move_next(to, count) }
    }

    /// Clones of some rows.
    ///
    /// # Safety
    /// The rows from the cell on are live in one slab of a column of `T`, and can be read.
    pub(super) unsafe fn gather<T: Component + Clone>(from: Cell, count: usize) -> Staged {
        // SAFETY: the caller's promise.
        Staged::new(unsafe {
            let ptrs: Ptrs<T> = T::Layout::ptrs(from.strips, from.strip, from.row);
            (0..count).map(|row: usize| T::clone(&T::Layout::borrow(ptrs, row))).collect::<Vec<T>>()
        })
    }

    /// A clone of it, which holds values of `T`.
    pub(super) fn duplicate<T: Component + Clone>(&self) -> Staged {
        let values: &vec::IntoIter<T> =
            (&*self.0 as &dyn Any).downcast_ref().expect("the caller knows its type");
        Staged(Box::new(values.clone()))
    }
}
