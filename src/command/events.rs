//! Typed events, each kept until every reader has had it.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use crate::World;
use crate::query::writer::Parted;

/// The resource that holds a world's events of one type.
pub(crate) struct Events<E> {
    items: Vec<E>,
    /// The number of the first of those among all that were ever sent.
    first: u64,
    /// The number of the next event for each reader.
    readers: Vec<Arc<AtomicU64>>,
}

/// The resource that lists each type of `Events`, with a way to drop them all.
#[derive(Clone, Default)]
pub(crate) struct EventTypes(pub(crate) Vec<(TypeId, Clear)>);

type Clear = fn(&mut World);

/// The events that some reader had not had at some time.
pub(crate) struct Unread<E> {
    items: Vec<E>,
    /// How many of them each reader had.
    readers: Vec<(Weak<AtomicU64>, u64)>,
}

impl<E: Clone> Clone for Unread<E> {
    fn clone(&self) -> Self {
        Unread { items: self.items.clone(), readers: self.readers.clone() }
    }
}

impl<E> Default for Unread<E> {
    fn default() -> Self {
        Unread { items: Vec::new(), readers: Vec::new() }
    }
}

impl<E> Events<E> {
    pub(crate) fn unread(&self) -> Unread<E>
    where
        E: Clone,
    {
        let live =
            || self.readers.iter().filter(|reader: &&Arc<AtomicU64>| Arc::strong_count(reader) > 1);
        let next = |reader: &Arc<AtomicU64>| -> u64 { reader.load(Ordering::Relaxed) };
        let first: u64 = live().map(next).min().unwrap_or(self.end());
        Unread {
            items: self.items[(first - self.first) as usize..].to_vec(),
            readers: live()
                .map(|reader: &Arc<AtomicU64>| (Arc::downgrade(reader), next(reader) - first))
                .collect(),
        }
    }

    /// It returns the events that it had. A reader that has come since gets none of the old ones.
    pub(crate) fn rewind(&mut self, Unread { items, readers }: Unread<E>) -> Vec<E> {
        self.first = 0;
        self.readers.iter().for_each(|reader: &Arc<AtomicU64>| {
            reader.store(items.len() as u64, Ordering::Relaxed)
        });
        for (reader, next) in readers {
            if let Some(reader) = reader.upgrade() {
                reader.store(next, Ordering::Relaxed);
            }
        }
        std::mem::replace(&mut self.items, items)
    }

    fn end(&self) -> u64 {
        self.first + self.items.len() as u64
    }

    /// Drops the events that all have read, once that moves no more than it drops.
    fn trim(&mut self) {
        self.readers.retain(|reader: &Arc<AtomicU64>| Arc::strong_count(reader) > 1);
        let positions =
            self.readers.iter().map(|reader: &Arc<AtomicU64>| reader.load(Ordering::Relaxed));
        let read: usize = (positions.min().unwrap_or(self.end()) - self.first) as usize;
        if 2 * read >= self.items.len() {
            self.first += read as u64;
            self.items.drain(..read);
        }
    }
}

/// Sends events, which may be of any `'static + Send + Sync` type. Systems get one as a parameter.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Clone)]
/// struct Hit {
///     target: Entity,
///     damage: u32,
/// }
///
/// let mut world = World::new();
/// let unit = world.spawn(100_u32);
/// let mut cursor = world.event_cursor::<Hit>();
/// world.event_writer().extend([7, 8].map(|damage| Hit { target: unit, damage }));
///
/// let hits = world.read_events(&mut cursor).to_vec();
/// let mut units = world.query::<&mut u32>().lookup();
/// units.apply(hits, |hit| hit.target, |mut health, hit| *health -= hit.damage);
/// assert_eq!(*world.get::<u32>(unit)?, 85);
/// assert!(world.read_events(&mut cursor).is_empty());
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct EventWriter<'a, E>(pub(crate) &'a mut Vec<E>);

impl<'a, E> EventWriter<'a, E> {
    /// One that sends to a list of yours, for while a query has the world.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let (mut world, mut doubled) = (World::new(), Vec::new());
    /// world.spawn_batch([1_u32, 2])?;
    /// let mut writer = EventWriter::new(&mut doubled);
    /// world.query_ref::<&u32>().par_for_each_with(&mut writer, |n, mut out| out.send(2 * n));
    /// assert_eq!(doubled, [2, 4]);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    pub fn new(list: &'a mut Vec<E>) -> Self {
        EventWriter(list)
    }

    /// Adds an event to the end.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.push(event);
    }
}

