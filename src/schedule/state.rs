//! States, such as a menu or a level, which switch systems on and off.

#![forbid(unsafe_code)]

use crate::{Component, Entity, World};

/// The resource that holds a schedule's current state of the type `S`.
///
/// At a change, the exit systems of the old value run, then the enter systems of the new one, each
/// followed by a playback of their commands. The first frame enters the first value.
///
/// A change takes effect at the start of the next frame, just after its first sync point. With a
/// [fixed step](super::ScheduleBuilder::fixed_step), one that a tick asks for takes effect straight after
/// that tick, and one that an exit or enter system asks for after the next tick. So the world is the same
/// however the ticks fall into frames.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Clone, PartialEq)]
/// enum Screen {
///     Menu,
///     Level,
/// }
///
/// let start = |mut screen: ResMut<State<Screen>>| screen.set(Screen::Level);
/// let populate = |mut commands: Commands| _ = commands.spawn("hero");
///
/// let mut world = World::new();
/// let mut schedule = Schedule::builder()
///     .add_state(Screen::Menu)
///     .add(Phase::SIMULATION, System::new("start", start).in_state(Screen::Menu))
///     .on_enter(Screen::Level, System::new("populate", populate))
///     .build(&mut world)?;
/// for expected in [0, 1, 1] {
///     schedule.run(&mut world, Default::default());
///     assert_eq!(world.len(), expected);
/// }
/// # Ok::<(), harrow_ecs::schedule::ScheduleError>(())
/// ```
#[derive(Clone, Debug)]
pub struct State<S> {
    current: S,
    next: Option<S>,
    /// Whether `next` was asked for during a change, and no tick has run since.
    is_held: bool,
    change: Change<S>,
}

/// A component whose entity is despawned when its [`State`] leaves this value, after the exit systems and before
/// the enter systems of the next. To save such entities, declare `Type::<DespawnOnExit<S>>::component`.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// # #[derive(Clone, PartialEq)]
/// # enum Screen { Menu }
/// fn open_menu(mut commands: Commands) {
///     commands.spawn(("start button", DespawnOnExit(Screen::Menu)));
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct DespawnOnExit<S: Clone>(pub S);

/// How far a change of state has come.
#[derive(Clone, Debug)]
enum Change<S> {
    /// The first value has not been entered.
    Unborn,
    None,
    /// For this value.
    Exiting(S),
    Entering,
}

impl<S> State<S> {
    pub(super) fn new(first: S) -> Self {
        State { current: first, next: None, is_held: false, change: Change::Unborn }
    }

    /// The current value.
    pub fn get(&self) -> &S {
        &self.current
    }

    /// Asks for a change. The last request before it counts, and one for the current value does
    /// nothing.
    pub fn set(&mut self, next: S) {
        (self.next, self.is_held) = (Some(next), false);
    }

    pub(super) fn exiting(&self) -> Option<&S> {
        matches!(self.change, Change::Exiting(_)).then_some(&self.current)
    }

    pub(super) fn entering(&self) -> Option<&S> {
        matches!(self.change, Change::Entering).then_some(&self.current)
    }
}

/// A state in a file.
#[cfg(feature = "save")]
#[derive(serde::Serialize, serde::Deserialize)]
struct Written<S> {
    current: S,
    next: Option<S>,
    /// Whether the enter systems of its first value have run.
    started: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    after_tick: bool,
}

#[cfg(feature = "save")]
impl<S: serde::Serialize> serde::Serialize for State<S> {
    fn serialize<W: serde::Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        let next: Option<&S> = match &self.change {
            Change::Exiting(next) => Some(next),
            _ => self.next.as_ref(),
        };
        Written {
            current: &self.current,
            next,
            started: !matches!(self.change, Change::Unborn),
            after_tick: self.is_held,
        }
        .serialize(serializer)
    }
}

#[cfg(feature = "save")]
impl<'de, S: serde::Deserialize<'de>> serde::Deserialize<'de> for State<S> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Written { current, next, started, after_tick }: Written<S> =
            Written::deserialize(deserializer)?;
        Ok(State {
            current,
            next,
            is_held: after_tick,
            change: if started { Change::None } else { Change::Unborn },
        })
    }
}

/// One step of a change of state.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    /// A tick has run since the last change.
    Ticked,
    BeforeExit,
    BeforeEnter,
    AfterEnter,
}

/// Takes the state of the type `S` through one step. It writes only if there is a change.
pub(super) fn advance<S: Clone + PartialEq + Send + Sync + 'static>(
    world: &mut World,
    stage: Stage,
) {
    let is_due = |state: &State<S>| state.next.is_some() || !matches!(state.change, Change::None);
    if !world.resource::<State<S>>().is_ok_and(is_due) {
        return;
    }
    if let (Stage::BeforeEnter, Some(old)) =
        (stage, world.resource::<State<S>>().ok().and_then(State::exiting))
    {
        let scoped = world.query_ref::<(Entity, &DespawnOnExit<S>)>().iter();
        let doomed = Vec::from_iter(scoped.filter(|(_, scope)| scope.0 == *old).map(|it| it.0));
        world.despawn_batch(&doomed).expect("they are alive");
    }
    let Ok(state) = world.resource_mut::<State<S>>() else { return };
    match stage {
        Stage::Ticked => state.is_held = false,
        Stage::AfterEnter => state.is_held = state.next.is_some(),
        Stage::BeforeExit | Stage::BeforeEnter => {}
    }
    state.change = match (stage, std::mem::replace(&mut state.change, Change::None)) {
        (Stage::BeforeExit, Change::None) if !state.is_held => state
            .next
            .take()
            .filter(|next: &S| *next != state.current)
            .map_or(Change::None, Change::Exiting),
        (Stage::BeforeEnter, Change::Unborn) => Change::Entering,
        (Stage::BeforeEnter, Change::Exiting(next)) => {
            state.current = next;
            Change::Entering
        }
        (Stage::AfterEnter, Change::Entering) => Change::None,
        (_, change) => change,
    };
}
