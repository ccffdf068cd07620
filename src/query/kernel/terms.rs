//! How a term gets into lanes and back, and the terms that are not a component's values.

use std::alloc::Layout;

use bumpalo::Bump;
use harrow_kernels::__private::flow::Members;
use harrow_kernels::__private::{
    all_lanes, block_at, block_without, load_whole, mask_from_bits, mask_to_bits,
};
use harrow_kernels::{Block, Mask, Simd, U32};

use super::mismatch::Record;
use crate::base::{forward, low_bits};
use crate::chunk::{RawChunk, UNCOPIED};
use crate::entity::Version;
use crate::query::terms::Fetch;
use crate::query::{Enabled, OfChunk, Terms};
use crate::{Component, Entity, EntityLanes, World};

/// One block of a run.
#[derive(Clone, Copy)]
pub struct At {
    pub(crate) row: usize,
    /// The rows of its run from there. Never 0.
    pub(super) remaining: usize,
    /// The lanes that must stay as they are. Padding need not be among them.
    pub(super) skipped: u32,
    /// Whether a store must keep their values.
    pub(super) blends: bool,
}

impl At {
    /// The lanes that hold matching rows.
    #[inline(always)]
    pub(crate) fn active<S: Simd>(self) -> u32 {
        low_bits(self.remaining) as u32 & all_lanes::<S>() & !self.skipped
    }

    #[inline(always)]
    pub(crate) fn block<S: Simd>(self) -> Block<S> {
        block_without(block_at(self.row, self.remaining as i32), self.skipped)
    }

    #[inline(always)]
    pub(super) fn skipping<S: Simd>(self, lanes: u32) -> At {
        At { skipped: self.skipped | lanes & all_lanes::<S>(), ..self }
    }
}

/// The rows that a route sets aside at a time. It is a multiple of 16.
pub(super) const BATCH: usize = 256;

/// Zeroed room for a batch of `T`, and its number of rows.
pub(super) fn room<T>(bump: &Bump) -> (*mut u8, usize) {
    let layout = Layout::array::<T>(BATCH).and_then(|it| it.align_to(64)).expect("it is small");
    let bytes = bump.alloc_layout(layout).as_ptr();
    // SAFETY: they were just allocated.
    unsafe { bytes.write_bytes(0, layout.size()) };
    (bytes, BATCH)
}

/// A kind of relation, the slot of each lane's target, and those of the first and the last lane.
pub(crate) type Aimed<S> = Option<(std::any::TypeId, U32<S>, [u32; 2])>;

/// Terms that have lanes. The unsafe functions have the contract of `Fetch`, with `CHUNKED` for
/// `BY_CHUNK`, and the lanes of a block may reach into the padding.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a kernel can't fetch `{Self}`",
    note = "its components need `#[derive(Component, Lanes, Clone, Copy)]`; mark a value from the caller `#[uniform]`"
)]
pub trait KernelTerms: Terms + 'static {
    /// What the driver holds while the body runs.
    type Lanes<S: Simd>;
    /// What the body gets.
    type Param<'a, S: Simd>;
    const CHUNKED: bool;
    /// About how many strips are copied to set a row aside and put it back.
    const ASIDE: usize = UNCOPIED;

    /// Room for a batch of rows that is in no table. It is zeroed, and lasts as long as `bump`.
    unsafe fn aside(_bump: &Bump) -> Self::Ptrs {
        unreachable!("these terms can't be set aside")
    }

    /// Copies a row to what `aside` gave.
    #[inline(always)]
    unsafe fn copy_aside(_from: Self::Ptrs, _row: usize, _aside: Self::Ptrs, _own: usize) {}

    /// Copies back the terms that are written. Their chunks have been marked.
    #[inline(always)]
    unsafe fn copy_back(_aside: Self::Ptrs, _own: usize, _to: Self::Ptrs, _row: usize) {}

    /// Copies what the terms write.
    fn record(_world: &World, _list: &mut Vec<Record>) {}

    /// Starts a run.
    #[inline(always)]
    fn enter(_key: Self::Key, _rows: RawChunk<'_>, _now: Version) {}

    unsafe fn load<S: Simd>(ptrs: Self::Ptrs, at: At) -> Self::Lanes<S>;

    /// Gives the first id in each small component of a live row.
    #[inline(always)]
    unsafe fn each_id(_ptrs: Self::Ptrs, _row: usize, _each: impl Fn(Entity) + Copy) {}

    /// The same as `load`, with what an earlier term of the block has found of its targets.
    #[inline(always)]
    unsafe fn load_after<S: Simd>(ptrs: Self::Ptrs, at: At, _: &mut Aimed<S>) -> Self::Lanes<S> {
        // SAFETY: the same contract.
        unsafe { Self::load::<S>(ptrs, at) }
    }

    unsafe fn param<'a, S: Simd>(lanes: &'a mut Self::Lanes<S>) -> Self::Param<'a, S>;

    /// Stores the terms that are written. Unless it `blends`, it may overwrite the skipped lanes. The list
    /// has the members that the body wrote, for each term from this one on.
    #[inline(always)]
    unsafe fn store<S: Simd, W: Members>(
        _ptrs: Self::Ptrs,
        _at: At,
        _lanes: Self::Lanes<S>,
        _written: &[u64],
    ) {
    }

    /// Gives the skipped lanes their `old` values again.
    #[inline(always)]
    unsafe fn put_back<S: Simd>(_ptrs: Self::Ptrs, _at: At, _old: Self::Lanes<S>) {}
}

