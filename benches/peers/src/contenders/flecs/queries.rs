//! The rows that read and write components in place: passes and lookups.

use flecs_ecs::prelude::*;
use harrow_ecs::kernels::random::Stream;

use super::{spawn_drops, sum_drops};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Key, Life, Position, Radius, TAGS, Velocity, Visible};
use crate::logic;
use crate::scenes::{Bodies, Drops, Lookups, Planes, Scene, Spheres};

pub fn cached<T: QueryTuple>(world: &World) -> Query<T> {
    world.query::<T>().set_cached().build()
}

/// Calls `each` for every table of a query.
#[inline(always)]
pub fn for_tables<T: QueryTuple>(query: &Query<T>, mut each: impl FnMut(&TableIter<'_>)) {
    query.run(|mut table: TableIter<'_>| {
        while table.next() {
            each(&table);
        }
    });
}

fn spawn_bodies(world: &World, bodies: &Bodies) -> Vec<Entity> {
    let tags: [Entity; TAGS] = std::array::from_fn(|_: usize| world.entity().id());
    let ids: Vec<Entity> = world
        .entity_bulk(bodies.entities() as u32)
        .set(&bodies.positions)
        .set(&bodies.velocities)
        .build();
    for (&entity, (archetype, ..)) in ids.iter().zip(bodies.rows()) {
        for bit in (0..TAGS).filter(|bit: &usize| archetype & (1 << bit) != 0) {
            world.entity_from_id(entity).add(tags[bit]);
        }
    }
    ids
}

type Moving<'w> = (&'w mut Position, &'w Velocity);

fn time_move(bodies: &Bodies, clock: &mut Clock, pass: impl Fn(&Query<Moving<'_>>)) -> Checksum {
    let world: World = World::new();
    spawn_bodies(&world, bodies);
    let query: Query<Moving<'_>> = cached(&world);
    clock.repeat(|_: u64| pass(&query));

    let mut checksum: Checksum = Checksum::default();
    query.each(|(position, velocity): Moving<'_>| checksum.add_body(position.0, velocity.0));
    checksum
}

pub fn move_each(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &Query<Moving<'_>>| {
        query.each(|(position, velocity): Moving<'_>| logic::move_one(position, velocity));
    })
}

/// A flecs query is no `Iterator`. This is the `for` loop that its docs show.
pub fn move_iter(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &Query<Moving<'_>>| {
        for_tables(query, |table: &TableIter<'_>| {
            let mut positions: FieldMut<'_, Position, true> = table.field_mut::<Position>(0);
            let velocities: Field<'_, Velocity, true> = table.field::<Velocity>(1);
            for row in table.iter() {
                logic::move_one(&mut positions[row], &velocities[row]);
            }
        });
    })
}

pub fn move_slices<const FLAT: bool>(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &Query<Moving<'_>>| {
        for_tables(query, |table: &TableIter<'_>| {
            logic::move_slices::<FLAT>(
                table.field_mut::<Position>(0).as_mut_slice(),
                table.field::<Velocity>(1).as_slice(),
            );
        });
    })
}

type Flying<'w> = (&'w mut Position, &'w mut Velocity, &'w mut Life);

fn time_fly(drops: &Drops, clock: &mut Clock, pass: impl Fn(&Query<Flying<'_>>)) -> Checksum {
    let world: World = World::new();
    spawn_drops(&world, drops);
    let query: Query<Flying<'_>> = cached(&world);
    clock.repeat(|_: u64| pass(&query));
    sum_drops(&world)
}

pub fn fly_each(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_fly(drops, clock, |query: &Query<Flying<'_>>| {
        query.each(|(position, velocity, life): Flying<'_>| {
            logic::fly_one(position, velocity, life)
        });
    })
}

pub fn fly_slices(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_fly(drops, clock, |query: &Query<Flying<'_>>| {
        for_tables(query, |table: &TableIter<'_>| {
            logic::fly_slices(
                table.field_mut::<Position>(0).as_mut_slice(),
                table.field_mut::<Velocity>(1).as_mut_slice(),
                table.field_mut::<Life>(2).as_mut_slice(),
            );
        });
    })
}

