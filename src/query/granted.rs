//! The part of a world that a system's query may use, while other systems use the rest.

#![forbid(unsafe_code)]

use std::any::type_name;
use std::marker::PhantomData;

use super::condition::{Check, Condition, Fact};
use super::handle::Borrow;
use super::plan::Plan;
use super::reader::Reader;
use super::runs::Window;
use super::{Filter, Narrowing, Query, Terms};
use crate::World;
use crate::storage::TableId;

/// How a system's [`Query`] holds the world: only for its own terms and filter.
///
/// So it can't run a kernel, take a cursor or change the structure, and a filter that is added to it may ask only
/// what its own already does. `skip_chunks` needs an `OfChunk` term.
#[derive(Clone, Copy)]
pub struct Granted<'w> {
    world: &'w World,
    declared: &'w Declared,
}

/// What a system said about one of its queries.
pub struct Declared {
    pub(crate) facts: Vec<Fact>,
    /// Its other queries that could see what this one writes, or the other way round, in a table that
    /// they share.
    pub(crate) rivals: Vec<Rival>,
}

#[derive(Clone)]
pub(crate) struct Rival {
    pub(crate) condition: Condition,
    /// Whether only filters keep the two from aliasing. Then they have no row in common, but in a
    /// table that they share, a slice or a block of lanes covers rows of both.
    pub(crate) aliases: bool,
}

impl Rival {
    fn shares_a_table<Key: Copy + Send + Sync + 'static>(
        &self,
        world: &World,
        plan: &Plan<Key>,
    ) -> bool {
        plan.tables().any(|id: TableId| {
            let known =
                |fact: Fact| fact.in_table(&world.store.tables[id]).constant(&|_: Check| None);
            self.condition.constant(&known) != Some(false)
        })
    }
}

impl Declared {
    /// Whether the query's rows give the same result in any order just now.
    pub(crate) fn may_split<Key: Copy + Send + Sync + 'static>(
        &self,
        world: &World,
        plan: &Plan<Key>,
    ) -> bool {
        !self.rivals.iter().any(|rival: &Rival| rival.shares_a_table(world, plan))
    }

    /// Whether a slice of a whole chunk, or a block of lanes, could cover another query's rows just now.
    pub(crate) fn shares_chunks<Key: Copy + Send + Sync + 'static>(
        &self,
        world: &World,
        plan: &Plan<Key>,
    ) -> bool {
        self.rivals.iter().any(|rival| rival.aliases && rival.shares_a_table(world, plan))
    }

    #[track_caller]
    pub(super) fn check_filter<F>(&self, condition: &Condition) {
        assert!(
            condition.all_leaves(&|fact: Fact| self.facts.contains(&fact)),
            "the filter `{}` asks about more than this system declared; put all of it in the parameter's type",
            type_name::<F>()
        );
    }
}

impl<'w> Borrow<'w> for Granted<'w> {
    #[inline(always)]
    fn world(&self) -> &World {
        self.world
    }

    #[inline(always)]
    fn into_world(self) -> &'w World {
        self.world
    }

    #[inline(always)]
    fn declared(&self) -> Option<&'w Declared> {
        Some(self.declared)
    }
}

impl<'w, Q: Terms, F: Filter> Query<'w, Q, F> {
    /// The plan is fresh and is that of `Q` and `F`, the world has been prepared, and the caller holds
    /// the accesses for `'w`.
    #[inline]
    pub(crate) fn granted(
        world: &'w World,
        plan: &'w Plan<Q::Key>,
        declared: &'w Declared,
        window: Window,
    ) -> Self {
        let (world, reader): (Granted<'w>, Reader<'w>) =
            (Granted { world, declared }, Reader::Fixed(window));
        Query { world, plan: Some(plan), reader, tests: (), filter: PhantomData }
    }

    /// The same query for a while, so that a system can use it more than once. Each use sees the same
    /// changes.
    #[inline]
    pub fn reborrow(&mut self) -> Query<'_, Q, F> {
        let reader: Reader<'_> = self.reader.lend();
        Query { world: self.world, plan: self.plan, reader, tests: (), filter: PhantomData }
    }
}

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// Whether a slice of a whole chunk could cover rows of another query of its system.
    #[inline]
    pub(super) fn shares_chunks(&self) -> bool {
        self.world.declared().is_some_and(|declared| {
            let world = self.world.world();
            let plan = || self.plan.unwrap_or_else(|| Plan::cached_for::<Q, F>(world));
            !declared.rivals.is_empty() && declared.shares_chunks(world, plan())
        })
    }
}
