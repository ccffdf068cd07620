//! A schedule, and one frame of it: phases, ticks, sync points and exclusive systems.

#![forbid(unsafe_code)]

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use harrow_kernels::__private::StandardFloats;

use super::execute::{Gates, Node, Segment, blame, span};
use super::identity::Identity;
use super::leftovers::Leftovers;
use super::pace::Pace;
use super::params::Awaited;
use super::roster::pass_sleepers;
use super::state::Stage;
use super::stopwatch::{Meter, metered};
use super::system::Exclusive;
use super::{Label, Phase, Producer, ScheduleError, SyncPoint, Time};
use crate::base::Map;
use crate::command::Skipped;
use crate::{Error, World};

pub(super) enum Step<H> {
    Systems(Segment),
    Exclusive { name: Label, gates: Gates, function: Exclusive<H>, meter: Option<Meter> },
    Sync(Playing),
    States(Stage),
}

/// A sync point.
#[derive(Default)]
pub(super) struct Playing {
    pub(super) name: Label,
    /// The systems whose buffers it plays, in order.
    pub(super) nodes: Vec<usize>,
    pub(super) producers: Awaited,
}

/// Systems in an order, for one world. The [`schedule`](super) module has an example.
///
/// The result of a frame is that of running them one at a time in that order, unless they talk through
/// interior mutability. `H` is the type of the
/// context that exclusive systems borrow; for one other than `()`, start from `ScheduleBuilder::default()`.
pub struct Schedule<H = ()> {
    pub(super) world: u64,
    pub(super) identity: Arc<Identity>,
    pub(super) nodes: Vec<Node>,
    pub(super) steps: Vec<(Phase, Step<H>)>,
    /// The steps that change the states, if it has any.
    pub(super) change: Range<usize>,
    pub(super) simulation: Range<usize>,
    pub(super) states: Vec<fn(&mut World, Stage)>,
    /// The length of a tick, and the most for one frame.
    pub(super) step: Option<(Duration, u32)>,
    pub(super) skipped: Vec<Skipped>,
    pub(super) leftovers: Leftovers,
    pub(super) meters: Vec<(Label, Meter)>,
    /// Why each system is where it is, for people.
    pub(super) reasons: Map<Label, String>,
    pub(super) pace: Pace,
    pub(super) before_frame: Vec<Tool<H>>,
    #[cfg(feature = "inspect")]
    pub(super) history: super::profile::history::History,
}

type Tool<H> = Box<dyn FnMut(&mut Schedule<H>, &mut World) + Send>;

impl Schedule {
    /// Runs one frame, in which `elapsed` has passed. It returns the commands that were skipped. Those
    /// that failed have also gone to the [error handler](World::set_error_handler).
    ///
    /// # Panics
    /// If it was built for another world, or a system panics. Then the message names the system. The
    /// frame ends there, though a later system that doesn't conflict with it may have run, and both the world and the schedule can be used again. That
    /// system, and any that was fused with it or ran beside it, keeps what it has written, loses what
    /// it had recorded, and sees the same changes and events in its next run.
    #[track_caller]
    pub fn run(&mut self, world: &mut World, elapsed: Duration) -> &[Skipped] {
        self.run_with(world, &mut (), elapsed)
    }
}

/// What a frame's steps are given.
struct Context<'a, H> {
    host: &'a mut H,
    floats: StandardFloats,
}

impl<H> Context<'_, H> {
    /// Reading the mode before each system would take as long as an empty system does.
    fn check_floats(&mut self, world: &mut World) {
        if self.floats.renew() {
            world.fail("", None, Box::new(Error::FloatModeChanged));
        }
    }
}

fn time(world: &mut World) -> &mut Time {
    world.resource_or_default()
}

impl<H> Schedule<H> {
    /// As [`run`](Schedule::run), and lends `context` to the exclusive systems. It need not be `Send`.
    ///
    /// ```
    /// # use harrow_ecs::{prelude::*, schedule::ScheduleBuilder};
    /// struct Engine {
    ///     drawn: usize,
    /// }
    ///
    /// let draw = |world: &mut World, engine: &mut Engine| engine.drawn += world.len();
    ///
    /// let (mut world, mut engine) = (World::new(), Engine { drawn: 0 });
    /// world.spawn("sprite");
    /// let mut schedule =
    ///     ScheduleBuilder::default().add(Phase::PRESENTATION, System::exclusive("draw", draw)).build(&mut world)?;
    /// schedule.run_with(&mut world, &mut engine, Default::default());
    /// assert_eq!(engine.drawn, 1);
    /// # Ok::<(), harrow_ecs::schedule::ScheduleError>(())
    /// ```
    ///
    /// # Panics
    /// As for [`run`](Schedule::run).
    #[track_caller]
    pub fn run_with(
        &mut self,
        world: &mut World,
        context: &mut H,
        elapsed: Duration,
    ) -> &[Skipped] {
        if !self.before_frame.is_empty() && self.world == world.id {
            self.call_tools(world);
        }
        self.guarded(world, |this: &mut Self, world: &mut World| {
            #[cfg(feature = "inspect")]
            let start = this.history.begin(&this.meters);
            let mut context = Context { host: context, floats: StandardFloats::enter() };
            this.leftovers.play_inherited(world, &mut this.skipped);
            this.frame(world, &mut context, elapsed);
            context.check_floats(world);
            #[cfg(feature = "inspect")]
            this.history.end(start.filter(|_| !this.pace.stood_still), &this.meters);
        })
    }

