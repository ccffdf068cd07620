//! Structural changes to everything that a query matches.

use std::convert::Infallible;

use super::grant::Grant;
use super::selection::{Selection, list_rows};
use super::{Filter, Item, Narrowing, Query, ReadOnly, Terms};
use crate::base::or_refuse;
use crate::{Bundle, Error, Refused, World};

/// With no match, each of these succeeds, whatever its bundle. Each moves or drops a stretch of a column at a time, and is all or nothing. Entities are
/// added to their new tables in the query's order. Then, in each table that they left, the last rows
/// fill the gaps, in order. If a component's `Drop` panics, the change is still made whole.
impl<'w, Q: Terms, F: Filter, P: Narrowing> Query<'w, Q, F, &'w mut World, P> {
    /// Despawns every match, and then [what goes with them](World::despawn). It returns how many
    /// matches there were.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// struct Burning;
    ///
    /// let mut world = World::new();
    /// world.spawn_n(1000, |_| "tree")?;
    /// world.spawn(1_u8);
    /// assert_eq!(world.query::<&&str>().insert(Burning)?, 1000);
    /// assert_eq!(world.query::<&Burning>().despawn(), 1000);
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[track_caller]
    pub fn despawn(self) -> usize {
        self.select().despawn()
    }

    /// Inserts a clone of `bundle` on every match, and returns how many there were.
    ///
    /// # Errors
    /// If the bundle has one type twice, or memory runs out. The bundle is given back.
    #[track_caller]
    pub fn insert<B: Bundle + Clone>(self, bundle: B) -> Result<usize, Refused<B>> {
        self.change(|selection| {
            let (mut clones, count) = (Vec::new(), selection.len());
            or_refuse!(
                clones.try_reserve_exact(count).or(Err(Error::heap_is_full::<B>(count))),
                bundle
            );
            clones.resize_with(count, || bundle.clone());
            selection.insert(clones).map_err(|it| Refused { error: it.error, value: bundle })
        })
    }

    /// Inserts on every match the bundle that `make` gives for it, and returns how many there were.
    /// All the bundles are made before any is inserted.
    ///
    /// # Errors
    /// If the bundle has one type twice, or memory runs out. The bundles are given back.
    #[track_caller]
    pub fn insert_with<B: Bundle>(
        self,
        mut make: impl FnMut(Item<'_, Q>) -> B,
    ) -> Result<usize, Refused<Vec<B>>>
    where
        Q: ReadOnly,
    {
        let find = |grant: Grant<'_, Q, P>| {
            let mut bundles = Vec::new();
            let list = list_rows(grant, |ptrs, rows| {
                // SAFETY: the rows match, and the terms only read.
                bundles.extend(rows.map(|row| make(unsafe { Q::item(ptrs, row) })));
            });
            (list, bundles)
        };
        // SAFETY: the list was just made for this world.
        self.consume(find, |world, (list, all)| unsafe { Selection::new(world, list) }.insert(all))
    }

    /// Drops those of the components of `B` that each match has, enabled or not, and returns how many
    /// entities had any.
    ///
    /// # Errors
    /// If the bundle has one type twice, or memory runs out.
    #[track_caller]
    pub fn remove<B: Bundle>(self) -> Result<usize, Error> {
        self.change(Selection::remove::<B>)
    }

    #[track_caller]
    pub(crate) fn select(self) -> Selection<'w> {
        let Ok(selection): Result<Selection<'w>, Infallible> = self.change(Ok);
        selection
    }

    #[track_caller]
    fn change<R, E>(self, change: impl FnOnce(Selection<'w>) -> Result<R, E>) -> Result<R, E> {
        let find = |grant: Grant<'_, Q, P>| list_rows(grant, |_, _| {});
        // SAFETY: the list was just made for this world.
        self.consume(find, |world, list| change(unsafe { Selection::new(world, list) }))
    }
}
