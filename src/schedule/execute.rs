//! Runs the systems between two barriers: in order, or in waves of those that don't conflict.
//!
//! It needs `unsafe` because systems that run at once share the world. What makes that sound is the
//! plan: the units of a wave have no use in conflict, those of a fused unit conflict only over the
//! rows that they take turns on, and the tasks of a unit have no chunk in common.

use std::any::Any;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use super::Label;
use super::apart::Apart;
use super::fusion;
use super::mailbox::Mailbox;
use super::runnable::{Runnable, Test};
use super::stopwatch::Stopwatch;
use super::tray::Tray;
use super::upkeep::Upkeeps;
use crate::World;
use crate::query::condition::Name;
use crate::query::tasks::{Piece, Split};
use crate::table::TableId;

/// Calls `work`, and gives its panic the name of a system.
#[inline(always)]
pub(super) fn blame<R>(name: &str, work: impl FnOnce() -> R) -> R {
    #[cold]
    fn named(name: &str, payload: Box<dyn Any + Send>) -> ! {
        let text: Option<&str> = payload.downcast_ref::<String>().map(String::as_str);
        match text.or_else(|| payload.downcast_ref::<&str>().copied()) {
            Some(message) => panic!("the system `{name}` panicked: {message}"),
            None => panic!("the system `{name}` panicked"),
        }
    }
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|payload: Box<dyn Any + Send>| named(name, payload))
}

/// Enters a `tracing` span until the end of the block, if that feature is on.
macro_rules! span {
    ($kind:literal, $name:expr) => {
        #[cfg(feature = "tracing")]
        let _span: tracing::span::EnteredSpan = tracing::info_span!($kind, name = %$name).entered();
    };
}
pub(super) use span;

/// A system's conditions.
pub(super) struct Gates {
    /// Each with whether it is a state's.
    pub(super) tests: Vec<(Box<dyn Test>, bool)>,
    pub(super) mailbox: Arc<Mailbox>,
    pub(super) were_open: bool,
}

impl Gates {
    /// Whether all hold. If not, it sees to the events and removals that the system doesn't read.
    #[inline(always)]
    pub(super) fn are_open(&mut self, world: &mut World, count: u64) -> bool {
        self.tests.is_empty() || self.ask(world, count)
    }

    /// A guess that asks none. States seldom change.
    fn seem_open(&self) -> bool {
        self.tests.iter().all(|(_, is_state)| *is_state && self.were_open)
    }

    fn ask(&mut self, world: &mut World, count: u64) -> bool {
        self.were_open = false;
        for (test, is_state) in &mut self.tests {
            if !test.holds(world, count) {
                if *is_state {
                    self.mailbox.pass(world)
                } else {
                    self.mailbox.wait(world)
                }
                return false;
            }
        }
        self.were_open = true;
        true
    }

    /// With `undo`, all have just held, and see the same changes and events again.
    pub(super) fn recover(&mut self, undo: bool) {
        self.tests
            .iter_mut()
            .for_each(|(test, _): &mut (Box<dyn Test>, bool)| _ = test.recover(undo));
    }
}

/// A system that takes parameters.
pub(super) struct Node {
    pub(super) name: Label,
    pub(super) runnable: Box<dyn Runnable>,
    pub(super) gates: Gates,
    pub(super) has_rows: bool,
    /// What it fetches from its own rows.
    pub(super) columns: Box<[Name]>,
    /// The parameter that keeps it on one thread.
    pub(super) serial: Option<&'static str>,
    /// Whether it has begun and not ended.
    pub(super) is_running: bool,
}

impl Node {
    #[inline(always)]
    fn run_alone(&mut self, world: &mut World, count: u64) {
        let Node { name, runnable, gates, .. } = self;
        blame(name, || {
            if gates.are_open(world, count) {
                span!("system", name);
                runnable.run_alone(world, count);
            }
        });
    }
}

/// The system that keeps a unit out of an earlier wave.
pub(super) struct Wait {
    pub(super) node: usize,
    /// What they can't use at once. Otherwise it was said to come first.
    pub(super) over: Option<&'static str>,
}

