//! A file that one program wrote, and another reads.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Ipv6Addr};

use harrow_ecs::prelude::*;
use harrow_ecs::relation::Relation;
use harrow_ecs::relation::shape::ManyTargets;
use harrow_ecs::save::{LeftOut, Load, SaveError, Schema, Type};
use harrow_ecs::testing::check_invariants;
use serde::{Deserialize, Serialize};

use crate::helpers::*;
use crate::sample::{self, Likes, Score};

#[derive(Serialize, Deserialize, Debug)]
struct Old<T> {
    points: u16,
    owner: Entity,
    extra: T,
}

/// JSON, a column in bulk, and a column of trees. In each, `extra` is null.
fn old_files() -> [Vec<u8>; 3] {
    let [json, bulk] = files(&holding(Old { points: 300, owner: id(0, 1), extra: () }));
    let [_, trees] = files(&holding(Old { points: 300, owner: id(0, 1), extra: None::<u8> }));
    let has_shape = |file: &[u8]| file.windows(3).any(|bytes| bytes == b"u16");
    assert!(has_shape(&bulk) && !has_shape(&trees));
    [json, bulk, trees]
}

#[test]
fn fields_may_be_added_with_a_default_reordered_widened_and_renamed_with_an_alias() {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    struct New {
        #[serde(default)]
        armour: u8,
        #[serde(alias = "owner")]
        holder: Option<Entity>,
        extra: (),
        points: f64,
    }
    for file in old_files() {
        let mut world = world_for::<New>();
        world.spawn(());
        let new = world.load(&file, Load::scene()).unwrap().entities()[0];
        let expected = New { armour: 0, holder: Some(new), extra: (), points: 300.0 };
        assert_eq!(world.get::<Held<New>>(new).unwrap().0, expected);
    }
}

