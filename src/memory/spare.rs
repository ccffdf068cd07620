//! The mappings of dropped worlds, kept for the next ones.
//!
//! The system zeroes each fresh page, which takes longer than filling it with components. So, as an
//! allocator does, the process keeps some. They still hold their old bytes.

use std::alloc::Layout;
use std::collections::VecDeque;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use memmap2::{MmapMut, MmapRaw};

/// The most that is kept, in bytes.
const LIMIT: usize = 64 << 20;

/// The oldest come first.
static SPARE: Mutex<VecDeque<Mapping>> = Mutex::new(VecDeque::new());

/// Ordinary pages, in which `layout` fits.
pub(super) struct Mapping {
    pub(super) memory: MmapRaw,
    /// Whether the system took the advice to make the pages huge.
    pub(super) advised: bool,
    /// The layout that was asked for, and whether on huge pages.
    request: (Layout, bool),
}

fn spare() -> MutexGuard<'static, VecDeque<Mapping>> {
    SPARE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Mapping {
    /// The latest kept mapping that was made for the same request, or else a fresh one.
    pub(super) fn new(layout: Layout, advise: bool) -> io::Result<Mapping> {
        let request = (layout, advise);
        let mut kept = spare();
        if let Some(at) = kept.iter().rposition(|mapping| mapping.request == request) {
            return Ok(kept.remove(at).expect("it was just found"));
        }
        drop(kept);
        // The slack that alignment needs is never touched, so it costs only addresses.
        let map = || MmapMut::map_anon(layout.size() + layout.align());
        // What is kept must never be why a world gets no memory.
        let memory = map().or_else(|_| {
            release();
            map()
        })?;
        #[cfg(huge_pages)]
        let advised = advise && memory.advise(memmap2::Advice::HugePage).is_ok();
        #[cfg(not(huge_pages))]
        let advised = false;
        Ok(Mapping { memory: memory.into(), advised, request })
    }

    /// Keeps it, at the cost of the oldest, so that sizes which nobody asks for again don't stay.
    pub(super) fn keep(self) {
        let size = |mapping: &Mapping| mapping.request.0.size();
        if size(&self) <= LIMIT {
            let mut kept = spare();
            kept.push_back(self);
            while kept.iter().map(size).sum::<usize>() > LIMIT {
                kept.pop_front();
            }
        }
    }
}

/// Gives the system all that is kept.
pub(super) fn release() {
    spare().clear();
}
