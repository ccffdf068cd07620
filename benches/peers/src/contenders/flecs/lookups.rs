//! The rows in which an entity reads the components of another.

use flecs_ecs::prelude::*;
use glam::Vec3;

use super::queries::{cached, for_tables};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Aim, Offset, Position, Radius, Velocity};
use crate::logic;
use crate::scenes::{Families, Hunt, Scene};

/// A target or a parent.
#[derive(Component, Clone, Copy)]
struct Other(Entity);

/// They end in one table, in the order of their ids.
fn spawn_hunters(world: &World, hunt: &Hunt) -> Vec<Entity> {
    let ids = world
        .entity_bulk(hunt.entities() as u32)
        .set(&hunt.bodies.positions)
        .set(&hunt.bodies.velocities)
        .set(&vec![Aim(Vec3::ZERO); hunt.entities()])
        .build();
    for (hunter, target) in hunt.pairs(&ids) {
        world.entity_from_id(hunter).set(Other(target));
    }
    ids
}

fn sum_hunters(world: &World) -> Checksum {
    let mut checksum = Checksum::default();
    world.each::<(&Position, &Aim)>(|(position, aim)| checksum.add_body(position.0, aim.0));
    checksum
}

/// The references are made outside the timed region, and kept in the order of the rows.
pub fn follow(hunt: &Hunt, clock: &mut Clock) -> Checksum {
    let world = World::new();
    let ids = spawn_hunters(&world, hunt);
    let mut targets: Vec<(CachedRef<'_, Position>, CachedRef<'_, Velocity>)> = hunt
        .pairs(&ids)
        .map(|(_, target)| world.entity_from_id(target))
        .map(|target| (target.cached_ref(Position::id()), target.cached_ref(Velocity::id())))
        .collect();
    let query = cached::<(&mut Aim, &Position)>(&world);
    clock.repeat(|_| {
        let mut targets = targets.iter_mut();
        query.each(|(aim, at)| {
            let (there, velocity) = targets.next().expect("each hunter has a target");
            *aim = logic::follow(at, (&there.get(|there| *there), &velocity.get(|speed| *speed)));
        });
    });
    sum_hunters(&world)
}

fn spawn_families(world: &World, families: &Families, link: impl Fn(EntityView<'_>, Entity)) {
    for ((position, velocity, radius), offsets) in families.iter() {
        let parent = world.entity().set(position).set(velocity).set(radius).id();
        for &offset in offsets {
            link(world.entity().set(offset).set(Aim(Vec3::ZERO)), parent);
        }
    }
}

fn sum_children(world: &World) -> Checksum {
    let mut checksum = Checksum::default();
    world.each::<(&Offset, &Aim)>(|(offset, aim)| checksum.add_body(offset.0, aim.0));
    checksum
}

pub fn of_parent_by_id(families: &Families, clock: &mut Clock) -> Checksum {
    let world = World::new();
    spawn_families(&world, families, |child, parent| _ = child.set(Other(parent)));
    let query = cached::<(&mut Aim, &Offset, &Other)>(&world);
    clock.repeat(|_| {
        query.each(|(aim, offset, parent)| {
            let (position, velocity, radius) =
                world.entity_from_id(parent.0).cloned::<(&Position, &Velocity, &Radius)>();
            *aim = logic::attach(offset, (&position, &velocity, &radius));
        });
    });
    sum_children(&world)
}

/// The children of each parent have a table of their own, for which the query finds the parent once.
pub fn of_parent_by_terms(families: &Families, clock: &mut Clock) -> Checksum {
    let world = World::new();
    spawn_families(&world, families, |child, parent| _ = child.child_of(parent));
    let mut builder = world.query::<(&mut Aim, &Offset, &Position, &Velocity, &Radius)>();
    for term in 2..5 {
        builder.term_at(term).parent();
    }
    let query = builder.set_cached().build();
    clock.repeat(|_| {
        for_tables(&query, |table| {
            let position = table.field::<Position>(2).as_slice()[0];
            let velocity = table.field::<Velocity>(3).as_slice()[0];
            let radius = table.field::<Radius>(4).as_slice()[0];
            let (mut aims, offsets) = (table.field_mut::<Aim>(0), table.field::<Offset>(1));
            for (aim, offset) in aims.as_mut_slice().iter_mut().zip(offsets.as_slice()) {
                *aim = logic::attach(offset, (&position, &velocity, &radius));
            }
        });
    });
    sum_children(&world)
}
