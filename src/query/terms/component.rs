//! The terms for one component's values.

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;
use std::sync::atomic::{AtomicU64, Ordering};

use super::fetch::{Fetch, NeverWrites, Padded, Terms, Visit};
use crate::base::{bits_at, forward};
use crate::chunk::{Index, Pads, RawChunk, RawColumn, RawColumnMut, Stage};
use crate::component::{Borrowed, Slices, SlicesMut, Turn};
use crate::edit::Store;
use crate::entity::Address;
use crate::query::access::Access;
use crate::query::condition::{Condition, Fact, Name};
use crate::table::{ColumnId, Table};
use crate::{Component, Mut, Mutable};

/// `&T` or `&mut T`.
#[doc(hidden)]
#[diagnostic::on_unimplemented(message = "`{Self}` is not `&T` or `&mut T` of a component")]
pub trait Reference: Terms<Key = ColumnId> {
    type Component: Component;
}

/// The items of `Fetch` by which a term needs `T` to be enabled.
macro_rules! needs_enabled {
    ($component:ty) => {
        fn condition<Q: Fetch>() -> Condition {
            let fact = if Q::has_switch(TypeId::of::<$component>()) {
                Fact::Present
            } else {
                Fact::Enabled
            };
            Condition::Is(fact(Name::of::<$component>()))
        }

        fn key(table: &Table) -> Option<ColumnId> {
            table.column::<$component>()
        }

        fn is_switchable<Q: Fetch>(column: ColumnId, table: &Table) -> bool {
            !Q::has_switch(TypeId::of::<$component>()) && table.info(column).is_switchable()
        }

        #[inline(always)]
        fn disabled<Q: Fetch>(column: ColumnId, table: &Table, row: usize) -> u64 {
            if Q::has_switch(TypeId::of::<$component>()) {
                0
            } else {
                bits_at(table.disabled(column), row)
            }
        }
    };
}
pub(super) use needs_enabled;

/// The items of `Fetch` by which a term gives each entity what `$inner` does, without a stage.
macro_rules! items_of {
    ($inner:ty) => {
        type Item<'w> = <$inner as Fetch>::Item<'w>;
        type Key = ColumnId;
        type Ptrs = <$inner as Fetch>::Ptrs;
        type Stage = ();
        type Flags = <$inner as Fetch>::Flags;
        const BY_CHUNK: bool = <$inner as Fetch>::BY_CHUNK;

        fn accesses(list: &mut Vec<Access>) {
            <$inner>::accesses(list);
        }



        #[inline(always)]
        fn localise(ptrs: Self::Ptrs, flags: &Self::Flags) -> Self::Ptrs {
            <$inner>::localise(ptrs, flags)
        }

        forward! {
            fn ptrs(column: ColumnId, rows: RawChunk<'_>, visit: Visit<'_>) -> Self::Ptrs = <$inner>::ptrs(column, rows, visit);
            fn item<'w>(ptrs: Self::Ptrs, row: usize) -> Self::Item<'w> = <$inner>::item(ptrs, row);
            fn flush(ptrs: Self::Ptrs, flags: &Self::Flags) = <$inner>::flush(ptrs, flags);
        }
    };
}
pub(super) use items_of;

impl<T: Component> Terms for &T {}
// SAFETY: it only reads.
unsafe impl<T: Component> NeverWrites for &T {}

impl<T: Component> Reference for &T {
    type Component = T;
}

// SAFETY: it fetches only what `accesses` lists.
unsafe impl<T: Component> Fetch for &T {
    type Static = &'static T;
    type Item<'w> = Borrowed<'w, T>;
    type Columns<'w> = Slices<'w, T>;
    type Key = ColumnId;
    type Ptrs = RawColumn<T>;
    type Stage = Stage<T>;
    type Flags = ();
    const STAGED: bool = RawColumn::<T>::IS_STAGED;
    const BY_THREES: bool = !Self::STAGED && Turn::by_threes::<T>();
    const INDEXES: usize = 1;

    fn accesses(list: &mut Vec<Access>) {
        list.push(Access::to::<T>(false, false));
    }

    needs_enabled!(T);

    #[inline(always)]
    fn indexes<'s>(store: &'s Store, each: &mut impl FnMut(Index<'s>)) {
        each(store.index::<T>());
    }

    forward! {
        fn indexed(indexes: &mut slice::Iter<'_, Index<'_>>, address: Address) -> Option<RawColumn<T>> = indexes.next()?.column(address);
        fn ptrs(column: ColumnId, rows: RawChunk<'_>, _: Visit<'_>) -> RawColumn<T> = rows.column(column);
        fn item<'w>(column: RawColumn<T>, row: usize) -> Self::Item<'w> = column.get(row);
        fn next_item<'w>(column: &mut RawColumn<T>, turn: Turn) -> Self::Item<'w> = column.next(turn);
        fn columns<'w>(column: RawColumn<T>, len: usize, _: bool) -> Self::Columns<'w> = column.slices(len);
        fn stage(column: RawColumn<T>, row: usize, stage: &mut MaybeUninit<Stage<T>>) -> RawColumn<T> = column.stage(row, stage);
        fn staged_item<'w>(staged: RawColumn<T>, _: usize, lane: usize) -> Self::Item<'w> = staged.get(lane);
    }
}

