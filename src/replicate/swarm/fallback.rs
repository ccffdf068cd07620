//! Decides when the host sends a viewer pieces that other viewers have too.

use std::time::Duration;

use crate::replicate::upload::Uploads;

/// The pieces that show that a viewer is being served.
const QUOTA: u64 = 2;
/// A viewer has this many round trips to the host for each quota, within these bounds. Making a link takes
/// about as many.
const ROUND_TRIPS: u32 = 8;
const PATIENCE: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

/// It is on from when a viewer's next pieces are overdue, until its mates meet a quota in time.
#[derive(Default)]
pub(super) struct Fallback {
    pub(super) is_on: bool,
    /// The pieces towards the quota, and the time that they have taken.
    pieces: u64,
    waited: Duration,
    /// The viewer's pieces from the host and from its mates, at the last tick.
    counts: (u64, u64),
}

impl Fallback {
    pub(super) fn wait(&mut self, elapsed: Duration, uploads: &Uploads) {
        let counts = (uploads.acknowledged, uploads.relayed);
        let before = std::mem::replace(&mut self.counts, counts);
        self.pieces += counts.1 - before.1 + if self.is_on { 0 } else { counts.0 - before.0 };
        self.waited = self.waited.saturating_add(elapsed);
        let usual = elapsed.saturating_mul(uploads.round_trip().saturating_mul(ROUND_TRIPS));
        let is_overdue = self.waited > usual.clamp(PATIENCE[0], PATIENCE[1]);
        if uploads.wanted().next().is_none() {
            *self = Fallback { counts, ..Fallback::default() };
        } else if self.pieces >= QUOTA {
            *self = Fallback { is_on: is_overdue, counts, ..Fallback::default() };
        } else {
            self.is_on |= is_overdue;
        }
    }
}
