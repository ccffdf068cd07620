//! The kernel driver: loads lanes, calls the body, and stores what it may have written.
//!
//! `#[kernel]` passes its terms, lookups and outputs as nested pairs, `(a, (b, ()))`.

mod actions;
pub(crate) mod compare;
mod lookups;
mod outputs;
mod params;
mod run;
pub(crate) mod terms;
mod values;

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering};

use harrow_kernels::__private::all_lanes;
use harrow_kernels::{Block, Cpu, Simd};

use super::runs::{Rows, Visit};
use super::slabs::Slabs;
use super::{Filter, Terms};
use crate::storage::Span;
pub use actions::ActLanes;
pub use lookups::{LookupLanes, Lookups};
use outputs::Outputs;
pub use outputs::{Acting, Extracting};
pub use params::{LazyLanes, OptionLanes};
use terms::{At, KernelTerms};

/// A [`#[kernel]`](macro@crate::kernel) function with its arguments, ready for [`World::run`](crate::World::run).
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
    /// Its code for one level. The walk over chunks and filters stays outside that, so that it is compiled
    /// once and leaves the registers to the loop.
    #[doc(hidden)]
    type Entry: Copy;

    #[doc(hidden)]
    fn entry(&self, cpu: Cpu) -> Self::Entry;
    #[doc(hidden)]
    fn run(
        &mut self,
        entry: Self::Entry,
        work: &Work<'_, Self::Terms>,
        lookups: &Open<'_, Self::Lookups>,
    );
    #[doc(hidden)]
    fn outputs(&mut self) -> &mut Self::Outputs;
    /// The same kernel with other outputs.
    #[doc(hidden)]
    fn fork(&self, outputs: Self::Outputs) -> Self;
}

/// The right to use some rows as `Q` says, for one call.
pub struct Work<'a, Q: Terms> {
    first: Rows<'a, Q>,
    /// If there are any, the first run leaves out no row, and the kernel can't tell where a chunk ends.
    rest: Slabs<'a, Q::Key>,
}

/// Starts a run, and marks it.
///
/// # Safety
/// As for `Fetch::ptrs`, and the span is one chunk if `is_one`.
#[inline(always)]
unsafe fn enter<Q: KernelTerms>(
    key: Q::Key,
    span: Span<'_>,
    visit: Visit<'_>,
    is_one: bool,
) -> Q::Ptrs {
    // SAFETY: the caller's promise, and the span has that many chunks.
    unsafe {
        let ptrs: Q::Ptrs = Q::ptrs(key, span, visit);
        // Most runs are one chunk, and a constant count needs no loop.
        if is_one || span.len <= span.table.chunk_capacity() {
            Q::enter(ptrs, 1);
        } else {
            Q::enter(ptrs, span.table.chunks_of(span.len));
        }
        ptrs
    }
}

/// The lookups `L`, ready for use.
pub type Open<'w, L> = <L as Lookups>::Open<'w>;

#[doc(hidden)]
pub trait Sealed {}

/// A function that calls [`drive`] for a kernel with the terms `Q`, the lookups `L`, the uniforms `U`
/// and the outputs `R`.
pub type Entry<Q, L, U, R> = fn(&Work<'_, Q>, &Open<'_, L>, U, Out<'_, R>);

/// A kernel's outputs, which only [`drive`] can reach. A forked one must not be moved out.
pub struct Out<'a, R>(&'a mut R);

struct Bound<Q, F, L, G, U, R> {
    find: G,
    uniforms: U,
    outputs: R,
    types: PhantomData<fn(Q, F, L)>,
}

/// Gives a body its arguments. `find` gives the body's code for a level.
#[inline(always)]
pub fn bind<Q: KernelTerms, F: Filter, L: Lookups, U: Copy, R: Outputs>(
    uniforms: U,
    outputs: R,
    find: impl Fn(Cpu) -> Entry<Q, L, U, R> + Copy,
) -> impl Kernel<Terms = Q, Filter = F> {
    Bound::<Q, F, L, _, U, R> { find, uniforms, outputs, types: PhantomData }
}

impl<Q, F, L, G, U, R> Sealed for Bound<Q, F, L, G, U, R> {}

impl<Q, F, L, G, U, R> Kernel for Bound<Q, F, L, G, U, R>
where
    Q: KernelTerms,
    F: Filter,
    L: Lookups,
    G: Fn(Cpu) -> Entry<Q, L, U, R> + Copy,
    U: Copy,
    R: Outputs,
{
    type Terms = Q;
    type Filter = F;
    type Lookups = L;
    type Outputs = R;
    type Entry = Entry<Q, L, U, R>;

    #[inline(always)]
    fn entry(&self, cpu: Cpu) -> Self::Entry {
        (self.find)(cpu)
    }

    #[inline(always)]
    fn run(&mut self, entry: Self::Entry, work: &Work<'_, Q>, lookups: &Open<'_, L>) {
        entry(work, lookups, self.uniforms, Out(&mut self.outputs));
    }

    fn outputs(&mut self) -> &mut R {
        &mut self.outputs
    }

    #[inline(always)]
    fn fork(&self, outputs: R) -> Self {
        Bound { outputs, ..*self }
    }
}

/// Calls `body` on every block of lanes in which an entity matches.
///
/// The body has one call, so that it is compiled once, in a loop that stores every lane. Around a
/// block that leaves some out, their values are kept and put back.
#[inline(always)]
pub fn drive<S: Simd, Q: KernelTerms, R: Outputs>(
    work: &Work<'_, Q>,
    Out(outputs): Out<'_, R>,
    body: impl Fn(Q::Param<'_, S>, Block<S>, R::Handles<'_, S>),
) {
    let Rows { mut ptrs, len, off }: Rows<'_, Q> = work.first;
    let mut rest: Slabs<'_, Q::Key> = work.rest.clone();
    let mut old: MaybeUninit<Q::Lanes<S>> = MaybeUninit::uninit();
    let mut row: usize = 0;
    let (mut end, mut skipped): (usize, u32) = stretch::<S>(off, &mut row, len);
    while row < end {
        let first: At = At { row, remaining: end - row, skipped };
        // SAFETY: `Work` gives the accesses of `Q`, and each key is that of its span's table. The lanes
        // divide 16, so the rows past the end are padding, which a type with lanes has because it is
        // `Copy`. The body can't keep its parameters.
        unsafe {
            if skipped != 0 {
                old.write(Q::load::<S>(ptrs, first));
            }
            while row < end {
                let at: At = At { row, remaining: end - row, skipped };
                let block: Block<S> = at.block();
                let mut lanes: Q::Lanes<S> = Q::load::<S>(ptrs, at);
                body(Q::param::<S>(&mut lanes), block, outputs.at(block));
                Q::store::<S>(ptrs, at, lanes);
                row += S::LANES;
            }
            if !off.is_empty() {
                if skipped != 0 {
                    Q::put_back::<S>(ptrs, first, old.assume_init_read());
                }
                (end, skipped) = stretch::<S>(off, &mut row, len);
            } else if !(Q::CHUNKED || R::CHUNKED)
                && let Some((key, span)) = rest.next()
            {
                (ptrs, row, end, skipped) =
                    (enter::<Q>(key, span, rest.visit, false), 0, span.len, 0);
            } else {
                break;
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