// SAFETY: it lists what it pads.
unsafe impl<T: Component<Layout: Pads<T>>> Padded for &T {
    #[inline(always)]
    fn listed(column: ColumnId) -> impl Iterator<Item = (ColumnId, bool)> + Clone {
        [(column, false)].into_iter()
    }

    forward! {
        fn padded<'w>(column: RawColumn<T>, _: usize, padded: usize) -> Self::Columns<'w> = column.slices(padded);
    }
}

impl<T: Mutable> Terms for &mut T {}

impl<T: Mutable> Reference for &mut T {
    type Component = T;
}

// SAFETY: it fetches only what `accesses` lists.
unsafe impl<T: Mutable> Fetch for &mut T {
    type Static = &'static mut T;
    type Item<'w> = Mut<'w, T>;
    type Columns<'w> = SlicesMut<'w, T>;
    type Key = ColumnId;
    type Ptrs = RawColumnMut<T>;
    type Stage = Stage<T>;
    type Flags = AtomicU64;
    const STAGED: bool = RawColumn::<T>::IS_STAGED;
    const BY_THREES: bool = !Self::STAGED && Turn::by_threes::<T>();
    const BY_CHUNK: bool = true;

    fn accesses(list: &mut Vec<Access>) {
        list.push(Access::to::<T>(false, true));
    }

    needs_enabled!(T);

    #[inline(always)]
    fn localise(column: RawColumnMut<T>, flag: &AtomicU64) -> RawColumnMut<T> {
        column.through(flag)
    }

    forward! {
        fn ptrs(column: ColumnId, rows: RawChunk<'_>, visit: Visit<'_>) -> RawColumnMut<T> = rows.column_mut(column, visit.now);
        fn item<'w>(column: RawColumnMut<T>, row: usize) -> Self::Item<'w> = column.get_mut(row);
        fn next_item<'w>(column: &mut RawColumnMut<T>, turn: Turn) -> Self::Item<'w> = column.next(turn);
        fn columns<'w>(column: RawColumnMut<T>, len: usize, _: bool) -> Self::Columns<'w> = column.slices_mut(len);
        fn stage(column: RawColumnMut<T>, row: usize, stage: &mut MaybeUninit<Stage<T>>) -> RawColumnMut<T> = column.stage(row, stage);
        fn staged_item<'w>(staged: RawColumnMut<T>, _: usize, lane: usize) -> Self::Item<'w> = staged.get_mut(lane);
        fn unstage(staged: RawColumnMut<T>, column: RawColumnMut<T>, row: usize) = column.unstage(row, staged);
        fn flush(column: RawColumnMut<T>, flag: &AtomicU64) = if flag.load(Ordering::Relaxed) != 0 { column.mark_chunk() };
    }
}

// SAFETY: it lists what it pads.
unsafe impl<T: Mutable<Layout: Pads<T>>> Padded for &mut T {
    #[inline(always)]
    fn listed(column: ColumnId) -> impl Iterator<Item = (ColumnId, bool)> + Clone {
        [(column, true)].into_iter()
    }

    forward! {
        fn padded<'w>(column: RawColumnMut<T>, len: usize, padded: usize) -> Self::Columns<'w> = column.padded_mut(len, padded);
    }
}

/// The term `&T` or `&mut T`, but also for the entities whose `T` is disabled.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// # use harrow_ecs::query::IncludeDisabled;
/// let mut world = World::new();
/// let ids = world.spawn_batch([1_u32, 2])?;
/// world.set_enabled::<u32>(ids[0], false)?;
/// assert_eq!(world.query_ref::<IncludeDisabled<&u32>>().iter().sum::<u32>(), 3);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Debug)]
pub struct IncludeDisabled<Q>(PhantomData<Q>);

impl<Q: Reference> Terms for IncludeDisabled<Q> {}
// SAFETY: it only reads.
unsafe impl<Q: NeverWrites> NeverWrites for IncludeDisabled<Q> {}

// SAFETY: it fetches only what `accesses` lists.
unsafe impl<Q: Reference> Fetch for IncludeDisabled<Q> {
    type Static = IncludeDisabled<Q::Static>;
    type Columns<'w> = Q::Columns<'w>;

    items_of!(Q);

    fn condition<All: Fetch>() -> Condition {
        Condition::Is(Fact::Present(Name::of::<Q::Component>()))
    }

    fn key(table: &Table) -> Option<ColumnId> {
        Q::key(table)
    }

    forward! {
        fn columns<'w>(ptrs: Q::Ptrs, len: usize, alike: bool) -> Q::Columns<'w> = Q::columns(ptrs, len, alike);
    }
}
