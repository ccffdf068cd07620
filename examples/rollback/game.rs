//! A world, its schedule, and what a snapshot holds of them. Nothing here knows of the network.

use std::error::Error;
use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::save::{Schema, Type};

use super::battle::{self, Armies, Army, Crowds, Fallen, Fighter, Fighting, Follower};
use super::input::{Input, Inputs};
use super::unit::{Health, ONE, Position, Post, Velocity, enlist};

const STEP: Duration = Duration::from_millis(20);

/// A snapshot refuses a resource or an event that isn't listed here, so none can be forgotten.
fn schema() -> Schema {
    Schema::new()
        .with(Type::<Position>::component("position"))
        .with(Type::<Velocity>::component("velocity"))
        .with(Type::<Post>::component("post"))
        .with(Type::<Health>::component("health"))
        .with(Type::<Armies>::resource("armies"))
        .events::<Fallen>()
        // No tick reads what an earlier one left in these.
        .local::<Inputs>()
        .local::<Crowds>()
}

/// Even a small battle goes to several threads, which changes no result.
pub fn config() -> Config {
    Config::new().parallel_rows(1_024)
}

pub struct Game {
    pub world: World,
    schedule: Schedule,
}

impl Game {
    /// Two armies of `entities` units in all, whose front lines already touch.
    pub fn new(config: Config, entities: u32) -> Result<Game, Box<dyn Error>> {
        let mut world: World = World::with_config(config)?;
        world.set_schema(&schema())?;
        let armies: [Army; 2] = [0, 1].map(|player: u32| Army {
            banner: [(13 + 6 * player as i32) * ONE, 16 * ONE],
            full_strength: ((entities + 1 - player) / 2).into(),
            recruited: 0,
            fallen: 0,
        });
        world.insert_resource(Armies(armies));
        world.insert_resource(Crowds::new());
        world.insert_resource(Inputs([Input::IDLE; 2]));

        // Systems start at tick 1, so none of them has this stream.
        let random: Stream = Stream::new(world.seed(), 0, 0);
        world.spawn_n(entities as usize, |index: usize| {
            enlist(index % 2, armies[index % 2].banner, random.of(index as u64))
        })?;

        let systems: [System; 6] = [
            System::new("command", battle::command),
            System::for_each::<Follower, (), Res<Armies>>("steer", battle::steer),
            System::kernel("march", battle::march),
            System::new("muster", battle::muster),
            System::for_each::<Fighter, (), Fighting>("fight", battle::fight),
            System::new("tally", battle::tally),
        ];
        let schedule: Schedule =
            Schedule::builder().add_all(Phase::SIMULATION, systems).build(&mut world)?;
        Ok(Game { world, schedule })
    }

    pub fn tick(&mut self, inputs: [Input; 2]) {
        self.world.insert_resource(Inputs(inputs));
        self.schedule.run(&mut self.world, STEP);
    }
}
