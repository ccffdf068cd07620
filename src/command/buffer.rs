//! A list of commands, and its life: recorded, played, cleared.

#![forbid(unsafe_code)]

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

use super::list::{List, Stop};
use super::{Commands, Playback, Skipped, observers};
use crate::{Entity, Error, World};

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

/// Gives out the placeholders of one recording.
pub struct Placeholders {
    /// Tells them from those of other buffers, and of this one before it was cleared.
    tag: u32,
    count: AtomicU32,
}

impl Placeholders {
    fn new() -> Placeholders {
        static NEXT_TAG: AtomicU32 = AtomicU32::new(0);
        let tag: u32 = NEXT_TAG.fetch_add(1, Ordering::Relaxed) % (Entity::LAST_TAG + 1);
        Placeholders { tag, count: AtomicU32::new(0) }
    }

    #[inline]
    pub(super) fn next(&self) -> Entity {
        let index: u32 = self.count.fetch_add(1, Ordering::Relaxed);
        assert!(index < u32::MAX, "a command buffer can't hold 2³² spawns");
        Entity::placeholder(index, self.tag)
    }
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

    /// Makes the changes. If user code panics in one, the later ones are not made.
    ///
    /// # Errors
    /// If it is for a single playback, and has had that.
    pub fn play(&mut self, world: &mut World) -> Result<&Playback, Error> {
        if self.played && !self.playback.keep {
            return Err(Error::AlreadyPlayed);
        }
        let playback = self.play_until(world, |_: &mut World| false);
        world.fail_commands(&playback.skipped);
        Ok(playback)
    }

    /// Drops the commands, and keeps the memory for new ones. Its placeholders are dead from now on.
    pub fn clear(&mut self) {
        if *self.placeholders.count.get_mut() > 0 {
            self.placeholders = Placeholders::new();
        }
        self.played = false;
        self.list.clear();
    }

    /// Plays the commands, as long as `stop` is false.
    pub(super) fn play_until(&mut self, world: &mut World, stop: Stop) -> &mut Playback {
        self.played = true;
        let playback: &mut Playback = &mut self.playback;
        playback.tag = self.placeholders.tag;
        playback.skipped.clear();
        playback.ids.clear();
        playback.ids.resize(*self.placeholders.count.get_mut() as usize, None);
        observers::while_playing(world, |world: &mut World| self.list.play(world, playback, stop));
        playback
    }

    /// Plays it and clears it, and lists what was skipped as coming from `source`.
    pub(crate) fn flush(&mut self, world: &mut World, source: &str, skipped: &mut Vec<Skipped>) {
        if self.is_empty() {
            return;
        }
        let earlier = skipped.len();
        for mut one in self.play_until(world, |_: &mut World| false).skipped.drain(..) {
            if one.source.is_empty() {
                one.source = source.to_owned().into();
            }
            skipped.push(one);
        }
        self.clear();
        world.fail_commands(&skipped[earlier..]);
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

impl fmt::Debug for CommandBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandBuffer")
            .field("len", &self.len())
            .field("played", &self.played)
            .finish()
    }
}
