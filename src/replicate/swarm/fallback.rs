//! Decides when the host sends a viewer pieces that other viewers have too.

use std::time::Duration;

use crate::replicate::upload::Uploads;

const PERIOD: Duration = Duration::from_millis(250);
/// The pieces that the host is taken to send in a period, until it has tried.
const FIRST_PACE: u64 = 8;

/// It is on while a viewer's mates give it less than half of what the host can.
#[derive(Default)]
pub(super) struct Fallback {
    pub(super) is_on: bool,
    /// The pieces that the host sent in the last period in which it was on.
    pace: Option<u64>,
    age: Duration,
    /// The viewer's pieces from the host and from its mates, when this period began.
    start: (u64, u64),
}

impl Fallback {
    pub(super) fn wait(&mut self, elapsed: Duration, uploads: &Uploads) {
        let counts = (uploads.acknowledged, uploads.relayed);
        self.age = self.age.saturating_add(elapsed);
        if uploads.wanted().next().is_none() {
            *self = Fallback { start: counts, ..Fallback::default() };
        } else if self.age >= PERIOD {
            if self.is_on {
                self.pace = Some(counts.0 - self.start.0);
            }
            self.is_on = 2 * (counts.1 - self.start.1) < self.pace.unwrap_or(FIRST_PACE).max(1);
            (self.age, self.start) = (Duration::ZERO, counts);
        }
    }
}
