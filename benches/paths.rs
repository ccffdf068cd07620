//! Timings of the library's own paths, for use while tuning. `HARROW_SIMD` picks the level.

mod workloads;

use criterion::measurement::WallTime;
use criterion::{
    BatchSize, Bencher, BenchmarkGroup, Criterion, Throughput, criterion_group, criterion_main,
};
use harrow_ecs::kernels::{Cpu, Level};

use workloads::{ENTITIES, Work, drivers, relations, stock, structure, styles, systems};

/// Each function with its name.
macro_rules! named {
    ($module:ident as $kind:ty: $($name:ident),*) => { [$((stringify!($name), $module::$name as $kind)),*] };
}

fn group<'a>(criterion: &'a mut Criterion, name: &str) -> BenchmarkGroup<'a, WallTime> {
    let mut group: BenchmarkGroup<'_, WallTime> = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(ENTITIES as u64));
    group
}

fn passes(criterion: &mut Criterion) {
    type SetUp = fn(Level) -> Work;
    let level: Level = Cpu::detect().unwrap().level();
    let mut group: BenchmarkGroup<'_, WallTime> = group(criterion, level.name());
    let stock = named!(stock as SetUp: add_scaled, sum, bounds, frustum).into_iter();
    let styles = named!(styles as SetUp: fly_by_if, fly_by_select, wear_by_if, wear_by_select);
    for (name, set_up) in stock.chain(styles).chain(named! {
        drivers as SetUp: for_loop, for_each_whole, for_each_split, chunks, kernel_whole, kernel_split,
        own_kernel, kernel_disabled, kernel_fragmented, follow, of_parent, helper_and_closure, particles
    }) {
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
    let propagate: fn() -> Work = || relations::propagate(Cpu::detect().unwrap().level());
    let others = named!(relations as fn() -> Work: set_parent, clear_parent_of_10, clear_parent_of_10k, descendants);
    for (name, set_up) in others.into_iter().chain([("propagate", propagate)]) {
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

criterion_group!(benches, passes, changes, hierarchy, calls);
criterion_main!(benches);
