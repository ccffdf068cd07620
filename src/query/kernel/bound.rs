//! A kernel as a value: its body, bound to its arguments.

use std::marker::PhantomData;
use std::sync::Arc;

use harrow_kernels::Cpu;

use super::drive::{Out, Work};
use super::lookups::Lookups;
use super::outputs::Outputs;
use super::pace::paced;
use super::packed::packed;
use super::route::{Route, Routes};
use super::terms::KernelTerms;
use crate::query::Filter;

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
///     if health.0 == 0.0 {
///         deaths.add(1);
///     }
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

    /// Whether it may run in the order of a route, and so on other rows than those of its piece.
    #[doc(hidden)]
    const ROUTED: bool;

    /// The route of each index that it searches.
    #[doc(hidden)]
    fn route(&self, number: usize) -> Option<Arc<Route>>;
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

/// The lookups `L`, ready for use.
pub type Open<'w, L> = <L as Lookups>::Open<'w>;

#[doc(hidden)]
pub trait Sealed {}

/// A function that calls `drive` for a kernel with the terms `Q`, the lookups `L`, the uniforms `U`
/// and the outputs `R`.
pub type Entry<Q, L, U, R> = fn(&Work<'_, Q>, &Open<'_, L>, U, Out<'_, R>);

/// To copy more strips in and out than this takes longer than a route saves.
const MOST_ASIDE: usize = 16;

struct Bound<Q, F, L, G, H, U, R, const COST: u32, const POSTPONES: bool> {
    find: G,
    routes: H,
    uniforms: U,
    outputs: R,
    types: PhantomData<fn(Q, F, L)>,
}

/// Gives a body its arguments. `find` gives the body's code for a level. `COST` is as for `paced`, or 0 if the
/// body is short, and `POSTPONES` is as for `drive`. If it has no effects, `routes` gives those of its spatial indexes.
#[inline(always)]
pub fn bind<
    Q: KernelTerms,
    F: Filter,
    L: Lookups,
    U: Copy,
    R: Outputs,
    W: Routes,
    const COST: u32,
    const POSTPONES: bool,
>(
    uniforms: U,
    outputs: R,
    find: impl Fn(Cpu) -> Entry<Q, L, U, R> + Copy,
    routes: impl Fn(&U) -> W + Copy,
) -> impl Kernel<Terms = Q, Filter = F> {
    Bound::<Q, F, L, _, _, U, R, COST, POSTPONES> {
        find,
        routes,
        uniforms,
        outputs,
        types: PhantomData,
    }
}

impl<Q, F, L, G, H, U, R, const COST: u32, const POSTPONES: bool> Sealed
    for Bound<Q, F, L, G, H, U, R, COST, POSTPONES>
{
}

impl<Q, F, L, G, H, U, R, W, const COST: u32, const POSTPONES: bool> Kernel
    for Bound<Q, F, L, G, H, U, R, COST, POSTPONES>
where
    Q: KernelTerms,
    F: Filter,
    L: Lookups,
    G: Fn(Cpu) -> Entry<Q, L, U, R> + Copy,
    H: Fn(&U) -> W + Copy,
    W: Routes,
    U: Copy,
    R: Outputs,
{
    type Terms = Q;
    type Filter = F;
    type Lookups = L;
    type Outputs = R;
    type Entry = Entry<Q, L, U, R>;
    const ROUTED: bool = W::COUNT > 0 && R::ARE_NONE && Q::ASIDE <= MOST_ASIDE;

    fn route(&self, number: usize) -> Option<Arc<Route>> {
        (self.routes)(&self.uniforms).get(number)
    }

    #[inline(always)]
    fn entry(&self, cpu: Cpu) -> Self::Entry {
        (self.find)(cpu)
    }

    #[inline(always)]
    fn run(&mut self, entry: Self::Entry, work: &Work<'_, Q>, lookups: &Open<'_, L>) {
        if COST == 0 {
            return entry(work, lookups, self.uniforms, Out(&mut self.outputs));
        }
        let mut run = |work: &Work<'_, Q>| {
            paced(work, COST, |work, cpu| {
                let entry = cpu.map_or(entry, self.find);
                entry(work, lookups, self.uniforms, Out(&mut self.outputs));
            });
        };
        if const { POSTPONES && Self::ROUTED } {
            // SAFETY: a kernel has routes only if its terms can be set aside.
            unsafe { packed(work, &mut run) }
        } else {
            run(work);
        }
    }

    fn outputs(&mut self) -> &mut R {
        &mut self.outputs
    }

    #[inline(always)]
    fn fork(&self, outputs: R) -> Self {
        Bound { outputs, ..*self }
    }
}
