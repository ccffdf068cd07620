//! Whatever a save returns as a success, loads.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet, VecDeque};

use harrow_ecs::glam::{Quat, Vec3};
use harrow_ecs::prelude::*;
use harrow_ecs::save::{Load, SaveError, Schema, Type};
use serde::{Deserialize, Serialize, Serializer};

use crate::helpers::*;

/// The error of each format, with `bad` in a row after `good`, which saves and loads.
#[track_caller]
fn is_refused<T: Value>(good: T, bad: T) -> [SaveError; 2] {
    let mut world = holding(good);
    for file in files(&world) {
        world_for::<T>().load(&file, Load::world()).unwrap();
    }
    let entity = world.spawn(Held(bad));
    let errors = [world.to_json().unwrap_err(), world.to_binary().unwrap_err()];
    for error in &errors {
        assert_says(error, "would not load again");
        assert_eq!((place(error).entity, place(error).line), (Some(entity), None));
    }
    assert!(world.checksum().is_ok());
    errors
}

#[derive(Serialize, Deserialize, Clone, Debug)]
#[serde(untagged)]
enum Untagged {
    Text(String),
    Wide(i128),
}

#[derive(Serialize, Deserialize, Clone, Debug)]
#[serde(try_from = "u8")]
struct Percent(u8);

impl TryFrom<u8> for Percent {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Percent, &'static str> {
        if number <= 100 { Ok(Percent(number)) } else { Err("it is over 100") }
    }
}

#[test]
fn an_integer_of_128_bits_where_serde_reads_ahead_is_refused() {
    #[derive(Serialize, Deserialize, Debug)]
    struct Flat {
        #[serde(flatten)]
        rest: BTreeMap<String, u128>,
    }
    is_refused(Untagged::Text("a".into()), Untagged::Wide(i128::MAX));
    is_refused(Flat { rest: [].into() }, Flat { rest: [("a".into(), u128::MAX)].into() });
}

#[test]
fn a_value_that_its_own_check_rejects_is_refused_in_bulk_and_at_any_depth() {
    type Slot = Option<(u8, Box<Percent>)>;
    #[derive(Serialize, Deserialize, Debug)]
    enum Deep {
        Empty,
        Full { cells: BTreeMap<String, Vec<Slot>> },
    }
    let [_, error] = is_refused((1_u16, Percent(100)), (1, Percent(101)));
    assert_says(&error, "`it[1]`");
    let cells = [("a".into(), vec![None, Some((1, Box::new(Percent(101))))])].into();
    is_refused(Deep::Empty, Deep::Full { cells });
}

#[test]
fn a_check_around_a_derive_is_not_taken_for_the_derive() {
    #[derive(Serialize, Deserialize, Debug)]
    #[serde(remote = "Self")]
    struct Range {
        low: u8,
        high: u8,
    }
    impl Serialize for Range {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            Range::serialize(self, serializer)
        }
    }
    impl<'de> Deserialize<'de> for Range {
        fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Range, D::Error> {
            let range = Range::deserialize(deserializer)?;
            if range.low < range.high { Ok(range) } else { Err(serde::de::Error::custom("empty")) }
        }
    }
    is_refused(vec![Range { low: 1, high: 2 }], vec![Range { low: 2, high: 1 }]);
}

#[test]
fn a_derive_inside_a_written_deserialize_is_not_taken_for_the_whole() {
    #[derive(Serialize, Debug)]
    struct Even(u8);
    impl<'de> Deserialize<'de> for Even {
        fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Even, D::Error> {
            #[derive(Deserialize)]
            #[serde(remote = "Even")]
            struct Unchecked(u8);
            let it = Unchecked::deserialize(deserializer)?;
            if it.0.is_multiple_of(2) { Ok(it) } else { Err(serde::de::Error::custom("odd")) }
        }
    }
    // `Held` is read back whatever it holds.
    let mut world = empty(&Schema::new().with(Type::<Vec<Even>>::component("it")));
    world.spawn(vec![Even(1)]);
    assert_says(&world.to_binary().unwrap_err(), "would not load again");
}

#[test]
fn a_checksum_does_not_depend_on_the_values_that_were_written_before() {
    let mut world = holding(Percent(1));
    world.checksum().unwrap();
    world.set(id(0, 1), Held(Percent(101))).ok().unwrap();
    assert_eq!(world.checksum(), holding(Percent(101)).checksum());
}

