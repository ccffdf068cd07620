//! A query that is kept between uses.

#![forbid(unsafe_code)]

use std::any::type_name;
use std::marker::PhantomData;

use super::borrow::Borrow;
use super::plan::Plan;
use super::reader::Reader;
use super::{Filter, Query, ReadOnly, Terms};
use crate::base::debug;
use crate::{Cursor, World};

/// A query that keeps its own list of matching tables, and so skips the lookup and the lock that
/// the world's list costs. It has its own [`Cursor`] too, which a filter on changes
/// uses as [`Query::since`] describes. To run a kernel on it, leave its terms to inference:
/// `PreparedQuery<_>`.
///
/// ```
/// # use harrow_ecs::{PreparedQuery, prelude::*};
/// let mut world = World::new();
/// let mut newcomers = PreparedQuery::<&mut u32, Added<u32>>::new(&world);
/// let entity = world.spawn(0_u32);
/// for _ in 0..3 {
///     newcomers.query(&mut world).for_each(|mut count| *count += 1);
/// }
/// assert_eq!(*world.get::<u32>(entity)?, 1);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct PreparedQuery<Q: Terms, F: Filter = ()> {
    kept: Kept<Q::Key>,
    types: PhantomData<(Invariant<Q>, Invariant<F>)>,
}

type Invariant<T> = fn(T) -> T;

/// A plan and a cursor for one world.
pub(super) struct Kept<Key> {
    world: u64,
    plan: Plan<Key>,
    cursor: Cursor,
}

impl<Key: Copy + Send + Sync + 'static> Kept<Key> {
    pub(super) fn new(world: &World, plan: Plan<Key>) -> Self {
        Kept { world: world.id, plan, cursor: Cursor::new() }
    }

    /// The query that the plan was made for, on its world, which is prepared for it.
    #[inline]
    #[track_caller]
    pub(super) fn bind<'w, Q: Terms<Key = Key>, F: Filter, W: Borrow<'w>>(
        &'w mut self,
        world: W,
        name: &str,
    ) -> Query<'w, Q, F, W> {
        assert!(
            self.world == world.world().id,
            "the query `{name}` was prepared for another world; prepare one for each"
        );
        self.plan.refresh(&world.world().store);
        let reader = Reader::Own(&self.cursor);
        Query { world, plan: Some(&self.plan), reader, tests: (), filter: PhantomData }
    }
}

impl<Q: Terms, F: Filter> PreparedQuery<Q, F> {
    /// Prepares a query for `world` alone.
    ///
    /// # Panics
    /// If `Q` writes a component and has another term for it.
    #[track_caller]
    pub fn new(world: &World) -> Self {
        Self { kept: Kept::new(world, Plan::of::<Q, F>(&world.store)), types: PhantomData }
    }

    /// The query, on its world.
    ///
    /// # Panics
    /// If it was prepared for another world.
    #[inline]
    #[track_caller]
    pub fn query<'w>(&'w mut self, world: &'w mut World) -> Query<'w, Q, F, &'w mut World> {
        Q::prepare(world);
        self.kept.bind(world, type_name::<Q>())
    }

    /// As [`query`](Self::query), for terms that only read.
    ///
    /// # Panics
    /// If it was prepared for another world.
    #[inline]
    #[track_caller]
    pub fn query_ref<'w>(&'w mut self, world: &'w World) -> Query<'w, Q, F, &'w World>
    where
        Q: ReadOnly,
    {
        self.kept.bind(world, type_name::<Q>())
    }
}

debug!([Q: Terms, F: Filter] PreparedQuery<Q, F>);
