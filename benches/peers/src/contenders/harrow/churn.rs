//! The row of whole frames with structural changes.

use glam::Vec3;
use harrow_ecs::PreparedQuery;
use harrow_ecs::kernels::geometry::Vec3Lanes;
use harrow_ecs::prelude::*;

use super::advance;
use crate::checksum::Checksum;
use crate::churn::{Army, Churn, Unit};
use crate::clock::Clock;
use crate::components::{Health, Heat, Position, Tint, Velocity};
use crate::fountain::{self, DT};
use crate::logic;

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct SplitTint(Vec3);

/// With `SPLIT`, the components that are vectors are split.
struct Units<const SPLIT: bool>(World);

impl<const SPLIT: bool> Army for Units<SPLIT> {
    type Id = Entity;

    fn spawn(&mut self, &(position, velocity, health, tint): &Unit) -> Entity {
        if SPLIT {
            let body = (fountain::Position(position.0), fountain::Velocity(velocity.0));
            self.0.spawn((body.0, body.1, health, SplitTint(tint.0)))
        } else {
            self.0.spawn((position, velocity, health, tint))
        }
    }

    fn despawn(&mut self, id: Entity) {
        self.0.despawn(id).expect("it is alive");
    }

    fn ignite(&mut self, id: Entity, heat: Heat) {
        self.0.insert(id, heat).expect("it is alive");
    }

    fn quench(&mut self, id: Entity) {
        self.0.remove::<Heat>(id).expect("it burns");
    }
}

pub fn each(churn: &Churn, clock: &mut Clock) -> Checksum {
    let mut units = Units::<false>(World::new());
    let mut moving = PreparedQuery::<(&mut Position, &Velocity)>::new(&units.0);
    let mut burning = PreparedQuery::<(&mut Health, &Heat)>::new(&units.0);
    let mut hurt = PreparedQuery::<(&mut Tint, &Health), Changed<Health>>::new(&units.0);
    churn.play(&mut units, clock, |Units(world)| {
        moving.query(world).for_each(|(mut at, velocity)| logic::move_one(&mut at, velocity));
        burning.query(world).for_each(|(mut health, heat)| logic::burn_one(&mut health, heat));
        hurt.query(world).for_each(|(mut tint, health)| *tint = logic::tint(health));
    });

    let mut checksum = Checksum::default();
    for (position, tint, health) in units.0.query_ref::<(&Position, &Tint, &Health)>() {
        checksum.add_drop(position.0, tint.0, health.0);
    }
    checksum
}

#[kernel]
fn burn(health: &mut Health, heat: &Heat) {
    health.0 -= heat.0 * DT;
}

#[kernel]
fn paint(tint: &mut SplitTint, health: &Health) {
    let share = (health.0 * 0.01).clamp(0.0, 1.0);
    tint.0 = Vec3Lanes::new(1.0 - share * share, share * (2.0 - share), share * 0.2);
}

pub fn kernels(churn: &Churn, clock: &mut Clock) -> Checksum {
    let mut units = Units::<true>(World::new());
    let mut moving = PreparedQuery::<_>::new(&units.0);
    let mut burning = PreparedQuery::<_>::new(&units.0);
    let mut hurt = PreparedQuery::<_, Changed<Health>>::new(&units.0);
    churn.play(&mut units, clock, |Units(world)| {
        moving.query(world).run(advance());
        burning.query(world).run(burn());
        hurt.query(world).run(paint());
    });

    let mut checksum = Checksum::default();
    for (at, tint, health) in units.0.query_ref::<(&fountain::Position, &SplitTint, &Health)>() {
        checksum.add_drop(at.0, tint.0, health.0);
    }
    checksum
}
