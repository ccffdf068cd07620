//! One step: a kernel bends each limb against its parent, and the stock system works out where that
//! leaves it in the world.

use std::f32::consts::TAU;
use std::time::Duration;

use glam::{Quat, Vec3};

use harrow_ecs::prelude::*;
use harrow_ecs::schedule::ScheduleBuilder;

pub const STEP: Duration = Duration::from_millis(40);

/// How a limb swings. The angles are in radians.
#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Sway {
    /// The way that it leans, around its parent.
    pub heading: f32,
    /// How far it leans at rest.
    pub lean: f32,
    /// How far it swings to either side of that.
    pub reach: f32,
    /// Swings in a second.
    pub rate: f32,
    /// The part of a swing that has passed.
    pub phase: f32,
}

#[kernel]
fn bend(transform: &mut Transform, sway: &mut Sway, #[uniform] time: Res<Time>) {
    sway.phase += sway.rate * time.delta_secs();
    sway.phase -= sway.phase.floor();
    let lean = sway.lean + sway.reach * (sway.phase * TAU).sin();
    transform.rotation =
        Quat::from_axis_angle(Vec3::Y, sway.heading) * Quat::from_axis_angle(Vec3::Z, lean);
}

pub fn systems() -> ScheduleBuilder {
    let systems: [System; 2] = [System::kernel("bend", bend), System::propagate_transforms()];
    Schedule::builder().add_all(Phase::SIMULATION, systems)
}
