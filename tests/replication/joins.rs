//! A join goes out in slices, and a viewer that comes back gets only what it missed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::Viewer;
use harrow_ecs::testing::check_invariants;

use crate::arena::Arena;

fn joined(count: usize) -> (Arena, Vec<Entity>) {
    let mut arena = Arena::new();
    let all = arena.world.spawn_n(count, |at| at as u32).unwrap();
    arena.seat();
    arena.join();
    (arena, all)
}

#[test]
fn a_large_world_that_keeps_changing_arrives_in_slices_with_its_order() {
    let mut arena = Arena::new();
    let all = arena.world.spawn_n(600, |at| at as u32).unwrap();
    // The parent is in the second slice, and its children are in all.
    all.iter()
        .rev()
        .filter(|it| **it != all[300])
        .for_each(|it| arena.world.set_parent(*it, all[300]).unwrap());
    (0..32).for_each(|_| arena.seat());
    for (slice, entities) in [256, 511, 598].into_iter().enumerate() {
        assert_eq!(arena.seats[0].viewer.name(), None);
        arena.tick();
        assert_eq!(arena.seats[0].world.len(), entities);
        check_invariants(&arena.seats[0].world);
        if slice < 2 {
            arena.world.despawn(all[slice]).unwrap();
        }
    }
    assert_eq!(
        (arena.seats[31].viewer.name(), arena.numbers(31)),
        (Some("31"), Vec::from_iter(2..600))
    );
    let children = arena.seats[0].world.hierarchy().children(arena.copy(all[300]));
    assert!(children.eq(arena.world.hierarchy().children(all[300]).map(|it| arena.copy(it))));
}

#[test]
fn a_viewer_that_comes_back_gets_what_was_lost_and_what_came_since_and_no_more() {
    let (mut arena, all) = joined(1000);
    arena.seats[0].is_cut = true;
    for (id, number) in all.iter().zip(1000..1003_u32) {
        arena.world.set(*id, number).unwrap();
        arena.tick();
    }
    arena.reconnect(0);
    arena.world.despawn(all[3]).unwrap();
    let sizes = arena.join();
    assert!(sizes.len() == 1 && sizes[0] < 150, "{sizes:?}");
    assert_eq!(arena.numbers(0), Vec::from_iter(4..1003));
}

#[test]
fn a_viewer_that_was_away_too_long_or_missed_too_much_starts_afresh_and_keeps_its_ids() {
    let ways: [fn(&mut Arena, Entity); 3] = [
        |arena, _| {
            (0..4).for_each(|_| _ = arena.host.update(&mut arena.world, Duration::from_secs(31)))
        },
        |arena, it| {
            (0..1030).for_each(|number| {
                arena.world.set(it, 5000 + number as u32).unwrap();
                arena.tick();
            })
        },
        |arena, _| {
            arena.host.revoke("0");
            arena.host.invite("0", "0");
        },
    ];
    for way in ways {
        let (mut arena, all) = joined(100);
        let copy = arena.copy(all[1]);
        arena.seats[0].is_cut = true;
        way(&mut arena, all[0]);
        arena.world.despawn(all[0]).unwrap();
        arena.reconnect(0);
        assert!(arena.join()[0] > 99 * 16);
        assert_eq!((arena.numbers(0), arena.copy(all[1])), (Vec::from_iter(1..100), copy));
    }
}

#[test]
fn a_new_or_moved_child_sends_the_same_few_bytes_among_any_number_of_siblings() {
    let (mut arena, all) = joined(1000);
    all[1..].iter().for_each(|it| arena.world.set_parent(*it, all[0]).unwrap());
    let snapshot = arena.world.snapshot().unwrap();
    arena.tick();
    let changes: [fn(&mut World, &[Entity]); 3] = [
        |world, all| {
            _ = world
                .spawn_family(7_u32.with_child(8_u32))
                .map(|it| world.set_parent(it, all[0]).unwrap())
        },
        |world, all| {
            world.clear_parent(all[1]).and_then(|_| world.set_parent(all[1], all[0])).unwrap()
        },
        |world, all| world.despawn(all[500]).unwrap(),
    ];
    let agrees = |arena: &Arena| {
        let children = arena.seats[0].world.hierarchy().children(arena.copy(all[0]));
        children.eq(arena.world.hierarchy().children(all[0]).map(|it| arena.copy(it)))
    };
    for change in changes {
        change(&mut arena.world, &all);
        arena.tick();
        assert!(
            agrees(&arena) && arena.seats[0].bytes.len() < 120,
            "{}",
            arena.seats[0].bytes.len()
        );
    }
    // A host that rolls back in each tick doesn't send its edges each time.
    for _ in 0..3 {
        arena.world.restore(&snapshot).unwrap();
        arena.tick();
        assert!(agrees(&arena));
    }
    assert!(arena.seats[0].bytes.is_empty());
}

#[test]
fn an_owner_that_comes_ahead_of_its_slice_is_whole_and_churn_does_not_hold_up_a_join() {
    let mut arena = Arena::new();
    let mut all = arena.world.spawn_n(1000, |at| at as u32).unwrap();
    arena.world.despawn(all[300]).unwrap();
    all[300] = arena.world.add_instance(all[999], 300_u32).unwrap();
    arena.seat();
    // These never speak again, and only make the slices small.
    for name in (1..32).map(|number| format!("idler {number}")) {
        arena.host.invite(&name, &name);
        let connection = arena.host.connect();
        Viewer::<u32>::new(&mut arena.seats[0].world, &name)
            .send(|bytes| arena.host.receive(connection, bytes));
    }
    for _ in 0..4 {
        arena.tick();
        arena.world.despawn_batch(&all[..256]).unwrap();
        all.splice(..256, arena.world.spawn_n(256, |at| at as u32).unwrap());
    }
    assert_eq!(
        (arena.seats[0].viewer.name(), arena.numbers(0)),
        (Some("0"), Vec::from_iter(0..1000))
    );
}

#[test]
fn coming_back_writes_only_what_the_viewer_changed() {
    let (mut arena, all) = joined(2000);
    let copy = arena.copy(all[7]);
    let written = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&written);
    arena.seats[0].world.set(copy, 0_u32).unwrap();
    arena.seats[0]
        .world
        .observe::<u32>(On::Set, "count", move |_, _, _| _ = count.fetch_add(1, Relaxed));
    arena.seats[0].viewer.limits_mut().tick_memory = 10_000;
    arena.reconnect(0);
    arena.join();
    assert_eq!((arena.shown::<u32>(all[7]), written.load(Relaxed)), (7, 1));
}
