//! `set` replaces only what an entity has and keeps its enable bit; an insert adds and enables.

use harrow_ecs::prelude::*;
use harrow_ecs::testing::check_invariants;
use harrow_ecs::{Cursor, Error};

use crate::common::{Drops, Mixed, Tag, Tracked};

#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[harrow(shared)]
struct Team(u32);

#[test]
fn set_replaces_values_of_every_layout_and_keeps_their_enable_bits() {
    // A new shared value moves the entity to another table.
    for team in [0, 1] {
        let (mut world, drops) = (World::new(), Drops::default());
        let id = world.spawn((1_u32, Mixed::new(1), Team(0), drops.track::<0>(1, false)));
        world.set_enabled::<u32>(id, false).unwrap();
        world.set_enabled::<Mixed>(id, false).unwrap();
        world.set(id, (2_u32, Mixed::new(2), Team(team), drops.track::<0>(2, false))).unwrap();

        assert_eq!((world.get::<u32>(id), world.get::<Team>(id)), (Ok(&2), Ok(&Team(team))));
        assert_eq!((*world.get::<Mixed>(id).unwrap(), drops.sorted()), (Mixed::new(2), vec![1]));
        assert_eq!(
            [world.is_enabled::<u32>(id), world.is_enabled::<Mixed>(id)],
            [Ok(false), Ok(false)]
        );
        assert_eq!(world.is_enabled::<Tracked<0>>(id), Ok(true));
        check_invariants(&world);
    }
}

#[test]
fn a_refused_set_replaces_nothing_and_gives_the_bundle_back() {
    let mut world = World::new();
    let (id, dead) = (world.spawn(1_u32), world.spawn(1_u32));
    world.despawn(dead).unwrap();

    let refused = world.set(id, (2_u32, Tag)).unwrap_err();
    assert!(
        matches!(&refused.error, Error::MissingComponent { component, .. } if component.ends_with("Tag"))
    );
    assert_eq!(refused.value, (2, Tag));
    assert_eq!(world.set(dead, 2_u32).unwrap_err().error, Error::NoSuchEntity(dead));
    let twice = world.set(id, (2_u32, 3_u32)).unwrap_err();
    assert!(matches!(twice.error, Error::DuplicateComponent { .. }));
    assert_eq!((world.get::<u32>(id), world.has::<Tag>(id)), (Ok(&1), false));
}

#[test]
fn set_bytes_keeps_the_enable_bit_and_refuses_what_is_missing_or_misshapen() {
    let mut world = World::new();
    let (id, bare) = (world.spawn((1_u32, String::new())), world.spawn(()));
    let (number, text) = (world.register::<u32>(), world.register::<String>());
    world.set_enabled::<u32>(id, false).unwrap();
    world.set_bytes(id, number, &2_u32.to_ne_bytes()).unwrap();

    assert!(matches!(world.set_bytes(bare, number, &[0; 4]), Err(Error::MissingComponent { .. })));
    assert!(matches!(world.set_bytes(id, number, &[0; 3]), Err(Error::WrongSize { .. })));
    assert!(matches!(world.set_bytes(id, text, &[0; 24]), Err(Error::NotPod { .. })));
    assert!(matches!(
        world.set_bytes(Entity::DANGLING, number, &[0; 4]),
        Err(Error::NoSuchEntity(_))
    ));
    assert_eq!((world.get::<u32>(id), world.is_enabled::<u32>(id)), (Ok(&2), Ok(false)));
}

#[test]
fn insert_default_adds_or_replaces_and_enables() {
    #[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
    #[harrow(split)]
    struct Size(u8, f64);
    impl Default for Size {
        fn default() -> Size {
            Size(3, 4.0)
        }
    }
    let mut world = World::new();
    let (full, bare) = (world.spawn((String::from("a"), Size(0, 0.0), Team(5))), world.spawn(()));
    let mana = world.register_runtime("mana", 4, 4).unwrap();
    world.insert_bytes(full, mana, &[9; 4]).unwrap();
    let (text, size) = (world.register::<String>(), world.register::<Size>());
    let (team, tag) = (world.register::<Team>(), world.register::<Tag>());
    [text, size, mana].into_iter().for_each(|id| world.set_enabled_by_id(full, id, false).unwrap());

    for entity in [full, bare] {
        for id in [text, size, team, mana] {
            world.insert_default(entity, id).unwrap();
            assert_eq!(world.is_enabled_by_id(entity, id), Ok(true));
        }
        let (text, size, team) = world.query_ref::<(&String, &Size, &Team)>().get(entity).unwrap();
        assert_eq!((text.as_str(), *size, team), ("", Size(3, 4.0), &Team(0)));
        assert_eq!(*world.get_bytes(entity, mana).unwrap(), [0; 4]);
    }
    assert!(matches!(world.insert_default(bare, tag), Err(Error::NoDefault { .. })));
    assert!(matches!(world.insert_default(Entity::DANGLING, mana), Err(Error::NoSuchEntity(_))));
    assert!(!world.has::<Tag>(bare));
    check_invariants(&world);
}

#[test]
fn each_way_to_replace_a_value_counts_as_a_change_and_not_as_an_addition() {
    #[derive(Component, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
    #[harrow(row_versions)]
    #[repr(C)]
    struct Score(u32);

    let mut world = World::new();
    let (ids, score) = (world.spawn_n(5, |_| Score(1)).unwrap(), world.register::<Score>());
    let mut cursor = Cursor::new();
    cursor.advance(&world);
    world.set(ids[1], Score(2)).unwrap();
    world.set_bytes(ids[2], score, &[2; 4]).unwrap();
    world.insert_default(ids[3], score).unwrap();
    let query = || world.query_ref::<Entity>();
    assert_eq!(query().filter::<Added<Score>>().since(&mut cursor.clone()).count(), 0);
    assert_eq!(Vec::from_iter(query().filter::<Changed<Score>>().since(&mut cursor)), ids[1..4]);
}
