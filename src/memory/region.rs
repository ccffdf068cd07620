//! One piece of memory from the system, on the best pages that it will give.

use std::alloc::{self, Layout};
use std::fmt;
use std::io;
use std::ptr::NonNull;

/// The pages that a world asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pages {
    /// Explicit huge pages, from the pool that an administrator has reserved, and when that is empty
    /// as [`Advised`](Self::Advised). Ask for them only where the pool is yours: past a cgroup's limit,
    /// or after a fork, touching one can end the process with SIGBUS.
    Huge,
    /// Mappings of plain pages.
    Plain,
    /// One heap allocation for each slab, so that a memory checker sees its ends. A target without
    /// mappings, a build with a sanitizer, and a process with `HARROW_HEAP_SLABS` set always use this.
    Heap,
    /// Mappings that Linux is advised to back with huge pages, and plain pages elsewhere.
    #[default]
    Advised,
}

/// The pages that a world got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum PageKind {
    /// Huge pages from the system's reserved pool.
    Explicit,
    /// Pages that the system was advised to make huge, which it does when it can.
    Advised,
    /// Plain pages.
    Plain,
    /// The global allocator's memory.
    Heap,
}

impl fmt::Display for PageKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            PageKind::Explicit => "explicit huge pages",
            PageKind::Advised => "advised huge pages",
            PageKind::Plain => "plain pages",
            PageKind::Heap => "the heap",
        })
    }
}

enum Owner {
    Heap(Layout),
    #[cfg(mmap)]
    Mapping {
        _unmaps_on_drop: memmap2::MmapRaw,
    },
}

/// `len` bytes at `start`, which stay where they are until this is dropped.
pub(super) struct Region {
    pub(super) start: NonNull<u8>,
    pub(super) len: usize,
    pub(super) kind: PageKind,
    owner: Owner,
}

impl Region {
    /// Exactly `layout`, whose size isn't 0, from the heap.
    pub(super) fn heap(layout: Layout) -> io::Result<Region> {
        assert!(layout.size() > 0);
        // SAFETY: the size isn't 0.
        let start: *mut u8 = unsafe { alloc::alloc(layout) };
        let start: NonNull<u8> = NonNull::new(start).ok_or(io::ErrorKind::OutOfMemory)?;
        Ok(Region { start, len: layout.size(), kind: PageKind::Heap, owner: Owner::Heap(layout) })
    }

    /// At least `layout`, in whole huge pages and aligned to one.
    #[cfg(mmap)]
    pub(super) fn map(layout: Layout, pages: Pages) -> io::Result<Region> {
        use memmap2::{MmapMut, MmapOptions, MmapRaw};

        use super::HUGE_PAGE;

        let layout: Layout = layout.align_to(HUGE_PAGE).map_err(io::Error::other)?.pad_to_align();
        let within = |mapping: MmapMut, kind: PageKind| -> Region {
            let mapping: MmapRaw = mapping.into();
            let base: *mut u8 = mapping.as_mut_ptr();
            let skip: usize = base.addr().wrapping_neg() % layout.align();
            assert!(skip + layout.size() <= mapping.len(), "the mapping is not aligned");
            let start: NonNull<u8> =
                NonNull::new(base.wrapping_add(skip)).expect("a mapping is not null");
            Region {
                start,
                len: layout.size(),
                kind,
                owner: Owner::Mapping { _unmaps_on_drop: mapping },
            }
        };

        if cfg!(huge_pages) && pages == Pages::Huge && layout.align() == HUGE_PAGE {
            let bits: u8 = HUGE_PAGE.ilog2() as u8;
            // An emulator may ignore the flag, and then the address gives it away.
            if let Ok(mapping) = MmapOptions::new().len(layout.size()).huge(Some(bits)).map_anon()
                && mapping.as_ptr().addr().is_multiple_of(HUGE_PAGE)
            {
                return Ok(within(mapping, PageKind::Explicit));
            }
        }
        // The slack that alignment needs is never touched, so it costs only addresses.
        let mapping: MmapMut = MmapMut::map_anon(layout.size() + layout.align())?;
        #[cfg(huge_pages)]
        if pages != Pages::Plain && mapping.advise(memmap2::Advice::HugePage).is_ok() {
            return Ok(within(mapping, PageKind::Advised));
        }
        Ok(within(mapping, PageKind::Plain))
    }

    #[cfg(not(mmap))]
    pub(super) fn map(layout: Layout, _: Pages) -> io::Result<Region> {
        Region::heap(layout)
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        match self.owner {
            // SAFETY: `heap` allocated `start` with this layout.
            Owner::Heap(layout) => unsafe { alloc::dealloc(self.start.as_ptr(), layout) },
            #[cfg(mmap)]
            Owner::Mapping { .. } => {}
        }
    }
}
