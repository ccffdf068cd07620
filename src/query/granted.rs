//! A system's query.

#![forbid(unsafe_code)]

use std::marker::PhantomData;

use super::borrow::{Borrow, Declared, Granted};
use super::plan::Plan;
use super::reader::{Reader, Window};
use super::{Filter, Narrowing, Query, Terms};
use crate::World;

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

    /// The same query for a while, to pass on, or for a method that would use it up. Each use sees the same
    /// changes.
    #[inline]
    pub fn reborrow(&mut self) -> Query<'_, Q, F> {
        Query { ..*self }
    }
}

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// Whether a slice of a whole chunk could cover rows of another query of its system.
    #[inline]
    pub(super) fn shares_chunks(&self) -> bool {
        self.world.declared().is_some_and(|declared| {
            let world = self.world.world();
            let plan = || self.plan.unwrap_or_else(|| Plan::cached_for::<Q, F>(world));
            !declared.rivals.is_empty() && declared.shares_chunks(world, &plan().matches)
        })
    }
}
