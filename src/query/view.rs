//! A query on a borrowed world, and the places that one comes from.

use std::fmt;
use std::marker::PhantomData;

use super::plan::{Plan, Runs};
use super::{Filter, ReadOnly, Terms};
use crate::World;

/// The entities that have the terms `Q` and pass the filter `F`, in a world that it has borrowed.
///
/// They come in the order of [`World::tables`], and then of rows. Using the query consumes it, and
/// making another is cheap: the world remembers which tables match.
///
/// # Panics
/// Using it panics, naming the type, if `Q` has `&mut T` and another term for the same `T`.
#[must_use = "a query does nothing until it is iterated"]
pub struct Query<'w, Q: Terms, F: Filter = ()> {
    /// It stands for a mutable borrow unless `Q` is read-only.
    pub(super) world: &'w World,
    /// A prepared query's, which is fresh.
    plan: Option<&'w Plan<Q::Key>>,
    filter: PhantomData<fn(F) -> F>,
}

impl<'w, Q: Terms, F: Filter> Query<'w, Q, F> {
    /// Keeps only the entities that also pass `G`. [`World`] has an example.
    #[inline]
    pub fn filter<G: Filter>(self) -> Query<'w, Q, (F, G)> {
        Query { world: self.world, plan: None, filter: PhantomData }
    }

    #[inline]
    #[track_caller]
    pub(super) fn runs(self) -> Runs<'w, Q> {
        let plan: &Plan<Q::Key> = match self.plan {
            Some(plan) => plan,
            None => Plan::cached::<Q, F>(self.world),
        };
        // SAFETY: the plan is fresh for this world, and the query gives up its borrow.
        unsafe { plan.runs(&self.world.store.tables) }
    }
}

impl<Q: Terms, F: Filter> fmt::Debug for Query<'_, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(std::any::type_name::<Self>())
    }
}

impl World {
    /// A query for the terms `Q`. The [`query`](crate::query) module has an example.
    #[inline]
    pub fn query<Q: Terms>(&mut self) -> Query<'_, Q> {
        Query { world: self, plan: None, filter: PhantomData }
    }

    /// A query that only reads. Any number can run at once, on any threads.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_batch([1_u32, 2, 3])?;
    /// for (entity, value) in world.query_ref::<(Entity, &u32)>() {
    ///     assert_eq!(world.get::<u32>(entity)?, value);
    /// }
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[inline]
    pub fn query_ref<Q: ReadOnly>(&self) -> Query<'_, Q> {
        Query { world: self, plan: None, filter: PhantomData }
    }
}

/// A query that keeps its own list of matching tables, and so skips the lookup and the lock that
/// the world's list costs.
///
/// ```
/// # use harrow_ecs::{PreparedQuery, prelude::*};
/// let mut world = World::new();
/// let mut counters = PreparedQuery::<&mut u32, Without<bool>>::new(&world);
/// let entity = world.spawn(0_u32);
/// counters.query(&mut world).for_each(|mut count| *count += 1);
/// assert_eq!(*world.get::<u32>(entity)?, 1);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct PreparedQuery<Q: Terms, F: Filter = ()> {
    world: u64,
    plan: Plan<Q::Key>,
    filter: PhantomData<fn(F) -> F>,
}

impl<Q: Terms, F: Filter> PreparedQuery<Q, F> {
    /// Prepares a query for `world` alone.
    ///
    /// # Panics
    /// If `Q` has `&mut T` and another term for the same `T`.
    #[track_caller]
    pub fn new(world: &World) -> Self {
        Self { world: world.id, plan: Plan::new::<Q>(), filter: PhantomData }
    }

    /// The query, on its world.
    ///
    /// # Panics
    /// If it was prepared for another world.
    #[inline]
    #[track_caller]
    pub fn query<'w>(&'w mut self, world: &'w mut World) -> Query<'w, Q, F> {
        self.bind(world)
    }

    /// As [`query`](Self::query), for terms that only read.
    ///
    /// # Panics
    /// If it was prepared for another world.
    #[inline]
    #[track_caller]
    pub fn query_ref<'w>(&'w mut self, world: &'w World) -> Query<'w, Q, F>
    where
        Q: ReadOnly,
    {
        self.bind(world)
    }

    #[inline]
    #[track_caller]
    fn bind<'w>(&'w mut self, world: &'w World) -> Query<'w, Q, F> {
        assert!(
            self.world == world.id,
            "the query `{}` was prepared for another world; prepare one for each",
            std::any::type_name::<Q>()
        );
        self.plan.refresh::<Q, F>(&world.store.tables);
        Query { world, plan: Some(&self.plan), filter: PhantomData }
    }
}

impl<Q: Terms, F: Filter> fmt::Debug for PreparedQuery<Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(std::any::type_name::<Self>())
    }
}
