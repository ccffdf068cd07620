//! `Option` of any terms.

use std::any::TypeId;

use super::fetch::{Fetch, NeverWrites, Terms, Visit};
use crate::World;
use crate::chunk::RawChunk;
use crate::query::access::Access;
use crate::table::Table;

impl<Q: Terms> Terms for Option<Q> {}
// SAFETY: it only reads.
unsafe impl<Q: NeverWrites> NeverWrites for Option<Q> {}

/// The pointers of `Q` in a chunk whose table has its columns. They are used only while that is borrowed.
#[derive(Clone, Copy)]
pub struct OptionalPtrs<Ptrs, Key> {
    pub(in crate::query) inner: Ptrs,
    /// The key and the rows, if one of those may be disabled.
    switchable: Option<(Key, RawChunk<'static>)>,
}

impl<Ptrs, Key> OptionalPtrs<Ptrs, Key> {
    /// Those of the 64 rows from `row` that are disabled, lowest first.
    #[inline(always)]
    pub(in crate::query) fn disabled_from<Q: Fetch<Key = Key>>(self, row: usize) -> u64 {
        let Some((key, rows)) = self.switchable else { return 0 };
        Q::disabled::<Q>(key, rows.table, rows.start + row)
    }
}

// SAFETY: it fetches only what `accesses` lists.
unsafe impl<Q: Terms> Fetch for Option<Q> {
    type Static = Option<Q::Static>;
    type Item<'w> = Option<Q::Item<'w>>;
    type Columns<'w> = Option<Q::Columns<'w>>;
    /// With whether it is switchable.
    type Key = Option<(Q::Key, bool)>;
    type Ptrs = Option<OptionalPtrs<Q::Ptrs, Q::Key>>;
    type Stage = ();
    type Flags = Q::Flags;
    const BY_CHUNK: bool = Q::BY_CHUNK;
    const OF_CHUNK: bool = Q::OF_CHUNK;

    fn accesses(list: &mut Vec<Access>) {
        Q::accesses(list);
    }

    #[inline(always)]
    fn has_switch(component: TypeId) -> bool {
        Q::has_switch(component)
    }

    #[inline(always)]
    fn prepare(world: &mut World) {
        Q::prepare(world);
    }

    fn key(table: &Table) -> Option<Self::Key> {
        Some(Q::key(table).map(|key| (key, Q::is_switchable::<Q>(key, table))))
    }

    #[inline]
    fn alike(key: Self::Key, rows: RawChunk<'_>) -> usize {
        let Some((key, is_switchable)) = key else { return rows.len };
        let (most, off) =
            (Q::alike(key, rows), |row| Q::disabled::<Q>(key, rows.table, rows.start + row));
        let unlike = |row| {
            Some(off(row) ^ (off(0) & 1).wrapping_neg())
                .filter(|bits| *bits != 0)
                .map(|bits| row + bits.trailing_zeros() as usize)
        };
        (0..if is_switchable { most } else { 0 })
            .step_by(64)
            .find_map(unlike)
            .map_or(most, |row| row.min(most))
    }

    #[inline(always)]
    unsafe fn ptrs(key: Self::Key, rows: RawChunk<'_>, visit: Visit<'_>) -> Self::Ptrs {
        let (key, is_switchable) = key?;
        // SAFETY: the same contract.
        Some(unsafe {
            OptionalPtrs {
                inner: Q::ptrs(key, rows, visit),
                switchable: is_switchable.then_some((key, rows.detach())),
            }
        })
    }

    #[inline(always)]
    unsafe fn item<'w>(ptrs: Self::Ptrs, row: usize) -> Self::Item<'w> {
        if ptrs?.disabled_from::<Q>(row) & 1 == 0 {
            // SAFETY: the same contract.
            Some(unsafe { Q::item(ptrs?.inner, row) })
        } else {
            None
        }
    }

    #[inline(always)]
    unsafe fn columns<'w>(ptrs: Self::Ptrs, len: usize, alike: bool) -> Self::Columns<'w> {
        let ptrs = ptrs.filter(|ptrs| !alike || ptrs.disabled_from::<Q>(0) & 1 == 0)?;
        // SAFETY: the same contract.
        Some(unsafe { Q::columns(ptrs.inner, len, alike) })
    }

    #[inline(always)]
    fn localise(ptrs: Self::Ptrs, flags: &Q::Flags) -> Self::Ptrs {
        Some(OptionalPtrs { inner: Q::localise(ptrs?.inner, flags), ..ptrs? })
    }

    #[inline(always)]
    unsafe fn flush(ptrs: Self::Ptrs, flags: &Q::Flags) {
        if let Some(ptrs) = ptrs {
            // SAFETY: the same contract.
            unsafe { Q::flush(ptrs.inner, flags) }
        }
    }
}
