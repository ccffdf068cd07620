//! A world holds one resource of each type, and knows when it changed.

use harrow_ecs::prelude::*;
use harrow_ecs::{Cursor, Error};

use crate::common::{Drops, Tracked, panic_of};

#[test]
fn a_missing_resource_is_an_error_that_names_it() {
    let mut world = World::new();
    let missing = Some(Error::MissingResource { resource: "u32" });
    world.insert_resource(1_u8);
    for _ in ["never inserted", "removed"] {
        assert_eq!(world.resource::<u32>().err(), missing);
        assert_eq!(world.resource_mut::<u32>().err(), missing);
        assert_eq!(world.remove_resource::<u32>().err(), missing);
        assert_eq!(world.with_resource(|_, _: &mut u32| ()).err(), missing);
        assert_eq!((world.insert_resource(1_u32), world.insert_resource(2_u32)), (None, Some(1)));
        assert_eq!(world.remove_resource(), Ok(2_u32));
    }
}

#[test]
fn only_inserting_and_borrowing_mutably_mark_a_resource() {
    let (mut world, mut cursor) = (World::new(), Cursor::new());
    let mut changed = |world: &World| world.resource_changed::<u32>(cursor.advance(world));
    world.insert_resource(1_u32);
    assert!(changed(&world));
    world.resource::<u32>().unwrap();
    world.insert_resource(1_u8);
    world.clear();
    assert!(!changed(&world));
    world.resource_mut::<u32>().unwrap();
    assert!(changed(&world));
    world.with_resource(|_, _: &mut u32| ()).unwrap();
    assert!(changed(&world));
    world.insert_resource(2_u32);
    world.remove_resource::<u32>().unwrap();
    assert!(!changed(&world));
}

#[test]
fn a_lent_resource_comes_back_after_a_panic_and_each_is_dropped_once() {
    let (mut world, drops) = (World::new(), Drops::default());
    world.insert_resource(drops.track::<0>(1, false));
    let message = panic_of(|| {
        world.with_resource(|world, lent: &mut Tracked<0>| {
            assert!(world.insert_resource(drops.track::<0>(2, false)).is_none());
            lent.number = 3;
            panic!("while it is lent");
        })
    });
    assert_eq!((&*message, drops.sorted()), ("while it is lent", vec![2]));
    world.clear();
    world.shrink();
    assert_eq!(world.resource::<Tracked<0>>().unwrap().number, 3);
    drop(world);
    assert_eq!(drops.sorted(), [2, 3]);
}
