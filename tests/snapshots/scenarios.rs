//! Reused slots, abandoned archetypes, great alignments and great depths.

use harrow_ecs::prelude::*;
use harrow_ecs::save::{Load, Schema, Type};
use harrow_ecs::testing::check_invariants;
use serde::{Deserialize, Serialize};

use crate::common::effort;
use crate::dump::{Dump, entities};
use crate::samples::*;

fn files(world: &World) -> [Vec<u8>; 2] {
    [world.to_json().unwrap().into_bytes(), world.to_binary().unwrap()]
}

#[test]
fn a_loaded_world_spawns_the_ids_of_one_that_was_never_saved_and_iterates_in_its_order() {
    let build = || {
        let mut world = world();
        let mut ids = world.spawn_n(600, |n| Plain(n as u32)).unwrap();
        ids.extend(world.spawn_n(300, |n| Exact(n as u32)).unwrap());
        fastrand::Rng::with_seed(1).shuffle(&mut ids);
        ids[..500].iter().for_each(|entity| world.despawn(*entity).unwrap());
        world
    };
    for file in files(&build()) {
        let (mut never_saved, mut loaded) = (build(), world());
        loaded.load(&file, Load::world()).unwrap();
        for n in 0..1000 {
            let spawn = |world: &mut World| match n % 3 {
                0 => world.spawn(Wide(n)),
                1 => world.spawn(Exact(n)),
                _ => world.spawn(Plain(n)),
            };
            assert_eq!(spawn(&mut loaded), spawn(&mut never_saved));
        }
        Dump::of(&never_saved).check(&loaded, "after spawning");
    }
}

#[test]
fn rolling_back_across_a_reused_slot_revives_the_old_id_and_kills_the_new() {
    let mut world = world();
    let old = world.spawn((Plain(1), Exact(2)));
    let snapshot = world.snapshot().unwrap();
    world.despawn(old).unwrap();
    let new = world.spawn(Plain(3));
    assert_eq!(new.index(), old.index());

    world.restore(&snapshot).unwrap();
    assert_eq!((world.get::<Plain>(old), world.get::<Exact>(old).unwrap().0), (Ok(&Plain(1)), 2));
    assert_eq!((world.contains(new), entities(&world)), (false, vec![old]));
    check_invariants(&world);

    world.despawn(old).unwrap();
    assert_eq!(world.spawn(()), new);
}

#[test]
fn an_archetype_of_an_undone_frame_leaves_no_trace_with_or_without_a_shrink() {
    for shrinks in [false, true] {
        let [mut straight, mut undone] = [(); 2].map(|()| world());
        let ids =
            [&mut straight, &mut undone].map(|world| world.spawn_n(300, |_| Plain(1)).unwrap());
        let snapshot = undone.snapshot().unwrap();
        // Its tables come in the other order than those of the later ticks.
        undone.query::<&Plain>().insert(Wide(1)).unwrap();
        undone.spawn((Plain(2), Marker));
        undone.shrink();
        undone.restore(&snapshot).unwrap();
        if shrinks {
            undone.shrink();
        }
        for tick in 0..4 {
            for world in [&mut straight, &mut undone] {
                world.spawn((Plain(tick), Marker));
                world.insert(ids[0][tick as usize], Wide(tick)).unwrap();
            }
            Dump::of(&straight).check(&undone, &format!("in tick {tick}"));
        }
    }
}

#[test]
fn components_aligned_to_32_up_to_4096_are_aligned_when_loaded_and_restored() {
    macro_rules! aligned {
        ($($align:literal)*) => {$({
            #[derive(Component, Clone, Copy, Serialize, Deserialize)]
            #[repr(align($align))]
            struct Aligned(u32);

            check_alignment(Type::component("aligned"), Aligned, |it| it.0);
        })*};
    }
    aligned!(32 64 256 4096);
}

fn check_alignment<T>(ty: Type<T>, new: fn(u32) -> T, number: fn(&T) -> u32)
where
    T: Component<Layout = harrow_ecs::storage::Whole>,
{
    let schema = schema().with(ty);
    let mut original = world_with(small(), &schema);
    let ids = original.spawn_n(150, |n| (Cloned(1), new(n as u32))).unwrap();
    let check = |world: &World| {
        check_invariants(world);
        for (entity, n) in ids.iter().zip(0..) {
            let value = world.get::<T>(*entity).unwrap();
            let address = std::hint::black_box(std::ptr::from_ref(value)).addr();
            assert_eq!((address % align_of::<T>(), number(value)), (0, n));
        }
    };
    for file in files(&original) {
        let mut world = world_with(Config::new(), &schema);
        // So that the file's own bytes are not aligned by chance.
        world.load(&[&[0], &file[..]].concat()[1..], Load::world()).unwrap();
        check(&world);
        let snapshot = world.snapshot().unwrap();
        world.clear();
        world.shrink();
        world.restore(&snapshot).unwrap();
        check(&world);
    }
}

#[test]
fn a_deep_chain_is_saved_loaded_and_rolled_back_without_a_deep_stack() {
    let run = || {
        let mut world = world_with(Config::new(), &Schema::new());
        let mut chain = world.spawn_n(effort(100_000), |_| ()).unwrap();
        chain[effort(50_000)..].reverse();
        chain.windows(2).for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
        let check = |world: &World| {
            check_invariants(world);
            assert!(
                world.hierarchy().descendants(chain[0]).eq(chain.iter().copied().zip(0..).skip(1))
            );
        };
        for file in files(&world) {
            let mut loaded = World::new();
            loaded.load(&file, Load::world()).unwrap();
            check(&loaded);
        }
        let snapshot = world.snapshot().unwrap();
        world.despawn(chain[0]).unwrap();
        assert!(world.is_empty());
        world.restore(&snapshot).unwrap();
        check(&world);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn loading_files_that_each_have_a_new_shared_value_leaves_few_empty_tables() {
    let (mut source, mut copy) = (world(), world());
    let entity = source.spawn(());
    for number in 0..400 {
        source.insert(entity, Team(number.to_string())).unwrap();
        copy.load(&source.to_binary().unwrap(), Load::world()).unwrap();
    }
    assert!(copy.report().empty_tables < 200);
}
