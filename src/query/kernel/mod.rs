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

use std::sync::atomic::AtomicU64;

use harrow_kernels::__private::all_lanes;
use harrow_kernels::{Block, Cpu, Simd};

use super::grant::{Run, Slabs};
use super::terms::Visit;
use super::{Filter, Terms};
pub use actions::ActLanes;
pub use lookups::{LookupLanes, Lookups};
use outputs::Outputs;
pub use outputs::{Acting, Extracting};
pub use params::{LazyLanes, OptionLanes};
use terms::{At, KernelTerms};

use crate::chunk::RawChunk;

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
    first: Run<'a, Q>,
    /// If there are any, the first run leaves out no row, and the kernel can't tell where a chunk ends.
    rest: Slabs<'a, Q::Key>,
}

/// Starts a run, and marks it. It gives the pointers and the number of rows.
///
/// # Safety
/// As for `Fetch::ptrs`, with `CHUNKED` for `BY_CHUNK`.
#[inline(always)]
unsafe fn enter<Q: KernelTerms>(
    key: Q::Key,
    rows: RawChunk<'_>,
    visit: Visit<'_>,
) -> (Q::Ptrs, usize) {
    Q::enter(key, rows, visit.now);
    // SAFETY: the caller's promise.
    (unsafe { Q::ptrs(key, rows, visit) }, rows.len)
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
/// The body has one call, so that a long one is compiled once. The compiler gives a short one a loop for
/// each kind of run. Where rows are left out, each store blends their values back in, with no branch on them.
#[inline(always)]
pub fn drive<S: Simd, Q: KernelTerms, R: Outputs>(
    work: &Work<'_, Q>,
    Out(outputs): Out<'_, R>,
    body: impl Fn(Q::Param<'_, S>, Block<S>, R::Handles<'_, S>),
) {
    let (Run { mut ptrs, mut len, off }, mut rest) = (Run::<Q> { ..work.first }, work.rest.clone());
    // SAFETY: `Work` gives the accesses of `Q`, and each key is that of its run's table. The lanes divide 16,
    // so the rows past the end are padding, which a type with lanes has because it is `Copy`. The body can't
    // keep its parameters. A mask has a word for each row.
    unsafe {
        loop {
            let mut row = 0;
            while row < len {
                let skipped = if off.is_empty() { 0 } else { skipped::<S>(off, row) };
                if skipped != all_lanes::<S>() {
                    let at = At { row, remaining: len - row, skipped, blends: !off.is_empty() };
                    let mut lanes = Q::load::<S>(ptrs, at);
                    body(Q::param::<S>(&mut lanes), at.block(), outputs.at(at.block()));
                    Q::store::<S>(ptrs, at, lanes);
                }
                row += S::LANES;
            }
            if Q::CHUNKED || R::FOLDS {
                break;
            }
            let visit = rest.visit;
            let Some(next) = rest.next(
                #[inline(always)]
                |key, rows| enter::<Q>(key, rows, visit),
            ) else {
                break;
            };
            (ptrs, len) = next;
        }
    }
}

/// The lanes from `row` that a mask leaves out.
///
/// # Safety
/// It has a word for that row, and nothing writes it.
#[inline(always)]
unsafe fn skipped<S: Simd>(off: &[AtomicU64], row: usize) -> u32 {
    // SAFETY: the caller's promise. The lanes start at a multiple of their number, so they are in one byte, or
    // in one pair.
    unsafe {
        match S::LANES {
            8 if cfg!(target_endian = "little") => {
                off.as_ptr().cast::<u8>().add(row / 8).read().into()
            }
            16 if cfg!(target_endian = "little") => {
                off.as_ptr().cast::<u16>().add(row / 16).read().into()
            }
            _ => {
                (off.as_ptr().cast::<u64>().add(row / 64).read() >> (row % 64)) as u32
                    & all_lanes::<S>()
            }
        }
    }
}
