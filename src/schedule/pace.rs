//! Whether a schedule's ticks are paused.

#![forbid(unsafe_code)]

use std::time::Duration;

#[derive(Default)]
pub(super) struct Pace {
    pub(super) is_paused: bool,
    /// Whether the next frame has one tick all the same.
    pub(super) steps: bool,
    /// Whether the last frame was paused, and had none.
    pub(super) stood_still: bool,
    /// That of the last frame before the pause, or else of the first.
    length: Option<Duration>,
}

impl Pace {
    /// Starts a frame, and returns its ticks and their length unless its time decides those.
    #[inline]
    pub(super) fn ticks(&mut self, elapsed: Duration) -> Option<(u32, Duration)> {
        let steps = std::mem::take(&mut self.steps);
        self.stood_still = self.is_paused && !steps;
        let length = self.length.filter(|_| self.is_paused).unwrap_or(elapsed);
        self.length = Some(length);
        self.is_paused.then_some((steps.into(), length))
    }
}
