//! The rows in which an entity reads the components of another.

use glam::Vec3;
use harrow_ecs::prelude::*;

use super::queries::SplitRadius;
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Aim, Offset, Position, Radius, Velocity};
use crate::fountain::{self, DT};
use crate::logic::{self, LEAD};
use crate::scenes::{Families, Hunt};

const PRESENT: &str = "the other entity has the component";

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct Target(Entity);

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct SplitAim(Vec3);

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct SplitOffset(Vec3);

/// A hunter's own position and velocity are whole or split, and so are its target's: it is a hunter too.
macro_rules! follow {
    ($name:ident, $position:path, $velocity:path) => {
        pub fn $name(hunt: &Hunt, clock: &mut Clock) -> Checksum {
            #[kernel]
            fn follow(
                aim: &mut SplitAim,
                position: &$position,
                target: &Target,
                targets: Lookup<(&$position, &$velocity)>,
            ) {
                let ((there, velocity), _) = targets.get(target.0);
                aim.0 = there.0 + velocity.0 * LEAD - position.0;
            }

            let mut world = World::new();
            let hunters = hunt.bodies.rows().map(|(_, position, velocity)| {
                world.spawn(($position(position.0), $velocity(velocity.0), SplitAim(Vec3::ZERO)))
            });
            let ids: Vec<Entity> = hunters.collect();
            for (hunter, target) in hunt.pairs(&ids) {
                world.insert(hunter, Target(target)).expect("it is alive");
            }
            clock.repeat(|_| world.run(follow()));

            let mut checksum = Checksum::default();
            for (position, aim) in world.query_ref::<(&$position, &SplitAim)>() {
                checksum.add_body(position.0, aim.0);
            }
            checksum
        }
    };
}

follow!(follow_whole, Position, Velocity);
follow!(follow_split, fountain::Position, fountain::Velocity);

fn spawn_families<P: harrow_ecs::Bundle, C: harrow_ecs::Bundle>(
    families: &Families,
    parent: impl Fn(Position, Velocity, Radius) -> P,
    child: impl Fn(Offset) -> C,
) -> World {
    let mut world = World::new();
    for ((position, velocity, radius), offsets) in families.iter() {
        let above = world.spawn(parent(position, velocity, radius));
        for &offset in offsets {
            let below = world.spawn(child(offset));
            world.set_parent(below, above).expect("a tree has no cycle");
        }
    }
    world
}

/// The parents' components are whole or split. The children's are split.
macro_rules! of_parent {
    ($name:ident, $position:path, $velocity:path, $radius:path) => {
        pub fn $name(families: &Families, clock: &mut Clock) -> Checksum {
            #[kernel]
            fn attach(
                aim: &mut SplitAim,
                offset: &SplitOffset,
                position: OfParent<$position>,
                velocity: OfParent<$velocity>,
                radius: OfParent<$radius>,
            ) {
                aim.0 = position.value.0 + velocity.value.0 * DT + offset.0 * radius.value.0;
            }

            let mut world = spawn_families(
                families,
                |position, velocity, radius| {
                    ($position(position.0), $velocity(velocity.0), $radius(radius.0))
                },
                |offset| (SplitOffset(offset.0), SplitAim(Vec3::ZERO)),
            );
            clock.repeat(|_| world.run(attach()));

            let mut checksum = Checksum::default();
            for (offset, aim) in world.query_ref::<(&SplitOffset, &SplitAim)>() {
                checksum.add_body(offset.0, aim.0);
            }
            checksum
        }
    };
}

of_parent!(of_whole_parent, Position, Velocity, Radius);
of_parent!(of_split_parent, fountain::Position, fountain::Velocity, SplitRadius);

pub fn of_parent_each(families: &Families, clock: &mut Clock) -> Checksum {
    type Parent = (OfParent<Position>, OfParent<Velocity>, OfParent<Radius>);
    let mut world = spawn_families(
        families,
        |position, velocity, radius| (position, velocity, radius),
        |offset| (offset, Aim(Vec3::ZERO)),
    );
    clock.repeat(|_| {
        world.query::<(&mut Aim, &Offset, Parent)>().for_each(
            |(mut aim, offset, (position, velocity, radius))| {
                let parent =
                    (position.expect(PRESENT), velocity.expect(PRESENT), radius.expect(PRESENT));
                *aim = logic::attach(offset, parent);
            },
        );
    });

    let mut checksum = Checksum::default();
    for (offset, aim) in world.query_ref::<(&Offset, &Aim)>() {
        checksum.add_body(offset.0, aim.0);
    }
    checksum
}
