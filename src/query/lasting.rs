//! The ways in which a system uses its query more than once.

#![forbid(unsafe_code)]

use super::{Filter, Item, Iter, Query, ReadOnly, Terms};
use crate::{Entity, Error};

impl<Q: ReadOnly, F: Filter> Copy for Query<'_, Q, F> {}

impl<Q: ReadOnly, F: Filter> Clone for Query<'_, Q, F> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

/// Each of these is its namesake without `_mut`, and leaves the query to be used again.
impl<Q: Terms, F: Filter> Query<'_, Q, F> {
    /// As [`iter`](Self::iter). So is `for item in &mut query`.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// fn level(mut purses: Query<&mut u32>) {
    ///     let most = purses.iter_mut().map(|purse| *purse).max().unwrap_or(0);
    ///     for mut purse in &mut purses {
    ///         *purse = most;
    ///     }
    /// }
    /// ```
    #[inline(always)]
    pub fn iter_mut(&mut self) -> Iter<'_, Q> {
        self.reborrow().iter()
    }

    /// As [`for_each`](Self::for_each).
    #[inline]
    pub fn for_each_mut(&mut self, each: impl FnMut(Item<'_, Q>)) {
        self.reborrow().for_each(each);
    }

    /// As [`get`](Self::get).
    ///
    /// # Errors
    /// If the entity is dead or doesn't match.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<Item<'_, Q>, Error> {
        self.reborrow().get(entity)
    }

    /// As [`single`](Self::single).
    ///
    /// # Errors
    /// If there is no match, or more than one.
    pub fn single_mut(&mut self) -> Result<Item<'_, Q>, Error> {
        self.reborrow().single()
    }
}

impl<'w, Q: ReadOnly, F: Filter> IntoIterator for &Query<'w, Q, F> {
    type Item = Item<'w, Q>;
    type IntoIter = Iter<'w, Q>;

    #[inline(always)]
    fn into_iter(self) -> Iter<'w, Q> {
        self.iter()
    }
}

impl<'a, Q: Terms, F: Filter> IntoIterator for &'a mut Query<'_, Q, F> {
    type Item = Item<'a, Q>;
    type IntoIter = Iter<'a, Q>;

    #[inline(always)]
    fn into_iter(self) -> Iter<'a, Q> {
        self.iter_mut()
    }
}
