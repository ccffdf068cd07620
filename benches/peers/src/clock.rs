//! Marks the timed region of one turn. What a contender does outside it is free.
//!
//! Work comes in as `dyn` and is never inlined, so the compiler can't merge passes or move them
//! across a reading of the clock.

use std::time::{Duration, Instant};

/// A turn has enough batches to cover this many entities.
const TURN_ENTITIES: usize = 1_600_000;
/// A large world gets this many all the same, since the first ones warm the caches.
const LEAST_BATCHES: usize = 4;
/// A batch covers at least this many entities, so that reading the clock costs nothing beside it.
const BATCH_ENTITIES: usize = 200_000;

pub struct Clock {
    entities: usize,
    ns_per_pass: f64,
    /// The mean ns of each system for one entity, if the work has systems.
    pub systems: Vec<(String, f64)>,
}

impl Clock {
    /// For work on this many entities.
    pub fn new(entities: usize) -> Clock {
        Clock { entities, ns_per_pass: 0.0, systems: Vec::new() }
    }

    /// Times a pass that can be repeated, by its fastest batch. It is given the tick, and every
    /// contender gets the same ticks.
    pub fn repeat(&mut self, mut pass: impl FnMut(u64)) {
        let (batches, passes) = self.batches();
        let fastest: Duration = (0..batches)
            .map(|batch: usize| time((batch * passes) as u64, passes as u64, &mut pass))
            .fold(Duration::MAX, Duration::min);
        self.ns_per_pass += fastest.as_nanos() as f64 / passes as f64;
    }

    /// Takes the time of each system in all the ticks of `repeat`. Neighbours of one name add up.
    pub fn note_systems(&mut self, times: impl IntoIterator<Item = (String, Duration)>) {
        for (name, time) in times {
            let ns = time.as_nanos() as f64 / (self.ticks() * self.entities) as f64;
            match self.systems.last_mut().filter(|last| last.0 == name) {
                Some(last) => last.1 += ns,
                None => self.systems.push((name, ns)),
            }
        }
    }

    /// How many ticks `repeat` gives.
    pub fn ticks(&self) -> usize {
        let (batches, passes) = self.batches();
        batches * passes
    }

    /// The number of batches, and the passes in each.
    fn batches(&self) -> (usize, usize) {
        let passes = BATCH_ENTITIES.div_ceil(self.entities);
        (TURN_ENTITIES.div_ceil(passes * self.entities).max(LEAST_BATCHES), passes)
    }

    /// Times work that can be done only once on a world. Several calls add up.
    pub fn once(&mut self, mut work: impl FnMut()) {
        self.ns_per_pass += time(0, 1, &mut |_: u64| work()).as_nanos() as f64;
    }

    pub fn ns_per_entity(&self) -> f64 {
        self.ns_per_pass / self.entities as f64
    }
}

#[inline(never)]
fn time(first_tick: u64, passes: u64, pass: &mut dyn FnMut(u64)) -> Duration {
    let pass: &mut dyn FnMut(u64) = std::hint::black_box(pass);
    let start: Instant = Instant::now();
    (first_tick..first_tick + passes).for_each(pass);
    start.elapsed()
}
