//! A query on a borrowed world.
//!
//! Invariant: a query whose terms write has the world mutably, and has prepared it for those terms.

#![forbid(unsafe_code)]

use std::any::type_name;
use std::marker::PhantomData;

use super::borrow::{Borrow, Declared, Granted, Whole};
use super::grant::Grant;
use super::plan::Plan;
use super::reader::{Moved, Reader, Window};
use super::runs::Cut;
use super::{Filter, Narrowing, ReadOnly, Terms};
use crate::base::debug;
use crate::entity::Version;
use crate::{Cursor, World};

/// The entities that have the terms `Q` and pass the filter `F`, in a world that it has borrowed.
/// `W` is `&mut World`, `&World` or, as a system's parameter, [`Granted`],
/// and `P` holds any filters by value.
///
/// They come in the order of [`World::tables`], and then of rows. Using a world's query consumes it, and
/// making another is cheap: the world remembers which tables match. A system's query lasts: it is `Copy` if it
/// only reads, and otherwise lends itself with `for item in &mut query` and [`iter_mut`](Self::iter_mut).
///
/// # Panics
/// Using it panics, naming the type, if `Q` writes a component and has another term for it, or if `F`
/// asks about changes and the query has no [cursor](Self::since).
#[must_use = "a query does nothing until it is used"]
pub struct Query<'w, Q: Terms, F: Filter = (), W = Granted<'w>, P = ()> {
    pub(super) world: W,
    /// A prepared query's, which is fresh.
    pub(super) plan: Option<&'w Plan<Q::Key>>,
    pub(super) reader: Reader<'w>,
    pub(super) tests: P,
    pub(super) filter: PhantomData<fn(F) -> F>,
}

