//! Which tables a query matches and what is left to ask in each, kept up to date at the cost of what
//! changed.

use std::any::{Any, TypeId};
use std::collections::hash_map::Entry;
use std::sync::{Arc, MutexGuard, PoisonError};

use super::condition::{Check, Condition, Fact, Name};
use super::terms::{Access, Fetch};
use super::{Filter, Terms};
use crate::World;
use crate::storage::{Shortcut, Store, Table, TableId, Tables};
use crate::world::Caches;

pub(crate) struct Matched<Key> {
    pub(crate) table: TableId,
    stamp: u64,
    pub(crate) key: Key,
    /// `None` if every row matches.
    pub(crate) residual: Option<Box<Condition<Check>>>,
}

/// The non-empty tables of one world that a query may match, in order, as of `shape`.
///
/// A plan is always used with the terms and the world that it was made for. That it exists proves
/// that the terms don't alias.
pub struct Plan<Key> {
    pub(crate) condition: Condition,
    /// Every component that it fetches, and then every other that it asks about.
    pub(crate) names: Vec<Name>,
    pub(crate) needs_cursor: bool,
    /// Whether a term reads other entities.
    pub(crate) remote: bool,
    key: fn(&Table) -> Option<Key>,
    pub(crate) matched: Vec<Matched<Key>>,
    /// For a table that is not empty, its place in `matched`, or a number past the end of that.
    places: Vec<u32>,
    /// For a table that is not empty, its key if every row of it matches.
    pub(crate) keys: Vec<Option<Key>>,
    has_residual: bool,
    /// The slabs of the matched tables in order, each with its key, unless there is a residual.
    pub(super) slabs: Vec<(Shortcut, Key)>,
    epoch: u64,
    shape: u64,
}

/// All that the terms and the filter ask of an entity.
pub(crate) fn condition_of<Q: Fetch, F: Filter>() -> Condition {
    Condition::All(vec![Q::condition(), F::condition()])
}

impl<Key: Copy + Send + Sync + 'static> Plan<Key> {
    #[track_caller]
    pub(crate) fn of<Q: Terms<Key = Key>, F: Filter>() -> Self {
        let accesses: Vec<Access> = Access::of::<Q>();
        Access::refuse_aliasing(&accesses);
        let fetched: Vec<Name> = accesses.iter().map(|access: &Access| access.name).collect();
        let remote: bool = accesses.iter().any(|access: &Access| access.remote);
        Plan { remote, ..Plan::new(condition_of::<Q, F>(), fetched, Q::key) }
    }

    pub(crate) fn new(
        condition: Condition,
        mut names: Vec<Name>,
        key: fn(&Table) -> Option<Key>,
    ) -> Self {
        let facts: Vec<Fact> = condition.leaves();
        for name in facts.iter().copied().filter_map(Fact::name) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let needs_cursor: bool = facts.into_iter().any(Fact::needs_cursor);
        Plan {
            condition,
            names,
            needs_cursor,
            remote: false,
            key,
            matched: Vec::new(),
            places: Vec::new(),
            keys: Vec::new(),
            has_residual: false,
            slabs: Vec::new(),
            epoch: 0,
            shape: 0,
        }
    }

    #[inline]
    pub(crate) fn refresh(&mut self, store: &Store) {
        if self.shape != store.shape() {
            self.catch_up(store);
        }
    }

    #[inline(never)]
    fn catch_up(&mut self, store: &Store) {
        if self.epoch != store.tables.epoch() {
            self.match_tables(&store.tables);
        }
        self.slabs.clear();
        if !self.has_residual {
            for &Matched { table, key, .. } in &self.matched {
                self.slabs
                    .extend(store.tables[table].shortcuts().map(|slab: Shortcut| (slab, key)));
            }
        }
        self.shape = store.shape();
    }

    fn match_tables(&mut self, tables: &Tables) {
        if self.epoch < tables.reset() {
            (self.matched, self.places, self.epoch) = (Vec::new(), Vec::new(), 0);
            self.keys = Vec::new();
        }
        self.matched.retain(|matched: &Matched<Key>| tables.stamp(matched.table) == matched.stamp);
        for id in tables.since(self.epoch) {
            let table: &Table = &tables[id];
            let Some(key) = (self.key)(table) else { continue };
            let residual: Option<Box<Condition<Check>>> =
                match self.condition.resolve(&|fact: Fact| fact.in_table(table)) {
                    Condition::Always(false) => continue,
                    Condition::Always(true) => None,
                    residual => Some(Box::new(residual)),
                };
            self.matched.push(Matched { table: id, stamp: tables.stamp(id), key, residual });
            self.places.resize(self.places.len().max(id as usize + 1), u32::MAX);
        }
        self.keys.resize(self.places.len(), None);
        self.has_residual = false;
        for (place, matched) in (0..).zip(&self.matched) {
            self.keys[matched.table as usize] = matched.residual.is_none().then_some(matched.key);
            self.has_residual |= matched.residual.is_some();
            self.places[matched.table as usize] = place;
        }
        self.epoch = tables.epoch();
    }

    pub(crate) fn tables(&self) -> impl Iterator<Item = TableId> + Clone {
        self.matched.iter().map(|matched: &Matched<Key>| matched.table)
    }

    /// Whether some table has rows that may not match.
    #[inline(always)]
    pub(crate) fn has_residual(&self) -> bool {
        self.has_residual
    }

    /// The world's own plan for a query.
    #[inline]
    #[track_caller]
    pub(crate) fn cached_for<Q: Terms<Key = Key>, F: Filter>(world: &World) -> &Self {
        Plan::cached::<(Q::Static, F)>(world, Plan::of::<Q, F>)
    }

    /// The entry of a table that is not empty.
    #[inline(always)]
    pub(crate) fn find(&self, table: TableId) -> Option<&Matched<Key>> {
        self.matched.get(*self.places.get(table as usize)? as usize)
    }

    /// The world's own plan under the name `Tag`, refreshed.
    #[track_caller]
    pub(crate) fn cached<Tag: 'static>(world: &World, new: impl FnOnce() -> Self) -> &Self {
        // A refused query panics before it changes the map.
        let mut caches: MutexGuard<'_, Caches> =
            world.caches.lock().unwrap_or_else(PoisonError::into_inner);
        let entry: &mut Arc<dyn Any + Send + Sync> = match caches.entry(TypeId::of::<(Self, Tag)>())
        {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Arc::new(new())),
        };
        let store: &Store = &world.store;
        if entry.downcast_ref::<Self>().is_some_and(|plan: &Self| plan.shape != store.shape())
            && let Some(plan) =
                Arc::get_mut(entry).and_then(<dyn Any + Send + Sync>::downcast_mut::<Self>)
        {
            plan.catch_up(store);
        }
        let plan: &Self = entry.downcast_ref().expect("the key of a cache names its type");
        assert_eq!(plan.shape, store.shape());
        // SAFETY: the plan is behind its own allocation, which only `&mut World` frees. It is written
        // only when it is stale, and it can't become so while the world is borrowed.
        unsafe { &*std::ptr::from_ref(plan) }
    }
}
