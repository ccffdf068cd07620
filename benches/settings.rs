//! What each setting and layout gains or costs: the figures behind the defaults.
//!
//! ```sh
//! cargo bench --features half --bench settings -- ratios
//! ```

mod bodies;
mod race;

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use glam::Vec3;
use half::f16;
use harrow_ecs::prelude::*;
use harrow_ecs::query::Lookup;
use harrow_ecs::{Bundle, Cursor, Pages};

use bodies::{Position, Velocity};
use race::{Way, race, time};

const MILLION: usize = 1_000_000;
const DT: f32 = 1.0 / 60.0;

#[derive(Component, Lanes, Clone, Copy)]
struct WholePosition(Vec3);

#[derive(Component, Lanes, Clone, Copy)]
struct WholeVelocity(Vec3);

#[kernel]
fn advance(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0 * DT;
}

#[kernel]
fn advance_whole(position: &mut WholePosition, velocity: &WholeVelocity) {
    position.0 += velocity.0 * DT;
}

#[kernel]
fn gravity(velocity: &mut Velocity) {
    velocity.0.y -= 9.8 * DT;
}

#[kernel]
fn bounce(position: &Position, velocity: &mut Velocity) {
    velocity.0.y = position.0.y.lt(0.0).select(velocity.0.y.abs(), velocity.0.y);
}

#[kernel(Changed<Velocity>)]
fn advance_changed(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0 * DT;
}

#[kernel]
fn wave(position: &mut Position, velocity: &Velocity) {
    position.0.x = (position.0.x + velocity.0.x).sin() + position.0.x.cos();
}

fn body(index: usize) -> (Position, Velocity) {
    (Position(Vec3::Y * (index % 7) as f32), Velocity(Vec3::ONE))
}

fn whole_body(index: usize) -> (WholePosition, WholeVelocity) {
    (WholePosition(body(index).0.0), WholeVelocity(body(index).1.0))
}

/// A world, and its ids in a random order.
fn filled<B: Bundle>(config: Config, count: usize, row: fn(usize) -> B) -> (World, Vec<Entity>) {
    let mut world: World = World::with_config(config).unwrap();
    let mut ids: Vec<Entity> = world.spawn_n(count, row).unwrap();
    fastrand::Rng::with_seed(1).shuffle(&mut ids);
    (world, ids)
}

fn passes(name: &str, mut world: World, pass: fn(&mut World)) -> Way {
    Way::new(name, move || time(|| pass(&mut world)))
}

fn reads<T: Component>(name: &str, (world, ids): (World, Vec<Entity>), get: fn(&T) -> Vec3) -> Way {
    Way::new(name, move || {
        let all: Lookup<'_, &T> = world.query_ref().lookup();
        let read = |id: &Entity| get(&all.get(*id).unwrap());
        time(|| _ = black_box(ids[..100_000].iter().map(read).sum::<Vec3>()))
    })
}

