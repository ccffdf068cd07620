//! The list of a world's slots, which doubles a piece at a time, so that no spawn copies all of it.

#![forbid(unsafe_code)]

use std::collections::TryReserveError;
use std::ops::{Index, IndexMut};

use crate::base::seldom;
use crate::memory::{Pages, try_large_list};

/// The items that each push moves while the list is doubling.
const STEP: usize = 4096;

pub(crate) struct List<T> {
    /// All the items, unless the list is doubling. Then it has the first ones.
    front: Vec<T>,
    /// While it is doubling, all the items. Only those past `front` count.
    old: Vec<T>,
    /// The length of `front` up to which a push needs nothing more. It is 0 while the list is doubling.
    limit: usize,
}

impl<T: Copy> List<T> {
    pub(crate) fn new(front: Vec<T>) -> Self {
        List { front, old: Vec::new(), limit: 0 }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.front.len().max(self.old.len())
    }

    pub(crate) fn bytes(&self) -> usize {
        (self.front.capacity() + self.old.capacity()) * size_of::<T>()
    }

    /// The first items, which are nearly always all of them.
    #[inline(always)]
    pub(crate) fn front(&self) -> &[T] {
        &self.front
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<&T> {
        if index < self.front.len() {
            return Some(&self.front[index]);
        }
        seldom();
        self.old.get(index)
    }

    /// The items as one list, to be changed as a whole.
    pub(crate) fn whole(&mut self) -> &mut Vec<T> {
        self.advance(usize::MAX);
        self.limit = 0;
        &mut self.front
    }

    /// Makes room for one push.
    #[inline(always)]
    pub(crate) fn reserve_one(&mut self, pages: Pages) -> Result<(), TryReserveError> {
        if self.front.len() < self.limit { Ok(()) } else { self.make_room(pages) }
    }

    #[cold]
    fn make_room(&mut self, pages: Pages) -> Result<(), TryReserveError> {
        // It starts while the old list has room for the pushes that it takes to move it.
        let limit = |list: &Vec<T>| list.capacity().saturating_sub(list.capacity() / STEP * 2);
        if self.old.is_empty() && self.front.len() >= limit(&self.front) {
            let wider = try_large_list((2 * self.front.capacity()).max(16), pages)?;
            self.old = std::mem::replace(&mut self.front, wider);
        }
        self.advance(if self.old.len() < self.old.capacity() { STEP } else { usize::MAX });
        self.limit = if self.old.is_empty() { limit(&self.front) } else { 0 };
        Ok(())
    }

    fn advance(&mut self, most: usize) {
        let rest = self.old.get(self.front.len()..).unwrap_or_default();
        self.front.extend_from_slice(&rest[..rest.len().min(most)]);
        if rest.len() <= most {
            self.old = Vec::new();
        }
    }

    /// It returns the item's index.
    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) -> usize {
        let index = self.front.len();
        if index >= self.limit && !self.old.is_empty() {
            seldom();
            self.old.push(item);
            return self.old.len() - 1;
        }
        self.front.push(item);
        index
    }
}

impl<T: Copy> Index<usize> for List<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        self.get(index).expect("the list has that item")
    }
}

impl<T: Copy> IndexMut<usize> for List<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        if index < self.front.len() {
            return &mut self.front[index];
        }
        seldom();
        &mut self.old[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_push_moves_more_than_a_step_and_writes_in_between_are_kept() {
        let (mut list, mut plain, mut rng) =
            (List::new(vec![]), vec![], fastrand::Rng::with_seed(1));
        for item in 0..70_000 {
            let waiting = list.len() - list.front().len();
            list.reserve_one(Pages::default()).unwrap();
            assert!(waiting <= list.len() - list.front().len() + STEP);
            assert!(list.old.is_empty() || list.old.len() < list.old.capacity());
            assert_eq!(list.push(item), plain.len());
            plain.push(item);
            let index = rng.usize(..plain.len());
            assert_eq!((list[index], list.get(plain.len())), (plain[index], None));
            (list[index], plain[index]) = (-item, -item);
        }
        assert_eq!(*list.whole(), plain);
    }
}
