//! The system refuses memory. The test is alone in its process because it lowers a limit.
#![cfg(target_os = "linux")]

mod common;

use harrow_ecs::prelude::*;
use harrow_ecs::{Error, PageKind, Pages, testing};
use rlimit::Resource;

fn can_map(bytes: usize) -> bool {
    World::with_config(Config::new().reserve_bytes(bytes)).is_ok()
}

#[test]
fn a_failed_mapping_is_an_error_and_loses_nothing() {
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
}
