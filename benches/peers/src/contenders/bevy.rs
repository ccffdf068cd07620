//! `bevy_ecs`: kept `QueryState`s, straight on the world, with no schedule or commands.
//!
//! Every write bypasses change detection, which the other contenders don't pay for either.

use bevy_ecs::prelude::*;
use harrow_ecs::kernels::random::Stream;

use super::{Contender, Role, Way};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Heat, Key, Life, Position, Radius, Velocity, Visible, for_tags};
use crate::logic;
use crate::scenes::{Bodies, Drops, Lookups, Planes, Spheres};

pub const CONTENDER: Contender = Contender {
    name: "bevy",
    role: Role::Peer,
    motion: &[
        Way("for_each", move_each),
        Way("for loop", move_iter),
        Way("contiguous slices", move_slices::<false>),
        Way("contiguous slices, cast to floats", move_slices::<true>),
    ],
    motion_each: &[Way("for_each", move_each)],
    motion_iter: &[Way("for loop", move_iter)],
    particles: &[Way("for_each", fly_each), Way("contiguous slices", fly_slices)],
    respawn: &[Way("for_each", step_each), Way("contiguous slices", step_slices)],
    cull: &[Way("for_each", cull_each), Way("contiguous slices", cull_slices)],
    spawn: &[Way("spawn", spawn)],
    spawn_batch: &[Way("spawn_batch", spawn_batch)],
    despawn: &[Way("despawn", despawn)],
    insert_remove: &[
        Way("table storage", insert_remove::<Heat>),
        Way("sparse set storage", insert_remove::<SparseHeat>),
    ],
    get: &[Way("Query::get", get)],
};

const DENSE: &str = "the components are stored in tables";

fn spawn_bodies(bodies: &Bodies) -> (World, Vec<Entity>) {
    let mut world: World = World::new();
    let mut ids: Vec<Entity> = Vec::new();
    for (archetype, position, velocity) in bodies.rows() {
        let mut entity: EntityWorldMut<'_> = world.spawn((position, velocity));
        for_tags!(archetype, |tag| entity.insert(tag));
        ids.push(entity.id());
    }
    (world, ids)
}

type Moving = QueryState<(&'static mut Position, &'static Velocity)>;

fn time_move(
    bodies: &Bodies,
    clock: &mut Clock,
    pass: impl Fn(&mut Moving, &mut World),
) -> Checksum {
    let mut world: World = spawn_bodies(bodies).0;
    let mut query: Moving = world.query();
    clock.repeat(|_: u64| pass(&mut query, &mut world));

    let mut checksum: Checksum = Checksum::default();
    for (position, velocity) in query.iter(&world) {
        checksum.add_body(position.0, velocity.0);
    }
    checksum
}

fn move_each(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &mut Moving, world: &mut World| {
        query.iter_mut(world).for_each(
            |(mut position, velocity): (Mut<'_, Position>, &Velocity)| {
                logic::move_one(position.bypass_change_detection(), velocity);
            },
        );
    })
}

fn move_iter(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &mut Moving, world: &mut World| {
        for (mut position, velocity) in query.iter_mut(world) {
            logic::move_one(position.bypass_change_detection(), velocity);
        }
    })
}

fn move_slices<const FLAT: bool>(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &mut Moving, world: &mut World| {
        for (mut positions, velocities) in query.contiguous_iter_mut(world).expect(DENSE) {
            logic::move_slices::<FLAT>(positions.bypass_change_detection(), velocities);
        }
    })
}

fn sum_drops(world: &mut World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    for (position, velocity, life) in world.query::<(&Position, &Velocity, &Life)>().iter(world) {
        checksum.add_drop(position.0, velocity.0, life.0);
    }
    checksum
}

type Flying = QueryState<(&'static mut Position, &'static mut Velocity, &'static mut Life)>;
type FlyingItem<'w> = (Mut<'w, Position>, Mut<'w, Velocity>, Mut<'w, Life>);

fn time_fly(drops: &Drops, clock: &mut Clock, pass: impl Fn(&mut Flying, &mut World)) -> Checksum {
    let mut world: World = World::new();
    world.spawn_batch(drops.rows());
    let mut query: Flying = world.query();
    clock.repeat(|_: u64| pass(&mut query, &mut world));
    sum_drops(&mut world)
}

fn fly_each(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_fly(drops, clock, |query: &mut Flying, world: &mut World| {
        query.iter_mut(world).for_each(|(mut position, mut velocity, mut life): FlyingItem<'_>| {
            logic::fly_one(
                position.bypass_change_detection(),
                velocity.bypass_change_detection(),
                life.bypass_change_detection(),
            );
        });
    })
}

fn fly_slices(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_fly(drops, clock, |query: &mut Flying, world: &mut World| {
        for (mut positions, mut velocities, mut lives) in
            query.contiguous_iter_mut(world).expect(DENSE)
        {
            logic::fly_slices(
                positions.bypass_change_detection(),
                velocities.bypass_change_detection(),
                lives.bypass_change_detection(),
            );
        }
    })
}

type Stepping =
    QueryState<(&'static Key, &'static mut Position, &'static mut Velocity, &'static mut Life)>;
type SteppingItem<'w> = (&'w Key, Mut<'w, Position>, Mut<'w, Velocity>, Mut<'w, Life>);

