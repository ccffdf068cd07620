//! What came of playing a buffer: the real ids, and the commands that were skipped.

#![forbid(unsafe_code)]

use std::borrow::Cow;
use std::fmt;

use crate::{Bundle, Entity, Error, World};

/// A command that changed nothing, because it met an error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// The system or the observers that recorded it, or empty for a buffer of your own.
    pub source: Cow<'static, str>,
    /// Its place in its buffer, from 0.
    pub index: usize,
    /// The name of the method that recorded it.
    pub command: &'static str,
    /// Why it was skipped.
    pub error: Error,
    /// Whether its subject is known to be alive, so that a dead entity in the error is some other.
    pub(crate) has_subject: bool,
}

impl Skipped {
    /// The first of a buffer, with no source.
    pub(crate) fn new(command: &'static str, error: Error) -> Skipped {
        Skipped { source: Cow::Borrowed(""), index: 0, command, error, has_subject: false }
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`, command {}", self.command, self.index)?;
        if !self.source.is_empty() {
            write!(f, " of `{}`", self.source)?;
        }
        write!(f, ", was skipped: {}", self.error)
    }
}

/// The outcome of the last playback of a [`CommandBuffer`](super::CommandBuffer).
#[derive(Debug, Default)]
pub struct Playback {
    /// That of the buffer's placeholders.
    pub(super) tag: u32,
    /// For each placeholder.
    pub(super) ids: Vec<Option<Entity>>,
    pub(crate) skipped: Vec<Skipped>,
    /// The command that is being played.
    pub(super) index: usize,
    /// Whether the commands must keep their values for another playback.
    pub(super) keep: bool,
}

impl Playback {
    /// The id that a placeholder of this buffer was given, or `None` if its spawn was skipped or it is
    /// another buffer's. An id that is no placeholder stands for itself.
    #[inline]
    pub fn resolve(&self, entity: Entity) -> Option<Entity> {
        match entity.tag() {
            None => Some(entity),
            Some(tag) if tag == self.tag => *self.ids.get(entity.index() as usize)?,
            Some(_) => None,
        }
    }

    /// The commands that were skipped, in order, with those of the observers that it triggered.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    #[inline]
    pub(crate) fn real(&self, entity: Entity) -> Entity {
        self.resolve(entity).unwrap_or(Entity::DANGLING)
    }

    #[cold]
    pub(super) fn skip(&mut self, command: &'static str, error: Error, has_subject: bool) {
        let index = self.index;
        self.skipped.push(Skipped { index, has_subject, ..Skipped::new(command, error) });
    }

    /// A command's value, or a clone of it, with real ids in place of placeholders.
    #[inline(always)]
    pub(crate) fn value<B: Bundle>(
        &self,
        held: &mut Option<B>,
        world: &mut World,
    ) -> Result<B, Error> {
        let mut bundle: B = match held {
            Some(bundle) if self.keep => bundle.try_clone(&mut world.store.components)?,
            _ => match held.take() {
                Some(bundle) => bundle,
                None => return Err(Error::AlreadyPlayed),
            },
        };
        bundle.map_all_ids(&mut |entity: Entity| self.real(entity));
        Ok(bundle)
    }
}
