//! JSON as people and other programs leave it.

use harrow_ecs::prelude::*;
use harrow_ecs::save::{Load, Schema, Type};
use harrow_ecs::testing::check_invariants;
use serde::{Deserialize, Serialize};

use crate::helpers::*;
use crate::parts::{Kind, Part, rewritten};
use crate::sample;

#[track_caller]
fn assert_is_the_sample(file: &[u8]) {
    let mut world = empty(&sample::schema());
    world.load(file, Load::world()).unwrap();
    assert!(files(&world) == files(&sample::world()), "{:?}", world.diff(&sample::world()));
}

#[test]
fn a_byte_order_mark_line_ends_indentation_and_escapes_change_nothing() {
    let json = sample::world().to_json().unwrap();
    for text in [
        format!("\u{feff}{json}"),
        format!("\u{feff}\r\n {}\r\n", json.replace('\n', "\r\n")),
        json.replace("  ", "\t"),
        json.lines().map(str::trim).collect(),
        json.replace('🌾', r"\ud83c\udf3e").replace("name", r"n\u0061me"),
    ] {
        assert_is_the_sample(text.as_bytes());
    }
}

#[test]
fn keys_may_come_in_any_order() {
    let mut root = Part::of_json(&sample::world().to_json().unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..30 {
        root.change_all(&mut |part| {
            if part.kind == Kind::Object {
                rng.shuffle(&mut part.parts);
            }
        });
        assert_is_the_sample(&root.to_file());
    }
}

#[test]
fn numbers_and_large_ids_survive_a_program_that_has_only_f64() {
    let json = sample::world().to_json().unwrap();
    assert!(sample::ids()[4].to_bits() > 1 << 53);
    assert_is_the_sample(&rewritten(json.as_bytes(), |number| format!("{number}")));
    assert_is_the_sample(&rewritten(json.as_bytes(), |number| format!("{number:?}")));
    assert_is_the_sample(&rewritten(json.as_bytes(), |number| format!("{number:.16E}")));
}

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
struct Unit {
    level: u8,
    #[serde(default)]
    speeds: Vec<f32>,
    foe: Option<Entity>,
}

const ARMY: &str = r#"{
  "harrow": 1,
  "entities": {
    "0v1": {
      "stable_id": "000000000000000000000000000000aa",
      "components": {"unit": {"level": 1, "foe": "2v1"}}
    },
    "1v1": {
      "components": {
        "unit": {
          "level": 2,
          "speeds": [1, 2.5],
          "foe": "0v1"
        }
      },
      "targets": {"harrow.child_of": ["0v1"]}
    },
    "2v1": {"targets": {"harrow.child_of": "1v1"}}
  },
  "order": [2, [0, 1]]
}"#;

fn army() -> World {
    let mut world = empty(&Schema::new().with(Type::<Unit>::component("unit")));
    world.load(ARMY.as_bytes(), Load::world()).unwrap();
    world
}

/// Replaces `old` with `new`, and checks the error: its line, its entity's slot, its field, its words.
#[track_caller]
fn is_refused(old: &str, new: &str, (line, slot, field): (usize, Option<u32>, &str), words: &str) {
    assert_eq!(ARMY.matches(old).count(), 1);
    let text = ARMY.replace(old, new);
    for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
        for how in [Load::world(), Load::scene()] {
            let error = refusal(&mut army(), text.as_bytes(), how);
            let place = place(&error);
            let found = (place.line, place.entity.map(Entity::index), &*place.field);
            assert_eq!(found, (Some(line), slot, field), "{error}");
            assert_says(&error, words);
        }
    }
}

#[test]
fn a_wrong_type_or_a_number_out_of_range_names_the_line_the_entity_and_the_field() {
    for value in ["256", "-1", "1.5", "1e99", "\"two\"", "true", "null", "[2]", "{}"] {
        let new = format!("\"level\": {value}");
        is_refused("\"level\": 2", &new, (11, Some(1), "unit.level"), "expected u8");
    }
    is_refused("2.5", "null", (12, Some(1), "unit.speeds[1]"), "invalid type: null");
    is_refused("2.5", "1e39", (12, Some(1), "unit.speeds[1]"), "too large");
    is_refused("\"foe\": \"0v1\"", "\"foe\": \"0v0\"", (13, Some(1), "unit.foe"), "an entity");
    is_refused("00aa", "aa", (5, Some(0), "stable_id"), "aa");
    is_refused("[\"0v1\"]", "[0]", (16, Some(1), "targets.harrow.child_of"), "an id");
}

