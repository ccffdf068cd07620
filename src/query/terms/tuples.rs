//! Tuples of terms, and the term for an entity's id.

use std::any::TypeId;
use std::mem::MaybeUninit;
use std::slice;

use super::fetch::{Fetch, NeverWrites, Padded, Terms, Visit};
use crate::base::forward;
use crate::chunk::{Index, RawChunk};
use crate::component::Turn;
use crate::edit::Store;
use crate::entity::Address;
use crate::id::{Tuple, for_tuples};
use crate::query::access::Access;
use crate::query::condition::Condition;
use crate::table::{ColumnId, Table};
use crate::{Entity, World};

// SAFETY: it only reads.
unsafe impl NeverWrites for Entity {}
impl Terms for Entity {}

// SAFETY: it fetches only what `accesses` lists.
unsafe impl Fetch for Entity {
    type Static = Entity;
    type Item<'w> = Entity;
    type Columns<'w> = &'w [Entity];
    type Key = ();
    type Ptrs = *const Entity;
    type Stage = ();
    type Flags = ();

    fn key(_: &Table) -> Option<()> {
        Some(())
    }

    forward! {
        fn ptrs((): (), rows: RawChunk<'_>, _: Visit<'_>) -> *const Entity = rows.ids();
    }

    #[inline(always)]
    unsafe fn item<'w>(ids: *const Entity, row: usize) -> Self::Item<'w> {
        // SAFETY: the row is live.
        unsafe { *ids.add(row) }
    }

    #[inline(always)]
    unsafe fn columns<'w>(ids: *const Entity, len: usize, _: bool) -> Self::Columns<'w> {
        // SAFETY: the rows are live, and no id changes while the world is borrowed.
        unsafe { slice::from_raw_parts(ids, len) }
    }
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        impl<$($name: Terms),*> Terms for ($($name,)*) {}
        // SAFETY: it only reads.
        unsafe impl<$($name: NeverWrites),*> NeverWrites for ($($name,)*) {}

        #[allow(unused_variables, clippy::unused_unit)]
        // SAFETY: it fetches only what `accesses` lists.
        unsafe impl<$($name: Terms),*> Fetch for ($($name,)*) {
            type Static = ($($name::Static,)*);
            type Item<'w> = ($($name::Item<'w>,)*);
            type Columns<'w> = ($($name::Columns<'w>,)*);
            type Key = ($($name::Key,)*);
            type Ptrs = ($($name::Ptrs,)*);
            type Stage = ($(MaybeUninit<$name::Stage>,)*);
            type Flags = Tuple<($($name::Flags,)*)>;
            const STAGED: bool = false $(|| $name::STAGED)*;
            const BY_CHUNK: bool = false $(|| $name::BY_CHUNK)*;
            const BY_THREES: bool = false $(|| $name::BY_THREES)*;
            const OF_CHUNK: bool = false $(|| $name::OF_CHUNK)*;
            const INDEXES: usize = 0 $(+ $name::INDEXES)*;

            fn accesses(list: &mut Vec<Access>) {
                $($name::accesses(list);)*
            }

            fn condition<Q: Fetch>() -> Condition {
                Condition::All(vec![$($name::condition::<Q>()),*])
            }

            #[inline(always)]
            fn has_switch(component: TypeId) -> bool {
                false $(|| $name::has_switch(component))*
            }

            #[inline(always)]
            fn prepare(world: &mut World) {
                $($name::prepare(world);)*
            }

            fn key(table: &Table) -> Option<Self::Key> {
                Some(($($name::key(table)?,)*))
            }

            fn is_switchable<Q: Fetch>(key: Self::Key, table: &Table) -> bool {
                false $(|| $name::is_switchable::<Q>(key.$index, table))*
            }

            #[inline(always)]
            fn disabled<Q: Fetch>(key: Self::Key, table: &Table, row: usize) -> u64 {
                0 $(| $name::disabled::<Q>(key.$index, table, row))*
            }

            #[inline(always)]
            fn alike(key: Self::Key, rows: RawChunk<'_>) -> usize {
                rows.len() $(.min($name::alike(key.$index, rows)))*
            }



            #[inline(always)]
            fn indexes<'s>(store: &'s Store, each: &mut impl FnMut(Index<'s>)) {
                $($name::indexes(store, each);)*
            }

            #[inline(always)]
            fn localise(ptrs: Self::Ptrs, flags: &Self::Flags) -> Self::Ptrs {
                ($($name::localise(ptrs.$index, &flags.0.$index),)*)
            }

            #[inline(always)]
            unsafe fn stage(ptrs: Self::Ptrs, row: usize, stage: &mut MaybeUninit<Self::Stage>) -> Self::Ptrs {
                // SAFETY: a tuple of `MaybeUninit` needs no initialising; each member has the same contract.
                unsafe {
                    let stage = stage.assume_init_mut();
                    ($($name::stage(ptrs.$index, row, &mut stage.$index),)*)
                }
            }

            forward! {
                fn indexed(indexes: &mut slice::Iter<'_, Index<'_>>, address: Address) -> Option<Self::Ptrs> = Some(($($name::indexed(indexes, address)?,)*));
                fn ptrs(key: Self::Key, rows: RawChunk<'_>, visit: Visit<'_>) -> Self::Ptrs = ($($name::ptrs(key.$index, rows, visit),)*);
                fn item<'w>(ptrs: Self::Ptrs, row: usize) -> Self::Item<'w> = ($($name::item(ptrs.$index, row),)*);
                fn next_item<'w>(ptrs: &mut Self::Ptrs, turn: Turn) -> Self::Item<'w> = ($($name::next_item(&mut ptrs.$index, turn),)*);
                fn columns<'w>(ptrs: Self::Ptrs, len: usize, alike: bool) -> Self::Columns<'w> = ($($name::columns(ptrs.$index, len, alike),)*);
                fn staged_item<'w>(staged: Self::Ptrs, row: usize, lane: usize) -> Self::Item<'w> = ($($name::staged_item(staged.$index, row, lane),)*);
                fn unstage(staged: Self::Ptrs, ptrs: Self::Ptrs, row: usize) = { $($name::unstage(staged.$index, ptrs.$index, row);)* };
                fn flush(ptrs: Self::Ptrs, flags: &Self::Flags) = { $($name::flush(ptrs.$index, &flags.0.$index);)* };
            }
        }

        #[allow(unused_variables, clippy::unused_unit)]
        // SAFETY: it lists what it pads.
        unsafe impl<$($name: Padded),*> Padded for ($($name,)*) {
            #[inline(always)]
            fn listed(key: Self::Key) -> impl Iterator<Item = (ColumnId, bool)> + Clone {
                std::iter::empty() $(.chain($name::listed(key.$index)))*
            }

            forward! {
                fn padded<'w>(ptrs: Self::Ptrs, len: usize, padded: usize) -> Self::Columns<'w> = ($($name::padded(ptrs.$index, len, padded),)*);
            }
        }
    };
}
for_tuples!(tuple);
