//! Declares the systems in order, and works out which are fused and which can run at once.

#![forbid(unsafe_code)]

use std::sync::Arc;
use std::time::Duration;

use super::access::{Setup, Tally, Use, first_conflict};
use super::apart::Apart;
use super::execute::{Gates, Node, Segment, Unit, Wait, Wave};
use super::frame::{Playing, Schedule, Step};
use super::groups::Part;
use super::identity::{Identity, Signature};
use super::leftovers::Leftovers;
use super::mailbox::Mailbox;
use super::pace::Pace;
use super::roster::{self, Roster};
use super::runnable::{Runnable, Test};
use super::state::Stage;
use super::stopwatch::Meter;
use super::system::{Declare, StateGate, Work};
use super::timing::Timed;
use super::tray::Tray;
use super::upkeep::Upkeep;
use super::{Label, Phase, ScheduleError, SyncPoint, System};
use crate::World;
use crate::base::Map;

/// What is known of a system that takes parameters, beside its node.
struct Facts {
    /// Its index in the order's entries.
    entry: usize,
    /// Sorted.
    earlier: Vec<usize>,
    /// Those of its conditions too.
    uses: Vec<Use>,
    is_routed: bool,
    indexes: Vec<Upkeep>,
}

pub(super) struct Planner<H> {
    fusion: bool,
    timing: bool,
    /// That of each system, if they may be timed.
    meters: Vec<(Label, Meter)>,
    signature: Arc<Signature>,
    lineage: usize,
    nodes: Vec<Node>,
    facts: Vec<Facts>,
    /// For each end of a group that is no system, the entries that were said to come before it.
    passed: Map<usize, Vec<usize>>,
    reasons: Map<Label, String>,
    steps: Vec<(Phase, Step<H>)>,
    /// Each system that records, with the step that it is in and the sync point that it asked for.
    recorders: Vec<(usize, usize, Option<SyncPoint>)>,
}

impl<H> Planner<H> {
    pub(super) fn new(world: &mut World, signature: Signature, fusion: bool, timing: bool) -> Self {
        let signature = Arc::new(signature);
        Planner {
            fusion,
            timing,
            meters: Vec::new(),
            lineage: world.resource_or_default::<Roster>().lineage_of(&signature),
            signature,
            nodes: Vec::new(),
            facts: Vec::new(),
            passed: Map::default(),
            reasons: Map::default(),
            steps: Vec::new(),
            recorders: Vec::new(),
        }
    }

    /// Adds the next part of the order.
    pub(super) fn add(
        &mut self,
        world: &mut World,
        phase: Phase,
        part: Part<H>,
        entry: usize,
        (earlier, mut reason): (&[usize], String),
    ) -> Result<(), ScheduleError> {
        let through = |it| self.passed.get(it).map_or(std::slice::from_ref(it), Vec::as_slice);
        let mut earlier = Vec::from_iter(earlier.iter().flat_map(through).copied());
        earlier.sort_unstable();
        earlier.dedup();
        let System { head, work, conditions, states, sync_point }: System<H> = match part {
            Part::Open(System { work: Work::Set, .. }) | Part::Close => {
                self.passed.insert(entry, earlier);
                return Ok(());
            }
            Part::Open(system) => {
                reason += "; it asks the conditions of its systems";
                system
            }
            Part::System(system) => system,
            Part::Sync(name) => {
                self.steps.push((phase, Step::Sync(Playing { name, ..Playing::default() })));
                return Ok(());
            }
            Part::States(_, stage) => {
                self.steps.push((phase, Step::States(stage)));
                return Ok(());
            }
        };
        let name = head.name.expect("it has been laid out");
        self.reasons.insert(name.clone(), reason);
        let meter = (self.timing || cfg!(feature = "inspect")).then(|| Meter::new(self.timing));
        self.meters.extend(meter.clone().map(|meter| (name.clone(), meter)));
        let (declare, has_rows): (Declare<dyn Runnable>, bool) = match work {
            Work::Function(declare) => (declare, false),
            Work::Rows(declare) => (declare, true),
            Work::Group(_) | Work::Set => unreachable!("it has been laid out"),
            Work::Exclusive(function) => {
                let gates: Gates = declare_gates(
                    world,
                    &name,
                    conditions,
                    states,
                    Tally::new(self.lineage),
                    &mut Vec::new(),
                )?;
                self.steps.push((phase, Step::Exclusive { name, gates, function, meter }));
                return Ok(());
            }
        };
        let mut tally = Tally::new(self.lineage);
        tally.presents = ![Phase::ENTER, Phase::EXIT].contains(&phase)
            && self.steps.iter().any(|step| step.0 == Phase::PRESENTATION);
        let mut setup: Setup<'_> = Setup::new(world, &name, &mut tally);
        let mut runnable: Box<dyn Runnable> = declare(&mut setup)?;
        if let Some(meter) = meter {
            setup.indexes.iter_mut().for_each(|index| index.meter = Some(meter.clone()));
            runnable = Box::new(Timed(runnable, meter));
        }
        let Setup { mut uses, serial, records, is_routed, indexes, tray, .. }: Setup<'_> = setup;
        let gates: Gates = declare_gates(world, &name, conditions, states, tally, &mut uses)?;
        let columns = uses.iter().filter_map(Use::column).collect();
        self.nodes.push(Node {
            name,
            runnable,
            gates,
            has_rows,
            columns,
            serial,
            is_running: false,
        });
        self.facts.push(Facts { entry, earlier, uses, is_routed, indexes });
        self.place(world, phase, tray);
        if records.is_some() || sync_point.is_some() {
            self.recorders.push((self.nodes.len() - 1, self.steps.len() - 1, sync_point));
        }
        Ok(())
    }

