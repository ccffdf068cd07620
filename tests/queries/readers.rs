//! Each kind of reader gets just what has happened, whenever it came.

use std::sync::mpsc::channel;
use std::time::Duration;

use harrow_ecs::command::all;
use harrow_ecs::prelude::*;
use harrow_ecs::query::{Filter, NewlyDisabled};
use harrow_ecs::{Cursor, PreparedQuery};

use crate::common::Tag;

type Reader = Box<dyn FnMut(&mut World) -> Vec<Entity>>;

fn cursor<F: Filter>(_: &mut World) -> Reader {
    let mut cursor = Cursor::new();
    Box::new(move |world| world.query::<Entity>().filter::<F>().since(&mut cursor).iter().collect())
}

fn prepared<F: Filter>(world: &mut World) -> Reader {
    let mut query = PreparedQuery::<Entity, F>::new(world);
    Box::new(move |world| query.query(world).iter().collect())
}

fn system<F: Filter>(world: &mut World) -> Reader {
    let (send, found) = channel();
    let read = System::for_each::<Entity, F, ()>("read", move |id, ()| send.send(id).unwrap());
    let mut schedule = Schedule::builder().add(Phase::SIMULATION, read).build(world).unwrap();
    Box::new(move |world| {
        schedule.run(world, Duration::ZERO);
        found.try_iter().collect()
    })
}

/// A reader of each kind, alone in an empty world.
fn readers<F: Filter>() -> [(World, Reader); 3] {
    [cursor::<F>, prepared::<F>, system::<F>].map(|make| {
        let mut world = World::with_config(Config::new().threads(1).chunk_bytes(1024)).unwrap();
        let reader = make(&mut world);
        (world, reader)
    })
}

