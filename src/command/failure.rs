//! Errors that no call is there to return, and the handler that a world gives them to.

#![forbid(unsafe_code)]

use std::fmt;

use super::Skipped;
use crate::base::Set;
use crate::{Entity, Error, World};

pub(crate) type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// An error that no call could return, for the [error handler](World::set_error_handler).
#[derive(Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The system, the observers or the sync point that it came from. It is empty for a command buffer
    /// of your own, or a frame as a whole.
    pub source: String,
    /// If a command failed, the name of the method that recorded it.
    pub command: Option<&'static str>,
    /// If a function of one entity returned it, that entity.
    pub entity: Option<Entity>,
    /// What went wrong. Harrow's own errors downcast to [`Error`].
    pub error: Box<dyn std::error::Error + Send + Sync>,
    /// The names of the entities in the error, for people.
    names: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.source.is_empty() {
            write!(f, "in `{}`, ", self.source)?;
        }
        if let Some(entity) = self.entity {
            write!(f, "for entity {entity}, ")?;
        }
        if let Some(command) = self.command {
            write!(f, "the command `{command}` was skipped: ")?;
        }
        write!(f, "{}{}", self.error, self.names)
    }
}

/// The resource that holds a world's error handler.
pub(crate) struct ErrorHandler(Box<dyn FnMut(Failure) + Send + Sync>);

impl Default for ErrorHandler {
    fn default() -> ErrorHandler {
        let mut printed: Set<(String, String)> = Set::default();
        ErrorHandler(Box::new(move |failure| {
            if printed.insert((failure.source.clone(), cause(&failure.error.to_string()))) {
                eprintln!("harrow: {failure} (more of this kind won't be printed)");
            }
        }))
    }
}

/// A message without its ids and amounts, in which two failures of one cause differ.
fn cause(message: &str) -> String {
    let words = message.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.starts_with(|c: char| c.is_ascii_digit())).collect()
}

impl World {
    /// Sets the function that gets each error that no call can return: that of a command, whoever
    /// recorded it, and that of a system, which returned it or fell too far behind its events. A command whose subject
    /// has died is no failure, but one that would tie a live entity to a dead one is.
    ///
    /// The default prints to the standard error, once for each system and cause.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let (log, failures) = std::sync::mpsc::channel();
    /// world.set_error_handler(move |failure| _ = log.send(failure));
    ///
    /// let unarmed = world.spawn("peasant");
    /// let mut buffer = CommandBuffer::new();
    /// buffer.record()?.remove::<u32>(unarmed);
    /// buffer.play(&mut world)?;
    /// assert_eq!(failures.try_recv()?.command, Some("remove"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_error_handler(&mut self, handler: impl FnMut(Failure) + Send + Sync + 'static) {
        self.insert_resource(ErrorHandler(Box::new(handler)));
    }

    #[cold]
    pub(crate) fn fail(&mut self, source: &str, command: Option<&'static str>, error: AnyError) {
        self.fail_for(None, source, command, error);
    }

    #[cold]
    pub(crate) fn fail_for(
        &mut self,
        entity: Option<Entity>,
        source: &str,
        command: Option<&'static str>,
        error: AnyError,
    ) {
        let mut failure =
            Failure { source: source.to_owned(), command, entity, error, names: String::new() };
        failure.names = self.names_in(&failure.to_string());
        (self.resource_or_default::<ErrorHandler>().0)(failure);
    }

    /// Gives the handler those that didn't merely come too late for their subject.
    #[inline]
    pub(crate) fn fail_commands(&mut self, skipped: &[Skipped]) {
        for Skipped { source, command, error, has_subject, .. } in skipped {
            match error {
                Error::NoSuchEntity(_) if !has_subject => {}
                Error::NoSuchInstance { id, .. } if !self.contains(*id) => {}
                _ => self.fail(source, Some(command), Box::new(error.clone())),
            }
        }
    }
}
