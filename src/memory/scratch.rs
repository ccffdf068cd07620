//! One growable buffer, lent out as a list of any `Copy` type.
//!
//! The buffer never loses size or alignment, so it stops allocating once it has seen its work. It
//! has no length of its own: each list starts empty and reads only what it wrote.

use std::alloc::{self, Layout};
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::slice;

use super::CACHE_LINE;

/// Memory for a temporary list, which the next list reuses whatever its type.
///
/// ```
/// let mut scratch = harrow_ecs::Scratch::new();
///
/// let mut distances = scratch.list::<f32>();
/// distances.extend([3.0, 1.0, 2.0]);
/// distances.sort_unstable_by(f32::total_cmp);
/// assert_eq!(*distances, [1.0, 2.0, 3.0]);
///
/// let mut cells = scratch.list::<[u16; 2]>();
/// assert!(cells.is_empty());
/// cells.push([4, 7]);
/// ```
pub struct Scratch {
    /// Allocated with `layout` and owned, unless the size is 0.
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its allocation, and the bytes that a list leaves there are never read again.
unsafe impl Send for Scratch {}
// SAFETY: a shared reference gives no access to the allocation.
unsafe impl Sync for Scratch {}

impl Scratch {
    /// A scratch that has allocated nothing.
    pub const fn new() -> Scratch {
        Scratch { start: NonNull::dangling(), layout: Layout::new::<()>() }
    }

    /// An empty list. It allocates only to grow past the size or alignment of every earlier list.
    #[inline]
    pub fn list<T: Copy>(&mut self) -> ScratchList<'_, T> {
        let (start, capacity): (NonNull<T>, usize) = self.room();
        ScratchList { scratch: self, start, capacity, len: 0, items: PhantomData }
    }

    /// An aligned address for items, and how many fit there.
    #[inline]
    fn room<T>(&self) -> (NonNull<T>, usize) {
        if size_of::<T>() == 0 {
            (NonNull::dangling(), usize::MAX)
        } else if align_of::<T>() > self.layout.align() {
            (NonNull::dangling(), 0)
        } else {
            (self.start.cast(), self.layout.size() / size_of::<T>())
        }
    }

    /// A new buffer that fits both `needed` and whatever this one fits.
    fn widened(&self, needed: Layout) -> Scratch {
        let size: usize = needed.size().max(self.layout.size()).max(CACHE_LINE).next_power_of_two();
        let align: usize = needed.align().max(self.layout.align()).max(CACHE_LINE);
        let layout: Layout = Layout::from_size_align(size, align).expect(TOO_LONG);
        // SAFETY: the size is at least a cache line, so it is not 0.
        let start: Option<NonNull<u8>> = NonNull::new(unsafe { alloc::alloc(layout) });
        Scratch { start: start.unwrap_or_else(|| alloc::handle_alloc_error(layout)), layout }
    }
}

const TOO_LONG: &str = "a scratch list is too long for the address space";

impl Default for Scratch {
    fn default() -> Scratch {
        Scratch::new()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.layout.size() != 0 {
            // SAFETY: a buffer with a size owns `start`, which was allocated with `layout`.
            unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
        }
    }
}

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scratch").field("bytes", &self.layout.size()).finish()
    }
}

/// A list in a [`Scratch`]. It derefs to a slice.
///
/// ```
/// let mut scratch = harrow_ecs::Scratch::new();
/// let mut list = scratch.list();
/// list.extend(1..10);
/// list.retain(|n| n % 2 == 0);
/// list.truncate(3);
/// list[0] = 0;
/// assert_eq!(*list, [0, 4, 6]);
/// ```
pub struct ScratchList<'a, T: Copy> {
    scratch: &'a mut Scratch,
    /// With `capacity`, what `scratch.room()` gives. The first `len` items were written by this list.
    start: NonNull<T>,
    capacity: usize,
    len: usize,
    items: PhantomData<T>,
}

// SAFETY: it owns its items as a `Vec` does, in a buffer that it borrows exclusively.
unsafe impl<T: Copy + Send> Send for ScratchList<'_, T> {}
// SAFETY: a shared reference gives only `&[T]`.
unsafe impl<T: Copy + Sync> Sync for ScratchList<'_, T> {}

impl<T: Copy> ScratchList<'_, T> {
    /// Adds `item` at the end.
    ///
    /// # Panics
    ///
    /// If the buffer would pass `isize::MAX` bytes.
    #[inline]
    pub fn push(&mut self, item: T) {
        if self.len == self.capacity {
            self.grow();
        }
        // SAFETY: `len` is below `capacity`, so the place is aligned and inside the buffer.
        unsafe { self.start.add(self.len).write(item) };
        self.len += 1;
    }

    /// Removes every item.
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Keeps at most the first `len` items.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Keeps the items that `keep` accepts, in their order.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        let items: &mut [T] = self;
        let mut kept: usize = 0;
        for index in 0..items.len() {
            if keep(&items[index]) {
                items[kept] = items[index];
                kept += 1;
            }
        }
        self.len = kept;
    }

    /// Makes room for at least one more item.
    #[cold]
    fn grow(&mut self) {
        let count: usize = self.len.checked_add(1).expect(TOO_LONG);
        let wider: Scratch = self.scratch.widened(Layout::array::<T>(count).expect(TOO_LONG));
        let (start, capacity): (NonNull<T>, usize) = wider.room();
        // SAFETY: the first `len` items are written, and the new buffer has room for more than that.
        unsafe { start.copy_from_nonoverlapping(self.start, self.len) };
        (self.start, self.capacity) = (start, capacity);
        *self.scratch = wider;
    }
}

impl<T: Copy> Extend<T> for ScratchList<'_, T> {
    #[inline]
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item: T| self.push(item));
    }
}

impl<'item, T: Copy> Extend<&'item T> for ScratchList<'_, T> {
    #[inline]
    fn extend<I: IntoIterator<Item = &'item T>>(&mut self, items: I) {
        self.extend(items.into_iter().copied());
    }
}

impl<T: Copy> Deref for ScratchList<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: `start` is aligned, and this list wrote the first `len` items.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T: Copy> DerefMut for ScratchList<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and the list borrows the buffer exclusively.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for ScratchList<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
