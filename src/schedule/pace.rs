//! Whether a schedule's ticks are paused.

#![forbid(unsafe_code)]

#[derive(Default)]
pub(super) struct Pace {
    pub(super) is_paused: bool,
    /// Whether the next frame has one tick all the same.
    pub(super) steps: bool,
    /// Whether the last frame was paused, and had none.
    pub(super) stood_still: bool,
}

impl Pace {
    /// Starts a frame, and returns its ticks unless its time decides those.
    #[inline]
    pub(super) fn ticks(&mut self) -> Option<u32> {
        let steps = std::mem::take(&mut self.steps);
        self.stood_still = self.is_paused && !steps;
        self.is_paused.then_some(steps.into())
    }
}
