//! Misuse and sizes past a limit get an error that names the thing, and nothing is lost.

use harrow_ecs::kernels::Level;
use harrow_ecs::prelude::*;
use harrow_ecs::storage::Version;
use harrow_ecs::testing::check_invariants;
use harrow_ecs::transfer::Image;
use harrow_ecs::{Error, Pages, PreparedQuery};

use crate::common::{Mixed, Tag, panic_of};

#[test]
fn a_bundle_that_names_a_type_twice_is_refused_by_name() {
    let mut world = World::new();
    let entity = world.spawn((Tag, 1_u8));
    let twice = Error::DuplicateComponent { component: "u8".into() };
    let refused = world.try_spawn((1_u8, (Tag, 2_u8))).unwrap_err();
    assert_eq!((&refused.error, refused.value), (&twice, (1, (Tag, 2))));
    assert_eq!(world.insert(entity, (3_u8, 4_u8)).unwrap_err().error, twice);
    assert_eq!(world.remove::<(u8, u8)>(entity), Err(twice.clone()));
    assert_eq!(world.spawn_n(3, |_| (5_u8, 6_u8)), Err(twice.clone()));
    assert_eq!(world.spawn_columns((vec![7_u8], vec![8_u8])).unwrap_err().error, twice);
    assert!(panic_of(|| world.spawn((1_u8, 2_u8))).starts_with("`u8` is in the bundle twice"));
    assert_eq!((world.len(), world.get::<u8>(entity)), (1, Ok(&1)));
}

#[test]
fn a_query_that_aliases_is_refused_by_name_in_every_way() {
    #[kernel]
    fn aliased(_read: &f32, _write: &mut f32) {}

    let mut world = World::new();
    world.spawn((1.0_f32, Mixed::new(0)));
    for message in [
        panic_of(|| world.query::<(&f32, &mut f32)>().iter().count()),
        panic_of(|| world.query::<(&mut f32, (Entity, &mut f32))>().for_each(|_| {})),
        panic_of(|| {
            world.query::<(&mut f32, &Mixed, &f32)>().filter::<With<Tag>>().chunks().count()
        }),
        panic_of(|| world.run(aliased())),
        panic_of(|| PreparedQuery::<(&f32, &mut f32)>::new(&world)),
    ] {
        assert!(message.contains("writes `f32`"), "{message}");
    }
    assert_eq!(world.query::<(&f32, &f32)>().iter().collect::<Vec<_>>(), [(&1.0, &1.0)]);
}

#[test]
fn a_query_of_one_world_is_refused_on_another() {
    let (first, mut second) = (World::new(), World::new());
    let mut query = PreparedQuery::<&u8>::new(&first);
    assert!(panic_of(|| query.query(&mut second).iter().count()).contains("another world"));
    drop(first);
    assert!(panic_of(|| query.query_ref(&World::new()).iter().count()).contains("another world"));
}

#[test]
fn a_missing_component_or_a_dead_entity_is_named() {
    let mut world = World::new();
    let entity = world.spawn(1_u8);
    assert_eq!(
        world.get::<f32>(entity).unwrap_err().to_string(),
        "entity 0v1 has no `f32`; insert one first"
    );
    assert_eq!(
        world.remove::<(u8, f32)>(entity),
        Err(Error::MissingComponent { entity, component: "f32".into() })
    );
    world.despawn(entity).unwrap();
    assert_eq!(world.despawn(entity), Err(Error::NoSuchEntity(entity)));
    let unborn = Entity::from_bits(entity.to_bits() + (1 << 32)).unwrap();
    assert_eq!(world.get_mut::<u8>(unborn).err(), Some(Error::NoSuchEntity(unborn)));
    assert_eq!(Entity::from_bits(7), None);
}

#[test]
fn uneven_columns_are_given_back() {
    let mut world = World::new();
    let refused = world.spawn_columns((vec![String::from("a")], vec![1_u8, 2])).unwrap_err();
    assert_eq!(refused.error, Error::UnevenColumns { component: "u8".into(), len: 2, expected: 1 });
    assert_eq!((refused.value, world.len()), ((vec![String::from("a")], vec![1, 2]), 0));
}

