//! The terms for one component's values.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU64;

use super::{Access, Fetch, NeverWrites, Terms};
use crate::query::condition::{Condition, Fact, Name};
use crate::query::runs::Visit;
use crate::storage::{
    Borrowed, Marks, Ptrs, RawLayout, Slices, SlicesMut, Slot, Span, Table, Writable, word_of,
};
use crate::{Component, Mut, Mutable};

/// `&T` or `&mut T`.
#[doc(hidden)]
#[diagnostic::on_unimplemented(message = "`{Self}` is not `&T` or `&mut T` of a component")]
pub trait Reference: Terms<Key = Slot> {
    type Component: Component;
}

/// The items of `Fetch` by which a term needs `T` to be enabled.
macro_rules! needs_enabled {
    ($component:ty) => {
        fn condition() -> Condition {
            Condition::with(Name::of::<$component>())
        }

        fn key(table: &Table) -> Option<Slot> {
            table.find::<$component>()
        }

        fn is_switchable(slot: Slot, table: &Table) -> bool {
            table.info(slot).is_switchable()
        }

        #[inline(always)]
        fn disabled(slot: Slot, table: &Table, chunk: usize, word: usize) -> u64 {
            word_of(table.disabled(slot, chunk), word)
        }
    };
}
pub(super) use needs_enabled;

/// The items of `Fetch` by which a term gives each entity what `$inner` does, without a stage.
macro_rules! items_of {
    ($inner:ty) => {
        type Item<'w> = <$inner as Fetch>::Item<'w>;
        type Key = Slot;
        type Ptrs = <$inner as Fetch>::Ptrs;
        type Flags = <$inner as Fetch>::Flags;
        const BY_CHUNK: bool = <$inner as Fetch>::BY_CHUNK;

        fn accesses(list: &mut Vec<Access>) {
            <$inner>::accesses(list);
        }

        #[inline(always)]
        unsafe fn ptrs(slot: Slot, span: Span<'_>, visit: Visit<'_>) -> Self::Ptrs {
            // SAFETY: the same contract.
            unsafe { <$inner>::ptrs(slot, span, visit) }
        }

        #[inline(always)]
        unsafe fn item<'w>(ptrs: Self::Ptrs, row: usize) -> Self::Item<'w> {
            // SAFETY: the same contract.
            unsafe { <$inner>::item(ptrs, row) }
        }

        #[inline(always)]
        fn localise(ptrs: Self::Ptrs, flags: &Self::Flags) -> Self::Ptrs {
            <$inner>::localise(ptrs, flags)
        }

        #[inline(always)]
        unsafe fn flush(ptrs: Self::Ptrs, flags: &Self::Flags) {
            // SAFETY: the same contract.
            unsafe { <$inner>::flush(ptrs, flags) }
        }
    };
}
pub(super) use items_of;

impl<T: Component> Terms for &T {}
impl<T: Component> NeverWrites for &T {}

impl<T: Component> Reference for &T {
    type Component = T;
}

impl<T: Component> Fetch for &T {
    type Static = &'static T;
    type Item<'w> = Borrowed<'w, T>;
    type Columns<'w> = Slices<'w, T>;
    type Key = Slot;
    type Ptrs = Ptrs<T>;
    type Stage = <T::Layout as RawLayout<T>>::Stage;
    type Flags = ();
    const STAGED: bool = T::Layout::STAGED;
    const BY_CHUNK: bool = false;

    fn accesses(list: &mut Vec<Access>) {
        list.push(Access::to::<T>(false, false));
    }

    needs_enabled!(T);

    #[inline(always)]
    unsafe fn ptrs(slot: Slot, span: Span<'_>, _: Visit<'_>) -> Ptrs<T> {
        // SAFETY: the slot is that of `T` in the span's table.
        unsafe { T::Layout::ptrs(span.strips, slot.strip, span.start) }
    }

    #[inline(always)]
    unsafe fn item<'w>(ptrs: Ptrs<T>, row: usize) -> Self::Item<'w> {
        // SAFETY: the caller may read the row.
        unsafe { T::Layout::borrow(ptrs, row) }
    }

    #[inline(always)]
    unsafe fn columns<'w>(ptrs: Ptrs<T>, len: usize) -> Self::Columns<'w> {
        // SAFETY: the caller may read the rows.
        unsafe { T::Layout::slices(ptrs, len) }
    }