    /// Puts the last node in the last unit, or in a new one.
    fn place(&mut self, world: &World, phase: Phase, tray: Option<Tray>) {
        let new: usize = self.nodes.len() - 1;
        let apart: Option<Apart> = match self.steps.last() {
            Some((last, Step::Systems(segment))) if *last == phase => {
                let members: std::ops::Range<usize> =
                    segment.units[segment.units.len() - 1].nodes.clone();
                self.why_apart(world, members, new)
            }
            _ => {
                self.steps.push((phase, Step::Systems(Segment::default())));
                Some(Apart::First)
            }
        };
        let Some((_, Step::Systems(segment))) = self.steps.last_mut() else {
            unreachable!("it was just added")
        };
        segment.trays.extend(tray.map(|tray| (new, tray)));
        match (apart, segment.units.last_mut()) {
            (None, Some(unit)) => unit.nodes.end += 1,
            (apart, _) => segment.units.push(Unit::new(new, apart.unwrap_or(Apart::First))),
        }
        let unit: &mut Unit = segment.units.last_mut().expect("it has the new node");
        for &column in &self.nodes[new].columns {
            if !unit.columns.contains(&column) {
                unit.columns.push(column);
            }
        }
    }

    /// Why the node `new` can't be fused with the `members` before it.
    fn why_apart(
        &self,
        world: &World,
        members: std::ops::Range<usize>,
        new: usize,
    ) -> Option<Apart> {
        let (first, node): (&Node, &Node) = (&self.nodes[members.start], &self.nodes[new]);
        if let Some(plain) = [first, node].into_iter().find(|node: &&Node| !node.has_rows) {
            return Some(Apart::Plain(plain.name.clone()));
        }
        if let Some(routed) = [members.start, new].into_iter().find(|it| self.facts[*it].is_routed)
        {
            return Some(Apart::Routed(self.nodes[routed].name.clone()));
        }
        if !self.fusion {
            return Some(Apart::Off);
        }
        let mut shares: bool = false;
        for member in members {
            for (old, own) in pairs(&self.facts[member].uses, &self.facts[new].uses) {
                shares |= old.column().is_some() && old.column() == own.column();
                let other = || -> Label { self.nodes[member].name.clone() };
                match old.conflict(own) {
                    Some(what) if own.is_resource() => return Some(Apart::Resource(other(), what)),
                    Some(what) if !(old.own_rows && own.own_rows) => {
                        return Some(Apart::Random(other(), what));
                    }
                    _ => {}
                }
            }
        }
        if !shares {
            return Some(Apart::NoColumn);
        }
        match (first.serial, node.serial) {
            (Some(why), None) | (None, Some(why)) if world.threads() > 1 => {
                Some(Apart::Serial(why))
            }
            _ => None,
        }
    }

    /// Gives each system that records its sync point, once all parts have been added.
    pub(super) fn find_sync_points(&mut self) -> Result<(), ScheduleError> {
        for &(node, own_step, wanted) in &self.recorders {
            let (before, after): (&mut [_], &mut [_]) = self.steps.split_at_mut(own_step);
            let mut points =
                after.iter_mut().chain(before).filter_map(|(_, step): &mut (Phase, Step<H>)| {
                    match step {
                        Step::Sync(playing) => Some(playing),
                        _ => None,
                    }
                });
            let found: Option<&mut Playing> = points.find(|playing: &&mut Playing| {
                wanted.is_none_or(|point: SyncPoint| playing.name == point.0)
            });
            let Some(playing) = found else {
                let name: String =
                    wanted.map_or_else(String::new, |point: SyncPoint| point.0.to_owned());
                return Err(ScheduleError::UnknownName {
                    by: self.nodes[node].name.to_string(),
                    name,
                });
            };
            playing.nodes.push(node);
        }
        Ok(())
    }

