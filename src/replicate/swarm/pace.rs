//! How many pieces a viewer asks its mates for at a time.
//!
//! One window covers all links, since their pieces and the host's ticks queue in the same downlink. Two
//! things show such a queue: pieces that come late, and bytes that keep coming at the highest rate seen.

use std::time::Duration;

use super::link::Arrival;
use crate::replicate::window::Window;

/// A delay is counted in frames of at least this length.
const FRAME: Duration = Duration::from_millis(16);
/// So many late pieces in a row are no chance.
const LATE: usize = 3;
/// How long the downlink may be full before the window shrinks.
const FULL: Duration = Duration::from_millis(48);
/// The pieces that the window may grow by in a frame.
const MOST_GROWTH: usize = 2;

#[derive(Default)]
pub(super) struct Pace {
    pub(super) window: Window,
    pub(super) was_full: bool,
    /// The time that the quickest of the last pieces took, and the quickest of all.
    pub(super) usual: Duration,
    quickest: Option<Duration>,
    /// How many pieces in a row have been late.
    late: usize,
    /// The most bytes that have come in a second, and for how long nearly as many have been coming.
    peak: f64,
    at_peak: Duration,
    /// The rates of the last two frames, the older first.
    rates: [f64; 2],
}

impl Pace {
    /// `bytes` have come in the last frame, from the host and the mates.
    pub(super) fn measure(&mut self, bytes: usize, elapsed: Duration) {
        if elapsed.is_zero() {
            return;
        }
        let rate = bytes as f64 / elapsed.as_secs_f64();
        let is_at_peak = (0.9 * self.peak..1.1 * self.peak).contains(&rate);
        self.at_peak =
            if is_at_peak { self.at_peak.saturating_add(elapsed) } else { Duration::ZERO };
        (self.peak, self.rates) = (self.peak.max(rate), [self.rates[1], rate]);
    }

    /// A slow mate delays only its own pieces, but a queue here delays all. So only a run of late pieces
    /// shrinks the window. Each is measured against its own link, since mates are near and far.
    pub(super) fn adapt(&mut self, arrivals: &[Arrival], now: Duration, elapsed: Duration) {
        let Some(least) = arrivals.iter().map(|it| now - it.ask.time).min() else { return };
        let overall = self.quickest.unwrap_or(least).min(least);
        (self.usual, self.quickest) = (least, Some(overall));
        let mut prompt = 0;
        for Arrival { ask, quickest, .. } in arrivals {
            let delay = (now - ask.time).saturating_sub(quickest.unwrap_or(overall));
            match delay.div_duration_f32(elapsed.max(FRAME)).round() as u64 {
                0 => (prompt, self.late) = (prompt + 1, 0),
                1 => self.late = 0,
                // A link's first piece may just have come a long way.
                _ => self.late += usize::from(quickest.is_some()),
            }
        }
        if self.late >= LATE || self.at_peak >= FULL {
            self.window.shrink();
        } else if self.was_full && (self.at_peak.is_zero() || self.rates[0] < self.peak / 4.0) {
            // A lone burst at the peak may be no more than the window itself.
            self.window.grow(prompt.min(MOST_GROWTH));
        }
    }
}