#[test]
fn a_setting_out_of_range_is_named_with_its_range() {
    let error = |config| World::with_config(config).unwrap_err().to_string();
    assert_eq!(
        error(Config::new().chunk_bytes(1023)),
        "`chunk_bytes` is 1023, but must be from 1024 to 2097152"
    );
    assert!(error(Config::new().chunk_bytes(usize::MAX)).starts_with("`chunk_bytes`"));
    assert!(error(Config::new().first_capacity(0)).starts_with("`first_capacity`"));
    assert!(error(Config::new().first_capacity((1 << 18) + 1)).starts_with("`first_capacity`"));
    assert!(
        error(Config::new().level(Level::Simd128)).starts_with("this CPU lacks the level simd128")
    );

    let mut largest =
        World::with_config(Config::new().chunk_bytes(2 << 20).first_capacity(1 << 18)).unwrap();
    largest.spawn_n(300_000, |_| ()).unwrap();
    check_invariants(&largest);
}

#[test]
fn more_entities_than_there_are_ids_is_an_error() {
    let mut world = World::new();
    world.spawn(1_u8);
    let available = u32::MAX as usize - 1;
    for requested in [available + 1, usize::MAX] {
        assert_eq!(
            world.spawn_n(requested, |_| 2_u8),
            Err(Error::TooManyEntities { requested, available })
        );
    }
    assert_eq!(world.len(), 1);
    check_invariants(&world);
}

#[test]
fn more_slabs_than_a_table_can_have_is_an_error() {
    // Plain pages are only addresses until they are touched.
    let mut world = World::with_config(Config::new().pages(Pages::Plain)).unwrap();
    let entity = world.spawn([1_u8; 4096]);
    let before = world.report();
    let error = world.spawn_n(10_000_000, |_| [2_u8; 4096]).unwrap_err();
    assert!(matches!(error, Error::TableFull { .. } | Error::OutOfMemory { .. }), "{error}");
    assert_eq!((world.report().tables, world.report().pages), (before.tables, before.pages));
    assert_eq!(world.get::<[u8; 4096]>(entity), Ok(&[1; 4096]));
}

#[test]
fn a_batch_that_runs_out_of_memory_loses_no_bundle_and_keeps_no_memory() {
    let mut world = World::with_config(Config::new().memory_limit(20_000)).unwrap();
    let refused = world.spawn_batch(vec![7_u64; 100_000]).unwrap_err();
    assert!(refused.to_string().contains("memory limit of 20000"), "{refused}");
    assert_eq!((refused.value.spawned().len(), refused.value.count()), (0, 100_000));
    assert_eq!((world.report().slot_bytes, world.report().pages), (0, vec![]));

    let rest = world.spawn_batch((0..10_000_u64).filter(|_| true)).unwrap_err().value;
    assert!(rest.spawned().len() == world.len() && !world.is_empty());
    assert!(world.query_ref::<&u64>().iter().copied().chain(rest).eq(0..10_000));
}

#[test]
fn a_column_of_another_table_cannot_hide_moved_rows_from_a_restore() {
    let mut world = World::new();
    let wide = world.spawn((1_u8, 1_u16));
    let foreign = world.row(wide).unwrap().table().column::<u16>().unwrap();
    let ids = world.spawn_n(9000, |index| index as u32).unwrap();
    let rows = world.row(ids[0]).unwrap().table().chunk_capacity();
    let image = Image::take(&mut world, |_| false).unwrap();
    world.despawn(ids[rows]).unwrap();

    // One past the first chunk's own versions is the one for the second chunk's rows.
    let mark = || world.row(ids[0]).unwrap().mark_chunks(foreign, Version::default());
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(mark));
    image.restore(&mut world).unwrap().resume();
    assert_eq!(world.get::<u32>(ids[rows]), Ok(&(rows as u32)));
    check_invariants(&world);
    assert!(outcome.is_err());
}

#[test]
fn an_error_that_is_unwrapped_shows_its_message() {
    let error = World::new().despawn(Entity::DANGLING).unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
}
