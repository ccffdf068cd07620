//! The term that reads a component of an entity's target.
//!
//! It needs `unsafe` because it is fetch code, as in `query/terms`. Its access is declared as remote,
//! so nothing writes that component or switches it, in any row, while an item lives.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

use harrow_kernels::__private::{find_distinct, from_lanes, mask_from_bits};
use harrow_kernels::{Lanes, Simd};

use super::shape::Single;
use super::{ChildOf, Relation};
use crate::chunk::{Index, RawChunk};
use crate::component::Borrowed;
use crate::edit::Store;
use crate::entity::FirstSlots;
use crate::query::access::Access;
use crate::query::kernel::terms::{Aimed, At, KernelTerms};
use crate::query::terms::Visit;
use crate::query::terms::{Fetch, NeverWrites};
use crate::query::{OptionLanes, Terms};
use crate::table::{ColumnId, Table};
use crate::{Component, Entity};

/// The `T` of an entity's parent. It is [`OfTarget`] for the hierarchy.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component, Lanes, Clone, Copy)]
/// struct Aura(f32);
///
/// #[kernel]
/// fn bless(health: &mut f32, aura: OfParent<Aura>) {
///     *health += aura.unwrap_or(Aura(0.0)).0;
/// }
///
/// let mut world = World::new();
/// let (priest, knight) = (world.spawn(Aura(2.0)), world.spawn(10.0_f32));
/// world.set_parent(knight, priest)?;
/// world.run(bless());
/// let (health, aura) = world.query_ref::<(&f32, OfParent<Aura>)>().single()?;
/// assert_eq!((*health, aura.unwrap().0), (12.0, 2.0));
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub type OfParent<T> = OfTarget<ChildOf, T>;

/// A term for the `T` of an entity's one target. It matches every entity, and gives `None` if there is
/// no target, or its `T` is absent or disabled. A kernel gets [`OptionLanes`].
///
/// The target can be any entity, so the same query or system can't also write `T`, whatever its filter.
#[derive(Debug)]
pub struct OfTarget<R, T>(PhantomData<fn() -> (R, T)>);

/// What a chunk gives for [`OfTarget`].
pub struct TargetColumn<'w, T> {
    targets: Targets<'w>,
    /// It is invariant, or it could read a subtype that its query never declared.
    component: PhantomData<fn(T) -> T>,
}

/// What leads from some rows to a component of their targets.
#[derive(Clone, Copy)]
pub struct Targets<'w> {
    rows: RawChunk<'w>,
    store: &'w Store,
    /// As `Graph::targets`.
    by_slot: &'w [u32],
    slots: FirstSlots<'w>,
    index: Index<'w>,
}

impl<'w> Targets<'w> {
    /// # Safety
    /// It was made for `T`, which nothing writes for `'w`, and the slot is that of a target.
    #[inline(always)]
    unsafe fn of_slot<T: Component>(self, slot: u32) -> Option<Borrowed<'w, T>> {
        // SAFETY: the caller's promise, and every target is alive.
        unsafe {
            if let Some(column) =
                self.slots.address_in(slot).and_then(|address| self.index.column::<T>(address))
            {
                return Some(column.get(0));
            }
            let (row, column) = enabled_column(self.store, slot, TypeId::of::<T>())?;
            Some(row.column::<T>(column).get(0))
        }
    }

    /// # Safety
    /// It was made for `T`, which nothing writes for `'w`.
    #[inline(always)]
    unsafe fn of<T: Component>(self, source: Entity) -> Option<Borrowed<'w, T>> {
        let slot = *self.by_slot.get(source.index() as usize).filter(|slot| **slot != u32::MAX)?;
        // SAFETY: the caller's promise.
        unsafe { self.of_slot::<T>(slot) }
    }
}

#[cold]
#[inline(never)]
fn enabled_column(store: &Store, slot: u32, component: TypeId) -> Option<(RawChunk<'_>, ColumnId)> {
    let row = store.find(store.entities.in_slot_of(Entity::new(slot, 1))?).ok()?;
    Some((row, row.table.column_of_type(component).filter(|column| row.enabled(*column).get(0))?))
}

impl<'w, T: Component> TargetColumn<'w, T> {
    /// The `T` of the target of one row.
    ///
    /// # Panics
    /// If the chunk has no such row.
    #[inline]
    pub fn get(&self, row: usize) -> Option<Borrowed<'w, T>> {
        // SAFETY: the term made it, with the remote access.
        unsafe { self.targets.of::<T>(self.targets.rows.entities()[row]) }
    }
}