/// One system, or several neighbours that are fused.
pub(super) struct Unit {
    pub(super) nodes: Range<usize>,
    /// Why it is not part of the unit before.
    pub(super) apart: Apart,
    pub(super) wait: Option<Wait>,
    /// What its systems fetch from their own rows.
    pub(super) columns: Vec<Name>,
    tables: Vec<TableId>,
    split: Split,
    takes_turns: bool,
    /// For how many more runs it takes its systems for too small to fuse, without a look at their tables.
    unfused_runs: u8,
}

impl Unit {
    pub(super) fn new(node: usize, apart: Apart) -> Unit {
        Unit {
            nodes: node..node + 1,
            apart,
            wait: None,
            columns: Vec::new(),
            tables: Vec::new(),
            split: Split::default(),
            takes_turns: false,
            unfused_runs: 0,
        }
    }

    /// Asks the conditions, begins the systems that are due, and cuts their rows into tasks.
    fn begin(&mut self, nodes: &mut [Node], world: &mut World, count: u64) {
        let nodes: &mut [Node] = &mut nodes[self.nodes.clone()];
        self.tables.clear();
        let mut parallel: bool = true;
        for Node { name, runnable, gates, serial, is_running, .. } in nodes.iter_mut() {
            blame(name, || {
                *is_running = gates.are_open(world, count);
                if *is_running {
                    runnable.begin(world, count);
                    parallel &= runnable.tables(world, &mut self.tables) && serial.is_none();
                }
            });
        }
        if nodes.len() > 1 {
            self.tables.sort_unstable_by_key(|table: &TableId| world.store.tables.stamp(*table));
            self.tables.dedup();
            self.takes_turns = fusion::takes_turns(world, &self.tables, &self.columns);
            self.unfused_runs = if self.takes_turns { 0 } else { 63 };
        }
        self.split.cut(world, self.tables.iter().copied(), parallel);
        let tasks: usize = self.split.tasks().max(1);
        running(nodes).for_each(|node: &mut Node| node.runnable.spread(tasks));
    }

    /// # Safety
    /// It has begun on this world, in which only the `begin` of other units of its wave has changed
    /// anything since. Nothing outside that wave uses the world, and this is called once.
    unsafe fn run(&self, nodes: &[Node], world: &World) {
        let nodes: &[Node] = &nodes[self.nodes.clone()];
        let run = |node: &Node, task: usize, piece: Option<&Piece>| {
            if node.is_running {
                // SAFETY: the caller's promise. Each task is run once and has chunks of its own, and
                // there is only one if a parameter is serial.
                blame(&node.name, || unsafe { node.runnable.run(world, task, piece) });
            }
        };
        let is_fused: bool = match nodes.iter().filter(|node: &&Node| node.is_running).count() {
            0 => return,
            due => due > 1 && self.takes_turns,
        };
        if !is_fused && self.split.tasks() <= 1 {
            span!("system", Names(nodes));
            return nodes.iter().for_each(|node: &Node| run(node, 0, None));
        }
        world.threads.run(self.split.tasks(), &|task: usize| {
            span!("system", Names(nodes));
            for piece in self.split.pieces(task) {
                if is_fused {
                    for part in fusion::turns(world, *piece, &self.columns) {
                        nodes.iter().for_each(|node: &Node| run(node, task, Some(&part)));
                    }
                } else {
                    nodes.iter().for_each(|node: &Node| run(node, task, Some(piece)));
                }
            }
        });
    }

    fn end(&self, nodes: &mut [Node], world: &mut World) {
        for node in running(&mut nodes[self.nodes.clone()]) {
            blame(&node.name, || node.runnable.end(world));
            node.is_running = false;
        }
    }

    /// A whole run, beside no other unit.
    #[inline(always)]
    fn run_alone(&mut self, nodes: &mut [Node], world: &mut World, count: u64, threads: usize) {
        let node: &mut Node = &mut nodes[self.nodes.start];
        if !node.has_rows || self.nodes.len() == 1 && threads == 1 {
            return node.run_alone(world, count);
        }
        self.run_split(nodes, world, count, threads);
    }

