//! The row of whole frames with structural changes. No unit ever moves in memory.

use harrow_ecs::kernels::slices;

use super::widest;
use crate::checksum::Checksum;
use crate::churn::{Army, Churn, Unit};
use crate::clock::Clock;
use crate::components::{Health, Heat, Position, Tint, Velocity};
use crate::fountain::DT;
use crate::logic;

/// The script fills every hole before the queries run.
#[derive(Default)]
struct Units {
    positions: Vec<Position>,
    velocities: Vec<Velocity>,
    healths: Vec<Health>,
    tints: Vec<Tint>,
    /// Each unit's index in `fires`.
    fire_of: Vec<Option<u32>>,
    fires: Vec<(usize, Heat)>,
    holes: Vec<usize>,
    changed: Vec<usize>,
}

impl Army for Units {
    type Id = usize;

    fn spawn(&mut self, &(position, velocity, health, tint): &Unit) -> usize {
        let id = self.holes.pop().unwrap_or(self.positions.len());
        if id == self.positions.len() {
            self.positions.push(position);
            self.velocities.push(velocity);
            self.healths.push(health);
            self.tints.push(tint);
            self.fire_of.push(None);
        } else {
            (self.positions[id], self.velocities[id]) = (position, velocity);
            (self.healths[id], self.tints[id]) = (health, tint);
        }
        self.changed.push(id);
        id
    }

    fn despawn(&mut self, id: usize) {
        self.quench(id);
        self.holes.push(id);
    }

    fn ignite(&mut self, id: usize, heat: Heat) {
        self.fire_of[id] = Some(self.fires.len() as u32);
        self.fires.push((id, heat));
    }

    fn quench(&mut self, id: usize) {
        if let Some(fire) = self.fire_of[id].take() {
            self.fires.swap_remove(fire as usize);
            if let Some(&(moved, _)) = self.fires.get(fire as usize) {
                self.fire_of[moved] = Some(fire);
            }
        }
    }
}

pub fn lists(churn: &Churn, clock: &mut Clock) -> Checksum {
    let (cpu, mut units) = (widest(), Units::default());
    churn.play(&mut units, clock, |units| {
        let positions = bytemuck::cast_slice_mut(&mut units.positions);
        slices::add_scaled(cpu, positions, bytemuck::cast_slice(&units.velocities), DT);
        for (id, heat) in &units.fires {
            logic::burn_one(&mut units.healths[*id], heat);
            units.changed.push(*id);
        }
        for id in units.changed.drain(..) {
            units.tints[id] = logic::tint(&units.healths[id]);
        }
    });

    let mut checksum = Checksum::default();
    for ((position, tint), health) in units.positions.iter().zip(&units.tints).zip(&units.healths) {
        checksum.add_drop(position.0, tint.0, health.0);
    }
    checksum
}