fn chunk_sizes(criterion: &mut Criterion) {
    let mut with_each = |name: &str, way: fn(&str, Config) -> Way| {
        let mut ways: [Way; 4] = [16, 4, 64, 256].map(|kib: usize| {
            way(&format!("{kib} KiB"), Config::new().threads(1).chunk_bytes(kib << 10))
        });
        race(criterion, name, &mut ways);
    };
    with_each("chunks: a kernel, 1M", |name: &str, config: Config| {
        passes(name, filled(config, MILLION, body).0, |world: &mut World| world.run(advance()))
    });
    with_each("chunks: a closure, 10,000", |name: &str, config: Config| {
        passes(name, filled(config, 10_000, whole_body).0, |world: &mut World| {
            world.query::<(&mut WholePosition, &WholeVelocity)>().for_each(
                |(mut at, speed): (Mut<'_, WholePosition>, &WholeVelocity)| at.0 += speed.0 * DT,
            );
        })
    });
    with_each("chunks: three fused, 4M", |name: &str, config: Config| {
        let mut world: World = filled(config, 4 * MILLION, body).0;
        let mut schedule: Schedule = Schedule::builder()
            .add(Phase::SIMULATION, System::kernel("gravity", gravity))
            .add(Phase::SIMULATION, System::kernel("advance", advance))
            .add(Phase::SIMULATION, System::kernel("bounce", bounce))
            .build(&mut world)
            .unwrap();
        Way::new(name, move || time(|| _ = schedule.run(&mut world, Duration::ZERO)))
    });
    with_each("chunks: after 100 scattered writes, 1M", |name: &str, config: Config| {
        let (mut world, ids): (World, Vec<Entity>) = filled(config, MILLION, body);
        let mut cursor: Cursor = Cursor::new();
        Way::new(name, move || {
            ids[..100]
                .iter()
                .for_each(|id: &Entity| world.get_mut::<Velocity>(*id).unwrap().0.x += 1.0);
            time(|| world.query().since(&mut cursor).run(advance_changed()))
        })
    });
}

fn page_sizes(criterion: &mut Criterion) {
    let mut with_each = |name: &str, way: fn(&str, Config) -> Way| {
        let mut ways: [Way; 2] = [("huge", Pages::Advised), ("plain", Pages::Plain)]
            .map(|(name, pages): (&str, Pages)| way(name, Config::new().pages(pages)));
        race(criterion, name, &mut ways);
    };
    with_each("pages: a kernel, 4M", |name: &str, config: Config| {
        passes(name, filled(config, 4 * MILLION, body).0, |world: &mut World| world.run(advance()))
    });
    with_each("pages: 100,000 random reads, 4M", |name: &str, config: Config| {
        reads(name, filled(config, 4 * MILLION, whole_body), |at: &WholePosition| at.0)
    });
    with_each("pages: filling a new world, 1M", |name: &str, config: Config| {
        Way::new(name, move || {
            let mut world: World = World::with_config(config.clone()).unwrap();
            time(|| _ = world.spawn_n(MILLION, body).unwrap())
        })
    });
}

fn thread_threshold(criterion: &mut Criterion) {
    type Pass = fn(&mut World);
    let light: Pass = |world: &mut World| world.query().par_run(advance());
    let heavy: Pass = |world: &mut World| world.query().par_run(wave());
    for (work, pass) in [("move", light), ("sine and cosine", heavy)] {
        for rows in [2048, 8192, 32_768, 131_072] {
            let mut ways: [Way; 2] = [1, 2].map(|threads: usize| {
                let config: Config = Config::new().threads(threads).parallel_rows(1);
                passes(&format!("on {threads}"), filled(config, rows, body).0, pass)
            });
            race(criterion, &format!("threads: {work}, {rows} rows"), &mut ways);
        }
    }
}

fn layouts(criterion: &mut Criterion) {
    for rows in [10_000, 4 * MILLION] {
        let (split, whole): (World, World) =
            (filled(Config::new(), rows, body).0, filled(Config::new(), rows, whole_body).0);
        let mut ways: [Way; 2] = [
            passes("split", split, |world: &mut World| world.run(advance())),
            passes("whole", whole, |world: &mut World| world.run(advance_whole())),
        ];
        race(criterion, &format!("layouts: a kernel, {rows} rows"), &mut ways);
    }
    let mut ways: [Way; 2] = [
        reads("split", filled(Config::new(), 4 * MILLION, body), |at: &Position| at.0),
        reads("whole", filled(Config::new(), 4 * MILLION, whole_body), |at: &WholePosition| at.0),
    ];
    race(criterion, "layouts: 100,000 random reads, 4M", &mut ways);
}

#[derive(Component, Lanes, Clone, Copy)]
struct Heat(f32);

#[derive(Component, Lanes, Clone, Copy)]
struct Supply(f32);

#[derive(Component, Lanes, Clone, Copy)]
struct NarrowHeat(f16);

#[derive(Component, Lanes, Clone, Copy)]
struct NarrowSupply(f16);

#[kernel]
fn warm(heat: &mut Heat, supply: &Supply) {
    heat.0 = heat.0 * 0.5 + supply.0;
}

#[kernel]
fn warm_narrow(heat: &mut NarrowHeat, supply: &NarrowSupply) {
    heat.0 = heat.0 * 0.5 + supply.0;
}

fn field_widths(criterion: &mut Criterion) {
    for rows in [10_000, 16 * MILLION] {
        let wide: World = filled(Config::new(), rows, |_: usize| (Heat(0.0), Supply(1.0))).0;
        let narrow: World =
            filled(Config::new(), rows, |_: usize| (NarrowHeat(f16::ZERO), NarrowSupply(f16::ONE)))
                .0;
        let mut ways: [Way; 2] = [
            passes("f32", wide, |world: &mut World| world.run(warm())),
            passes("f16", narrow, |world: &mut World| world.run(warm_narrow())),
        ];
        race(criterion, &format!("fields: {rows} rows"), &mut ways);
    }
}

criterion_group!(benches, chunk_sizes, page_sizes, thread_threshold, layouts, field_widths);
criterion_main!(benches);
