//! What the storage costs: the particle step on a world, beside the same code on flat arrays.

#[allow(dead_code)]
#[path = "../examples/particles/fountain.rs"]
mod fountain;
#[allow(dead_code)]
#[path = "../examples/particles/plain.rs"]
mod plain;
#[path = "workloads/selected.rs"]
mod selected;

use criterion::measurement::WallTime;
use criterion::{Bencher, BenchmarkGroup, Criterion, Throughput, criterion_group, criterion_main};
use glam::Vec3;
use harrow_ecs::kernels::geometry::Vec3Lanes;
use harrow_ecs::kernels::random::Stream;
use harrow_ecs::kernels::{Cpu, blocks, dispatch};
use harrow_ecs::prelude::*;

use fountain::{Particle, Position, Velocity};

/// Sixteen values on a cache line, as a column has them.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([f32; 16]);

#[kernel]
fn fly_world(position: &mut Position, velocity: &mut Velocity) {
    fountain::fly(&mut position.0, &mut velocity.0);
}

#[dispatch]
fn fly_flat<S: Simd>(arrays: [&mut [Line]; 6]) {
    let lines: usize = arrays[0].len();
    let [x, y, z, vx, vy, vz]: [&mut [Line]; 6] =
        arrays.map(|array: &mut [Line]| &mut array[..lines]);
    for line in 0..lines {
        for block in blocks::<S>(16) {
            let load = |array: &[Line]| -> F32<S> { block.load(&array[line].0) };
            let mut position: Vec3Lanes<S> = Vec3Lanes::new(load(x), load(y), load(z));
            let mut velocity: Vec3Lanes<S> = Vec3Lanes::new(load(vx), load(vy), load(vz));
            selected::fly(&mut position, &mut velocity);
            block.store(&mut x[line].0, position.x);
            block.store(&mut y[line].0, position.y);
            block.store(&mut z[line].0, position.z);
            block.store(&mut vx[line].0, velocity.x);
            block.store(&mut vy[line].0, velocity.y);
            block.store(&mut vz[line].0, velocity.z);
        }
    }
}

/// Each field of the drops' positions and velocities. They start in different cache sets.
struct Flat([Vec<Line>; 6]);

impl Flat {
    const STAGGER: usize = 5;

    fn new(drops: &[Particle]) -> Flat {
        Flat(std::array::from_fn(|field: usize| {
            let value = |drop: &Particle| -> f32 {
                if field < 3 { drop.0[field] } else { drop.1[field - 3] }
            };
            let mut lines: Vec<Line> = vec![Line([0.0; 16]); field * Flat::STAGGER];
            lines.extend(
                drops
                    .as_chunks()
                    .0
                    .iter()
                    .map(|line: &[Particle; 16]| Line(line.each_ref().map(value))),
            );
            lines
        }))
    }

    fn arrays(&mut self) -> [&mut [Line]; 6] {
        let lines: usize = self.0[0].len();
        self.0.each_mut().map(|array: &mut Vec<Line>| {
            let skip: usize = array.len() - lines;
            &mut array[skip..]
        })
    }
}

fn kernel_at_one_million(criterion: &mut Criterion) {
    let drops: Vec<Particle> = plain::first_drops(1_000_000, 1).collect();
    let mut group: BenchmarkGroup<'_, WallTime> = criterion.benchmark_group("kernel_1m");
    group.throughput(Throughput::Elements(drops.len() as u64));
    for cpu in Cpu::all().skip(1) {
        let mut world: World =
            fountain::world(Config::new().level(cpu.level()), drops.iter().copied()).unwrap();
        let mut flat: Flat = Flat::new(&drops);
        world.run(fly_world());
        fly_flat(cpu, flat.arrays());
        let expected: Flat = Flat::new(&fountain::drops(&world));
        assert!(
            flat.0
                .iter()
                .flatten()
                .zip(expected.0.iter().flatten())
                .all(|(a, b): (&Line, &Line)| a.0 == b.0)
        );

        group.bench_function(format!("{}/world", cpu.level()), |bencher: &mut Bencher<'_>| {
            bencher.iter(|| world.run(fly_world()))
        });
        group.bench_function(format!("{}/flat", cpu.level()), |bencher: &mut Bencher<'_>| {
            bencher.iter(|| fly_flat(cpu, flat.arrays()))
        });
    }
}

fn plain_loop_at_ten_thousand(criterion: &mut Criterion) {
    let mut world: World = plain::world(Config::new(), plain::first_drops(10_000, 1)).unwrap();
    let entities: Vec<Entity> = world.query_ref::<Entity>().iter().collect();
    let (mut positions, mut velocities, mut lives): (Vec<Vec3>, Vec<Vec3>, Vec<f32>) =
        plain::drops(&world).into_iter().collect();

    let mut group: BenchmarkGroup<'_, WallTime> = criterion.benchmark_group("plain_10k");
    group.throughput(Throughput::Elements(entities.len() as u64));
    let mut tick: u64 = 0;
    let mut next_stream = || -> Stream {
        tick += 1;
        Stream::new(1, tick, 0)
    };
    group.bench_function("world", |bencher: &mut Bencher<'_>| {
        bencher.iter(|| plain::step(&mut world, next_stream()))
    });
    group.bench_function("vecs", |bencher: &mut Bencher<'_>| {
        bencher.iter(|| {
            let random: Stream = next_stream();
            for (((entity, position), velocity), life) in
                entities.iter().zip(&mut positions).zip(&mut velocities).zip(&mut lives)
            {
                plain::step_one(*entity, position, velocity, life, random);
            }
        });
    });
}

criterion_group!(benches, kernel_at_one_million, plain_loop_at_ten_thousand);
criterion_main!(benches);
