//! A system as the user describes it, before it meets a world.

#![forbid(unsafe_code)]

use std::any::{TypeId, type_name};
use std::fmt;

use super::access::Setup;
use super::bodies::{Body, ByChunk, ByEntity, Pass, Plain, kernel_pass};
use super::function::{Call, CallMut, Takes};
use super::mailbox::StateTest;
use super::params::{Alone, Param, Res};
use super::runnable::{Bound, Runnable, Test};
use super::{Label, ScheduleError, State, SyncPoint};
use crate::query::{Filter, Item, QueryChunk, Terms};
use crate::{Kernel, World};

/// Makes something once there is a world to declare it in.
pub(super) type Declare<T> =
    Box<dyn FnOnce(&mut Setup<'_>) -> Result<Box<T>, ScheduleError> + Send>;
pub(super) type Exclusive<H> = Box<dyn FnMut(&mut World, &mut H) + Send>;

pub(super) enum Work<H> {
    Function(Declare<dyn Runnable>),
    /// It goes by entity, by chunk or by kernel.
    Rows(Declare<dyn Runnable>),
    Exclusive(Exclusive<H>),
}

pub(super) struct Gate {
    pub(super) test: Declare<dyn Test>,
    /// The type of state that it tests, if it does.
    pub(super) state: Option<(TypeId, &'static str)>,
}

/// One piece of a frame's work, for [`ScheduleBuilder::add`](super::ScheduleBuilder::add). `H` is the
/// type of the context that exclusive systems borrow.
///
/// Its name orders it, appears in errors and plans, and picks its random stream. So its random
/// numbers stay the same between builds, and when other systems come or go.
#[must_use = "a system does nothing until it is added to a schedule"]
pub struct System<H = ()> {
    pub(super) name: Label,
    pub(super) work: Work<H>,
    pub(super) before: Vec<Label>,
    pub(super) after: Vec<Label>,
    pub(super) gates: Vec<Gate>,
    /// Those of `in_state`, which are among the gates too.
    pub(super) states: Vec<StateTest>,
    pub(super) sync_point: Option<SyncPoint>,
}

fn bind<P: Param, B: Body<P>>(
    setup: &mut Setup<'_>,
    body: B,
) -> Result<Box<dyn Runnable>, ScheduleError> {
    Ok(Box::new(Bound::<P, B>::new(setup, body)?))
}

impl<H> System<H> {
    fn of(name: Label, work: Work<H>) -> Self {
        System {
            name,
            work,
            before: Vec::new(),
            after: Vec::new(),
            gates: Vec::new(),
            states: Vec::new(),
            sync_point: None,
        }
    }

    /// A plain function of any [parameters](Param). It owns its loops, so it is never fused. The
    /// [`schedule`](super) module has an example.
    pub fn new<P: Param, G>(name: impl Into<Label>, function: G) -> Self
    where
        G: Takes<P> + for<'a> CallMut<P::Item<'a>, Output = ()> + Send + 'static,
    {
        let declare =
            |setup: &mut Setup<'_>| bind::<P, _>(setup, Plain(Alone::new((function, ()))));
        System::of(name.into(), Work::Function(Box::new(declare)))
    }

    /// Calls `function` for each entity of the query `Q`, `F`, with the [parameters](Param) `P`.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let lottery: System = System::for_each::<(Entity, &mut u32), Without<bool>, (Stream, Commands)>(
    ///     "lottery",
    ///     |(entity, mut wins), (random, mut commands)| {
    ///         if random.of(entity).uniform(0) < 0.01 {
    ///             *wins += 1;
    ///             commands.insert(entity, true);
    ///         }
    ///     },
    /// );
    /// ```
    pub fn for_each<Q: Terms + 'static, F: Filter, P: Param>(
        name: impl Into<Label>,
        function: impl Fn(Item<'_, Q>, P::Item<'_>) + Send + Sync + 'static,
    ) -> Self {
        let declare = |setup: &mut Setup<'_>| {
            let body: Pass<ByEntity<Q>, Q::Key, _> = Pass::new::<Q, F>(setup, function)?;
            bind::<P, _>(setup, body)
        };
        System::of(name.into(), Work::Rows(Box::new(declare)))
    }

    /// Calls `function` for each run of matching rows that [`chunks`](crate::Query::chunks) gives for the
    /// query `Q`, `F`, with the [parameters](Param) `P`.
    ///
    /// Ask a chunk's `enabled` and `changed` only about components that the query names: another
    /// system may be writing the rest.
    pub fn for_each_chunk<Q: Terms + 'static, F: Filter, P: Param>(
        name: impl Into<Label>,
        function: impl Fn(QueryChunk<'_, Q>, P::Item<'_>) + Send + Sync + 'static,
    ) -> Self {
        let declare = |setup: &mut Setup<'_>| {
            let body: Pass<ByChunk<Q>, Q::Key, _> = Pass::new::<Q, F>(setup, function)?;
            bind::<P, _>(setup, body)
        };
        System::of(name.into(), Work::Rows(Box::new(declare)))
    }

    /// Runs the kernel that `make` gives. That is a `#[kernel]` function whose own parameters are all
    /// [`Param`]s, or any function from those to a kernel. It is called once for each stretch of rows,
    /// however those are cut and even if there are none, so it should do nothing else.
    ///
    /// ```
    /// # use harrow_ecs::{kernels::Sum, prelude::*};
    /// # use harrow_ecs::Kernel;
    /// #[kernel]
    /// fn scale(value: &mut f32, #[uniform] factor: f32, #[reduce] total: &mut Sum<f32>) {
    ///     *value *= factor;
    ///     total.add(*value);
    /// }
    ///
    /// // A closure will do, unless the kernel borrows from a parameter, as this one does.
    /// fn decay(time: Res<Time>, total: ResMut<Sum<f32>>) -> impl Kernel {
    ///     scale(1.0 - time.delta_secs(), total.into_inner())
    /// }
    /// let system: System = System::kernel("decay", decay);
    /// ```
    pub fn kernel<P: Param, G>(name: impl Into<Label>, make: G) -> Self
    where
        G: Takes<P> + for<'a> Call<P::Item<'a>, Output: Kernel> + Send + Sync + 'static,
    {
        let declare = |setup: &mut Setup<'_>| {
            let body = kernel_pass::<P, G>(setup, make)?;
            bind::<P, _>(setup, body)
        };
        System::of(name.into(), Work::Rows(Box::new(declare)))
    }

    /// A function that has the whole world and the context to itself, on the thread that runs the
    /// schedule. [`Schedule::run_with`](super::Schedule::run_with) has an example.
    pub fn exclusive(
        name: impl Into<Label>,
        function: impl FnMut(&mut World, &mut H) + Send + 'static,
    ) -> Self {
        System::of(name.into(), Work::Exclusive(Box::new(function)))
    }

    /// Runs it before the system or sync point of that name.
    pub fn before(mut self, name: impl Into<Label>) -> Self {
        self.before.push(name.into());
        self
    }

    /// Runs it after the system or sync point of that name.
    pub fn after(mut self, name: impl Into<Label>) -> Self {
        self.after.push(name.into());
        self
    }

    /// Plays its commands when the schedule next comes to `point`. By default that is the first sync
    /// point after it. An exclusive system has no commands.
    pub fn play_at(self, point: SyncPoint) -> Self {
        System { sync_point: Some(point), ..self }
    }

    /// Runs it only when `condition`, a function of [parameters](Param) that only read, is true.
    /// Conditions are asked in order, until one is false. Changes, events and removals wait for its next
    /// run. Once over 1,048,576 events or removals of one type wait, all but the newest 524,288 are
    /// dropped, and the [error handler](World::set_error_handler) is told.
    pub fn run_if<P: Param, G>(self, condition: G) -> Self
    where
        G: Takes<P> + for<'a> CallMut<P::Item<'a>, Output = bool> + Send + 'static,
    {
        self.gated::<P, G>(condition, None)
    }

    /// Runs it only while the [`State`] has this value. It never gets the events that are sent, or the
    /// removals that are made, while the state has another.
    pub fn in_state<S: Clone + PartialEq + Send + Sync + 'static>(mut self, value: S) -> Self {
        let wanted = value.clone();
        self.states.push(Box::new(move |world| {
            world.resource::<State<S>>().is_ok_and(|state| *state.get() == wanted)
        }));
        self.when_state(move |state: &State<S>| *state.get() == value)
    }

    pub(super) fn when_state<S: Send + Sync + 'static>(
        self,
        test: impl Fn(&State<S>) -> bool + Send + 'static,
    ) -> Self {
        let state: (TypeId, &'static str) = (TypeId::of::<S>(), type_name::<S>());
        self.gated::<(Res<'static, State<S>>,), _>(
            move |state: Res<'_, State<S>>| test(&state),
            Some(state),
        )
    }

    fn gated<P: Param, G>(mut self, condition: G, state: Option<(TypeId, &'static str)>) -> Self
    where
        G: for<'a> CallMut<P::Item<'a>, Output = bool> + Send + 'static,
    {
        let declare = |setup: &mut Setup<'_>| -> Result<Box<dyn Test>, ScheduleError> {
            Ok(Box::new(Bound::<P, _>::new(setup, Plain(Alone::new((condition, false))))?))
        };
        // States come first, so that no other condition hides one that is off.
        let place: usize = if state.is_some() { 0 } else { self.gates.len() };
        self.gates.insert(place, Gate { test: Box::new(declare), state });
        self
    }
}

impl<H> fmt::Debug for System<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("System").field(&self.name).finish()
    }
}
