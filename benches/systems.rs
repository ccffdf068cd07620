//! What fusion and threads gain. `HARROW_SIMD` picks the level.
//!
//! ```sh
//! cargo bench --bench systems            # the ratios, and then criterion
//! cargo bench --bench systems -- ratios  # no benchmark has this name, which leaves the ratios
//! ```

mod race;

use std::sync::Arc;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use glam::Vec3;
use harrow_ecs::kernels::geometry::Vec3Lanes;
use harrow_ecs::kernels::{Cpu, blocks, dispatch};
use harrow_ecs::prelude::*;
use harrow_ecs::schedule::ScheduleBuilder;
use rayon::prelude::{ParallelIterator, ParallelSliceMut};
use rayon::{ThreadPool, ThreadPoolBuilder};

use race::{Way, race, time};

const DT: f32 = 1.0 / 60.0;

#[derive(Component, Lanes, Clone, Copy, PartialEq, Debug)]
#[harrow(split)]
struct Position(Vec3);

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct Velocity(Vec3);

#[derive(Component, Lanes, Clone, Copy, PartialEq, Debug)]
#[harrow(split)]
struct Life(f32);

#[kernel]
fn gravity(velocity: &mut Velocity) {
    velocity.0.y -= 9.8 * DT;
}

#[kernel]
fn drag(velocity: &mut Velocity) {
    velocity.0 *= 0.999;
}

#[kernel]
fn advance(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0 * DT;
}

#[kernel]
fn bounce(position: &Position, velocity: &mut Velocity) {
    if position.0.y < 0.0 {
        velocity.0.y = -velocity.0.y;
    }
}

#[kernel]
fn age(position: &Position, life: &mut Life) {
    life.0 -= if position.0.y < 0.0 { 2.0 * DT } else { DT };
}

#[kernel]
fn all_five(position: &mut Position, velocity: &mut Velocity, life: &mut Life) {
    let mut speed: Vec3Lanes<S> = velocity.0;
    speed.y -= 9.8 * DT;
    speed *= 0.999;
    position.0 += speed * DT;
    let below: Mask<S> = position.0.y.lt(0.0);
    speed.y = below.select(-speed.y, speed.y);
    velocity.0 = speed;
    life.0 -= below.select(2.0 * DT, DT);
}

fn drops(count: usize) -> World {
    let mut world: World = World::with_config(Config::new().threads(1)).unwrap();
    let drop = |index: usize| -> (Position, Velocity, Life) {
        (
            Position(Vec3::Y * (index % 7) as f32),
            Velocity(Vec3::splat((index % 5) as f32)),
            Life(9.0),
        )
    };
    world.spawn_n(count, drop).unwrap();
    world
}

/// Each turn checks the first rows against a small world that runs the one kernel.
fn frames(name: &str, builder: ScheduleBuilder) -> Way {
    let (mut world, mut oracle): (World, World) = (drops(4_000_000), drops(1000));
    let mut schedule: Schedule = builder.build(&mut world).unwrap();
    Way::new(name, move || {
        let taken: Duration = time(|| _ = schedule.run(&mut world, Duration::ZERO));
        oracle.run(all_five());
        let found = world.query_ref::<(&Position, &Life)>().iter().take(oracle.len());
        assert!(found.eq(oracle.query_ref::<(&Position, &Life)>()));
        taken
    })
}

fn fusion(criterion: &mut Criterion) {
    let five = || -> ScheduleBuilder {
        Schedule::builder()
            .add(Phase::SIMULATION, System::kernel("gravity", gravity))
            .add(Phase::SIMULATION, System::kernel("drag", drag))
            .add(Phase::SIMULATION, System::kernel("advance", advance))
            .add(Phase::SIMULATION, System::kernel("bounce", bounce))
            .add(Phase::SIMULATION, System::kernel("age", age))
    };
    let one: ScheduleBuilder =
        Schedule::builder().add(Phase::SIMULATION, System::kernel("all", all_five));
    let mut ways: [Way; 3] =
        [frames("fused", five()), frames("apart", five().fusion(false)), frames("one kernel", one)];
    race(criterion, "five kernels, 4M", &mut ways);
}

