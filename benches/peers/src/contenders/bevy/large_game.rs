//! The rows of a large game, on the single-threaded executor. The systems need no order.

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::large_game::{LargeGame, ROWS, Record, Stat, for_bundles, for_numbers, for_systems};

fn record<const IN: usize>(inputs: Query<&Stat<IN>, Changed<Stat<IN>>>, mut most: ResMut<Record>) {
    inputs.iter().for_each(|input| most.0 = most.0.max(input.0));
}

fn follow<const IN: usize, const OUT: usize>(
    mut rows: Query<(&Stat<IN>, &mut Stat<OUT>), Changed<Stat<IN>>>,
) {
    rows.iter_mut().for_each(|(input, mut output)| output.0 = output.0.max(input.0 + IN as u32));
}

fn world() -> World {
    let mut world = World::new();
    let mut spawns: Vec<fn(&mut World, u32) -> Entity> = Vec::new();
    let mut inserts: Vec<fn(&mut World, Entity)> = Vec::new();
    macro_rules! spawn {
        ($bundle:expr) => {
            spawns.push(|world, value| world.spawn($bundle(value)).id())
        };
    }
    macro_rules! insert {
        ($bundle:expr) => {
            inserts.push(|world, id| _ = world.entity_mut(id).insert($bundle))
        };
    }
    for_bundles!(spawn, insert);
    for value in 0..2000 * ROWS {
        let entity = spawns[value as usize % 50](&mut world, value);
        inserts[value as usize / 50 % 40](&mut world, entity);
    }
    world
}

fn start(world: &mut World) -> Schedule {
    let mut schedule = Schedule::default();
    macro_rules! add {
        ($system:expr) => {
            schedule.add_systems($system)
        };
    }
    for_systems!(add, record, follow);
    world.init_resource::<Record>();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.run(world);
    schedule
}

pub fn run(scene: &LargeGame, clock: &mut Clock) -> Checksum {
    let mut world = world();
    if scene.times_build {
        clock.once(|| _ = start(&mut world));
    } else {
        let mut schedule = start(&mut world);
        clock.repeat(|_| schedule.run(&mut world));
        world.query::<&mut Stat<7>>().iter_mut(&mut world).for_each(|mut input| input.0 += 9000);
        schedule.run(&mut world);
    }
    let mut total = u64::from(world.resource::<Record>().0);
    macro_rules! sum {
        ($n:expr) => {
            total += world
                .query::<&Stat<{ 100 + $n }>>()
                .iter(&world)
                .map(|it| u64::from(it.0))
                .sum::<u64>()
        };
    }
    for_numbers!(sum, [0 1 2 3 4 5 6 7 8 9]);
    Checksum::of(total)
}
