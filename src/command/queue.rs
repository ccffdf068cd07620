//! A world's events of one type, and where each reader is among them.
//!
//! Events are numbered as they are sent. No reader is before the first event that is still held.

#![forbid(unsafe_code)]

use std::any::{TypeId, type_name};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use super::stretch::Stretch;
use crate::World;
use crate::base::limit_remains;

/// The most events or removals that wait for a reader that isn't running.
pub(crate) const MOST_BACKLOG: usize = 1 << 20;

#[derive(Debug)]
pub(super) struct Reader {
    /// That of its system, or empty for a cursor. Files know it by this.
    name: Arc<str>,
    /// The number that its schedule shares with those that it was built to replace.
    lineage: Option<usize>,
    /// The number of its next event.
    pub(super) next: AtomicU64,
}

/// Where a reader was at some time.
#[derive(Clone)]
pub(super) struct Place {
    /// `None` for a reader from a file.
    reader: Option<Weak<Reader>>,
    name: Arc<str>,
    lineage: Option<usize>,
    pub(super) next: u64,
}

/// The resource that holds a world's events of one type.
pub(crate) struct Events<E> {
    pub(super) items: Vec<E>,
    /// The number of the first of those.
    pub(super) first: u64,
    readers: Vec<Arc<Reader>>,
    /// The readers of a loaded file that the program has yet to make.
    awaited: Vec<Place>,
    /// The latest copies that a snapshot has of these events.
    pub(super) copies: Mutex<Weak<Stretch<E>>>,
}

/// A type of event, as a value.
#[derive(Clone, Copy, Debug)]
pub struct EventType {
    pub(crate) id: TypeId,
    /// That of its `Events`.
    pub(crate) queue: TypeId,
    pub(crate) name: &'static str,
    pub(crate) clear: fn(&mut World),
    pub(crate) stop_awaiting: fn(&mut World),
    /// The name of a reader that has yet to read one.
    pub(crate) late_reader: fn(&World) -> Option<Arc<str>>,
}

/// The resource that lists each type of `Events`.
#[derive(Clone, Default)]
pub(crate) struct EventTypes(pub(crate) Vec<EventType>);

fn is_live(reader: &Arc<Reader>) -> bool {
    Arc::strong_count(reader) > 1
}

impl<E> Events<E> {
    pub(super) fn end(&self) -> u64 {
        self.first + self.items.len() as u64
    }

    /// The events from a number on.
    pub(super) fn since(&self, number: u64) -> &[E] {
        &self.items[(number - self.first) as usize..]
    }

    /// A reader that goes on from where one of its name is, in a file or in an earlier schedule.
    pub(super) fn add_reader(&mut self, name: &str, lineage: Option<usize>) -> Arc<Reader> {
        let old = (self.readers.iter()).rposition(|other| {
            *other.name == *name && lineage.is_some() && other.lineage == lineage
        });
        let next = match self.awaited.iter().position(|place| *place.name == *name) {
            Some(index) => self.awaited.remove(index).next,
            None => old.map_or(self.end(), |old| self.readers[old].next.load(Relaxed)),
        };
        let reader = Arc::new(Reader { name: name.into(), lineage, next: AtomicU64::new(next) });
        match old {
            Some(old) if !is_live(&self.readers[old]) => self.readers[old] = Arc::clone(&reader),
            Some(old) => self.readers.insert(old + 1, Arc::clone(&reader)),
            None => self.readers.push(Arc::clone(&reader)),
        }
        limit_remains(&mut self.readers, |reader| !is_live(reader));
        reader
    }

    pub(super) fn places(&self) -> impl Iterator<Item = Place> {
        let live = self.readers.iter().filter(|reader| is_live(reader)).map(|reader| Place {
            reader: Some(Arc::downgrade(reader)),
            name: Arc::clone(&reader.name),
            lineage: reader.lineage,
            next: reader.next.load(Relaxed),
        });
        live.chain(self.awaited.iter().cloned())
    }

