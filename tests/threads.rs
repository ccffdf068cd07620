//! A world can be sent and shared, and its chunks written in parallel.

mod common;

use std::thread;

use common::Mixed;
use harrow_ecs::kernels::Sum;
use harrow_ecs::prelude::*;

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
