//! A list of commands, and its life: recorded, played, cleared.

#![forbid(unsafe_code)]

use super::list::{List, Stop};
use super::placeholders::Placeholders;
use super::{Commands, Playback};
use crate::base::debug;
use crate::{Error, World};

/// How often a [`CommandBuffer`] can be played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Replay {
    /// Once. Its values move into the world.
    #[default]
    Once,
    /// Any number of times, on any worlds. Its values are cloned, and a command whose value can't be
    /// is skipped.
    Many,
}

/// Structural changes, recorded now and made later. The [`command`](super) module has an example.
///
/// Playing it equals making its changes one by one, in order. A command that meets an error, such as
/// a dead entity, is skipped and listed in the [`Playback`]. Any other error than that also goes to the
/// [error handler](World::set_error_handler). Values that are never played are dropped with the buffer.
pub struct CommandBuffer {
    list: List,
    placeholders: Placeholders,
    playback: Playback,
    played: bool,
}

impl CommandBuffer {
    /// An empty buffer for a single playback.
    pub fn new() -> CommandBuffer {
        CommandBuffer::with_replay(Replay::Once)
    }

    /// An empty buffer.
    pub fn with_replay(replay: Replay) -> CommandBuffer {
        let playback: Playback = Playback { keep: replay == Replay::Many, ..Playback::default() };
        CommandBuffer {
            list: List::default(),
            placeholders: Placeholders::new(),
            playback,
            played: false,
        }
    }

    /// The number of commands.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A handle that adds commands to the end.
    ///
    /// # Errors
    /// If the buffer has been played, and not cleared since.
    #[inline]
    pub fn record(&mut self) -> Result<Commands<'_>, Error> {
        if self.played {
            return Err(Error::RecordedAfterPlayback);
        }
        Ok(Commands { list: &mut self.list, placeholders: &self.placeholders })
    }

    /// Drops the commands, and keeps the memory for new ones. Its placeholders are dead from now on.
    pub fn clear(&mut self) {
        if *self.placeholders.count.get_mut() > 0 {
            self.placeholders = Placeholders::new();
        }
        self.played = false;
        self.list.clear();
    }

    pub(super) fn is_spent(&self) -> bool {
        self.played && !self.playback.keep
    }

    /// Plays the commands, as long as `stop` is false.
    pub(super) fn play_until(&mut self, world: &mut World, stop: Stop) -> &mut Playback {
        self.played = true;
        let playback: &mut Playback = &mut self.playback;
        playback.tag = self.placeholders.tag;
        playback.skipped.clear();
        playback.ids.clear();
        playback.ids.resize(*self.placeholders.count.get_mut() as usize, None);
        self.list.play(world, playback, stop);
        playback
    }

    /// Clears it if a panic cut its playback short.
    pub(crate) fn recover(&mut self) {
        if self.played {
            self.clear();
        }
    }

    /// A handle that records into a part, which goes to [`absorb`](Self::absorb) later.
    #[inline(always)]
    pub(crate) fn record_into<'a>(&'a self, list: &'a mut List) -> Commands<'a> {
        Commands { list, placeholders: &self.placeholders }
    }

    pub(crate) fn absorb(&mut self, part: &mut List) {
        self.list.append(part);
    }
}

impl Default for CommandBuffer {
    fn default() -> CommandBuffer {
        CommandBuffer::new()
    }
}

debug!([] CommandBuffer, |it| len: it.len(), played: it.played);