impl<T: Component> KernelTerms for &'static Enabled<T> {
    type Lanes<S: Simd> = Mask<S>;
    type Param<'a, S: Simd> = &'a Mask<S>;
    const CHUNKED: bool = false;

    forward! {
        fn load<S: Simd>(bits: Self::Ptrs, at: At) -> Mask<S> = mask_from_bits(!bits.disabled_from(at.row));
        fn param<'a, S: Simd>(lanes: &'a mut Self::Lanes<S>) -> Self::Param<'a, S> = lanes;
    }
}

impl<T: Component> KernelTerms for &'static mut Enabled<T> {
    type Lanes<S: Simd> = Mask<S>;
    type Param<'a, S: Simd> = &'a mut Mask<S>;
    const CHUNKED: bool = false;

    fn record(world: &World, list: &mut Vec<Record>) {
        list.push(Record::bits::<T>(world));
    }

    forward! {
        fn load<S: Simd>(bits: Self::Ptrs, at: At) -> Mask<S> = mask_from_bits(!bits.disabled_from(at.row));
        fn param<'a, S: Simd>(lanes: &'a mut Self::Lanes<S>) -> Self::Param<'a, S> = lanes;
    }

    #[inline(always)]
    unsafe fn store<S: Simd, W: Members>(bits: Self::Ptrs, at: At, enabled: Mask<S>, _: &[u64]) {
        let flipped = (bits.disabled_from(at.row) ^ !mask_to_bits(enabled)) & at.active::<S>();
        if flipped != 0 {
            // Threads have whole chunks, so they share words only if those are short.
            bits.flip(at.row, flipped, S::LANES > 1 && bits.rows.table.chunk_capacity() >= 64);
        }
    }
}

impl<C: Send + Sync + 'static> KernelTerms for OfChunk<C> {
    type Lanes<S: Simd> = *const C;
    type Param<'a, S: Simd> = Option<&'a C>;
    const CHUNKED: bool = true;

    forward! {
        fn load<S: Simd>(value: *const C, _: At) -> *const C = value;
        fn param<'a, S: Simd>(value: &'a mut Self::Lanes<S>) -> Self::Param<'a, S> = <Self as Fetch>::item(*value, 0);
    }
}

impl KernelTerms for Entity {
    type Lanes<S: Simd> = EntityLanes<S>;
    type Param<'a, S: Simd> = EntityLanes<S>;
    const CHUNKED: bool = false;
    const ASIDE: usize = 1;

    forward! {
        fn aside(bump: &Bump) -> *const Entity = room::<Entity>(bump).0.cast();
        fn copy_aside(ids: *const Entity, row: usize, aside: *const Entity, own: usize) = aside.cast_mut().add(own).write(*ids.add(row));
    }

