//! A panic in user code drops nothing twice, and leaves the world usable.

use harrow_ecs::prelude::*;
use harrow_ecs::testing::check_invariants;

use crate::common::{Drops, Mixed, Tracked, panic_of, worlds};

/// Entity `i` holds the numbers `2i` and `2i + 1`. Those in `panicking` panic when dropped.
fn setup(panicking: &[u32]) -> (World, Vec<Entity>, Drops) {
    let (mut world, drops) = (World::new(), Drops::default());
    let make = |i: usize| {
        let [a, b] = [2 * i as u32, 2 * i as u32 + 1];
        (drops.track::<0>(a, panicking.contains(&a)), drops.track::<1>(b, panicking.contains(&b)))
    };
    let ids = world.spawn_n(20, make).unwrap();
    (world, ids, drops)
}

fn assert_usable_and_all_dropped_once(mut world: World, drops: &Drops, numbers: u32) {
    check_invariants(&world);
    for (entity, value) in world.query_ref::<(Entity, &Tracked<1>)>() {
        assert!(value.number == 2 * entity.index() + 1 || value.number >= 40);
    }
    world.spawn((drops.track::<0>(numbers, false), Mixed::new(0)));
    drop(world);
    assert_eq!(drops.sorted(), Vec::from_iter(0..=numbers));
}

#[test]
fn a_drop_that_panics_in_despawn() {
    for panicking in [&[6][..], &[7], &[6, 7]] {
        let (mut world, ids, drops) = setup(panicking);
        assert_eq!(panic_of(|| world.despawn(ids[3])), format!("drop of {}", panicking[0]));
        assert_eq!((world.contains(ids[3]), drops.sorted()), (false, vec![6, 7]));
        assert_usable_and_all_dropped_once(world, &drops, 40);
    }
}

#[test]
fn a_drop_that_panics_in_a_batch_despawn() {
    let (mut world, ids, drops) = setup(&[2, 9]);
    assert_eq!(panic_of(|| world.despawn_batch(&ids[..6])), "drop of 2");
    assert_eq!(world.len(), 14);
    assert_usable_and_all_dropped_once(world, &drops, 40);
}

#[test]
fn a_drop_that_panics_in_an_overwriting_insert() {
    for moves in [false, true] {
        let (mut world, ids, drops) = setup(&[6]);
        let new = (drops.track::<0>(40, false), drops.track::<1>(41, false));
        let message = match moves {
            true => panic_of(|| world.insert(ids[3], (new, 1_u8))),
            false => panic_of(|| world.insert(ids[3], new)),
        };
        assert_eq!((&*message, drops.sorted()), ("drop of 6", vec![6, 7]));
        assert_eq!(world.get::<Tracked<0>>(ids[3]).unwrap().number, 40);
        assert_eq!(world.has::<u8>(ids[3]), moves);
        assert_usable_and_all_dropped_once(world, &drops, 42);
    }
}

#[test]
fn drops_that_panic_in_clear() {
    let (mut world, _, drops) = setup(&[4, 6, 39]);
    assert_eq!(panic_of(|| world.clear()), "drop of 4");
    assert!(world.is_empty());
    assert_usable_and_all_dropped_once(world, &drops, 40);
}

#[test]
fn drops_that_panic_as_the_world_is_dropped() {
    let (world, _, drops) = setup(&[4, 6]);
    assert_eq!(panic_of(|| drop(world)), "drop of 4");
    assert_eq!(drops.sorted(), Vec::from_iter(0..40));
}

#[test]
fn a_batch_that_panics_halfway_keeps_just_the_entities_made_so_far() {
    for made in [0, 1, 16, 17, 60] {
        let (mut world, drops) = (World::new(), Drops::default());
        let make = |i: usize| {
            assert!(i < made, "halfway");
            (drops.track::<0>(i as u32, false), Mixed::new(i as u32))
        };
        assert_eq!(panic_of(|| world.spawn_n(100, make)), "halfway");
        let rows = world
            .query_ref::<(&Tracked<0>, &Mixed)>()
            .iter()
            .map(|(tracked, mixed)| (tracked.number, *mixed));
        assert!(rows.eq((0..made as u32).map(|i| (i, Mixed::new(i)))));
        assert_eq!(world.len(), made);
        assert_usable_and_all_dropped_once(world, &drops, made as u32);
    }
}

#[test]
fn a_batch_with_a_wrong_size_hint_spawns_what_it_yields() {
    struct Liar(std::ops::Range<u32>, usize, Option<usize>);
    impl Iterator for Liar {
        type Item = (String, u32);

        fn next(&mut self) -> Option<Self::Item> {
            self.0.next().map(|n| (n.to_string(), n))
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, self.2)
        }
    }
    for (least, most) in [(0, Some(0)), (3, Some(3)), (5000, Some(5000)), (100, Some(1)), (0, None)]
    {
        let mut world = World::new();
        let ids = world.spawn_batch(Liar(0..70, least, most)).unwrap();
        check_invariants(&world);
        assert_eq!((ids.len(), world.len()), (70, 70));
        assert!(
            ids.iter().zip(0..).all(|(id, n)| *world.get::<String>(*id).unwrap() == format!("{n}"))
        );
    }
}

#[test]
fn a_closure_that_panics_in_for_each_keeps_the_writes_before_it() {
    for mut world in worlds() {
        world.spawn_n(100, |i| Mixed::new(i as u32)).unwrap();
        let message = panic_of(|| {
            world.query::<&mut Mixed>().for_each(|mut mixed| {
                assert!(mixed.small != 21, "stop");
                mixed.speed = -1.0;
            })
        });
        assert_eq!(message, "stop");
        assert_eq!(
            world.query_ref::<&Mixed>().iter().filter(|mixed| mixed.speed < 0.0).count(),
            21
        );
    }
}
