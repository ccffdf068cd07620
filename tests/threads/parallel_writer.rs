//! What threads record through one writer ends up in the order of the sort keys.

use std::thread;

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::query::Writer;

use crate::common::{Drops, Tracked, panic_of};

#[test]
fn commands_and_events_go_by_key_then_by_recording_between_what_came_before_and_after() {
    let (mut world, mut buffer, mut rng) = (World::new(), CommandBuffer::new(), Rng::with_seed(1));
    let mut cursor = world.event_cursor::<u64>();
    // Later rounds use the memory of earlier ones.
    for threads in [1, 2, 8] {
        let mut keys = Vec::from_iter(1..=120_u64);
        rng.shuffle(&mut keys);
        let mut writers = (buffer.record().unwrap(), world.event_writer::<u64>());
        writers.0.spawn(0_u64);
        writers.1.send(0);
        let shared = writers.parallel();
        thread::scope(|scope| {
            for keys in keys.chunks(120 / threads) {
                scope.spawn(|| {
                    for (step, key) in
                        (0..3).flat_map(|step| keys.iter().map(move |key| (step, key)))
                    {
                        shared.write(key << 56, |(mut commands, mut events)| {
                            commands.spawn(3 * key - 2 + step);
                            events.send(3 * key - 2 + step);
                        });
                    }
                });
            }
        });
        drop(shared);
        writers.0.spawn(361_u64);
        writers.1.send(361);

        buffer.play(&mut world).unwrap();
        assert!(world.query_ref::<&u64>().iter().copied().eq(0..=361));
        assert!(world.read_events(&mut cursor).iter().copied().eq(0..=361));
        buffer.clear();
        world.clear();
    }
}

#[test]
fn a_placeholder_from_one_key_is_real_under_later_keys_and_dead_under_earlier_ones() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    let mut commands = buffer.record().unwrap();
    let before = commands.spawn(());
    let shared = commands.parallel();
    let id = shared.write(5, |mut commands| commands.spawn(vec![before]));
    shared.write(9, |mut commands| commands.insert(id, 9_u8));
    shared.write(1, |mut commands| commands.insert(id, 1_u16));
    drop(shared);
    commands.insert(before, vec![id]);

    let playback = buffer.play(&mut world).unwrap();
    let [before, id] = [before, id].map(|id| playback.resolve(id).unwrap());
    assert_eq!(Vec::from_iter(playback.skipped().iter().map(|one| one.index)), [1]);
    assert!(world.has::<u8>(id) && !world.has::<u16>(id));
    assert_eq!([id, before].map(|id| world.get::<Vec<Entity>>(id).unwrap()[0]), [before, id]);
}

#[test]
fn a_part_can_have_a_parallel_writer_of_its_own() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    let mut commands = buffer.record().unwrap();
    let outer = commands.parallel();
    for high in [2, 0, 1] {
        outer.write(high, |mut commands| {
            let inner = commands.parallel();
            for low in [1, 2, 0] {
                inner.write(low, |mut commands| commands.spawn((3 * high + low).to_string()));
            }
        });
    }
    drop(outer);
    buffer.play(&mut world).unwrap();
    assert_eq!(String::from_iter(world.query_ref::<&String>().iter().cloned()), "012345678");
}

#[test]
fn a_write_that_panics_drops_what_it_recorded_and_no_more() {
    let (mut world, mut buffer, drops) = (World::new(), CommandBuffer::new(), Drops::default());
    let mut commands = buffer.record().unwrap();
    let shared = commands.parallel();
    let write = |number: u32| {
        shared.write(0, |mut commands| {
            commands.spawn(drops.track::<0>(number, false));
            assert!(number != 1, "halfway");
        });
    };
    write(0);
    assert_eq!((panic_of(|| write(1)), drops.sorted()), ("halfway".into(), vec![1]));
    write(2);
    drop(shared);
    buffer.play(&mut world).unwrap();
    assert!(world.query_ref::<&Tracked<0>>().iter().map(|value| value.number).eq([0, 2]));
    drop((buffer, world));
    assert_eq!(drops.sorted(), [0, 1, 2]);
}
