//! A query's matches in pairs, and in an order of your own. Each call lists the items first.

#![forbid(unsafe_code)]

use std::cmp::Ordering;
use std::vec;

use super::borrow::Borrow;
use super::{Filter, Item, Narrowing, Query, Terms};

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// Calls `each` once for every two matches, the earlier one first. The time grows with the square of their
    /// number, so for many use a [spatial index](crate::spatial).
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let ids = world.spawn_batch([(5_u8, 0_u32), (9, 0), (7, 0)])?;
    /// world.query::<(&u8, &mut u32)>().for_each_pair(|(a, a_wins), (b, b_wins)| {
    ///     **(if a > b { a_wins } else { b_wins }) += 1;
    /// });
    /// assert_eq!(*world.get::<u32>(ids[1])?, 2);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[track_caller]
    pub fn for_each_pair(self, mut each: impl FnMut(&mut Item<'w, Q>, &mut Item<'w, Q>)) {
        let _floats = self.world.standard_floats();
        let mut items = Vec::from_iter(self);
        let mut rest = &mut items[..];
        while let Some(first) = rest.split_off_first_mut() {
            rest.iter_mut().for_each(|second| each(first, second));
        }
    }

    /// The items, from the least to the greatest. Equal ones stay in the query's order.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_batch([("near", 1.0_f32), ("far", 9.0)])?;
    /// let sprites = world.query_ref::<(&&str, &f32)>().sorted_by(|a, b| b.1.total_cmp(a.1));
    /// assert!(sprites.map(|(name, _depth)| *name).eq(["far", "near"]));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[track_caller]
    pub fn sorted_by(
        self,
        compare: impl FnMut(&Item<'w, Q>, &Item<'w, Q>) -> Ordering,
    ) -> vec::IntoIter<Item<'w, Q>> {
        let mut items = Vec::from_iter(self);
        items.sort_by(compare);
        items.into_iter()
    }

    /// The same, by a key.
    #[track_caller]
    pub fn sorted_by_key<K: Ord>(
        self,
        mut key: impl FnMut(&Item<'w, Q>) -> K,
    ) -> vec::IntoIter<Item<'w, Q>> {
        self.sorted_by(|a, b| key(a).cmp(&key(b)))
    }
}
