//! Queries as parameters, and as the rows of a system.

use super::{Moment, Provide, ScheduleError, Setup};
use crate::entity::Version;
use crate::query::borrow::Declared;
use crate::query::grant::Grant;
use crate::query::plan::Plan;
use crate::query::reader::Window;
use crate::query::{Filter, Lookup, Terms};
use crate::{Query, World};

/// What a system keeps for one query.
pub struct QueryState<Key> {
    number: usize,
    pub(in crate::schedule) plan: Plan<Key>,
    pub(in crate::schedule) declared: Declared,
    window: Window,
}

impl<Key: Copy + Send + Sync + 'static> QueryState<Key> {
    pub(in crate::schedule) fn new<Q: Terms<Key = Key>, F: Filter>(
        setup: &mut Setup<'_>,
        own_rows: bool,
    ) -> Result<Self, ScheduleError> {
        let number: usize = setup.query::<Q, F>(own_rows)?;
        let window: Window = Window { since: Version::default(), now: Version::default() };
        Ok(QueryState {
            number,
            plan: Plan::of::<Q, F>(&setup.world.store),
            declared: setup.declared(number),
            window,
        })
    }

    pub(in crate::schedule) fn finish(&mut self, setup: &Setup<'_>) {
        self.declared = setup.declared(self.number);
    }

    #[inline]
    pub(in crate::schedule) fn begin(&mut self, world: &World, moment: Moment) {
        self.plan.refresh(&world.store);
        self.window = moment.window;
    }

    /// # Safety
    /// It was made for `Q`, and `begin` was called on this world as it is. The caller holds the
    /// accesses of `Q` for the rows that it uses.
    #[inline(always)]
    pub(in crate::schedule) unsafe fn grant<'a, Q: Terms<Key = Key>>(
        &'a self,
        world: &'a World,
    ) -> Grant<'a, Q, ()> {
        Grant { world, plan: &self.plan, window: self.window, tests: () }
    }
}

macro_rules! query {
    ($($name:ident: |$query:ident| $item:expr;)*) => {$(
        // SAFETY: `item` uses only what `declare` says.
        unsafe impl<Q: Terms, F: Filter> Provide for $name<'_, Q, F> {
            type Item<'a> = $name<'a, Q, F>;
            type State = QueryState<Q::Key>;
            type Task = ();

            fn declare(setup: &mut Setup<'_>) -> Result<Self::State, ScheduleError> {
                QueryState::new::<Q, F>(setup, false)
            }

            fn finish(state: &mut Self::State, setup: &Setup<'_>) {
                state.finish(setup);
            }

            #[inline]
            fn begin(state: &mut Self::State, world: &mut World, moment: Moment) {
                state.begin(world, moment);
            }

            #[inline(always)]
            unsafe fn item<'a>(state: &'a Self::State, (): &'a mut (), world: &'a World) -> Self::Item<'a> {
                // The caller's promise is what a granted query needs.
                let $query: Query<'a, Q, F> = Query::granted(world, &state.plan, &state.declared, state.window);
                $item
            }
        }
    )*};
}

query! {
    Query: |query| query;
    Lookup: |query| query.lookup();
}
