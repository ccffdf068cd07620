//! Snapshots in memory, and going back to one.

use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use super::codec::{Change, defaults, replace_resource};
use super::{SaveError, Schema};
use crate::command::events::{Events, Unread};
use crate::query::{IncludeDisabled, RowsChanged};
use crate::schedule::leftovers::Schedules;
use crate::storage::{ComponentInfo, Image, Remake, Unwind, Version};
use crate::{Entity, Error, Mut, Mutable, World};

/// Prepares the change back to what something was at a time, unless it is still that.
type Kept = Box<dyn Fn(&World, Version) -> Option<Change> + Send + Sync>;

/// What a snapshot does about a type that the store can't see to alone.
#[derive(Clone, Copy)]
pub(super) enum Rollback {
    Local,
    Kept(fn(&World) -> Kept),
    /// A component that may not be `Clone`. The second takes the values out of the chunks whose rows have
    /// changed since a time, and gives the change that hands them back.
    Derived(Remake, fn(&mut World, Version) -> Change),
}

impl Rollback {
    pub(super) fn resource<T: Clone + Send + Sync + 'static>() -> Rollback {
        Rollback::Kept(|world: &World| {
            let old: Option<T> = world.resource::<T>().ok().cloned();
            Box::new(move |world: &World, time: Version| {
                let is_same: bool = world.resource::<T>().is_ok() == old.is_some()
                    && !world.resource_changed::<T>(time);
                (!is_same).then(|| replace_resource(old.clone()))
            })
        })
    }

    pub(super) fn events<E: Clone + Send + Sync + 'static>() -> Rollback {
        Rollback::Kept(|world: &World| {
            let old: Unread<E> = world.resource().map(Events::<E>::unread).unwrap_or_default();
            Box::new(move |_: &World, _: Version| {
                let old: Unread<E> = old.clone();
                Some(Box::new(|world: &mut World, unwind: &mut Unwind| {
                    unwind.discard(world.events_mut::<E>().rewind(old))
                }))
            })
        })
    }

    pub(super) fn derived<T: Mutable + Default>() -> Rollback {
        Rollback::Derived(defaults::<T>, |world: &mut World, since: Version| {
            let mut lifted: Vec<(Entity, T)> = Vec::new();
            if !world.register::<T>().can_clone() {
                let moved = world
                    .query::<(Entity, IncludeDisabled<&mut T>)>()
                    .filter::<RowsChanged>()
                    .after(since);
                lifted.extend(moved.iter().map(|(entity, mut value): (Entity, Mut<'_, T>)| {
                    (entity, std::mem::take(&mut *value))
                }));
            }
            Box::new(|world: &mut World, unwind: &mut Unwind| {
                for (entity, mut value) in lifted {
                    if let Ok(mut own) = world.get_mut::<T>(entity) {
                        std::mem::swap(&mut *own, &mut value);
                    }
                    unwind.discard(value);
                }
            })
        })
    }
}

/// All of one world that its next tick depends on, but for the locals of systems. It is cheap to clone.
/// The [`save`](super) module has an example.
#[derive(Clone)]
pub struct Snapshot {
    world: u64,
    seed: u64,
    schema: Schema,
    image: Arc<Image>,
    kept: Arc<[Kept]>,
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("bytes", &Image::row_bytes(&[&self.image]))
            .finish_non_exhaustive()
    }
}

impl World {
    /// Checks that the schema speaks of each resource that `matters`, and that none is out of the world.
    pub(super) fn check_resources(
        &self,
        matters: impl Fn(TypeId) -> bool,
    ) -> Result<(), SaveError> {
        let rollback = |id: TypeId| self.schema().rollback(id, "resource");
        if let Some(&(_, name)) = self
            .resources
            .lent
            .iter()
            .find(|(id, _): &&(TypeId, &str)| !matches!(rollback(*id), Some(Rollback::Local)))
        {
            return Err(SaveError::Lent { name });
        }
        let is_undeclared = |(id, _): &(TypeId, &str)| rollback(*id).is_none() && matters(*id);
        let Some((_, name)) = self.resources.types().find(is_undeclared) else { return Ok(()) };
        let event: Option<&str> = name
            .split_once("::events::Events<")
            .and_then(|(_, rest): (&str, &str)| rest.strip_suffix('>'));
        let advice: &str = match event {
            Some(_) => "declare these events with `events` or `local`",
            None => "declare this resource with `Type::resource`, `unsaved_resource` or `local`",
        };
        Err(SaveError::Undeclared { name: event.unwrap_or(name).to_owned(), advice })
    }

    /// Copies the world, between two ticks. While the last snapshot that was taken or restored still exists,
    /// the new one shares with it each column of each chunk that hasn't changed. A write through interior
    /// mutability is not seen as a change.
    ///
    /// # Errors
    /// If a component can't be cloned and isn't [derived](super::Type::derived), the [`Schema`] says nothing
    /// about a resource or a type of event, or commands [wait](crate::Schedule::flush) in a schedule.
    pub fn snapshot(&mut self) -> Result<Snapshot, SaveError> {
        let schema: Schema = self.schema().clone();
        if let Some(system) = self.resource().ok().and_then(Schedules::waiting) {
            return Err(SaveError::CommandsWaiting { system: system.into_owned() });
        }
        self.check_resources(|_: TypeId| true)?;
        let keep = |(_, rollback): (TypeId, &Rollback)| match rollback {
            Rollback::Kept(keep) => Some(keep(self)),
            _ => None,
        };
        let kept: Arc<[Kept]> = schema.rollbacks().filter_map(keep).collect();
        let remake = |info: &ComponentInfo| match schema.rollback(info.type_id?, "component")? {
            Rollback::Derived(remake, _) => Some(*remake),
            _ => None,
        };
        let image: Arc<Image> = self.store.image(&remake)?;
        Ok(Snapshot { world: self.id, seed: self.seed, schema, image, kept })
    }

