//! `Option` of any terms.

use super::{Access, Fetch, NeverWrites, Terms};
use crate::World;
use crate::query::runs::Visit;
use crate::storage::{Span, Table};

impl<Q: Terms> Terms for Option<Q> {}
impl<Q: NeverWrites> NeverWrites for Option<Q> {}

/// The pointers of `Q` in a chunk whose table has its columns.
pub struct OptionalPtrs<Q: Fetch> {
    pub(in crate::query) inner: Q::Ptrs,
    /// The key, the table and the chunk, if a row there may be disabled.
    switchable: Option<(Q::Key, *const Table, usize)>,
}

impl<Q: Fetch> Copy for OptionalPtrs<Q> {}

impl<Q: Fetch> Clone for OptionalPtrs<Q> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Q: Fetch> OptionalPtrs<Q> {
    /// The rows that are disabled, from `row` to the end of its word, lowest first.
    ///
    /// # Safety
    /// The table is still borrowed.
    #[inline(always)]
    pub(in crate::query) unsafe fn disabled_from(self, row: usize) -> u64 {
        let Some((key, table, chunk)) = self.switchable else { return 0 };
        // SAFETY: the caller's promise.
        Q::disabled(key, unsafe { &*table }, chunk, row / 64) >> (row % 64)
    }
}

impl<Q: Terms> Fetch for Option<Q> {
    type Static = Option<Q::Static>;
    type Item<'w> = Option<Q::Item<'w>>;
    type Columns<'w> = Option<Q::Columns<'w>>;
    /// With whether it is switchable.
    type Key = Option<(Q::Key, bool)>;
    type Ptrs = Option<OptionalPtrs<Q>>;
    type Stage = ();
    type Flags = Q::Flags;
    const BY_CHUNK: bool = true;
    const OF_CHUNK: bool = Q::OF_CHUNK;

    fn accesses(list: &mut Vec<Access>) {
        Q::accesses(list);
    }

    #[inline(always)]
    fn prepare(world: &mut World) {
        Q::prepare(world);
    }

    fn key(table: &Table) -> Option<Self::Key> {
        Some(Q::key(table).map(|key: Q::Key| (key, Q::is_switchable(key, table))))
    }

    #[inline(always)]
    unsafe fn ptrs(key: Self::Key, span: Span<'_>, visit: Visit<'_>) -> Self::Ptrs {
        let (key, switchable): (Q::Key, bool) = key?;
        Some(OptionalPtrs {
            // SAFETY: the same contract.
            inner: unsafe { Q::ptrs(key, span, visit) },
            switchable: switchable.then_some((key, span.table, span.chunk)),
        })
    }

    #[inline(always)]
    unsafe fn item<'w>(ptrs: Self::Ptrs, row: usize) -> Self::Item<'w> {
        let ptrs: OptionalPtrs<Q> = ptrs?;
        // SAFETY: the same contract.
        unsafe {
            if ptrs.disabled_from(row) & 1 == 0 { Some(Q::item(ptrs.inner, row)) } else { None }
        }
    }

    #[inline(always)]
    unsafe fn columns<'w>(ptrs: Self::Ptrs, len: usize) -> Self::Columns<'w> {
        // SAFETY: the same contract.
        Some(unsafe { Q::columns(ptrs?.inner, len) })
    }

    #[inline(always)]
    fn start_at(columns: &mut Self::Columns<'_>, first: usize) {
        if let Some(columns) = columns {
            Q::start_at(columns, first);
        }
    }

    #[inline(always)]
    fn localise(ptrs: Self::Ptrs, flags: &Q::Flags) -> Self::Ptrs {
        let ptrs: OptionalPtrs<Q> = ptrs?;
        Some(OptionalPtrs { inner: Q::localise(ptrs.inner, flags), ..ptrs })
    }

    #[inline(always)]
    unsafe fn flush(ptrs: Self::Ptrs, flags: &Q::Flags) {
        if let Some(ptrs) = ptrs {
            // SAFETY: the same contract.
            unsafe { Q::flush(ptrs.inner, flags) }
        }
    }
}
