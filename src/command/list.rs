//! Recorded commands, each a closure in a bump arena, so that a warm list allocates nothing.
//!
//! It needs `unsafe` because the list owns both the arenas and the pointers into them.

use std::ptr::NonNull;

use bumpalo::Bump;

use super::Playback;
use crate::World;

type Command = dyn FnMut(&mut World, &mut Playback) + Send;

/// It owns its command, but not the memory.
struct Owned(NonNull<Command>);

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the command is valid until now, because a list resets or frees an arena only once
        // it has no command left.
        unsafe { self.0.drop_in_place() }
    }
}

#[derive(Default)]
pub struct List {
    /// First, so that they are dropped before their memory.
    commands: Vec<Owned>,
    arena: Bump,
    /// The arenas of the lists that were appended.
    held: Vec<Bump>,
    spare: Vec<Bump>,
}

// SAFETY: the commands are `Send`, and so are the arenas that they are in.
unsafe impl Send for List {}
// SAFETY: a shared reference reaches only the count.
unsafe impl Sync for List {}

impl List {
    pub(super) fn len(&self) -> usize {
        self.commands.len()
    }

    #[inline]
    pub(super) fn push(&mut self, command: impl FnMut(&mut World, &mut Playback) + Send + 'static) {
        let command: &mut Command = self.arena.alloc(command);
        self.commands.push(Owned(NonNull::from(command)));
    }

    /// Moves the commands of `other` to the end. Their memory comes along, and it gets a spare.
    pub(super) fn append(&mut self, other: &mut List) {
        if other.commands.is_empty() {
            return;
        }
        // Whatever can fail comes before the commands and their memory part.
        self.held.reserve(1 + other.held.len());
        self.commands.append(&mut other.commands);
        self.held.push(std::mem::replace(&mut other.arena, self.spare.pop().unwrap_or_default()));
        self.held.append(&mut other.held);
    }

    #[inline]
    pub(super) fn get_mut(&mut self, index: usize) -> &mut Command {
        // SAFETY: the list owns the command, and the result borrows the list mutably.
        unsafe { self.commands[index].0.as_mut() }
    }

    pub(super) fn clear(&mut self) {
        self.commands.clear();
        self.arena.reset();
        // In reverse, so that each appended list gets an arena of the size that it needed.
        while let Some(mut arena) = self.held.pop() {
            arena.reset();
            self.spare.push(arena);
        }
        self.spare.truncate(MOST_SPARES);
    }
}

/// More than a schedule has tasks. A parallel writer's parts are new each time, and would pile up.
const MOST_SPARES: usize = 256;
