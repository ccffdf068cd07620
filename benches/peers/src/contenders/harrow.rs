//! Harrow: kernels on split components where any means will do, and whole components elsewhere.

use glam::Vec3;
use harrow_ecs::kernels::geometry::Vec3Lanes;
use harrow_ecs::prelude::*;
use harrow_ecs::{Mut, PreparedQuery};

use super::{Contender, Role, Way};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Heat, Life, Position, Radius, Velocity, for_tags};
use crate::fountain::{self, DT};
use crate::logic;
use crate::scenes::{Bodies, Drops, Lookups, Planes, Spheres};

pub const CONTENDER: Contender = Contender {
    name: "harrow",
    role: Role::Harrow,
    motion: &[Way("kernel", move_kernel)],
    motion_each: &[Way("prepared for_each", move_each)],
    motion_iter: &[Way("prepared for loop", move_iter)],
    particles: &[Way("kernel", fly_kernel)],
    respawn: &[Way("kernel", step_kernel)],
    cull: &[Way("kernel", cull_kernel)],
    spawn: &[Way("spawn", spawn)],
    spawn_batch: &[Way("spawn_batch", spawn_batch), Way("spawn_columns", spawn_columns)],
    despawn: &[Way("despawn", despawn)],
    insert_remove: &[Way("insert, remove", insert_remove)],
    get: &[Way("lookup", get)],
};

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct SplitRadius(f32);

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct SplitVisible(bool);

#[kernel]
fn advance(position: &mut fountain::Position, velocity: &fountain::Velocity) {
    position.0 += velocity.0 * DT;
}

#[kernel]
fn fly(
    position: &mut fountain::Position,
    velocity: &mut fountain::Velocity,
    life: &mut fountain::Life,
) {
    fountain::fly(&mut position.0, &mut velocity.0);
    life.0 -= DT;
}

#[kernel]
fn cull(
    position: &fountain::Position,
    radius: &SplitRadius,
    visible: &mut SplitVisible,
    #[uniform] planes: Planes,
) {
    let centre: Vec3Lanes<S> = position.0;
    let mut inside: Mask<S> = Mask::splat(true);
    for [a, b, c, d] in planes {
        inside &= (centre.x * a + centre.y * b + centre.z * c + d).ge(-radius.0);
    }
    visible.0 = inside;
}

fn move_kernel(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    for (archetype, position, velocity) in bodies.rows() {
        let entity: Entity =
            world.spawn((fountain::Position(position.0), fountain::Velocity(velocity.0)));
        for_tags!(archetype, |tag| assert!(world.insert(entity, tag).is_ok()));
    }
    clock.repeat(|_: u64| world.run(advance()));

    let mut checksum: Checksum = Checksum::default();
    for (position, velocity) in world.query_ref::<(&fountain::Position, &fountain::Velocity)>() {
        checksum.add_body(position.0, velocity.0);
    }
    checksum
}

type Moving = PreparedQuery<(&'static mut Position, &'static Velocity)>;

fn whole_bodies(bodies: &Bodies) -> (World, Vec<Entity>) {
    let mut world: World = World::new();
    let mut ids: Vec<Entity> = Vec::new();
    for (archetype, position, velocity) in bodies.rows() {
        let entity: Entity = world.spawn((position, velocity));
        for_tags!(archetype, |tag| assert!(world.insert(entity, tag).is_ok()));
        ids.push(entity);
    }
    (world, ids)
}

fn time_move(
    bodies: &Bodies,
    clock: &mut Clock,
    pass: impl Fn(&mut Moving, &mut World),
) -> Checksum {
    let mut world: World = whole_bodies(bodies).0;
    let mut query: Moving = PreparedQuery::new(&world);
    clock.repeat(|_: u64| pass(&mut query, &mut world));

    let mut checksum: Checksum = Checksum::default();
    for (position, velocity) in world.query_ref::<(&Position, &Velocity)>() {
        checksum.add_body(position.0, velocity.0);
    }
    checksum
}

fn move_each(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &mut Moving, world: &mut World| {
        query.query(world).for_each(|(mut position, velocity): (Mut<'_, Position>, &Velocity)| {
            logic::move_one(&mut position, velocity);
        });
    })
}

