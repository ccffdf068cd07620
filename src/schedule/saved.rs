//! All that saves and snapshots see of a world's schedules beyond the public API.

#![forbid(unsafe_code)]

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::clocks::Clock;
pub(crate) use super::clocks::Clocks;
use super::identity::Signature;
pub(crate) use super::leftovers::Schedules;
pub(crate) use super::roster::Roster;
use super::{Time, roster};
use crate::{Entity, World};

/// The names of its fields are part of the file format.
#[derive(Serialize, Deserialize)]
pub(crate) struct WrittenSchedule {
    systems: Vec<String>,
    step_ns: Option<u64>,
    /// `None` for the schedule that ran last, whose time is the file's own.
    pub(crate) time: Option<WrittenTime>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WrittenTime {
    frame: u64,
    tick: u64,
    remainder_ns: u64,
}

fn nanos(length: Duration) -> u64 {
    length.as_nanos() as u64
}

/// The frame, the tick, and the nanoseconds that are not yet simulated.
pub(crate) fn clock(world: &World) -> [u64; 3] {
    world.resource().map_or([0; 3], |time: &Time| [time.frame, time.tick, nanos(time.remainder)])
}

/// The ticks that peers agree on.
pub(crate) fn ticks(world: &World) -> u64 {
    match (world.resource::<Clocks>(), world.resource()) {
        (Ok(clocks), Ok(shown)) => clocks.ticks(shown),
        _ => clock(world)[1],
    }
}

/// Takes the [`clock`] of a file, and drops the other times, waiting commands and awaited removals.
pub(crate) fn start_anew(world: &mut World, [frame, tick, remainder]: [u64; 3]) {
    if [frame, tick, remainder] != [0; 3] || world.resource::<Time>().is_ok() {
        let time: &mut Time = world.resource_or_default();
        (time.frame, time.tick, time.remainder) = (frame, tick, Duration::from_nanos(remainder));
    }
    drop_commands(world);
    _ = world.remove_resource::<Clocks>();
    if let Ok(roster) = world.resource_mut::<Roster>() {
        roster.set_unread_removals(Vec::new());
    }
}

/// A system whose commands wait for the next frame.
pub(crate) fn waiting_system(world: &World) -> Option<String> {
    Some(world.resource::<Schedules>().ok()?.waiting()?.into_owned())
}

pub(crate) fn drop_commands(world: &World) {
    world.resource().into_iter().for_each(Schedules::void);
}

/// Each system whose state is off lets its events and removals pass.
pub(crate) fn pass_sleepers(world: &World) {
    roster::pass_sleepers(world);
}

/// Each schedule's time, if there are several.
pub(crate) fn times(world: &World) -> Option<Vec<WrittenSchedule>> {
    let Clocks { all, shown } = world.resource().ok()?;
    let written = all.iter().enumerate().map(|(index, Clock { signature, time, .. })| {
        let time =
            WrittenTime { frame: time.frame, tick: time.tick, remainder_ns: nanos(time.remainder) };
        WrittenSchedule {
            systems: signature.systems.clone(),
            step_ns: signature.step.map(nanos),
            time: (index != *shown).then_some(time),
        }
    });
    let schedules = world.resource().map_or(0, Roster::count_schedules);
    (all.len() > 1 || schedules > 1).then(|| written.collect())
}

/// `shown` is the one that has no time.
pub(crate) fn set_times(world: &mut World, written: Vec<WrittenSchedule>, shown: usize) {
    // A load may come in the middle of a tick, which keeps its length.
    let delta = world.resource_or_default::<Time>().delta;
    let clock = |WrittenSchedule { systems, step_ns, time }| {
        let step = step_ns.map(Duration::from_nanos);
        let time = time.map(|WrittenTime { frame, tick, remainder_ns }| Time {
            frame,
            tick,
            delta,
            remainder: Duration::from_nanos(remainder_ns),
            step,
        });
        Clock::free(Signature { step, systems }, time.unwrap_or_default())
    };
    world.insert_resource(Clocks { all: written.into_iter().map(clock).collect(), shown });
}

/// Each under the name of its reader's system.
pub(crate) fn unread_removals(world: &World) -> Vec<(String, Vec<Entity>)> {
    world.resource().map(Roster::unread_removals).unwrap_or_default()
}

pub(crate) fn set_unread_removals(world: &mut World, unread: Vec<(String, Vec<Entity>)>) {
    world.resource_or_default::<Roster>().set_unread_removals(unread);
}
