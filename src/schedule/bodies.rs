//! The four kinds of system that take parameters: a plain function, and the three ways through rows.

use std::any::Any;
use std::marker::PhantomData;

use harrow_kernels::{Cpu, Level};

use super::ScheduleError;
use super::access::Setup;
use super::function::{Call, CallMut};
use super::outcome::Outcome;
use super::params::{Alone, Moment, Param, Provide, QueryState};
use crate::query::access::Access;
use crate::query::condition::Condition;
use crate::query::grant::Grant;
use crate::query::kernel::Lookups;
use crate::query::kernel::route::Agreement;
use crate::query::tasks::Piece;
use crate::query::terms::Fetch;
use crate::query::{Filter, Item, QueryChunk, Terms};
use crate::table::TableId;
use crate::{Kernel, World};

/// What a system does with the parameters `P`.
pub(super) trait Body<P: Param>: Send + Sync + 'static {
    fn finish(&mut self, _setup: &Setup<'_>) {}

    #[inline(always)]
    fn begin(&mut self, _world: &World, _moment: Moment) {}

    /// Lists the tables of its rows, and returns whether they may be spread over threads just now.
    fn tables(&self, _world: &World, _list: &mut Vec<TableId>) -> bool {
        false
    }

    /// Runs on one piece of its rows, or on all.
    ///
    /// # Safety
    /// As for `Provide::item`, for the parameters and for its own query. No row is run twice at once,
    /// and a plain function is not run twice at once.
    unsafe fn run(
        &self,
        state: &P::State,
        task: &mut P::Task,
        world: &World,
        piece: Option<&Piece>,
    );
}

/// A plain function.
pub(super) struct Plain<G, Out>(Alone<G>, PhantomData<fn() -> Out>);

impl<G, Out> Plain<G, Out> {
    pub(super) fn new(function: G) -> Self {
        Plain(Alone::new(function), PhantomData)
    }
}

impl<P: Param, G, Out: Outcome> Body<(P, Out::Errors)> for Plain<G, Out>
where
    G: for<'a> CallMut<P::Item<'a>, Output = Out> + Send + 'static,
{
    #[inline(always)]
    unsafe fn run(
        &self,
        state: &<(P, Out::Errors) as Provide>::State,
        task: &mut <(P, Out::Errors) as Provide>::Task,
        world: &World,
        _: Option<&Piece>,
    ) {
        // SAFETY: the caller's promise.
        let (function, (params, errors)) =
            unsafe { (self.0.get(), <(P, Out::Errors)>::item(state, task, world)) };
        function.call_with_mut(params).report(None, errors);
    }
}

/// A condition, with its last answer.
pub(super) struct Question<G>(pub(super) Alone<(G, bool)>);

impl<P: Param, G> Body<P> for Question<G>
where
    G: for<'a> CallMut<P::Item<'a>, Output = bool> + Send + 'static,
{
    #[inline(always)]
    unsafe fn run(&self, state: &P::State, task: &mut P::Task, world: &World, _: Option<&Piece>) {
        // SAFETY: the caller's promise.
        unsafe {
            let (function, result): &mut (G, bool) = self.0.get();
            *result = function.call_with_mut(P::item(state, task, world));
        }
    }
}

/// A system's own query, and the function that `Way` calls on its rows.
pub(super) struct Pass<Way, Key, G> {
    query: QueryState<Key>,
    /// Whether, in this run, another query of the system has rows in its chunks.
    shares_chunks: bool,
    agreement: Agreement,
    function: G,
    way: PhantomData<fn() -> Way>,
}

impl<Way, Key: Copy + Send + Sync + 'static, G> Pass<Way, Key, G> {
    pub(super) fn new<Q: Terms<Key = Key>, F: Filter>(
        setup: &mut Setup<'_>,
        function: G,
    ) -> Result<Self, ScheduleError> {
        Ok(Pass {
            query: QueryState::new::<Q, F>(setup, true)?,
            shares_chunks: false,
            agreement: Agreement::default(),
            function,
            way: PhantomData,
        })
    }
}

/// The items of `Body` that every `Pass` has. With `whole_blocks`, it covers rows that don't match.
macro_rules! pass {
    (whole_blocks = $whole_blocks:literal) => {
        fn begin(&mut self, world: &World, moment: Moment) {
            self.query.begin(world, moment);
            #[cfg(feature = "inspect")]
            crate::query::tally::note_rows(
                &world.store,
                &self.query.plan.matches,
                moment.window.since,
                None,
            );
            if $whole_blocks {
                self.agreement = Agreement::default();
                self.shares_chunks =
                    self.query.declared.shares_chunks(world, &self.query.plan.matches);
            }
        }

        fn finish(&mut self, setup: &Setup<'_>) {
            self.query.finish(setup);
        }

        fn tables(&self, world: &World, list: &mut Vec<TableId>) -> bool {
            list.extend(self.query.plan.matches.tables());
            self.query.declared.may_split(world, &self.query.plan.matches)
        }
    };
}

