//! The terms for a component's enable bit.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;

use super::{Access, Fetch, NeverWrites, Terms};
use crate::query::condition::{Condition, Fact, Name};
use crate::query::runs::Visit;
use crate::storage::{Bits, BitsMut, ComponentId, Marks, Slot, Span, Switch, Table, word_of};
use crate::{Component, World};

/// The enable bit of `T`, as the term `&Enabled<T>` or `&mut Enabled<T>`. Either matches every entity
/// that has a `T`, enabled or not. In a kernel it is a `Mask`.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component)]
/// struct Hot;
///
/// #[kernel]
/// fn feel(heat: &f32, hot: &mut Enabled<Hot>) {
///     *hot = heat.gt(50.0);
/// }
///
/// let mut world = World::new();
/// world.spawn_n(100, |index| (index as f32, Hot))?;
/// world.run(feel());
/// assert_eq!(world.query_ref::<&Hot>().count(), 49);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Debug)]
pub struct Enabled<T>(PhantomData<T>);

impl<T: Component> Terms for &Enabled<T> {}
impl<T: Component> NeverWrites for &Enabled<T> {}

impl<T: Component> Fetch for &Enabled<T> {
    type Static = &'static Enabled<T>;
    type Item<'w> = bool;
    type Columns<'w> = Bits<'w>;
    type Key = Slot;
    /// The chunk's words.
    type Ptrs = *const [AtomicU64];
    type Stage = ();
    type Flags = ();
    const BY_CHUNK: bool = true;

    fn accesses(list: &mut Vec<Access>) {
        list.push(Access::to::<T>(true, false));
    }

    fn condition() -> Condition {
        Condition::Is(Fact::Present(Name::of::<T>()))
    }

    fn key(table: &Table) -> Option<Slot> {
        table.find::<T>()
    }

    #[inline(always)]
    unsafe fn ptrs(slot: Slot, span: Span<'_>, _: Visit<'_>) -> Self::Ptrs {
        span.enabled(slot).off
    }

    #[inline(always)]
    unsafe fn item<'w>(off: Self::Ptrs, row: usize) -> Self::Item<'w> {
        // SAFETY: the table is still borrowed.
        word_of(unsafe { &*off }, row / 64) >> (row % 64) & 1 == 0
    }

    #[inline(always)]
    unsafe fn columns<'w>(off: Self::Ptrs, len: usize) -> Self::Columns<'w> {
        // SAFETY: the table is borrowed for `'w`.
        Bits::new(unsafe { &*off }, len)
    }

    #[inline(always)]
    fn start_at(bits: &mut Self::Columns<'_>, first: usize) {
        bits.first = first;
    }
}

impl<T: Component> Terms for &mut Enabled<T> {}

impl<T: Component> Fetch for &mut Enabled<T> {
    type Static = &'static mut Enabled<T>;
    type Item<'w> = Switch<'w>;
    type Columns<'w> = BitsMut<'w>;
    type Key = Slot;
    type Ptrs = (*const [AtomicU64], Marks);
    type Stage = ();
    type Flags = ();
    const BY_CHUNK: bool = true;

    fn accesses(list: &mut Vec<Access>) {
        list.push(Access::to::<T>(true, true));
    }

    fn condition() -> Condition {
        <&Enabled<T>>::condition()
    }

    #[inline]
    fn prepare(world: &mut World) {
        let id: ComponentId = world.register::<T>();
        world.store.make_switchable(id);
    }

    fn key(table: &Table) -> Option<Slot> {
        table.find::<T>()
    }

    #[inline(always)]
    unsafe fn ptrs(slot: Slot, span: Span<'_>, visit: Visit<'_>) -> Self::Ptrs {
        // SAFETY: the slot is that of `T` in the span's table.
        (span.enabled(slot).off, unsafe { Marks::new(span, slot, T::ROW_VERSIONS, visit.now) })
    }

    #[inline(always)]
    unsafe fn item<'w>((off, marks): Self::Ptrs, row: usize) -> Self::Item<'w> {
        // SAFETY: the table is borrowed for `'w`, and the row is the chunk's.
        unsafe { Switch::new(&*off, row, marks.row(row, T::ROW_VERSIONS)) }
    }

    #[inline(always)]
    unsafe fn columns<'w>((off, marks): Self::Ptrs, len: usize) -> Self::Columns<'w> {
        // SAFETY: they are this chunk's, and the table is borrowed for `'w`.
        unsafe { BitsMut::new(&*off, len, marks) }
    }

    #[inline(always)]
    fn start_at(bits: &mut Self::Columns<'_>, first: usize) {
        bits.first = Some(first);
    }
}
