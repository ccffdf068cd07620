//! A world can be sent and shared, and its chunks written in parallel.

use std::thread;

use harrow_ecs::Cursor;
use harrow_ecs::kernels::Sum;
use harrow_ecs::prelude::*;
use harrow_ecs::query::{IncludeDisabled, Lazy};

use crate::common::Mixed;

#[test]
fn a_world_can_be_sent_and_its_chunks_written_on_other_threads() {
    let mut world = World::new();
    world.spawn_n(1000, |i| (i as u64, Mixed::new(0))).unwrap();
    let mut world = thread::spawn(move || world).join().unwrap();
    thread::scope(|scope| {
        for chunk in world.query::<(&u64, &mut Mixed)>().chunks() {
            scope.spawn(|| {
                let (numbers, mixed) = chunk.into_columns();
                mixed.small.iter_mut().zip(numbers).for_each(|(small, n)| *small = *n as u8);
            });
        }
    });
    assert!(world.query_ref::<(&u64, &Mixed)>().iter().all(|(n, mixed)| mixed.small == *n as u8));
}

#[test]
fn readers_on_many_threads_share_the_lists_of_matching_tables() {
    #[kernel]
    fn add(number: &u64, #[reduce] total: &mut Sum<u64>) {
        total.add(*number);
    }

    let mut world = World::new();
    for round in 1..=20 {
        // Each round makes the lists stale, so the readers race to refresh them.
        world.clear();
        world.spawn_n(100, |_| round).unwrap();
        world.spawn((round, 1_u8));
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let mut total = Sum::new();
                    world.run_ref(add(&mut total));
                    assert_eq!(total.value(), round * 101);
                    assert_eq!(world.query_ref::<&u64>().iter().sum::<u64>(), round * 101);
                });
            }
        });
    }
}

#[derive(Component)]
#[harrow(row_versions)]
struct Exact(usize);

#[test]
fn neighbouring_rows_can_be_switched_and_written_on_different_threads() {
    let (mut world, mut cursor) = (World::new(), Cursor::new());
    let ids = world.spawn_n(2000, |i| (i, Exact(0))).unwrap();
    for round in 1..=10 {
        cursor.advance(&world);
        // Dealt out in turn, so that every thread writes to every word of bits.
        let mut hands = [(); 4].map(|()| Vec::new());
        let query = world.query::<(&mut Enabled<usize>, &mut Exact)>();
        query.iter().enumerate().for_each(|(i, item)| hands[i % 4].push((i, item)));
        thread::scope(|scope| {
            for hand in hands {
                scope.spawn(move || {
                    for (i, (mut switch, mut exact)) in hand {
                        switch.set((i + round) % 3 == 0);
                        if (i + round) % 3 == 0 {
                            exact.0 = round;
                        }
                    }
                });
            }
        });
        let expected = ids.iter().copied().skip((3 - round % 3) % 3).step_by(3);
        assert!(world.query_ref::<Entity>().filter::<With<usize>>().iter().eq(expected.clone()));
        let changed = world.query_ref::<Entity>().filter::<Changed<Exact>>().since(&mut cursor);
        assert!(changed.iter().eq(expected));
    }
    harrow_ecs::testing::check_invariants(&world);
}

#[test]
fn masked_chunks_keep_their_masks_on_other_threads() {
    let mut world = World::new();
    let ids = world.spawn_n(3000, |i| (i, Exact(0))).unwrap();
    ids.iter().step_by(7).for_each(|entity| world.set_enabled::<usize>(*entity, false).unwrap());
    let chunks =
        Vec::from_iter(world.query::<(&usize, Lazy<&mut Exact>, &mut Enabled<Exact>)>().chunks());
    thread::scope(|scope| {
        for mut chunk in chunks {
            scope.spawn(move || {
                let (mask, (numbers, mut exact, mut bits)) = chunk.masked_columns();
                let exact = exact.write();
                for row in mask.rows() {
                    exact[row].0 = numbers[row];
                    bits.set(row, false);
                }
            });
        }
    });
    let rows = world.query_ref::<(IncludeDisabled<&Exact>, &Enabled<Exact>)>().iter();
    for (i, (exact, enabled)) in rows.enumerate() {
        assert_eq!((exact.0, enabled), if i % 7 == 0 { (0, true) } else { (i, false) });
    }
}

#[test]
fn readers_of_changes_on_many_threads_each_see_every_change_once() {
    let mut world = World::new();
    let ids = world.spawn_n(100, Exact).unwrap();
    let mut cursors = [(); 4].map(|()| Cursor::new());
    cursors.iter_mut().for_each(|cursor| _ = cursor.advance(&world));
    for entity in ids.into_iter().step_by(5) {
        world.get_mut::<Exact>(entity).unwrap().0 += 1;
        let world = &world;
        thread::scope(|scope| {
            for cursor in &mut cursors {
                scope.spawn(move || {
                    for expected in [&[entity][..], &[]] {
                        let query = world.query_ref::<Entity>().filter::<Changed<Exact>>();
                        assert_eq!(Vec::from_iter(query.since(cursor)), expected);
                    }
                });
            }
        });
    }
}