pub(super) struct ByEntity<Q>(PhantomData<Q>);

impl<P: Param, Q: Terms + 'static, G> Body<P> for Pass<ByEntity<Q>, Q::Key, G>
where
    G: Fn(Item<'_, Q>, P::Item<'_>) + Send + Sync + 'static,
{
    pass!(whole_blocks = false);

    unsafe fn run(
        &self,
        state: &P::State,
        task: &mut P::Task,
        world: &World,
        piece: Option<&Piece>,
    ) {
        // SAFETY: the caller's promise. Each set of parameters lives only for its call.
        unsafe {
            self.query.grant::<Q>(world).for_each(piece, world.cpu(), |item: Item<'_, Q>| {
                (self.function)(item, P::item(state, task, world));
            });
        }
    }
}

pub(super) struct ByChunk<Q>(PhantomData<Q>);

impl<P: Param, Q: Terms + 'static, G> Body<P> for Pass<ByChunk<Q>, Q::Key, G>
where
    G: Fn(QueryChunk<'_, Q>, P::Item<'_>) + Send + Sync + 'static,
{
    pass!(whole_blocks = false);

    unsafe fn run(
        &self,
        state: &P::State,
        task: &mut P::Task,
        world: &World,
        piece: Option<&Piece>,
    ) {
        // SAFETY: the caller's promise. Each set of parameters lives only for its call.
        unsafe {
            self.query.grant::<Q>(world).for_each_chunk(piece, true, |chunk| {
                (self.function)(chunk, P::item(state, task, world))
            });
        }
    }
}

pub(super) enum ByKernel {}

/// The kernel that `G` makes from parameters that live for `'a`.
type Made<'a, G, P> = <G as Call<<P as Provide>::Item<'a>>>::Output;
type KeyOf<K> = <<K as Kernel>::Terms as Fetch>::Key;

pub(super) fn kernel_pass<P: Param, G>(
    setup: &mut Setup<'_>,
    function: G,
) -> Result<impl Body<P> + use<P, G>, ScheduleError>
where
    G: for<'a> Call<P::Item<'a>, Output: Kernel> + Send + Sync + 'static,
{
    fn declare<K: Kernel, G>(
        setup: &mut Setup<'_>,
        function: G,
    ) -> Result<Pass<ByKernel, KeyOf<K>, G>, ScheduleError> {
        let mut lookups: Vec<(Vec<Access>, Condition)> = Vec::new();
        K::Lookups::declare(&mut lookups);
        for (accesses, condition) in lookups {
            setup.lookup(accesses, condition)?;
        }
        setup.is_routed = K::ROUTED;
        Pass::new::<K::Terms, K::Filter>(setup, function)
    }
    declare::<Made<'static, G, P>, G>(setup, function)
}

impl<P: Param, Key: Copy + Send + Sync + 'static, G> Body<P> for Pass<ByKernel, Key, G>
where
    G: for<'a> Call<P::Item<'a>, Output: Kernel> + Send + Sync + 'static,
{
    pass!(whole_blocks = true);

    unsafe fn run(
        &self,
        state: &P::State,
        task: &mut P::Task,
        world: &World,
        piece: Option<&Piece>,
    ) {
        /// # Safety
        /// As for `Body::run`, and `query` was made for this kernel.
        #[inline(always)]
        unsafe fn run<K: Kernel>(
            mut kernel: K,
            query: &dyn Any,
            world: &World,
            piece: Option<(&Piece, &Agreement)>,
            cpu: Cpu,
        ) {
            // Only lifetimes tell this kernel's type from the declared one, and its terms have none.
            let query: &QueryState<KeyOf<K>> =
                query.downcast_ref().expect("a kernel's terms are fixed");
            // SAFETY: the caller's promise.
            let grant: Grant<'_, K::Terms, ()> = unsafe { query.grant(world) };
            grant.run_kernel::<K, K::Filter>(piece, cpu, &mut kernel);
        }

        // A block of one lane never touches a row that doesn't match, and gives the same bits.
        let cpu = match self.shares_chunks {
            true => Cpu::at(Level::Scalar).expect("every CPU has it"),
            false => world.cpu(),
        };
        // SAFETY: the caller's promise, and the kernel is gone when this returns.
        unsafe {
            run(
                self.function.call_with(P::item(state, task, world)),
                &self.query,
                world,
                piece.map(|piece| (piece, &self.agreement)),
                cpu,
            )
        }
    }
}
