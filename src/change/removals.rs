//! Tells readers which entities lost a component.

#![forbid(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use crate::base::limit_remains;
use crate::id::{ComponentId, Entity};
use crate::table::Table;

/// Snapshots share a backlog in blocks of at least this many.
const BLOCK: usize = 256;

#[derive(Clone, Default)]
struct Backlog {
    old: Option<Arc<Vec<Arc<[Entity]>>>>,
    /// How many those are.
    old_len: usize,
    new: Vec<Entity>,
}

impl Backlog {
    /// Brings all into `new`.
    fn flatten(&mut self) -> &mut Vec<Entity> {
        if let Some(old) = self.old.take() {
            self.new.splice(..0, old.concat());
            self.old_len = 0;
        }
        &mut self.new
    }

    /// A clone that copies little.
    fn share(&mut self) -> Backlog {
        if self.new.len() >= BLOCK {
            self.old_len += self.new.len();
            Arc::make_mut(self.old.get_or_insert_default()).push(self.new.drain(..).collect());
        }
        self.clone()
    }
}

/// The removals that one reader has not read.
pub(crate) struct RemovalQueue {
    component: ComponentId,
    /// The first of the readers whose place it has taken, one from another.
    forerunner: OnceLock<Weak<RemovalQueue>>,
    backlog: Mutex<Backlog>,
}

impl RemovalQueue {
    fn lock(&self) -> MutexGuard<'_, Backlog> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The same for a reader and for all that have taken its place.
    fn origin(self: &Arc<Self>) -> Weak<RemovalQueue> {
        self.forerunner.get().cloned().unwrap_or_else(|| Arc::downgrade(self))
    }

    /// Takes the place of another reader, in snapshots too, if that reads the same component.
    pub(crate) fn succeed(&self, old: &Arc<RemovalQueue>) {
        if self.component == old.component && self.forerunner.set(old.origin()).is_ok() {
            *self.lock() = old.lock().share();
        }
    }

    /// Whether more than the world and the caller hold it.
    #[cfg(feature = "save")]
    pub(crate) fn is_read(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) > 2
    }

    pub(crate) fn len(&self) -> usize {
        let backlog = self.lock();
        backlog.old_len + backlog.new.len()
    }

    #[cfg(feature = "save")]
    pub(crate) fn to_vec(&self) -> Vec<Entity> {
        std::mem::take(self.lock().clone().flatten())
    }

    /// Adds some before the rest.
    pub(crate) fn put_back(&self, entities: impl IntoIterator<Item = Entity>) {
        self.lock().flatten().splice(..0, entities);
    }

    /// Drops all but the newest `kept`, which it has.
    pub(crate) fn keep(&self, kept: usize) {
        let mut backlog = self.lock();
        let all = backlog.flatten();
        all.drain(..all.len() - kept);
    }
}

type Queue = Arc<RemovalQueue>;

/// A reader of the entities that lose their `T`, by a removal or a despawn.
///
/// It sees each removal since it was made once, however seldom it reads, and holds 8 bytes for each
/// until then. Replacing a component is not a removal, and for disabling there is
/// [`NewlyDisabled`](crate::query::NewlyDisabled). A system's reader has the same
/// [limit](crate::System::run_if) as its events, and is saved in files.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let mut unnamed = world.removals::<String>();
/// let entity = world.spawn(String::from("Ada"));
/// world.despawn(entity)?;
/// assert_eq!(unnamed.read(), [entity]);
/// assert_eq!(unnamed.read(), []);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct Removals<T> {
    pub(crate) queue: Queue,
    taken: Vec<Entity>,
    component: PhantomData<fn() -> T>,
}

impl<T> Removals<T> {
    /// The removals since the last call, in order. An entity may be dead by now, or have a `T` again.
    pub fn read(&mut self) -> &[Entity] {
        self.taken.clear();
        std::mem::swap(&mut self.taken, self.queue.lock().flatten());
        &self.taken
    }

    /// Forgets what the last call gave.
    pub(crate) fn commit(&mut self) {
        self.taken.clear();
    }

    /// Has the next call give again what the last one gave since `commit`.
    pub(crate) fn unread(&mut self) {
        self.queue.put_back(self.taken.drain(..));
    }
}

impl<T> fmt::Debug for Removals<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Removals").field("unread", &self.queue.len()).finish()
    }
}

/// A world's end of each reader.
#[derive(Default)]
pub(crate) struct Watchers(Vec<(ComponentId, Queue)>);

/// What each reader had not read at some time.
pub(crate) struct UnreadPlaces(Vec<Place>);

struct Place {
    queue: Weak<RemovalQueue>,
    origin: Weak<RemovalQueue>,
    backlog: Backlog,
}

impl Watchers {
    pub(crate) fn unread(&self) -> UnreadPlaces {
        let live = self.0.iter().filter(|(_, queue)| Arc::strong_count(queue) > 1);
        let places = live.map(|(_, queue)| Place {
            queue: Arc::downgrade(queue),
            origin: queue.origin(),
            backlog: queue.lock().share(),
        });
        UnreadPlaces(places.collect())
    }

    pub(crate) fn rewind(&mut self, UnreadPlaces(places): &UnreadPlaces) {
        for (_, queue) in &self.0 {
            let own = places.iter().find(|place| place.queue.as_ptr() == Arc::as_ptr(queue));
            let place = own.or_else(|| places.iter().rfind(|it| it.origin.ptr_eq(&queue.origin())));
            *queue.lock() = place.map(|place| place.backlog.clone()).unwrap_or_default();
        }
    }

    pub(crate) fn add<T>(&mut self, id: ComponentId) -> Removals<T> {
        let queue = Arc::new(RemovalQueue {
            component: id,
            forerunner: OnceLock::new(),
            backlog: Mutex::default(),
        });
        limit_remains(&mut self.0, |(_, queue)| Arc::strong_count(queue) == 1);
        self.0.push((id, Arc::clone(&queue)));
        Removals { queue, taken: Vec::new(), component: PhantomData }
    }

    #[inline]
    pub(crate) fn any(&self) -> bool {
        !self.0.is_empty()
    }

    /// The entities leave `from` for `to`, or for good.
    pub(crate) fn report(&mut self, entities: &[Entity], from: &Table, to: Option<&Table>) {
        self.0.retain(|(_, queue): &(ComponentId, Queue)| Arc::strong_count(queue) > 1);
        for (id, queue) in &self.0 {
            if from.column_by_id(*id).is_some() && to.and_then(|to| to.column_by_id(*id)).is_none()
            {
                queue.lock().new.extend_from_slice(entities);
            }
        }
    }
}
