//! An index follows its world, with a schedule and without.

use std::time::Duration;

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::schedule::ScheduleError;

use crate::common::heap::ALLOCATIONS;
use crate::common::{panic_of, seeds};

#[derive(Component, Lanes, Place, Clone, Copy, Debug, PartialEq)]
struct Position([f32; 2]);

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
struct Mass(u32);

#[derive(Component, Clone)]
struct Hidden;

type Shown = (Without<Hidden>, WithoutTarget<ChildOf>);
type Listed = Vec<(Entity, [f32; 2], Mass)>;

fn listed<F>(near: &Near<Position, Mass, F>) -> Listed {
    near.within([0.0; 2], f32::INFINITY).map(|it| (it.entity, it.position, it.components)).collect()
}

/// It must hold just the entities that a query gives. It returns them in its order.
fn checked<F: harrow_ecs::query::Filter>(world: &World) -> Listed {
    let all = listed(&world.near::<Position, Mass, F>());
    let rows = world.query_ref::<(Entity, &Position, &Mass)>().filter::<F>();
    let mut both = [all.clone(), rows.iter().map(|it| (it.0, it.1.0, *it.2)).collect()];
    both.iter_mut().for_each(|list| list.sort_by_key(|it| it.0.index()));
    assert_eq!(both[0], both[1]);
    all
}

fn edit(world: &mut World, random: &mut Rng, kinds: u32) {
    let ids = Vec::from_iter(world.query_ref::<Entity>());
    let place = Position([(); 2].map(|()| random.f32() * 9.0));
    let [a, b] = [(); 2].map(|()| random.choice(ids.iter().copied()).unwrap_or(Entity::DANGLING));
    match random.u32(..kinds) {
        0 => _ = world.spawn((place, Mass(0))),
        1 => _ = world.despawn(a),
        2 => _ = world.get_mut::<Position>(a).map(|mut it| *it = place),
        3 => _ = world.get_mut::<Mass>(a).map(|mut it| it.0 += 1),
        4 => _ = world.insert(a, place),
        5 => _ = world.set(a, Mass(random.u32(..))),
        6 => _ = world.insert(a, Hidden),
        7 => _ = world.remove::<Hidden>(a),
        8 => _ = (world.remove::<Position>(a), world.insert(a, place)),
        9 => _ = (world.despawn(ids.last().copied().unwrap_or(a)), world.spawn((place, Mass(7)))),
        10 => world.query::<&mut Position>().for_each(|mut it| it.0[0] += 0.5),
        11 => _ = world.set_parent(a, b),
        12 => _ = world.clear_parent(a),
        13 => _ = world.set_enabled::<Mass>(a, random.bool()),
        _ => _ = world.set_enabled::<Hidden>(a, random.bool()),
    }
}

fn world(random: &mut Rng) -> World {
    let mut world = World::with_config(Config::new().chunk_bytes(1024).threads(1)).unwrap();
    world.spawn_n(70, |_| (Position([(); 2].map(|()| random.f32() * 9.0)), Mass(1))).unwrap();
    world
}

#[test]
fn it_follows_every_kind_of_change_and_one_that_is_held_stays_as_it_was() {
    for seed in seeds(0..20) {
        let mut random = Rng::with_seed(seed);
        let mut world = world(&mut random);
        for step in 0..80 {
            let held = (step % 5 == 0).then(|| world.near::<Position, Mass, ()>());
            let before = held.as_ref().map(listed);
            // Enable bits come late, since they change how it looks for changes.
            edit(&mut world, &mut random, if step < 50 { 13 } else { 15 });
            checked::<()>(&world);
            checked::<Shown>(&world);
            assert_eq!(held.as_ref().map(listed), before);
        }
    }
}

#[cfg(feature = "save")]
#[test]
fn after_a_restore_it_has_the_order_that_it_had() {
    for seed in seeds(0..20) {
        let mut random = Rng::with_seed(seed);
        let mut world = world(&mut random);
        for _ in 0..10 {
            edit(&mut world, &mut random, 13);
            let (snapshot, before) =
                (world.snapshot().unwrap(), checked::<Without<Hidden>>(&world));
            (0..random.u32(1..4)).for_each(|_| edit(&mut world, &mut random, 13));
            checked::<Without<Hidden>>(&world);
            world.restore(&snapshot).unwrap();
            assert_eq!(checked::<Without<Hidden>>(&world), before);
        }
    }
}

#[cfg(feature = "save")]
#[test]
fn it_sees_what_a_load_brings() {
    use harrow_ecs::save::{Load, Schema, Type};

    let new = |x: f32| {
        let mut world = World::new();
        world.set_schema(&Schema::new().with(Type::<[f32; 2]>::component("at"))).unwrap();
        world.spawn([x, 0.0]);
        world
    };
    let (file, mut world) = (new(5.0).to_binary().unwrap(), new(1.0));
    let first = |world: &World| world.near::<[f32; 2], (), ()>().nearest([0.0; 2], 9.0, |_| true);
    assert_eq!(first(&world).unwrap().position, [1.0, 0.0]);
    world.load(&file, Load::world()).unwrap();
    assert_eq!(first(&world).unwrap().position, [5.0, 0.0]);
}

