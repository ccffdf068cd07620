//! One component at a time, as JSON and by its name.

use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::save::SaveError;

use crate::dump::Dump;
use crate::samples::*;

#[test]
fn every_sort_of_component_is_copied_to_another_entity_through_its_text() {
    let mut world = world();
    let [original, copy] = [1_u8, 2].map(|unnamed| world.spawn(unnamed));
    let values =
        |world: &World, entity| Vec::from_iter(COLUMNS.iter().map(|it| (it.read)(world, entity)));
    let names = [
        "aim", "cloned", "counted", "exact", "handle", "mana", "marker", "plain", "split", "team",
        "wide",
    ];
    // The first round inserts, and the second replaces.
    for number in [1, 2] {
        COLUMNS.iter().for_each(|column| (column.insert)(&mut world, original, number));
        world.set(original, Aim([original, copy][number as usize - 1])).unwrap();
        assert_eq!(world.names_of(original).unwrap(), names);
        for name in names {
            world.set_json(copy, name, &world.get_json(original, name).unwrap()).unwrap();
        }
        assert_eq!(values(&world, copy), values(&world, original));
    }
}

#[test]
fn setting_a_component_keeps_it_disabled_and_is_undone_by_a_rollback() {
    let mut world = world();
    let entity = world.spawn(Plain(1));
    world.set_enabled::<Plain>(entity, false).unwrap();
    let snapshot = world.snapshot().unwrap();
    world.set_json(entity, "plain", " 2 ").unwrap();
    assert_eq!(
        (world.get::<Plain>(entity), world.is_enabled::<Plain>(entity)),
        (Ok(&Plain(2)), Ok(false))
    );
    world.restore(&snapshot).unwrap();
    assert_eq!(world.get_json(entity, "plain").unwrap(), "1");
}

#[test]
fn a_wrong_name_entity_or_text_is_an_error_that_changes_nothing() {
    let mut world = world();
    let [entity, dead] = [1, 2].map(|n| world.spawn(Split::new(n)));
    world.despawn(dead).unwrap();
    let dump = Dump::of(&world);
    for name in ["nonesuch", "score", "harrow.link"] {
        let error = SaveError::NoSuchName { name: name.to_owned() };
        assert_eq!(world.get_json(entity, name), Err(error.clone()));
        assert_eq!(world.set_json(entity, name, "1"), Err(error));
    }
    let is_dead = Error::NoSuchEntity(dead);
    assert_eq!(world.names_of(dead), Err(is_dead.clone()));
    assert_eq!(world.get_json(dead, "split"), Err(is_dead.clone().into()));
    assert_eq!(world.set_json(dead, "plain", "1"), Err(is_dead.into()));
    let missing = Error::MissingComponent { entity, component: "plain".into() };
    assert_eq!(world.get_json(entity, "plain"), Err(missing.into()));

    let wrong = [
        ("split", r#"{"count": 1, "small": 256, "time": 0}"#, "split.small"),
        ("plain", "1 2", "plain"),
        ("plain", "", "plain"),
        ("mana", "[1, 2, 3]", "mana"),
    ];
    for (name, text, field) in wrong {
        let outcome = world.set_json(entity, name, text);
        let Err(SaveError::BadData { place, .. }) = outcome else { panic!("{text}: {outcome:?}") };
        assert_eq!((place.entity, &*place.field), (Some(entity), field));
    }
    dump.check(&world, "after the errors");
}