/// Seven kernels, on rows that have 64 more bytes that none of them uses.
fn wide_rows(criterion: &mut Criterion) {
    for count in [100, 1_000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 4_000_000] {
        let way = |name: &str, fusion: bool| {
            let (mut world, frames) = (drops(count), (200_000 / count).max(1));
            world.query::<&Life>().insert([0.0_f32; 16]).unwrap();
            let systems = [
                System::kernel("gravity", gravity),
                System::kernel("drag", drag),
                System::kernel("advance", advance),
                System::kernel("bounce", bounce),
                System::kernel("age", age),
                System::kernel("drag again", drag),
                System::kernel("advance again", advance),
            ];
            let builder = Schedule::builder().add_all(Phase::SIMULATION, systems).fusion(fusion);
            let mut schedule = builder.build(&mut world).unwrap();
            Way::new(name, move || {
                time(|| (0..frames).for_each(|_| _ = schedule.run(&mut world, Duration::ZERO)))
            })
        };
        let name = format!("seven kernels, wide rows, {count}");
        race(criterion, &name, &mut [way("fused", true), way("apart", false)]);
    }
}

const ANGLES: usize = 1_000_000;

/// It is bound by arithmetic and not by memory, so a second core can halve it.
#[helper]
fn swing<S: Simd>(angle: F32<S>) -> F32<S> {
    angle.sin() + (angle * 0.5).cos()
}

#[kernel]
fn swing_all(angle: &mut f32) {
    *angle = swing(*angle);
}

#[dispatch]
fn swing_slice<S: Simd>(angles: &mut [f32]) {
    for block in blocks::<S>(angles.len()) {
        block.store(angles, swing(block.load(angles)));
    }
}

/// Checks one turn against a single value that takes the same steps.
fn follow(cpu: Cpu, expected: &mut [f32; 1], last: f32) {
    swing_slice(cpu, expected);
    assert_eq!(last, expected[0]);
}

fn scaling(criterion: &mut Criterion) {
    let cpu: Cpu = Cpu::detect().unwrap();
    let pool: Arc<ThreadPool> = Arc::new(ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    let system = |name: &str, config: Config| -> Way {
        let mut world: World = World::with_config(config).unwrap();
        let last: Entity = world.spawn_n(ANGLES, |_: usize| 0.5_f32).unwrap()[ANGLES - 1];
        let builder: ScheduleBuilder =
            Schedule::builder().add(Phase::SIMULATION, System::kernel("swing", swing_all));
        let (mut schedule, mut expected): (Schedule, [f32; 1]) =
            (builder.build(&mut world).unwrap(), [0.5]);
        Way::new(name, move || {
            let taken: Duration = time(|| _ = schedule.run(&mut world, Duration::ZERO));
            follow(cpu, &mut expected, *world.get::<f32>(last).unwrap());
            taken
        })
    };
    let plain = |name: &str, pool: Option<Arc<ThreadPool>>| -> Way {
        let (mut angles, mut expected): (Vec<f32>, [f32; 1]) = (vec![0.5; ANGLES], [0.5]);
        Way::new(name, move || {
            let taken: Duration = time(|| match &pool {
                Some(pool) => pool.install(|| {
                    angles.par_chunks_mut(4096).for_each(|part: &mut [f32]| swing_slice(cpu, part));
                }),
                None => swing_slice(cpu, &mut angles),
            });
            follow(cpu, &mut expected, angles[ANGLES - 1]);
            taken
        })
    };
    let mut ways: [Way; 4] = [
        system("system, 1", Config::new().threads(1)),
        system("system, 2", Config::new().thread_pool(Arc::clone(&pool))),
        plain("plain, 1", None),
        plain("rayon, 2", Some(pool)),
    ];
    race(criterion, "threads, 1M", &mut ways);
}

criterion_group!(benches, fusion, wide_rows, scaling);
criterion_main!(benches);
