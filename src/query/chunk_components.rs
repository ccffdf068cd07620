//! Keeps a chunk component up to date with the columns that it comes from.

#![forbid(unsafe_code)]

use std::any::type_name;
use std::convert::Infallible;

use super::borrow::Borrow;
use super::condition::{Fact, Name};
use super::grant::Grant;
use super::narrowing::{And, Tests};
use super::runs::Cut;
use super::{Filter, Narrowing, Query, QueryChunk, ReadOnly};
use crate::World;
use crate::change::Need;
use crate::chunk::RawChunk;
use crate::entity::Version;
use crate::table::{Derived, Table, TableId, Track};

/// The new values of one table's chunks.
struct Update<C> {
    table: TableId,
    sources: Vec<Track>,
    values: Vec<(usize, C)>,
}

impl<'w, Q: ReadOnly, F: Filter, P: Narrowing> Query<'w, Q, F, &'w mut World, P> {
    /// Gives each of the [`whole_chunks`](Self::whole_chunks) the value of `C` that `derive` works out from
    /// it, unless it has one that is up to date. It returns how many it worked out.
    ///
    /// Any `'static + Send + Sync` type can be a chunk component. A value is out of date, and counts
    /// as missing, once the chunk's rows change or a column that this query names does. So `derive`
    /// should depend on nothing else. Every query sees the same value, so derive it from all the rows
    /// that any of them may match, and not only from this one's mask. Read it with [`OfChunk`](super::OfChunk), or filter by it with
    /// [`skip_chunks`](Self::skip_chunks).
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// # use harrow_ecs::query::OfChunk;
    /// struct Highest(u32);
    ///
    /// let mut world = World::new();
    /// let ids = world.spawn_n(10_000, |index| index as u32)?;
    /// let update = |world: &mut World| {
    ///     world.query::<&u32>().update_chunk_component(|chunk| {
    ///         Highest(*chunk.into_columns().iter().max().unwrap())
    ///     })
    /// };
    /// assert!(update(&mut world) > 1);
    /// *world.get_mut::<u32>(ids[0])? = 20_000;
    /// assert_eq!(update(&mut world), 1);
    ///
    /// let high = world.query_ref::<&u32>().skip_chunks(|highest: &Highest| highest.0 < 15_000);
    /// assert_eq!(high.chunks().count(), 1);
    /// assert_eq!(world.query_ref::<OfChunk<Highest>>().get(ids[1])?.unwrap().0, 20_000);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the query has an `OfChunk`, `OfParent` or `OfTarget` term, or filters by a relation.
    #[track_caller]
    pub fn update_chunk_component<C: Send + Sync + 'static>(
        self,
        derive: impl FnMut(QueryChunk<'_, Q>) -> C,
    ) -> usize {
        assert!(
            !Q::OF_CHUNK,
            "the chunk component `{}` can't come from another; derive it from that one's columns",
            type_name::<C>()
        );
        let store = |world: &mut World, updates: Vec<Update<C>>| -> Result<usize, Infallible> {
            let count: usize = updates.iter().map(|update: &Update<C>| update.values.len()).sum();
            if count > 0 {
                let time: Version = world.store.history.clock.tick();
                for Update { table, sources, values } in updates {
                    world.store.tables.set_derived(table, sources, time, values);
                }
            }
            Ok(count)
        };
        let _floats = self.world.standard_floats();
        let Ok(count): Result<usize, Infallible> =
            self.consume(|grant: Grant<'_, Q, P>| work_out(grant, derive), store);
        count
    }
}

/// What a value depends on, in a table, if it is worked out from the named columns.
fn sources(table: &Table, names: &[Name]) -> impl Iterator<Item = Track> {
    let columns = names.iter().filter_map(|name: &Name| name.find(table));
    columns.map(Track::of).chain([Track::ROWS])
}

/// A table's values, if they were worked out from the named columns.
fn values_of<'t, C: 'static>(table: &'t Table, names: &[Name]) -> Option<&'t Derived<C>> {
    table.derived().filter(|old: &&Derived<C>| old.comes_from(sources(table, names)))
}

fn work_out<Q: ReadOnly, P: Narrowing, C: 'static>(
    grant: Grant<'_, Q, P>,
    mut derive: impl FnMut(QueryChunk<'_, Q>) -> C,
) -> Vec<Update<C>> {
    let Grant { world, plan, window, tests }: Grant<'_, Q, P> = grant;
    assert!(
        !plan.remote
            && plan.matches.condition.all_leaves(&|fact: Fact| !matches!(fact, Fact::Related(..))),
        "the chunk component `{}` can't come from a query on relations, whose changes it wouldn't see; derive it from the chunk's own columns",
        type_name::<C>()
    );
    let names = &plan.matches.names[..];
    world.store.history.clock.need(Need::Moves);
    names.iter().for_each(|name| Fact::Changed(*name).watch(&world.store));
    // Most tables have nothing to do, and one scan of their versions is cheaper than a walk.
    let has_work = |table: &Table| -> bool {
        !values_of(table, names).is_some_and(|old: &Derived<C>| old.is_complete(table))
    };
    let grant = Grant { world, plan, window, tests: And(tests, has_work, |_: RawChunk<'_>| true) };
    let (mut runs, mut updates) = (grant.runs(None), Vec::<Update<C>>::new());
    while let Some(rows) = runs.next(Cut::Chunk, grant.tests.erased()) {
        let table = rows.table;
        if values_of::<C>(table, names).is_some_and(|old| old.get(table, rows.chunk()).is_some()) {
            continue;
        }
        if updates.last().is_none_or(|last| last.table != table.id) {
            updates.push(Update {
                table: table.id,
                sources: sources(table, names).collect(),
                values: Vec::new(),
            });
        }
        let value = derive(grant.chunk(rows, Some(runs.take_mask()), false));
        updates.last_mut().expect("it was just added").values.push((rows.chunk(), value));
    }
    updates
}

impl World {
    /// Drops every value of the chunk component `C`, so that the next update works out all of them.
    pub fn remove_chunk_component<C: 'static>(&mut self) {
        self.store.tables.remove_derived::<C>();
    }
}
