//! The names of a frame's parts.

#![forbid(unsafe_code)]

/// The name of a system or a sync point.
pub(super) type Label = std::borrow::Cow<'static, str>;

/// A part of a frame, whose systems run before those of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Phase(pub(super) &'static str);

impl Phase {
    /// First, once for each frame.
    pub const INITIALIZATION: Phase = Phase("Initialization");
    /// Once for each tick.
    pub const SIMULATION: Phase = Phase("Simulation");
    /// Last, once for each frame.
    pub const PRESENTATION: Phase = Phase("Presentation");
    /// Where the exit systems of states go.
    pub(super) const EXIT: Phase = Phase("OnExit");
    /// Where their enter systems go.
    pub(super) const ENTER: Phase = Phase("OnEnter");

    /// A phase of your own, for [`add_phase`](super::ScheduleBuilder::add_phase).
    pub const fn new(name: &'static str) -> Phase {
        Phase(name)
    }
}

/// A place in a frame at which command buffers are played. No system runs across one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SyncPoint(pub(super) &'static str);

impl SyncPoint {
    /// The start of a frame.
    pub const BEGIN_INITIALIZATION: SyncPoint = SyncPoint("BeginInitialization");
    /// The end of [`Phase::INITIALIZATION`].
    pub const END_INITIALIZATION: SyncPoint = SyncPoint("EndInitialization");
    /// The start of each tick.
    pub const BEGIN_SIMULATION: SyncPoint = SyncPoint("BeginSimulation");
    /// The end of each tick.
    pub const END_SIMULATION: SyncPoint = SyncPoint("EndSimulation");
    /// The start of [`Phase::PRESENTATION`].
    pub const BEGIN_PRESENTATION: SyncPoint = SyncPoint("BeginPresentation");

    /// A sync point of your own, for [`add_sync_point`](super::ScheduleBuilder::add_sync_point).
    pub const fn new(name: &'static str) -> SyncPoint {
        SyncPoint(name)
    }
}

/// So that a system can be ordered before or after one.
impl From<SyncPoint> for Label {
    fn from(point: SyncPoint) -> Label {
        Label::Borrowed(point.0)
    }
}

/// A group of systems that has one place in a frame, and one set of conditions. Add the set to a phase, or to
/// another set, and then add systems to it, from any plugin and in any order.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// const INPUT: SystemSet = SystemSet::new("input");
/// const PHYSICS: SystemSet = SystemSet::new("physics");
/// # fn fall() {}
/// # fn bounce() {}
/// # fn steer() {}
/// # fn is_running() -> bool { true }
///
/// let builder = Schedule::builder()
///     .add(Phase::SIMULATION, (INPUT, PHYSICS.run_if(is_running)))
///     .add(PHYSICS, (fall, bounce))
///     .add(INPUT, steer); // it runs first
/// # builder.build(&mut World::new()).unwrap();
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SystemSet(pub(super) &'static str);

impl SystemSet {
    /// The set of that name.
    pub const fn new(name: &'static str) -> SystemSet {
        SystemSet(name)
    }
}

/// So that a system can be ordered before or after one.
impl From<SystemSet> for Label {
    fn from(set: SystemSet) -> Label {
        Label::Borrowed(set.0)
    }
}

/// Where a system is added.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Phase(Phase),
    Set(SystemSet),
}

/// A phase or a set.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "systems can't be added to `{Self}`",
    note = "give a `Phase` or a `SystemSet` first, and then the systems"
)]
pub trait Houses: Copy {
    fn home(self) -> Home;
}

impl Houses for Phase {
    fn home(self) -> Home {
        Home::Phase(self)
    }
}

impl Houses for SystemSet {
    fn home(self) -> Home {
        Home::Set(self)
    }
}
