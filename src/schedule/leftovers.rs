//! The commands that wait in a schedule while other code has the world. A snapshot can't hold them, so the world must
//! know whether there are any, and the schedule whether the world has gone back since. Those of a schedule
//! that is dropped go to the one that is built in its place.

#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Label;
use super::execute::{Node, blame};
use crate::base::limit_remains;
use crate::command::Skipped;
use crate::{CommandBuffer, World};

#[derive(Default)]
struct Flags {
    lineage: usize,
    /// The first system whose commands wait.
    waiting: Mutex<Option<Label>>,
    is_void: AtomicBool,
    /// Once the schedule has been dropped, the buffers that waited, each with its system.
    left: Mutex<Option<VecDeque<(Label, CommandBuffer)>>>,
}

impl Flags {
    fn waiting(&self) -> MutexGuard<'_, Option<Label>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn left(&self) -> MutexGuard<'_, Option<VecDeque<(Label, CommandBuffer)>>> {
        self.left.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cfg(feature = "save")]
    fn void(&self) {
        *self.waiting() = None;
        self.is_void.store(true, Relaxed);
    }

    /// Whether its schedule has been dropped, and none of its commands wait.
    fn is_spent(&self) -> bool {
        self.left().as_ref().is_some_and(|left| left.is_empty() || self.is_void.load(Relaxed))
    }

    fn take_left(&self) -> Option<(Label, CommandBuffer)> {
        let first = self.left().as_mut().filter(|_| !self.is_void.load(Relaxed))?.pop_front();
        if self.is_spent() {
            *self.waiting() = None;
        }
        first
    }
}

/// Whether a schedule has it, as its own or as a forerunner's.
fn is_held(flags: &Arc<Flags>) -> bool {
    Arc::strong_count(flags) > 1
}

/// A schedule's end.
pub(super) struct Leftovers {
    /// The systems that record, in the order of playback.
    pub(super) nodes: Vec<usize>,
    flags: Arc<Flags>,
    is_flagged: bool,
    /// Those of the earlier schedules of its lineage, the oldest first.
    forerunners: Vec<Arc<Flags>>,
}

/// The resource that is a world's end, for each of its schedules.
#[derive(Default)]
pub struct Schedules(Vec<Arc<Flags>>);

impl Leftovers {
    pub(super) fn new(world: &mut World, nodes: Vec<usize>, lineage: usize) -> Leftovers {
        let flags = Arc::new(Flags { lineage, ..Flags::default() });
        let Schedules(all): &mut Schedules = world.resource_or_default();
        all.retain(|other| !other.is_spent());
        let forerunners = all.iter().filter(|other| other.lineage == lineage).cloned().collect();
        limit_remains(all, |other| !is_held(other));
        all.push(Arc::clone(&flags));
        Leftovers { nodes, flags, is_flagged: false, forerunners }
    }

    /// The schedule is being dropped.
    pub(super) fn leave(&mut self, nodes: &mut [Node]) {
        let waiting = self.nodes.iter().filter_map(|node| {
            let Node { name, runnable, .. } = &mut nodes[*node];
            let buffer = runnable.buffer().filter(|buffer| !buffer.is_empty())?;
            Some((name.clone(), std::mem::take(buffer)))
        });
        *self.flags.left() = Some(waiting.collect());
    }

    /// Plays the commands that waited in the forerunners that have been dropped.
    #[inline]
    pub(super) fn play_inherited(&mut self, world: &mut World, skipped: &mut Vec<Skipped>) {
        #[cold]
        fn play(forerunners: &mut Vec<Arc<Flags>>, world: &mut World, skipped: &mut Vec<Skipped>) {
            for flags in forerunners.iter() {
                while let Some((name, mut buffer)) = flags.take_left() {
                    blame(&name, || buffer.flush(world, &name, skipped));
                }
            }
            forerunners.retain(|flags| !flags.is_spent());
        }

        if !self.forerunners.is_empty() {
            play(&mut self.forerunners, world, skipped);
        }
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

#[cfg(feature = "save")]
impl Schedules {
    /// A system whose commands wait for the next frame. If there is none, a snapshot or a file is about to
    /// be made, so the commands that no schedule has inherited are given up: a replay would lack them.
    pub(crate) fn waiting(&self) -> Option<Label> {
        let mut held = self.0.iter().filter(|flags| is_held(flags));
        let system = held.find_map(|flags| flags.waiting().clone());
        if system.is_none() {
            self.0.iter().filter(|flags| !is_held(flags)).for_each(|flags| flags.void());
        }
        system
    }

    /// Has every schedule drop the commands that it holds.
    pub(crate) fn void(&self) {
        self.0.iter().for_each(|flags| flags.void());
    }
}
