//! An index from a component's value to the entities that have it.
//!
//! It keeps a copy of each row, and compares the chunks that were written with that. What it gives follows from the
//! rows alone, so it has no state to save or to roll back.

use std::any::TypeId;
use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::{Arc, PoisonError};

use super::condition::{Condition, Fact, Name};
use super::plan::Plan;
use crate::base::{Map, debug};
use crate::chunk::RawChunk;
use crate::entity::Version;
use crate::table::{ColumnId, Table, TableId};
use crate::{Component, Entity, World};

/// The entities that have a `T`, by its value. A system takes `&ByValue<T>`, and other code calls
/// [`World::by_value`]. Each sees the world as it was at that time. A disabled component counts as absent.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let boss = world.spawn(Name::new("boss"));
/// assert_eq!(world.by_value::<Name>().first("boss"), Some(boss));
/// *world.get_mut::<Name>(boss)? = Name::new("former boss");
/// assert_eq!(world.by_value::<Name>().get("boss").len(), 0);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct ByValue<T>(Arc<Index<T>>);

/// A component that [`ByValue`] can go by: any that is `Clone`, `Eq` and `Hash`.
#[diagnostic::on_unimplemented(
    message = "entities can't be found by the value of `{Self}`",
    note = "add `#[derive(Component, Clone, PartialEq, Eq, Hash)]` to it"
)]
pub trait Key: Component + Clone + Eq + Hash {}

#[diagnostic::do_not_recommend]
impl<T: Component + Clone + Eq + Hash> Key for T {}

/// A row that was seen, with its value unless that was disabled.
type Seen<T> = Option<(Entity, Arc<T>)>;

#[derive(Clone)]
struct Index<T> {
    /// None is empty. Each has the copy of its value that its rows share.
    groups: Map<T, (Arc<T>, BTreeSet<Entity>)>,
    rows: Map<TableId, Vec<Seen<T>>>,
    /// When it last looked, and the `reset` of the tables then.
    looked: Option<(Version, u64)>,
}

/// The chunks of a table that may differ from its `known` first rows as they were at `since`.
fn stale(
    table: &Table,
    column: ColumnId,
    known: usize,
    since: Option<Version>,
) -> impl Iterator<Item = RawChunk<'_>> {
    table.slabs().flat_map(RawChunk::chunks).filter(move |chunk| {
        chunk.rows().end > known
            || Some(chunk.changed_at(column).max(chunk.rows_changed_at())) > since
    })
}

impl<T: Key> Index<T> {
    fn plan(world: &World) -> &Plan<ColumnId> {
        Plan::cached::<Self>(world, |store| {
            let name = Name::of::<T>();
            [Fact::Changed(name), Fact::RowsChanged].into_iter().for_each(|fact| fact.watch(store));
            Plan::new(Condition::Is(Fact::Present(name)), Vec::new(), Table::column::<T>, store)
        })
    }

    /// `None` if the tables have other ids by now.
    fn since(&self, world: &World) -> Option<Version> {
        self.looked.filter(|it| it.1 == world.store.tables.reset()).map(|it| it.0)
    }

    fn is_fresh(&self, world: &World) -> bool {
        let (plan, since) = (Self::plan(world), self.since(world));
        let is_same = |table: &Table| {
            self.rows.get(&table.id).is_some_and(|seen| seen.len() == table.len())
                && stale(table, plan.key(table), table.len(), since).next().is_none()
        };
        plan.matches.tables().count() == self.rows.len()
            && plan.matches.tables().all(|id| is_same(&world.store.tables[id]))
    }

    fn update(&mut self, world: &World) {
        let (store, plan, since) = (&world.store, Self::plan(world), self.since(world));
        self.looked = Some((store.history.clock.tick(), store.tables.reset()));
        let (mut gone, mut new) = (Vec::new(), Vec::new());
        let left = self.rows.extract_if(|id, _| plan.matches.find(*id).is_none());
        left.for_each(|(_, rows)| gone.extend(rows));
        for table in plan.matches.tables().map(|id| &store.tables[id]) {
            let (column, seen) = (plan.key(table), self.rows.entry(table.id).or_default());
            let known = seen.len().min(table.len());
            gone.extend(seen.drain(known..));
            seen.resize(table.len(), None);
            for chunk in stale(table, column, known, since) {
                for (row, (place, &entity)) in chunk.rows().zip(chunk.entities()).enumerate() {
                    // SAFETY: that is the column of `T`, which nothing writes while an index is brought up to date.
                    let value = unsafe { chunk.column::<T>(column).get(row) };
                    let now = chunk.enabled(column).get(row).then_some((entity, &*value));
                    if seen[place].as_ref().map(|(entity, value)| (*entity, &**value)) != now {
                        gone.push(seen[place].take());
                        new.extend(now.map(|(_, value)| (table.id, place, entity, value.clone())));
                    }
                }
            }
        }
        // In this order, since an entity that has moved is in both.
        for (entity, value) in gone.into_iter().flatten() {
            if self
                .groups
                .get_mut(&value)
                .is_some_and(|(_, all)| all.remove(&entity) && all.is_empty())
            {
                self.groups.remove(&value);
            }
        }
        for (table, place, entity, value) in new {
            let group = self.groups.entry(value);
            let (value, all) =
                group.or_insert_with_key(|it| (Arc::new(it.clone()), BTreeSet::new()));
            all.insert(entity);
            self.rows.get_mut(&table).expect("it was seen")[place] =
                Some((entity, Arc::clone(value)));
        }
    }
}

impl World {
    /// The entities by their `T`, as the world is now. The first call makes the index, and each later one compares
    /// the chunks whose `T` or rows have changed. Drop the result before the next call, or a change copies the index.
    pub fn by_value<T: Key>(&self) -> ByValue<T> {
        let key = TypeId::of::<ByValue<T>>();
        let caches = || self.caches.lock().unwrap_or_else(PoisonError::into_inner);
        // It is out of the cache meanwhile, so that a panic leaves none that is half made.
        let kept = caches().remove(&key).and_then(|it| it.downcast().ok());
        let new = || Arc::new(Index { groups: Map::default(), rows: Map::default(), looked: None });
        let mut index: Arc<Index<T>> = kept.unwrap_or_else(new);
        if !index.is_fresh(self) {
            Arc::make_mut(&mut index).update(self);
        }
        caches().insert(key, index.clone());
        ByValue(index)
    }
}

impl<T: Key> ByValue<T> {
    /// The entities that have this value, in the order of their ids.
    pub fn get<K: Eq + Hash + ?Sized>(
        &self,
        value: &K,
    ) -> impl ExactSizeIterator<Item = Entity> + use<'_, K, T>
    where
        T: Borrow<K>,
    {
        self.0.groups.get(value).map(|(_, all)| all.iter()).unwrap_or_default().copied()
    }

    /// The first of those.
    pub fn first<K: Eq + Hash + ?Sized>(&self, value: &K) -> Option<Entity>
    where
        T: Borrow<K>,
    {
        self.get(value).next()
    }
}

debug!([T] ByValue<T>, |it| values: it.0.groups.len());
