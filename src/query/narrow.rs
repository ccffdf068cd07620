//! Filters that take a value: by a table's shared component, and by a chunk's chunk component.

#![forbid(unsafe_code)]

use super::handle::Borrow;
use super::{Filter, Query, Terms, With};
use crate::Component;
use crate::storage::{Shared, Span, Table};

/// The filters by value that a [`Query`] has been given. `()` is none.
pub trait Narrowing: Tests {}

impl<P: Tests> Narrowing for P {}

/// The workings of a [`Narrowing`], which also seal it.
#[doc(hidden)]
pub trait Tests {
    fn admits_table(&self, table: &Table) -> bool;
    /// Its table has been admitted.
    fn admits_chunk(&self, chunk: Span<'_>) -> bool;
    /// `None` if it admits everything.
    fn erased(&self) -> Erased<'_>;
}

/// Any narrowing, for code that is compiled once.
pub type Erased<'a> = Option<&'a dyn Tests>;

impl Tests for () {
    fn admits_table(&self, _: &Table) -> bool {
        true
    }

    fn admits_chunk(&self, _: Span<'_>) -> bool {
        true
    }

    #[inline(always)]
    fn erased(&self) -> Erased<'_> {
        None
    }
}

impl Tests for Erased<'_> {
    fn admits_table(&self, table: &Table) -> bool {
        self.is_none_or(|tests: &dyn Tests| tests.admits_table(table))
    }

    fn admits_chunk(&self, chunk: Span<'_>) -> bool {
        self.is_none_or(|tests: &dyn Tests| tests.admits_chunk(chunk))
    }

    #[inline(always)]
    fn erased(&self) -> Erased<'_> {
        *self
    }
}

impl<P: Tests> Tests for &P {
    fn admits_table(&self, table: &Table) -> bool {
        P::admits_table(self, table)
    }

    fn admits_chunk(&self, chunk: Span<'_>) -> bool {
        P::admits_chunk(self, chunk)
    }

    #[inline(always)]
    fn erased(&self) -> Erased<'_> {
        P::erased(self)
    }
}

/// The earlier tests, and then one for tables and one for chunks.
pub(super) struct And<P, T, C>(pub(super) P, pub(super) T, pub(super) C);

impl<P: Tests, T: Fn(&Table) -> bool, C: Fn(Span<'_>) -> bool> Tests for And<P, T, C> {
    fn admits_table(&self, table: &Table) -> bool {
        self.0.admits_table(table) && self.1(table)
    }

    fn admits_chunk(&self, chunk: Span<'_>) -> bool {
        self.0.admits_chunk(chunk) && self.2(chunk)
    }

    #[inline(always)]
    fn erased(&self) -> Erased<'_> {
        Some(self)
    }
}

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
        self.filter().narrow(|tests: P| And(tests, table, |_: Span<'_>| true))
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
        let chunk = move |span: Span<'_>| -> bool { !span.derived().is_some_and(&skip) };
        self.narrow(|tests: P| And(tests, |_: &Table| true, chunk))
    }
}
