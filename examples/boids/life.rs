//! Births and deaths, as commands that several threads record at once.
//!
//! The commands are played at the end of the tick in the order of the rows, whichever thread recorded
//! them. So each chick gets the same id, and with it the same random numbers, in every run.

use glam::Vec2;
use harrow_ecs::kernels::random::{Draws, Stream};
use harrow_ecs::prelude::*;
use harrow_ecs::query::Item;

use super::boid::{Life, MEAN_LIFE, Position, Sky, hatch};

/// How far from its parent a chick appears.
const NEST: f32 = 0.1;

/// An event. A system that wrote the [`Census`] itself would have to stay on one thread.
pub enum News {
    Birth,
    Death,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Census {
    pub spawned: u64,
    pub despawned: u64,
}

/// A kernel records commands and sends events as plain code does.
#[kernel]
pub fn age(
    entity: Entity,
    life: &mut Life,
    #[uniform] time: Res<Time>,
    mut commands: Commands,
    mut news: EventWriter<News>,
) {
    life.0 -= time.delta_secs();
    if life.0 <= 0.0 {
        commands.despawn(entity);
        news.send(News::Death);
    }
}

pub type Parent = (Entity, &'static Position);
pub type Breeding<'a> =
    (Res<'a, Sky>, Res<'a, Census>, Res<'a, Time>, Stream, Commands<'a>, EventWriter<'a, News>);

/// Births match deaths when the sky is full, and stop at twice that, which bounds the population.
pub fn breed(
    (entity, position): Item<'_, Parent>,
    (sky, census, time, random, mut commands, mut news): Breeding<'_>,
) {
    let plenty: f32 =
        1.0 - (census.spawned as i64 - census.despawned as i64) as f32 / sky.room as f32;
    // `hatch` takes draws 0 and 1.
    let draws: Draws = random.of(entity);
    if draws.uniform(2) < plenty * time.delta_secs() / MEAN_LIFE {
        commands.spawn(hatch(position.0 + Vec2::from(draws.unit_vector2(3)) * NEST, draws));
        news.send(News::Birth);
    }
}

pub fn count(news: EventReader<News>, mut census: ResMut<Census>) {
    for item in news {
        match item {
            News::Birth => census.spawned += 1,
            News::Death => census.despawned += 1,
        }
    }
}
