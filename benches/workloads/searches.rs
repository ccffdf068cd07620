//! Kernels that search a spatial index, in which each entity has about ten neighbours.

use glam::Vec2;
use harrow_ecs::kernels::Level;
use harrow_ecs::prelude::*;

use super::drivers::warmed;
use super::{ENTITIES, Work};

#[derive(Component, Lanes, Clone, Copy)]
struct Push(Vec2);

fn crowd(level: Level) -> World {
    let (mut world, mut random) =
        (World::with_config(Config::new().level(level)).unwrap(), fastrand::Rng::with_seed(1));
    let side = (ENTITIES as f32 * 0.314).sqrt();
    let row = |_| (Vec2::new(random.f32(), random.f32()) * side, Push(Vec2::ZERO));
    world.spawn_n(ENTITIES, row).unwrap();
    world
}

pub fn within(level: Level) -> Work {
    #[kernel]
    fn spread(at: &Vec2, push: &mut Push, #[uniform] near: &Near<Vec2>) {
        for other in near.within(*at, 1.0) {
            push.0 += *at - other.position;
        }
    }
    warmed(crowd(level), |world| {
        let near = world.near();
        world.run(spread(&near));
    })
}

/// One entity in eight searches.
pub fn seldom_nearest(level: Level) -> Work {
    #[kernel]
    fn seek(entity: Entity, at: &Vec2, push: &mut Push, #[uniform] near: &Near<Vec2>) {
        if !entity.index().is_multiple_of(8) {
            return;
        }
        if let Some(other) = near.nearest(at.perp().abs(), 5.0, |_| true) {
            push.0 = other.position;
        }
    }
    warmed(crowd(level), |world| {
        let near = world.near();
        world.run(seek(&near));
    })
}
