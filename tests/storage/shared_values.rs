//! Memory follows the shared values that are alive.

use harrow_ecs::command::all;
use harrow_ecs::prelude::*;

use crate::common::heap::growth_in;

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[harrow(shared)]
struct Frame(u32);

fn play(world: &mut World, record: impl FnOnce(Commands<'_>)) {
    let mut buffer = CommandBuffer::new();
    record(buffer.record().unwrap());
    buffer.play(world).unwrap();
}

#[test]
fn a_new_shared_value_in_each_frame_keeps_memory_flat() {
    let ways: [fn(&mut World, Entity, Frame); 10] = [
        |world, id, value| world.insert(id, value).unwrap(),
        |world, id, value| world.set(id, value).unwrap(),
        |world, _, value| _ = world.query::<&u32>().insert(value).unwrap(),
        |world, _, value| _ = world.spawn((value, 0_u8)),
        |world, _, value| _ = world.spawn_batch([(value, 0_u8)]).unwrap(),
        |world, _, value| _ = world.spawn_n(3, |_| (value.clone(), 0_u8)).unwrap(),
        |world, _, value| _ = world.spawn_columns((vec![value], vec![0_u8])).unwrap(),
        |world, id, value| play(world, |mut commands| commands.insert(id, value)),
        |world, _, value| play(world, |mut commands| _ = commands.spawn((value, 0_u8))),
        |world, _, value| play(world, |mut commands| commands.set(all::<With<u32>>(), value)),
    ];
    for (index, way) in ways.into_iter().enumerate() {
        let mut world = World::new();
        let id = world.spawn_n(6, |_| (0_u32, Frame(0))).unwrap()[0];
        let [early, late] = [1..500, 500..1500].map(|frames| {
            let mut slabs = 0;
            let heap = growth_in(|| {
                for frame in frames {
                    way(&mut world, id, Frame(frame));
                    world.query::<&u8>().despawn();
                    assert_eq!(world.query_ref::<&Frame>().count(), 6);
                    slabs = slabs.max(if frame % 16 == 0 { world.report().slab_bytes } else { 0 });
                }
            });
            (heap, slabs)
        });
        assert!(late.0 <= early.0 && late.1 <= early.1 * 5 / 4, "way {index}: {early:?}, {late:?}");
        harrow_ecs::testing::check_invariants(&world);
    }
}

#[test]
fn defaults_that_differ_each_time_leave_few_empty_tables() {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[harrow(shared)]
    struct Serial(u32);

    impl Default for Serial {
        fn default() -> Serial {
            static NEXT: AtomicU32 = AtomicU32::new(0);
            Serial(NEXT.fetch_add(1, Relaxed))
        }
    }

    let mut world = World::new();
    let (serial, id) = (world.register::<Serial>(), world.spawn(()));
    (0..500).for_each(|_| world.insert_default(id, serial).unwrap());
    assert!(world.report().empty_tables < 200);
    for _ in 0..500 {
        world.clear();
        world.spawn_defaults(&[serial], 1).unwrap();
    }
    assert!(world.report().empty_tables < 200);
}
