//! The events and removals that wait for a system that doesn't run.

#![forbid(unsafe_code)]

use std::sync::Arc;

use crate::command::queue::MOST_BACKLOG;
use crate::{Error, World};

/// One reader of events or of removals.
pub(super) trait Inbox: Send + Sync {
    /// What it reads, for people.
    fn subject(&self) -> String;
    fn unread(&self, world: &World) -> usize;
    /// Passes over all but the newest `kept`.
    fn keep(&self, world: &World, kept: usize);
}

/// Whether a state has the value that a system is tied to.
pub(super) type StateTest = Arc<dyn Fn(&World) -> bool + Send + Sync>;

/// The readers of one system and of its conditions.
pub(super) struct Mailbox {
    pub(super) system: String,
    pub(super) states: Vec<StateTest>,
    pub(super) inboxes: Vec<Box<dyn Inbox>>,
}

impl Mailbox {
    pub(super) fn is_asleep(&self, world: &World) -> bool {
        !self.states.iter().all(|is_on| is_on(world))
    }

    /// A state is off, so nothing waits.
    pub(super) fn pass(&self, world: &World) {
        self.inboxes.iter().for_each(|inbox| inbox.keep(world, 0));
    }

    /// A condition is false, so all waits, up to the limit.
    pub(super) fn wait(&self, world: &mut World) {
        for inbox in &self.inboxes {
            let unread = inbox.unread(world);
            if unread > MOST_BACKLOG {
                // Half, so that it isn't reported again in every frame.
                let kept = MOST_BACKLOG / 2;
                inbox.keep(world, kept);
                let error = Error::Backlog {
                    what: inbox.subject(),
                    limit: MOST_BACKLOG,
                    lost: unread - kept,
                };
                world.fail(&self.system, None, Box::new(error));
            }
        }
    }
}
