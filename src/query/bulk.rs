//! Structural changes to everything that a query matches.

use std::collections::TryReserveError;
use std::convert::Infallible;
use std::ops::Range;

use super::runs::{Grant, Run, Runs};
use super::{Filter, Item, Narrowing, Query, ReadOnly, Terms};
use crate::storage::Rows;
use crate::{Bundle, Error, Refused, World};

/// Each of these moves or drops a stretch of a column at a time, and is all or nothing. Entities are
/// added to their new tables in the query's order. Then, in each table that they left, the last rows
/// fill the gaps, in order. If a component's `Drop` panics, the change is still made whole.
impl<'w, Q: Terms, F: Filter, P: Narrowing> Query<'w, Q, F, &'w mut World, P> {
    /// Despawns every match, and returns how many there were.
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
        let Ok(count): Result<usize, Infallible> =
            self.consume(rows_of, |world: &mut World, list: Vec<Rows>| {
                // SAFETY: the list is of this world's live rows, as a query gives them.
                unsafe { world.store.despawn_rows(&list) };
                Ok(count(&list))
            });
        count
    }

    /// Inserts a clone of `bundle` on every match, and returns how many there were.
    ///
    /// # Errors
    /// If the bundle has one type twice, or memory runs out. The bundle is given back.
    #[track_caller]
    pub fn insert<B: Bundle + Clone>(self, bundle: B) -> Result<usize, Refused<B>> {
        self.consume(rows_of, |world: &mut World, list: Vec<Rows>| {
            let (mut clones, count): (Vec<B>, usize) = (Vec::new(), count(&list));
            let room: Result<(), TryReserveError> = clones.try_reserve_exact(count);
            if room.is_err() {
                return Err(Refused { error: Error::heap_is_full::<B>(count), value: bundle });
            }
            clones.resize_with(count, || bundle.clone());
            // SAFETY: the list is of this world's live rows, as a query gives them.
            match unsafe { world.store.insert_on_rows(&list, clones) } {
                Ok(()) => Ok(count),
                Err(Refused { error, .. }) => Err(Refused { error, value: bundle }),
            }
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
        let find = |grant: Grant<'_, Q, P>| -> (Vec<Rows>, Vec<B>) {
            let mut bundles: Vec<B> = Vec::new();
            let list: Vec<Rows> = list_rows(grant, |ptrs: Q::Ptrs, rows: Range<usize>| {
                // SAFETY: the rows match, and the terms only read.
                bundles.extend(rows.map(|row: usize| make(unsafe { Q::item(ptrs, row) })));
            });
            (list, bundles)
        };
        self.consume(find, |world: &mut World, (list, bundles): (Vec<Rows>, Vec<B>)| {
            // SAFETY: the list is of this world's live rows, as a query gives them.
            unsafe { world.store.insert_on_rows(&list, bundles) }.map(|()| count(&list))
        })
    }

    /// Drops those of the components of `B` that each match has, enabled or not, and returns how many
    /// entities had any.
    ///
    /// # Errors
    /// If the bundle has one type twice, or memory runs out.
    #[track_caller]
    pub fn remove<B: Bundle>(self) -> Result<usize, Error> {
        self.consume(rows_of, |world: &mut World, list: Vec<Rows>| {
            // SAFETY: the list is of this world's live rows, as a query gives them.
            unsafe { world.store.remove_from_rows::<B>(&list) }
        })
    }
}

fn count(list: &[Rows]) -> usize {
    list.iter().map(|rows: &Rows| rows.range.len()).sum()
}

fn rows_of<Q: Terms, P: Narrowing>(grant: Grant<'_, Q, P>) -> Vec<Rows> {
    list_rows(grant, |_: Q::Ptrs, _: Range<usize>| {})
}

/// It also gives `visit` each stretch, as rows of a chunk.
fn list_rows<Q: Terms, P: Narrowing>(
    grant: Grant<'_, Q, P>,
    mut visit: impl FnMut(Q::Ptrs, Range<usize>),
) -> Vec<Rows> {
    let mut list: Vec<Rows> = Vec::new();
    let mut runs: Runs<'_, Q, P> = grant.runs();
    while let Some(run) = runs.next(true) {
        let Run { table, key, span }: Run<'_, Q> = run;
        // SAFETY: the key is that of the span's table.
        let ptrs: Q::Ptrs = unsafe { Q::ptrs(key, span, runs.window.now) };
        let first: usize = span.table.first_row(span);
        for rows in runs.bits(span).ranges() {
            list.push(Rows { table, range: first + rows.start..first + rows.end });
            visit(ptrs, rows);
        }
    }
    list
}
