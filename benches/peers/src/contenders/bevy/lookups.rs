//! The rows in which an entity reads the components of another, through a second query.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;
use glam::Vec3;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Aim, Offset, Position, Radius, Velocity};
use crate::logic;
use crate::scenes::{Families, Hunt};

const PRESENT: &str = "the other entity has the components";
const VALID: &str = "the queries don't conflict";

#[derive(Component)]
struct Target(Entity);

pub fn follow(hunt: &Hunt, clock: &mut Clock) -> Checksum {
    type Hunters<'w, 's> = Query<'w, 's, (&'static mut Aim, &'static Position, &'static Target)>;
    type Targets<'w, 's> = Query<'w, 's, (&'static Position, &'static Velocity)>;

    let mut world = World::new();
    let hunters = hunt.bodies.rows().map(|(_, at, velocity)| (at, velocity, Aim(Vec3::ZERO)));
    let ids: Vec<Entity> = world.spawn_batch(hunters).collect();
    for (hunter, target) in hunt.pairs(&ids) {
        world.entity_mut(hunter).insert(Target(target));
    }
    let mut state = SystemState::<(Hunters<'_, '_>, Targets<'_, '_>)>::new(&mut world);
    clock.repeat(|_| {
        let (mut hunters, targets) = state.get_mut(&mut world).expect(VALID);
        hunters.iter_mut().for_each(|(mut aim, at, target)| {
            *aim.bypass_change_detection() =
                logic::follow(at, targets.get(target.0).expect(PRESENT));
        });
    });

    let mut checksum = Checksum::default();
    for (position, aim) in world.query::<(&Position, &Aim)>().iter(&world) {
        checksum.add_body(position.0, aim.0);
    }
    checksum
}

pub fn of_parent(families: &Families, clock: &mut Clock) -> Checksum {
    type Below<'w, 's> = Query<'w, 's, (&'static mut Aim, &'static Offset, &'static ChildOf)>;
    type Above<'w, 's> = Query<'w, 's, (&'static Position, &'static Velocity, &'static Radius)>;

    let mut world = World::new();
    for (parent, offsets) in families.iter() {
        let parent = world.spawn(parent).id();
        for &offset in offsets {
            world.spawn((offset, Aim(Vec3::ZERO), ChildOf(parent)));
        }
    }
    let mut state = SystemState::<(Below<'_, '_>, Above<'_, '_>)>::new(&mut world);
    clock.repeat(|_| {
        let (mut children, parents) = state.get_mut(&mut world).expect(VALID);
        children.iter_mut().for_each(|(mut aim, offset, child_of)| {
            *aim.bypass_change_detection() =
                logic::attach(offset, parents.get(child_of.parent()).expect(PRESENT));
        });
    });

    let mut checksum = Checksum::default();
    for (offset, aim) in world.query::<(&Offset, &Aim)>().iter(&world) {
        checksum.add_body(offset.0, aim.0);
    }
    checksum
}