#[kernel]
fn gather(position: &mut Position, mass: &mut Mass, #[uniform] near: &Near<Position, Mass>) {
    for other in near.within(position.0, 1.5) {
        position.0[0] += (other.position[1] - position.0[0]) * 0.01;
        mass.0 = mass.0.wrapping_mul(3).wrapping_add(other.components.0);
    }
}

#[kernel]
fn drift(position: &mut Position) {
    position.0[1] += 0.25;
}

fn systems(world: &mut World) -> Schedule {
    let look = |near: &Near<Position, Mass>, mut seen: ResMut<Vec<usize>>| {
        let mut count = near.k_nearest([4.0; 2], 9.0, 5, |_| true).len();
        near.spheres(|_| 0.5).pairs(|_, _| count += 1);
        seen.truncate(1);
        seen.push(count + near.in_box([0.0; 2], [5.0; 2]).count());
    };
    world.insert_resource(Vec::<usize>::new());
    let all = [
        System::kernel("gather", gather),
        System::kernel("again", gather),
        System::new("look", look),
        System::kernel("drift", drift).run_if(|near: &Near<Position>| !near.is_empty()),
    ];
    Schedule::builder().add_all(Phase::SIMULATION, all).build(world).unwrap()
}

#[test]
fn each_system_sees_what_those_before_it_wrote_on_any_threads() {
    let state = |world: &World| listed(&world.near::<Position, Mass, ()>());
    let mut expected = world(&mut Rng::with_seed(1));
    for _ in 0..3 {
        for _ in 0..2 {
            // It forgets its index, so this one is new.
            expected.shrink();
            let near = expected.near();
            expected.run(gather(&near));
        }
        expected.run(drift());
    }
    for threads in [1, 4] {
        let config = Config::new().chunk_bytes(1024).threads(threads).parallel_rows(1);
        let (mut world, mut random) = (World::with_config(config).unwrap(), Rng::with_seed(1));
        world.spawn_n(70, |_| (Position([(); 2].map(|()| random.f32() * 9.0)), Mass(1))).unwrap();
        let mut schedule = systems(&mut world);
        (0..3).for_each(|_| _ = schedule.run(&mut world, Duration::ZERO));
        assert_eq!(state(&world), state(&expected));
    }
}

#[test]
fn a_steady_frame_allocates_nothing() {
    let mut world = world(&mut Rng::with_seed(1));
    let mut schedule = systems(&mut world);
    let mut frames = || {
        let before = ALLOCATIONS.get();
        (0..10).for_each(|_| _ = schedule.run(&mut world, Duration::ZERO));
        ALLOCATIONS.get() - before
    };
    assert!(frames() > 0);
    assert_eq!(frames(), 0);
}

#[test]
fn an_index_is_not_made_again_for_a_change_to_something_else() {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    static READS: AtomicU32 = AtomicU32::new(0);
    #[derive(Component)]
    struct Counted;

    impl Place for Counted {
        type Point = [f32; 2];

        fn point(&self) -> [f32; 2] {
            [READS.fetch_add(1, Relaxed) as f32; 2]
        }
    }

    let mut world = World::new();
    let wall = world.spawn((Counted, Mass(1), 0_u8));
    assert_eq!(world.near::<Counted, Mass, ()>().len(), 1);
    *world.get_mut::<u8>(wall).unwrap() += 1;
    world.get_mut::<Mass>(wall).unwrap().0 += 1;
    world.spawn(Mass(9));
    let found = world.near::<Counted, Mass, ()>().nearest([0.0; 2], 1.0, |_| true);
    assert_eq!((found.unwrap().components, READS.load(Relaxed)), (Mass(2), 1));
}

#[test]
fn a_filter_on_changes_is_refused() {
    let mut world = World::new();
    let message = panic_of(|| world.near::<Position, (), Changed<Mass>>());
    assert!(message.contains("Changed") && message.contains("asks about changes"), "{message}");
    let system = System::new("look", |_: &Near<Position, (), Added<Mass>>| {});
    let error = Schedule::builder().add(Phase::SIMULATION, system).build(&mut world).unwrap_err();
    assert_eq!(error, ScheduleError::ChangesInIndex { system: "look".into() });
}

#[test]
fn threads_update_the_indexes_of_a_wave_but_not_that_of_a_system_that_is_off() {
    #[derive(Component)]
    struct Untouched;

    impl Place for Untouched {
        type Point = [f32; 2];

        fn point(&self) -> [f32; 2] {
            panic!("its system never runs")
        }
    }

    let mut world = World::with_config(Config::new().threads(2).parallel_rows(1)).unwrap();
    world.spawn(Untouched);
    let count = |all: &Near<Position>, heavy: &Near<Position, Mass>, mut seen: ResMut<Vec<_>>| {
        seen.push((all.len(), heavy.len()));
    };
    let off = System::new("off", |_: &Near<Untouched>| {}).run_if(|_: Res<Time>| false);
    world.insert_resource(Vec::<(usize, usize)>::new());
    let builder =
        Schedule::builder().add_all(Phase::SIMULATION, [System::new("count", count), off]);
    let mut schedule = builder.build(&mut world).unwrap();
    for _ in 0..3 {
        world.spawn(Position([0.0; 2]));
        world.spawn((Position([1.0; 2]), Mass(1)));
        schedule.run(&mut world, Duration::ZERO);
    }
    assert_eq!(*world.resource::<Vec<(usize, usize)>>().unwrap(), [(2, 1), (4, 2), (6, 3)]);
}
