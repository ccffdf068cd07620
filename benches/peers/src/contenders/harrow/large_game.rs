//! The rows of a large game, on one thread.

use std::time::Duration;

use harrow_ecs::prelude::*;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::large_game::{LargeGame, ROWS, Record, Stat, for_bundles, for_numbers, for_systems};

fn record<const IN: usize>(inputs: Query<&Stat<IN>, Changed<Stat<IN>>>, mut most: ResMut<Record>) {
    inputs.for_each(|input| most.0 = most.0.max(input.0));
}

fn follow<const IN: usize, const OUT: usize>(
    input: &Stat<IN>,
    output: &mut Stat<OUT>,
    _: Where<Changed<Stat<IN>>>,
) {
    output.0 = output.0.max(input.0 + IN as u32);
}

fn world() -> World {
    let mut world = World::with_config(Config::new().threads(1)).expect("one thread is allowed");
    let mut spawns: Vec<fn(&mut World, u32) -> Entity> = Vec::new();
    let mut inserts: Vec<fn(&mut World, Entity)> = Vec::new();
    macro_rules! spawn {
        ($bundle:expr) => {
            spawns.push(|world, value| world.spawn($bundle(value)))
        };
    }
    macro_rules! insert {
        ($bundle:expr) => {
            inserts.push(|world, id| world.insert(id, $bundle).expect("it is alive"))
        };
    }
    for_bundles!(spawn, insert);
    for value in 0..2000 * ROWS {
        let entity = spawns[value as usize % 50](&mut world, value);
        inserts[value as usize / 50 % 40](&mut world, entity);
    }
    assert_eq!(world.tables().count(), 2000);
    world
}

fn start(world: &mut World) -> Schedule {
    let mut systems = Vec::new();
    macro_rules! add {
        ($system:expr) => {
            systems.push($system.into_system())
        };
    }
    for_systems!(add, record, follow);
    let builder = Schedule::builder().add_resource(Record(0)).add_all(Phase::SIMULATION, systems);
    let mut schedule = builder.build(world).expect("the systems are valid");
    schedule.run(world, Duration::ZERO);
    schedule
}

pub fn run(scene: &LargeGame, clock: &mut Clock) -> Checksum {
    let mut world = world();
    if scene.times_build {
        clock.once(|| _ = start(&mut world));
    } else {
        let mut schedule = start(&mut world);
        clock.repeat(|_| _ = schedule.run(&mut world, Duration::ZERO));
        world.query::<&mut Stat<7>>().for_each(|mut input| input.0 += 9000);
        schedule.run(&mut world, Duration::ZERO);
    }
    let mut total = u64::from(world.resource::<Record>().expect("it was added").0);
    macro_rules! sum {
        ($n:expr) => {
            total += world
                .query_ref::<&Stat<{ 100 + $n }>>()
                .iter()
                .map(|it| u64::from(it.0))
                .sum::<u64>()
        };
    }
    for_numbers!(sum, [0 1 2 3 4 5 6 7 8 9]);
    Checksum::of(total)
}
