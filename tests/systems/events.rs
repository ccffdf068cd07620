//! Each reader gets each event once, in order, and events that all have read don't pile up.

use std::sync::Arc;

use fastrand::Rng;
use harrow_ecs::prelude::*;

use crate::common::{Drops, Tag, Tracked, panic_of};

#[test]
fn cursors_that_come_go_and_read_at_their_own_pace_lose_nothing() {
    for seed in 0..10 {
        let (mut world, mut rng, drops) = (World::new(), Rng::with_seed(seed), Drops::default());
        let (mut sent, mut readers) = (0, Vec::new());
        for _ in 0..300 {
            match rng.u8(..20) {
                0 => readers.push((world.event_cursor::<Tracked<0>>(), sent, rng.u8(1..20))),
                1 if !readers.is_empty() => drop(readers.swap_remove(rng.usize(..readers.len()))),
                _ => {
                    let numbers = sent..sent + rng.u32(..6);
                    sent = numbers.end;
                    world.event_writer().extend(numbers.map(|n| drops.track::<0>(n, false)));
                }
            }
            for (cursor, next, pace) in &mut readers {
                if rng.u8(..*pace) == 0 {
                    let read = world.read_events(cursor).into_iter().map(|event| event.number);
                    assert!(read.eq(*next..sent), "seed {seed}");
                    *next = sent;
                }
            }
        }
        drop(world);
        assert_eq!(drops.sorted(), Vec::from_iter(0..sent));
    }
}

#[test]
fn events_are_kept_only_while_a_cursor_has_yet_to_read_them() {
    let (mut world, event) = (World::new(), Arc::new(()));
    let kept_after_sending = |world: &mut World| {
        world.event_writer().send(event.clone());
        Arc::strong_count(&event) - 1
    };
    assert!((0..100).all(|_| kept_after_sending(&mut world) == 1));

    let [mut quick, mut slow, idle] = [(); 3].map(|()| world.event_cursor::<Arc<()>>());
    assert!(world.read_events(&mut quick).is_empty());
    assert!((1..=100).all(|count| kept_after_sending(&mut world) >= count));
    assert_eq!(
        (world.read_events(&mut quick).len(), world.read_events(&mut slow).len()),
        (100, 100)
    );
    drop(idle);
    for round in 1..200 {
        assert!(kept_after_sending(&mut world) <= 20);
        assert_eq!(world.read_events(&mut quick).len(), 1);
        if round % 10 == 0 {
            assert_eq!(world.read_events(&mut slow).len(), 10);
        }
    }
}

#[test]
fn each_type_of_event_has_its_own_queue_also_one_without_a_size() {
    let mut world = World::new();
    let (mut tags, mut numbers) = (world.event_cursor::<Tag>(), world.event_cursor::<u8>());
    for round in 1..4 {
        world.event_writer().extend(vec![Tag; round]);
        world.event_writer().send(7_u8);
        world.clear();
        assert_eq!(world.read_events(&mut tags).len(), round);
        assert_eq!(*world.read_events(&mut numbers), [7]);
    }
}

#[test]
fn a_cursor_is_refused_by_another_world_and_keeps_its_place() {
    let (mut world, mut other) = (World::new(), World::new());
    let mut cursor = world.event_cursor::<u8>();
    world.event_writer().send(1_u8);
    for _ in 0..2 {
        assert!(panic_of(|| other.read_events(&mut cursor).len()).contains("another world"));
        other.event_writer().extend([2_u8, 3]);
    }
    assert_eq!(*world.read_events(&mut cursor), [1]);
}

#[test]
fn applying_events_goes_in_order_and_counts_the_targets_that_it_missed() {
    let mut world = World::new();
    let [a, b, dead, disabled, shielded] = [(); 5].map(|()| world.spawn(0_u32));
    let bare = world.spawn(());
    world.despawn(dead).unwrap();
    world.set_enabled::<u32>(disabled, false).unwrap();
    world.insert(shielded, Tag).unwrap();

    let hits = [a, dead, b, a, disabled, shielded, bare, a].into_iter().zip(1..);
    let mut units = world.query::<&mut u32>().filter::<Without<Tag>>().lookup();
    assert_eq!(units.apply(hits, |hit| hit.0, |mut digits, hit| *digits = *digits * 10 + hit.1), 4);
    assert_eq!([a, b, disabled, shielded].map(|id| *world.get::<u32>(id).unwrap()), [148, 3, 0, 0]);
}
