//! The term for a chunk component.

use std::marker::PhantomData;

use super::fetch::{Fetch, NeverWrites, Terms, Visit};
use crate::base::forward;
use crate::chunk::RawChunk;
use crate::table::Table;

/// The chunk component `C` of the entity's chunk. It matches every entity, and gives `None` if the
/// value is missing or out of date.
/// [`Query::update_chunk_component`](crate::Query::update_chunk_component) has an example.
#[derive(Debug)]
pub struct OfChunk<C>(PhantomData<C>);

impl<C: Send + Sync + 'static> Terms for OfChunk<C> {}
// SAFETY: it only reads.
unsafe impl<C> NeverWrites for OfChunk<C> {}

// SAFETY: it fetches only what `accesses` lists.
unsafe impl<C: Send + Sync + 'static> Fetch for OfChunk<C> {
    type Static = Self;
    type Item<'w> = Option<&'w C>;
    type Columns<'w> = Option<&'w C>;
    type Key = ();
    /// Null for none.
    type Ptrs = *const C;
    type Stage = ();
    type Flags = ();
    const BY_CHUNK: bool = true;
    const OF_CHUNK: bool = true;

    fn key(_: &Table) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    unsafe fn item<'w>(value: *const C, _: usize) -> Self::Item<'w> {
        // SAFETY: a chunk component changes only through `&mut World`, and no query does that while
        // its items live.
        unsafe { value.as_ref() }
    }

    forward! {
        fn ptrs((): (), rows: RawChunk<'_>, _: Visit<'_>) -> *const C = rows.derived::<C>().map_or(std::ptr::null(), std::ptr::from_ref);
        fn columns<'w>(value: *const C, _: usize, _: bool) -> Self::Columns<'w> = Self::item(value, 0);
    }
}
