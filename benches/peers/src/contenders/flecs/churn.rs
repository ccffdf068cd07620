//! The row of whole frames with structural changes.
//!
//! flecs detects changes by table, and here every table changes in every frame. So all tints are redone.

use flecs_ecs::prelude::*;

use super::queries::{cached, for_tables};
use crate::checksum::Checksum;
use crate::churn::{Army, Churn, Unit};
use crate::clock::Clock;
use crate::components::{Health, Heat, Position, Tint, Velocity};
use crate::logic;

struct Units<'w> {
    world: &'w World,
    heat: Entity,
}

impl Army for Units<'_> {
    type Id = Entity;

    fn spawn(&mut self, &(position, velocity, health, tint): &Unit) -> Entity {
        let mut one = self.world.entity_bulk(1);
        one.set(&[position]).set(&[velocity]).set(&[health]).set(&[tint]).build()[0]
    }

    fn despawn(&mut self, id: Entity) {
        self.world.entity_from_id(id).destruct();
    }

    fn ignite(&mut self, id: Entity, heat: Heat) {
        self.world.entity_from_id(id).set(heat);
    }

    fn quench(&mut self, id: Entity) {
        self.world.entity_from_id(id).remove(self.heat);
    }
}

pub fn redo_all(churn: &Churn, clock: &mut Clock) -> Checksum {
    let world = World::new();
    let moving = cached::<(&mut Position, &Velocity)>(&world);
    let burning = cached::<(&mut Health, &Heat)>(&world);
    let tinted = cached::<(&mut Tint, &Health)>(&world);
    churn.play(&mut Units { world: &world, heat: world.component_id::<Heat>() }, clock, |_| {
        for_tables(&moving, |table| {
            logic::move_slices::<true>(
                table.field_mut::<Position>(0).as_mut_slice(),
                table.field::<Velocity>(1).as_slice(),
            );
        });
        burning.each(|(health, heat)| logic::burn_one(health, heat));
        for_tables(&tinted, |table| {
            logic::tint_slices(
                table.field_mut::<Tint>(0).as_mut_slice(),
                table.field::<Health>(1).as_slice(),
            );
        });
    });

    let mut checksum = Checksum::default();
    world.each::<(&Position, &Tint, &Health)>(|(position, tint, health)| {
        checksum.add_drop(position.0, tint.0, health.0);
    });
    checksum
}
