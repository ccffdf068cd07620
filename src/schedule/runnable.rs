//! A system with its parameters, behind one interface for the executor.

use super::ScheduleError;
use super::access::Setup;
use super::bodies::{Body, Question};
use super::params::{Alone, Moment, Param};
use crate::change::Bookmark;
use crate::command::Skipped;
use crate::entity::Version;
use crate::query::reader::Window;
use crate::query::tasks::Piece;
use crate::table::TableId;
use crate::{CommandBuffer, World};

/// One run is `begin`, `spread`, `run` for each task's pieces, and `end`. The world is the one that it
/// was declared in.
pub(super) trait Runnable: Send + Sync {
    /// `count` is that of a `Moment`.
    fn begin(&mut self, world: &mut World, count: u64);
    /// As `Body::tables`.
    fn tables(&self, world: &World, list: &mut Vec<TableId>) -> bool;
    /// Makes room for this many tasks.
    fn spread(&mut self, tasks: usize);

    /// # Safety
    /// As for `Body::run`, and no task is run twice at once.
    unsafe fn run(&self, world: &World, task: usize, piece: Option<&Piece>);

    fn end(&mut self, world: &mut World);
    /// A whole run, on this thread.
    fn run_alone(&mut self, world: &mut World, count: u64);
    fn sync(&mut self, world: &mut World, name: &str, skipped: &mut Vec<Skipped>);
    fn buffer(&mut self) -> Option<&mut CommandBuffer>;
    /// Drops what a run that didn't end had recorded, and lets the next see its changes and events.
    /// With `undo`, the last run counts as one that didn't end. It returns whether one did so count.
    fn recover(&mut self, undo: bool) -> bool;
}

/// A run condition.
pub(super) trait Test: Runnable {
    fn holds(&mut self, world: &mut World, count: u64) -> bool;
}

/// One task's buffers, on cache lines of their own.
#[derive(Default)]
#[repr(align(128))]
struct Task<T>(Alone<T>);

pub(super) struct Bound<P: Param, B> {
    state: P::State,
    body: B,
    /// Never empty.
    tasks: Vec<Task<P::Task>>,
    /// How many of them the current run uses.
    used: usize,
    /// If a query of it asks about changes: where it is, and where it was before this run.
    cursors: Option<(Bookmark, Version)>,
    /// Whether it has begun and not ended.
    unfinished: bool,
}

impl<P: Param, B: Body<P>> Bound<P, B> {
    /// The body has been declared in `setup`.
    pub(super) fn new(setup: &mut Setup<'_>, mut body: B) -> Result<Self, ScheduleError> {
        let mut state: P::State = P::declare(setup)?;
        setup.check_queries()?;
        P::finish(&mut state, setup);
        body.finish(setup);
        let cursors: Option<(Bookmark, Version)> = setup.needs_cursor.then(|| {
            // What presents the world must see what a restore rewrites, so it isn't taken back.
            let clock = &mut setup.world.store.history.clock;
            (
                if setup.tally.presents { Bookmark::default() } else { clock.bookmark() },
                Version::default(),
            )
        });
        Ok(Bound { state, body, tasks: vec![Task::default()], used: 1, cursors, unfinished: false })
    }
}

impl<P: Param, B: Body<P>> Runnable for Bound<P, B> {
    #[inline(always)]
    fn begin(&mut self, world: &mut World, count: u64) {
        P::prepare(&mut self.state, world);
        let window: Window = match &mut self.cursors {
            Some((bookmark, before)) => {
                let now: Version = world.store.history.clock.tick();
                *before = bookmark.replace(now);
                Window { since: *before, now }
            }
            None => Window { since: Version::default(), now: world.store.now() },
        };
        P::begin(&mut self.state, world, Moment { window, count });
        self.unfinished = true;
        self.body.begin(world, Moment { window, count });
    }

    fn tables(&self, world: &World, list: &mut Vec<TableId>) -> bool {
        self.body.tables(world, list)
    }

    fn spread(&mut self, tasks: usize) {
        self.tasks.resize_with(self.tasks.len().max(tasks), Task::default);
        self.used = tasks;
    }

    unsafe fn run(&self, world: &World, task: usize, piece: Option<&Piece>) {
        // SAFETY: the same contract.
        unsafe { self.body.run(&self.state, self.tasks[task].0.get(), world, piece) }
    }

    fn end(&mut self, world: &mut World) {
        self.unfinished = false;
        for task in &mut self.tasks[..self.used] {
            P::gather(&mut self.state, task.0.get_mut(), world);
        }
    }

    fn run_alone(&mut self, world: &mut World, count: u64) {
        self.begin(world, count);
        let task: &mut P::Task = self.tasks[0].0.get_mut();
        // SAFETY: it has just begun, and has both itself and the world mutably.
        unsafe { self.body.run(&self.state, task, world, None) };
        self.unfinished = false;
        P::gather(&mut self.state, task, world);
    }

    fn sync(&mut self, world: &mut World, name: &str, skipped: &mut Vec<Skipped>) {
        P::sync(&mut self.state, world, name, skipped);
    }

    fn buffer(&mut self) -> Option<&mut CommandBuffer> {
        P::buffer(&mut self.state)
    }

    fn recover(&mut self, undo: bool) -> bool {
        self.tasks.fill_with(Task::default);
        let unfinished: bool = std::mem::take(&mut self.unfinished) || undo;
        if unfinished && let Some((bookmark, before)) = &mut self.cursors {
            bookmark.replace(*before);
        }
        P::recover(&mut self.state, unfinished);
        unfinished
    }
}

impl<P: Param, G: Send + 'static> Test for Bound<P, Question<G>>
where
    Question<G>: Body<P>,
{
    fn holds(&mut self, world: &mut World, count: u64) -> bool {
        self.run_alone(world, count);
        self.body.0.get_mut().1
    }
}