    /// Puts each reader at its own place, or else at that of its name, or else at the end.
    pub(super) fn seat(&mut self, mut places: Vec<Place>) {
        self.readers.retain(is_live);
        for reader in &self.readers {
            let is_own = |place: &Place| {
                place.reader.as_ref().is_some_and(|old| old.as_ptr() == Arc::as_ptr(reader))
            };
            let is_left = |place: &Place| {
                let is_replaced = |old: &Weak<Reader>| {
                    old.strong_count() == 0
                        && reader.lineage.is_some()
                        && place.lineage == reader.lineage
                };
                place.name == reader.name && place.reader.as_ref().is_none_or(is_replaced)
            };
            let found = places.iter().position(is_own).or_else(|| places.iter().position(is_left));
            reader.next.store(found.map_or(self.end(), |index| places.remove(index).next), Relaxed);
        }
        places.retain(|place| place.reader.is_none());
        self.awaited = places;
    }

    /// The events that some reader has yet to read, and how many of them are for each reader, by name.
    /// A name whose readers have read all is left out.
    pub(crate) fn backlog(&self) -> (&[E], Vec<(String, usize)>) {
        let all: Vec<Place> = self.places().collect();
        let is_late = |name| all.iter().any(|place| place.name == name && place.next < self.end());
        let mut readers: Vec<(String, usize)> = (all.iter())
            .filter(|place| is_late(Arc::clone(&place.name)))
            .map(|place| (place.name.to_string(), self.since(place.next).len()))
            .collect();
        readers.sort_by(|a, b| a.0.cmp(&b.0));
        (self.since(all.iter().map(|place| place.next).min().unwrap_or(self.end())), readers)
    }

    /// Takes what `backlog` gave, and returns the events that it had. No count is above that of `items`.
    pub(crate) fn set_backlog(&mut self, items: Vec<E>, readers: Vec<(String, usize)>) -> Vec<E> {
        let old = std::mem::replace(&mut self.items, items);
        (self.first, self.copies) = (0, Mutex::default());
        let end = self.end();
        let place = |(name, unread): (String, usize)| Place {
            reader: None,
            name: name.into(),
            lineage: None,
            next: end - unread as u64,
        };
        self.seat(readers.into_iter().map(place).collect());
        old
    }

    /// Drops the events that all have read, once that moves no more than it drops.
    pub(super) fn trim(&mut self) {
        let end = self.end();
        self.readers.retain(is_live);
        self.awaited.retain(|place| end - place.next <= MOST_BACKLOG as u64);
        let live = self.readers.iter().map(|reader| reader.next.load(Relaxed));
        let oldest = live.chain(self.awaited.iter().map(|place| place.next)).min();
        let read = (oldest.unwrap_or(end) - self.first) as usize;
        if 2 * read >= self.items.len() {
            self.first += read as u64;
            self.items.drain(..read);
        }
    }
}

impl World {
    pub(crate) fn events_mut<E: Send + Sync + 'static>(&mut self) -> &mut Events<E> {
        if self.resource::<Events<E>>().is_err() {
            self.insert_resource(Events::<E> {
                items: Vec::new(),
                first: 0,
                readers: Vec::new(),
                awaited: Vec::new(),
                copies: Mutex::default(),
            });
            self.resource_or_default::<EventTypes>().0.push(EventType {
                id: TypeId::of::<E>(),
                queue: TypeId::of::<Events<E>>(),
                name: type_name::<E>(),
                clear: |world| drop(world.events_mut::<E>().set_backlog(Vec::new(), Vec::new())),
                stop_awaiting: |world| world.events_mut::<E>().awaited.clear(),
                late_reader: |world| {
                    let events = world.resource::<Events<E>>().ok()?;
                    Some(events.places().find(|place| place.next < events.end())?.name)
                },
            });
        }
        self.resource_mut().expect("it was just inserted")
    }
}
