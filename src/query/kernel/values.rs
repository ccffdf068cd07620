//! The kernel terms for a component's values.

use bumpalo::Bump;
use harrow_kernels::__private::flow::{AllMembers, Members};
use harrow_kernels::__private::mask_from_bits;
use harrow_kernels::{Lanes, Simd, Vector};

use super::mismatch::Record;
use super::terms::{At, KernelTerms, room};
use crate::base::forward;
use crate::chunk::{RawChunk, RawColumn, RawColumnMut};
use crate::entity::Version;
use crate::id::first_id;
use crate::memory::CACHE_LINE;
use crate::query::IncludeDisabled;
use crate::query::terms::{Fetch, Reference};
use crate::{Component, Entity, Mutable, World};

/// The terms that are just one component's values, with the contract of [`KernelTerms`].
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a kernel can't fetch `{Self}` as an option",
    note = "use `Option<&T>` or `Option<&mut T>`, of a component that has lanes"
)]
pub trait Values: KernelTerms {
    type Component: Lanes;
    /// `&X` or `&mut X`, as the term is.
    type Ref<'a, X: 'static>;

    fn lend<X: 'static>(lanes: &mut X) -> Self::Ref<'_, X>;
    unsafe fn load_values<S: Simd>(ptrs: Self::Ptrs, row: usize) -> LanesOf<Self, S>;

    /// Stores every lane of the members that are written, and marks the rows of the bits of `marked`, but not their chunk.
    #[inline(always)]
    unsafe fn store_values<S: Simd, W: Members>(
        _ptrs: Self::Ptrs,
        _row: usize,
        _marked: u32,
        _lanes: LanesOf<Self, S>,
        _written: u64,
    ) {
    }

    /// Marks the one chunk of the run, if the term writes.
    #[inline(always)]
    unsafe fn mark_chunk(_ptrs: Self::Ptrs) {}
}

pub(super) type LanesOf<Q, S> = <<Q as Values>::Component as Lanes>::Of<S>;

/// The items of `KernelTerms` for a term that is `Values`.
macro_rules! values {
    () => {
        type Lanes<S: Simd> = LanesOf<Self, S>;
        type Param<'a, S: Simd> = <Self as Values>::Ref<'a, LanesOf<Self, S>>;
        const CHUNKED: bool = false;

        #[inline(always)]
        fn enter(key: Self::Key, rows: RawChunk<'_>, now: Version) {
            if <Self as Fetch>::BY_CHUNK {
                rows.mark_chunks(key, now);
            }
        }

        forward! {
            fn load<S: Simd>(ptrs: Self::Ptrs, at: At) -> Self::Lanes<S> = Self::load_values::<S>(ptrs, at.row);
            fn param<'a, S: Simd>(lanes: &'a mut Self::Lanes<S>) -> Self::Param<'a, S> = Self::lend(lanes);
            fn store<S: Simd, W: Members>(ptrs: Self::Ptrs, at: At, lanes: Self::Lanes<S>, written: &[u64]) = store_active::<Self, S, W>(ptrs, at, lanes, written[0]);
        }

        #[inline(always)]
        unsafe fn put_back<S: Simd>(ptrs: Self::Ptrs, at: At, old: Self::Lanes<S>) {
            // SAFETY: the same contract.
            unsafe {
                let kept = Vector::blend(
                    mask_from_bits::<S>(at.skipped),
                    old,
                    Self::load_values::<S>(ptrs, at.row),
                );
                Self::store_values::<S, AllMembers>(ptrs, at.row, 0, kept, u64::MAX);
            }
        }
    };
}

impl<T: Component + Lanes> KernelTerms for &'static T {
    values!();
    const ASIDE: usize = RawColumn::<T>::COPIES;

    forward! {
        fn aside(bump: &Bump) -> RawColumn<T> = RawColumn::aside(room::<T>(bump));
        fn copy_aside(from: RawColumn<T>, row: usize, aside: RawColumn<T>, own: usize) = from.copy(row, aside, own);
    }

    #[inline(always)]
    unsafe fn each_id(ptrs: Self::Ptrs, row: usize, each: impl Fn(Entity) + Copy) {
        if const { size_of::<T>() <= CACHE_LINE } {
            // SAFETY: the row is live.
            first_id::<T>(&*unsafe { ptrs.get(row) }, each);
        }
    }
}