#[test]
fn plain_fields_of_one_size_that_swap_places_keep_their_values() {
    #[derive(Serialize, Deserialize, Debug)]
    struct Before {
        x: u8,
        y: u8,
    }
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    struct After {
        y: u8,
        x: u8,
    }
    for file in files(&holding(Before { x: 1, y: 2 })) {
        let mut world = world_for::<After>();
        world.load(&file, Load::world()).unwrap();
        assert_eq!(held::<After>(&world), &After { x: 1, y: 2 });
    }
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Server<A, B> {
    colour: [u8; 4],
    near: A,
    far: B,
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Flattened {
    #[serde(flatten)]
    server: Server<Ipv4Addr, Ipv6Addr>,
}

const SERVER: Server<Ipv4Addr, Ipv6Addr> =
    Server { colour: [1, 2, 3, 4], near: Ipv4Addr::new(192, 0, 2, 7), far: Ipv6Addr::LOCALHOST };

#[test]
fn a_field_with_another_form_for_machines_may_move_into_a_flattened_struct() {
    for file in files(&holding(SERVER)) {
        let mut world = world_for::<Flattened>();
        world.load(&file, Load::world()).unwrap();
        assert_eq!(held::<Flattened>(&world).server, SERVER);
    }
}

#[test]
fn addresses_that_an_older_file_has_in_bulk_load_in_place_and_flattened() {
    // Their bytes give the same column.
    let (near, far) = (SERVER.near.octets(), SERVER.far.octets());
    let [_, file] = files(&holding(Server { colour: SERVER.colour, near, far }));
    let (mut same, mut moved) =
        (world_for::<Server<Ipv4Addr, Ipv6Addr>>(), world_for::<Flattened>());
    same.load(&file, Load::world()).unwrap();
    moved.load(&file, Load::world()).unwrap();
    assert_eq!([held(&same), &held::<Flattened>(&moved).server], [&SERVER; 2]);
    let error = refusal(&mut world_for::<Server<String, [u8; 16]>>(), &file, Load::world());
    assert_eq!(place(&error).field, "it.near");
}

#[test]
fn a_value_that_no_longer_fits_its_field_is_an_error() {
    #[derive(Serialize, Deserialize, Debug)]
    struct Narrow {
        points: u8,
    }
    for file in old_files() {
        let error = refusal(&mut world_for::<Narrow>(), &file, Load::world().skip_unknown());
        assert_eq!((place(&error).entity, &*place(&error).field), (Some(id(0, 1)), "it.points"));
    }
}

#[test]
fn an_f64_too_large_for_the_f32_that_it_has_become_is_an_error() {
    let mut world = world_for::<f32>();
    for file in files(&holding(1e300_f64)) {
        assert_says(&refusal(&mut world, &file, Load::world()), "too large for an f32");
    }
    for file in files(&holding(f64::INFINITY)) {
        world.load(&file, Load::world()).unwrap();
        assert_eq!(*held::<f32>(&world), f32::INFINITY);
    }
}

#[test]
fn a_field_that_is_gone_is_an_error_or_is_skipped_and_reported() {
    #[derive(Serialize, Deserialize, Debug)]
    struct Fewer {
        points: u16,
        extra: (),
    }
    for file in old_files() {
        let mut world = world_for::<Fewer>();
        assert_eq!(place(&refusal(&mut world, &file, Load::world())).field, "it.owner");
        let loaded = world.load(&file, Load::world().skip_unknown()).unwrap();
        assert_eq!(
            loaded.left_out(),
            [LeftOut::Field { name: "it".into(), field: "owner".into() }]
        );
        assert_eq!(held::<Fewer>(&world).points, 300);
    }
}

#[test]
fn a_field_that_is_unknown_where_serde_reads_ahead_is_reported() {
    #[derive(Serialize, Deserialize, Debug)]
    struct Inner {
        #[serde(alias = "points")]
        score: u16,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        extra: Option<u8>,
    }
    #[derive(Serialize, Deserialize, Debug)]
    struct Flat {
        #[serde(flatten)]
        inner: Inner,
    }
    #[derive(Serialize, Deserialize, Debug)]
    #[serde(tag = "kind")]
    enum Spell {
        Bolt { range: Option<u8>, hits: BTreeMap<Entity, u8> },
    }
    let field = |field: &str| [LeftOut::Field { name: "it".into(), field: field.into() }];
    for file in old_files() {
        let loaded = world_for::<Flat>().load(&file, Load::world()).unwrap();
        assert_eq!(loaded.left_out(), field("owner"));
    }
    let mut world = world_for::<Vec<Spell>>();
    world.spawn(());
    let file = file_with(r#"[{"kind": "Bolt", "rnage": 3, "hits": {"0v1": 1}}]"#);
    assert_eq!(world.load(&file, Load::scene()).unwrap().left_out(), field("rnage"));
}

#[test]
fn an_old_version_under_an_old_name_is_migrated() {
    for file in old_files() {
        let new = Type::<Held<(u32, Entity)>>::component("health").renamed_from("it").version(3);
        let new = new.migrate(2, |()| unreachable!());
        let new = new.migrate(1, |old: Old<()>| Held((u32::from(old.points) * 10, old.owner)));
        let mut world = empty(&Schema::new().with(new));
        world.spawn(());
        let new = world.load(&file, Load::scene()).unwrap().entities()[0];
        assert_eq!(world.get::<Held<(u32, Entity)>>(new).unwrap().0, (3000, new));
        assert!(world.to_json().unwrap().contains("\"health\": 3"));
    }
}

#[test]
fn another_version_needs_a_migration_even_with_the_same_shape() {
    let version = |version| Type::<u32>::component("it").version(version);
    let mut source = empty(&Schema::new().with(version(2)));
    let entity = source.spawn(5_u32);
    for file in files(&source) {
        for (own, advice) in [(1, "use a newer program"), (3, "`Type::migrate`")] {
            let mut world = empty(&Schema::new().with(version(own)));
            let error = refusal(&mut world, &file, Load::world().skip_unknown());
            assert_says(&error, advice);
            assert_eq!(place(&error).field, "it");
        }
        let mut world = empty(&Schema::new().with(version(3).migrate(2, |old: u32| old + 1)));
        world.load(&file, Load::world()).unwrap();
        assert_eq!(world.get::<u32>(entity), Ok(&6));
    }
}

#[test]
fn components_resources_and_relations_load_under_their_new_names() {
    let renamed = sample::schema()
        .with(Type::<String>::component("title").renamed_from("name"))
        .with(Type::<Score>::resource("tally").renamed_from("score"))
        .with(Type::<Likes>::relation("loves").renamed_from("likes"));
    for file in files(&sample::world()) {
        let mut world = empty(&renamed);
        world.load(&file, Load::world()).unwrap();
        world.set_schema(&sample::schema()).unwrap();
        assert!(files(&world) == files(&sample::world()));
    }
}

#[test]
fn an_unknown_type_is_an_error_that_names_it_or_is_skipped_and_reported() {
    let without = [
        ("component", "name", sample::schema().unsaved::<String>()),
        ("component", "body", sample::schema().unsaved::<sample::Body>()),
        ("relation", "likes", sample::schema().unsaved::<Likes>()),
        ("resource", "score", sample::schema().unsaved_resource::<Score>()),
    ];
    for (role, name, schema) in without {
        for file in files(&sample::world()) {
            let mut world = empty(&schema);
            let error = refusal(&mut world, &file, Load::world());
            assert!(matches!(error, SaveError::UnknownType { .. }), "{error}");
            assert_says(&error, &format!("the {role} {name:?}"));
            let loaded = world.load(&file, Load::world().skip_unknown()).unwrap();
            assert_eq!(loaded.left_out(), [LeftOut::Type { name: name.into() }]);
            assert_eq!(world.len(), 5);
            check_invariants(&world);
        }
    }
}

#[test]
fn a_file_loads_with_any_layout_and_any_size_of_chunk() {
    macro_rules! layouts {
        ($($(#[$layout:meta])? $name:ident)*) => {[$({
            #[derive(Component, Lanes, Serialize, Deserialize, Clone, Copy, PartialEq, Eq, Hash)]
            $(#[$layout])?
            struct $name {
                wide: u32,
                narrow: u8,
            }
            let fill: fn(&mut World) = |world| {
                for row in 0..600 {
                    world.spawn(($name { wide: row / 200, narrow: 7 }, row));
                }
            };
            let schema = Schema::new().with(Type::<u32>::component("row"));
            (schema.with(Type::<$name>::component("it")), fill)
        }),*]};
    }
    let mut worlds = Vec::new();
    for (schema, fill) in layouts!(Whole #[harrow(split)] Split #[harrow(shared)] Shared) {
        for bytes in [1 << 10, 64 << 10] {
            let mut world = World::with_config(Config::new().seed(1).chunk_bytes(bytes)).unwrap();
            world.set_schema(&schema).unwrap();
            fill(&mut world);
            world.set_enabled::<u32>(id(333, 1), false).unwrap();
            worlds.push(world);
        }
    }
    let expected = worlds[0].to_json().unwrap();
    for file in Vec::from_iter(worlds.iter().flat_map(files)) {
        for world in &mut worlds {
            world.clear();
            world.load(&file, Load::world()).unwrap();
            assert!(world.to_json().unwrap() == expected);
            check_invariants(world);
        }
    }
}

#[test]
fn a_runtime_component_keeps_its_bytes_and_another_size_needs_a_migration() {
    let mut source = empty(&Schema::new().with(Type::runtime("mana", 2, 2)));
    let (entity, mana) = (source.spawn(()), source.component_named("mana").unwrap().id());
    source.insert_bytes(entity, mana, &[1, 2]).unwrap();
    for file in files(&source) {
        let wider = || Type::runtime("mana", 4, 4);
        let error = refusal(&mut empty(&Schema::new().with(wider())), &file, Load::world());
        assert_says(&error, "entity 0v1, `mana`: it has 2 bytes, but should have 4");
        let migrated = wider().version(2).migrate(1, |old: Vec<u8>| old.repeat(2));
        for (ty, bytes) in [(Type::runtime("mana", 2, 1), &[1, 2][..]), (migrated, &[1, 2, 1, 2])] {
            let mut world = empty(&Schema::new().with(ty));
            world.load(&file, Load::world()).unwrap();
            let mana = world.component_named("mana").unwrap().id();
            assert_eq!(*world.get_bytes(entity, mana).unwrap(), *bytes);
        }
    }
}

#[test]
fn saving_an_undeclared_type_is_an_error_that_names_it() {
    #[derive(Component)]
    struct Secret;
    impl Relation for Secret {
        type Shape = ManyTargets;
    }
    let ways: [fn(&mut World, Entity); 4] = [
        |world, entity| world.insert(entity, Secret).unwrap(),
        |world, entity| world.relate::<Secret>(entity, entity).unwrap(),
        |world, _| _ = world.insert_resource(Secret),
        |world, entity| {
            let component = world.register_runtime("Secret", 1, 1).unwrap();
            world.insert_bytes(entity, component, &[0]).unwrap();
        },
    ];
    for add in ways {
        let mut world = World::new();
        let entity = world.spawn(());
        add(&mut world, entity);
        for error in [world.to_json().unwrap_err(), world.to_binary().unwrap_err()] {
            assert!(matches!(error, SaveError::Undeclared { .. }), "{error}");
            assert_says(&error, "Secret");
        }
    }
}

#[test]
fn a_file_without_a_required_resource_is_refused_unless_it_is_a_scene() {
    let schema = sample::schema().with(Type::<Score>::resource("score").required(true));
    for file in files(&sample::world()) {
        empty(&schema).load(&file, Load::world()).unwrap();
    }
    // One that says that there is none, and one from before it was declared.
    for file in [files(&empty(&sample::schema())), files(&World::new())].concat() {
        let mut world = empty(&schema);
        world.insert_resource(Score { points: 0, leader: Entity::DANGLING });
        assert_says(&refusal(&mut world, &file, Load::world()), "`score`: the program needs");
        world.load(&file, Load::scene()).unwrap();
    }
}

#[test]
fn only_harrows_own_types_have_its_prefix() {
    let own = Type::<u32>::component;
    let moved = Schema::new().unsaved::<ChildOf>();
    for schema in [
        Schema::new().with(own("harrow.title")),
        Schema::new().with(own("name").renamed_from("harrow.title")),
        moved.with(own("harrow.child_of")),
    ] {
        assert_says(&World::new().set_schema(&schema).unwrap_err(), "kept for Harrow's own");
    }
    let unsynced = Schema::new().with(Type::<ChildOf>::relation("harrow.child_of"));
    assert_eq!(World::new().set_schema(&unsynced), Ok(()));
}
