//! Components of every shape are stored aligned, and keep their values.

use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering};

use harrow_ecs::kernels::Sum;
use harrow_ecs::prelude::*;
use harrow_ecs::storage::Whole;
use harrow_ecs::{Pages, testing};

use crate::common::{Mixed, Tag, worlds};

fn stays_aligned<T: Component<Layout = Whole> + PartialEq + Debug>(
    count: usize,
    make: fn(usize) -> T,
) {
    for pages in [Pages::Advised, Pages::Huge, Pages::Plain, Pages::Heap] {
        let mut world = World::with_config(Config::new().pages(pages)).unwrap();
        let ids = world.spawn_n(count, |i| (i as u8, make(i))).unwrap();
        ids.iter().step_by(3).for_each(|entity| world.insert(*entity, Tag).unwrap());
        for (i, entity) in ids.iter().enumerate() {
            let value = world.get::<T>(*entity).unwrap();
            assert!(std::ptr::from_ref(value).is_aligned() && *value == make(i));
        }
        for chunk in world.query::<(Entity, &mut T, &u8)>().chunks() {
            let (entities, values, bytes) = chunk.into_columns();
            assert_eq!(values.as_ptr().addr() % align_of::<T>().max(64), 0);
            assert_eq!((entities.as_ptr().addr() | bytes.as_ptr().addr()) % 64, 0);
        }
        testing::check_invariants(&world);
    }
}

#[test]
fn every_reference_to_an_over_aligned_component_is_aligned() {
    macro_rules! aligned {
        ($($align:literal)*) => {$({
            #[derive(Component, PartialEq, Debug)]
            #[repr(align($align))]
            struct Aligned(usize);
            stays_aligned(700, Aligned);

            #[derive(Component, PartialEq, Debug)]
            #[repr(align($align))]
            struct Empty;
            stays_aligned(700, |_| Empty);
        })*};
    }
    aligned!(32 64 256 4096);
}

#[test]
fn any_size_of_component_works() {
    stays_aligned(3000, |i| [i as u8; 3]);
    stays_aligned(3000, |i| [i as u16; 7]);
    stays_aligned(300, |i| vec![i; i]);
    stays_aligned(300, |i| i.to_string());
    stays_aligned(150, |i| [i as u8; 40_000]);
}

#[test]
fn a_zero_sized_component_is_dropped_once() {
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    #[derive(Component)]
    struct Token;
    impl Drop for Token {
        fn drop(&mut self) {
            DROPS.fetch_add(1, Ordering::Relaxed);
        }
    }
    let mut world = World::new();
    let ids = world.spawn_n(40, |_| Token).unwrap();
    world.insert(ids[0], 1_u8).unwrap();
    world.despawn(ids[1]).unwrap();
    assert_eq!(DROPS.load(Ordering::Relaxed), 1);
    drop(world);
    assert_eq!(DROPS.load(Ordering::Relaxed), 40);
}

#[test]
fn each_field_of_a_split_component_has_an_aligned_slice_and_survives_a_move() {
    let mut world = World::new();
    let ids = world.spawn_n(2000, |i| Mixed::new(i as u32)).unwrap();
    ids.iter().step_by(2).for_each(|entity| world.insert(*entity, Tag).unwrap());
    let mut seen = 0;
    for chunk in world.tables().flat_map(|table| table.chunks()) {
        let column = chunk.column::<Mixed>().unwrap();
        let [first, second] = column.inner.pair;
        let starts = [
            column.speed.as_ptr().addr(),
            column.small.as_ptr().addr(),
            column.time.as_ptr().addr(),
            column.inner.flag.as_ptr().addr(),
            first.as_ptr().addr(),
            second.as_ptr().addr(),
        ];
        assert_eq!(starts.map(|start| start % 64), [0; 6]);
        for (row, entity) in chunk.entities().iter().enumerate() {
            let inner = crate::common::Inner {
                flag: column.inner.flag[row],
                pair: [first[row], second[row]],
            };
            let value = Mixed {
                speed: column.speed[row],
                small: column.small[row],
                time: column.time[row],
                inner,
            };
            assert_eq!(value, Mixed::new(entity.index()));
            seen += 1;
        }
        assert!(chunk.column::<u8>().is_none());
    }
    assert_eq!(seen, 2000);
}

#[test]
fn a_column_continues_from_one_chunk_into_the_next() {
    let mut world = World::with_config(Config::new().first_capacity(10_000)).unwrap();
    world.spawn_n(10_000, |i| i as f32).unwrap();
    let columns: Vec<&[f32]> =
        world.query_ref::<&f32>().chunks().map(|chunk| chunk.into_columns()).collect();
    assert_eq!(columns[0].len(), 2048);
    assert!(columns.windows(2).all(|pair| pair[0].as_ptr_range().end == pair[1].as_ptr()));
}

#[test]
fn growing_a_table_past_its_first_chunk_moves_no_row() {
    let mut world = World::new();
    let first = world.spawn_n(1024, |_| 1_u64).unwrap()[0];
    let address = |world: &World| std::ptr::from_ref(world.get::<u64>(first).unwrap());
    let before = address(&world);
    world.spawn_n(300_000, |i| i as u64).unwrap();
    assert_eq!(address(&world), before);
}

#[test]
fn forgetting_the_guard_of_a_split_component_loses_only_that_write() {
    let mut world = World::new();
    let entity = world.spawn(Mixed::new(1));
    *world.get_mut::<Mixed>(entity).unwrap() = Mixed::new(2);
    let mut guard = world.get_mut::<Mixed>(entity).unwrap();
    *guard = Mixed::new(3);
    std::mem::forget(guard);
    assert_eq!(world.get::<Mixed>(entity).unwrap(), &Mixed::new(2));
}

#[test]
fn padding_is_zeroed_in_memory_that_held_strings_and_padded_structs() {
    #[derive(Component)]
    #[allow(dead_code)]
    struct Holes(u8, u64);

    /// The debug form shows every lane, so a memory checker sees each one read.
    #[kernel]
    fn look(
        value: &f32,
        #[uniform] seen: &std::cell::RefCell<String>,
        #[reduce] total: &mut Sum<f32>,
    ) {
        use std::fmt::Write;
        _ = write!(seen.borrow_mut(), "{value:?}");
        total.add(*value);
    }

    for mut world in worlds() {
        // This one keeps the mapping, so that the memory of the others is used again.
        world.spawn(());
        let ids = world.spawn_n(500, |i| (i.to_string(), Holes(0xff, u64::MAX))).unwrap();
        world.despawn_batch(&ids).unwrap();
        world.shrink();
        world.spawn_n(49, |_| 1.0_f32).unwrap();

        let (seen, mut total) = (Default::default(), Sum::new());
        world.run(look(&seen, &mut total));
        assert_eq!(total.value(), 49.0);
        let seen = seen.into_inner();
        let mut lanes = seen.split(['[', ']', ',', ' ']).filter(|lane| !lane.is_empty());
        assert!(
            lanes.by_ref().take(49).all(|lane| lane == "1.0") && lanes.all(|lane| lane == "0.0"),
            "{seen}"
        );
    }
}

#[test]
fn an_optional_entity_is_eight_bytes() {
    assert_eq!(size_of::<Option<Entity>>(), 8);
}