fn play(world: &mut World, record: impl FnOnce(Commands<'_>)) {
    let mut buffer = CommandBuffer::new();
    record(buffer.record().unwrap());
    assert!(buffer.play(world).unwrap().skipped().is_empty());
}

#[test]
fn added_gives_each_entity_once_even_for_a_type_that_comes_after_its_reader() {
    let gains: [fn(&mut World, Entity); 5] = [
        |world, id| world.insert(id, 1_u8).unwrap(),
        |world, id| play(world, |mut commands| commands.insert(id, 1_u8)),
        |world, id| {
            let component = world.register::<u8>();
            world.insert_default(id, component).unwrap();
        },
        |world, _| _ = world.query::<&u32>().filter::<Without<u8>>().insert(1_u8).unwrap(),
        |world, _| play(world, |mut commands| commands.insert(all::<With<u32>>(), 1_u8)),
    ];
    for (mut world, mut read) in readers::<Added<u8>>() {
        assert_eq!(read(&mut world), []);
        for gain in gains.iter().cycle().take(10) {
            let id = world.spawn(0_u32);
            assert_eq!(read(&mut world), []);
            gain(&mut world, id);
            assert_eq!(read(&mut world), [id]);
            let born = [world.spawn((0_u32, 0_u8)), world.spawn_clone(id).unwrap()];
            assert_eq!(read(&mut world), born);
            world.insert(born[0], Tag).unwrap();
            world.despawn(id).unwrap();
        }
    }
}

#[kernel]
fn put_out(key: &u32, on: &mut Enabled<u8>) {
    *on &= key.ne(7);
}

#[test]
fn each_way_to_disable_is_reported_once() {
    let ways: [fn(&mut World, Entity); 7] = [
        |world, id| world.set_enabled::<u8>(id, false).unwrap(),
        |world, id| {
            let component = world.register::<u8>();
            world.set_enabled_by_id(id, component, false).unwrap();
        },
        |world, id| play(world, |mut commands| commands.set_enabled::<u8>(id, false)),
        |world, id| world.query::<&mut Enabled<u8>>().lookup().get_mut(id).unwrap().set(false),
        |world, id| {
            let query = world.query::<(Entity, &mut Enabled<u8>)>();
            query.for_each(|(own, mut on)| on.set(on.get() && own != id));
        },
        |world, id| {
            for chunk in world.query::<(Entity, &mut Enabled<u8>)>().chunks() {
                let (ids, mut bits) = chunk.into_columns();
                ids.iter().position(|own| *own == id).inspect(|row| bits.set(*row, false));
            }
        },
        |world, _| world.run(put_out()),
    ];
    for (mut world, mut read) in readers::<NewlyDisabled<u8>>() {
        assert_eq!(read(&mut world), []);
        let ids = world.spawn_n(40, |_| (0_u32, 0_u8)).unwrap();
        for (way, &id) in ways.iter().zip(&ids) {
            world.set(id, 7_u32).unwrap();
            for expected in [&[id][..], &[]] {
                way(&mut world, id);
                assert_eq!(read(&mut world), expected);
            }
            world.set(id, 1_u8).unwrap();
            assert_eq!(read(&mut world), []);
        }
        world.insert(ids[0], Tag).unwrap();
        let clone = world.spawn_clone(ids[1]).unwrap();
        assert_eq!(read(&mut world), [clone]);
    }
}

/// Goes over all, and writes one.
fn write_in_a_loop(world: &mut World, chosen: Entity) {
    for (id, mut value) in world.query::<(Entity, &mut u32)>() {
        if id == chosen {
            *value += 1;
        }
    }
}

#[test]
fn a_for_loop_marks_just_the_chunk_that_it_writes_for_each_kind_of_reader() {
    for (mut world, mut read) in readers::<Changed<u32>>() {
        assert_eq!(read(&mut world), []);
        let ids = world.spawn_n(500, |_| 0_u32).unwrap();
        assert_eq!(read(&mut world), ids);
        write_in_a_loop(&mut world, ids[0]);
        assert_eq!(read(&mut world), world.query::<()>().chunks().next().unwrap().entities());
    }

    let mut world = World::with_config(Config::new().chunk_bytes(1024)).unwrap();
    let ids = world.spawn_n(500, |_| 0_u32).unwrap();
    let update = |world: &mut World| world.query::<&u32>().update_chunk_component(|_| Tag);
    write_in_a_loop(&mut world, ids[0]);
    assert!(update(&mut world) > 3);
    write_in_a_loop(&mut world, ids[0]);
    assert_eq!(update(&mut world), 1);
}

#[test]
fn a_cursor_that_first_asks_about_a_type_late_misses_no_write_or_gain() {
    for (by_query, moves) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut world = World::with_config(Config::new().chunk_bytes(1024)).unwrap();
        let (ids, mut cursor) = (world.spawn_n(500, |_| 0_u32).unwrap(), Cursor::new());
        match by_query {
            true => _ = world.query::<()>().filter::<Changed<Tag>>().since(&mut cursor).count(),
            false => _ = cursor.advance(&world),
        }
        write_in_a_loop(&mut world, ids[300]);
        if moves {
            world.insert(ids[300], 0_u8).unwrap();
        }
        let all = || world.query_ref::<Entity>();
        let changed = Vec::from_iter(all().filter::<Changed<u32>>().since(&mut cursor.clone()));
        assert!(changed.contains(&ids[300]) && changed.len() < 250);
        let added = all().filter::<Or<(Added<u8>, Added<u32>)>>().since(&mut cursor);
        assert!(added.iter().eq(moves.then_some(ids[300])));
    }
}

#[test]
fn a_query_that_slept_through_thousands_of_tables_catches_up() {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[harrow(shared)]
    struct Room(u32);

    let (mut world, mut rng, mut ids) = (World::new(), fastrand::Rng::with_seed(1), Vec::new());
    let mut query = PreparedQuery::<(Entity, &u32)>::new(&world);
    for nap in [1, 30, 3000, 2, 300, 1500, 10] {
        for number in 0..nap {
            let room = Room(rng.u32(..400));
            ids.push(if rng.bool() { world.spawn((room, number)) } else { world.spawn(room) });
            if ids.len() > 50 {
                world.despawn(ids.swap_remove(rng.usize(..50))).unwrap();
            }
        }
        let live = world.tables().flat_map(|table| table.chunks()).flat_map(|it| it.entities());
        let expected = live.filter_map(|id| Some((*id, world.get::<u32>(*id).ok()?)));
        assert!(query.query_ref(&world).iter().eq(expected), "after {nap}");
    }
}