#[test]
fn a_misspelt_or_missing_name_is_an_error_with_its_place() {
    is_refused("\"level\": 2", "\"levle\": 2", (11, Some(1), "unit.levle"), "`level`");
    is_refused("speeds", "speed", (12, Some(1), "unit.speed"), "`speeds`");
    is_refused("\"level\": 2,", "", (10, Some(1), "unit"), "missing field `level`");
    is_refused("\"unit\": {\n", "\"unti\": {\n", (10, Some(1), ""), "\"unti\"");
    is_refused("stable_id", "stable", (5, Some(0), "stable"), "`stable_id`");
    is_refused("order", "ordre", (20, None, "ordre"), "`order`");
    let disabled = "\"2v1\": {\"disabled\": [\"unit\"], ";
    is_refused("\"2v1\": {", disabled, (18, Some(2), "disabled"), "one of its components");
}

#[test]
fn a_field_in_the_wrong_struct_is_an_error() {
    #[derive(Serialize, Deserialize, Debug, Default)]
    #[serde(default)]
    struct Inner {
        x: u8,
    }
    #[derive(Serialize, Deserialize, Debug, Default)]
    #[serde(default)]
    struct Outer {
        inner: Inner,
        #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
        hint: Option<u8>,
    }
    let mut world = world_for::<Outer>();
    let error = refusal(&mut world, &file_with(r#"{"x": 1}"#), Load::world());
    assert_eq!(place(&error).field, "it.x");
    // A field that is only ever written is known, even if this value would leave it out.
    world.load(&file_with(r#"{"hint": 1}"#), Load::world()).unwrap();
}

#[test]
fn a_key_twice_names_the_line_the_entity_and_the_field() {
    let words = "on line 11 already";
    is_refused("\"speeds\"", "\"level\": 3, \"speeds\"", (12, Some(1), "unit.level"), words);
    is_refused("\"2v1\": {", "\"1v1\": {", (18, Some(1), ""), "on line 8 already");
    is_refused("\"order\"", "\"harrow\": 1, \"order\"", (20, None, "harrow"), "on line 2 already");
}

#[test]
fn a_slot_or_a_stable_id_twice_is_an_error_with_its_place() {
    is_refused("\"2v1\": {", "\"1v2\": {", (18, Some(1), ""), "1v1 on line 8");
    is_refused("\"2v1\": {", "\"01v1\": {", (18, Some(1), ""), "1v1 on line 8");
    is_refused("\"order\"", "\"free\": [\"2v1\"], \"order\"", (18, Some(2), ""), "listed as free");
    let twin = format!("\"2v1\": {{\"stable_id\": \"{:032x}\", ", 0xaa);
    is_refused("\"2v1\": {", &twin, (18, Some(2), ""), "0v1 has the stable id");
}

#[test]
fn a_cycle_of_parents_or_two_parents_is_an_error_with_its_place() {
    is_refused("[\"0v1\"]", "[\"2v1\"]", (18, Some(2), "harrow.child_of"), "cycle");
    is_refused("[\"0v1\"]", "[\"1v1\"]", (16, Some(1), "harrow.child_of"), "cycle");
    is_refused("[\"0v1\"]", "[\"0v1\", \"2v1\"]", (16, Some(1), "harrow.child_of"), "one target");
}

#[test]
fn what_is_not_json_is_an_error_with_its_line_and_its_cause() {
    for (old, new, line, cause) in [
        ("2.5]", "2.5,]", 12, "trailing comma"),
        ("\"foe\": \"0v1\"", "\"foe\": \"0v1\",\n", 13, "trailing comma"),
        ("\"speeds\"", "// größe\n\"speeds\"", 12, "a comment"),
        ("2.5]", "2.5 /* fast */]", 12, "a comment"),
        ("2.5", "# fast\n2.5", 12, "a comment"),
        ("\"speeds\"", "'speeds'", 12, "straight double quotes"),
        ("\"speeds\"", "“speeds”", 12, "straight double quotes"),
        ("\"speeds\"", "speeds", 12, "a key needs double quotes"),
        ("2.5", "\u{a0}2.5", 12, "U+00A0"),
        ("2.5", "NaN", 12, "need quotes"),
        ("2.5", "-Infinity", 12, "need quotes"),
    ] {
        is_refused(old, new, (line, None, ""), cause);
    }
    for (text, cause) in [
        ("", "it is empty"),
        ("\u{feff} \r\n", "it is empty"),
        (&ARMY[..100], "cut short"),
        (&format!("// An army\n{ARMY}"), "a comment"),
        (&format!("{ARMY}\n// The end"), "a comment"),
        (&format!("```json\n{ARMY}\n```"), "Markdown"),
        ("{}", "not a saved world"),
    ] {
        assert_says(&refusal(&mut army(), text.as_bytes(), Load::world()), cause);
    }
}

#[test]
fn text_in_utf_16_is_an_error_that_says_so() {
    for text in [ARMY, &format!("\u{feff}{ARMY}")] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let file = Vec::from_iter(text.encode_utf16().flat_map(to_bytes));
            assert_says(&refusal(&mut army(), &file, Load::world()), "UTF-16");
        }
    }
}

#[test]
fn an_entity_deleted_by_hand_takes_its_edges_and_references_to_it_stay_dead() {
    for (gone, referrer) in [(id(0, 1), id(1, 1)), (id(2, 1), id(0, 1))] {
        let mut json: serde_json::Value = serde_json::from_str(ARMY).unwrap();
        json["entities"].as_object_mut().unwrap().remove(&gone.to_string()).unwrap();
        let mut world = army();
        let loaded = world.load(json.to_string().as_bytes(), Load::world()).unwrap();
        assert_eq!(world.len(), 2);
        let was_parent = gone == id(0, 1);
        assert_eq!(loaded.left_out().len(), 1);
        assert_eq!(world.hierarchy().parent(id(1, 1)).is_none(), was_parent);
        world.spawn_n(10, |_| ()).unwrap();
        assert!(!world.contains(world.get::<Unit>(referrer).unwrap().foe.unwrap()));
        check_invariants(&world);
    }
}

#[test]
fn an_entity_added_by_hand_needs_only_an_unused_number() {
    let added = r#""100v1": {"components": {"unit": {"level": 9, "foe": "1v1"}},
        "targets": {"harrow.child_of": "0v1"}}, "2v1": {"#;
    let mut world = army();
    let loaded = world.load(ARMY.replace("\"2v1\": {", added).as_bytes(), Load::world()).unwrap();
    assert_eq!(loaded.entities(), [2, 0, 1, 100].map(|slot| id(slot, 1)));
    assert_eq!(world.get::<Unit>(id(100, 1)).unwrap().foe, Some(id(1, 1)));
    assert_eq!(world.get::<Unit>(id(1, 1)).unwrap().speeds, [1.0, 2.5]);
    assert!(world.hierarchy().children(id(0, 1)).eq([id(1, 1), id(100, 1)]));
    check_invariants(&world);
}

#[test]
fn brackets_and_quotes_in_text_end_nothing_and_lines_are_counted_past_them() {
    let texts = [r#"]}, "a": ["#, r"\", r#"\""#, "é\n", ""].map(str::to_owned);
    let members = texts.each_ref().map(|text| serde_json::to_string(text).unwrap());
    let list = members.join("\r\n\t,");
    let mut world = world_for::<Vec<String>>();
    world.load(&file_with(&format!("[{list}]")), Load::world()).unwrap();
    assert_eq!(held::<Vec<String>>(&world), &texts);

    for wrong in ["-1.5E+3", "[ ]", "{\n}", r#""\ud800""#] {
        let error = refusal(&mut world, &file_with(&format!("[{list},\n{wrong}]")), Load::world());
        assert_eq!(place(&error).line, Some(6), "{error}");
    }
}
