//! Collects systems, phases and sync points, and makes a schedule of them.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::fmt;
use std::panic::Location;
use std::time::Duration;

use super::frame::Schedule;
use super::groups::{Part, lay_out};
use super::identity::Signature;
use super::order::{Order, order};
use super::phase::{Home, Houses};
use super::plan::Planner;
use super::preparations::Plugins;
use super::state::{self, Stage};
use super::{IntoSystem, Phase, ScheduleError, State, SyncPoint, System, Time};
use crate::World;

/// Parts that all come before those of the next.
type Section<H> = (Phase, Vec<Part<H>>);

struct StateType {
    type_id: TypeId,
    advance: fn(&mut World, Stage),
}

/// The parts of a [`Schedule`], in the order in which they are added.
#[must_use]
pub struct ScheduleBuilder<H = ()> {
    pub(super) parts: Vec<(Home, Part<H>)>,
    pub(super) plugins: Plugins,
    /// Each with the phase that it follows.
    phases: Vec<(Phase, Phase)>,
    states: Vec<StateType>,
    step: Option<(Duration, u32)>,
    fusion: bool,
    timing: bool,
}

impl Schedule {
    /// A builder with the three phases and their five sync points.
    pub fn builder() -> ScheduleBuilder {
        ScheduleBuilder::default()
    }
}

impl<H> Default for ScheduleBuilder<H> {
    fn default() -> Self {
        ScheduleBuilder {
            parts: Vec::new(),
            plugins: Plugins::default(),
            phases: Vec::new(),
            states: Vec::new(),
            step: None,
            fusion: true,
            timing: false,
        }
    }
}

impl<H> ScheduleBuilder<H> {
    /// Adds a system, or a [tuple of them](IntoSystem), to the end of a phase or of a [set](super::SystemSet). One that
    /// must come before an earlier one, by `before` or `after`, is brought forward to just before that. It brings along
    /// what comes before it in its tuple or its set, and a set the sets before it, unless they were told otherwise.
    #[track_caller]
    pub fn add<M>(mut self, to: impl Houses, system: impl IntoSystem<H, M>) -> Self {
        let mut system = system.into_system();
        system.adopt(self.plugins.current(), Location::caller());
        self.parts.push((to.home(), Part::System(system)));
        self
    }

    /// Adds the systems of a list, in order.
    #[track_caller]
    pub fn add_all(
        mut self,
        to: impl Houses,
        systems: impl IntoIterator<Item = System<H>>,
    ) -> Self {
        for system in systems {
            self = self.add(to, system);
        }
        self
    }

    /// Adds a sync point to the end of a phase, so between the systems before and after this call.
    pub fn add_sync_point(mut self, phase: Phase, point: SyncPoint) -> Self {
        self.parts.push((Home::Phase(phase), Part::Sync(point.into())));
        self
    }

    /// Adds a phase that runs once for each frame, straight after another. It has no sync point until
    /// you add one.
    pub fn add_phase(mut self, phase: Phase, after: Phase) -> Self {
        self.phases.push((phase, after));
        self
    }

