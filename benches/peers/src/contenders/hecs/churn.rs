//! The row of whole frames with structural changes.

use hecs::{ChangeTracker, Entity, World};

use super::{occupied, read, write};
use crate::checksum::Checksum;
use crate::churn::{Army, Churn, Unit};
use crate::clock::Clock;
use crate::components::{Health, Heat, Position, Tint};
use crate::logic;

impl Army for World {
    type Id = Entity;

    fn spawn(&mut self, unit: &Unit) -> Entity {
        World::spawn(self, *unit)
    }

    fn despawn(&mut self, id: Entity) {
        World::despawn(self, id).expect("it is alive");
    }

    fn ignite(&mut self, id: Entity, heat: Heat) {
        self.insert_one(id, heat).expect("it is alive");
    }

    fn quench(&mut self, id: Entity) {
        self.remove_one::<Heat>(id).expect("it burns");
    }
}

fn time_churn(churn: &Churn, clock: &mut Clock, mut paint: impl FnMut(&mut World)) -> Checksum {
    let mut world = World::new();
    churn.play(&mut world, clock, |world| {
        for archetype in occupied(world) {
            logic::move_slices::<true>(&mut write(archetype), &read(archetype));
        }
        let burning = world.query_mut::<(&mut Health, &Heat)>();
        burning.into_iter().for_each(|(health, heat)| logic::burn_one(health, heat));
        paint(world);
    });

    let mut checksum = Checksum::default();
    for (position, tint, health) in world.query_mut::<(&Position, &Tint, &Health)>() {
        checksum.add_drop(position.0, tint.0, health.0);
    }
    checksum
}

pub fn redo_all(churn: &Churn, clock: &mut Clock) -> Checksum {
    time_churn(churn, clock, |world| {
        for archetype in occupied(world) {
            logic::tint_slices(&mut write(archetype), &read(archetype));
        }
    })
}

pub fn tracked(churn: &Churn, clock: &mut Clock) -> Checksum {
    let mut tracker = ChangeTracker::<Health>::new();
    let mut painted: Vec<(Entity, Tint)> = Vec::new();
    time_churn(churn, clock, |world| {
        let mut changes = tracker.track(world);
        painted.extend(changes.added().map(|(id, health)| (id, logic::tint(health))));
        painted.extend(changes.changed().map(|(id, _, health)| (id, logic::tint(health))));
        drop(changes);
        let mut tints = world.view_mut::<&mut Tint>();
        for (id, tint) in painted.drain(..) {
            *tints.get_mut(id).expect("it has a tint") = tint;
        }
    })
}
