//! Drops erased values without letting a panic interrupt a structural change.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::thread;

/// Drops this many values at the pointer.
pub(crate) type DropFn = unsafe fn(*mut u8, usize, &mut Unwind);

/// The panics of some drops, held until a change is complete, so that none cuts it short.
#[derive(Debug, Default)]
#[must_use = "a panic in it is lost unless it is resumed"]
pub struct Unwind(Vec<Box<dyn Any + Send>>);

impl Unwind {
    /// Drops `value` now, and holds its panic.
    #[inline(always)]
    pub fn discard<T>(&mut self, value: T) {
        if std::mem::needs_drop::<T>() {
            self.catch(|| drop(value));
        }
    }

    #[inline(always)]
    pub(crate) fn catch(&mut self, work: impl FnOnce()) {
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(work)) {
            self.0.push(payload);
        }
    }

    /// Takes over the panics of another.
    pub fn append(&mut self, mut later: Unwind) {
        self.0.append(&mut later.0);
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Goes on with the first panic, unless the thread is already in one.
    #[inline(always)]
    pub fn resume(self) {
        if self.0.is_empty() {
            // It has allocated nothing, which the optimiser can't always see.
            std::mem::forget(self);
        } else {
            self.resume_first();
        }
    }

    #[cold]
    fn resume_first(mut self) {
        if !thread::panicking() {
            let first: Box<dyn Any + Send> = self.0.swap_remove(0);
            for later in self.0 {
                // A payload whose own drop panics must not take the place of the first.
                let _ =
                    panic::catch_unwind(AssertUnwindSafe(|| drop(later))).map_err(std::mem::forget);
            }
            panic::resume_unwind(first);
        }
    }
}

/// # Safety
/// `values` points to `count` valid values of `T` that are never used again.
pub(crate) unsafe fn drop_values<T>(values: *mut u8, count: usize, unwind: &mut Unwind) {
    for index in 0..count {
        // SAFETY: the caller's promise.
        unwind.catch(|| unsafe { values.cast::<T>().add(index).drop_in_place() });
    }
}
