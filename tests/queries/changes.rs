//! A reader of changes misses none, skips the chunks that have none, and never sees a mere read.

use std::collections::BTreeSet;

use harrow_ecs::prelude::*;
use harrow_ecs::query::{Lazy, RowsChanged, RuntimeQuery, RuntimeTerm};
use harrow_ecs::{Cursor, Mutable, PreparedQuery, testing};

use crate::common::{Mixed, Tag, panic_of, worlds};

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(row_versions)]
struct Exact(u32);

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(split, row_versions)]
struct SplitExact(u32, f32);

fn changed<T: Component>(world: &World, cursor: &mut Cursor) -> Vec<Entity> {
    world.query_ref::<Entity>().filter::<Changed<T>>().since(cursor).iter().collect()
}

fn caught_up(world: &World) -> Cursor {
    let mut cursor = Cursor::new();
    cursor.advance(world);
    cursor
}

fn touch<T: Mutable>(world: &mut World, entity: Entity) {
    let _: &mut T = &mut world.get_mut::<T>(entity).unwrap();
}

/// The entities of each chunk.
fn chunks(world: &World) -> Vec<Vec<Entity>> {
    world.query_ref::<()>().chunks().map(|chunk| chunk.entities().to_vec()).collect()
}

#[test]
fn one_write_among_a_million_entities_makes_a_changed_filter_visit_one_chunk() {
    let mut world = World::new();
    world.spawn_n(1_000_000, |_| 0_u32).unwrap();
    let (mut cursor, chunks) = (caught_up(&world), chunks(&world));
    // The versions of 64 chunks are read at once, so those ends matter as much as those of slabs.
    for index in [0, 1, 5, 62, 63, 64, 65, 127, 128, 400, chunks.len() - 1] {
        for entity in [chunks[index][0], *chunks[index].last().unwrap()] {
            touch::<u32>(&mut world, entity);
            let query = world.query_ref::<&u32>().filter::<Changed<u32>>().since(&mut cursor);
            let visited = Vec::from_iter(query.chunks().map(|chunk| chunk.entities()));
            assert_eq!(visited, [&chunks[index]]);
        }
    }
    assert_eq!(changed::<u32>(&world, &mut cursor), []);
}

#[test]
fn readers_at_any_pace_each_see_every_change() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut world = World::with_config(Config::new().chunk_bytes(1024)).unwrap();
    let ids = world.spawn_n(2000, |_| (0_u32, Exact(0))).unwrap();
    let mut readers = [1, 7, 100].map(|pace| (pace, caught_up(&world), BTreeSet::new()));
    for tick in 1..=300 {
        for entity in rng.choose_multiple(0..ids.len(), 2).into_iter().map(|index| ids[index]) {
            touch::<u32>(&mut world, entity);
            touch::<Exact>(&mut world, entity);
            readers.iter_mut().for_each(|(_, _, unseen)| _ = unseen.insert(entity));
        }
        for (_, cursor, unseen) in readers.iter_mut().filter(|reader| tick % reader.0 == 0) {
            assert!(
                unseen.is_subset(&BTreeSet::from_iter(changed::<u32>(&world, &mut cursor.clone())))
            );
            assert_eq!(
                BTreeSet::from_iter(changed::<Exact>(&world, cursor)),
                std::mem::take(unseen)
            );
        }
    }
}

fn change_follows_its_entity<T: Mutable + Copy>(value: T) {
    // Each moves the last of the entities.
    let moves: [fn(&mut World, &[Entity], Entity); 8] = [
        |world, _, last| world.insert(last, Tag).unwrap(),
        |world, _, last| world.insert(last, 1.0_f64).unwrap(),
        |world, _, last| _ = world.remove::<u8>(last).unwrap(),
        |world, ids, _| world.despawn(ids[0]).unwrap(),
        |world, ids, _| world.insert(ids[0], Tag).unwrap(),
        |world, _, _| _ = world.query::<&u8>().insert(Tag).unwrap(),
        |world, _, _| _ = world.query::<&u8>().remove::<u8>().unwrap(),
        |world, ids, _| {
            world.set_enabled::<u8>(ids[0], false).unwrap();
            assert_eq!(world.query::<()>().filter::<Disabled<u8>>().despawn(), 1);
        },
    ];
    for (index, relocate) in moves.into_iter().enumerate() {
        let mut world = World::with_config(Config::new().chunk_bytes(1024)).unwrap();
        world.spawn((value, 0_u8, Tag));
        let ids = world.spawn_n(300, |_| (value, 0_u8)).unwrap();
        let (before, last) = (caught_up(&world), ids[299]);
        touch::<T>(&mut world, last);
        let after = caught_up(&world);
        relocate(&mut world, &ids, last);
        testing::check_invariants(&world);

        let seen = changed::<T>(&world, &mut before.clone());
        assert!(seen.contains(&last) && (seen.len() == 1 || !T::ROW_VERSIONS), "move {index}");
        assert_eq!(changed::<T>(&world, &mut after.clone()), [], "move {index} is no change");
        let mut after = after.clone();
        let moved = world.query_ref::<()>().filter::<RowsChanged>().since(&mut after);
        assert!(moved.get(last).is_ok(), "move {index}");
    }
}

