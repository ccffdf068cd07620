//! A cursor moves only when a query has gone through its matches.

use harrow_ecs::prelude::*;
use harrow_ecs::{Cursor, Error, PreparedQuery};

#[derive(Component, Clone)]
struct Ballast(#[allow(dead_code)] [u8; 4096]);

#[test]
fn an_error_uses_up_no_changes() {
    let mut world = World::with_config(Config::new().memory_limit(20_000)).unwrap();
    world.spawn_n(10, |index| index as u32).unwrap();
    let mut prepared = PreparedQuery::<&u32, Changed<u32>>::new(&world);
    let mut cursor = Cursor::new();

    let short = prepared.query(&mut world).extract(&mut [0; 3], |n| Some(*n)).map(|all| all.len());
    assert_eq!(short, Err(Error::BufferTooSmall { needed: 10, capacity: 3 }));
    assert!(prepared.query(&mut world).single().is_err());
    assert!(prepared.query(&mut world).insert(Ballast([0; 4096])).is_err());
    let given = world.query::<()>().filter::<Changed<u32>>().since(&mut cursor);
    assert!(given.insert(Ballast([0; 4096])).is_err());

    for expected in [10, 0] {
        assert_eq!(prepared.query(&mut world).count(), expected);
        let given = world.query::<()>().filter::<Changed<u32>>().since(&mut cursor);
        assert_eq!(given.count(), expected);
    }
}

#[test]
fn looking_up_single_entities_uses_up_no_changes() {
    let mut world = World::new();
    let ids = world.spawn_n(10, |index| index as u32).unwrap();
    let mut prepared = PreparedQuery::<&u32, Changed<u32>>::new(&world);
    assert_eq!(prepared.query_ref(&world).get(ids[1]), Ok(&1));
    assert_eq!(prepared.query_ref(&world).get_many([ids[2], ids[3]]), Ok([&2, &3]));
    assert!(prepared.query_ref(&world).lookup().contains(ids[4]));
    assert_eq!(prepared.query_ref(&world).count(), 10);
    assert!(prepared.query_ref(&world).get(ids[1]).is_err());
}
