//! A checksum depends on all of a world's state, and on nothing of how that is stored or computed.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use harrow_ecs::StableId;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::Link;
use harrow_ecs::save::{Schema, Type};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::common::levels;
use crate::game::Game;
use crate::samples::*;

#[test]
fn a_game_has_one_checksum_at_every_level_thread_count_and_chunk_size() {
    let play = |config| {
        let mut game = Game::new(config);
        (0..40).for_each(|input| game.play(input));
        game.world.checksum().unwrap()
    };
    let expected = play(small());
    for cpu in levels() {
        assert_eq!(play(small().level(cpu.level())), expected, "{:?}", cpu.level());
    }
    for threads in [2, 3] {
        assert_eq!(play(small().threads(threads).parallel_rows(1)), expected, "{threads} threads");
    }
    for (bytes, rows) in [(4096, 1), (16 << 10, 1000), (2 << 20, 16)] {
        assert_eq!(
            play(small().chunk_bytes(bytes).first_capacity(rows)),
            expected,
            "{bytes} bytes"
        );
    }
}

fn checksum_of<T: Component + Serialize + DeserializeOwned>(
    values: impl IntoIterator<Item = T>,
) -> u64 {
    let mut world = world_with(small(), &Schema::new().with(Type::<T>::component("value")));
    values.into_iter().for_each(|value| _ = world.spawn(value));
    world.checksum().unwrap()
}

