//! Recorded commands, each a closure in a bump arena, so that a warm list allocates nothing. Neighbours of
//! one type form a run, which is played by a loop that is compiled for that type.
//!
//! It needs `unsafe` because the list owns both the arenas and the pointers into them.

use std::alloc::Layout;
use std::any::TypeId;
use std::mem::needs_drop;
use std::ops::ControlFlow;
use std::ptr::NonNull;
use std::slice;

use bumpalo::Bump;

use super::Playback;
use crate::World;

pub(super) trait Command: FnMut(&mut World, &mut Playback) + Send + 'static {}

impl<C: FnMut(&mut World, &mut Playback) + Send + 'static> Command for C {}

/// Whether playback ends after a command that observers have seen.
pub(super) type Stop = fn(&mut World) -> bool;

/// It owns its commands, but not the memory.
struct Run {
    kind: TypeId,
    /// The last of them. The arena grows downward, so the earlier ones follow it in memory.
    last: NonNull<u8>,
    count: usize,
    play: unsafe fn(&mut Run, &mut World, &mut Playback, Stop) -> ControlFlow<()>,
    drop: Option<unsafe fn(&mut Run)>,
}

/// Each needs `C` to be the type of the commands.
impl Run {
    #[inline(always)]
    unsafe fn commands<C>(&mut self) -> &mut [C] {
        // SAFETY: they are an array in one block of an arena, which a list resets or frees only once it
        // has no run left.
        unsafe { slice::from_raw_parts_mut(self.last.cast::<C>().as_ptr(), self.count) }
    }

    unsafe fn play<C: Command>(
        &mut self,
        world: &mut World,
        playback: &mut Playback,
        stop: Stop,
    ) -> ControlFlow<()> {
        // SAFETY: the same contract.
        for command in unsafe { self.commands::<C>() }.iter_mut().rev() {
            command(world, playback);
            playback.index += 1;
            if world.is_observed() {
                playback.skipped.append(&mut world.take_skipped());
                if stop(world) {
                    return ControlFlow::Break(());
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// They aren't used again.
    unsafe fn drop_all<C>(&mut self) {
        // SAFETY: the same contract.
        unsafe {
            let commands: &mut [C] = self.commands::<C>();
            commands.reverse();
            std::ptr::drop_in_place(commands);
        }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if let Some(drop) = self.drop {
            // SAFETY: the function is for its type.
            unsafe { drop(self) }
        }
    }
}

#[derive(Default)]
pub struct List {
    /// First, so that they are dropped before their memory.
    runs: Vec<Run>,
    len: usize,
    /// Whether the last run, if there is one, is in `arena`, and was the last thing put there.
    is_open: bool,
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
        self.len
    }

    #[inline(always)]
    pub(super) fn push<C: Command>(&mut self, command: C) {
        let room: usize = self.arena.chunk_capacity();
        // The pointer comes straight from the arena, so it may reach the whole block.
        let last: NonNull<u8> = self.arena.alloc_layout(Layout::new::<C>());
        // SAFETY: that is room for it.
        unsafe { last.cast::<C>().write(command) };
        // A run stays in one block, even if the next happens to be its neighbour in memory.
        match self.runs.last_mut() {
            Some(run)
                if self.is_open
                    && run.kind == TypeId::of::<C>()
                    && room >= size_of::<C>()
                    && run.last.as_ptr() == last.as_ptr().wrapping_add(size_of::<C>()) =>
            {
                (run.last, run.count) = (last, run.count + 1);
            }
            _ => {
                let drop: Option<unsafe fn(&mut Run)> =
                    needs_drop::<C>().then_some(Run::drop_all::<C>);
                self.runs.push(Run {
                    kind: TypeId::of::<C>(),
                    last,
                    count: 1,
                    play: Run::play::<C>,
                    drop,
                });
                self.is_open = true;
            }
        }
        self.len += 1;
    }

    /// Moves the commands of `other` to the end. Their memory comes along, and it gets a spare.
    pub(super) fn append(&mut self, other: &mut List) {
        if other.runs.is_empty() {
            return;
        }
        // Whatever can fail comes before the commands and their memory part.
        self.held.reserve(1 + other.held.len());
        self.runs.append(&mut other.runs);
        self.len += std::mem::take(&mut other.len);
        self.is_open = false;
        self.held.push(std::mem::replace(&mut other.arena, self.spare.pop().unwrap_or_default()));
        self.held.append(&mut other.held);
    }

    /// Plays the commands in order, and counts them in `playback`.
    pub(super) fn play(&mut self, world: &mut World, playback: &mut Playback, stop: Stop) {
        playback.index = 0;
        // SAFETY: each function is for the type of its run.
        let _ = self
            .runs
            .iter_mut()
            .try_for_each(|run: &mut Run| unsafe { (run.play)(run, world, playback, stop) });
    }

    pub(super) fn clear(&mut self) {
        self.len = 0;
        self.runs.clear();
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
