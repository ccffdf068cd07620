//! The system refuses memory. The test is alone in its process because it lowers a limit, and
//! counts the mappings that the process keeps.
#![cfg(target_os = "linux")]

mod common;

use harrow_ecs::prelude::*;
use harrow_ecs::{Error, PageKind, Pages, testing};
use rlimit::Resource;

fn can_map(bytes: usize) -> bool {
    World::with_config(Config::new().reserve_bytes(bytes)).is_ok()
}

/// How many worlds at once get their reserve while the system maps nothing.
fn served_without_the_system(config: Config) -> usize {
    let mut worlds = Vec::with_capacity(40);
    let (soft, hard) = Resource::AS.get().unwrap();
    Resource::AS.set(0, hard).unwrap();
    worlds.extend((0..40).map_while(|_| World::with_config(config.clone()).ok()));
    Resource::AS.set(soft, hard).unwrap();
    let served = worlds.len();
    drop(worlds);
    World::new().shrink();
    served
}

fn dropped_worlds_leave_up_to_64_mib_to_later_ones_until_a_shrink() {
    let reserve = |mib: usize| Config::new().reserve_bytes(mib << 20);
    let drop_worlds = |count, mib| {
        drop(Vec::from_iter((0..count).map(|_| World::with_config(reserve(mib)).unwrap())));
    };
    drop_worlds(5, 16);
    drop_worlds(1, 66);
    assert_eq!(served_without_the_system(reserve(16)), 4);

    drop_worlds(1, 64);
    drop_worlds(3, 2);
    assert_eq!(served_without_the_system(reserve(2)), 3);

    drop_worlds(1, 2);
    assert_eq!(served_without_the_system(reserve(2).pages(Pages::Plain)), 0);

    drop_worlds(1, 2);
    World::new().shrink();
    assert_eq!(served_without_the_system(reserve(2)), 0);
}

#[test]
fn a_failed_mapping_is_an_error_and_loses_nothing_and_dropped_mappings_are_reused() {
    let mut world = World::with_config(Config::new().pages(Pages::Plain)).unwrap();
    let first = world.spawn((String::from("first"), [0_u64; 512]));
    if world.report().pages[0].kind == PageKind::Heap {
        return common::report_skipped("this build maps nothing: a failed mapping");
    }
    assert!(!can_map(usize::MAX) && !can_map(1 << 62));

    let (soft, hard) = Resource::AS.get().unwrap();
    Resource::AS.set(0, hard).unwrap();
    let enforced = !can_map(1);
    let refused =
        (0..2000).find_map(|_| world.try_spawn((String::from("kept"), [1_u64; 512])).err());
    Resource::AS.set(soft, hard).unwrap();
    if !enforced {
        return common::report_skipped("address limits are ignored here: a failed mapping");
    }

    let refused = refused.unwrap();
    assert!(matches!(refused.error, Error::OutOfMemory { .. }));
    assert!(refused.to_string().starts_with("the system refused"));
    testing::check_invariants(&world);
    assert_eq!(world.get::<String>(first).unwrap(), "first");
    let retried = world.spawn(refused.value);
    assert_eq!(world.get::<String>(retried).unwrap(), "kept");

    dropped_worlds_leave_up_to_64_mib_to_later_ones_until_a_shrink();
}