fn move_iter(bodies: &Bodies, clock: &mut Clock) -> Checksum {
    time_move(bodies, clock, |query: &mut Moving, world: &mut World| {
        for (mut position, velocity) in query.query(world) {
            logic::move_one(&mut position, velocity);
        }
    })
}

fn time_fountain(drops: &Drops, clock: &mut Clock, pass: impl Fn(&mut World, u64)) -> Checksum {
    let bare =
        |row: (Position, Velocity, Life)| -> (Vec3, Vec3, f32) { (row.0.0, row.1.0, row.2.0) };
    let mut world: World =
        fountain::world(Config::new(), drops.rows().map(bare)).expect("the drops fit in memory");
    clock.repeat(|tick: u64| pass(&mut world, tick));

    let mut checksum: Checksum = Checksum::default();
    for (position, velocity, life) in fountain::drops(&world) {
        checksum.add_drop(position, velocity, life);
    }
    checksum
}

fn fly_kernel(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_fountain(drops, clock, |world: &mut World, _: u64| world.run(fly()))
}

fn step_kernel(drops: &Drops, clock: &mut Clock) -> Checksum {
    time_fountain(drops, clock, |world: &mut World, tick: u64| {
        world.run(fountain::step(logic::random(tick)));
    })
}

fn cull_kernel(spheres: &Spheres, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    world
        .spawn_batch(spheres.rows().map(|(position, radius): (Position, Radius)| {
            (fountain::Position(position.0), SplitRadius(radius.0), SplitVisible(false))
        }))
        .expect("the spheres fit in memory");
    clock.repeat(|_: u64| world.run(cull(spheres.planes)));

    let mut checksum: Checksum = Checksum::default();
    for (position, visible) in world.query_ref::<(&fountain::Position, &SplitVisible)>() {
        checksum.add_value(position.0, visible.0);
    }
    checksum
}

fn sum_drops(world: &World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    for (position, velocity, life) in world.query_ref::<(&Position, &Velocity, &Life)>() {
        checksum.add_drop(position.0, velocity.0, life.0);
    }
    checksum
}

fn sum_heat(world: &World) -> Checksum {
    let mut checksum: Checksum = Checksum::default();
    for (position, heat) in world.query_ref::<(&Position, &Heat)>() {
        checksum.add_value(position.0, heat.0);
    }
    checksum
}

fn spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    clock.once(|| {
        drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
            world.spawn((position, velocity, life));
        });
    });
    sum_drops(&world)
}

fn spawn_batch(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let mut ids: Vec<Entity> = Vec::new();
    clock.once(|| ids = world.spawn_batch(drops.rows()).expect("the drops fit in memory"));
    sum_drops(&world)
}

fn spawn_columns(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let mut ids: Vec<Entity> = Vec::new();
    let columns: (&[Position], &[Velocity], &[Life]) =
        (&drops.positions, &drops.velocities, &drops.lives);
    clock.once(|| ids = world.spawn_columns(columns).expect("the drops fit in memory"));
    sum_drops(&world)
}

fn despawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).expect("the drops fit in memory");
    let before: Checksum = sum_drops(&world);
    clock.once(|| {
        for &entity in &ids {
            world.despawn(entity).expect("it is alive");
        }
    });
    before.then(sum_drops(&world))
}

fn insert_remove(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut world: World = World::new();
    let ids: Vec<Entity> = world.spawn_batch(drops.rows()).expect("the drops fit in memory");
    clock.once(|| {
        for (&entity, life) in ids.iter().zip(&drops.lives) {
            world.insert(entity, Heat(life.0)).expect("it is alive");
        }
    });
    let inserted: Checksum = sum_heat(&world);
    clock.once(|| {
        for &entity in &ids {
            world.remove::<Heat>(entity).expect("it has heat");
        }
    });
    inserted.then(sum_heat(&world)).then(sum_drops(&world))
}

fn get(lookups: &Lookups, clock: &mut Clock) -> Checksum {
    let (world, ids): (World, Vec<Entity>) = whole_bodies(&lookups.bodies);
    let picks: Vec<Entity> = lookups.pick(&ids);
    let mut total: u64 = 0;
    clock.repeat(|_: u64| {
        let positions: Lookup<'_, &Position> = world.query_ref().lookup();
        total += logic::look_up(&picks, |entity: &Entity| {
            *positions.get(*entity).expect("it has a position")
        });
    });
    Checksum::of(total)
}
