//! Plays a buffer, and reports what it and its observers skipped.

#![forbid(unsafe_code)]

use super::observers::play_observed;
use super::{CommandBuffer, Playback, Skipped};
use crate::{Error, World};

impl CommandBuffer {
    /// Makes the changes. If user code panics in one, the later ones are not made.
    ///
    /// # Errors
    /// If it is for a single playback, and has had that.
    pub fn play(&mut self, world: &mut World) -> Result<&Playback, Error> {
        if self.is_spent() {
            return Err(Error::AlreadyPlayed);
        }
        let playback = play_observed(self, world, |_| false);
        world.fail_commands(&playback.skipped);
        Ok(playback)
    }

    /// Plays it and clears it, and lists what was skipped as coming from `source`.
    pub(crate) fn flush(&mut self, world: &mut World, source: &str, skipped: &mut Vec<Skipped>) {
        if self.is_empty() {
            return;
        }
        let earlier = skipped.len();
        for mut one in play_observed(self, world, |_| false).skipped.drain(..) {
            if one.source.is_empty() {
                one.source = source.to_owned().into();
            }
            skipped.push(one);
        }
        self.clear();
        world.fail_commands(&skipped[earlier..]);
    }
}
