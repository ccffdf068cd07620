//! The rows in which an entity reads the components of another, through one view of them all.

use glam::Vec3;
use hecs::{Entity, World};

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Aim, Offset, Position, Radius, Velocity};
use crate::logic;
use crate::scenes::{Families, Hunt};

const PRESENT: &str = "the other entity has the components";

/// A target or a parent.
struct Other(Entity);

pub fn follow(hunt: &Hunt, clock: &mut Clock) -> Checksum {
    let mut world = World::new();
    let hunters = hunt.bodies.rows().map(|(_, at, velocity)| (at, velocity, Aim(Vec3::ZERO)));
    let ids: Vec<Entity> = hunters.map(|hunter| world.spawn(hunter)).collect();
    for (hunter, target) in hunt.pairs(&ids) {
        world.insert_one(hunter, Other(target)).expect("it is alive");
    }
    clock.repeat(|_| {
        let targets = world.view::<(&Position, &Velocity)>();
        world.query::<(&mut Aim, &Position, &Other)>().iter().for_each(|(aim, at, target)| {
            *aim = logic::follow(at, targets.get(target.0).expect(PRESENT));
        });
    });

    let mut checksum = Checksum::default();
    for (position, aim) in world.query_mut::<(&Position, &Aim)>() {
        checksum.add_body(position.0, aim.0);
    }
    checksum
}

pub fn of_parent(families: &Families, clock: &mut Clock) -> Checksum {
    let mut world = World::new();
    for (parent, offsets) in families.iter() {
        let parent = world.spawn(parent);
        for &offset in offsets {
            world.spawn((offset, Aim(Vec3::ZERO), Other(parent)));
        }
    }
    clock.repeat(|_| {
        let parents = world.view::<(&Position, &Velocity, &Radius)>();
        world.query::<(&mut Aim, &Offset, &Other)>().iter().for_each(|(aim, offset, parent)| {
            *aim = logic::attach(offset, parents.get(parent.0).expect(PRESENT));
        });
    });

    let mut checksum = Checksum::default();
    for (offset, aim) in world.query_mut::<(&Offset, &Aim)>() {
        checksum.add_body(offset.0, aim.0);
    }
    checksum
}
