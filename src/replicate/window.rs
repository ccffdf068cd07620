//! How many pieces may be on their way, so that a tick never queues behind many of them.

const LEAST: usize = 2;
pub(super) const MOST_WINDOW: usize = 64;

/// It grows while pieces come as quickly as ever, and shrinks once they take two ticks longer, which
/// means that they wait in some queue.
pub(super) struct Window(usize);

impl Default for Window {
    fn default() -> Window {
        Window(LEAST)
    }
}

impl Window {
    pub(super) fn pieces(&self) -> usize {
        self.0
    }

    /// It grows only if it `was_full`, since otherwise nothing shows that the link can take more.
    pub(super) fn adapt(&mut self, ticks_late: u64, was_full: bool) {
        match ticks_late {
            0 if was_full => self.0 = MOST_WINDOW.min(self.0 + 1),
            2.. => self.0 = LEAST.max(self.0 * 3 / 4),
            _ => {}
        }
    }
}
