//! Finding entities by a component's value.

use harrow_ecs::prelude::*;
use harrow_ecs::query::Key;

use crate::common::{Tag, seeds};

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[harrow(split)]
struct Split(u32);
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[harrow(shared)]
struct Shared(u32);

#[kernel]
fn turn(split: &mut Split) {
    if split.0 == 3 {
        split.0 = 4;
    }
}

#[track_caller]
fn check<T: Key>(world: &World, make: fn(u32) -> T) {
    let index = world.by_value::<T>();
    for value in (0..6).map(make) {
        let rows = world.query_ref::<(Entity, &T)>().sorted_by_key(|it| it.0);
        assert!(index.get(&value).eq(rows.filter(|it| *it.1 == value).map(|it| it.0)));
    }
}

#[test]
fn the_index_equals_a_search_after_any_history() {
    for seed in seeds(0..24) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::with_config(Config::new().chunk_bytes(1024)).unwrap();
        #[cfg(feature = "save")]
        let mut snapshot = world.snapshot().unwrap();
        for _ in 0..150 {
            let all = Vec::from_iter(world.query_ref::<Entity>());
            let (id, n) = (random.choice(all).unwrap_or(Entity::DANGLING), random.u32(0..6));
            match random.u32(0..14) {
                0 => _ = world.spawn_n(random.usize(..90), |i| (n, Split(i as u32 % 6), Shared(n))),
                1 => _ = world.spawn(Split(n)),
                2 => _ = world.despawn(id),
                3 => _ = world.insert(id, (Tag, n)),
                4 => _ = world.remove::<Split>(id),
                5 => _ = world.get_mut::<u32>(id).map(|mut it| *it = n),
                6 => _ = world.set(id, Shared(n)),
                7 => _ = world.set_enabled::<u32>(id, n < 3),
                8 => world.run(turn()),
                9 => world.shrink(),
                10 => _ = world.query::<()>().filter::<With<Tag>>().despawn(),
                11 if n == 0 => world.clear(),
                #[cfg(feature = "save")]
                12 => snapshot = world.snapshot().unwrap(),
                #[cfg(feature = "save")]
                13 => world.restore(&snapshot).unwrap(),
                _ => {}
            }
            if random.bool() {
                check(&world, |n| n);
                check(&world, Split);
                check(&world, Shared);
            }
        }
    }
}

#[test]
fn an_index_that_is_kept_stays_as_it_was() {
    let mut world = World::new();
    let boss = world.spawn(Name::new("boss"));
    let before = world.by_value::<Name>();
    world.despawn(boss).unwrap();
    assert_eq!((world.by_value::<Name>().first("boss"), before.first("boss")), (None, Some(boss)));
}

#[test]
fn a_system_sees_the_writes_of_those_before_it_and_not_its_own() {
    fn add(value: &mut u32) {
        *value += 1;
    }
    fn look(value: &mut u32, seen: &mut usize, index: &ByValue<u32>) {
        *value += 1;
        *seen += index.get(&(*value - 1)).len();
    }

    let mut world = World::with_config(Config::new().threads(2).parallel_rows(1)).unwrap();
    world.spawn_n(3000, |_| (0_u32, 0_usize)).unwrap();
    let mut schedule =
        Schedule::builder().add(Phase::SIMULATION, (add, look)).build(&mut world).unwrap();
    (0..3).for_each(|_| _ = schedule.run(&mut world, Default::default()));
    assert!(world.query_ref::<&usize>().iter().all(|seen| *seen == 9000));
}
