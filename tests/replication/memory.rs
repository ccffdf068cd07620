//! An allocator that measures each thread, since tests run side by side.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static LIVE: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

/// The most by which the heap grew while `work` ran.
pub fn growth_in(work: impl FnOnce()) -> usize {
    let start = LIVE.get();
    PEAK.set(start);
    work();
    (PEAK.get() - start) as usize
}

struct Measuring;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Measuring {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE.set(LIVE.get().saturating_add(layout.size() as isize));
        PEAK.set(PEAK.get().max(LIVE.get()));
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        LIVE.set(LIVE.get() - layout.size() as isize);
        // SAFETY: `alloc` got `start` from the system's allocator, with `layout`.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Measuring = Measuring;
