//! The kernel driver: loads lanes, calls the body, and stores what it may have written.
//!
//! `#[kernel]` passes its terms and reductions as nested pairs, `(a, (b, ()))`.

use std::marker::PhantomData;

use harrow_kernels::__private::{Job, Reduce, block_at, load_whole};
use harrow_kernels::{Block, Cpu, Lanes, Simd};

use super::compare::{Recorded, RecordedTerms};
use super::plan::Runs;
use super::{Filter, ReadOnly, Terms};
use crate::storage::RawLayout;
use crate::{Component, Entity, EntityLanes, World};

/// A [`#[kernel]`](macro@crate::kernel) function with its arguments, ready for [`World::run`].
///
/// ```
/// use harrow_ecs::kernels::Sum;
/// use harrow_ecs::prelude::*;
///
/// #[derive(Component, Lanes, Clone, Copy)]
/// struct Health(f32);
/// #[derive(Component)]
/// struct Shielded;
///
/// #[kernel(Without<Shielded>)]
/// fn burn(health: &mut Health, #[uniform] damage: f32, #[reduce] deaths: &mut Sum<u32>) {
///     health.0 = (health.0 - damage).max(0.0);
///     deaths.add_where(health.0.eq(0.0), 1);
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([Health(2.0), Health(9.0)])?;
/// world.spawn((Health(1.0), Shielded));
/// let mut deaths = Sum::new();
/// world.run(burn(5.0, &mut deaths));
/// assert_eq!(deaths.value(), 1);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel",
    note = "call the `#[kernel]` function to get one: `world.run(step(dt))`"
)]
pub trait Kernel: Sealed {
    /// What it fetches.
    type Terms: KernelTerms;
    /// Which entities it runs on.
    type Filter: Filter;

    #[doc(hidden)]
    type Reductions: Reductions;
    #[doc(hidden)]
    fn run<S: Simd>(&mut self, runs: Runs<'_, Self::Terms>);
    #[doc(hidden)]
    fn reductions(&mut self) -> &mut Self::Reductions;
}

#[doc(hidden)]
pub trait Sealed {}

impl World {
    /// Runs a kernel on every entity that it matches, at the world's level.
    ///
    /// # Panics
    /// If the kernel has `&mut T` and another parameter for the same `T`.
    #[inline]
    #[track_caller]
    pub fn run<K: Kernel>(&mut self, mut kernel: K) {
        self.run_at(self.cpu(), &mut kernel);
    }

    /// Runs a kernel that writes no component.
    #[inline]
    pub fn run_ref<K: Kernel<Terms: ReadOnly>>(&self, mut kernel: K) {
        let runs: Runs<'_, K::Terms> = self.query_ref::<K::Terms>().filter::<K::Filter>().runs();
        harrow_kernels::__private::run(self.cpu(), Call { kernel: &mut kernel, runs });
    }

    #[inline]
    #[track_caller]
    pub(super) fn run_at<K: Kernel>(&mut self, cpu: Cpu, kernel: &mut K) {
        let runs: Runs<'_, K::Terms> = self.query::<K::Terms>().filter::<K::Filter>().runs();
        harrow_kernels::__private::run(cpu, Call { kernel, runs });
    }
}

struct Call<'a, K: Kernel> {
    kernel: &'a mut K,
    runs: Runs<'a, K::Terms>,
}

impl<K: Kernel> Job for Call<'_, K> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self) {
        self.kernel.run::<S>(self.runs);
    }
}

/// The code of a kernel with the terms `Q`, the uniforms `U` and the reductions `R`.
pub trait Body<Q: Terms, U, R> {
    /// Enters the level and calls [`drive`].
    fn run<S: Simd>(runs: Runs<'_, Q>, uniforms: U, reductions: &mut R);
}

struct Bound<Q, F, B, U, R> {
    uniforms: U,
    reductions: R,
    types: PhantomData<fn(Q, F, B)>,
}

/// Gives a body its arguments.
#[inline(always)]
pub fn bind<Q: KernelTerms, F: Filter, B: Body<Q, U, R>, U: Copy, R: Reductions>(
    _: B,
    uniforms: U,
    reductions: R,
) -> impl Kernel<Terms = Q, Filter = F> {
    Bound::<Q, F, B, U, R> { uniforms, reductions, types: PhantomData }
}

impl<Q, F, B, U, R> Sealed for Bound<Q, F, B, U, R> {}

impl<Q: KernelTerms, F: Filter, B: Body<Q, U, R>, U: Copy, R: Reductions> Kernel
    for Bound<Q, F, B, U, R>
{
    type Terms = Q;
    type Filter = F;
    type Reductions = R;

    #[inline(always)]
    fn run<S: Simd>(&mut self, runs: Runs<'_, Q>) {
        B::run::<S>(runs, self.uniforms, &mut self.reductions);
    }

    fn reductions(&mut self) -> &mut R {
        &mut self.reductions
    }
}

/// Calls `body` on every block of lanes.
#[inline(always)]
pub fn drive<S: Simd, Q: KernelTerms, R: Reductions>(
    mut runs: Runs<'_, Q>,
    reductions: &mut R,
    body: impl Fn(&mut Q::Lanes<S>, Block<S>, &mut R::Accumulators<'_, S>),
) {
    while let Some(run) = runs.next() {
        // SAFETY: the key is that of the span's table.
        let ptrs: Q::Ptrs = unsafe { Q::ptrs(run.key, run.span) };
        let mut row: usize = 0;
        while row < run.span.len {
            // Only a reduction can tell where a chunk ends.
            let end: usize =
                if R::ANY { run.span.len.min(row + run.chunk_rows) } else { run.span.len };
            while row < end {
                let block: Block<S> = block_at(row, (end - row) as i32);
                // SAFETY: `runs` gives the accesses of `Q`. The lanes divide 16, so the rows past
                // the end are padding, which a type with lanes has because it is `Copy`.
                let mut lanes: Q::Lanes<S> = unsafe { Q::load::<S>(ptrs, row) };
                body(&mut lanes, block, &mut reductions.at(block));
                // SAFETY: the same rows.
                unsafe { Q::store::<S>(ptrs, row, lanes) };
                row += S::LANES;
            }
            reductions.end_chunk();
        }
    }
}

/// Terms that have lanes. The unsafe functions have the contract of `Fetch`, except that the rows
/// may be padding.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a kernel can't fetch `{Self}`",
    note = "its components need `#[derive(Component, Lanes, Clone, Copy)]`; mark a value from the caller `#[uniform]`"
)]
pub trait KernelTerms: RecordedTerms {
    type Lanes<S: Simd>;

