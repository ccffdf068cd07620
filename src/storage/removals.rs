//! Tells readers which entities lost a component.

#![forbid(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::{ComponentId, Entity, Table};

type Queue = Arc<Mutex<Vec<Entity>>>;

fn lock(queue: &Queue) -> MutexGuard<'_, Vec<Entity>> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A reader of the entities that lose their `T`, by a removal or a despawn.
///
/// It sees each removal since it was made once, however seldom it reads, and holds 8 bytes for each
/// until then. Replacing or disabling a component is not a removal.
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
    queue: Queue,
    taken: Vec<Entity>,
    component: PhantomData<fn() -> T>,
}

impl<T> Removals<T> {
    /// The removals since the last call, in order. An entity may be dead by now, or have a `T` again.
    pub fn read(&mut self) -> &[Entity] {
        self.taken.clear();
        std::mem::swap(&mut self.taken, &mut lock(&self.queue));
        &self.taken
    }

    /// Forgets what the last call gave.
    pub(crate) fn commit(&mut self) {
        self.taken.clear();
    }

    /// Has the next call give again what the last one gave since `commit`.
    pub(crate) fn unread(&mut self) {
        lock(&self.queue).splice(..0, self.taken.drain(..));
    }
}

impl<T> fmt::Debug for Removals<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Removals").field("unread", &lock(&self.queue).len()).finish()
    }
}

/// A world's end of each reader.
#[derive(Default)]
pub(crate) struct Watchers(Vec<(ComponentId, Queue)>);

/// What each reader had not read at some time.
pub(super) struct Unread(Vec<(WeakQueue, Vec<Entity>)>);

type WeakQueue = Weak<Mutex<Vec<Entity>>>;

impl Watchers {
    pub(super) fn unread(&self) -> Unread {
        Unread(
            self.0
                .iter()
                .map(|(_, queue): &(ComponentId, Queue)| {
                    (Arc::downgrade(queue), lock(queue).clone())
                })
                .collect(),
        )
    }

    pub(super) fn rewind(&mut self, Unread(old): &Unread) {
        self.0.iter().for_each(|(_, queue): &(ComponentId, Queue)| lock(queue).clear());
        for (queue, entities) in old {
            if let Some(queue) = queue.upgrade() {
                lock(&queue).extend(entities);
            }
        }
    }

    pub(crate) fn add<T>(&mut self, id: ComponentId) -> Removals<T> {
        let queue: Queue = Queue::default();
        self.0.push((id, Arc::clone(&queue)));
        Removals { queue, taken: Vec::new(), component: PhantomData }
    }

    #[inline]
    pub(super) fn any(&self) -> bool {
        !self.0.is_empty()
    }

    /// The entities leave `from` for `to`, or for good.
    pub(super) fn report(&mut self, entities: &[Entity], from: &Table, to: Option<&Table>) {
        self.0.retain(|(_, queue): &(ComponentId, Queue)| Arc::strong_count(queue) > 1);
        for (id, queue) in &self.0 {
            if from.slot(*id).is_some() && to.and_then(|to: &Table| to.slot(*id)).is_none() {
                lock(queue).extend_from_slice(entities);
            }
        }
    }
}