type Stepping<'w> = (&'w Key, &'w mut Position, &'w mut Velocity, &'w mut Life);

fn time_step(
    drops: &Drops,
    clock: &mut Clock,
    pass: impl Fn(&Query<Stepping<'_>>, Stream),
) -> Checksum {
    let world: World = World::new();
    for (entity, &key) in spawn_drops(&world, drops).into_iter().zip(&drops.keys) {
        world.entity_from_id(entity).set(key);
    }
    let query: Query<Stepping<'_>> = cached(&world);
    clock.repeat(|tick: u64| pass(&query, logic::random(tick)));
    sum_drops(&world)
}

pub fn step_each(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_step(drops, clock, |query: &Query<Stepping<'_>>, random: Stream| {
        query.each(|(key, position, velocity, life): Stepping<'_>| {
            logic::step_one(key, position, velocity, life, random);
        });
    })
}

pub fn step_slices(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_step(drops, clock, |query: &Query<Stepping<'_>>, random: Stream| {
        for_tables(query, |table: &TableIter<'_>| {
            logic::step_slices(
                table.field::<Key>(0).as_slice(),
                table.field_mut::<Position>(1).as_mut_slice(),
                table.field_mut::<Velocity>(2).as_mut_slice(),
                table.field_mut::<Life>(3).as_mut_slice(),
                random,
            );
        });
    })
}

type Culling<'w> = (&'w Position, &'w Radius, &'w mut Visible);

fn time_cull(
    spheres: &Spheres,
    clock: &mut Clock,
    pass: impl Fn(&Query<Culling<'_>>, Planes),
) -> Checksum {
    let world: World = World::new();
    let flags: Vec<Visible> = vec![Visible(false); spheres.entities()];
    world
        .entity_bulk(spheres.entities() as u32)
        .set(&spheres.positions)
        .set(&spheres.radii)
        .set(&flags)
        .build();
    let query: Query<Culling<'_>> = cached(&world);
    clock.repeat(|_: u64| pass(&query, spheres.planes));

    let mut checksum: Checksum = Checksum::default();
    query.each(|(position, _, visible): Culling<'_>| checksum.add_value(position.0, visible.0));
    checksum
}

pub fn cull_each(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    time_cull(spheres, clock, |query: &Query<Culling<'_>>, planes: Planes| {
        query.each(move |(position, radius, visible): Culling<'_>| {
            logic::cull_one(position, radius, visible, &planes);
        });
    })
}

pub fn cull_slices(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    time_cull(spheres, clock, |query: &Query<Culling<'_>>, planes: Planes| {
        for_tables(query, |table: &TableIter<'_>| {
            logic::cull_slices(
                table.field::<Position>(0).as_slice(),
                table.field::<Radius>(1).as_slice(),
                table.field_mut::<Visible>(2).as_mut_slice(),
                planes,
            );
        });
    })
}

/// What flecs advises for repeated access, and ten times as fast as `get` or `cloned` on an id. The
/// references are made outside the timed region.
pub fn get(lookups: &Lookups, clock: &mut Clock) -> Checksum {
    let world: World = World::new();
    let mut references: Vec<CachedRef<'_, Position>> = lookups
        .pick(&spawn_bodies(&world, &lookups.bodies))
        .into_iter()
        .map(|entity: Entity| world.entity_from_id(entity).cached_ref(Position::id()))
        .collect();
    let mut total: u64 = 0;
    clock.repeat(|_: u64| {
        total += logic::look_up(&mut references, |reference: &mut CachedRef<'_, Position>| {
            reference.get(|position: &mut Position| *position)
        });
    });
    Checksum::of(total)
}

pub fn world_get<const CLONED: bool>(lookups: &Lookups, clock: &mut Clock) -> Checksum {
    let world = World::new();
    let picks = lookups.pick(&spawn_bodies(&world, &lookups.bodies));
    let mut total = 0;
    clock.repeat(|_| {
        total += logic::look_up(&picks, |&id| match CLONED {
            true => world.entity_from_id(id).cloned::<&Position>(),
            false => world.entity_from_id(id).get::<&Position>(|position| *position),
        });
    });
    Checksum::of(total)
}