    #[inline(never)]
    fn run_split(&mut self, nodes: &mut [Node], world: &mut World, count: u64, threads: usize) {
        if threads == 1 && self.unfused_runs > 0 {
            self.unfused_runs -= 1;
            return nodes[self.nodes.clone()].iter_mut().for_each(|it| it.run_alone(world, count));
        }
        self.begin(nodes, world, count);
        // SAFETY: it has just begun, and this has the world mutably.
        unsafe { self.run(nodes, world) };
        self.end(nodes, world);
    }
}

fn running(nodes: &mut [Node]) -> impl Iterator<Item = &mut Node> {
    nodes.iter_mut().filter(|node: &&mut Node| node.is_running)
}

/// The names of the systems of a unit that are running.
#[cfg(feature = "tracing")]
struct Names<'a>(&'a [Node]);

#[cfg(feature = "tracing")]
impl std::fmt::Display for Names<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut all = self.0.iter().filter(|node: &&Node| node.is_running).enumerate();
        all.try_for_each(|(index, node): (usize, &Node)| {
            write!(f, "{}{}", if index == 0 { "" } else { " + " }, node.name)
        })
    }
}

/// Units that can run at once.
#[derive(Default)]
pub(super) struct Wave {
    pub(super) units: Vec<usize>,
    pub(super) indexes: Upkeeps,
    /// Whether its last run was long enough.
    is_worth_threads: bool,
}

/// The systems between two barriers: sync points, exclusive systems, or the ends of a phase.
#[derive(Default)]
pub(super) struct Segment {
    /// In the declared order.
    pub(super) units: Vec<Unit>,
    pub(super) waves: Vec<Wave>,
    /// That of each node which may return an error.
    pub(super) trays: Vec<(usize, Tray)>,
    /// Whether its last run was long enough.
    is_worth_threads: bool,
}

impl Segment {
    pub(super) fn run(
        &mut self,
        nodes: &mut [Node],
        world: &mut World,
        count: u64,
        threads: usize,
    ) {
        let has_choice: bool = threads > 1
            && (self.waves.len() < self.units.len()
                || self.waves.iter().any(|wave| wave.indexes.are_several()));
        let stopwatch = has_choice.then(Stopwatch::start);
        if has_choice && (self.is_worth_threads || world.store.config.parallel_rows == 1) {
            for wave in &mut self.waves {
                wave.run(&mut self.units, nodes, world, count, threads);
            }
        } else {
            for unit in &mut self.units {
                unit.run_alone(nodes, world, count, threads);
            }
        }
        if let Some(stopwatch) = stopwatch {
            self.is_worth_threads = stopwatch.is_worth_threads();
        }
        self.trays.iter().for_each(|(node, tray)| tray.deliver(&nodes[*node].name, world));
    }
}

impl Wave {
    fn run(
        &mut self,
        units: &mut [Unit],
        nodes: &mut [Node],
        world: &mut World,
        count: u64,
        threads: usize,
    ) {
        if self.indexes.are_several() {
            self.indexes.run(world, |node, update| {
                if nodes[node].gates.seem_open() {
                    blame(&nodes[node].name, update);
                }
            });
        }
        let stopwatch = Stopwatch::start();
        if self.units.len() > 1 && (self.is_worth_threads || world.store.config.parallel_rows == 1)
        {
            self.units.iter().for_each(|unit: &usize| units[*unit].begin(nodes, world, count));
            // SAFETY: all have just begun, this has the world mutably, and each is run once.
            world.threads.run(self.units.len(), &|index: usize| unsafe {
                units[self.units[index]].run(nodes, world)
            });
            self.units.iter().for_each(|unit: &usize| units[*unit].end(nodes, world));
        } else {
            self.units
                .iter()
                .for_each(|unit: &usize| units[*unit].run_alone(nodes, world, count, threads));
        }
        self.is_worth_threads = stopwatch.is_worth_threads();
    }
}
