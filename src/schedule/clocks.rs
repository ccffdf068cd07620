//! The time of each schedule of a world, and which schedule goes on from which time.
//!
//! The times belong to the world, so that snapshots and files have them. The [`Time`] resource is that of
//! the schedule that runs, or that ran last. A schedule takes a clock when it first runs, by which time
//! one that it replaces has been dropped, and again after a load.

#![forbid(unsafe_code)]

use std::cmp::Reverse;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::Time;
use super::identity::{Identity, Signature};
use super::roster::{self, Roster};
use crate::World;

#[derive(Clone)]
pub(crate) struct Clock {
    holder: Weak<Identity>,
    /// That of the last schedule that held it.
    pub(crate) signature: Arc<Signature>,
    /// It is stale while the clock is shown.
    pub(crate) time: Time,
}

impl Clock {
    /// One that no schedule holds.
    #[cfg(feature = "save")]
    pub(crate) fn free(signature: Signature, time: Time) -> Clock {
        Clock { holder: Weak::new(), signature: Arc::new(signature), time }
    }

    fn is_free(&self) -> bool {
        self.holder.strong_count() == 0
    }
}

/// The resource that holds a world's clocks, in the order in which they first ran.
#[derive(Clone, Default)]
pub struct Clocks {
    pub(crate) all: Vec<Clock>,
    /// The one whose time is in the `Time` resource.
    pub(crate) shown: usize,
}

impl Clocks {
    fn held_by(&self, holder: *const Identity) -> Option<usize> {
        self.all.iter().position(|clock| clock.holder.as_ptr() == holder)
    }

    /// The ticks that peers agree on: those of the schedules that have a fixed step or, if none has, of all.
    #[cfg(feature = "save")]
    pub(crate) fn ticks(&self, shown: &Time) -> u64 {
        let any_fixed = self.all.iter().any(|clock| clock.signature.step.is_some());
        let counted = (self.all.iter().enumerate())
            .filter(|(_, clock)| clock.signature.step.is_some() == any_fixed)
            .map(|(index, clock)| if index == self.shown { shown.tick } else { clock.time.tick });
        counted.reduce(u64::wrapping_add).unwrap_or(shown.tick)
    }

    /// Gives a schedule the free clock that is most like it, unless that is more like another schedule
    /// that has none. If there is no such clock, it gets a new one.
    fn claim(&mut self, schedule: &Arc<Identity>, mut others: Vec<Arc<Identity>>) -> usize {
        others.retain(|it| !Arc::ptr_eq(it, schedule) && self.held_by(Arc::as_ptr(it)).is_none());
        let own = &schedule.signature;
        // Twins take their clocks in order. A schedule without one leaves those that it had replaced.
        let has_twin = others.iter().any(|other| other.signature == *own);
        let is_open = |clock: &Clock| {
            let likeness = own.likeness(&clock.signature);
            clock.is_free()
                && others.iter().all(|it| it.signature.likeness(&clock.signature) <= likeness)
        };
        let open = self.all.iter().enumerate().filter(|(_, clock)| is_open(clock));
        let best = open.max_by_key(|(index, clock)| {
            let frames = if has_twin { 0 } else { clock.time.frame };
            (own.likeness(&clock.signature), frames, Reverse(*index))
        });
        let index = best.map_or(self.all.len(), |(index, _)| index);
        let followed = schedule.follows.upgrade().and_then(|it| self.held_by(Arc::as_ptr(&it)));
        let time = self.all.get(followed.unwrap_or(index)).map(|clock| clock.time.clone());
        let clock = Clock {
            holder: Arc::downgrade(schedule),
            signature: Arc::clone(own),
            time: time.unwrap_or_default(),
        };
        match self.all.get_mut(index) {
            Some(old) => *old = clock,
            None => self.all.push(clock),
        }
        index
    }
}

impl Identity {
    pub(super) fn new(
        world: &mut World,
        signature: Arc<Signature>,
        lineage: usize,
    ) -> Arc<Identity> {
        let clocks = world.resource::<Clocks>().map_or(&[][..], |clocks| &clocks.all);
        let mut holders = clocks.iter().filter_map(|clock| clock.holder.upgrade());
        let forerunner = holders.rfind(|holder| holder.lineage == lineage);
        let identity = Arc::new(Identity {
            signature,
            lineage,
            follows: forerunner.as_ref().map(Arc::downgrade).unwrap_or_default(),
            is_running: AtomicBool::new(false),
        });
        roster::enlist(&mut world.resource_or_default::<Roster>().schedules, &identity);
        identity
    }

    /// Starts a frame. It returns the schedule whose exclusive system this frame is in, if any.
    #[inline]
    pub(super) fn enter(self: &Arc<Self>, world: &mut World) -> Option<Arc<Identity>> {
        self.is_running.store(true, Relaxed);
        self.show(world).filter(|before| before.is_running.load(Relaxed))
    }

    /// Ends a frame, for which `enter` gave `outer`.
    #[inline]
    pub(super) fn leave(&self, world: &mut World, outer: Option<Arc<Identity>>) {
        self.is_running.store(false, Relaxed);
        if let Some(outer) = outer {
            outer.show(world);
        }
    }

    /// Makes the `Time` resource this schedule's. It returns the other schedule whose it was.
    #[inline]
    pub(super) fn show(self: &Arc<Self>, world: &mut World) -> Option<Arc<Identity>> {
        let shown = world.resource::<Clocks>().ok().and_then(|clocks| clocks.all.get(clocks.shown));
        if shown.is_some_and(|clock| clock.holder.as_ptr() == Arc::as_ptr(self)) {
            return None;
        }
        self.switch(world)
    }

    #[inline(never)]
    fn switch(self: &Arc<Self>, world: &mut World) -> Option<Arc<Identity>> {
        let now = world.resource_or_default::<Time>().clone();
        let clocks = world.resource_or_default::<Clocks>();
        let before = clocks.all.get_mut(clocks.shown).and_then(|clock| {
            clock.time = now.clone();
            clock.holder.upgrade()
        });
        let index = clocks.held_by(Arc::as_ptr(self)).unwrap_or_else(|| self.claim(world, now));
        let clocks = world.resource_or_default::<Clocks>();
        clocks.shown = index;
        let time = Time { step: self.signature.step, ..clocks.all[index].time };
        *world.resource_or_default() = time;
        before
    }

    #[cold]
    fn claim(self: &Arc<Self>, world: &mut World, now: Time) -> usize {
        let schedules = &world.resource_or_default::<Roster>().schedules;
        let others = schedules.iter().filter_map(Weak::upgrade).collect();
        let clocks = world.resource_or_default::<Clocks>();
        if clocks.all.is_empty() {
            let signature = Arc::clone(&self.signature);
            clocks.all.push(Clock { holder: Weak::new(), signature, time: now });
        }
        let index = clocks.claim(self, others);
        if !clocks.all.iter().any(Clock::is_free) {
            roster::stop_awaiting(world);
        }
        index
    }
}
