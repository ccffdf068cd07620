//! A kernel without effects goes in the order of its index. Nothing but the time may show that.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::{Cursor, Kernel};

use super::{SCENES, scene};
use crate::common::{levels, panic_of, seeds};

#[derive(Component, Lanes, Place, Clone, Copy)]
struct Position([f32; 2]);

#[derive(Component, Lanes, Clone, Copy, Debug, Default, PartialEq)]
#[harrow(split, row_versions)]
struct Tally {
    hash: u32,
    visits: u8,
    nearest: Option<Entity>,
}

#[derive(Component)]
struct Idle;

type All = Near<Position>;

#[helper]
fn tally(me: Entity, at: [f32; 2], own: &mut Tally, #[uniform] near: &All) {
    own.visits += 1;
    for other in near.within(at, 1.0 + (me.index() % 3) as f32 * 0.25) {
        own.hash = own.hash.wrapping_mul(31).wrapping_add(other.entity.index());
        if own.hash.is_multiple_of(61) {
            break;
        }
    }
}

#[kernel(Without<Idle>)]
fn look(me: Entity, at: &Position, own: &mut Tally, #[uniform] near: &All) {
    tally(me, at.0, own, near);
    own.nearest = near
        .nearest(at.0, 9.0, |other| other.entity.index() % 8 != me.index() % 8)
        .map(|other| other.entity);
}

fn world(config: Config, seed: u64) -> World {
    let (mut world, mut random) =
        (World::with_config(config.chunk_bytes(1024)).unwrap(), Rng::with_seed(seed));
    let points = scene::<2>(seed, 700, &mut random);
    let ids = world.spawn_n(700, |index| (Position(points[index]), Tally::default())).unwrap();
    for id in ids {
        match random.u32(..200) {
            0 if seed % 2 == 1 => world.set_enabled::<Tally>(id, false).unwrap(),
            1..30 => world.insert(id, Idle).unwrap(),
            30..60 => world.insert(id, 0_u8).unwrap(),
            _ => {}
        }
    }
    world
}

fn tallies(world: &World) -> Vec<(Entity, Tally)> {
    let all = world.query_ref::<(Entity, harrow_ecs::query::IncludeDisabled<&Tally>)>();
    all.iter().map(|(id, tally)| (id, *tally)).collect()
}

#[test]
fn each_row_is_run_once_with_the_results_and_the_marks_of_a_plain_loop() {
    for seed in seeds(0..2 * SCENES) {
        // Every third index is from before some rows moved.
        let prepared = |config: Config| {
            let mut world = world(config, seed);
            let near: All = world.near();
            let first = world.query_ref::<Entity>().iter().next().unwrap();
            if seed % 3 == 2 {
                world.insert(first, 0_u8).unwrap();
            }
            (world, near)
        };
        let (mut plain, near) = prepared(Config::new());
        for (me, at, mut own) in
            plain.query::<(Entity, &Position, &mut Tally)>().filter::<Without<Idle>>()
        {
            tally(me, at.0, &mut own, &near);
            let test = |other: Neighbour<_>| other.entity.index() % 8 != me.index() % 8;
            own.nearest = near.nearest(at.0, 9.0, test).map(|other| other.entity);
        }
        let expected = tallies(&plain);

        for way in 0..3 {
            let level = levels()[(seed as usize + way) % levels().len()].level();
            let (mut world, near) =
                prepared(Config::new().level(level).threads(way + 1).parallel_rows(32));
            let mut cursor = Cursor::new();
            let mut changed = |world: &World| {
                Vec::from_iter(
                    world.query_ref::<Entity>().filter::<Changed<Tally>>().since(&mut cursor),
                )
            };
            changed(&world);
            match way {
                0 => world.run(look(&near)),
                1 => world.query().par_run(look(&near)),
                _ if seed % 3 == 2 => continue,
                _ => {
                    let builder =
                        Schedule::builder().add(Phase::SIMULATION, System::kernel("look", look));
                    builder.build(&mut world).unwrap().run(&mut world, Duration::ZERO);
                }
            }
            assert!(tallies(&world) == expected, "seed {seed}, way {way}, at {level}");
            assert!(
                expected.iter().filter(|it| it.1.visits == 1).map(|it| it.0).eq(changed(&world))
            );
        }
    }
}

#[kernel]
fn rest(own: &mut Tally) {
    own.visits = 0;
}

#[test]
fn it_is_fused_with_no_other_system() {
    let systems =
        [System::kernel("rest", rest), System::kernel("look", look), System::kernel("again", rest)];
    let builder = Schedule::builder().add_all(Phase::SIMULATION, systems);
    let plan = builder.build(&mut World::new()).unwrap().explain();
    assert_eq!(plan.matches("`look` goes in the order of a spatial index").count(), 2, "{plan}");
}

#[test]
fn a_system_that_changes_its_index_between_pieces_is_refused() {
    fn fickle(both: Res<'_, ([All; 2], AtomicUsize)>) -> impl Kernel {
        let (indexes, calls) = both.into_inner();
        look(&indexes[calls.fetch_add(1, Relaxed) % 2])
    }

    let config = Config::new().threads(2).parallel_rows(32);
    let (mut world, other) = (world(config.clone(), 0), world(config, 0));
    world.insert_resource(([world.near(), other.near()] as [All; 2], AtomicUsize::new(0)));
    let builder = Schedule::builder().add(Phase::SIMULATION, System::kernel("fickle", fickle));
    let mut schedule = builder.build(&mut world).unwrap();
    let message = panic_of(|| schedule.run(&mut world, Duration::ZERO).len());
    assert!(message.contains("the same spatial index for all its rows"), "{message}");
}

#[helper]
fn is_odd(other: Neighbour<[f32; 2]>) -> bool {
    other.entity.index() % 2 == 1
}

#[helper]
fn odd_one(at: [f32; 2], #[uniform] near: &All) -> Option<Entity> {
    let other = near.nearest(at, 9.0, is_odd)?;
    is_odd(other).then_some(other.entity)
}

#[kernel]
fn look_by_helper(at: &Position, own: &mut Tally, #[uniform] near: &All) {
    own.nearest = odd_one(at.0, near);
}

#[test]
fn a_helper_can_search_and_be_the_test_and_its_kernel_still_takes_the_route() {
    fn is_routed<K: Kernel>(_: &K) -> bool {
        K::ROUTED
    }
    let mut world = world(Config::new(), 0);
    let near: All = world.near();
    assert!(is_routed(&look_by_helper(&near)));
    world.run(look_by_helper(&near));
    for (at, own) in world.query_ref::<(&Position, &Tally)>() {
        assert_eq!(own.nearest, near.nearest(at.0, 9.0, is_odd).map(|other| other.entity));
    }
}