    pub(super) fn finish(
        mut self,
        world: &mut World,
        states: Vec<fn(&mut World, Stage)>,
        step: Option<(Duration, u32)>,
    ) -> Schedule<H> {
        for (_, step) in &mut self.steps {
            if let Step::Systems(segment) = step {
                segment.waves = waves(&mut segment.units, &self.facts);
            }
        }
        let played = self.steps.iter().flat_map(|(_, step): &(Phase, Step<H>)| match step {
            Step::Sync(playing) => &playing.nodes[..],
            _ => &[],
        });
        Schedule {
            identity: Identity::new(world, self.signature, self.lineage),
            change: steps_of(&self.steps, &[Phase::EXIT, Phase::ENTER]),
            simulation: steps_of(&self.steps, &[Phase::SIMULATION]),
            leftovers: Leftovers::new(world, played.copied().collect(), self.lineage),
            world: world.id,
            nodes: self.nodes,
            steps: self.steps,
            states,
            step,
            skipped: Vec::new(),
            meters: self.meters,
            pace: Pace::default(),
            before_frame: Vec::new(),
            #[cfg(feature = "inspect")]
            history: Default::default(),
            reasons: self.reasons,
        }
    }
}

/// The steps of some phases that follow one another.
fn steps_of<H>(steps: &[(Phase, Step<H>)], phases: &[Phase]) -> std::ops::Range<usize> {
    let is_among = |(phase, _): &(Phase, Step<H>)| phases.contains(phase);
    let first = steps.iter().position(is_among).unwrap_or(0);
    first..first + steps.iter().filter(|step| is_among(step)).count()
}

fn pairs<'a>(first: &'a [Use], second: &'a [Use]) -> impl Iterator<Item = (&'a Use, &'a Use)> {
    first.iter().flat_map(move |one: &'a Use| second.iter().map(move |other: &'a Use| (one, other)))
}

/// Adds what the conditions read to `uses`.
fn declare_gates(
    world: &mut World,
    name: &str,
    conditions: Vec<Declare<dyn Test>>,
    states: Vec<StateGate>,
    mut tally: Tally,
    uses: &mut Vec<Use>,
) -> Result<Gates, ScheduleError> {
    let mut declared: Vec<(Box<dyn Test>, bool)> = Vec::new();
    // States come first, so that no other condition hides one that is off.
    let gates = states.iter().map(|it| ((it.test)(), true));
    for (test, is_state) in gates.chain(conditions.into_iter().map(|it| (it, false))) {
        let mut setup: Setup<'_> = Setup::new(world, name, &mut tally);
        declared.push((test(&mut setup)?, is_state));
        if let Some(what) = setup.first_effect() {
            return Err(ScheduleError::ConditionWrites {
                system: name.to_owned(),
                what: what.to_owned(),
            });
        }
        uses.append(&mut setup.uses);
    }
    let states = states.into_iter().filter_map(|it| it.is_awake).collect();
    let mailbox = Arc::new(Mailbox { system: name.to_owned(), states, inboxes: tally.inboxes });
    if !mailbox.states.is_empty() && !mailbox.inboxes.is_empty() {
        roster::enlist(&mut world.resource_or_default::<Roster>().sleepers, &mailbox);
    }
    Ok(Gates { tests: declared, mailbox, were_open: false })
}

/// Puts each unit in the wave after the last one that it conflicts with or was ordered after.
fn waves(units: &mut [Unit], facts: &[Facts]) -> Vec<Wave> {
    let wait = |own: &Facts, node: usize| {
        let over = first_conflict(&facts[node].uses, &own.uses);
        let is_said = own.earlier.binary_search(&facts[node].entry).is_ok();
        (over.is_some() || is_said).then_some(Wait { node, over })
    };
    let (mut waves, mut levels): (Vec<Wave>, Vec<usize>) = (Vec::new(), Vec::new());
    for index in 0..units.len() {
        let (nodes, mut level) = (units[index].nodes.clone(), 0);
        for other in (0..index).rev() {
            let mut others = units[other].nodes.clone().filter(|_| levels[other] >= level);
            if let Some(found) =
                others.find_map(|it| facts[nodes.clone()].iter().find_map(|own| wait(own, it)))
            {
                (level, units[index].wait) = (levels[other] + 1, Some(found));
            }
        }
        levels.push(level);
        waves.resize_with(waves.len().max(level + 1), Wave::default);
        waves[level].units.push(index);
        for node in nodes {
            facts[node].indexes.iter().for_each(|it| waves[level].indexes.add(node, it));
        }
    }
    waves
}
