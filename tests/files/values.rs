//! Every kind of serde value survives both formats.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;
use std::net::Ipv4Addr;
use std::time::Duration;

use harrow_ecs::save::{Load, SaveError};
use serde::{Deserialize, Serialize};

use crate::helpers::*;
use crate::parts::rewritten;

/// In both formats, and in JSON that another program has rewritten. `Debug` tells every two floats
/// apart but NaNs.
#[track_caller]
fn survives<T: Value>(value: T) {
    let expected = format!("{value:?}");
    let mut world = holding(value);
    let [json, binary] = files(&world);
    for file in [&binary, &json, &rewritten(&json, |number| number.to_string())] {
        world.clear();
        world.load(file, Load::world()).unwrap();
        assert_eq!(format!("{:?}", held::<T>(&world)), expected);
        assert!(world.to_binary().unwrap() == binary);
    }
}

#[derive(Serialize, Deserialize, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum External {
    Unit,
    Newtype(Option<u8>),
    Tuple(i8, String),
    NoMembers(),
    Struct { x: u16 },
    NoFields {},
}

/// Serde reads all of it ahead, before it knows the type of what it holds.
#[derive(Serialize, Deserialize, Debug)]
#[serde(tag = "kind")]
enum Internal<T> {
    Unit,
    Struct { inner: T },
}

fn externals() -> Vec<External> {
    use External::*;
    vec![Unit, Newtype(None), Tuple(-1, "a".into()), NoMembers(), Struct { x: 300 }, NoFields {}]
}

#[test]
fn integers_of_every_width_survive() {
    survives((u8::MAX, u16::MAX, u32::MAX, u64::MAX, u128::MAX, usize::MAX, true));
    survives((i8::MIN, i16::MIN, i32::MIN, i64::MIN, i128::MIN, i128::MAX));
    let near_powers = (0..127).flat_map(|bits| [-1, 0, 1].map(|step| (1_i128 << bits) + step));
    survives(Vec::from_iter(near_powers.flat_map(|number| [number, -number])));
}

#[test]
fn text_chars_and_bytes_survive() {
    let texts = ["", "\0\u{1f}\u{7f}\"\\/\r\n", "\u{feff}\u{2028}🌾", "12", "null", "$some", "0v1"];
    survives((texts.map(String::from), "é".repeat(500), ['\0', '"', '7', char::MAX]));
    let bytes = [CString::default(), CString::new(Vec::from_iter(1..=255)).unwrap()];
    survives((bytes, Vec::from_iter(0..=255_u8), vec![1_u16, 255, 256, 2], [0_u8; 0]));
}

#[test]
fn enums_of_every_representation_survive() {
    #[derive(Serialize, Deserialize, Debug)]
    #[serde(tag = "t", content = "c")]
    enum Adjacent {
        Unit,
        Pair(u64, f32),
        Struct { x: Option<()> },
    }
    #[derive(Serialize, Deserialize, Debug)]
    #[serde(untagged)]
    enum Untagged {
        Unit,
        Whole(i64),
        Float(f64),
        Text(String),
        List(Vec<Untagged>),
        Struct { x: bool },
    }
    use Untagged::*;
    survives(externals());
    survives([Internal::Unit, Internal::Struct { inner: (-0.0_f32, u64::MAX, 'x', id(0, 1)) }]);
    survives([Adjacent::Unit, Adjacent::Pair(u64::MAX, 1.0), Adjacent::Struct { x: Some(()) }]);
    let numbers = List(vec![Whole(i64::MIN), Float(0.5), Float(f64::NAN), Float(-0.0)]);
    survives(List(vec![Unit, numbers, Text("1".into()), List(vec![]), Struct { x: true }]));
}

#[test]
fn nested_options_and_units_stay_apart() {
    #[derive(Serialize, Deserialize, Debug)]
    struct Unit;
    #[derive(Serialize, Deserialize, Debug)]
    struct Newtype(Option<Unit>);
    let options = [None, Some(None), Some(Some(None)), Some(Some(Some(0_u8)))];
    let newtypes = [None, Some(Newtype(None)), Some(Newtype(Some(Unit)))];
    survives((options, newtypes, [None, Some(())], Internal::Struct { inner: options }));
}

#[test]
fn maps_with_odd_keys_survive() {
    let texts = ["", "$some", "$number", "$map", "a.b", "1"];
    survives((
        texts.map(|key| BTreeMap::from([(key.to_owned(), "5".to_owned())])),
        BTreeMap::from([(i128::MIN, 1), (-1, 2), (10, 3), (9, 4), (1 << 60, 5)]),
        BTreeMap::from([(false, ()), (true, ())]),
        BTreeMap::from([((1_u8, 2_u8), 3_u8)]),
        BTreeMap::from([(None, 'a'), (Some(None), 'b'), (Some(Some(1)), 'c')]),
        BTreeMap::from_iter(externals().into_iter().zip(0..)),
        BTreeMap::from([(id(0, 1), BTreeSet::from([(); 1]))]),
        BTreeMap::<(u8, u8), u8>::new(),
    ));
}

