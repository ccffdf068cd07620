//! Measures the heap that a call needs, by counting what is allocated. Memory that a world maps for
//! itself doesn't pass through the allocator, and isn't counted.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// The bytes in use since the measuring began, which fall below 0 if older ones are freed, and the most
    /// so far. Outside that it is `None`, so timed calls pay for little but one branch.
    static USED: Cell<Option<(isize, isize)>> = const { Cell::new(None) };
}

fn count(change: isize) {
    if let Some((now, most)) = USED.get() {
        USED.set(Some((now + change, most.max(now + change))));
    }
}

struct Counting;

// SAFETY: every call goes to the system's allocator as it came, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: `start` came from the system's allocator, and the caller keeps the same contract.
        unsafe { System.realloc(start, layout, size) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: `start` came from the system's allocator, with `layout`.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that `work` left held on this thread, and the most that it held at once, beyond what was held before it.
pub fn kept_and_peak(work: impl FnOnce()) -> (isize, usize) {
    USED.set(Some((0, 0)));
    work();
    USED.take().map_or((0, 0), |(now, most): (isize, isize)| (now, most as usize))
}
