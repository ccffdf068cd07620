//! Brings the spatial indexes of a wave up to date side by side, before its systems ask for them one by one.
//! An index has no state, so a wrong guess at which systems will run changes no result.

#![forbid(unsafe_code)]

use std::any::TypeId;

use super::stopwatch::{Meter, Stopwatch, metered};
use crate::World;

/// An index that a system takes.
#[derive(Clone)]
pub(crate) struct Upkeep {
    id: TypeId,
    update: fn(&World),
    /// That of the system.
    pub(super) meter: Option<Meter>,
}

impl Upkeep {
    pub(crate) fn new<T: 'static>(update: fn(&World)) -> Upkeep {
        Upkeep { id: TypeId::of::<T>(), update, meter: None }
    }
}

/// The indexes of one wave, each with the first node that takes it.
#[derive(Default)]
pub(super) struct Upkeeps {
    all: Vec<(usize, Upkeep)>,
    /// Whether their last update was long enough.
    is_worth_threads: bool,
}

impl Upkeeps {
    pub(super) fn add(&mut self, node: usize, upkeep: &Upkeep) {
        if self.all.iter().all(|(_, known)| known.id != upkeep.id) {
            self.all.push((node, upkeep.clone()));
        }
    }

    pub(super) fn are_several(&self) -> bool {
        self.all.len() > 1
    }

    /// `call` gets each node with its update, which it calls if the node is likely to run.
    pub(super) fn run(&mut self, world: &World, call: impl Fn(usize, &dyn Fn()) + Sync) {
        let update = |number: usize| {
            let (node, Upkeep { update, meter, .. }) = &self.all[number];
            call(*node, &|| metered(meter.as_ref(), || update(world)));
        };
        let stopwatch = Stopwatch::start();
        if self.is_worth_threads || world.store.config.parallel_rows == 1 {
            world.threads.run(self.all.len(), &update);
        } else {
            (0..self.all.len()).for_each(update);
        }
        self.is_worth_threads = stopwatch.is_worth_threads();
    }
}