#[test]
fn maps_with_odd_keys_survive_where_serde_reads_ahead() {
    let inner = (
        BTreeMap::from([(1_u32, 2_u8)]),
        BTreeMap::from([(true, 2_u8)]),
        BTreeMap::from([((1_u8, -2_i8), 3_u8)]),
        serde_json::json!([{"$some": 1}, {"$number": "2"}, {"$map": []}]),
    );
    survives(Internal::Struct { inner });
    let twice = file_with("{\"$map\": [[[1, 2], 3],\n[[1, 2], 4]]}");
    let error = refusal(&mut world_for::<BTreeMap<(u8, u8), u8>>(), &twice, Load::world());
    assert_says(&error, "on line 1 already");
}

#[test]
fn flattened_fields_survive() {
    #[derive(Serialize, Deserialize, Debug)]
    struct Inner {
        speed: f32,
        most: Option<u64>,
    }
    #[derive(Serialize, Deserialize, Debug)]
    struct Flat {
        name: String,
        #[serde(flatten)]
        inner: Inner,
        #[serde(flatten)]
        rest: BTreeMap<String, i8>,
    }
    let inner = Inner { speed: f32::INFINITY, most: Some(u64::MAX) };
    survives(Flat { name: "a".into(), inner, rest: [("z".into(), -1)].into() });
}

#[test]
fn skipped_renamed_and_aliased_fields_survive() {
    #[derive(Serialize, Deserialize, Debug, Default)]
    #[serde(default, tag = "type", rename_all = "camelCase")]
    struct Attributes {
        #[serde(skip)]
        cache: u8,
        #[serde(skip_serializing)]
        only_read: u8,
        #[serde(skip_deserializing)]
        only_written: u8,
        #[serde(alias = "hp")]
        hit_points: u8,
    }
    #[derive(Serialize, Deserialize, Debug)]
    struct Sparse {
        #[serde(default, skip_serializing_if = "is_zero")]
        first: u8,
        second: u8,
    }
    fn is_zero(number: &u8) -> bool {
        *number == 0
    }
    survives(Attributes { hit_points: 4, ..Attributes::default() });
    survives(Sparse { first: 0, second: 2 });
    survives(Sparse { first: 1, second: 2 });
    let mut world = world_for::<Attributes>();
    world.load(&file_with(r#"{"hp": 1, "onlyRead": 2, "onlyWritten": 3}"#), Load::world()).unwrap();
    let it = held::<Attributes>(&world);
    assert_eq!([it.cache, it.hit_points, it.only_read, it.only_written], [0, 1, 2, 0]);
}

#[test]
fn a_type_with_one_form_for_people_and_one_for_machines_survives() {
    survives((Ipv4Addr::new(1, 2, 3, 4), Duration::new(u64::MAX, 5)));
    survives((Ipv4Addr::new(1, 2, 3, 4), String::new()));
}

#[test]
fn every_sort_of_float_survives_also_when_another_program_rewrites_the_file() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut singles = vec![f32::NAN, f32::INFINITY, 0.0, 1e-45, f32::MIN_POSITIVE, f32::MAX, 1.0];
    let mut doubles = vec![f64::NAN, f64::INFINITY, 0.0, 5e-324, f64::MIN_POSITIVE, f64::MAX, 1.0];
    singles.extend((0..1000).map(|_| f32::from_bits(rng.u32(..) >> rng.choice([0, 9]).unwrap())));
    doubles.extend((0..1000).map(|_| f64::from_bits(rng.u64(..) >> rng.choice([0, 12]).unwrap())));
    survives(Vec::from_iter(singles.iter().flat_map(|value| [*value, -value])));
    survives(Vec::from_iter(doubles.iter().flat_map(|value| [*value, -value])));
    survives((f32::NAN, -0.0_f32, 1e-45_f32, f64::NEG_INFINITY, -0.0_f64, 5e-324));
}

#[test]
fn every_nan_gives_the_same_file() {
    let nans = [0x7fc0_0000, 0xffc0_0000, 0x7f80_0001].map(f32::from_bits);
    assert!(nans.iter().all(|nan| files(&holding(*nan)) == files(&holding(f32::NAN))));
}

#[test]
fn an_f32_survives_being_read_through_an_f64() {
    // Its shortest digits give its neighbour when they are rounded twice.
    survives(Internal::Struct { inner: f32::from_bits(0x15ae_43fd) });
}

#[test]
fn a_large_float_that_is_rewritten_as_an_integer_survives_where_serde_reads_ahead() {
    survives(Internal::Struct { inner: (1e20_f64, -1.5e19_f32) });
}

#[test]
fn a_value_may_nest_64_deep_and_no_more() {
    #[derive(Serialize, Deserialize, Debug, PartialEq, Eq, PartialOrd, Ord)]
    #[serde(transparent)]
    struct Deep(BTreeMap<Option<u8>, Deep>);
    let deep = |levels| (0..levels).fold(Deep([].into()), |it, _| Deep([(None, it)].into()));
    survives(deep(64));
    let world = holding(deep(65));
    for error in [world.to_json().unwrap_err(), world.to_binary().unwrap_err()] {
        assert!(matches!(error, SaveError::Unwritable { .. }), "{error}");
        assert_eq!(place(&error).entity, Some(id(0, 1)));
    }
}

#[test]
fn a_value_too_deep_to_be_saved_again_does_not_load() {
    let file =
        |levels| file_with(&(r#"{"All": ["#.repeat(levels) + "\"Blank\"" + &"]}".repeat(levels)));
    let mut world = world_for::<crate::sample::Note>();
    world.load(&file(32), Load::world()).unwrap();
    assert_says(&refusal(&mut world, &file(33), Load::world()), "nested more than 64");
}
