//! How many pieces may be on their way, so that a tick never queues behind many of them.

pub(super) const MOST_WINDOW: usize = 64;

/// It grows while pieces come as quickly as ever, and shrinks once they take two ticks longer, which
/// means that they wait in some queue. It grows only while it is full, since otherwise nothing shows that
/// the link can take more.
#[derive(Default)]
pub(super) struct Window {
    /// Beyond the first.
    extra: usize,
}

impl Window {
    pub(super) fn pieces(&self) -> usize {
        1 + self.extra
    }

    pub(super) fn widen_to(&mut self, pieces: usize) {
        self.extra = self.extra.max(pieces - 1);
    }

    pub(super) fn grow(&mut self, pieces: usize) {
        self.extra = (self.extra + pieces).min(MOST_WINDOW - 1);
    }

    pub(super) fn shrink(&mut self) {
        self.extra = (self.pieces() * 3 / 4).saturating_sub(1);
    }
}
