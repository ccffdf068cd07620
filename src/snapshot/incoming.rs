//! The values of a column on their way from a file: decoded already, or decoded straight into their rows.

use std::any::TypeId;

use crate::base::Error;
use crate::component::{
    Cell, Component, ComponentInfo, RawLayout, SharedValue, SharedValues, Staged,
};

/// The values of a [`Column`](super::Column), one for each row.
pub struct Values<'a>(Source<'a>);

enum Source<'a> {
    Staged(Staged),
    Packed(Box<dyn Unpack + 'a>),
}

trait Unpack {
    fn fits(&self, info: &ComponentInfo, rows: usize) -> bool;
    unsafe fn move_next(&mut self, to: Cell, count: usize);
}

/// Rows of the size of the component that `read` gives, which has a size and is not shared.
struct Packed<'a, F> {
    bytes: &'a [u8],
    read: F,
}

impl<T: Component, F: Fn(&[u8]) -> T> Unpack for Packed<'_, F> {
    fn fits(&self, info: &ComponentInfo, rows: usize) -> bool {
        info.type_id == Some(TypeId::of::<T>()) && self.bytes.len() / size_of::<T>() == rows
    }

    unsafe fn move_next(&mut self, to: Cell, count: usize) {
        let bytes = self.bytes.split_off(..count * size_of::<T>()).expect("there are that many");
        // SAFETY: the caller's promise, and there are just `count` rows.
        unsafe {
            let ptrs = to.ptrs::<T>();
            for (row, bytes) in bytes.chunks_exact(size_of::<T>()).enumerate() {
                T::Layout::write(ptrs, row, (self.read)(bytes));
            }
        }
    }
}

impl std::fmt::Debug for Values<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Values").finish_non_exhaustive()
    }
}

impl<'a> Values<'a> {
    /// Those of a Rust type.
    pub fn new<T: Component>(values: Vec<T>) -> Self {
        Values(Source::Staged(Staged::new(values)))
    }

    /// Those of a runtime component of this size, end to end.
    pub fn bytes(all: Vec<u8>, size: usize) -> Self {
        Values(Source::Staged(Staged::bytes(all, size)))
    }

    /// That many defaults of a component.
    ///
    /// # Errors
    /// If it has no default.
    pub fn defaults(component: &ComponentInfo, count: usize) -> Result<Self, Error> {
        Ok(Values(Source::Staged(component.defaults(count)?)))
    }

    /// Values that `read` makes on their way into their rows, each from as many bytes as a `T` has. That
    /// spares the memory for a list of them. Check the bytes first: if `read` panics, none of the entities
    /// stays, and those that they were to replace are gone too.
    ///
    /// # Panics
    /// If `T` has no size.
    pub fn packed<T: Component>(bytes: &'a [u8], read: impl Fn(&[u8]) -> T + 'a) -> Self {
        assert!(size_of::<T>() > 0, "values of no size can't be packed; use `Values::new`");
        match T::Layout::SHARED {
            true => Values::new(bytes.chunks_exact(size_of::<T>()).map(read).collect()),
            false => Values(Source::Packed(Box::new(Packed { bytes, read }))),
        }
    }

    /// As [`ComponentInfo::fits`].
    pub(super) fn fits(&self, info: &ComponentInfo, rows: usize) -> bool {
        match &self.0 {
            Source::Staged(values) => info.fits(values, rows),
            Source::Packed(packed) => packed.fits(info, rows),
        }
    }

    /// As [`Staged::share`].
    pub(super) fn share(&self, row: usize, all: &mut SharedValues) -> Option<SharedValue> {
        let Source::Staged(values) = &self.0 else { return None };
        values.share(row, all)
    }

    /// If it unwinds, it has leaked the values that it had moved.
    ///
    /// # Safety
    /// As for [`Staged::move_next`].
    pub(super) unsafe fn move_next(&mut self, to: Cell, count: usize) {
        // SAFETY: the same contract.
        unsafe {
            match &mut self.0 {
                Source::Staged(values) => values.move_next(to, count),
                Source::Packed(packed) => packed.move_next(to, count),
            }
        }
    }
}
