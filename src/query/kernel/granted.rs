//! Runs a kernel on a system's query, within what that query may use.

#![forbid(unsafe_code)]

use std::any::type_name;

use harrow_kernels::{Cpu, Level};

use super::{Kernel, Lookups};
use crate::base::short_name;
use crate::query::access::Access;
use crate::query::condition::{Condition, Fact};
use crate::query::grant::Grant;
use crate::query::plan::{Plan, condition_of};
use crate::query::terms::Fetch;
use crate::query::{Filter, Query, Terms};

impl<Q: Terms, F: Filter> Query<'_, Q, F> {
    /// Runs a kernel on the matches of a system's query that also match the kernel.
    ///
    /// ```
    /// # use harrow_ecs::{kernels::Sum, prelude::*};
    /// #[kernel]
    /// fn weigh(mass: &f32, #[reduce] total: &mut Sum<f32>) {
    ///     total.add(*mass);
    /// }
    ///
    /// fn share_out(mut masses: Query<&mut f32>) {
    ///     let mut total = Sum::new();
    ///     masses.run(weigh(&mut total));
    ///     masses.for_each(|mut mass| *mass /= total.value());
    /// }
    /// ```
    ///
    /// # Panics
    /// If the kernel has a term or a filter that the query lacks, or a `Lookup`.
    #[track_caller]
    pub fn run<K: Kernel>(&mut self, mut kernel: K) {
        let (grant, cpu) = self.lend::<K>();
        grant.run_kernel::<K, K::Filter>(None, cpu, &mut kernel);
    }

    /// The same, on the world's threads, and with the same bits.
    #[track_caller]
    pub fn par_run<K: Kernel + Sync>(&mut self, kernel: K) {
        let (grant, cpu) = self.lend::<K>();
        grant.par_run_kernel::<K, K::Filter>(cpu, kernel);
    }

    /// The kernel's rows are among the query's, and it uses nothing of them that the query doesn't.
    #[track_caller]
    fn lend<K: Kernel>(&mut self) -> (Grant<'_, K::Terms, ()>, Cpu) {
        // A block of one lane never touches a row of another query, and gives the same bits.
        let scalar =
            self.shares_chunks().then(|| Cpu::at(Level::Scalar).expect("every CPU has it"));
        let Grant { world, window, .. } = self.reborrow().peek();
        let mut lookups = Vec::new();
        K::Lookups::declare(&mut lookups);
        assert!(
            lookups.is_empty(),
            "a system's query can't run a kernel that has a `Lookup`; add that kernel as a system of its own"
        );
        type Tag<Q, F, T, G> = (<Q as Fetch>::Static, F, <T as Fetch>::Static, G);
        let plan = Plan::cached::<Tag<Q, F, K::Terms, K::Filter>>(world, |store| {
            if let Some(lacking) = beyond::<Q, F, K>() {
                let [lacking, terms] = [&lacking, type_name::<Q>()].map(short_name);
                panic!(
                    "the kernel needs `{lacking}`, which the query for `{terms}` lacks; add it to the query's type"
                );
            }
            let both = vec![condition_of::<Q, F>(), condition_of::<K::Terms, K::Filter>()];
            Plan::on::<K::Terms>(Condition::All(both), store)
        });
        #[cfg(feature = "inspect")]
        crate::query::tally::note_rows(&world.store, &plan.matches, window.since, None);
        (Grant { world, plan, window, tests: () }, scalar.unwrap_or(world.cpu()))
    }
}

/// The first thing that the kernel uses and the query doesn't.
fn beyond<Q: Terms, F: Filter, K: Kernel>() -> Option<String> {
    let (held, facts) = (Q::all_accesses(), condition_of::<Q, F>().leaves());
    let is_held = |wanted: &Access| {
        held.iter().any(|own| {
            (own.name, own.bits, own.remote) == (wanted.name, wanted.bits, wanted.remote)
                && own.writes >= wanted.writes
        })
    };
    if let Some(Access { label, bits, writes, remote, .. }) =
        K::Terms::all_accesses().iter().find(|it| !is_held(it))
    {
        let borrow = if *writes { "&mut " } else { "&" };
        return Some(match (remote, bits) {
            (true, _) => format!("OfTarget<_, {label}>"),
            (_, true) => format!("{borrow}Enabled<{label}>"),
            _ => format!("{borrow}{label}"),
        });
    }
    // Each term of a system's query comes with the right to read its enable bits.
    let is_known = |fact: Fact| {
        let is_term = |name| held.iter().any(|own| own.name == name && !own.remote);
        facts.contains(&fact)
            || matches!(fact, Fact::Present(name) | Fact::Enabled(name) if is_term(name))
    };
    if !condition_of::<K::Terms, K::Filter>().all_leaves(&is_known) {
        return Some(type_name::<K::Filter>().to_owned());
    }
    (K::Terms::OF_CHUNK && !Q::OF_CHUNK).then(|| "OfChunk<_>".to_owned())
}
