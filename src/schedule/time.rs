//! The count of frames and ticks, and the time that is not yet simulated.

#![forbid(unsafe_code)]

use std::time::Duration;

/// The resource that has the time of the schedule that is running, or else of the one that ran last.
///
/// Each schedule of a world has a time of its own, which snapshots and files hold. A schedule that is
/// built again, mid-game or for a loaded world, goes on with the time of the old one, which it recognises
/// by its step and the names of its systems.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Time {
    pub(crate) frame: u64,
    pub(crate) tick: u64,
    pub(crate) delta: Duration,
    pub(crate) remainder: Duration,
    pub(crate) step: Option<Duration>,
}

impl Time {
    /// The number of the current frame, from 1. A frame is one call of `run`.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// The number of the current or the last tick, from 1. A tick is one run of the simulation.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// In seconds: the length of the tick inside the simulation, and that of the frame outside it.
    #[inline]
    pub fn delta_secs(&self) -> f32 {
        self.delta.as_secs_f32()
    }

    /// The part of a fixed step that has passed since the last tick, from 0 to 1, to interpolate by.
    pub fn overstep_fraction(&self) -> f32 {
        self.step.map_or(0.0, |step: Duration| self.remainder.div_duration_f32(step).min(1.0))
    }
}
