//! A ring keeps the last few snapshots, and they share what didn't change.

use harrow_ecs::prelude::*;
use harrow_ecs::save::{SaveError, SnapshotRing};

use crate::counted::{CLONES, Counted, live};
use crate::samples::{Plain, world};

const ROWS: usize = 5000;
const ROW_BYTES: usize = size_of::<Entity>() + size_of::<Plain>() + size_of::<Counted>();

/// A world of many chunks, an entity in the middle, and the rows of its chunk.
fn crowd() -> (World, Entity, usize) {
    let mut world = world();
    let middle = world.spawn_n(ROWS, |_| (Plain(0), Counted::from(0))).unwrap()[ROWS / 2];
    let rows = world.tables().next().unwrap().chunk_capacity();
    assert!(rows < ROWS / 50);
    (world, middle, rows)
}

#[test]
fn a_ring_copies_only_the_columns_of_chunks_that_changed() {
    let ((mut world, middle, rows), mut ring) = (crowd(), SnapshotRing::new(8));
    let mut cost = |world: &mut World, key| {
        let before = ring.bytes();
        ring.save(world, key).unwrap();
        (ring.bytes() - before, CLONES.take())
    };
    assert_eq!(cost(&mut world, 0), (ROWS * ROW_BYTES, ROWS));
    assert_eq!(world.query::<(&Plain, &Counted)>().iter().count(), ROWS);
    assert_eq!(cost(&mut world, 1), (0, 0));
    world.get_mut::<Plain>(middle).unwrap().0 = 1;
    assert_eq!(cost(&mut world, 2), (rows * size_of::<Plain>(), 0));
    *world.get_mut::<Counted>(middle).unwrap().number = 1;
    assert_eq!(cost(&mut world, 3), (rows * size_of::<Counted>(), rows));
    world.despawn(middle).unwrap();
    let touched = rows + (ROWS - 1 - first_row_of_last_chunk(&world));
    assert_eq!(cost(&mut world, 4), (touched * ROW_BYTES, touched));
}

fn first_row_of_last_chunk(world: &World) -> usize {
    world.len() - world.query_ref::<Entity>().chunks().last().unwrap().len()
}

#[test]
fn a_restore_clones_only_what_changed_and_the_next_snapshot_shares_with_it() {
    let ((mut world, middle, rows), mut ring) = (crowd(), SnapshotRing::new(8));
    ring.save(&mut world, 0).unwrap();
    *world.get_mut::<Counted>(middle).unwrap().number = 1;
    ring.save(&mut world, 1).unwrap();
    CLONES.take();
    ring.restore(&mut world, 0).unwrap();
    assert_eq!((CLONES.take(), *world.get::<Counted>(middle).unwrap().number), (rows, 0));
    ring.save(&mut world, 1).unwrap();
    assert!(
        CLONES.take() <= rows && ring.bytes() <= ROWS * ROW_BYTES + rows * size_of::<Counted>()
    );
}

#[test]
fn a_full_ring_lets_go_of_what_only_its_oldest_snapshot_held() {
    let ((mut world, middle, rows), mut ring) = (crowd(), SnapshotRing::new(3));
    for key in 0..20 {
        *world.get_mut::<Counted>(middle).unwrap().number = key as u32;
        ring.save(&mut world, key).unwrap();
    }
    assert_eq!(live(), 2 * ROWS + 2 * rows);
    drop(ring);
    assert_eq!(live(), ROWS);
}

#[test]
fn a_key_replaces_itself_and_greater_ones_and_a_missing_one_is_an_error() {
    let (mut world, mut ring) = (world(), SnapshotRing::new(3));
    let counter = world.spawn(Plain(0));
    let missing = |key, held| Err(SaveError::NoSuchSnapshot { key, held });
    assert_eq!((ring.restore(&mut world, 0), ring.bytes()), (missing(0, vec![]), 0));
    let keys = |ring: &SnapshotRing| Vec::from_iter((0..50).filter(|key| ring.get(*key).is_some()));
    for key in [10, 20, 30, 40] {
        world.set(counter, Plain(key)).unwrap();
        ring.save(&mut world, key.into()).unwrap();
    }
    assert_eq!(keys(&ring), [20, 30, 40]);
    for key in [10, 25, 41] {
        assert_eq!(ring.restore(&mut world, key), missing(key, vec![20, 30, 40]));
    }
    for key in [20, 40, 30] {
        ring.restore(&mut world, key.into()).unwrap();
        assert_eq!(world.get::<Plain>(counter), Ok(&Plain(key)));
    }
    world.set(counter, Plain(31)).unwrap();
    ring.save(&mut world, 30).unwrap();
    ring.restore(&mut world, 30).unwrap();
    assert_eq!((keys(&ring), world.get::<Plain>(counter)), (vec![20, 30], Ok(&Plain(31))));

    world.insert_resource("undeclared");
    assert!(ring.save(&mut world, 0).is_err());
    assert_eq!(keys(&ring), [20, 30]);
}

#[test]
fn a_ring_of_no_capacity_keeps_one() {
    let (mut world, mut ring) = (world(), SnapshotRing::new(0));
    (1..3).for_each(|key| ring.save(&mut world, key).unwrap());
    assert!(ring.get(1).is_none() && ring.get(2).is_some());
}