#[test]
fn attributes_that_write_what_they_do_not_read_are_refused() {
    #[derive(Serialize, Deserialize, Debug)]
    enum Lopsided {
        Fine,
        #[serde(skip_deserializing)]
        Unread,
        #[serde(rename(serialize = "Other"))]
        Renamed,
        Sparse {
            #[serde(skip_serializing_if = "Vec::is_empty")]
            items: Vec<u8>,
        },
        Shifted(#[serde(skip_serializing_if = "Option::is_none")] Option<bool>, u8),
        Doubled(#[serde(serialize_with = "double")] u8),
    }
    fn double<S: Serializer>(number: &u8, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u16(u16::from(*number) * 2)
    }
    use Lopsided::*;
    is_refused(Fine, Unread);
    is_refused(Fine, Renamed);
    is_refused(Sparse { items: vec![1] }, Sparse { items: vec![] });
    is_refused(Shifted(Some(true), 1), Shifted(None, 1));
    is_refused(Doubled(127), Doubled(128));
}

#[test]
fn a_key_that_repeats_is_refused_by_the_format_that_can_not_read_it() {
    #[derive(Serialize, Deserialize, Debug)]
    struct Twice {
        name: u8,
        #[serde(flatten)]
        rest: BTreeMap<String, u8>,
    }
    #[derive(Serialize, Deserialize, Debug)]
    #[serde(tag = "kind")]
    enum Tagged {
        Counts(BTreeMap<String, u8>),
    }
    let one = |key: &str| BTreeMap::from([(key.to_owned(), 1)]);
    is_refused(Twice { name: 1, rest: one("age") }, Twice { name: 1, rest: one("name") });
    is_refused(Tagged::Counts(one("age")), Tagged::Counts(one("kind")));
}

#[test]
fn a_value_that_only_json_can_not_give_back_is_refused_only_there() {
    /// It is a map of these entries.
    #[derive(Serialize, Debug)]
    struct Pairs(#[serde(serialize_with = "as_map")] Vec<(u8, u8)>);
    fn as_map<S: Serializer>(pairs: &[(u8, u8)], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(pairs.iter().copied())
    }
    impl<'de> Deserialize<'de> for Pairs {
        fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Pairs, D::Error> {
            Ok(Pairs(BTreeMap::deserialize(deserializer)?.into_iter().collect()))
        }
    }
    #[derive(Serialize, Deserialize, Debug)]
    #[serde(untagged)]
    enum Ahead {
        Pairs(Pairs),
    }
    let mut world = holding(Ahead::Pairs(Pairs(vec![(1, 2), (1, 3)])));
    assert_says(&world.to_json().unwrap_err(), "would not load again");
    world.load(&world.to_binary().unwrap(), Load::world()).unwrap();
}

#[test]
fn a_resource_that_would_not_load_or_is_required_and_missing_is_refused() {
    let mut world = empty(&Schema::new().with(Type::<Percent>::resource("done").required(true)));
    for words in ["the schema requires", "over 100"] {
        for error in [world.to_json().unwrap_err(), world.to_binary().unwrap_err()] {
            assert_eq!(place(&error).field, "done");
            assert_says(&error, words);
        }
        world.insert_resource(Percent(101));
    }
}

thread_local!(static READS: Cell<usize> = const { Cell::new(0) });

#[derive(Component, Serialize, Deserialize, Clone)]
struct Counted<T: Send + Sync + 'static> {
    #[serde(skip, default = "count_a_read")]
    _count: (),
    value: T,
}

fn count_a_read() {
    READS.set(READS.get() + 1);
}

/// How many values a save in each format reads back, after the first save.
fn reads_of<T: Value + Clone>(value: T) -> usize {
    let schema = Schema::new().with(Type::<Counted<T>>::component("it"));
    let mut world = empty(&schema.with(Type::<Counted<T>>::resource("one")));
    world.spawn(Counted { _count: (), value: value.clone() });
    world.insert_resource(Counted { _count: (), value });
    files(&world);
    READS.set(0);
    files(&world);
    READS.get()
}

#[test]
fn the_common_types_are_not_read_back() {
    #[derive(Serialize, Deserialize, Clone, Debug)]
    struct Name(String);
    #[derive(Serialize, Deserialize, Clone, Debug)]
    struct Tag;
    #[derive(Serialize, Deserialize, Clone, Debug)]
    enum Order {
        Wait,
        Follow(Entity),
        Say(String, u8),
        Go { to: Box<Vec3>, via: VecDeque<(i8, usize)> },
    }
    let go = Order::Go { to: Box::new(Vec3::X), via: [(-1, 300)].into() };
    let orders = vec![Order::Wait, Order::Follow(id(0, 1)), Order::Say("ho".into(), 3), go];
    assert_eq!(reads_of((Vec3::X, Quat::IDENTITY, [7_u8; 3], true, Tag, id(0, 1), -1.5_f64)), 0);
    assert_eq!(reads_of((orders, Some(Some(())), None::<u8>, vec![1_u8, 2], Name("a".into()))), 0);
    assert_eq!(reads_of((BTreeMap::from([(1_u8, "a".to_owned())]), HashSet::from([-1, 1]))), 0);
    // Each of two values in each format, and the first row twice more for the shape of its column.
    assert_eq!(reads_of(Percent(1)), 6);
}
