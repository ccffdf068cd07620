//! The term that reads a component of an entity's target.
//!
//! It needs `unsafe` because it is fetch code, as in `query/terms`. Its access is declared as remote,
//! so nothing writes that component or switches it, in any row, while an item lives.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

use harrow_kernels::__private::filter_map;
use harrow_kernels::{Lanes, Mask, Simd};

use super::shape::Single;
use super::{ChildOf, Relation};
use crate::chunk::{Index, RawChunk};
use crate::component::Borrowed;
use crate::edit::Store;
use crate::graph::Graph;
use crate::query::access::Access;
use crate::query::kernel::terms::{At, KernelTerms};
use crate::query::terms::Visit;
use crate::query::terms::{Fetch, NeverWrites};
use crate::query::{OptionLanes, Terms};
use crate::table::Table;
use crate::{Component, Entity, EntityLanes};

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
    store: &'w Store,
    graph: &'w Graph,
    index: Index<'w>,
    entities: &'w [Entity],
    /// It is invariant, or it could read a subtype that its query never declared.
    component: PhantomData<fn(T) -> T>,
}

impl<'w, T: Component> TargetColumn<'w, T> {
    /// The `T` of the target of one row.
    ///
    /// # Panics
    /// If the chunk has no such row.
    #[inline]
    pub fn get(&self, row: usize) -> Option<Borrowed<'w, T>> {
        self.of(self.entities[row])
    }

    #[inline]
    fn of(&self, source: Entity) -> Option<Borrowed<'w, T>> {
        let target = self.graph.target(source)?;
        // SAFETY: the index is that of `T`, which nothing writes while the column lives.
        unsafe {
            if let Some(column) = self.index.column::<T>(self.store.entities.address(target)?) {
                return Some(column.get(0));
            }
            let row = self.store.find(target).ok()?;
            let column = row.table.column::<T>().filter(|column| row.enabled(*column).get(0))?;
            Some(row.column::<T>(column).get(0))
        }
    }
}

impl<T> fmt::Debug for TargetColumn<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TargetColumn<{}>", type_name::<T>())
    }
}

/// A [`TargetColumn`] without its lifetime.
#[derive(Clone, Copy)]
pub struct TargetPtrs {
    store: *const Store,
    graph: *const Graph,
    index: *const [*mut u8],
    /// With the padding after them.
    ids: *const Entity,
    len: usize,
}

impl<R: Relation<Shape: Single>, T: Component> Terms for OfTarget<R, T> {}
impl<R, T> NeverWrites for OfTarget<R, T> {}

impl<R: Relation<Shape: Single>, T: Component> Fetch for OfTarget<R, T> {
    type Static = Self;
    type Item<'w> = Option<Borrowed<'w, T>>;
    type Columns<'w> = TargetColumn<'w, T>;
    type Key = ();
    type Ptrs = TargetPtrs;
    type Stage = ();
    type Flags = ();

    fn accesses(list: &mut Vec<Access>) {
        list.extend(
            [false, true].map(|bits: bool| Access { remote: true, ..Access::to::<T>(bits, false) }),
        );
    }

    fn key(_: &Table) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    unsafe fn ptrs((): (), rows: RawChunk<'_>, visit: Visit<'_>) -> TargetPtrs {
        // SAFETY: the same contract.
        let ids: *const Entity = unsafe { Entity::ptrs((), rows, visit) };
        TargetPtrs {
            store: visit.store,
            graph: visit.store.graphs.get(TypeId::of::<R>()),
            index: visit.store.index::<T>().0,
            ids,
            len: rows.len,
        }
    }

    #[inline(always)]
    unsafe fn item<'w>(ptrs: TargetPtrs, row: usize, _: bool) -> Self::Item<'w> {
        // SAFETY: the same contract.
        unsafe { Self::columns(ptrs, 0, false) }.get(row)
    }

    #[inline(always)]
    unsafe fn columns<'w>(
        TargetPtrs { store, graph, index, ids, len }: TargetPtrs,
        _: usize,
        _: bool,
    ) -> Self::Columns<'w> {
        // SAFETY: the world is borrowed for `'w`, and the caller holds the remote access.
        unsafe {
            TargetColumn {
                store: &*store,
                graph: &*graph,
                index: Index(&*index),
                entities: Entity::columns(ids, len, false),
                component: PhantomData,
            }
        }
    }
}

impl<R: Relation<Shape: Single>, T: Component + Lanes> KernelTerms for OfTarget<R, T> {
    type Lanes<S: Simd> = OptionLanes<S, T>;
    type Param<'a, S: Simd> = &'a OptionLanes<S, T>;
    const CHUNKED: bool = false;

    #[inline(always)]
    unsafe fn load<S: Simd>(ptrs: TargetPtrs, at: At) -> OptionLanes<S, T> {
        // SAFETY: the same contract, and the pointer is that of the run's ids.
        let (column, sources): (TargetColumn<'_, T>, EntityLanes<S>) = unsafe {
            (Self::columns(ptrs, 0, false), <Entity as KernelTerms>::load::<S>(ptrs.ids, at))
        };
        let (value, present): (T::Of<S>, Mask<S>) =
            filter_map(at.block::<S>().active(), sources, |source: Entity| {
                Some(*column.of(source)?)
            });
        OptionLanes { value, present }
    }

    #[inline(always)]
    unsafe fn param<'a, S: Simd>(lanes: &'a mut Self::Lanes<S>) -> Self::Param<'a, S> {
        lanes
    }
}