#[test]
fn a_change_is_still_seen_after_its_entity_moves_to_another_chunk() {
    change_follows_its_entity(0_u32);
    change_follows_its_entity(Exact(0));
}

#[kernel]
fn look<T: Mutable + Lanes>(value: Lazy<&mut T>) {
    value.store_where(Mask::splat(false), value.load());
}

fn visits_mark_nothing<T: Mutable + Lanes>(value: T) {
    let visits: [fn(&mut World, Entity); 9] = [
        |world, entity| _ = *world.get_mut::<T>(entity).unwrap(),
        |world, entity| _ = *world.query::<&mut T>().lookup().get_mut(entity).unwrap(),
        |world, _| world.query::<&mut T>().iter().for_each(|value| _ = *value),
        |world, _| world.query::<&mut T>().for_each(|value| _ = *value),
        |world, _| world.query::<Option<&mut T>>().iter().for_each(|value| _ = *value.unwrap()),
        |world, _| world.query::<&mut T>().chunks().for_each(|chunk| assert!(chunk.mask().all())),
        |world, _| {
            world.query::<Lazy<&mut T>>().chunks().for_each(|mut chunk| _ = chunk.columns().read())
        },
        |world, _| world.query::<&mut Enabled<T>>().iter().for_each(|mut switch| switch.set(true)),
        |world, _| world.run(look::<T>()),
    ];
    for mut world in worlds() {
        let ids = world.spawn_n(100, |_| value).unwrap();
        let mut cursor = caught_up(&world);
        for (index, visit) in visits.iter().enumerate() {
            visit(&mut world, ids[50]);
            assert_eq!(changed::<T>(&world, &mut cursor), [], "visit {index}");
        }
    }
}

#[test]
fn visiting_with_the_right_to_write_marks_nothing() {
    visits_mark_nothing(1_u32);
    visits_mark_nothing(SplitExact(1, 2.0));
}

#[test]
fn a_chunk_marks_only_the_columns_that_are_taken_to_be_written() {
    let mut world = World::new();
    world.spawn_n(3000, |_| (0_u8, 0_u16, Exact(0))).unwrap();
    let (cursor, chunks) = (caught_up(&world), chunks(&world));
    let query = world.query::<(&u8, Lazy<&mut u16>, Lazy<&mut Exact>)>();
    for (index, mut chunk) in query.since(&mut cursor.clone()).chunks().enumerate() {
        assert!(!chunk.changed::<Exact>());
        let (_, _, mut exact) = chunk.columns();
        if index == 2 {
            exact.write();
        }
        assert_eq!((chunk.changed::<u16>(), chunk.changed::<Exact>()), (false, index == 2));
    }
    assert_eq!(changed::<u8>(&world, &mut cursor.clone()), []);
    assert_eq!(changed::<u16>(&world, &mut cursor.clone()), []);
    assert_eq!(changed::<Exact>(&world, &mut cursor.clone()), chunks[2]);
}

#[test]
fn a_kernel_marks_only_where_it_stores() {
    #[kernel]
    fn store(
        key: &u8,
        plain: Lazy<&mut u32>,
        exact: Lazy<&mut Exact>,
        maybe: Option<&mut SplitExact>,
    ) {
        plain.store_where(key.eq(1), 7_u32);
        exact.store_where(key.eq(1), Exact(7));
        maybe.value.0 += 1;
    }
    for mut world in worlds() {
        let row = |i| (u8::from(i == 700), 0_u32, Exact(0), SplitExact(0, 0.0));
        let ids = world.spawn_n(1000, row).unwrap();
        for entity in ids.iter().filter(|entity| **entity != ids[3]) {
            world.set_enabled::<SplitExact>(*entity, false).unwrap();
        }
        let cursor = caught_up(&world);
        world.run(store());

        let own_chunk = chunks(&world).into_iter().find(|chunk| chunk.contains(&ids[700]));
        assert_eq!(changed::<u32>(&world, &mut cursor.clone()), own_chunk.unwrap());
        assert_eq!(changed::<Exact>(&world, &mut cursor.clone()), [ids[700]]);
        assert_eq!(changed::<SplitExact>(&world, &mut cursor.clone()), [ids[3]]);
        let mut copy = cursor.clone();
        let all = world.query_ref::<()>().since(&mut copy).chunks();
        assert_eq!(all.filter(|chunk| chunk.changed::<SplitExact>()).count(), 1);
        assert_eq!(changed::<u8>(&world, &mut cursor.clone()), []);
    }
}

