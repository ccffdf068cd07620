//! What tells one schedule of a world from another, and from one that is built in its place.

#![forbid(unsafe_code)]

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};
use std::time::Duration;

/// What a schedule is recognised by when it is built again.
#[derive(PartialEq)]
pub(crate) struct Signature {
    pub(crate) step: Option<Duration>,
    pub(crate) systems: Vec<String>,
}

impl Signature {
    fn shared_systems(&self, other: &Signature) -> usize {
        if std::ptr::eq(self, other) {
            return self.systems.len();
        }
        self.systems.iter().filter(|name| other.systems.contains(name)).count()
    }

    /// Whether the two have one step, and at least half of the systems of each in common.
    pub(super) fn is_akin(&self, other: &Signature) -> bool {
        self.step == other.step
            && 2 * self.shared_systems(other) >= self.systems.len().max(other.systems.len())
    }

    pub(super) fn likeness(&self, other: &Signature) -> (bool, usize, bool) {
        (self == other, self.shared_systems(other), self.step == other.step)
    }
}

/// A schedule, as its world knows it.
pub(super) struct Identity {
    pub(super) signature: Arc<Signature>,
    pub(super) lineage: usize,
    /// A schedule that had run when this one was built, and that this one seems to be built to replace.
    pub(super) follows: Weak<Identity>,
    pub(super) is_running: AtomicBool,
}
