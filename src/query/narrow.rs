//! Filters that take a value: by a table's shared component, and by a chunk's chunk component.

#![forbid(unsafe_code)]

use super::borrow::Borrow;
use super::narrowing::{And, Narrowing};
use super::{Filter, Query, Terms, With};
use crate::Component;
use crate::chunk::RawChunk;
use crate::component::Shared;
use crate::table::Table;

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// Keeps only the entities whose shared component has this value.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// #[derive(Component, Clone, PartialEq, Eq, Hash)]
    /// #[harrow(shared)]
    /// struct Team(u8);
    ///
    /// let mut world = World::new();
    /// world.spawn_n(90, |index| (Team(index as u8 % 3), 100_u32))?;
    /// assert_eq!(world.query::<&u32>().with_shared(Team(1)).count(), 30);
    /// assert_eq!(world.query::<&u32>().filter_shared(|team: &Team| team.0 > 0).count(), 60);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[inline]
    pub fn with_shared<T: Component<Layout = Shared> + PartialEq>(
        self,
        value: T,
    ) -> Query<'w, Q, (F, With<T>), W, impl Narrowing> {
        self.filter_shared(move |other: &T| *other == value)
    }

    /// Keeps only the entities whose shared component passes `keep`, which is asked for each table.
    #[inline]
    pub fn filter_shared<T: Component<Layout = Shared>>(
        self,
        keep: impl Fn(&T) -> bool,
    ) -> Query<'w, Q, (F, With<T>), W, impl Narrowing> {
        let table = move |table: &Table| -> bool { table.shared().is_some_and(&keep) };
        self.filter().narrow(|tests: P| And(tests, table, |_: RawChunk<'_>| true))
    }

    /// Leaves out the chunks whose chunk component makes `skip` true. A chunk whose value is missing
    /// or out of date stays. [`update_chunk_component`](Self::update_chunk_component) has an example.
    #[inline]
    pub fn skip_chunks<C: 'static>(
        self,
        skip: impl Fn(&C) -> bool,
    ) -> Query<'w, Q, F, W, impl Narrowing> {
        assert!(
            Q::OF_CHUNK || self.world.declared().is_none(),
            "a system that skips chunks by `{0}` must declare that; add the term `OfChunk<{0}>`",
            std::any::type_name::<C>()
        );
        let chunk = move |rows: RawChunk<'_>| -> bool { !rows.derived().is_some_and(&skip) };
        self.narrow(|tests: P| And(tests, |_: &Table| true, chunk))
    }
}
