//! The kernel driver: loads lanes, calls the body, and stores what it may have written.
//!
//! `#[kernel]` passes its terms, lookups and outputs as nested pairs, `(a, (b, ()))`.

pub(crate) mod compare;
mod lookups;
mod outputs;
mod params;
mod terms;

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering};

use harrow_kernels::__private::{Job, all_lanes, block_at, block_without};
use harrow_kernels::{Block, Cpu, Simd};

use super::runs::{Rows, Run, Runs};
use super::view::Borrow;
use super::{Filter, Narrowing, Query, ReadOnly, Terms};
use crate::World;
pub use lookups::{LookupLanes, Lookups};
pub use outputs::Extracting;
use outputs::Outputs;
pub use params::{LazyLanes, OptionLanes};
use terms::{At, KernelTerms};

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
    type Lookups: Lookups;
    #[doc(hidden)]
    type Outputs: Outputs;
    #[doc(hidden)]
    fn run<S: Simd>(&mut self, rows: &Rows<'_, Self::Terms>, lookups: &Open<'_, Self::Lookups>);
    #[doc(hidden)]
    fn outputs(&mut self) -> &mut Self::Outputs;
}

/// The lookups `L`, ready for use.
pub type Open<'w, L> = <L as Lookups>::Open<'w>;

#[doc(hidden)]
pub trait Sealed {}

impl World {
    /// Runs a kernel on every entity that it matches, at the world's level.
    ///
    /// # Panics
    /// As for [`Query::run`]. A kernel that filters by changes needs that, to be given a cursor.
    #[inline]
    #[track_caller]
    pub fn run<K: Kernel>(&mut self, kernel: K) {
        self.query().run(kernel);
    }

    /// Runs a kernel that writes no component.
    #[inline]
    #[track_caller]
    pub fn run_ref<K: Kernel<Terms: ReadOnly>>(&self, kernel: K) {
        self.query_ref().run(kernel);
    }
}

impl<'w, Q: KernelTerms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// Runs a kernel on the entities that pass both its filter and this query's. Leave out the
    /// query's terms: they are the kernel's.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// #[kernel(Changed<u32>)]
    /// fn convert(count: &u32, amount: &mut f32) {
    ///     *amount += count.to_f32();
    /// }
    ///
    /// let (mut world, mut cursor) = (World::new(), Cursor::new());
    /// let entity = world.spawn((5_u32, 0.0_f32));
    /// for _ in 0..3 {
    ///     world.query().since(&mut cursor).run(convert());
    /// }
    /// assert_eq!(*world.get::<f32>(entity)?, 5.0);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// As any use of a [`Query`] does, or if a [lookup](LookupLanes) could see what the kernel writes.
    #[inline]
    #[track_caller]
    pub fn run<K: Kernel<Terms = Q>>(self, mut kernel: K) {
        let cpu: Cpu = self.world.world().cpu();
        self.run_at(cpu, &mut kernel);
    }

    #[inline]
    #[track_caller]
    fn run_at<K: Kernel<Terms = Q>>(self, cpu: Cpu, kernel: &mut K) {
        // A prepared query's plan serves a kernel that adds no filter.
        let plan = self.plan.filter(|_: &_| TypeId::of::<K::Filter>() == TypeId::of::<()>());
        let Query { world, reader, tests, filter, .. }: Query<'w, Q, (F, K::Filter), W, P> =
            self.filter();
        let world: &'w World = world.into_world();
        // SAFETY: they are used only in this run.
        let lookups: Open<'_, K::Lookups> = unsafe { K::Lookups::open::<Q, (F, K::Filter)>(world) };
        // The reference stands for the borrow that this query had.
        let mut runs: Runs<'w, Q, P> = Query { world, plan, reader, tests, filter }.grant().runs();
        let body: Entry<K> = harrow_kernels::__private::run(cpu, FindEntry(PhantomData));
        let by_chunk: bool = Q::CHUNKED || K::Outputs::CHUNKED;
        while let Some(Run { key, span, .. }) = runs.next(by_chunk) {
            let is_one: bool = by_chunk || span.len <= span.table.chunk_capacity();
            // SAFETY: the key is that of the span's table, which has that many chunks, and `runs`
            // gives the accesses of `Q`.
            let ptrs: Q::Ptrs = unsafe {
                let ptrs: Q::Ptrs = Q::ptrs(key, span, runs.window.now);
                Q::enter(ptrs, if is_one { 1 } else { span.table.chunks_of(span.len) });
                ptrs
            };
            body(kernel, &Rows { ptrs, len: span.len, off: runs.off() }, &lookups);
        }
    }
}

