//! Lays tuples and sets out as a list, in which each system has what its groups said of it.

#![forbid(unsafe_code)]

use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::order::{Entry, Role};
use super::phase::Home;
use super::state::Stage;
use super::system::{StateGate, Work, condition};
use super::{Label, Phase, ScheduleError, SyncPoint, System};

pub(super) enum Part<H> {
    System(System<H>),
    Sync(Label),
    /// A step of every state. Its name is only for the order.
    States(Label, Stage),
    /// The start of a group. If that has conditions, this is a system that asks them.
    Open(System<H>),
    Close,
}

impl<H> Part<H> {
    pub(super) fn name(&self) -> &str {
        self.entry(0).name
    }

    pub(super) fn entry(&self, section: usize) -> Entry<'_> {
        let (name, head, role) = match self {
            Part::System(System { head, .. }) => (head.name.as_ref(), Some(head), Role::Single),
            Part::Open(System { head, .. }) => (head.name.as_ref(), Some(head), Role::Opens),
            Part::Sync(name) | Part::States(name, _) => (Some(name), None, Role::Single),
            Part::Close => (None, None, Role::Closes),
        };
        Entry { name: name.map_or("", |name| name), section, head, role }
    }
}

impl<H> System<H> {
    /// Notes where it and its members are added. A set keeps its own name, by which other plugins know it.
    pub(super) fn adopt(&mut self, plugin: Option<&'static str>, at: &'static Location<'static>) {
        (self.head.plugin, self.head.added_at) = (plugin, Some(at));
        if let (Some(plugin), Some(name), false) =
            (plugin, &mut self.head.name, matches!(self.work, Work::Set))
        {
            *name = format!("{plugin}::{name}").into();
        }
        if let Work::Group(members) = &mut self.work {
            members.iter_mut().for_each(|member| member.adopt(plugin, at));
        }
    }
}

/// What a system gets from the groups around it.
#[derive(Clone, Default)]
struct Inherited {
    states: Vec<StateGate>,
    /// The last answer of the innermost group that has conditions.
    verdict: Option<Arc<AtomicBool>>,
    sync_point: Option<SyncPoint>,
}

struct Layout<H> {
    /// What has been added to sets that have not come yet.
    members: Vec<(&'static str, System<H>)>,
    parts: Vec<(Phase, Part<H>)>,
}

/// The parts of each phase are in the order in which they were added, with each set's members where the set is.
pub(super) fn lay_out<H>(
    added: Vec<(Home, Part<H>)>,
) -> Result<Vec<(Phase, Part<H>)>, ScheduleError> {
    let (mut layout, mut tops) = (Layout { members: Vec::new(), parts: Vec::new() }, Vec::new());
    for (home, part) in added {
        match (home, part) {
            (Home::Set(set), Part::System(system)) => layout.members.push((set.0, system)),
            (Home::Phase(phase), part) => tops.push((phase, part)),
            (Home::Set(_), _) => unreachable!("only systems are added to sets"),
        }
    }
    for (phase, part) in tops {
        match part {
            Part::System(system) => {
                let first = layout.parts.len();
                layout.add(phase, system, &Inherited::default())?;
                for (_, part) in layout.parts.iter_mut().skip(first + 1) {
                    if let Part::System(system) | Part::Open(system) = part {
                        system.head.continues = true;
                    }
                }
            }
            part => layout.parts.push((phase, part)),
        }
    }
    match layout.members.first() {
        Some((set, system)) => {
            Err(ScheduleError::UnplacedSet { set, system: title(system).into() })
        }
        None => Ok(layout.parts),
    }
}

/// Its name or, for a tuple, those of its members.
fn title<H>(system: &System<H>) -> Label {
    match (&system.head.name, &system.work) {
        (Some(name), _) => name.clone(),
        (None, Work::Group(members)) => {
            format!("({})", Vec::from_iter(members.iter().map(title)).join(", ")).into()
        }
        (None, _) => "a closure".into(),
    }
}

impl<H> Layout<H> {
    fn add(
        &mut self,
        phase: Phase,
        mut system: System<H>,
        outer: &Inherited,
    ) -> Result<(), ScheduleError> {
        let has_conditions = !system.conditions.is_empty();
        let is_bare = system.head.name.is_none();
        let name = title(&system);
        system.head.name = Some(name.clone());
        system.states.extend_from_slice(&outer.states);
        system.sync_point = system.sync_point.or(outer.sync_point);
        if let Some(verdict) = outer.verdict.clone() {
            system.conditions.insert(0, condition::<(), _>(move || verdict.load(Relaxed)));
        }
        let members = match std::mem::replace(&mut system.work, Work::Set) {
            Work::Group(members) => members,
            Work::Set => self.members.extract_if(.., |it| it.0 == name).map(|it| it.1).collect(),
            _ if is_bare => {
                return Err(ScheduleError::Unnamed {
                    added_at: system.head.added_at.expect("it was added"),
                });
            }
            work => {
                self.parts.push((phase, Part::System(System { work, ..system })));
                return Ok(());
            }
        };
        let mut inner = Inherited {
            states: system.states.clone(),
            sync_point: system.sync_point.take(),
            ..outer.clone()
        };
        if has_conditions {
            // While a state is off this doesn't run, but then each member has that state's gate too.
            let [reset, set, verdict] = [&Arc::new(AtomicBool::new(false)); 3].map(Arc::clone);
            let start = move || {
                reset.store(false, Relaxed);
                true
            };
            system.conditions.insert(0, condition::<(), _>(start));
            system.work = System::<H>::new("", move || set.store(true, Relaxed)).work;
            inner.verdict = Some(verdict);
        }
        let has_rules = has_conditions
            || !is_bare
            || !system.head.before.is_empty()
            || !system.head.after.is_empty();
        self.parts.extend(has_rules.then_some((phase, Part::Open(system))));
        members.into_iter().try_for_each(|member| self.add(phase, member, &inner))?;
        self.parts.extend(has_rules.then_some((phase, Part::Close)));
        Ok(())
    }
}