impl<'w, Q: Terms, W: Borrow<'w>> Query<'w, Q, (), W> {
    #[inline]
    fn new(world: W) -> Self {
        Query { world, plan: None, reader: Reader::Nowhere, tests: (), filter: PhantomData }
    }
}

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// Keeps only the entities that also pass `G`. [`Filter`] has an example.
    #[inline]
    pub fn filter<G: Filter>(self) -> Query<'w, Q, (F, G), W, P> {
        let Query { world, reader, tests, .. }: Self = self;
        Query { world, plan: None, reader, tests, filter: PhantomData }
    }

    /// Makes `Changed`, `Added`, `NewlyDisabled` and `RowsChanged` count from `cursor`.
    ///
    /// Using the query moves the cursor to the present, even if a loop ends early or a filter by value
    /// leaves changes out. Looking up single entities doesn't, and nor does a call that gives an error.
    /// What the query writes through its own terms won't show to that cursor.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// # use harrow_ecs::Cursor;
    /// #[derive(Component)]
    /// #[harrow(row_versions)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let ids = world.spawn_n(100, |_| Health(10))?;
    /// let mut cursor = Cursor::new();
    /// let mut hurt = |world: &World| -> Vec<Entity> {
    ///     world.query_ref::<Entity>().filter::<Changed<Health>>().since(&mut cursor).iter().collect()
    /// };
    /// assert_eq!(hurt(&world), ids);
    /// world.get_mut::<Health>(ids[7])?.0 -= 1;
    /// assert_eq!(hurt(&world), [ids[7]]);
    /// assert_eq!(hurt(&world), []);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// Using the query panics if the cursor has been used with another world.
    #[inline]
    pub fn since(self, cursor: &'w mut Cursor) -> Self
    where
        W: Whole,
    {
        Query { reader: Reader::Given(cursor), ..self }
    }

    /// As `since`, with a cursor that no other query uses.
    #[cfg(feature = "glam")]
    pub(crate) fn since_own(self, cursor: &'w mut Cursor) -> Self {
        Query { reader: Reader::Own(cursor), ..self }
    }

    /// To a filter on changes, everything has changed.
    pub(crate) fn since_ever(self) -> Self {
        self.after(Version::default())
    }

    /// Changes count from a time, with no cursor to move.
    pub(crate) fn after(self, since: Version) -> Self {
        let window: Window = Window { since, now: self.world.world().store.now() };
        Query { reader: Reader::Fixed(window), ..self }
    }

    /// The number of matches. It reads no component.
    #[track_caller]
    pub fn count(self) -> usize {
        let grant = self.grant();
        grant.runs(None).count(Cut::Slab, grant.tests.erased())
    }

    #[inline]
    pub(super) fn narrow<N: Narrowing>(self, add: impl FnOnce(P) -> N) -> Query<'w, Q, F, W, N> {
        let Query { world, plan, reader, tests, filter }: Self = self;
        Query { world, plan, reader, tests: add(tests), filter }
    }

    /// Gives up the borrow for the right to its rows.
    #[inline]
    #[track_caller]
    #[allow(clippy::let_and_return)]
    pub(super) fn grant(self) -> Grant<'w, Q, P> {
        let grant = self.try_grant().0;
        #[cfg(feature = "inspect")]
        super::tally::note_rows(
            &grant.world.store,
            &grant.plan.matches,
            grant.window.since,
            grant.tests.erased(),
        );
        grant
    }

    /// The same, leaving the cursor where it is.
    #[inline]
    #[track_caller]
    pub(super) fn peek(self) -> Grant<'w, Q, P> {
        let (grant, moved): (Grant<'w, Q, P>, Moved<'w>) = self.try_grant();
        moved.undo();
        grant
    }

    /// The same, for a use that can fail.
    #[inline]
    #[track_caller]
    pub(super) fn try_grant(self) -> (Grant<'w, Q, P>, Moved<'w>) {
        let Query { world, plan, reader, tests, .. }: Self = self;
        let declared: Option<&Declared> = world.declared();
        let world: &World = world.into_world();
        let plan: &Plan<Q::Key> = match plan {
            Some(plan) => plan,
            None => {
                let plan: &Plan<Q::Key> = Plan::cached_for::<Q, F>(world);
                if let Some(declared) = declared {
                    declared.check_filter::<F>(&plan.matches.condition);
                }
                plan
            }
        };
        let Some((window, moved)) = reader.open(plan.matches.needs_cursor, world) else {
            no_cursor(type_name::<F>())
        };
        (Grant { world, plan, window, tests }, moved)
    }
}

impl<'w, Q: Terms, F: Filter, P: Narrowing> Query<'w, Q, F, &'w mut World, P> {
    /// Uses the right to its rows, and then the world.
    #[track_caller]
    pub(super) fn consume<T, R, E>(
        self,
        first: impl FnOnce(Grant<'_, Q, P>) -> T,
        then: impl FnOnce(&'w mut World, T) -> Result<R, E>,
    ) -> Result<R, E> {
        let Query { world, plan, reader, tests, filter }: Self = self;
        let before: Option<Cursor> = reader.cursor().cloned();
        let lent: Query<'_, Q, F, &mut World, P> =
            Query { world: &mut *world, plan, reader, tests, filter };
        let found: T = first(lent.grant());
        Moved(reader.cursor().zip(before)).unless_failed(then(world, found))
    }
}

#[cold]
#[track_caller]
fn no_cursor(filter: &str) -> ! {
    panic!(
        "the filter `{filter}` asks about changes, so its query needs a cursor; add `.since(&mut cursor)`, or use a `PreparedQuery`"
    )
}

debug!([Q: Terms, F: Filter, W, P] Query<'_, Q, F, W, P>);

impl World {
    /// A query for the terms `Q`. The [`query`](crate::query) module has an example.
    #[inline]
    pub fn query<Q: Terms>(&mut self) -> Query<'_, Q, (), &mut World> {
        Q::prepare(self);
        Query::new(self)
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
    pub fn query_ref<Q: ReadOnly>(&self) -> Query<'_, Q, (), &World> {
        Query::new(self)
    }
}