/// A kernel's code for one level. The walk stays outside it, so that it is compiled once and leaves
/// the registers to the loop.
type Entry<K> = fn(&mut K, &Rows<'_, <K as Kernel>::Terms>, &Open<'_, <K as Kernel>::Lookups>);

struct FindEntry<K>(PhantomData<K>);

impl<K: Kernel> Job for FindEntry<K> {
    type Output = Entry<K>;

    #[inline(always)]
    fn run<S: Simd>(self) -> Entry<K> {
        K::run::<S>
    }
}

/// The code of a kernel with the terms `Q`, the lookups `L`, the uniforms `U` and the outputs `R`.
pub trait Body<Q: Terms, L: Lookups, U, R> {
    /// Enters the level and calls [`drive`].
    fn run<S: Simd>(rows: &Rows<'_, Q>, lookups: &Open<'_, L>, uniforms: U, outputs: &mut R);
}

struct Bound<Q, F, L, B, U, R> {
    uniforms: U,
    outputs: R,
    types: PhantomData<fn(Q, F, L, B)>,
}

/// Gives a body its arguments.
#[inline(always)]
pub fn bind<Q: KernelTerms, F: Filter, L: Lookups, B: Body<Q, L, U, R>, U: Copy, R: Outputs>(
    _: B,
    uniforms: U,
    outputs: R,
) -> impl Kernel<Terms = Q, Filter = F> {
    Bound::<Q, F, L, B, U, R> { uniforms, outputs, types: PhantomData }
}

impl<Q, F, L, B, U, R> Sealed for Bound<Q, F, L, B, U, R> {}

impl<Q: KernelTerms, F: Filter, L: Lookups, B: Body<Q, L, U, R>, U: Copy, R: Outputs> Kernel
    for Bound<Q, F, L, B, U, R>
{
    type Terms = Q;
    type Filter = F;
    type Lookups = L;
    type Outputs = R;

    #[inline(always)]
    fn run<S: Simd>(&mut self, rows: &Rows<'_, Q>, lookups: &Open<'_, L>) {
        B::run::<S>(rows, lookups, self.uniforms, &mut self.outputs);
    }

    fn outputs(&mut self) -> &mut R {
        &mut self.outputs
    }
}

/// Calls `body` on every block of lanes in which an entity matches.
///
/// The body has one call, so that it is compiled once, in a loop that stores every lane. Around a
/// block that leaves some out, their values are kept and put back.
#[inline(always)]
pub fn drive<S: Simd, Q: KernelTerms, R: Outputs>(
    &Rows { ptrs, len, off }: &Rows<'_, Q>,
    outputs: &mut R,
    body: impl Fn(Q::Param<'_, S>, Block<S>, R::Handles<'_, S>),
) {
    let mut row: usize = 0;
    let mut old: MaybeUninit<Q::Lanes<S>> = MaybeUninit::uninit();
    while row < len {
        let (end, skipped): (usize, u32) = stretch::<S>(off, &mut row, len);
        if row >= end {
            break;
        }
        let first: At = At { row, remaining: end - row, skipped };
        // SAFETY: `Rows` gives the accesses of `Q`. The lanes divide 16, so the rows past the end are
        // padding, which a type with lanes has because it is `Copy`. The body can't keep its
        // parameters.
        unsafe {
            if skipped != 0 {
                old.write(Q::load::<S>(ptrs, first));
            }
            while row < end {
                let at: At = At { row, remaining: end - row, skipped };
                let block: Block<S> = block_without(block_at(row, at.remaining as i32), skipped);
                let mut lanes: Q::Lanes<S> = Q::load::<S>(ptrs, at);
                body(Q::param::<S>(&mut lanes), block, outputs.at(block));
                Q::store::<S>(ptrs, at, lanes);
                row += S::LANES;
            }
            if skipped != 0 {
                Q::put_back::<S>(ptrs, first, old.assume_init_read());
            }
        }
    }
    outputs.end_chunk();
}

/// Moves `row` to the next block that has a match. From there to the end that it returns are either
/// blocks that leave out no lane, or one block that leaves out those that it returns.
#[inline(always)]
fn stretch<S: Simd>(off: &[AtomicU64], row: &mut usize, len: usize) -> (usize, u32) {
    while let Some(word) = off.get(*row / 64) {
        let bits: u64 = word.load(Ordering::Relaxed) >> (*row % 64);
        let skipped: u32 = bits as u32 & all_lanes::<S>();
        if skipped == 0 {
            let clear: usize = (bits.trailing_zeros() as usize).min(64 - *row % 64);
            return (len.min(*row + clear / S::LANES * S::LANES), 0);
        } else if skipped != all_lanes::<S>() {
            return (len.min(*row + S::LANES), skipped);
        }
        *row += S::LANES;
    }
    (len, 0)
}