    #[inline(always)]
    unsafe fn load<S: Simd>(ids: *const Entity, at: At) -> EntityLanes<S> {
        // SAFETY: the ids are padded like any other strip.
        unsafe { load_whole::<Entity, S>(ids.add(at.row)) }
    }

    forward! {
        fn param<'a, S: Simd>(ids: &'a mut Self::Lanes<S>) -> Self::Param<'a, S> = *ids;
    }
}

impl KernelTerms for () {
    type Lanes<S: Simd> = ();
    type Param<'a, S: Simd> = ();
    const CHUNKED: bool = false;
    const ASIDE: usize = 0;

    forward! {
        fn aside(_: &Bump) = ();
        fn load<S: Simd>((): (), _: At) = ();
        fn param<'a, S: Simd>((): &'a mut Self::Lanes<S>) -> Self::Param<'a, S> = ();
    }
}

impl<First: KernelTerms, Rest: KernelTerms> KernelTerms for (First, Rest) {
    type Lanes<S: Simd> = (First::Lanes<S>, Rest::Lanes<S>);
    type Param<'a, S: Simd> = (First::Param<'a, S>, Rest::Param<'a, S>);
    const CHUNKED: bool = First::CHUNKED || Rest::CHUNKED;
    const ASIDE: usize = First::ASIDE + Rest::ASIDE;

    forward! {
        fn aside(bump: &Bump) -> Self::Ptrs = (First::aside(bump), Rest::aside(bump));
        fn copy_aside(from: Self::Ptrs, row: usize, aside: Self::Ptrs, own: usize) = {
            First::copy_aside(from.0, row, aside.0, own);
            Rest::copy_aside(from.1, row, aside.1, own);
        };
        fn copy_back(aside: Self::Ptrs, own: usize, to: Self::Ptrs, row: usize) = {
            First::copy_back(aside.0, own, to.0, row);
            Rest::copy_back(aside.1, own, to.1, row);
        };
    }

    fn record(world: &World, list: &mut Vec<Record>) {
        First::record(world, list);
        Rest::record(world, list);
    }

    #[inline(always)]
    fn enter(key: Self::Key, rows: RawChunk<'_>, now: Version) {
        First::enter(key.0, rows, now);
        Rest::enter(key.1, rows, now);
    }

    forward! {
        fn load<S: Simd>(ptrs: Self::Ptrs, at: At) -> Self::Lanes<S> = Self::load_after::<S>(ptrs, at, &mut None);
        fn load_after<S: Simd>(ptrs: Self::Ptrs, at: At, aimed: &mut Aimed<S>) -> Self::Lanes<S> = (First::load_after::<S>(ptrs.0, at, aimed), Rest::load_after::<S>(ptrs.1, at, aimed));
        fn param<'a, S: Simd>(lanes: &'a mut Self::Lanes<S>) -> Self::Param<'a, S> = (First::param::<S>(&mut lanes.0), Rest::param::<S>(&mut lanes.1));
    }

    #[inline(always)]
    unsafe fn store<S: Simd, W: Members>(
        ptrs: Self::Ptrs,
        at: At,
        lanes: Self::Lanes<S>,
        written: &[u64],
    ) {
        // SAFETY: the same contract.
        unsafe {
            First::store::<S, W>(ptrs.0, at, lanes.0, written);
            Rest::store::<S, W>(
                ptrs.1,
                at,
                lanes.1,
                if let [_, rest @ ..] = written { rest } else { written },
            );
        }
    }

    forward! {
        fn each_id(ptrs: Self::Ptrs, row: usize, each: impl Fn(Entity) + Copy) = {
            First::each_id(ptrs.0, row, each);
            Rest::each_id(ptrs.1, row, each);
        };
        fn put_back<S: Simd>(ptrs: Self::Ptrs, at: At, old: Self::Lanes<S>) = {
            First::put_back::<S>(ptrs.0, at, old.0);
            Rest::put_back::<S>(ptrs.1, at, old.1);
        };
    }
}
