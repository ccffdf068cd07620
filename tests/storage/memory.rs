//! Memory is taken late, shared between tables, given back, and reported.

use harrow_ecs::prelude::*;
use harrow_ecs::{PageKind, Pages, PreparedQuery, testing};

#[derive(Component)]
struct Bit<const N: u32>;

/// An entity in the archetype that the 14 bits of `number` spell.
fn spawn_archetype(world: &mut World, number: u32) -> Entity {
    let entity = world.spawn(number);
    macro_rules! bits {
        ($($n:literal)*) => {$(
            if number >> $n & 1 == 1 {
                world.insert(entity, Bit::<$n>).unwrap();
            }
        )*};
    }
    bits!(0 1 2 3 4 5 6 7 8 9 10 11 12 13);
    entity
}

fn held(world: &World) -> usize {
    world.report().pages.iter().map(|held| held.bytes).sum()
}

#[test]
fn ten_thousand_emptied_archetypes_are_reclaimed_and_cached_queries_stay_right() {
    let mut world = World::new();
    let mut odd = PreparedQuery::<&u32, With<Bit<0>>>::new(&world);
    let mut assert_odd = |world: &World, expected: &[u32]| {
        assert!(odd.query_ref(world).iter().eq(expected));
        assert!(world.query_ref::<&u32>().filter::<With<Bit<0>>>().iter().eq(expected));
    };

    let ids: Vec<Entity> = (0..10_000).map(|number| spawn_archetype(&mut world, number)).collect();
    assert_odd(&world, &Vec::from_iter((1..10_000).step_by(2)));
    world.despawn_batch(&ids[4..]).unwrap();
    assert_odd(&world, &[1, 3]);
    let before = world.report();
    assert_eq!((before.tables.len(), before.empty_tables), (4, 9996));

    world.shrink();
    let after = world.report();
    assert_eq!((&after.tables, after.empty_tables), (&before.tables, 0));
    assert!(after.slab_bytes < before.slab_bytes / 2000 && held(&world) <= 2 << 20, "{after}");
    spawn_archetype(&mut world, 4097);
    assert_odd(&world, &[1, 3, 4097]);
    testing::check_invariants(&world);

    world.clear();
    world.shrink();
    assert_eq!(held(&world), 0);
    assert_odd(&world, &[]);
}

#[test]
fn the_reserve_is_mapped_at_once_used_first_and_kept() {
    assert_eq!(held(&World::new()), 0);
    let mut world = World::with_config(Config::new().reserve_bytes(9 << 20)).unwrap();
    let reserved = held(&world);
    world.spawn_n(300_000, |i| i as u64).unwrap();
    if world.report().pages[0].kind == PageKind::Heap {
        return assert_eq!(reserved, 0);
    }
    assert_eq!((reserved, held(&world)), (10 << 20, 10 << 20));
    world.clear();
    world.shrink();
    world.spawn_n(300_000, |i| i as f32).unwrap();
    assert_eq!(held(&world), 10 << 20);
}

#[test]
fn a_small_world_takes_no_huge_page() {
    let mut world = World::new();
    assert_eq!(held(&world), 0);
    for number in 0..20 {
        spawn_archetype(&mut world, number);
    }
    assert!(held(&world) <= 64 << 10);
}

#[test]
fn an_entity_takes_sixteen_bytes_beside_its_components() {
    let mut world = World::new();
    world.spawn_n(1_000_000, |_| [0_f32; 6]).unwrap();
    let report = world.report();
    assert!(report.slab_bytes + report.slot_bytes <= 44_000_000, "{report}");
}

#[test]
fn the_report_is_readable() {
    let config = Config::new().pages(Pages::Heap).level(harrow_ecs::kernels::Level::Scalar);
    let mut world = World::with_config(config).unwrap();
    world.spawn_n(100, |_| (Bit::<1>, Vec::<String>::new(), 1_u8)).unwrap();
    world.spawn_n(4, |_| ()).unwrap();
    let report = world.report().to_string();
    let lines: Vec<String> =
        report.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(
        lines,
        [
            "level scalar",
            "entities 104, with 1.6 KiB of slots",
            "tables 2, and 0 empty",
            "slabs 4.4 KiB, in 4.4 KiB of the heap",
            "",
            "rows capacity full chunks bytes components",
            "100 128 78% 1 4.2 KiB Bit<1>, Vec<String>, u8",
            "4 16 25% 1 128 B (none)",
        ]
    );
}

#[test]
fn explicit_huge_pages_are_taken_only_on_request() {
    assert_eq!(Pages::default(), Pages::Advised);
    let mut world = World::new();
    world.spawn_n(1000, |_| [0_u64; 512]).unwrap();
    let kinds = Vec::from_iter(world.report().pages.iter().map(|held| held.kind));
    assert!(!kinds.is_empty() && !kinds.contains(&PageKind::Explicit), "{kinds:?}");
}