    /// Calls `tool` at the start of each `run`, when no system is running. It is for an editor or a debugger.
    pub fn before_frame(
        &mut self,
        tool: impl FnMut(&mut Schedule<H>, &mut World) + Send + 'static,
    ) {
        self.before_frame.push(Box::new(tool));
    }

    #[cold]
    fn call_tools(&mut self, world: &mut World) {
        let (mut tools, identity, id) =
            (std::mem::take(&mut self.before_frame), self.identity.clone(), world.id);
        let outer = identity.enter(world);
        // The frame would do this, and a snapshot that a tool takes must not depend on whether the frame before ticked.
        if self.step.is_none() && !self.pace.stood_still {
            self.states.iter().for_each(|advance| advance(world, Stage::Ticked));
        }
        let call = || tools.iter_mut().for_each(|tool| tool(self, world));
        let outcome = panic::catch_unwind(AssertUnwindSafe(call));
        identity.leave(world, outer.filter(|_| id == world.id));
        self.before_frame.splice(..0, tools);
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
    }

    /// Stops the ticks, or lets them go on. While it is paused, a frame runs every phase but the simulation, and its
    /// time is not made up for later.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let mut schedule = Schedule::builder().build(&mut world)?;
    /// schedule.set_paused(true);
    /// schedule.step();
    /// (0..5).for_each(|_| _ = schedule.run(&mut world, Default::default()));
    /// assert_eq!(world.resource::<Time>()?.tick(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_paused(&mut self, paused: bool) {
        self.pace.is_paused = paused;
    }

    /// Whether it is paused.
    pub fn is_paused(&self) -> bool {
        self.pace.is_paused
    }

    /// Gives the next frame one tick, if that is paused. Without a fixed step, each is as long as the last tick before
    /// the pause.
    pub fn step(&mut self) {
        self.pace.steps = true;
    }

    /// Plays the systems' commands that wait for a sync point of the next frame, as those from the
    /// presentation do. No snapshot or file can be made while any wait. It returns those that were skipped.
    ///
    /// # Panics
    /// As for [`run`](Schedule::run).
    #[track_caller]
    pub fn flush(&mut self, world: &mut World) -> &[Skipped] {
        self.guarded(world, |this: &mut Self, world: &mut World| {
            let _floats = StandardFloats::enter();
            this.leftovers.play_inherited(world, &mut this.skipped);
            for node in &this.leftovers.nodes {
                let Node { name, runnable, .. }: &mut Node = &mut this.nodes[*node];
                if let Some(buffer) = runnable.buffer() {
                    blame(name, || buffer.flush(world, name, &mut this.skipped));
                }
            }
        })
    }

    /// The name of each system in order, with the time that it has taken in all frames. There are none unless the
    /// schedule was built with [`timing`](super::ScheduleBuilder::timing), and in a browser all are zero.
    ///
    /// A time is the sum over all threads. It includes playing the system's commands, and updating a spatial
    /// index that the system was the first to need.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let builder = Schedule::builder().timing(true).add(Phase::SIMULATION, System::new("idle", || {}));
    /// let mut schedule = builder.build(&mut world)?;
    /// schedule.run(&mut world, Default::default());
    /// assert!(schedule.times().map(|(name, _time)| name).eq(["idle"]));
    /// # Ok::<(), harrow_ecs::schedule::ScheduleError>(())
    /// ```
    pub fn times(&self) -> impl Iterator<Item = (&str, Duration)> {
        self.meters.iter().filter_map(|(name, meter)| Some((&**name, meter.total()?)))
    }

    #[track_caller]
    fn guarded(
        &mut self,
        world: &mut World,
        work: impl FnOnce(&mut Self, &mut World),
    ) -> &[Skipped] {
        assert!(
            self.world == world.id,
            "this schedule was built for another world; build one for each"
        );
        self.skipped.clear();
        self.leftovers.begin(&mut self.nodes);
        let outer = self.identity.enter(world);
        let outcome: std::thread::Result<()> =
            panic::catch_unwind(AssertUnwindSafe(|| work(self, world)));
        self.identity.leave(world, outer.filter(|_| self.world == world.id));
        self.leftovers.end(&mut self.nodes);

        outcome.unwrap_or_else(|payload: Box<dyn Any + Send>| {
            for node in &mut self.nodes {
                node.is_running = false;
                node.gates.recover(node.runnable.recover(false));
            }
            for (_, step) in &mut self.steps {
                if let Step::Exclusive { gates, .. } = step {
                    gates.recover(false);
                }
            }
            match payload.downcast_ref::<String>().map(|text| (text, world.names_in(text))) {
                Some((text, names)) if !names.is_empty() => panic!("{text}{names}"),
                _ => panic::resume_unwind(payload),
            }
        });
        &self.skipped
    }

    /// A buffer for a background job, which `point` waits for when the schedule next comes to it. It is
    /// played after the systems' buffers, and after the producers that were started before it.
    ///
    /// # Errors
    /// If the schedule has no such sync point.
    pub fn producer(&mut self, point: SyncPoint) -> Result<Producer, ScheduleError> {
        let start = |(_, step): &mut (Phase, Step<H>)| match step {
            Step::Sync(playing) if playing.name == point.0 => Some(playing.producers.start()),
            _ => None,
        };
        let unknown =
            || ScheduleError::UnknownName { by: "a producer".to_owned(), name: point.0.to_owned() };
        self.steps.iter_mut().find_map(start).ok_or_else(unknown)
    }

    fn frame(&mut self, world: &mut World, context: &mut Context<'_, H>, elapsed: Duration) {
        let Range { start: first, end } = self.simulation;
        let now: &mut Time = time(world);
        (now.frame, now.delta) = (now.frame + 1, elapsed);
        now.step = self.step.map(|(step, _): (Duration, u32)| step);
        let frame: u64 = now.frame;
        let has_ticked = self.step.is_none() && !self.pace.stood_still;
        let (ticks, length): (u32, Duration) = match (self.pace.ticks(elapsed), self.step) {
            (Some((ticks, length)), _) => (ticks, now.step.unwrap_or(length)),
            (None, None) => (1, elapsed),
            (None, Some((step, most))) => {
                let owed: u128 = now.remainder.as_nanos() + elapsed.as_nanos();
                now.remainder = Duration::from_nanos_u128(owed % step.as_nanos());
                ((owed / step.as_nanos()).min(most.into()) as u32, step)
            }
        };
        let next_tick = now.tick + 1;
        let mut done = 0;
        if !self.change.is_empty() {
            self.run_steps(0..self.change.start, world, context, frame);
            self.change_states(world, context, next_tick, has_ticked);
            done = self.change.end;
        }
        self.run_steps(done..first, world, context, frame);
        for _ in 0..ticks {
            let now: &mut Time = time(world);
            (now.tick, now.delta) = (now.tick + 1, length);
            let tick: u64 = now.tick;
            self.run_steps(first..end, world, context, tick);
            if self.step.is_some() && !self.change.is_empty() {
                self.change_states(world, context, tick + 1, true);
            }
        }
        time(world).delta = elapsed;
        self.run_steps(end..self.steps.len(), world, context, frame);
    }

    /// Runs the exit and enter systems. Their random numbers go by the next tick, not by the frame.
    fn change_states(
        &mut self,
        world: &mut World,
        context: &mut Context<'_, H>,
        next_tick: u64,
        has_ticked: bool,
    ) {
        pass_sleepers(world);
        if has_ticked {
            self.states.iter().for_each(|advance| advance(world, Stage::Ticked));
        }
        self.run_steps(self.change.clone(), world, context, next_tick);
    }

    /// `count` is the tick or the frame.
    fn run_steps(
        &mut self,
        steps: Range<usize>,
        world: &mut World,
        context: &mut Context<'_, H>,
        count: u64,
    ) {
        for (_, step) in &mut self.steps[steps] {
            match step {
                Step::Systems(segment) => {
                    segment.run(&mut self.nodes, world, count, world.threads())
                }
                Step::Exclusive { name, gates, function, meter } => blame(name, || {
                    if gates.are_open(world, count) {
                        span!("system", name);
                        self.leftovers.end(&mut self.nodes);
                        context.check_floats(world);
                        let mut error = None;
                        metered(meter.as_ref(), || error = function(world, context.host));
                        context.floats.renew();
                        // Every system's plans and pointers are for the one world.
                        assert!(
                            self.world == world.id,
                            "it replaced the world, which a schedule can't follow"
                        );
                        self.leftovers.begin(&mut self.nodes);
                        // It may have restored or loaded the time of another schedule.
                        self.identity.show(world);
                        error.into_iter().for_each(|error| world.fail(name, None, error));
                    }
                }),
                Step::Sync(Playing { name, nodes, producers }) => {
                    span!("sync point", name);
                    for node in nodes {
                        let Node { name, runnable, .. }: &mut Node = &mut self.nodes[*node];
                        blame(name, || runnable.sync(world, name, &mut self.skipped));
                    }
                    producers.play(world, name, &mut self.skipped);
                }
                Step::States(stage) => self
                    .states
                    .iter()
                    .for_each(|advance: &fn(&mut World, Stage)| advance(world, *stage)),
            }
        }
    }
}

impl<H> Drop for Schedule<H> {
    fn drop(&mut self) {
        self.leftovers.leave(&mut self.nodes);
    }
}

impl<H> fmt::Debug for Schedule<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.explain())
    }
}
