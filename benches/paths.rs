//! Timings of the library's own paths, for use while tuning. `HARROW_SIMD` picks the level.

#[path = "workloads/passes.rs"]
mod passes;
mod workloads;

use criterion::measurement::WallTime;
use criterion::{
    BatchSize, Bencher, BenchmarkGroup, Criterion, Throughput, criterion_group, criterion_main,
};
use harrow_ecs::kernels::{Cpu, Level};

use passes::named;
use workloads::{ENTITIES, Work, relations, structure, systems};

fn group<'a>(criterion: &'a mut Criterion, name: &str) -> BenchmarkGroup<'a, WallTime> {
    let mut group: BenchmarkGroup<'_, WallTime> = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(ENTITIES as u64));
    group
}

fn levels(criterion: &mut Criterion) {
    let level: Level = Cpu::detect().unwrap().level();
    let mut group: BenchmarkGroup<'_, WallTime> = group(criterion, level.name());
    for (name, set_up) in passes::all() {
        let mut work: Work = set_up(level);
        group.bench_function(name, |bencher: &mut Bencher<'_>| bencher.iter(&mut work));
    }
}

fn changes(criterion: &mut Criterion) {
    let mut group: BenchmarkGroup<'_, WallTime> = group(criterion, "structure");
    for (name, set_up) in named!(structure as fn() -> Work: spawn, spawn_batch, despawn, insert, insert_tracked, remove, get, own_get, lookup, disable, command_spawn)
    {
        group.bench_function(name, |bencher: &mut Bencher<'_>| {
            bencher.iter_batched_ref(set_up, |work: &mut Work| work(), BatchSize::PerIteration);
        });
    }
}

fn hierarchy(criterion: &mut Criterion) {
    let mut group: BenchmarkGroup<'_, WallTime> = group(criterion, "relations");
    let others = named!(relations as fn() -> Work: set_parent, clear_parent_of_10, clear_parent_of_10k, descendants);
    for (name, set_up) in others {
        group.bench_function(name, |bencher: &mut Bencher<'_>| {
            bencher.iter_batched_ref(set_up, |work: &mut Work| work(), BatchSize::PerIteration);
        });
    }
}

fn calls(criterion: &mut Criterion) {
    let mut group: BenchmarkGroup<'_, WallTime> = group(criterion, "systems");
    for (name, set_up) in named!(systems as fn() -> Work: empty_call, empty_system) {
        let mut work: Work = set_up();
        group.bench_function(name, |bencher: &mut Bencher<'_>| bencher.iter(&mut work));
    }
}

criterion_group!(benches, levels, changes, hierarchy, calls);
criterion_main!(benches);
