//! A thread that flushes subnormals or rounds another way gives the same bits, and keeps its mode.
#![cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]

use std::arch::asm;
use std::hint::black_box;
use std::time::Duration;

use harrow_ecs::kernels::{Cpu, Sum, slices};
use harrow_ecs::prelude::*;

use crate::common::{levels, panic_of};

/// Flush to zero, subnormals as zero, and rounding down, up and towards zero.
#[cfg(target_arch = "x86_64")]
const MODES: [u32; 5] = [1 << 15, 1 << 6, 1 << 13, 2 << 13, 3 << 13];
#[cfg(target_arch = "aarch64")]
const MODES: [u32; 4] = [1 << 24, 1 << 22, 2 << 22, 3 << 22];

/// As an audio library does.
fn set_mode(mode: u32) {
    // SAFETY: it sets only defined bits of this thread's own mode, on a thread that the test has started.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("ldmxcsr [{}]", in(reg) &(0x1f80 | mode), options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("msr fpcr, {}", in(reg) u64::from(mode), options(nostack));
    }
}

fn is_standard() -> bool {
    let [tiny, one, step] = black_box([f32::from_bits(1), 1.0, f32::EPSILON]);
    let sums = black_box([tiny + tiny, one + step * 0.25, one + step * 0.75]);
    sums.map(f32::to_bits) == [2, 0x3f80_0000, 0x3f80_0001]
}

fn on_a_thread<T: Send>(mode: u32, work: impl FnOnce() -> T + Send) -> T {
    let run = || {
        set_mode(mode);
        let result = work();
        assert_eq!(is_standard(), mode == 0, "the thread lost its mode");
        result
    };
    std::thread::scope(|scope| scope.spawn(run).join().unwrap())
}

/// Subnormals, and numbers whose thirds are rounded.
fn value(index: usize) -> f32 {
    f32::from_bits([1000, 0x0080_0000, 0x3f80_0001][index % 3] + index as u32)
}

#[kernel]
fn shrink(x: &mut f32) {
    *x /= 3.0;
}

#[kernel]
fn add_up(x: &f32, #[reduce] total: &mut Sum<f32>) {
    total.add(*x);
}

/// The pool is started by the calling thread, and so inherits its mode.
fn bits_after(work: fn(&mut World), cpu: Cpu, threads: usize) -> Vec<u32> {
    let config = Config::new().level(cpu.level()).threads(threads).parallel_rows(1);
    let mut world = World::with_config(config.chunk_bytes(1024)).unwrap();
    world.spawn_n(500, value).unwrap();
    work(&mut world);
    world.query_ref::<&f32>().iter().map(|x| x.to_bits()).collect()
}

fn assert_same_bits(work: fn(&mut World)) {
    for cpu in levels() {
        let expected = on_a_thread(0, || bits_after(work, cpu, 1));
        assert_ne!(expected, bits_after(|_| {}, cpu, 1));
        for (mode, threads) in MODES.into_iter().flat_map(|mode| [(mode, 1), (mode, 2)]) {
            let found = on_a_thread(mode, || bits_after(work, cpu, threads));
            assert!(found == expected, "mode {mode:#x} at {} on {threads} threads", cpu.level());
        }
    }
}

fn plain(name: &'static str) -> System {
    System::new(name, |all: Query<&mut f32>| all.iter().for_each(|mut x| *x /= 3.0))
}

fn run(world: &mut World, systems: impl IntoIterator<Item = System>) {
    let add = |all: harrow_ecs::schedule::ScheduleBuilder, one| all.add(Phase::SIMULATION, one);
    let builder = systems.into_iter().fold(Schedule::builder(), add);
    builder.build(world).unwrap().run(world, Duration::ZERO);
}

#[test]
fn kernels_and_their_reductions_give_the_same_bits() {
    assert_same_bits(|world| {
        let mut total = Sum::new();
        world.run(shrink());
        world.query().par_run(shrink());
        world.run(add_up(&mut total));
        world.query().par_run(add_up(&mut total));
        world.spawn(total.value());
    });
}

#[test]
fn the_closures_of_queries_give_the_same_bits() {
    assert_same_bits(|world| {
        world.query::<&mut f32>().for_each(|mut x| *x /= 3.0);
        world.query::<&mut f32>().par_for_each(|mut x| *x /= 3.0);
        world.query::<&mut f32>().par_chunks(|chunk| {
            chunk.into_columns().iter_mut().for_each(|x| *x /= 3.0);
        });
    });
}

