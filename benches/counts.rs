//! Instruction counts under callgrind, each with a hard limit. Run them with `.ci/counts`.
//!
//! A limit is in instructions for one entity, about 5% above the count with Rust 1.95 on x86-64.
//! Valgrind has no AVX-512.

// The macros of `iai-callgrind` make public modules.
#![allow(missing_docs)]

mod workloads;

use harrow_ecs::kernels::Level;
use iai_callgrind::{
    Callgrind, EventKind, LibraryBenchmarkConfig, library_benchmark, library_benchmark_group, main,
};

use workloads::{ENTITIES, Work, drivers, relations, searches, stock, structure, styles, systems};

fn at_most(per_entity: f64) -> LibraryBenchmarkConfig {
    let limit: u64 = (per_entity * ENTITIES as f64) as u64;
    let mut config: LibraryBenchmarkConfig = LibraryBenchmarkConfig::default();
    config.tool(Callgrind::with_args(["--cache-sim=no"]).hard_limits([(EventKind::Ir, limit)]));
    config
}

macro_rules! limits {
    ($($name:ident: $work:expr => $limit:literal;)*) => {
        // It returns the work, so that dropping its world is not counted.
        #[library_benchmark]
        $(#[bench::$name(args = ($work), config = at_most($limit))])*
        fn count(mut work: Work) -> Work {
            work();
            work
        }
    };
}

limits! {
    add_scaled_scalar: stock::add_scaled(Level::Scalar) => 1.71;
    add_scaled_sse2: stock::add_scaled(Level::Sse2) => 1.86;
    add_scaled_sse42: stock::add_scaled(Level::Sse42) => 1.86;
    add_scaled_avx2: stock::add_scaled(Level::Avx2) => 0.662;
    sum_scalar: stock::sum(Level::Scalar) => 0.588;
    sum_sse2: stock::sum(Level::Sse2) => 0.63;
    sum_sse42: stock::sum(Level::Sse42) => 0.63;
    sum_avx2: stock::sum(Level::Avx2) => 0.336;
    bounds_scalar: stock::bounds(Level::Scalar) => 7.6;
    bounds_sse2: stock::bounds(Level::Sse2) => 1.18;
    bounds_sse42: stock::bounds(Level::Sse42) => 1.18;
    bounds_avx2: stock::bounds(Level::Avx2) => 0.61;
    frustum_scalar: stock::frustum(Level::Scalar) => 20.8;
    frustum_sse2: stock::frustum(Level::Sse2) => 20.8;
    frustum_sse42: stock::frustum(Level::Sse42) => 21.3;
    frustum_avx2: stock::frustum(Level::Avx2) => 8.3;
    particles_scalar: drivers::particles(Level::Scalar) => 60.3;
    particles_sse2: drivers::particles(Level::Sse2) => 18.0;
    particles_sse42: drivers::particles(Level::Sse42) => 16.7;
    particles_avx2: drivers::particles(Level::Avx2) => 8.1;

    // Each pair has one limit, 5% above the count with `select`.
    fly_by_if: styles::fly_by_if(Level::Avx2) => 4.71;
    fly_by_select: styles::fly_by_select(Level::Avx2) => 4.71;
    wear_by_if: styles::wear_by_if(Level::Avx2) => 2.06;
    wear_by_select: styles::wear_by_select(Level::Avx2) => 2.06;

    for_loop: drivers::for_loop(Level::Avx2) => 14.3;
    for_each_whole: drivers::for_each_whole(Level::Avx2) => 1.9;
    for_each_split: drivers::for_each_split(Level::Avx2) => 1.84;
    chunks: drivers::chunks(Level::Avx2) => 2.96;
    kernel_whole: drivers::kernel_whole(Level::Avx2) => 4.95;
    kernel_split: drivers::kernel_split(Level::Avx2) => 1.67;
    own_kernel: drivers::own_kernel(Level::Avx2) => 1.67;
    kernel_disabled: drivers::kernel_disabled(Level::Avx2) => 4.25;
    kernel_fragmented: drivers::kernel_fragmented(Level::Avx2) => 4.5;
    follow: drivers::follow(Level::Avx2) => 43.0;
    of_parent: drivers::of_parent(Level::Avx2) => 24.3;
    helper_and_closure: drivers::helper_and_closure(Level::Avx2) => 75.0;
    within: searches::within(Level::Avx2) => 295.0;
    seldom_nearest: searches::seldom_nearest(Level::Avx2) => 119.0;
    spawn: structure::spawn() => 138.0;
    spawn_batch: structure::spawn_batch() => 41.2;
    despawn: structure::despawn() => 142.0;
    insert: structure::insert() => 259.0;
    remove: structure::remove() => 233.0;
    insert_tracked: structure::insert_tracked() => 460.0;
    get: structure::get() => 47.2;
    own_get: structure::own_get() => 47.2;
    lookup: structure::lookup() => 24.8;
    disable: structure::disable() => 102.0;
    command_spawn: structure::command_spawn() => 237.0;
    set_parent: relations::set_parent() => 361.0;
    clear_parent_of_10: relations::clear_parent_of_10() => 305.0;
    clear_parent_of_10k: relations::clear_parent_of_10k() => 307.0;
    descendants: relations::descendants() => 31.2;
    propagate: relations::propagate(Level::Avx2) => 88.5;
    empty_call: systems::empty_call() => 5.3;
    // At most 50 more than a call.
    empty_system: systems::empty_system() => 55.0;
}

library_benchmark_group!(name = all; benchmarks = count);
main!(library_benchmark_groups = all);
