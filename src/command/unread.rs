//! The unread events in a snapshot. Snapshots share their copies, so taking or restoring one costs only
//! the events that were sent since the last, however many wait.

#![forbid(unsafe_code)]

use std::iter::successors;
use std::sync::{Arc, Mutex, PoisonError};

use super::queue::{Events, Place};
use super::stretch::{Stretch, shared_end};
use crate::World;

/// The events of one type that some reader had not had at some time, for rollback. Each shares its copies
/// with the one before.
pub struct Unread<E> {
    /// The number of the first of them.
    first: u64,
    copies: Option<Arc<Stretch<E>>>,
    places: Vec<Place>,
}

impl<E> std::fmt::Debug for Unread<E> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Unread").finish_non_exhaustive()
    }
}

impl<E: Clone + Send + Sync + 'static> Unread<E> {
    /// Those of a world, with the place of each reader.
    pub fn of(world: &World) -> Unread<E> {
        let Ok(events) = world.resource::<Events<E>>() else {
            return Unread { first: 0, copies: None, places: Vec::new() };
        };
        let (places, end): (Vec<Place>, u64) = (events.places().collect(), events.end());
        let first = places.iter().map(|place| place.next).min().unwrap_or(end);
        let mut latest = events.copies.lock().unwrap_or_else(PoisonError::into_inner);
        // A chain is given up once most of it has been read.
        let earlier = latest.upgrade().filter(|earlier| {
            (earlier.oldest..earlier.end).contains(&first) && first - earlier.oldest <= end - first
        });
        let copies = match earlier {
            _ if first == end => None,
            Some(earlier) if earlier.end == end => Some(earlier),
            earlier => {
                let (oldest, start) =
                    earlier.as_ref().map_or((first, first), |it| (it.oldest, it.end));
                Some(Arc::new(Stretch {
                    earlier,
                    oldest,
                    end,
                    items: events.since(start).to_vec(),
                }))
            }
        };
        *latest = copies.as_ref().map(Arc::downgrade).unwrap_or_default();
        Unread { first, copies, places }
    }

    /// Clones what the world lacks of them, and gives the change back, which returns the events that it
    /// takes out. A reader that has come since gets none of the old ones, unless it took another's place.
    ///
    /// # Panics
    /// The change may panic, and do nothing, if the world's events have changed in between.
    pub fn rewind(&self, world: &World) -> impl FnOnce(&mut World) -> Vec<E> + use<E> {
        let (events, first) = (world.resource::<Events<E>>().ok(), self.first);
        let kept = events.filter(|events| events.first <= self.first).and_then(|events| {
            let latest = events.copies.lock().unwrap_or_else(PoisonError::into_inner).upgrade()?;
            shared_end(&latest, self.copies.as_ref()?).filter(|end| *end >= self.first)
        });
        let start = kept.unwrap_or(self.first);
        let lacking: Vec<&[E]> = successors(self.copies.as_deref(), |it| it.earlier.as_deref())
            .take_while(|it| it.end > start)
            .map(|it| &it.items[it.items.len().saturating_sub((it.end - start) as usize)..])
            .collect();
        let mut items: Vec<E> = lacking.into_iter().rev().flatten().cloned().collect();
        let copies = self.copies.as_ref().map(Arc::downgrade).unwrap_or_default();
        let places = self.places.clone();
        move |world| {
            let events = world.events_mut::<E>();
            if kept.is_none() {
                events.first = start;
            } else {
                assert!(
                    events.first <= first && start <= events.end(),
                    "the events have changed since `rewind`"
                );
            }
            let undone = events.items.split_off((start - events.first) as usize);
            events.items.append(&mut items);
            events.copies = Mutex::new(copies);
            events.seat(places);
            undone
        }
    }
}
