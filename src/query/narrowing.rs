//! Tests by value, on tables and on chunks.

#![forbid(unsafe_code)]

use crate::chunk::RawChunk;
use crate::table::Table;

/// The filters by value that a [`Query`](crate::Query) has been given. `()` is none.
pub trait Narrowing: Tests {}

impl<P: Tests> Narrowing for P {}

/// The workings of a [`Narrowing`], which also seal it.
#[doc(hidden)]
pub trait Tests {
    fn admits_table(&self, table: &Table) -> bool;
    /// Its table has been admitted.
    fn admits_chunk(&self, chunk: RawChunk<'_>) -> bool;
    /// `None` if it admits everything.
    fn erased(&self) -> AnyTests<'_>;
}

/// Any narrowing, for code that is compiled once.
pub type AnyTests<'a> = Option<&'a dyn Tests>;

impl Tests for () {
    fn admits_table(&self, _: &Table) -> bool {
        true
    }

    fn admits_chunk(&self, _: RawChunk<'_>) -> bool {
        true
    }

    #[inline(always)]
    fn erased(&self) -> AnyTests<'_> {
        None
    }
}

/// The earlier tests, and then one for tables and one for chunks.
pub(super) struct And<P, T, C>(pub(super) P, pub(super) T, pub(super) C);

impl<P: Tests, T: Fn(&Table) -> bool, C: Fn(RawChunk<'_>) -> bool> Tests for And<P, T, C> {
    fn admits_table(&self, table: &Table) -> bool {
        self.0.admits_table(table) && self.1(table)
    }

    fn admits_chunk(&self, chunk: RawChunk<'_>) -> bool {
        self.0.admits_chunk(chunk) && self.2(chunk)
    }

    #[inline(always)]
    fn erased(&self) -> AnyTests<'_> {
        Some(self)
    }
}