#[test]
fn the_layout_of_a_component_does_not_count() {
    macro_rules! laid_out {
        ($(#[$layout:meta])*) => {{
            #[derive(Component, Lanes, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
            $(#[$layout])*
            struct Pair {
                small: u8,
                large: u32,
            }
            checksum_of([Pair { small: 1, large: 2 }; 200])
        }};
    }
    let others = [
        laid_out!(#[harrow(split)]),
        laid_out!(#[harrow(shared)]),
        laid_out!(#[harrow(row_versions)]),
        laid_out!(#[repr(C, align(64))]),
    ];
    assert_eq!(others, [laid_out!(); 4]);
}

#[test]
fn all_nans_count_as_one_but_the_two_zeros_differ() {
    let sums = |single: f32, double: f64| {
        [
            checksum_of([single]),
            checksum_of([double]),
            checksum_of([vec![single]]),
            checksum_of([vec![double]]),
        ]
    };
    let odd = sums(f32::from_bits(0xffc0_1234), f64::from_bits(0xfff0_0000_0000_0001));
    assert_eq!(odd, sums(f32::NAN, f64::NAN));
    assert!(sums(0.0, 0.0).iter().zip(sums(-0.0, -0.0)).all(|(plus, minus)| *plus != minus));
}

#[test]
fn the_order_inside_a_hash_map_or_set_does_not_count() {
    #[derive(Component, Serialize, Deserialize)]
    struct Bag(HashMap<String, u32>, HashSet<u32>);

    let bag = |numbers: Vec<u32>| {
        let map = numbers.iter().map(|n| (n.to_string(), *n)).collect();
        checksum_of([Bag(map, numbers.into_iter().collect())])
    };
    assert_eq!(bag((0..50).collect()), bag((0..50).rev().collect()));
    assert_ne!(bag((0..50).collect()), bag((1..51).collect()));
}

/// A world with some of everything, and four of its entities. It uses no random numbers.
fn fixed(seed: u64) -> (World, [Entity; 4]) {
    let mut world =
        world_with(small().seed(seed), &schema().unsaved_resource::<u8>().unsaved::<u8>());
    let ids @ [a, b, c, d] = [1, 2, 3, 4].map(|n| world.spawn((Plain(n), Split::new(n))));
    for (column, number) in COLUMNS.iter().zip(10..) {
        (column.insert)(&mut world, d, number);
    }
    world.insert(d, (Aim(b), Transform::from_translation([1.5, -0.0, 1e-40].into()))).unwrap();
    let spare = world.spawn_n(2, |_| ()).unwrap();
    world.despawn_batch(&spare).unwrap();
    world.set_enabled::<Wide>(d, false).unwrap();
    [c, b].into_iter().for_each(|child| world.set_parent(child, a).unwrap());
    world.relate::<Link>(a, d).unwrap();
    world.set_stable_id(b, StableId::from_bits(7)).unwrap();
    world.insert_resource(Score(5.into()));
    (world, ids)
}

fn run_a_frame(world: &mut World, millis: u64) {
    let mut schedule =
        Schedule::builder().fixed_step(Duration::from_millis(10), 1).build(world).unwrap();
    schedule.run(world, Duration::from_millis(millis));
}

/// Peers on other architectures and releases compare theirs with it.
#[test]
fn a_fixed_world_has_the_same_checksum_everywhere() {
    assert_eq!(fixed(1).0.checksum(), Ok(564_356_172_352_835_594));
}

#[test]
fn each_part_of_the_state_changes_the_checksum_and_shows_in_the_diff() {
    type Change = fn(&mut World, [Entity; 4]);
    let changes: [(&str, Change); 19] = [
        ("a value", |world, [a, ..]| world.get_mut::<Plain>(a).unwrap().0 += 1),
        ("a split field", |world, [a, ..]| world.get_mut::<Split>(a).unwrap().small += 1),
        ("a shared value", |world, [.., d]| world.insert(d, Team("x".to_owned())).unwrap()),
        ("a reference", |world, [a, .., d]| world.set(d, Aim(a)).unwrap()),
        ("a runtime value", |world, [.., d]| (COLUMNS.last().unwrap().insert)(world, d, 0)),
        ("a tag", |world, [.., d]| _ = world.remove::<Marker>(d)),
        ("a derived component", |world, [.., d]| _ = world.remove::<Handle>(d)),
        ("an enable bit", |world, [a, ..]| world.set_enabled::<Plain>(a, false).unwrap()),
        ("an entity", |world, _| _ = world.spawn(())),
        ("the next id", |world, _| {
            let entity = world.spawn(());
            world.despawn(entity).unwrap();
        }),
        ("the order of rows", |world, [a, ..]| {
            world.insert(a, Marker).unwrap();
            world.remove::<Marker>(a).unwrap();
        }),
        ("an edge", |world, [_, b, c, _]| world.relate::<Link>(b, c).unwrap()),
        ("a parent", |world, [_, b, _, d]| world.set_parent(b, d).unwrap()),
        ("the order of children", |world, [a, b, ..]| world.set_parent_at(b, a, 0).unwrap()),
        ("a stable id", |world, [_, b, ..]| {
            world.set_stable_id(b, StableId::from_bits(8)).unwrap()
        }),
        ("a resource's value", |world, _| _ = world.insert_resource(Score(6.into()))),
        ("a resource", |world, _| _ = world.remove_resource::<Score>()),
        ("the tick", |world, _| run_a_frame(world, 10)),
        ("the seed", |world, _| *world = fixed(2).0),
    ];
    let (original, _) = fixed(1);
    let mut seen = HashSet::from([original.checksum().unwrap()]);
    for (what, change) in changes {
        let (mut world, ids) = fixed(1);
        change(&mut world, ids);
        assert!(seen.insert(world.checksum().unwrap()), "{what}");
        assert!(world.diff(&original).unwrap().is_some(), "{what}");
    }
}

#[test]
fn frames_without_a_tick_and_what_is_not_saved_do_not_count() {
    let ((original, _), (mut world, [.., d])) = (fixed(1), fixed(1));
    run_a_frame(&mut world, 9);
    world.insert_resource(1_u8);
    world.insert(d, 1_u8).unwrap();
    *world.get_mut::<Handle>(d).unwrap().0.number += 1;
    world.shrink();
    assert_eq!(
        (world.checksum(), world.diff(&original)),
        (Ok(original.checksum().unwrap()), Ok(None))
    );
}
