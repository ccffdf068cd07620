//! The values of a column on their way from a file: decoded already, or decoded straight into their rows.

use std::any::TypeId;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::component::{
    Cell, Component, ComponentInfo, RawLayout, SharedValue, SharedValues, Staged,
};

pub(crate) struct Incoming<'a>(Source<'a>);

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

impl From<Staged> for Incoming<'_> {
    fn from(values: Staged) -> Self {
        Incoming(Source::Staged(values))
    }
}

impl<'a> Incoming<'a> {
    /// Rows of the size of a `T`, which isn't 0. `read` may be called once tables have begun to change, and
    /// then its panic aborts the process.
    pub(crate) fn packed<T: Component>(bytes: &'a [u8], read: impl Fn(&[u8]) -> T + 'a) -> Self {
        match T::Layout::SHARED {
            true => Staged::new(bytes.chunks_exact(size_of::<T>()).map(read).collect()).into(),
            false => Incoming(Source::Packed(Box::new(Packed { bytes, read }))),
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

    /// It never unwinds.
    ///
    /// # Safety
    /// As for [`Staged::move_next`].
    pub(super) unsafe fn move_next(&mut self, to: Cell, count: usize) {
        // SAFETY: the same contract.
        let fill = || unsafe {
            match &mut self.0 {
                Source::Staged(values) => values.move_next(to, count),
                Source::Packed(packed) => packed.move_next(to, count),
            }
        };
        catch_unwind(AssertUnwindSafe(fill)).unwrap_or_else(|_payload| std::process::abort());
    }
}
