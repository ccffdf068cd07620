//! Takes a kernel over the runs of a query, on one thread or on several.

use std::any::TypeId;
use std::sync::{Mutex, PoisonError};

use harrow_kernels::Cpu;

use super::drive::{Work, enter};
use super::outputs::Outputs;
use super::route::Agreement;
use super::terms::KernelTerms;
use super::{Kernel, Lookups, Open};
use crate::World;
use crate::query::borrow::{Borrow, Whole};
use crate::query::grant::{Grant, Run};
use crate::query::narrowing::Tests;
use crate::query::plan::Plan;
use crate::query::runs::Cut;
use crate::query::tasks::{Piece, Split};
use crate::query::{Filter, Narrowing, Query, ReadOnly};
use crate::table::MOST_CHUNK_ROWS;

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
    ///     *amount += *count as f32;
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
    /// [`Config::parallel_rows`](crate::Config::parallel_rows), or if the kernel has `Commands`, an
    /// `EventWriter`, or an `#[extract]` or `#[act]` parameter. In a [system](crate::System::kernel), a kernel can act on several.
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
    pub fn par_run<K: Kernel<Terms = Q> + Sync>(self, kernel: K)
    where
        P: Sync,
    {
        let (cpu, _floats) = (self.world.world().cpu(), self.world.standard_floats());
        self.grant_for::<K>().par_run_kernel::<K, (F, K::Filter)>(cpu, kernel);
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
    /// `F` is its whole filter, and it runs on one piece or on everything. All the pieces of a run have one agreement,
    /// and if the kernel is `ROUTED` nothing else uses their rows in between.
    #[inline]
    pub(crate) fn run_kernel<K: Kernel<Terms = Q>, F: Filter>(
        &self,
        piece: Option<(&Piece, &Agreement)>,
        cpu: Cpu,
        kernel: &mut K,
    ) {
        #[cfg(feature = "inspect")]
        crate::query::tally::note_level(cpu.level());
        // SAFETY: they are used only in this run, and read nothing that another thread writes.
        let (lookups, entry, visit) =
            (unsafe { K::Lookups::open::<Q, F>(self.world) }, kernel.entry(cpu), self.visit());
        let (piece, agreement) = piece.unzip();
        if const { K::ROUTED }
            && let Some((route, count)) = self.choose_route(kernel, agreement)
        {
            return self.run_routed((&route, count), piece, kernel, (entry, &lookups));
        }
        let Some(mut rest) =
            self.slabs().filter(|_| piece.is_none() && !Q::CHUNKED && !K::Outputs::FOLDS)
        else {
            return self.run_by_runs(piece, kernel, entry, &lookups);
        };
        // SAFETY: the key is that of the slab's table, and the grant gives the accesses of `Q`.
        if let Some((ptrs, len)) = rest.next(|key, rows| unsafe { enter::<Q>(key, rows, visit) }) {
            kernel.run(
                entry,
                &Work { first: Run { ptrs, len, off: &[] }, rest, start: 0, postponed: None },
                &lookups,
            );
        }
    }

    /// As `run_kernel` on everything, on the world's threads.
    pub(super) fn par_run_kernel<K: Kernel<Terms = Q> + Sync, F: Filter>(
        &self,
        cpu: Cpu,
        mut kernel: K,
    ) where
        P: Sync,
    {
        type Part<K> = <<K as Kernel>::Outputs as Outputs>::Part;

        let world: &World = self.world;
        let mut split: Split = Split::default();
        // A store rewrites the disabled rows of its block, which a lookup may be reading.
        let may_race: bool =
            self.plan.matches.residuals > 0 && K::Lookups::reads_any(&Q::all_accesses());
        if K::Outputs::SPLITS && !may_race && world.threads() > 1 {
            split.cut_at(
                world,
                self.plan.matches.tables(),
                true,
                if K::Outputs::FOLDS { MOST_CHUNK_ROWS } else { 1 },
            );
        }
        kernel.outputs().end_block();
        if split.tasks() <= 1 {
            return self.run_kernel::<K, F>(None, cpu, &mut kernel);
        }
        let parts: Vec<Mutex<Vec<Part<K>>>> =
            (0..split.tasks()).map(|_: usize| Mutex::default()).collect();
        let agreement = Agreement::default();
        #[cfg(feature = "inspect")]
        crate::query::tally::note_level(cpu.level());
        world.threads.run(split.tasks(), &|task: usize| {
            let (mut own, step) =
                (Vec::new(), if K::Outputs::FOLDS { MOST_CHUNK_ROWS } else { usize::MAX / 2 });
            // The pieces don't overlap, and each is used once.
            for piece in split.pieces(task).iter().flat_map(|piece| piece.parts(step)) {
                let mut part = Part::<K>::default();
                // SAFETY: the outputs split, and the fork is gone before the part moves.
                self.run_kernel::<K, F>(
                    Some((&piece, &agreement)),
                    cpu,
                    &mut kernel.fork(unsafe { K::Outputs::fork(&mut part) }),
                );
                own.push(part);
            }
            *parts[task].lock().unwrap_or_else(PoisonError::into_inner) = own;
        });
        for parts in parts {
            for part in parts.into_inner().unwrap_or_else(PoisonError::into_inner) {
                kernel.outputs().join(part);
            }
        }
    }

    /// Reductions are folded after each block of a table's rows, so that it doesn't matter where chunks end.
    #[inline]
    fn run_by_runs<K: Kernel<Terms = Q>>(
        &self,
        piece: Option<&Piece>,
        kernel: &mut K,
        entry: K::Entry,
        lookups: &Open<'_, K::Lookups>,
    ) {
        let cut =
            if K::Outputs::FOLDS && !Q::CHUNKED { Cut::Block } else { Cut::chunk_if(Q::CHUNKED) };
        let (mut runs, mut last) = (self.runs(piece), None);
        while let Some(rows) = runs.next(cut, self.tests.erased()) {
            let block = (rows.table.id, rows.start / MOST_CHUNK_ROWS);
            if K::Outputs::FOLDS && last.replace(block).is_some_and(|last| last != block) {
                kernel.outputs().end_block();
            }
            // SAFETY: the key is that of the run's table, and the runs give the accesses of `Q`.
            let (ptrs, len) = unsafe { enter::<Q>(self.plan.key(rows.table), rows, self.visit()) };
            kernel.run(entry, &Work::of(Run { ptrs, len, off: runs.off() }, self.visit()), lookups);
        }
        let ends_block = |it: &Piece| {
            it.end.is_multiple_of(MOST_CHUNK_ROWS)
                || it.end == self.world.store.tables[it.table].len()
        };
        if K::Outputs::FOLDS && piece.is_none_or(ends_block) {
            kernel.outputs().end_block();
        }
    }
}
