//! Which tables a query matches, kept up to date at the cost of what changed, and the walk over
//! their rows.

use std::any::{Any, TypeId};
use std::collections::hash_map::Entry;
use std::slice;
use std::sync::{Arc, MutexGuard, PoisonError};

use super::terms::Access;
use super::{Filter, Terms};
use crate::World;
use crate::storage::{Span, Spans, Table, TableId, Tables};
use crate::world::Caches;

struct Matched<Key> {
    table: TableId,
    stamp: u64,
    key: Key,
}

/// The non-empty tables of one world that a query matches, in order, as of `epoch`.
///
/// A plan is always used with the terms, the filter and the world that it was made for. That it
/// exists proves that the terms don't alias.
pub(super) struct Plan<Key> {
    matched: Vec<Matched<Key>>,
    epoch: u64,
}

impl<Key: Copy + Send + Sync + 'static> Plan<Key> {
    #[track_caller]
    pub(super) fn new<Q: Terms<Key = Key>>() -> Self {
        let mut accesses: Vec<Access> = Vec::new();
        Q::accesses(&mut accesses);
        refuse_aliasing(&accesses);
        Plan { matched: Vec::new(), epoch: 0 }
    }

    #[inline]
    pub(super) fn refresh<Q: Terms<Key = Key>, F: Filter>(&mut self, tables: &Tables) {
        if self.epoch != tables.epoch() {
            self.catch_up(tables, |table: &Table| {
                Q::key(table).filter(|_: &Key| F::matches(table))
            });
        }
    }

    fn catch_up(&mut self, tables: &Tables, key: fn(&Table) -> Option<Key>) {
        self.matched.retain(|matched: &Matched<Key>| tables.stamp(matched.table) == matched.stamp);
        for table in tables.since(self.epoch) {
            if let Some(key) = key(&tables[table]) {
                self.matched.push(Matched { table, stamp: tables.stamp(table), key });
            }
        }
        self.epoch = tables.epoch();
    }

    /// The world's own plan for this query, refreshed.
    #[track_caller]
    pub(super) fn cached<Q: Terms<Key = Key>, F: Filter>(world: &World) -> &Self {
        // A refused query panics before it changes the map.
        let mut caches: MutexGuard<'_, Caches> =
            world.caches.lock().unwrap_or_else(PoisonError::into_inner);
        let entry: &mut Arc<dyn Any + Send + Sync> =
            match caches.entry(TypeId::of::<(Self, Q::Static, F)>()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(Arc::new(Self::new::<Q>())),
            };
        let tables: &Tables = &world.store.tables;
        if entry.downcast_ref::<Self>().is_some_and(|plan: &Self| plan.epoch != tables.epoch())
            && let Some(plan) =
                Arc::get_mut(entry).and_then(<dyn Any + Send + Sync>::downcast_mut::<Self>)
        {
            plan.refresh::<Q, F>(tables);
        }
        let plan: &Self = entry.downcast_ref().expect("the key of a cache names its type");
        assert_eq!(plan.epoch, tables.epoch());
        // SAFETY: the plan is behind its own allocation, which only `&mut World` frees. It is written
        // only when it is stale, and it can't become so while the world is borrowed.
        unsafe { &*std::ptr::from_ref(plan) }
    }

    /// # Safety
    /// The plan is for `Q` and fresh for `tables`, and the caller holds the accesses of `Q` for `'w`.
    #[inline]
    pub(super) unsafe fn runs<'w, Q: Terms<Key = Key>>(
        &'w self,
        tables: &'w Tables,
    ) -> Runs<'w, Q> {
        debug_assert_eq!(self.epoch, tables.epoch());
        Runs { tables, matched: self.matched.iter(), current: None }
    }
}

#[track_caller]
fn refuse_aliasing(accesses: &[Access]) {
    for (index, access) in accesses.iter().enumerate() {
        let aliases = |other: &Access| -> bool {
            other.type_id == access.type_id && (other.writes || access.writes)
        };
        assert!(
            !accesses[..index].iter().any(aliases),
            "a query or kernel writes `{}` and also uses it a second time; keep only one `&mut`",
            access.name
        );
    }
}

/// The matching rows of one slab.
pub(super) struct Run<Q: Terms> {
    pub(super) key: Q::Key,
    pub(super) span: Span,
    pub(super) chunk_rows: usize,
}

/// The right to use each matching row once, as `Q` says, for `'w`.
pub struct Runs<'w, Q: Terms> {
    tables: &'w Tables,
    matched: slice::Iter<'w, Matched<Q::Key>>,
    current: Option<(Spans<'w>, Q::Key)>,
}

impl<Q: Terms> Runs<'_, Q> {
    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<Run<Q>> {
        loop {
            if let Some((spans, key)) = &mut self.current
                && let Some(span) = spans.next()
            {
                return Some(Run { key: *key, span, chunk_rows: spans.table.chunk_capacity() });
            }
            let matched: &Matched<Q::Key> = self.matched.next()?;
            self.current = Some((self.tables[matched.table].spans(), matched.key));
        }
    }

    /// The number of rows that are still to come.
    pub(super) fn rows(&self) -> usize {
        let later =
            self.matched.clone().map(|matched: &Matched<Q::Key>| self.tables[matched.table].len());
        later.sum::<usize>()
            + self.current.as_ref().map_or(0, |(spans, _): &(Spans<'_>, Q::Key)| spans.rows)
    }
}
