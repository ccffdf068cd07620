//! A query on a borrowed world.
//!
//! Invariant: a query whose terms write has the world mutably, and has prepared it for those terms.

#![forbid(unsafe_code)]

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use super::plan::Plan;
use super::runs::{Grant, Window};
use super::{Filter, Narrowing, ReadOnly, Terms};
use crate::storage::Version;
use crate::{Cursor, World};

/// The entities that have the terms `Q` and pass the filter `F`, in a world that it has borrowed.
/// `W` is `&mut World`, or `&World` from [`World::query_ref`], and `P` holds any filters by value.
///
/// They come in the order of [`World::tables`], and then of rows. Using the query consumes it, and
/// making another is cheap: the world remembers which tables match.
///
/// # Panics
/// Using it panics, naming the type, if `Q` writes a component and has another term for it, or if `F`
/// asks about changes and the query has no [cursor](Self::since).
#[must_use = "a query does nothing until it is used"]
pub struct Query<'w, Q: Terms, F: Filter = (), W = &'w mut World, P = ()> {
    pub(super) world: W,
    /// A prepared query's, which is fresh.
    pub(super) plan: Option<&'w Plan<Q::Key>>,
    pub(super) reader: Reader<'w>,
    pub(super) tests: P,
    pub(super) filter: PhantomData<fn(F) -> F>,
}

/// Where a query's changes are counted from.
pub(super) enum Reader<'w> {
    Nowhere,
    Given(Window),
    /// A prepared query's, which moves only if the filter needs it.
    Own(&'w mut Cursor),
}

/// `&World` or `&mut World`.
#[doc(hidden)]
pub trait Borrow<'w> {
    fn world(&self) -> &World;
    fn into_world(self) -> &'w World;
}

macro_rules! borrow {
    ($($reference:ty),*) => {$(
        impl<'w> Borrow<'w> for $reference {
            #[inline(always)]
            fn world(&self) -> &World {
                self
            }

            #[inline(always)]
            fn into_world(self) -> &'w World {
                self
            }
        }
    )*};
}
borrow!(&'w World, &'w mut World);

impl Window {
    #[inline]
    #[track_caller]
    fn advancing(cursor: &mut Cursor, world: &World) -> Window {
        Window { since: cursor.advance(world), now: cursor.seen() }
    }
}

impl Reader<'_> {
    /// `None` if there should be a cursor and isn't.
    #[inline]
    pub(super) fn window(&mut self, needs_cursor: bool, world: &World) -> Option<Window> {
        match self {
            Reader::Given(window) => Some(*window),
            Reader::Own(cursor) if needs_cursor => Some(Window::advancing(cursor, world)),
            _ if needs_cursor => None,
            _ => Some(Window { since: Version::default(), now: world.store.clock.now() }),
        }
    }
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

    /// Makes `Changed`, `Added` and `RowsChanged` count from `cursor`, and moves that to the present.
    /// What this query writes won't show to that cursor.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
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
    /// If the cursor has been used with another world.
    #[inline]
    #[track_caller]
    pub fn since(self, cursor: &mut Cursor) -> Self {
        Query { reader: Reader::Given(Window::advancing(cursor, self.world.world())), ..self }
    }

    /// The number of matches. It reads no component.
    #[track_caller]
    pub fn count(self) -> usize {
        self.grant().runs().count()
    }

    #[inline]
    pub(super) fn narrow<N: Narrowing>(self, add: impl FnOnce(P) -> N) -> Query<'w, Q, F, W, N> {
        let Query { world, plan, reader, tests, filter }: Self = self;
        Query { world, plan, reader, tests: add(tests), filter }
    }

    /// Gives up the borrow for the right to its rows.
    #[inline]
    #[track_caller]
    pub(super) fn grant(self) -> Grant<'w, Q, P> {
        let Query { world, plan, mut reader, tests, .. }: Self = self;
        let world: &World = world.into_world();
        let plan: &Plan<Q::Key> = match plan {
            Some(plan) => plan,
            None => Plan::cached::<(Q::Static, F)>(world, Plan::of::<Q, F>),
        };
        let Some(window) = reader.window(plan.needs_cursor, world) else {
            no_cursor(type_name::<F>())
        };
        Grant { store: &world.store, plan, window, tests }
    }
}

impl<'w, Q: Terms, F: Filter, P: Narrowing> Query<'w, Q, F, &'w mut World, P> {
    /// Uses the right to its rows, and then gives the world back.
    #[track_caller]
    pub(super) fn consume<R>(self, user: impl FnOnce(Grant<'_, Q, P>) -> R) -> (&'w mut World, R) {
        let Query { world, plan, reader, tests, filter }: Self = self;
        let lent: Query<'_, Q, F, &mut World, P> =
            Query { world: &mut *world, plan, reader, tests, filter };
        let result: R = user(lent.grant());
        (world, result)
    }
}

#[cold]
#[track_caller]
fn no_cursor(filter: &str) -> ! {
    panic!(
        "the filter `{filter}` asks about changes, so its query needs a cursor; add `.since(&mut cursor)`, or use a `PreparedQuery`"
    )
}

impl<Q: Terms, F: Filter, W, P> fmt::Debug for Query<'_, Q, F, W, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Query<{}, {}>", type_name::<Q>(), type_name::<F>())
    }
}

impl World {
    /// A query for the terms `Q`. The [`query`](crate::query) module has an example.
    #[inline]
    pub fn query<Q: Terms>(&mut self) -> Query<'_, Q> {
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
