//! The first boids, and the schedule that moves them.

use std::time::Duration;

use glam::Vec2;
use harrow_ecs::Error;
use harrow_ecs::kernels::random::{Draws, Stream};
use harrow_ecs::prelude::*;
use harrow_ecs::schedule::ScheduleBuilder;

use super::boid::{Boid, Sky, hatch};
use super::life::{self, Breeding, Census, Parent};
use super::{neighbours, steering};

pub const STEP: Duration = Duration::from_millis(40);

/// One step. Its result is that of running these one at a time from the top. The schedule works out
/// from their parameters which can be fused, and which can run at once.
pub fn systems() -> ScheduleBuilder {
    let systems: [System; 10] = [
        System::kernel("look", neighbours::look),
        System::kernel("separate", steering::separate),
        System::kernel("align", steering::align),
        System::kernel("cohere", steering::cohere),
        System::kernel("wander", steering::wander),
        System::kernel("cruise", steering::cruise),
        System::kernel("fly", steering::fly),
        System::for_each::<Parent, (), Breeding>("breed", life::breed),
        System::kernel("age", life::age),
        System::new("count", life::count),
    ];
    Schedule::builder().add_all(Phase::SIMULATION, systems)
}

/// The settings that suit boids. A search for neighbours is slow, so far fewer rows than usual are
/// worth a second thread.
pub fn config() -> Config {
    Config::new().parallel_rows(512)
}

/// A world with `entities` boids, scattered at random.
pub fn world(config: Config, entities: u32) -> Result<World, Error> {
    let mut world: World = World::with_config(config)?;
    let sky: Sky = Sky::with_room(entities);
    world.insert_resource(sky);
    world.insert_resource(Census::default());

    // Systems start at tick 1, so none of them has this stream.
    let random: Stream = Stream::new(world.seed(), 0, 0);
    world.spawn_n(entities as usize, |index: usize| {
        let draws: Draws = random.of(index as u64);
        let position: Vec2 = Vec2::new(draws.uniform(2), draws.uniform(3)) * sky.size;
        let (position, velocity, mut life, view): Boid = hatch(position, draws);
        // They are of all ages, so that some die from the first steps on.
        life.0 *= draws.uniform(4);
        (position, velocity, life, view)
    })?;
    Ok(world)
}
