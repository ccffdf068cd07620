//! The clock that says when something changed, and what its readers have asked for.
//!
//! A write stamps the clock's time. A reader moves the clock on and remembers the time before, so every
//! later write is after it. A new reader has seen nothing, so what no reader has asked for need not be kept.

#![forbid(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::sync::{Arc, Weak};

use crate::entity::Version;

/// What some reader needs of the whole world.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    /// Versions follow the rows that move. Each of the others brings this too.
    Moves = 1,
    /// The time of each spawn.
    Births = 2,
    /// Every component is watched for gains.
    AllGains = 4,
    /// A query asks whether the rows of a chunk have changed.
    Rows = 8,
}

pub(crate) struct Clock {
    now: AtomicU64,
    needs: AtomicU8,
    bookmarks: Vec<Weak<AtomicU64>>,
}

/// How far a system has read the changes.
#[derive(Default)]
pub(crate) struct Bookmark(Arc<AtomicU64>);

impl Bookmark {
    #[inline]
    pub(crate) fn replace(&mut self, seen: Version) -> Version {
        let before = Version(self.0.load(Relaxed));
        self.0.store(seen.0, Relaxed);
        before
    }
}

/// Where each bookmark that a restore takes back was at some time.
pub(crate) type Bookmarks = Vec<(Weak<AtomicU64>, Version)>;

impl Clock {
    pub(crate) fn new() -> Clock {
        Clock { now: Version::FIRST.0.into(), needs: 0.into(), bookmarks: Vec::new() }
    }

    #[inline(always)]
    pub(crate) fn now(&self) -> Version {
        Version(self.now.load(Relaxed))
    }

    /// Moves on, and returns the time before.
    #[inline]
    pub(crate) fn tick(&self) -> Version {
        Version(self.now.fetch_add(1, Relaxed))
    }

    #[inline(always)]
    pub(crate) fn needs(&self, need: Need) -> bool {
        self.needs.load(Relaxed) & need as u8 != 0
    }

    #[inline]
    pub(crate) fn need(&self, need: Need) {
        if !self.needs(need) {
            self.needs.fetch_or(need as u8 | Need::Moves as u8, Relaxed);
        }
    }

    /// A new one that has seen nothing, and that a restore takes back.
    pub(crate) fn bookmark(&mut self) -> Bookmark {
        let bookmark = Bookmark::default();
        self.bookmarks.retain(|other| other.strong_count() > 0);
        self.bookmarks.push(Arc::downgrade(&bookmark.0));
        bookmark
    }

    pub(crate) fn bookmarks(&self) -> Bookmarks {
        let place =
            |one: &Weak<AtomicU64>| Some((one.clone(), Version(one.upgrade()?.load(Relaxed))));
        self.bookmarks
            .iter()
            .filter_map(place)
            .filter(|(_, seen)| *seen > Version::default())
            .collect()
    }

    /// A bookmark that isn't listed has then seen nothing.
    pub(crate) fn set_bookmarks(&mut self, places: Bookmarks) {
        for (one, seen) in
            self.bookmarks.iter().map(|one| (one.clone(), Version::default())).chain(places)
        {
            if let Some(one) = one.upgrade() {
                one.store(seen.0, Relaxed);
            }
        }
    }
}