#[test]
fn dispatched_functions_give_the_same_bits() {
    assert_same_bits(|world| {
        let (source, mut target) = (Vec::from_iter((0..50).map(value)), [0.0; 50]);
        slices::add_scaled(world.cpu(), &mut target, &source, 0.3);
        world.spawn_batch(target).unwrap();
        world.spawn(slices::sum(world.cpu(), &source[..1]));
    });
}

#[test]
fn every_kind_of_system_gives_the_same_bits() {
    assert_same_bits(|world| {
        let exclusive = System::exclusive("exclusive", |world, ()| {
            world.query::<&mut f32>().iter().for_each(|mut x| *x /= 3.0);
        });
        let each = System::for_each::<&mut f32, (), ()>("each", |mut x, ()| *x /= 3.0);
        run(world, [plain("plain"), System::kernel("kernel", shrink), each, exclusive]);
    });
}

#[cfg(feature = "glam")]
#[test]
fn transforms_have_the_same_bits() {
    assert_same_bits(|world| {
        use harrow_ecs::glam::Vec3;
        let small = Transform { scale: Vec3::splat(0.3), ..Transform::IDENTITY };
        let at = Transform::from_translation(Vec3::new(value(0), value(1), value(2)));
        let (parent, child) = (world.spawn(small), world.spawn((at, WorldTransform::default())));
        world.set_parent(child, parent).unwrap();
        world.propagate_transforms();
        let place = world.get::<WorldTransform>(child).unwrap().0.translation;
        world.spawn_batch(place.to_array()).unwrap();
    });
}

#[cfg(feature = "save")]
#[test]
fn files_keep_the_same_bits() {
    assert_same_bits(|world| {
        use harrow_ecs::save::{Load, Schema, Type};
        world.set_schema(&Schema::new().with(Type::<f32>::component("x"))).unwrap();
        for file in [world.to_json().unwrap().into_bytes(), world.to_binary().unwrap()] {
            world.load(&file, Load::scene()).unwrap();
        }
        let first = world.query_ref::<Entity>().iter().next().unwrap();
        let json = world.get_json(first, "x").unwrap();
        world.set_json(first, "x", &json).unwrap();
    });
}

#[test]
fn a_mode_that_an_exclusive_system_sets_reaches_no_later_system_and_outlasts_the_frame() {
    std::thread::spawn(|| {
        let mut world = World::with_config(Config::new().threads(1)).unwrap();
        let audio = System::exclusive("audio", |_, ()| set_mode(MODES[0]));
        run(&mut world, [audio, System::new("later", || assert!(is_standard()))]);
        assert!(!is_standard());
    })
    .join()
    .unwrap();
}

#[test]
fn a_mode_that_any_other_system_sets_is_reported() {
    std::thread::spawn(|| {
        let mut world = World::with_config(Config::new().threads(1)).unwrap();
        let (log, failures) = std::sync::mpsc::channel();
        world.set_error_handler(move |failure| log.send(failure.error.to_string()).unwrap());
        run(&mut world, [System::new("audio", || set_mode(MODES[0]))]);
        assert!(failures.try_recv().unwrap().contains("flush subnormals"));
        run(&mut world, [System::new("later", || assert!(is_standard()))]);
        assert!(failures.try_recv().is_err() && !is_standard());
    })
    .join()
    .unwrap();
}

#[test]
fn a_panic_gives_the_thread_its_mode_back() {
    let message = on_a_thread(MODES[0], || {
        let mut world = World::new();
        world.spawn(0_u8);
        panic_of(|| world.query::<&u8>().for_each(|_| panic!("standard: {}", is_standard())))
    });
    assert_eq!(message, "standard: true");
}

#[test]
fn chunk_components_are_worked_out_in_the_standard_mode() {
    on_a_thread(MODES[0], || {
        let mut world = World::new();
        world.spawn(1.0_f32);
        assert_eq!(world.query::<&f32>().update_chunk_component(|_| assert!(is_standard())), 1);
    });
}

#[cfg(feature = "pulp")]
#[test]
fn work_for_pulp_gives_the_same_bits() {
    assert_same_bits(|world| {
        // To `pulp`, a closure is a `WithSimd`.
        world.query::<&mut f32>().run_pulp(|mut chunk| {
            chunk.columns().iter_mut().for_each(|x| *x /= 3.0);
            move || chunk.columns().iter_mut().for_each(|x| *x /= 3.0)
        });
        let third = world.cpu().pulp().dispatch(|| black_box(value(0)) / 3.0);
        world.spawn(third);
    });
}
