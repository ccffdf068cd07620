//! The commands that wait in a schedule while other code has the world. A snapshot can't hold them, so the world must
//! know whether there are any, and the schedule whether the world has gone back since.

#![forbid(unsafe_code)]

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::Label;
use super::execute::Node;
use crate::{CommandBuffer, World};

#[derive(Default)]
struct Flags {
    /// The first system whose commands wait.
    waiting: Mutex<Option<Label>>,
    is_void: AtomicBool,
}

impl Flags {
    fn waiting(&self) -> MutexGuard<'_, Option<Label>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A schedule's end.
pub(super) struct Leftovers {
    /// The systems that record, in the order of playback.
    pub(super) nodes: Vec<usize>,
    flags: Arc<Flags>,
    is_flagged: bool,
}

/// The resource that is a world's end, for each of its schedules.
#[derive(Default)]
pub(crate) struct Schedules(Vec<Weak<Flags>>);

impl Leftovers {
    pub(super) fn new(world: &mut World, nodes: Vec<usize>) -> Leftovers {
        let flags: Arc<Flags> = Arc::default();
        let Schedules(all): &mut Schedules = world.resource_or_default();
        all.retain(|other: &Weak<Flags>| other.strong_count() > 0);
        all.push(Arc::downgrade(&flags));
        Leftovers { nodes, flags, is_flagged: false }
    }

    /// Drops the commands if they were recorded in a past that has been undone.
    #[inline]
    pub(super) fn begin(&mut self, nodes: &mut [Node]) {
        if self.flags.is_void.load(Relaxed) {
            self.flags.is_void.store(false, Relaxed);
            for node in &self.nodes {
                nodes[*node].runnable.buffer().into_iter().for_each(CommandBuffer::clear);
            }
        }
        if std::mem::take(&mut self.is_flagged) {
            *self.flags.waiting() = None;
        }
    }

    pub(super) fn end(&mut self, nodes: &mut [Node]) {
        let waits = |node: &&usize| {
            nodes[**node]
                .runnable
                .buffer()
                .is_some_and(|buffer: &mut CommandBuffer| !buffer.is_empty())
        };
        if let Some(node) = self.nodes.iter().find(waits) {
            (*self.flags.waiting(), self.is_flagged) = (Some(nodes[*node].name.clone()), true);
        }
    }
}

impl Schedules {
    /// A system whose commands wait for the next frame.
    pub(crate) fn waiting(&self) -> Option<Label> {
        self.0
            .iter()
            .filter_map(Weak::upgrade)
            .find_map(|flags: Arc<Flags>| flags.waiting().clone())
    }

    /// Has every schedule drop the commands that it holds.
    pub(crate) fn void(&self) {
        for flags in self.0.iter().filter_map(Weak::upgrade) {
            *flags.waiting() = None;
            flags.is_void.store(true, Relaxed);
        }
    }
}
