//! Drops erased values without letting a panic interrupt a structural change.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::{mem, thread};

/// Drops this many values at the pointer.
pub(super) type DropFn = unsafe fn(*mut u8, usize, &mut Unwind);

/// The first panic of some drops, held until all of them are done.
#[derive(Default)]
#[must_use]
pub(super) struct Unwind(Option<Box<dyn Any + Send>>);

impl Unwind {
    /// Goes on with the panic, unless the thread is already in one.
    #[inline]
    pub(super) fn resume(self) {
        if let Some(payload) = self.0
            && !thread::panicking()
        {
            panic::resume_unwind(payload);
        }
    }
}

/// # Safety
/// `values` points to `count` valid values of `T` that are never used again.
pub(super) unsafe fn drop_values<T>(values: *mut u8, count: usize, unwind: &mut Unwind) {
    for index in 0..count {
        // SAFETY: the caller's promise.
        let drop_one = || unsafe { values.cast::<T>().add(index).drop_in_place() };
        match panic::catch_unwind(AssertUnwindSafe(drop_one)) {
            Ok(()) => {}
            Err(payload) if unwind.0.is_none() => unwind.0 = Some(payload),
            // Dropping a payload could panic in its turn.
            Err(payload) => mem::forget(payload),
        }
    }
}
