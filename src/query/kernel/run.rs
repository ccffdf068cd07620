//! Takes a kernel over the runs of a query, on one thread or on several.

use std::any::TypeId;
use std::sync::{Mutex, PoisonError};

use harrow_kernels::Cpu;

use super::outputs::Outputs;
use super::{Kernel, KernelTerms, Lookups, Open, Work, enter};
use crate::World;
use crate::query::handle::{Borrow, Whole};
use crate::query::narrow::Tests;
use crate::query::plan::Plan;
use crate::query::runs::{Grant, Rows, Run, Runs, Visit};
use crate::query::slabs::Slabs;
use crate::query::tasks::{Piece, Split};
use crate::query::terms::Access;
use crate::query::{Filter, Narrowing, Query, ReadOnly};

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

impl<'w, Q: KernelTerms, F: Filter, W: Borrow<'w> + Whole, P: Narrowing> Query<'w, Q, F, W, P> {
    /// Runs a kernel on the entities that pass both its filter and this query's. Leave out the
    /// query's terms: they are the kernel's.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// # use harrow_ecs::Cursor;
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
    /// As any use of a [`Query`] does, or if a [lookup](super::LookupLanes) could see what the kernel writes.
    #[inline]
    #[track_caller]
    pub fn run<K: Kernel<Terms = Q>>(self, mut kernel: K) {
        let cpu: Cpu = self.world.world().cpu();
        self.run_at(cpu, &mut kernel);
    }

    /// As [`run`](Self::run), on the world's threads, and with the same bits.
    ///
    /// It uses only the caller's thread if the query has fewer rows than
    /// [`Config::parallel_rows`](crate::Config::parallel_rows), or if the kernel has an `#[extract]` or
    /// `#[act]` parameter. In a [system](crate::System::kernel), a kernel can act on several.
    ///
    /// ```
    /// # use harrow_ecs::{kernels::Sum, prelude::*};
    /// #[kernel]
    /// fn weigh(mass: &f32, #[reduce] total: &mut Sum<f32>) {
    ///     total.add(*mass);
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn_n(100_000, |index| 1.0 / (1 + index) as f32)?;
    /// let (mut one, mut many) = (Sum::new(), Sum::new());
    /// world.run(weigh(&mut one));
    /// world.query().par_run(weigh(&mut many));
    /// assert_eq!(one.value(), many.value());
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[track_caller]
    pub fn par_run<K: Kernel<Terms = Q> + Sync>(self, mut kernel: K)
    where
        P: Sync,
    {
        type Part<K> = <<K as Kernel>::Outputs as Outputs>::Part;

        let _floats = self.world.standard_floats();
        let grant: Grant<'w, Q, P> = self.grant_for::<K>();
        let world: &World = grant.world;
        let mut split: Split = Split::default();
        // A store rewrites the disabled rows of its block, which a lookup may be reading.
        let may_race: bool = grant.plan.has_residual() && K::Lookups::reads_any(&Access::of::<Q>());
        if K::Outputs::SPLITS && !may_race && world.threads() > 1 {
            split.cut(world, grant.plan.tables(), true);
        }
        kernel.outputs().end_chunk();
        if split.tasks() <= 1 {
            return grant.run_kernel::<K, (F, K::Filter)>(None, world.cpu(), &mut kernel);
        }
        let parts: Vec<Mutex<Vec<Part<K>>>> =
            (0..split.tasks()).map(|_: usize| Mutex::default()).collect();
        world.threads.run(split.tasks(), &|task: usize| {
            let mut own: Vec<Part<K>> = Vec::new();
            let entry: K::Entry = kernel.entry(world.cpu());
            // SAFETY: they are used only in this run, and read nothing that another thread writes.
            let lookups: Open<'_, K::Lookups> =
                unsafe { K::Lookups::open::<Q, (F, K::Filter)>(world) };
            for piece in split.pieces(task) {
                // The pieces don't overlap, and each is used once.
                grant.each_marked_run::<K>(Some(piece), |work: &Work<'_, Q>| {
                    let mut part: Part<K> = K::Outputs::part();
                    // SAFETY: the outputs split, and the fork is gone before the part moves.
                    kernel.fork(unsafe { K::Outputs::fork(&mut part) }).run(entry, work, &lookups);
                    own.push(part);
                });
            }
            *parts[task].lock().unwrap_or_else(PoisonError::into_inner) = own;
        });
        for parts in parts {
            for part in parts.into_inner().unwrap_or_else(PoisonError::into_inner) {
                kernel.outputs().join(part);
            }
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn run_at<K: Kernel<Terms = Q>>(self, cpu: Cpu, kernel: &mut K) {
        let _floats = self.world.standard_floats();
        self.grant_for::<K>().run_kernel::<K, (F, K::Filter)>(None, cpu, kernel);
    }

    #[inline]
    #[track_caller]
    fn grant_for<K: Kernel<Terms = Q>>(self) -> Grant<'w, Q, P> {
        // A prepared query's plan serves a kernel that adds no filter.
        let plan: Option<&Plan<Q::Key>> =
            self.plan.filter(|_: &_| TypeId::of::<K::Filter>() == TypeId::of::<()>());
        Query { plan, ..self.filter::<K::Filter>() }.grant()
    }
}

impl<'w, Q: KernelTerms, P: Tests> Grant<'w, Q, P> {
    /// `F` is its whole filter, and it runs on one piece or on everything.
    #[inline]
    pub(crate) fn run_kernel<K: Kernel<Terms = Q>, F: Filter>(
        &self,
        piece: Option<&Piece>,
        cpu: Cpu,
        kernel: &mut K,
    ) {
        // SAFETY: they are used only in this run.
        let lookups: Open<'_, K::Lookups> = unsafe { K::Lookups::open::<Q, F>(self.world) };
        let entry: K::Entry = kernel.entry(cpu);
        let is_whole: bool = piece.is_none() && !Q::CHUNKED && !K::Outputs::CHUNKED;
        let Some(mut rest) = self.slabs().filter(|_: &Slabs<'w, Q::Key>| is_whole) else {
            return self.each_marked_run::<K>(piece, |work: &Work<'_, Q>| {
                kernel.run(entry, work, &lookups)
            });
        };
        if let Some((key, span)) = rest.next() {
            // SAFETY: the key is that of the span's table, and the grant gives the accesses of `Q`.
            let ptrs: Q::Ptrs = unsafe { enter::<Q>(key, span, rest.visit, false) };
            kernel.run(
                entry,
                &Work { first: Rows { ptrs, len: span.len, off: &[] }, rest },
                &lookups,
            );
        }
    }

    /// Marks each run, and gives it to `body`.
    #[inline(always)]
    fn each_marked_run<K: Kernel>(
        &self,
        piece: Option<&Piece>,
        mut body: impl FnMut(&Work<'_, Q>),
    ) {
        let by_chunk: bool = Q::CHUNKED || K::Outputs::CHUNKED;
        let visit: Visit<'_> = self.window.on(self.world);
        let mut runs: Runs<'w, Q, &P> = self.runs_in(piece);
        while let Some(Run { key, span, .. }) = runs.next(by_chunk) {
            // SAFETY: the key is that of the span's table, and the runs give the accesses of `Q`.
            let ptrs: Q::Ptrs = unsafe { enter::<Q>(key, span, visit, by_chunk) };
            body(&Work {
                first: Rows { ptrs, len: span.len, off: runs.off() },
                rest: Slabs::none(visit),
            });
        }
    }
}