#[test]
fn the_writes_before_a_panic_in_for_each_are_kept_and_marked() {
    for mut world in worlds() {
        let ids = world.spawn_n(100, |i| (i, Mixed::new(0), SplitExact(0, 0.0))).unwrap();
        let cursor = caught_up(&world);
        let query = world.query::<(&usize, &mut Mixed, &mut SplitExact)>();
        panic_of(|| {
            query.for_each(|(i, mut mixed, mut exact)| {
                if *i == 37 {
                    (mixed.small, exact.0) = (9, 9);
                    panic!("halfway");
                }
            })
        });
        assert_eq!(world.get::<Mixed>(ids[37]).unwrap().small, 9);
        assert_eq!(world.get::<SplitExact>(ids[37]).unwrap().0, 9);
        assert!(changed::<Mixed>(&world, &mut cursor.clone()).contains(&ids[37]));
        assert_eq!(changed::<SplitExact>(&world, &mut cursor.clone()), [ids[37]]);
        testing::check_invariants(&world);
    }
}

#[kernel(Changed<Exact>)]
fn bump(exact: &mut Exact) {
    exact.0 += 1;
}

#[test]
fn a_reader_does_not_see_its_own_writes_but_others_do() {
    for mut world in worlds() {
        let ids = world.spawn_n(40, |_| Exact(0)).unwrap();
        let (mut own, mut other) = (caught_up(&world), caught_up(&world));
        let mut prepared = PreparedQuery::<&mut Exact, Changed<Exact>>::new(&world);
        assert_eq!(prepared.query(&mut world).count(), 40);

        touch::<Exact>(&mut world, ids[21]);
        assert_eq!(changed::<Exact>(&world, &mut other), [ids[21]]);
        (0..3).for_each(|_| world.query().since(&mut own).run(bump()));
        assert_eq!(changed::<Exact>(&world, &mut other), [ids[21]]);
        (0..3).for_each(|_| prepared.query(&mut world).iter().for_each(|mut exact| exact.0 += 10));
        assert_eq!(changed::<Exact>(&world, &mut own), [ids[21]]);
        assert_eq!(world.query_ref::<&Exact>().iter().map(|exact| exact.0).sum::<u32>(), 11);
    }
}

#[test]
fn a_filter_on_changes_without_a_cursor_is_refused_with_the_fix() {
    let mut world = World::new();
    let messages = [
        panic_of(|| world.query_ref::<()>().filter::<Added<u8>>().count()),
        panic_of(|| world.query_ref::<()>().filter::<Or<(With<u8>, RowsChanged)>>().count()),
        panic_of(|| world.run(bump())),
    ];
    assert!(messages.iter().all(|message| message.contains(".since(&mut cursor)")), "{messages:?}");
    assert_eq!(world.query_ref::<()>().filter::<Added<u8>>().since(&mut Cursor::new()).count(), 0);
}

#[test]
fn what_belongs_to_one_world_is_refused_on_another() {
    let (mut home, mut away) = (World::new(), World::new());
    let terms = [RuntimeTerm::Write(home.register::<u8>())];
    away.spawn(1_u8);
    let mut cursor = caught_up(&home);
    let mut prepared = PreparedQuery::<&u8, Changed<u8>>::new(&home);
    let mut runtime = RuntimeQuery::new(&home, &terms, &[]).unwrap();
    let messages = [
        panic_of(|| cursor.advance(&away)),
        panic_of(|| changed::<u8>(&away, &mut cursor)),
        panic_of(|| prepared.query(&mut away).count()),
        panic_of(|| runtime.chunks(&mut away).count()),
        panic_of(|| runtime.chunks_ref(&away).count()),
    ];
    assert!(messages.iter().all(|message| message.contains("another world")), "{messages:?}");

    let entity = home.spawn(1_u8);
    assert_eq!(changed::<u8>(&home, &mut cursor), [entity]);
    assert_eq!((prepared.query_ref(&home).count(), runtime.chunks_ref(&home).count()), (1, 1));
}

#[test]
fn each_reader_of_removals_sees_those_since_it_was_made_once() {
    let mut world = World::new();
    let ids = world.spawn_batch([1_u8, 2, 3]).unwrap();
    let (mut early, dropped) = (world.removals::<u8>(), world.removals::<u8>());
    world.despawn(ids[0]).unwrap();
    drop(dropped);
    let mut late = world.removals::<u8>();
    for _ in 0..2 {
        world.remove::<u8>(ids[1]).unwrap();
        world.insert(ids[1], 5_u8).unwrap();
    }
    drop(world);
    assert_eq!(early.read(), [ids[0], ids[1], ids[1]]);
    assert_eq!(late.read(), [ids[1], ids[1]]);
    assert_eq!(late.read(), []);
}