    /// Adds a type of [`State`], with its first value. That counts as a [resource](Self::add_resource)
    /// does, so a world that has that state keeps its own.
    pub fn add_state<S: Clone + PartialEq + Send + Sync + 'static>(mut self, first: S) -> Self {
        self.plugins.offer(State::new(first));
        self.states.retain(|state: &StateType| state.type_id != TypeId::of::<S>());
        self.states.push(StateType { type_id: TypeId::of::<S>(), advance: state::advance::<S> });
        self
    }

    /// Adds a system that runs when the [`State`] takes this value.
    #[track_caller]
    pub fn on_enter<S: Clone + PartialEq + Send + Sync + 'static, M>(
        self,
        value: S,
        system: impl IntoSystem<H, M>,
    ) -> Self {
        self.add(
            Phase::ENTER,
            system
                .into_system()
                .when_state(false, move |state: &State<S>| state.entering() == Some(&value)),
        )
    }

    /// Adds a system that runs when the [`State`] is about to leave this value.
    #[track_caller]
    pub fn on_exit<S: Clone + PartialEq + Send + Sync + 'static, M>(
        self,
        value: S,
        system: impl IntoSystem<H, M>,
    ) -> Self {
        self.add(
            Phase::EXIT,
            system
                .into_system()
                .when_state(false, move |state: &State<S>| state.exiting() == Some(&value)),
        )
    }

    /// Makes each tick this long, so that a frame runs the simulation as often as its time allows, up
    /// to `most` times. Whole steps beyond those are dropped, so that a slow frame doesn't cause slower
    /// ones. By default each frame is one tick of its own length.
    ///
    /// With a fixed step, a [`State`] that a tick sets changes straight after that tick.
    pub fn fixed_step(self, step: Duration, most: u32) -> Self {
        ScheduleBuilder { step: Some((step, most)), ..self }
    }

    /// Whether neighbouring systems that share a column take turns on their rows, while those are in the
    /// cache. It changes no result. The default is true.
    pub fn fusion(self, fusion: bool) -> Self {
        ScheduleBuilder { fusion, ..self }
    }

    /// Whether the schedule keeps the [`times`](Schedule::times) of its systems. The default is false.
    pub fn timing(self, timing: bool) -> Self {
        ScheduleBuilder { timing, ..self }
    }

    /// Makes the schedule, for `world` alone, and gives that a [`Time`], its states and its resources. A schedule that is
    /// built again, mid-game or for a loaded world, goes on with the time, the unread events and the
    /// waiting commands of the old.
    ///
    /// # Errors
    /// If a system's parameters conflict, the orderings form a cycle, or a name is missing, unknown or used
    /// twice, or a [setup](Self::add_setup) fails.
    pub fn build(mut self, world: &mut World) -> Result<Schedule<H>, ScheduleError> {
        if self.step.is_some_and(|(step, most): (Duration, u32)| step.is_zero() || most == 0) {
            return Err(ScheduleError::EmptyStep);
        }
        self.plugins.check()?;
        let parts = lay_out(std::mem::take(&mut self.parts))?;
        self.check_states(&parts)?;
        let signature = self.signature(&parts);
        let sections = self.sections(parts)?;
        let mut entries = Vec::new();
        for (section, (_, parts)) in sections.iter().enumerate() {
            entries.extend(parts.iter().map(|part| part.entry(section)));
        }
        let Order { sequence, earlier, mut reasons } = order(&entries)?;

        let all = sections.into_iter().flat_map(|(phase, parts): Section<H>| {
            parts.into_iter().map(move |part: Part<H>| Some((phase, part)))
        });
        let mut parts: Vec<Option<(Phase, Part<H>)>> = all.collect();
        let mut planner: Planner<H> = Planner::new(world, signature, self.fusion, self.timing);
        for index in sequence {
            let (phase, part): (Phase, Part<H>) =
                parts[index].take().expect("each is in the order once");
            planner.add(
                world,
                phase,
                part,
                index,
                (&earlier[index], std::mem::take(&mut reasons[index])),
            )?;
        }
        planner.find_sync_points()?;
        let advances: Vec<fn(&mut World, Stage)> =
            self.states.iter().map(|state: &StateType| state.advance).collect();
        if world.resource::<Time>().is_err() {
            world.insert_resource(Time::default());
        }
        self.plugins.prepare(world)?;
        Ok(planner.finish(world, advances, self.step))
    }

    fn signature(&self, parts: &[(Phase, Part<H>)]) -> Signature {
        let systems = parts.iter().filter(|(_, part)| matches!(part, Part::System(_)));
        let mut systems = Vec::from_iter(systems.map(|(_, part)| part.name().to_owned()));
        systems.sort_unstable();
        Signature { step: self.step.map(|(step, _)| step), systems }
    }

    fn check_states(&self, parts: &[(Phase, Part<H>)]) -> Result<(), ScheduleError> {
        for (_, part) in parts {
            let (Part::System(system) | Part::Open(system)) = part else { continue };
            for (type_id, state) in system.states.iter().map(|gate| gate.state) {
                if !self.states.iter().any(|known: &StateType| known.type_id == type_id) {
                    return Err(ScheduleError::MissingState {
                        system: part.name().to_owned(),
                        state,
                    });
                }
            }
        }
        Ok(())
    }

    /// Every phase that the user can name, in order.
    fn phase_order(&self) -> Result<Vec<Phase>, ScheduleError> {
        let mut phases: Vec<Phase> =
            vec![Phase::INITIALIZATION, Phase::SIMULATION, Phase::PRESENTATION];
        for &(phase, after) in &self.phases {
            if phases.contains(&phase) || [Phase::EXIT, Phase::ENTER].contains(&phase) {
                return Err(ScheduleError::DuplicateName(phase.0.to_owned()));
            }
            let unknown =
                || ScheduleError::UnknownName { by: phase.0.to_owned(), name: after.0.to_owned() };
            let place: usize =
                phases.iter().position(|known: &Phase| *known == after).ok_or_else(unknown)?;
            phases.insert(place + 1, phase);
        }
        Ok(phases)
    }

    /// The user's parts of each phase, with the fixed ones around them, each of those alone.
    fn sections(&self, mut parts: Vec<(Phase, Part<H>)>) -> Result<Vec<Section<H>>, ScheduleError> {
        let (phases, has_states): (Vec<Phase>, bool) =
            (self.phase_order()?, !self.states.is_empty());
        let mut take = |phase: Phase| -> Section<H> {
            let own = parts.extract_if(.., |(other, _): &mut (Phase, Part<H>)| *other == phase);
            (phase, own.map(|(_, part): (Phase, Part<H>)| part).collect())
        };
        let sync = |phase: Phase, point: SyncPoint| (phase, vec![Part::Sync(point.into())]);
        let states = |phase: Phase, name: &'static str, stage: Stage| {
            (phase, vec![Part::States(name.into(), stage)])
        };
        let mut sections: Vec<Section<H>> = Vec::new();
        for phase in phases {
            let (begin, end): (Option<SyncPoint>, Option<SyncPoint>) = match phase {
                Phase::INITIALIZATION => {
                    (Some(SyncPoint::BEGIN_INITIALIZATION), Some(SyncPoint::END_INITIALIZATION))
                }
                Phase::SIMULATION => {
                    (Some(SyncPoint::BEGIN_SIMULATION), Some(SyncPoint::END_SIMULATION))
                }
                Phase::PRESENTATION => (Some(SyncPoint::BEGIN_PRESENTATION), None),
                _ => (None, None),
            };
            sections.extend(begin.map(|point: SyncPoint| sync(phase, point)));
            if phase == Phase::INITIALIZATION && has_states {
                sections.extend([
                    states(Phase::EXIT, "BeginOnExit", Stage::BeforeExit),
                    take(Phase::EXIT),
                    sync(Phase::EXIT, SyncPoint("EndOnExit")),
                    states(Phase::ENTER, "BeginOnEnter", Stage::BeforeEnter),
                    take(Phase::ENTER),
                    sync(Phase::ENTER, SyncPoint("EndOnEnter")),
                    states(Phase::ENTER, "Entered", Stage::AfterEnter),
                ]);
            }
            sections.push(take(phase));
            sections.extend(end.map(|point: SyncPoint| sync(phase, point)));
        }
        match parts.first() {
            Some((phase, part)) => Err(ScheduleError::UnknownName {
                by: part.name().to_owned(),
                name: phase.0.to_owned(),
            }),
            None => Ok(sections),
        }
    }
}

impl<H> fmt::Debug for ScheduleBuilder<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScheduleBuilder").field("parts", &self.parts.len()).finish_non_exhaustive()
    }
}