    #[inline(always)]
    unsafe fn stage(ptrs: Ptrs<T>, row: usize, stage: &mut MaybeUninit<Self::Stage>) -> Ptrs<T> {
        // SAFETY: the same contract.
        unsafe { T::Layout::stage(ptrs, row, stage) }
    }

    #[inline(always)]
    unsafe fn staged_item<'w>(staged: Ptrs<T>, _: usize, lane: usize) -> Self::Item<'w> {
        // SAFETY: the stage has that row.
        unsafe { T::Layout::borrow(staged, lane) }
    }
}

impl<T: Mutable> Terms for &mut T {}

impl<T: Mutable> Reference for &mut T {
    type Component = T;
}

impl<T: Mutable> Fetch for &mut T {
    type Static = &'static mut T;
    type Item<'w> = Mut<'w, T>;
    type Columns<'w> = SlicesMut<'w, T>;
    type Key = Slot;
    type Ptrs = (Ptrs<T>, Marks);
    type Stage = <T::Layout as RawLayout<T>>::Stage;
    type Flags = AtomicU64;
    const STAGED: bool = T::Layout::STAGED;
    const BY_CHUNK: bool = true;

    fn accesses(list: &mut Vec<Access>) {
        list.push(Access::to::<T>(false, true));
    }

    needs_enabled!(T);

    #[inline(always)]
    unsafe fn ptrs(slot: Slot, span: Span<'_>, visit: Visit<'_>) -> Self::Ptrs {
        // SAFETY: the slot is that of `T` in the span's table.
        unsafe {
            (<&T>::ptrs(slot, span, visit), Marks::new(span, slot, T::ROW_VERSIONS, visit.now))
        }
    }

    #[inline(always)]
    unsafe fn item<'w>(ptrs: Self::Ptrs, row: usize) -> Self::Item<'w> {
        // SAFETY: pointers that aren't staged are their own stage of row 0.
        unsafe { Self::staged_item(ptrs, 0, row) }
    }

    #[inline(always)]
    unsafe fn columns<'w>((values, marks): Self::Ptrs, len: usize) -> Self::Columns<'w> {
        // SAFETY: the caller may write the chunk.
        unsafe {
            marks.set_all(len);
            T::Layout::slices_mut(values, len)
        }
    }

    #[inline(always)]
    unsafe fn stage(
        ptrs: Self::Ptrs,
        row: usize,
        stage: &mut MaybeUninit<Self::Stage>,
    ) -> Self::Ptrs {
        // SAFETY: the same contract.
        (unsafe { T::Layout::stage(ptrs.0, row, stage) }, ptrs.1)
    }

    #[inline(always)]
    unsafe fn staged_item<'w>(
        (values, marks): Self::Ptrs,
        row: usize,
        lane: usize,
    ) -> Self::Item<'w> {
        // SAFETY: the caller may write the row. The values are the stage's, and the marks the chunk's.
        unsafe {
            Mut {
                value: T::Layout::guard(values, lane),
                mark: marks.row(row + lane, T::ROW_VERSIONS),
            }
        }
    }

    #[inline(always)]
    unsafe fn unstage(staged: Self::Ptrs, ptrs: Self::Ptrs, row: usize) {
        // SAFETY: the caller may write the rows.
        unsafe { T::Layout::unstage(staged.0, ptrs.0, row) }
    }

    #[inline(always)]
    fn localise((values, marks): Self::Ptrs, flag: &AtomicU64) -> Self::Ptrs {
        (values, marks.through(flag))
    }

    #[inline(always)]
    unsafe fn flush((_, marks): Self::Ptrs, flag: &AtomicU64) {
        // SAFETY: the same contract.
        unsafe { marks.flush(flag) }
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
impl<Q: NeverWrites> NeverWrites for IncludeDisabled<Q> {}

impl<Q: Reference> Fetch for IncludeDisabled<Q> {
    type Static = IncludeDisabled<Q::Static>;
    type Columns<'w> = Q::Columns<'w>;
    type Stage = ();

    items_of!(Q);

    fn condition() -> Condition {
        Condition::Is(Fact::Present(Name::of::<Q::Component>()))
    }

    fn key(table: &Table) -> Option<Slot> {
        Q::key(table)
    }

    #[inline(always)]
    unsafe fn columns<'w>(ptrs: Q::Ptrs, len: usize) -> Q::Columns<'w> {
        // SAFETY: the same contract.
        unsafe { Q::columns(ptrs, len) }
    }
}