fn time_step(
    drops: &Drops,
    clock: &mut Clock,
    pass: impl Fn(&mut Stepping, &mut World, Stream),
) -> Checksum {
    let mut world: World = World::new();
    world.spawn_batch(drops.keyed_rows());
    let mut query: Stepping = world.query();
    clock.repeat(|tick: u64| pass(&mut query, &mut world, logic::random(tick)));
    sum_drops(&mut world)
}

fn step_each(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_step(drops, clock, |query: &mut Stepping, world: &mut World, random: Stream| {
        query.iter_mut(world).for_each(
            |(key, mut position, mut velocity, mut life): SteppingItem<'_>| {
                logic::step_one(
                    key,
                    position.bypass_change_detection(),
                    velocity.bypass_change_detection(),
                    life.bypass_change_detection(),
                    random,
                );
            },
        );
    })
}

fn step_slices(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_step(drops, clock, |query: &mut Stepping, world: &mut World, random: Stream| {
        for (keys, mut positions, mut velocities, mut lives) in
            query.contiguous_iter_mut(world).expect(DENSE)
        {
            logic::step_slices(
                keys,
                positions.bypass_change_detection(),
                velocities.bypass_change_detection(),
                lives.bypass_change_detection(),
                random,
            );
        }
    })
}

type Culling = QueryState<(&'static Position, &'static Radius, &'static mut Visible)>;

fn time_cull(
    spheres: &Spheres,
    clock: &mut Clock,
    pass: impl Fn(&mut Culling, &mut World, Planes),
) -> Checksum {
    let mut world: World = World::new();
    world.spawn_batch(spheres.rows().map(|row: (Position, Radius)| (row, Visible(false))));
    let mut query: Culling = world.query();
    clock.repeat(|_: u64| pass(&mut query, &mut world, spheres.planes));

    let mut checksum: Checksum = Checksum::default();
    for (position, _, visible) in query.iter(&world) {
        checksum.add_value(position.0, visible.0);
    }
    checksum
}

fn cull_each(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    time_cull(spheres, clock, |query: &mut Culling, world: &mut World, planes: Planes| {
        query.iter_mut(world).for_each(
            move |(position, radius, mut visible): (&Position, &Radius, Mut<'_, Visible>)| {
                logic::cull_one(position, radius, visible.bypass_change_detection(), &planes);
            },
        );
    })
}

fn cull_slices(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    time_cull(spheres, clock, |query: &mut Culling, world: &mut World, planes: Planes| {
        for (positions, radii, mut flags) in query.contiguous_iter_mut(world).expect(DENSE) {
            logic::cull_slices(positions, radii, flags.bypass_change_detection(), planes);
        }
    })
}

fn spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    clock.once(|| {
        drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
            world.spawn((position, velocity, life));
        });
    });
    sum_drops(&mut world)
}

fn spawn_batch(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    // The iterator spawns as it is dropped.
    clock.once(|| drop(world.spawn_batch(drops.rows())));
    sum_drops(&mut world)
}

fn despawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).collect();
    let before: Checksum = sum_drops(&mut world);
    clock.once(|| {
        for &entity in &ids {
            world.despawn(entity);
        }
    });
    before.then(sum_drops(&mut world))
}

/// The storage that bevy's docs advise for a component that often comes and goes.
#[derive(Component, Clone, Copy)]
#[component(storage = "SparseSet")]
struct SparseHeat(Heat);

impl From<Heat> for SparseHeat {
    fn from(heat: Heat) -> SparseHeat {
        SparseHeat(heat)
    }
}

impl From<SparseHeat> for Heat {
    fn from(sparse: SparseHeat) -> Heat {
        sparse.0
    }
}

fn insert_remove<H: Component + Copy + From<Heat> + Into<Heat>>(
    drops: &Drops,
    clock: &mut Clock,
) -> Checksum {
    let sum_heat = |world: &mut World| -> Checksum {
        let mut checksum: Checksum = Checksum::default();
        for (position, &heat) in world.query::<(&Position, &H)>().iter(world) {
            checksum.add_value(position.0, heat.into().0);
        }
        checksum
    };
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).collect();
    clock.once(|| {
        for (&entity, life) in ids.iter().zip(&drops.lives) {
            world.entity_mut(entity).insert(H::from(Heat(life.0)));
        }
    });
    let inserted: Checksum = sum_heat(&mut world);
    clock.once(|| {
        for &entity in &ids {
            world.entity_mut(entity).remove::<H>();
        }
    });
    inserted.then(sum_heat(&mut world)).then(sum_drops(&mut world))
}

/// `World::get` takes about 40% longer.
fn get(lookups: &Lookups, clock: &mut Clock) -> Checksum {
    let (mut world, ids): (World, Vec<Entity>) = spawn_bodies(&lookups.bodies);
    let picks: Vec<Entity> = lookups.pick(&ids);
    let mut state: QueryState<&Position> = world.query();
    let mut total: u64 = 0;
    clock.repeat(|_: u64| {
        let query: Query<'_, '_, &Position> = state.query(&world);
        total += logic::look_up(&picks, |entity: &Entity| {
            *query.get(*entity).expect("it has a position")
        });
    });
    Checksum::of(total)
}
