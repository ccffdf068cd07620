//! The terms for a component's enable bit.

use std::any::TypeId;
use std::marker::PhantomData;

use super::fetch::{Fetch, NeverWrites, Terms, Visit};
use crate::base::forward;
use crate::chunk::{Bits, BitsMut, RawChunk, Switch, Switches};
use crate::query::access::Access;
use crate::query::condition::{Condition, Fact, Name};
use crate::table::{ColumnId, Table};
use crate::{Component, World};

/// The enable bit of `T`, as the term `&Enabled<T>` or `&mut Enabled<T>`. Either matches every entity
/// that has a `T`, enabled or not, and beside it so do `&T` and `&mut T`; the filter `With<T>` leaves out the
/// disabled ones. In a kernel it is a `bool`.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component)]
/// struct Hot;
///
/// #[kernel]
/// fn feel(heat: &f32, hot: &mut Enabled<Hot>) {
///     *hot = *heat > 50.0;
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

/// The items of `Fetch` that both terms have. Their pointers are used only while the table is borrowed.
macro_rules! switch {
    (writes = $writes:literal) => {
        type Key = ColumnId;
        type Ptrs = Switches<'static>;
        type Stage = ();
        type Flags = ();

        fn accesses(list: &mut Vec<Access>) {
            list.push(Access::to::<T>(true, $writes));
        }

        fn condition<Q: Fetch>() -> Condition {
            Condition::Is(Fact::Present(Name::of::<T>()))
        }

        #[inline(always)]
        fn has_switch(component: TypeId) -> bool {
            component == TypeId::of::<T>()
        }

        fn key(table: &Table) -> Option<ColumnId> {
            table.column::<T>()
        }

        #[inline(always)]
        unsafe fn ptrs(column: ColumnId, rows: RawChunk<'_>, visit: Visit<'_>) -> Self::Ptrs {
            // SAFETY: the contract of `Fetch`.
            Switches { rows: unsafe { rows.detach() }, column, now: visit.now }
        }
    };
}

impl<T: Component> Terms for &Enabled<T> {}
// SAFETY: it only reads.
unsafe impl<T: Component> NeverWrites for &Enabled<T> {}

// SAFETY: it fetches only what `accesses` lists.
unsafe impl<T: Component> Fetch for &Enabled<T> {
    type Static = &'static Enabled<T>;
    type Item<'w> = bool;
    type Columns<'w> = Bits<'w>;

    switch!(writes = false);

    forward! {
        fn item<'w>(bits: Self::Ptrs, row: usize) -> Self::Item<'w> = bits.rows.enabled(bits.column).get(row);
        fn columns<'w>(bits: Self::Ptrs, _: usize, _: bool) -> Self::Columns<'w> = bits.rows.enabled(bits.column);
    }
}

impl<T: Component> Terms for &mut Enabled<T> {}

// SAFETY: it fetches only what `accesses` lists.
unsafe impl<T: Component> Fetch for &mut Enabled<T> {
    type Static = &'static mut Enabled<T>;
    type Item<'w> = Switch<'w>;
    type Columns<'w> = BitsMut<'w>;

    switch!(writes = true);

    #[inline]
    fn prepare(world: &mut World) {
        world.store.tables.make_switchable(world.store.components.register::<T>());
    }

    forward! {
        fn item<'w>(bits: Self::Ptrs, row: usize) -> Self::Item<'w> = Switch(BitsMut(Switches { rows: bits.rows.part(row..row + 1), ..bits }, PhantomData));
        fn columns<'w>(bits: Self::Ptrs, _: usize, _: bool) -> Self::Columns<'w> = BitsMut(bits, PhantomData);
    }
}