    /// Takes the world back, or forward, to a snapshot of it: entities, the ids to come, the order of
    /// tables and rows, enable bits, relations, stable ids, resources, and what each system had not yet read
    /// of events, removals and changes. Commands that wait in a schedule are dropped.
    ///
    /// It rewrites only the resources, and the columns of chunks, that have changed since. Those count as changed, and as added
    /// too where entities came or went, so what runs behind a change filter must be safe to repeat. No
    /// observer is called, and no reader of removals is told. If a `Clone` panics, nothing has changed.
    ///
    /// # Errors
    /// If the snapshot is of another world, the schema says nothing about a resource, or memory runs out.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), SaveError> {
        if snapshot.world != self.id {
            return Err(SaveError::ForeignSnapshot);
        }
        self.check_resources(|_: TypeId| true)?;
        let changes: Vec<Change> = snapshot
            .kept
            .iter()
            .filter_map(|prepare: &Kept| prepare(self, snapshot.image.time))
            .collect();
        let lift = |(_, rollback): (TypeId, &Rollback)| match rollback {
            Rollback::Derived(_, lift) => Some(lift(self, snapshot.image.time)),
            _ => None,
        };
        let lifted: Vec<Change> = snapshot.schema.rollbacks().filter_map(lift).collect();
        let outcome: std::thread::Result<Result<Unwind, Error>> =
            panic::catch_unwind(AssertUnwindSafe(|| self.store.restore(&snapshot.image)));
        let mut later: Unwind = Unwind::default();
        lifted.into_iter().for_each(|change: Change| change(self, &mut later));
        let mut unwind: Unwind =
            outcome.unwrap_or_else(|payload: Box<dyn Any + Send>| panic::resume_unwind(payload))?;
        unwind.append(later);
        changes.into_iter().for_each(|change: Change| change(self, &mut unwind));
        self.seed = snapshot.seed;
        self.resource().into_iter().for_each(Schedules::void);
        unwind.resume();
        Ok(())
    }
}

/// The last few snapshots of a world, each under a key such as its tick. They share what didn't change
/// between them.
///
/// ```
/// # use harrow_ecs::{prelude::*, save::SnapshotRing};
/// let (mut world, mut ring) = (World::new(), SnapshotRing::new(8));
/// let counter = world.spawn(0_u64);
/// for tick in 0..20 {
///     ring.save(&mut world, tick)?;
///     *world.get_mut::<u64>(counter)? += 1;
/// }
/// ring.restore(&mut world, 15)?;
/// assert_eq!(world.get::<u64>(counter)?, &15);
/// assert!(ring.restore(&mut world, 3).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct SnapshotRing {
    capacity: usize,
    /// In the order of their keys.
    held: VecDeque<(u64, Snapshot)>,
}

impl SnapshotRing {
    /// An empty ring that keeps this many, and at least one.
    pub fn new(capacity: usize) -> SnapshotRing {
        SnapshotRing { capacity: capacity.max(1), held: VecDeque::new() }
    }

    /// Takes a snapshot. It replaces those with this key or a greater one, and the oldest if the ring is
    /// full.
    ///
    /// # Errors
    /// As for [`World::snapshot`].
    pub fn save(&mut self, world: &mut World, key: u64) -> Result<(), SaveError> {
        let snapshot: Snapshot = world.snapshot()?;
        self.held.truncate(self.held.partition_point(|(other, _): &(u64, Snapshot)| *other < key));
        if self.held.len() == self.capacity {
            self.held.pop_front();
        }
        self.held.push_back((key, snapshot));
        Ok(())
    }

    /// Restores the snapshot with this key.
    ///
    /// # Errors
    /// If it has none, or as for [`World::restore`].
    pub fn restore(&self, world: &mut World, key: u64) -> Result<(), SaveError> {
        let missing = || SaveError::NoSuchSnapshot {
            key,
            held: self.held.iter().map(|(key, _): &(u64, Snapshot)| *key).collect(),
        };
        world.restore(self.get(key).ok_or_else(missing)?)
    }

    /// The snapshot with this key.
    pub fn get(&self, key: u64) -> Option<&Snapshot> {
        Some(
            &self.held
                [self.held.binary_search_by_key(&key, |(key, _): &(u64, Snapshot)| *key).ok()?]
            .1,
        )
    }

    /// The bytes of the ids and values that it holds, without what those point to.
    pub fn bytes(&self) -> usize {
        Image::row_bytes(
            &self
                .held
                .iter()
                .map(|(_, snapshot): &(u64, Snapshot)| &*snapshot.image)
                .collect::<Vec<&Image>>(),
        )
    }
}