impl<E> Extend<E> for EventWriter<'_, E> {
    fn extend<I: IntoIterator<Item = E>>(&mut self, events: I) {
        self.0.extend(events);
    }
}

impl<E: Send + Sync + 'static> Parted for EventWriter<'_, E> {
    type Shared = ();
    type Part = Vec<E>;
    type Handle<'a> = EventWriter<'a, E>;

    fn shared(&self) {}

    #[inline(always)]
    fn open<'a>((): &'a (), part: &'a mut Vec<E>) -> EventWriter<'a, E> {
        EventWriter(part)
    }

    fn absorb(&mut self, part: &mut Vec<E>) {
        self.0.append(part);
    }
}

impl<E> fmt::Debug for EventWriter<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EventWriter<{}>", std::any::type_name::<E>())
    }
}

/// The events that a reader has not had before, in the order in which they were sent. It dereferences
/// to a slice. Systems get one as a parameter.
#[derive(Debug)]
pub struct EventReader<'a, E>(pub(crate) &'a [E]);

impl<E> Copy for EventReader<'_, E> {}

impl<E> Clone for EventReader<'_, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Deref for EventReader<'_, E> {
    type Target = [E];

    #[inline]
    fn deref(&self) -> &[E] {
        self.0
    }
}

impl<'a, E> IntoIterator for EventReader<'a, E> {
    type Item = &'a E;
    type IntoIter = std::slice::Iter<'a, E>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

/// One reader's place among the events of one world, which keeps them until it has read them.
#[derive(Debug)]
pub struct EventCursor<E> {
    world: u64,
    next: Arc<AtomicU64>,
    event: PhantomData<fn() -> E>,
}

impl<E> EventCursor<E> {
    /// Goes back over the last events that it read. None has been sent since.
    pub(crate) fn unread(&mut self, count: usize) {
        self.next.fetch_sub(count as u64, Ordering::Relaxed);
    }

    #[track_caller]
    fn read<'a>(&mut self, world: u64, events: &'a Events<E>) -> EventReader<'a, E> {
        assert!(self.world == world, "this event cursor belongs to another world");
        let next: u64 = self.next.swap(events.end(), Ordering::Relaxed);
        EventReader(&events.items[(next - events.first) as usize..])
    }
}

/// An event that is sent while there is no reader is never read.
impl World {
    pub(crate) fn events_mut<E: Send + Sync + 'static>(&mut self) -> &mut Events<E> {
        if self.resource::<Events<E>>().is_err() {
            self.insert_resource(Events::<E> { items: Vec::new(), first: 0, readers: Vec::new() });
            let clear: Clear =
                |world: &mut World| drop(world.events_mut::<E>().rewind(Unread::default()));
            self.resource_or_default::<EventTypes>().0.push((TypeId::of::<Events<E>>(), clear));
        }
        self.resource_mut().expect("it was just inserted")
    }

    /// A handle that sends events of the type `E`.
    pub fn event_writer<E: Send + Sync + 'static>(&mut self) -> EventWriter<'_, E> {
        let events: &mut Events<E> = self.events_mut();
        events.trim();
        EventWriter(&mut events.items)
    }

    /// A new reader of the events that are sent from now on.
    pub fn event_cursor<E: Send + Sync + 'static>(&mut self) -> EventCursor<E> {
        let events: &mut Events<E> = self.events_mut();
        let next: Arc<AtomicU64> = Arc::new(AtomicU64::new(events.end()));
        events.readers.push(Arc::clone(&next));
        EventCursor { world: self.id, next, event: PhantomData }
    }

    /// The events since the cursor, which moves past them.
    ///
    /// # Panics
    /// If the cursor is another world's.
    #[track_caller]
    pub fn read_events<E: Send + Sync + 'static>(
        &self,
        cursor: &mut EventCursor<E>,
    ) -> EventReader<'_, E> {
        cursor.read(self.id, self.resource().expect("this event cursor belongs to another world"))
    }
}
