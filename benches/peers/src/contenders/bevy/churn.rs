//! The row of whole frames with structural changes. Only writes to health are marked as changes.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;

use super::DENSE;
use crate::checksum::Checksum;
use crate::churn::{Army, Churn, Unit};
use crate::clock::Clock;
use crate::components::{Health, Heat, Position, Tint, Velocity};
use crate::logic;

/// `H` is the heat, in a table or in a sparse set.
struct Units<H>(World, PhantomData<H>);

impl<H: Component + From<Heat>> Army for Units<H> {
    type Id = Entity;

    fn spawn(&mut self, unit: &Unit) -> Entity {
        self.0.spawn(*unit).id()
    }

    fn despawn(&mut self, id: Entity) {
        self.0.despawn(id);
    }

    fn ignite(&mut self, id: Entity, heat: Heat) {
        self.0.entity_mut(id).insert(H::from(heat));
    }

    fn quench(&mut self, id: Entity) {
        self.0.entity_mut(id).remove::<H>();
    }
}

pub fn changed<H: Component + Copy + From<Heat> + Into<Heat>>(
    churn: &Churn,
    clock: &mut Clock,
) -> Checksum {
    let mut world = World::new();
    let mut moving = world.query::<(&mut Position, &Velocity)>();
    let mut burning = world.query::<(&mut Health, &H)>();
    let mut hurt = world.query_filtered::<(&mut Tint, &Health), Changed<Health>>();
    let mut units = Units::<H>(world, PhantomData);
    churn.play(&mut units, clock, |Units(world, _)| {
        for (mut positions, velocities) in moving.contiguous_iter_mut(world).expect(DENSE) {
            logic::move_slices::<true>(positions.bypass_change_detection(), velocities);
        }
        burning.iter_mut(world).for_each(|(mut health, &heat)| {
            logic::burn_one(&mut health, &heat.into());
        });
        hurt.iter_mut(world).for_each(|(mut tint, health)| {
            *tint.bypass_change_detection() = logic::tint(health);
        });
        world.clear_trackers();
    });

    let mut checksum = Checksum::default();
    for (position, tint, health) in units.0.query::<(&Position, &Tint, &Health)>().iter(&units.0) {
        checksum.add_drop(position.0, tint.0, health.0);
    }
    checksum
}