impl<T: Component + Lanes> Values for &'static T {
    type Component = T;
    type Ref<'a, X: 'static> = &'a X;

    #[inline(always)]
    fn lend<X: 'static>(lanes: &mut X) -> &X {
        lanes
    }

    forward! {
        fn load_values<S: Simd>(ptrs: Self::Ptrs, row: usize) -> T::Of<S> = ptrs.load::<S>(row);
    }
}

impl<T: Mutable + Lanes> KernelTerms for &'static mut T {
    values!();
    const ASIDE: usize = 2 * RawColumn::<T>::COPIES + T::ROW_VERSIONS as usize;

    forward! {
        fn aside(bump: &Bump) -> RawColumnMut<T> = RawColumnMut::aside(room::<T>(bump), || room::<u64>(bump).0);
        fn copy_aside(from: RawColumnMut<T>, row: usize, aside: RawColumnMut<T>, own: usize) = from.read().copy(row, aside.read(), own);
        fn copy_back(aside: RawColumnMut<T>, own: usize, to: RawColumnMut<T>, row: usize) = to.take(row, aside.read(), own);
    }

    fn record(world: &World, list: &mut Vec<Record>) {
        list.push(Record::values::<T>(world));
    }

    forward! {
        fn each_id(ptrs: Self::Ptrs, row: usize, each: impl Fn(Entity) + Copy) = <&T>::each_id(ptrs.read(), row, each);
    }
}

impl<T: Mutable + Lanes> Values for &'static mut T {
    type Component = T;
    type Ref<'a, X: 'static> = &'a mut X;

    #[inline(always)]
    fn lend<X: 'static>(lanes: &mut X) -> &mut X {
        lanes
    }

    #[inline(always)]
    unsafe fn store_values<S: Simd, W: Members>(
        ptrs: Self::Ptrs,
        row: usize,
        marked: u32,
        lanes: T::Of<S>,
        written: u64,
    ) {
        // SAFETY: the caller may write the block, and marks only live rows.
        unsafe { ptrs.store_members::<S, W>(row, lanes, marked, written) }
    }

    forward! {
        fn load_values<S: Simd>(ptrs: Self::Ptrs, row: usize) -> T::Of<S> = ptrs.read().load::<S>(row);
        fn mark_chunk(ptrs: Self::Ptrs) = ptrs.mark_chunk();
    }
}

impl<Q: Values + Reference> KernelTerms for IncludeDisabled<Q> {
    values!();

    fn record(world: &World, list: &mut Vec<Record>) {
        Q::record(world, list);
    }
}

impl<Q: Values + Reference> Values for IncludeDisabled<Q> {
    type Component = <Q as Values>::Component;
    type Ref<'a, X: 'static> = Q::Ref<'a, X>;

    #[inline(always)]
    fn lend<X: 'static>(lanes: &mut X) -> Q::Ref<'_, X> {
        Q::lend(lanes)
    }

    forward! {
        fn store_values<S: Simd, W: Members>(ptrs: Q::Ptrs, row: usize, marked: u32, lanes: LanesOf<Q, S>, written: u64) = Q::store_values::<S, W>(ptrs, row, marked, lanes, written);
        fn load_values<S: Simd>(ptrs: Q::Ptrs, row: usize) -> LanesOf<Q, S> = Q::load_values::<S>(ptrs, row);
        fn mark_chunk(ptrs: Q::Ptrs) = Q::mark_chunk(ptrs);
    }
}

/// Stores some lanes of a chunk's block, and marks the chunk if there are any.
///
/// # Safety
/// As for `KernelTerms::store`.
#[inline(always)]
pub(super) unsafe fn store_if_any<Q: Values, S: Simd>(ptrs: Q::Ptrs, at: At, lanes: LanesOf<Q, S>) {
    if at.active::<S>() != 0 {
        // SAFETY: the same contract.
        unsafe {
            Q::mark_chunk(ptrs);
            store_active::<Q, S, AllMembers>(
                ptrs,
                At { blends: at.skipped != 0, ..at },
                lanes,
                u64::MAX,
            );
        }
    }
}

/// # Safety
/// As for `KernelTerms::store`.
#[inline(always)]
unsafe fn store_active<Q: Values, S: Simd, W: Members>(
    ptrs: Q::Ptrs,
    at: At,
    mut lanes: LanesOf<Q, S>,
    written: u64,
) {
    // SAFETY: the same contract.
    unsafe {
        if Q::BY_CHUNK && at.blends {
            lanes = Vector::blend(
                mask_from_bits::<S>(at.skipped),
                Q::load_values::<S>(ptrs, at.row),
                lanes,
            );
        }
        Q::store_values::<S, W>(ptrs, at.row, at.active::<S>(), lanes, written);
    }
}