impl<T> fmt::Debug for TargetColumn<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TargetColumn<{}>", type_name::<T>())
    }
}

impl<R: Relation<Shape: Single>, T: Component> Terms for OfTarget<R, T> {}
// SAFETY: it only reads.
unsafe impl<R, T> NeverWrites for OfTarget<R, T> {}

// SAFETY: it fetches only what `accesses` lists.
unsafe impl<R: Relation<Shape: Single>, T: Component> Fetch for OfTarget<R, T> {
    type Static = Self;
    type Item<'w> = Option<Borrowed<'w, T>>;
    type Columns<'w> = TargetColumn<'w, T>;
    type Key = ();
    type Ptrs = Targets<'static>;
    type Stage = ();
    type Flags = ();

    fn accesses(list: &mut Vec<Access>) {
        list.extend(
            [false, true].map(|bits| Access { remote: true, ..Access::to::<T>(bits, false) }),
        );
    }

    fn key(_: &Table) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    unsafe fn ptrs((): (), rows: RawChunk<'_>, Visit { store, .. }: Visit<'_>) -> Self::Ptrs {
        let by_slot = &store.graphs.get(TypeId::of::<R>()).targets;
        let targets = Targets {
            rows,
            store,
            by_slot,
            slots: store.entities.first_slots(),
            index: store.index::<T>(),
        };
        // SAFETY: pointers are used only while the world is borrowed.
        unsafe { std::mem::transmute::<Targets<'_>, Targets<'static>>(targets) }
    }

    #[inline(always)]
    unsafe fn item<'w>(targets: Self::Ptrs, row: usize) -> Self::Item<'w> {
        // SAFETY: the caller holds the remote access, and the row is live.
        unsafe { Targets::<'w>::of::<T>(targets, *targets.rows.ids().add(row)) }
    }

    #[inline(always)]
    unsafe fn columns<'w>(targets: Self::Ptrs, _: usize, _: bool) -> Self::Columns<'w> {
        TargetColumn { targets, component: PhantomData }
    }
}

impl<R: Relation<Shape: Single>, T: Component + Lanes> KernelTerms for OfTarget<R, T> {
    type Lanes<S: Simd> = OptionLanes<S, T>;
    type Param<'a, S: Simd> = &'a OptionLanes<S, T>;
    const CHUNKED: bool = false;

    #[inline(always)]
    unsafe fn load<S: Simd>(targets: Self::Ptrs, at: At) -> OptionLanes<S, T> {
        // SAFETY: the same contract.
        unsafe { Self::load_after(targets, at, &mut None) }
    }

    /// Siblings tend to be neighbours, so each target of a block is read once.
    #[inline(always)]
    unsafe fn load_after<S: Simd>(
        targets: Self::Ptrs,
        at: At,
        aimed: &mut Aimed<S>,
    ) -> OptionLanes<S, T> {
        let (slots, ends) = match *aimed {
            Some((kind, slots, ends)) if kind == TypeId::of::<R>() => (slots, ends),
            _ => {
                // Read one by one, the ends lead to their values without waiting for a register of them all.
                let mut ends = [u32::MAX; 2];
                let slots = from_lanes::<S, u32>(
                    #[inline(always)]
                    |lane| {
                        // SAFETY: the ids are padded with initialised bits, like any other strip.
                        let source =
                            unsafe { *targets.rows.ids().add(at.row + lane).cast::<u64>() };
                        let slot =
                            *targets.by_slot.get(source as u32 as usize).unwrap_or(&u32::MAX);
                        ends[lane.min(1)] = slot;
                        slot
                    },
                );
                (mask_from_bits::<S>(at.active::<S>()).select(slots, u32::MAX), ends)
            }
        };
        *aimed = Some((TypeId::of::<R>(), slots, ends));
        // SAFETY: the caller holds the remote access, and only targets are read.
        let (value, present) = find_distinct(
            slots,
            ends,
            #[inline(always)]
            |slot| Some(*unsafe { targets.of_slot::<T>(slot) }?),
        );
        harrow_kernels::Optional::new(value, present)
    }

    #[inline(always)]
    unsafe fn param<'a, S: Simd>(lanes: &'a mut Self::Lanes<S>) -> Self::Param<'a, S> {
        lanes
    }
}
