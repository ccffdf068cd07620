//! The tables that a query matches, with where its columns are in each.

use std::any::{Any, TypeId};
use std::collections::hash_map::Entry;
use std::sync::{Arc, PoisonError};

use super::access::Access;
use super::condition::{Condition, Name};
use super::filter::Filter;
use super::matches::Matches;
use super::terms::{Fetch, Terms};
use crate::World;
use crate::edit::Store;
use crate::table::{Table, Tables};

/// A plan is always used with the terms and the world that it was made for. That it exists proves
/// that the terms don't alias.
pub struct Plan<Key> {
    pub(crate) matches: Matches,
    /// Whether a term reads other entities.
    pub(crate) remote: bool,
    key: fn(&Table) -> Option<Key>,
    /// For a table that is not empty and may have a match: its key, and whether every row of it does.
    pub(crate) keys: Vec<Option<(Key, bool)>>,
}

/// All that the terms and the filter ask of an entity.
pub(crate) fn condition_of<Q: Fetch, F: Filter>() -> Condition {
    Condition::All(vec![Q::condition::<Q>(), F::condition()])
}

impl<Key: Copy + Send + Sync + 'static> Plan<Key> {
    #[track_caller]
    pub(crate) fn of<Q: Terms<Key = Key>, F: Filter>(store: &Store) -> Self {
        Plan::on::<Q>(condition_of::<Q, F>(), store)
    }

    /// The condition includes that of the terms.
    #[track_caller]
    pub(crate) fn on<Q: Terms<Key = Key>>(condition: Condition, store: &Store) -> Self {
        let accesses = Q::all_accesses();
        Access::refuse_aliasing(&accesses);
        Plan {
            remote: accesses.iter().any(|access| access.remote),
            ..Plan::new(
                condition,
                accesses.iter().map(|access| access.name).collect(),
                Q::key,
                store,
            )
        }
    }

    /// Each table that the condition may match has a key.
    pub(crate) fn new(
        condition: Condition,
        names: Vec<Name>,
        key: fn(&Table) -> Option<Key>,
        store: &Store,
    ) -> Self {
        Plan {
            matches: Matches::new(condition, names, store),
            remote: false,
            key,
            keys: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn refresh(&mut self, store: &Store) {
        if !self.matches.is_fresh(store) {
            self.catch_up(&store.tables);
        }
    }

    #[inline(never)]
    fn catch_up(&mut self, tables: &Tables) {
        while !self.matches.catch_up(tables, &mut |table, is_whole| {
            self.keys.resize(self.keys.len().max(table.id as usize + 1), None);
            self.keys[table.id as usize] =
                Some(((self.key)(table).expect("the condition needs each column"), is_whole));
        }) {
            self.keys.clear();
        }
    }

    /// The key of a table that it matches.
    #[inline(always)]
    pub(crate) fn key(&self, table: &Table) -> Key {
        self.keys[table.id as usize].expect("it matches").0
    }

    /// The world's own plan for a query.
    #[inline]
    #[track_caller]
    pub(crate) fn cached_for<Q: Terms<Key = Key>, F: Filter>(world: &World) -> &Self {
        Plan::cached::<(Q::Static, F)>(world, Plan::of::<Q, F>)
    }

    /// The world's own plan under the name `Tag`, refreshed.
    #[track_caller]
    pub(crate) fn cached<Tag: 'static>(world: &World, new: impl FnOnce(&Store) -> Self) -> &Self {
        // A refused query panics before it changes the map.
        let mut caches = world.caches.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = match caches.entry(TypeId::of::<(Self, Tag)>()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Arc::new(new(&world.store))),
        };
        let tables = &world.store.tables;
        if entry.downcast_ref::<Self>().is_some_and(|plan| !plan.matches.is_fresh(&world.store))
            && let Some(plan) =
                Arc::get_mut(entry).and_then(<dyn Any + Send + Sync>::downcast_mut::<Self>)
        {
            plan.catch_up(tables);
        }
        let plan: &Self = entry.downcast_ref().expect("the key of a cache names its type");
        assert_eq!(plan.matches.epoch, tables.epoch());
        // SAFETY: the plan is behind its own allocation, which only `&mut World` frees. It is written
        // only when it is stale, and it can't become so while the world is borrowed.
        unsafe { &*std::ptr::from_ref(plan) }
    }
}