    unsafe fn load<S: Simd>(ptrs: Self::Ptrs, row: usize) -> Self::Lanes<S>;

    /// Stores the terms that are written.
    #[inline(always)]
    unsafe fn store<S: Simd>(_ptrs: Self::Ptrs, _row: usize, _lanes: Self::Lanes<S>) {}
}

impl<T: Component + Lanes> KernelTerms for &'static T {
    type Lanes<S: Simd> = T::Of<S>;

    #[inline(always)]
    unsafe fn load<S: Simd>(ptrs: Self::Ptrs, row: usize) -> T::Of<S> {
        // SAFETY: the same contract.
        unsafe { T::Layout::load::<S>(ptrs, row) }
    }
}

impl<T: Component + Lanes> KernelTerms for &'static mut T {
    type Lanes<S: Simd> = T::Of<S>;

    #[inline(always)]
    unsafe fn load<S: Simd>(ptrs: Self::Ptrs, row: usize) -> T::Of<S> {
        // SAFETY: the same contract.
        unsafe { T::Layout::load::<S>(ptrs, row) }
    }

    #[inline(always)]
    unsafe fn store<S: Simd>(ptrs: Self::Ptrs, row: usize, lanes: T::Of<S>) {
        // SAFETY: the same contract.
        unsafe { T::Layout::store::<S>(ptrs, row, lanes) }
    }
}

impl KernelTerms for Entity {
    type Lanes<S: Simd> = EntityLanes<S>;

    #[inline(always)]
    unsafe fn load<S: Simd>(ids: *const Entity, row: usize) -> EntityLanes<S> {
        // SAFETY: the ids are padded like any other strip.
        unsafe { load_whole::<Entity, S>(ids.add(row)) }
    }
}

impl KernelTerms for () {
    type Lanes<S: Simd> = ();

    #[inline(always)]
    unsafe fn load<S: Simd>((): (), _: usize) {}
}

impl<First: KernelTerms, Rest: KernelTerms> KernelTerms for (First, Rest) {
    type Lanes<S: Simd> = (First::Lanes<S>, Rest::Lanes<S>);

    #[inline(always)]
    unsafe fn load<S: Simd>(ptrs: Self::Ptrs, row: usize) -> Self::Lanes<S> {
        // SAFETY: the same contract, for each member.
        unsafe { (First::load::<S>(ptrs.0, row), Rest::load::<S>(ptrs.1, row)) }
    }

    #[inline(always)]
    unsafe fn store<S: Simd>(ptrs: Self::Ptrs, row: usize, lanes: Self::Lanes<S>) {
        // SAFETY: the same contract, for each member.
        unsafe {
            First::store::<S>(ptrs.0, row, lanes.0);
            Rest::store::<S>(ptrs.1, row, lanes.1);
        }
    }
}

/// What the body gets for its reductions. In [`Reductions`] it would need `Self: 'a`, and a closure
/// that takes it for every `'a` could then borrow nothing.
#[doc(hidden)]
pub trait Accumulating {
    type Accumulators<'a, S: Simd>;
}

impl Accumulating for () {
    type Accumulators<'a, S: Simd> = ();
}

impl<First: Reduce, Rest: Accumulating> Accumulating for (&mut First, Rest) {
    type Accumulators<'a, S: Simd> = (First::Accumulator<'a, S>, Rest::Accumulators<'a, S>);
}

/// The `#[reduce]` arguments of a kernel.
#[doc(hidden)]
pub trait Reductions: Accumulating + Recorded {
    const ANY: bool;

    fn at<S: Simd>(&mut self, block: Block<S>) -> Self::Accumulators<'_, S>;
    fn end_chunk(&mut self);
}

impl Reductions for () {
    const ANY: bool = false;

    #[inline(always)]
    fn at<S: Simd>(&mut self, _: Block<S>) {}

    #[inline(always)]
    fn end_chunk(&mut self) {}
}

impl<First: Reduce, Rest: Reductions> Reductions for (&mut First, Rest) {
    const ANY: bool = true;

    #[inline(always)]
    fn at<S: Simd>(&mut self, block: Block<S>) -> Self::Accumulators<'_, S> {
        (self.0.accumulator(block), self.1.at(block))
    }

    #[inline(always)]
    fn end_chunk(&mut self) {
        self.0.end_chunk();
        self.1.end_chunk();
    }
}
