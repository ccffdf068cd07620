//! A system as the user describes it, before it meets a world.

#![forbid(unsafe_code)]

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use super::access::Setup;
use super::bodies::{Body, ByChunk, ByEntity, Pass, Plain, Question, kernel_pass};
use super::function::{Call, CallMut, Takes};
use super::mailbox::StateTest;
use super::naming::{Other, Refers, name_of};
use super::outcome::Outcome;
use super::params::{Alone, Param, Res};
use super::runnable::{Bound, Runnable, Test};
use super::{Label, ScheduleError, State, SyncPoint};
use crate::command::failure::AnyError;
use crate::query::{Filter, Item, QueryChunk, Terms};
use crate::{Kernel, World};

/// Makes something once there is a world to declare it in.
pub(super) type Declare<T> =
    Box<dyn FnOnce(&mut Setup<'_>) -> Result<Box<T>, ScheduleError> + Send>;
pub(super) type Exclusive<H> = Box<dyn FnMut(&mut World, &mut H) -> Option<AnyError> + Send>;

pub(super) enum Work<H> {
    Function(Declare<dyn Runnable>),
    /// It goes by entity, by chunk or by kernel.
    Rows(Declare<dyn Runnable>),
    Exclusive(Exclusive<H>),
    Group(Vec<System<H>>),
    /// The systems are those that were added to it by its name.
    Set,
}

/// A test of a state, which a group hands down to each of its systems.
#[derive(Clone)]
pub(super) struct StateGate {
    pub(super) state: (TypeId, &'static str),
    pub(super) test: Arc<dyn Fn() -> Declare<dyn Test> + Send + Sync>,
    /// The same, if events pass a system by while it is false.
    pub(super) is_awake: Option<StateTest>,
}

/// What the order goes by.
#[derive(Default)]
pub(super) struct Head {
    /// Once it is in a builder, that is with its plugin's.
    pub(super) name: Option<Label>,
    pub(super) function: Option<TypeId>,
    pub(super) plugin: Option<&'static str>,
    pub(super) added_at: Option<&'static Location<'static>>,
    /// Whether it was added in one call with the part before it.
    pub(super) continues: bool,
    pub(super) before: Vec<Other>,
    pub(super) after: Vec<Other>,
}

/// One piece of a frame's work, or a group of them, with its order and conditions. A function
/// [becomes one](super::IntoSystem) by itself. `H` is the type of the context that exclusive systems borrow.
///
/// Its name orders it, appears in errors and plans, and picks its random stream. So its random
/// numbers stay the same between builds, and when other systems come or go.
#[must_use = "a system does nothing until it is added to a schedule"]
pub struct System<H = ()> {
    pub(super) head: Head,
    pub(super) work: Work<H>,
    pub(super) states: Vec<StateGate>,
    pub(super) conditions: Vec<Declare<dyn Test>>,
    pub(super) sync_point: Option<SyncPoint>,
}

pub(super) fn condition<P: Param, G>(function: G) -> Declare<dyn Test>
where
    G: for<'a> CallMut<P::Item<'a>, Output = bool> + Send + 'static,
{
    Box::new(|setup| {
        Ok(Box::new(Bound::<P, _>::new(setup, Question(Alone::new((function, false))))?))
    })
}

fn bind<P: Param, B: Body<P>>(
    setup: &mut Setup<'_>,
    body: B,
) -> Result<Box<dyn Runnable>, ScheduleError> {
    Ok(Box::new(Bound::<P, B>::new(setup, body)?))
}

impl<H> System<H> {
    pub(super) fn of(name: Option<Label>, work: Work<H>) -> Self {
        let head = Head { name, ..Head::default() };
        System { head, work, states: Vec::new(), conditions: Vec::new(), sync_point: None }
    }

    /// One that other systems can refer to by the function `G`.
    fn calling<G: 'static>(name: Label, work: Work<H>) -> Self {
        let mut system = System::of(Some(name), work);
        system.head.function = Some(TypeId::of::<G>());
        system
    }

    /// Gives it the name of that function too.
    pub(super) fn with_name_of<G: 'static>(mut self) -> Self {
        (self.head.name, self.head.function) =
            (name_of::<G>().map(Label::from), Some(TypeId::of::<G>()));
        self
    }

    /// A plain function of any [parameters](Param). It owns its loops, so it is never fused. This is
    /// `function.named(name)`.
    pub fn new<P: Param, G>(name: impl Into<Label>, function: G) -> Self
    where
        G: Takes<P, Gives: Outcome>
            + for<'a> CallMut<P::Item<'a>, Output = G::Gives>
            + Send
            + 'static,
    {
        let declare = |setup: &mut Setup<'_>| {
            bind::<(P, <G::Gives as Outcome>::Errors), _>(
                setup,
                Plain::<G, G::Gives>::new(function),
            )
        };
        System::calling::<G>(name.into(), Work::Function(Box::new(declare)))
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
        System::of(Some(name.into()), Work::Rows(Box::new(declare)))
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
        System::of(Some(name.into()), Work::Rows(Box::new(declare)))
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
        System::calling::<G>(name.into(), Work::Rows(Box::new(declare)))
    }

    /// A function that has the whole world and the context to itself, on the thread that runs the
    /// schedule. [`Schedule::run_with`](super::Schedule::run_with) has an example.
    pub fn exclusive(
        name: impl Into<Label>,
        mut function: impl FnMut(&mut World, &mut H) + Send + 'static,
    ) -> Self {
        let id = Any::type_id(&function);
        let call = move |world: &mut World, host: &mut H| {
            function(world, host);
            None
        };
        let mut system = System::of(Some(name.into()), Work::Exclusive(Box::new(call)));
        system.head.function = Some(id);
        system
    }

    /// Runs it before a set, a sync point or another system. Give that system's function or its name. Within a
    /// plugin, a name is first looked for among that plugin's systems.
    pub fn before<M>(mut self, other: impl Refers<M>) -> Self {
        self.head.before.push(other.other());
        self
    }

    /// Runs it after one of those.
    pub fn after<M>(mut self, other: impl Refers<M>) -> Self {
        self.head.after.push(other.other());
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
    ///
    /// The conditions of a tuple or a set are asked once, before its first system, and hold for all.
    pub fn run_if<P: Param, G>(mut self, condition: G) -> Self
    where
        G: Takes<P> + for<'a> CallMut<P::Item<'a>, Output = bool> + Send + 'static,
    {
        self.conditions.push(self::condition::<P, G>(condition));
        self
    }

    /// Runs it only while the [`State`] has this value. It never gets the events that are sent, or the
    /// removals that are made, while the state has another.
    pub fn in_state<S: Clone + PartialEq + Send + Sync + 'static>(self, value: S) -> Self {
        self.when_state(true, move |state: &State<S>| *state.get() == value)
    }

    /// If it `sleeps`, events pass it by in any schedule while the test is false.
    pub(super) fn when_state<S: Send + Sync + 'static>(
        mut self,
        sleeps: bool,
        test: impl Fn(&State<S>) -> bool + Clone + Send + Sync + 'static,
    ) -> Self {
        let own = test.clone();
        let is_awake: StateTest = Arc::new(move |world| world.resource().is_ok_and(&own));
        let declare = move || {
            let test = test.clone();
            condition::<(Res<'static, State<S>>,), _>(move |state: Res<'_, State<S>>| test(&state))
        };
        let state = (TypeId::of::<S>(), type_name::<S>());
        self.states.push(StateGate {
            state,
            test: Arc::new(declare),
            is_awake: sleeps.then_some(is_awake),
        });
        self
    }
}

impl<H> fmt::Debug for System<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("System").field(&self.head.name.as_deref().unwrap_or_default()).finish()
    }
}
