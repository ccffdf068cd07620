//! A list that knows which of its pages have been written, so that a snapshot copies and restores only those.

#![forbid(unsafe_code)]

use std::collections::TryReserveError;
use std::ops::{Deref, Index, IndexMut};
use std::sync::Arc;

/// The values of a page. It is even.
const PAGE: usize = 512;

pub(crate) struct Paged<T> {
    values: Vec<T>,
    /// When each page was last written. One that has no time counts as written just now.
    written: Vec<u64>,
    /// It is later than the time of every copy.
    now: u64,
}

/// A copy of such a list.
pub(super) struct Pages<T> {
    pages: Vec<Arc<[T]>>,
    time: u64,
}

impl<T> Pages<T> {
    /// Empty if it has no such page.
    pub(super) fn page(&self, number: usize) -> &[T] {
        self.pages.get(number).map_or(&[], |page| page)
    }
}

impl<T: Copy> Paged<T> {
    pub(super) const fn new() -> Self {
        Paged { values: Vec::new(), written: Vec::new(), now: 0 }
    }

    #[inline(always)]
    fn touch(&mut self, index: usize) {
        if let Some(written) = self.written.get_mut(index / PAGE) {
            *written = self.now;
        }
    }

    /// For a change to all of it.
    pub(super) fn whole(&mut self) -> &mut Vec<T> {
        self.written.clear();
        &mut self.values
    }

    #[inline(always)]
    pub(super) fn capacity(&self) -> usize {
        self.values.capacity()
    }

    pub(super) fn try_reserve(&mut self, more: usize) -> Result<(), TryReserveError> {
        self.values.try_reserve(more)
    }

    #[inline(always)]
    pub(super) fn extend(&mut self, values: impl IntoIterator<Item = T>) {
        self.touch(self.values.len());
        self.values.extend(values);
    }

    /// Empty if it has no such page.
    pub(super) fn page(&self, number: usize) -> &[T] {
        self.values.chunks(PAGE).nth(number).unwrap_or_default()
    }

    fn is_same(&self, number: usize, old: &Pages<T>) -> bool {
        number < old.pages.len() && self.written.get(number).is_some_and(|time| *time <= old.time)
    }

    /// It shares with an earlier copy the pages that have been the same since.
    pub(super) fn copy(&mut self, earlier: Option<&Pages<T>>) -> Pages<T> {
        let copy = |(number, page): (usize, &[T])| match earlier {
            Some(old) if self.is_same(number, old) => Arc::clone(&old.pages[number]),
            _ => page.into(),
        };
        let pages = Vec::from_iter(self.values.chunks(PAGE).enumerate().map(copy));
        self.written.resize(pages.len(), self.now);
        self.now += 1;
        Pages { pages, time: self.now - 1 }
    }

    /// The pages in which it may differ from a copy, each with the index of its first value.
    pub(super) fn differences(&self, old: &Pages<T>) -> impl Iterator<Item = (usize, usize)> {
        let numbers = 0..self.values.len().div_ceil(PAGE).max(old.pages.len());
        numbers.filter(|number| !self.is_same(*number, old)).map(|number| (number, number * PAGE))
    }

    pub(super) fn rewind(&mut self, old: &Pages<T>) {
        let len = old.pages.last().map_or(0, |last| (old.pages.len() - 1) * PAGE + last.len());
        self.values.truncate(len);
        self.written.truncate(old.pages.len());
        for (number, page) in old.pages.iter().enumerate() {
            if !self.is_same(number, old) {
                let end = self.values.len().min(number * PAGE + page.len());
                self.values.splice(number * PAGE..end, page.iter().copied());
                self.touch(number * PAGE);
            }
        }
    }
}

impl<T> Deref for Paged<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.values
    }
}

impl<T> Index<usize> for Paged<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        &self.values[index]
    }
}

impl<T: Copy> IndexMut<usize> for Paged<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.touch(index);
        &mut self.values[index]
    }
}
