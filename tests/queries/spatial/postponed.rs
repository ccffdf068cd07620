//! The few rows of a block that get as far as a search are run later, together. Nothing but the time may show that.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use harrow_ecs::Cursor;
use harrow_ecs::prelude::*;
use harrow_ecs::query::IncludeDisabled;

use crate::common::heap::ALLOCATIONS;
use crate::common::{levels, seeds};

#[derive(Component, Lanes, Place, Clone, Copy)]
struct Position([f32; 2]);

#[derive(Component, Lanes, Clone, Copy, Debug, Default, PartialEq)]
#[harrow(split, row_versions)]
struct Scout {
    wait: u32,
    visits: u8,
    hash: u32,
}

#[derive(Component)]
struct Prey;

type Herd = Near<Position, (), With<Prey>>;

/// A kernel, and its own text as a plain function.
macro_rules! both {
    ($kernel:ident, $plain:ident, |$at:ident, $own:ident, $near:ident| $body:block) => {
        #[kernel]
        fn $kernel($at: &Position, $own: &mut Scout, #[uniform] $near: &Herd) $body

        fn $plain($at: &Position, $own: &mut Scout, $near: &Herd) $body
    };
}

both!(after_return, plain_after_return, |at, own, near| {
    own.visits += 1;
    if own.wait > 0 {
        own.wait -= 1;
        return;
    }
    own.wait = 5;
    let found = near.nearest(at.0, f32::INFINITY, |_| true);
    assert!(found.is_some());
    if let Some(prey) = found {
        own.hash = prey.entity.index();
    }
});

both!(in_branches, plain_in_branches, |at, own, near| {
    own.visits += 1;
    if own.wait == 0 {
        for prey in near.within(at.0, 2.0) {
            own.hash = own.hash.wrapping_mul(31).wrapping_add(prey.entity.index());
        }
    } else if own.wait == 1 {
        own.visits += 10;
        let Some(prey) = near.nearest(at.0, 1.0, |_| true) else { return };
        own.hash ^= prey.entity.index();
    } else {
        own.wait -= 1;
    }
});

both!(before_more, plain_before_more, |at, own, near| {
    if own.wait == 0 {
        for _ in near.within(at.0, 2.0) {
            own.hash += 1;
        }
    }
    own.visits += 1;
});

/// With an even seed the scouts are in the index, and go in its order.
fn world(config: Config, seed: u64, count: usize) -> World {
    let (mut world, mut random) = (World::with_config(config).unwrap(), Rng::with_seed(seed));
    let most = [2, 9, 40][seed as usize % 3];
    for index in 0..count {
        let at = Position([random.f32() * 30.0, random.f32() * 30.0]);
        let id = world.spawn((at, Scout { wait: random.u32(..most), ..Scout::default() }));
        if seed.is_multiple_of(2) || index % 10 == 0 {
            world.insert(id, Prey).unwrap();
        }
        if seed % 5 == 3 && random.u8(..20) == 0 {
            world.set_enabled::<Scout>(id, false).unwrap();
        }
    }
    world
}

fn scouts(world: &World) -> Vec<Scout> {
    world.query_ref::<IncludeDisabled<&Scout>>().iter().map(|scout| *scout).collect()
}

#[test]
fn each_row_is_run_once_with_the_results_and_the_marks_of_a_plain_loop() {
    type Run = fn(&mut World, &Herd);
    type Plain = fn(&Position, &mut Scout, &Herd);
    let kernels: [(Run, Plain); 3] = [
        (|world, near| world.query().par_run(after_return(near)), plain_after_return),
        (|world, near| world.query().par_run(in_branches(near)), plain_in_branches),
        (|world, near| world.query().par_run(before_more(near)), plain_before_more),
    ];
    for seed in seeds(0..12) {
        for (number, (run, plain)) in kernels.into_iter().enumerate() {
            let mut expected = world(Config::new(), seed, 1300);
            let near = expected.near();
            for (at, mut own) in expected.query::<(&Position, &mut Scout)>() {
                plain(at, &mut own, &near);
            }
            let level = levels().iter().rev().cycle().nth(seed as usize / 4).unwrap().level();
            let config = Config::new().level(level).threads(1 + seed as usize % 4 / 3);
            let (mut world, mut cursor) =
                (world(config.parallel_rows(256), seed, 1300), Cursor::new());
            let mut changed = |world: &World| {
                world.query_ref::<Entity>().filter::<Changed<Scout>>().since(&mut cursor).count()
            };
            let (enabled, near) = (changed(&world), world.near());
            run(&mut world, &near);
            assert!(
                scouts(&world) == scouts(&expected),
                "seed {seed}, kernel {number}, at {level}"
            );
            assert_eq!(changed(&world), enabled);
        }
    }
}

/// Counts the blocks that get to the search.
#[derive(Clone, Copy)]
struct Blocks<'a>(&'a AtomicUsize);

impl Blocks<'_> {
    fn radius(self) -> f32 {
        self.0.fetch_add(1, Relaxed);
        1.0
    }
}

#[kernel]
fn counted(at: &Position, own: &mut Scout, #[uniform] near: &Herd, #[uniform] blocks: Blocks<'_>) {
    if own.wait == 0 {
        for _ in near.within(at.0, blocks.radius()) {
            own.hash += 1;
        }
    }
}

#[test]
fn the_searches_fill_whole_registers_and_a_second_run_allocates_nothing() {
    for seed in [1, 4] {
        let (mut world, blocks) =
            (world(Config::new().threads(1), seed, 2000), AtomicUsize::new(0));
        let searches = scouts(&world).iter().filter(|scout| scout.wait == 0).count();
        let (near, lanes) = (world.near(), world.cpu().level().lanes());
        world.run(counted(&near, Blocks(&blocks)));
        assert!(blocks.load(Relaxed) <= searches / lanes + 20, "{blocks:?} for {searches}");
        world.run(counted(&near, Blocks(&blocks)));
        let before = ALLOCATIONS.get();
        world.run(counted(&near, Blocks(&blocks)));
        assert_eq!(ALLOCATIONS.get(), before);
    }
}
