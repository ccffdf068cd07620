//! Typed events, each kept until every reader has had it.

#![forbid(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::queue::{Events, Reader};
use crate::World;
use crate::base::debug;
use crate::query::writer::Parted;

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

debug!([E] EventWriter<'_, E>);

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
    reader: Arc<Reader>,
    event: PhantomData<fn() -> E>,
}

impl<E> EventCursor<E> {
    /// Goes back over the last events that it read. None has been sent since.
    pub(crate) fn unread(&mut self, count: usize) {
        self.reader.next.fetch_sub(count as u64, Ordering::Relaxed);
    }

    /// Another handle to the same place.
    pub(crate) fn share(&self) -> Self {
        EventCursor { reader: Arc::clone(&self.reader), ..*self }
    }

    pub(crate) fn count_unread(&self, events: &Events<E>) -> usize {
        events.since(self.reader.next.load(Ordering::Relaxed)).len()
    }

    /// Passes over all but the newest `kept`, which it has not read.
    pub(crate) fn keep(&self, events: &Events<E>, kept: usize) {
        self.reader.next.store(events.end() - kept as u64, Ordering::Relaxed);
    }

    #[track_caller]
    fn read<'a>(&mut self, world: u64, events: &'a Events<E>) -> EventReader<'a, E> {
        assert!(self.world == world, "this event cursor belongs to another world");
        EventReader(events.since(self.reader.next.swap(events.end(), Ordering::Relaxed)))
    }
}

/// An event that is sent while there is no reader is never read.
impl World {
    /// A handle that sends events of the type `E`.
    pub fn event_writer<E: Send + Sync + 'static>(&mut self) -> EventWriter<'_, E> {
        let events: &mut Events<E> = self.events_mut();
        events.trim();
        EventWriter(&mut events.items)
    }

    /// A new reader of the events that are sent from now on. After a load, the first cursors of a type
    /// go on from where those of the saved world were.
    pub fn event_cursor<E: Send + Sync + 'static>(&mut self) -> EventCursor<E> {
        self.named_event_cursor("", None)
    }

    pub(crate) fn named_event_cursor<E: Send + Sync + 'static>(
        &mut self,
        name: &str,
        lineage: Option<usize>,
    ) -> EventCursor<E> {
        let reader = self.events_mut::<E>().add_reader(name, lineage);
        EventCursor { world: self.id, reader, event: PhantomData }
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
