//! One piece of memory from the system, on the best pages that it will give.

use std::alloc::{self, Layout};
use std::collections::TryReserveError;
use std::fmt;
use std::io;
use std::ptr::NonNull;

use super::HUGE_PAGE;
#[cfg(mmap)]
use super::spare::Mapping;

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

/// An empty list with room for `count` items, which the caller is about to fill. If it is large, plain pages
/// would take longer to fault in than it takes to fill.
pub(crate) fn large_list<T>(count: usize, pages: Pages) -> Vec<T> {
    // If there is no memory, it fails as any list does.
    try_large_list(count, pages).unwrap_or_else(|_| Vec::with_capacity(count))
}

/// The same, or an error. Huge pages are also freed in a fraction of the time.
pub(crate) fn try_large_list<T>(count: usize, pages: Pages) -> Result<Vec<T>, TryReserveError> {
    let (mut list, bytes) = (Vec::<T>::new(), count.saturating_mul(size_of::<T>()));
    if !cfg!(huge_pages) || bytes < 2 * HUGE_PAGE || !matches!(pages, Pages::Huge | Pages::Advised)
    {
        return list.try_reserve_exact(count).map(|()| list);
    }
    // With room to spare, so that its end is on a whole page too.
    list.try_reserve_exact(count.saturating_add(HUGE_PAGE.div_ceil(size_of::<T>())))?;
    #[cfg(huge_pages)]
    // SAFETY: the range is within the list's memory, and this advice changes none of its bytes.
    unsafe {
        let skipped = list.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        let start = list.as_ptr().byte_add(skipped).cast_mut().cast();
        libc::madvise(start, (bytes - skipped).next_multiple_of(HUGE_PAGE), libc::MADV_HUGEPAGE);
    }
    Ok(list)
}

/// An allocation of the global allocator.
struct Block(NonNull<u8>, Layout);

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `Region::heap` allocated it with this layout.
        unsafe { alloc::dealloc(self.0.as_ptr(), self.1) };
    }
}

enum Owner {
    Heap {
        _frees_on_drop: Block,
    },
    #[cfg(mmap)]
    Explicit {
        _unmaps_on_drop: memmap2::MmapMut,
    },
    #[cfg(mmap)]
    Ordinary(Mapping),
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
        let owner = Owner::Heap { _frees_on_drop: Block(start, layout) };
        Ok(Region { start, len: layout.size(), kind: PageKind::Heap, owner })
    }

    /// At least `layout`, in whole huge pages and aligned to one.
    #[cfg(mmap)]
    pub(super) fn map(layout: Layout, pages: Pages) -> io::Result<Region> {
        let layout = layout.align_to(HUGE_PAGE).map_err(io::Error::other)?.pad_to_align();
        let within = |base: *mut u8, kind, owner| {
            let start = base.wrapping_add(base.addr().wrapping_neg() % layout.align());
            let start = NonNull::new(start).expect("a mapping is not null");
            Ok(Region { start, len: layout.size(), kind, owner })
        };

        if cfg!(huge_pages) && pages == Pages::Huge && layout.align() == HUGE_PAGE {
            let mut options = memmap2::MmapOptions::new();
            options.len(layout.size()).huge(Some(HUGE_PAGE.ilog2() as u8));
            // An emulator may ignore the flag, and then the address gives it away.
            if let Ok(mut mapping) = options.map_anon()
                && mapping.as_ptr().addr().is_multiple_of(HUGE_PAGE)
            {
                let base = mapping.as_mut_ptr();
                return within(
                    base,
                    PageKind::Explicit,
                    Owner::Explicit { _unmaps_on_drop: mapping },
                );
            }
        }
        let mapping = Mapping::new(layout, pages != Pages::Plain)?;
        let kind = if mapping.advised { PageKind::Advised } else { PageKind::Plain };
        within(mapping.memory.as_mut_ptr(), kind, Owner::Ordinary(mapping))
    }

    #[cfg(not(mmap))]
    pub(super) fn map(layout: Layout, _: Pages) -> io::Result<Region> {
        Region::heap(layout)
    }

    /// As dropping it, but leaves an ordinary mapping to a later region.
    pub(super) fn recycle(self) {
        match self.owner {
            #[cfg(mmap)]
            Owner::Ordinary(mapping) => mapping.keep(),
            owner => drop(owner),
        }
    }
}
