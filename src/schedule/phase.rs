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
