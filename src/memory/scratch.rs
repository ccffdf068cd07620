//! One growable buffer, lent out as a list of any `Copy` type.
//!
//! The buffer at least doubles when it grows, so a list that once fitted fits wherever the buffer
//! lies. It has no length of its own: each list starts empty and reads only what it wrote.

use std::ops::{Deref, DerefMut};
use std::{fmt, slice};

use super::CACHE_LINE;

#[repr(align(64))]
struct Line {
    _bytes: [u8; CACHE_LINE],
}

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
#[derive(Default)]
pub struct Scratch {
    /// Always empty: lists live in its capacity.
    lines: Vec<Line>,
}

impl Scratch {
    /// A scratch that has allocated nothing.
    pub const fn new() -> Scratch {
        Scratch { lines: Vec::new() }
    }

    /// An empty list. It allocates only to grow past the size or alignment of every earlier list.
    #[inline]
    pub fn list<T: Copy>(&mut self) -> ScratchList<'_, T> {
        let (start, capacity) = self.room();
        ScratchList { scratch: self, start, capacity, len: 0 }
    }

    /// An aligned address for items, and how many fit there.
    #[inline]
    fn room<T>(&mut self) -> (*const T, usize) {
        let base = self.lines.as_mut_ptr();
        let skip = (base.addr().wrapping_neg() % align_of::<T>()) / CACHE_LINE;
        let bytes = self.lines.capacity().saturating_sub(skip) * CACHE_LINE;
        (base.wrapping_add(skip).cast(), bytes.checked_div(size_of::<T>()).unwrap_or(usize::MAX))
    }
}

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scratch").field("bytes", &(self.lines.capacity() * CACHE_LINE)).finish()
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
    start: *const T,
    capacity: usize,
    len: usize,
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
        unsafe { self.start.cast_mut().add(self.len).write(item) };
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
        let needed = (self.len.strict_add(1) * size_of::<T>()).div_ceil(CACHE_LINE);
        let lines = (needed + align_of::<T>() / CACHE_LINE).max(2 * self.scratch.lines.capacity());
        let mut wider = Scratch { lines: Vec::with_capacity(lines) };
        let (start, capacity) = wider.room::<T>();
        // SAFETY: the first `len` items are written, and the new buffer has room for more than that.
        unsafe { start.cast_mut().copy_from_nonoverlapping(self.start, self.len) };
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
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }
}

impl<T: Copy> DerefMut for ScratchList<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and the list borrows the buffer exclusively.
        unsafe { slice::from_raw_parts_mut(self.start.cast_mut(), self.len) }
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for ScratchList<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
