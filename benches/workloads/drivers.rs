//! The three ways through a query, each adding a velocity to a position, and two larger kernels.

use harrow_ecs::kernels::random::Stream;
use harrow_ecs::kernels::{Cpu, Level, slices};
use harrow_ecs::prelude::*;
use harrow_ecs::query::Item;
use harrow_ecs::storage::{Slices, SlicesMut};

use super::fountain::{self, DT, Life, Position, Velocity};
use super::{ENTITIES, Work, own_layer, plain};

/// Runs `work` once beforehand, so that the world has its list of matching tables.
pub(super) fn warmed(mut world: World, mut work: impl FnMut(&mut World) + 'static) -> Work {
    work(&mut world);
    Box::new(move || work(&mut world))
}

pub(super) fn split(level: Level) -> World {
    fountain::world(Config::new().level(level), plain::first_drops(ENTITIES, 1)).unwrap()
}

fn whole(level: Level) -> World {
    plain::world(Config::new().level(level), plain::first_drops(ENTITIES, 1)).unwrap()
}

fn move_in_a_loop(world: &mut World) {
    for (mut position, velocity) in world.query::<(&mut plain::Position, &plain::Velocity)>() {
        position.0 += velocity.0 * DT;
    }
}

pub fn for_loop(level: Level) -> Work {
    warmed(whole(level), move_in_a_loop)
}

pub fn for_each_whole(level: Level) -> Work {
    type Terms = (&'static mut plain::Position, &'static plain::Velocity);
    warmed(whole(level), |world: &mut World| {
        world
            .query::<Terms>()
            .for_each(|(mut position, velocity): Item<'_, Terms>| position.0 += velocity.0 * DT);
    })
}

pub fn for_each_split(level: Level) -> Work {
    type Terms = (&'static mut Position, &'static Velocity);
    warmed(split(level), |world: &mut World| {
        world
            .query::<Terms>()
            .for_each(|(mut position, velocity): Item<'_, Terms>| position.0 += velocity.0 * DT);
    })
}

pub fn chunks(level: Level) -> Work {
    warmed(split(level), |world: &mut World| {
        let cpu: Cpu = world.cpu();
        for mut chunk in world.query::<(&mut Position, &Velocity)>().chunks() {
            let (position, velocity): (SlicesMut<'_, Position>, Slices<'_, Velocity>) =
                chunk.columns();
            slices::add_scaled(cpu, position.0.x, velocity.0.x, DT);
            slices::add_scaled(cpu, position.0.y, velocity.0.y, DT);
            slices::add_scaled(cpu, position.0.z, velocity.0.z, DT);
        }
    })
}

pub fn kernel_split(level: Level) -> Work {
    warmed(split(level), |world: &mut World| world.run(advance()))
}

pub fn kernel_whole(level: Level) -> Work {
    #[derive(Component, Lanes, Clone, Copy)]
    struct Place(glam::Vec3);
    #[derive(Component, Lanes, Clone, Copy)]
    struct Speed(glam::Vec3);

    #[kernel]
    fn advance(place: &mut Place, speed: &Speed) {
        place.0 += speed.0 * DT;
    }
    let mut world: World = World::with_config(Config::new().level(level)).unwrap();
    world.spawn_n(ENTITIES, |_: usize| (Place(glam::Vec3::ZERO), Speed(glam::Vec3::ONE))).unwrap();
    warmed(world, |world: &mut World| world.run(advance()))
}

/// It is too long to be inlined at each of its calls, so it must keep the target features itself.
#[helper]
fn wobble<S: Simd>(x: F32<S>, shape: impl Fn(F32<S>) -> F32<S>) -> F32<S> {
    let mut sum: F32<S> = x;
    for harmonic in 1..=8 {
        sum = shape(sum * harmonic as f32 + x).clamp(-4.0, 4.0) + (sum * sum + 1.0).sqrt().fract();
    }
    sum
}

pub fn helper_and_closure(level: Level) -> Work {
    #[kernel]
    fn shake(position: &mut Position, life: &Life) {
        let shape = |x: F32<S>| -> F32<S> { x.lt(life.0).select(x * life.0, x - life.0) };
        position.0.x = wobble(position.0.x, shape);
        position.0.y = wobble(position.0.y, shape);
        position.0.z = wobble(position.0.z, shape);
    }
    warmed(split(level), |world: &mut World| world.run(shake()))
}

pub fn particles(level: Level) -> Work {
    let mut tick: u64 = 0;
    warmed(split(level), move |world: &mut World| {
        tick += 1;
        world.run(fountain::step(Stream::new(1, tick, 0)));
    })
}

pub fn own_kernel(level: Level) -> Work {
    struct Advance;
    impl own_layer::Step<Position, Velocity> for Advance {
        #[inline(always)]
        fn step<S: Simd>(
            mut position: <Position as Lanes>::Of<S>,
            velocity: <Velocity as Lanes>::Of<S>,
        ) -> <Position as Lanes>::Of<S> {
            position.0 += velocity.0 * DT;
            position
        }
    }
    warmed(split(level), own_layer::run::<Position, Velocity, Advance>)
}

#[kernel]
fn advance(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0 * DT;
}

/// One row in a hundred is disabled.
pub fn kernel_disabled(level: Level) -> Work {
    let mut world = split(level);
    for entity in Vec::from_iter(world.query_ref::<Entity>().iter().step_by(100)) {
        world.set_enabled::<Velocity>(entity, false).unwrap();
    }
    warmed(world, |world| world.run(advance()))
}

/// Tables of 20 rows.
pub fn kernel_fragmented(level: Level) -> Work {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[harrow(shared)]
    struct Group(usize);
    let mut world = split(level);
    for (index, entity) in Vec::from_iter(world.query_ref::<Entity>()).into_iter().enumerate() {
        world.insert(entity, Group(index / 20)).unwrap();
    }
    warmed(world, |world| world.run(advance()))
}

pub fn follow(level: Level) -> Work {
    #[derive(Component, Lanes, Clone, Copy)]
    #[harrow(split)]
    struct Chase(Entity, glam::Vec3);
    #[kernel]
    fn follow(chase: &mut Chase, others: Lookup<(&glam::Vec3, &f32)>) {
        let ((place, lead), _) = others.get(chase.0);
        chase.1 = place * lead;
    }
    let mut world = World::with_config(Config::new().level(level)).unwrap();
    let targets = world.spawn_n(ENTITIES, |_| (glam::Vec3::ONE, 2.0_f32)).unwrap();
    world
        .spawn_n(ENTITIES, |index| Chase(targets[index * 7919 % ENTITIES], glam::Vec3::ZERO))
        .unwrap();
    warmed(world, |world| world.run(follow()))
}

/// A parent has ten children.
pub fn of_parent(level: Level) -> Work {
    #[kernel]
    fn attach(position: &mut Position, place: OfParent<glam::Vec3>, scale: OfParent<f32>) {
        position.0 = place.value * scale.value;
    }
    let mut world = split(level);
    for children in Vec::from_iter(world.query_ref::<Entity>()).chunks(10) {
        let parent = world.spawn((glam::Vec3::ONE, 2.0_f32));
        children.iter().for_each(|child| world.set_parent(*child, parent).unwrap());
    }
    warmed(world, |world| world.run(attach()))
}
