//! What a load does about required components, and about a schema that lacks several types.

use harrow_ecs::prelude::*;
use harrow_ecs::relation::Relation;
use harrow_ecs::save::{Load, Schema, Type};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Serialize, Deserialize)]
#[harrow(requires(Mana, Cache))]
struct Wizard;
#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Mana(u32);
#[derive(Component, Clone, Default)]
struct Cache;

fn world() -> World {
    let schema = Schema::new()
        .with(Type::<Wizard>::component("wizard"))
        .with(Type::<Mana>::component("mana"));
    let mut world = World::new();
    world.set_schema(&schema.unsaved::<Cache>()).unwrap();
    world
}

fn counts(file: &[u8], how: Load) -> [usize; 2] {
    let mut world = world();
    world.load(file, how).unwrap();
    [world.query_ref::<&Mana>().count(), world.query_ref::<&Cache>().count()]
}

#[test]
fn a_file_from_before_the_requirement_gets_the_defaults() {
    let old = r#"{"harrow": 1, "types": {"wizard": 1}, "entities": {"0v1": {"components": {"wizard": null}}}}"#;
    assert_eq!(counts(old.as_bytes(), Load::world()), [1, 1]);
    assert_eq!(counts(old.as_bytes(), Load::scene()), [1, 1]);
}

#[test]
fn what_was_removed_stays_so_in_a_world_and_comes_back_in_a_scene() {
    let mut world = world();
    let wizard = world.spawn(Wizard);
    world.remove::<Mana>(wizard).unwrap();
    for file in [world.to_json().unwrap().into_bytes(), world.to_binary().unwrap()] {
        assert_eq!(counts(&file, Load::world()), [0, 1]);
        assert_eq!(counts(&file, Load::scene()), [1, 1]);
    }
}

#[test]
fn one_error_names_all_the_types_that_a_schema_lacks() {
    struct Likes;
    impl Relation for Likes {
        type Shape = harrow_ecs::relation::shape::ManyTargets;
    }

    let mut world = World::new();
    let wizard = world.spawn(Wizard);
    world.relate::<Likes>(wizard, wizard).unwrap();
    world.insert_resource(1_i128);
    let error = world.to_json().unwrap_err().to_string();
    assert!(
        ["Wizard`", "Mana`", "Cache`", "Likes`", "i128`"].iter().all(|it| error.contains(it)),
        "{error}"
    );

    world.insert_resource(1_u128);
    let error = world.snapshot().unwrap_err().to_string();
    assert!(error.contains("`i128`, `u128`"), "{error}");
}
