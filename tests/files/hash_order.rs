//! The order of a hash never reaches a file or a checksum, and any other order stays.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::hash::{BuildHasherDefault, DefaultHasher};

use harrow_ecs::save::Load;
use serde::de::{MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::helpers::*;

#[derive(Serialize, Deserialize, Debug, PartialEq)]
#[serde(tag = "kind")]
enum Tagged<T> {
    Holds(T),
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Flat<T> {
    #[serde(flatten)]
    inner: T,
}

/// Inside either of those, serde copies the fields and forgets their types.
#[derive(Serialize, Deserialize, Debug, PartialEq)]
enum Copied<T> {
    Struct { field: T },
    Tuple(u8, T),
}

/// Each value that `make` gives is equal, and has hashes with keys of their own.
#[track_caller]
fn is_canonical<T: Value + PartialEq>(make: impl Fn() -> T) {
    let first = holding(make());
    let (expected, checksum) = (files(&first), first.checksum());
    for _ in 0..4 {
        let world = holding(make());
        assert!(world.to_binary().unwrap() == expected[1] && world.checksum() == checksum);
    }
    for file in &expected {
        let mut world = world_for::<T>();
        world.load(file, Load::world()).unwrap();
        assert_eq!(held::<T>(&world), &make());
        assert!(world.to_json().unwrap().as_bytes() == expected[0]);
    }
}

fn map(len: u8) -> HashMap<String, u8> {
    (0..len).map(|key| (key.to_string(), key)).collect()
}

#[test]
fn hash_maps_and_sets_give_the_same_file_in_any_order() {
    is_canonical(|| (map(40), HashSet::<u8>::from_iter(0..40), HashSet::<i32>::from_iter(-9..300)));
}

#[test]
fn a_hash_map_in_a_tagged_enum_or_a_flattened_field_gives_the_same_file() {
    for len in [2, 3, 40] {
        is_canonical(|| Flat { inner: map(len) });
        is_canonical(|| Tagged::Holds(map(len)));
        is_canonical(|| Flat { inner: Copied::Struct { field: Tagged::Holds(map(len)) } });
    }
}

#[test]
fn a_hash_map_with_a_fixed_hasher_gives_the_same_file_at_any_capacity() {
    let make = |capacity| {
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let mut fixed = HashMap::with_capacity_and_hasher(capacity, hasher);
        fixed.extend(map(12));
        files(&holding(Tagged::Holds(fixed)))
    };
    assert!(make(0) == make(1000));
}

#[test]
fn a_hash_set_in_a_flattened_or_tagged_enum_gives_the_same_file() {
    for len in [2, 3, 40] {
        let set = || HashSet::<i32>::from_iter(0..len);
        is_canonical(|| Flat { inner: Copied::Struct { field: set() } });
        is_canonical(|| Tagged::Holds(Copied::Tuple(1, set())));
    }
}

#[test]
fn lists_beside_inside_and_around_hidden_sets_keep_their_order() {
    let set = || HashSet::from([1_u16, 2]);
    is_canonical(|| {
        let around = vec![set(), set(), HashSet::from([0])];
        let inside = HashSet::from([vec![2_u8, 1], vec![1, 2]]);
        let by_key = HashMap::from([(1_u8, (vec![9_u8, 3], set())), (2, (vec![3, 9], set()))]);
        Flat { inner: Copied::Tuple(1, (vec![3_u8, 1, 2], around, inside, by_key)) }
    });
}

/// A map that keeps the order in which it was filled.
#[derive(Debug, PartialEq)]
struct Ordered(Vec<(String, u8)>);

impl Serialize for Ordered {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'de> Deserialize<'de> for Ordered {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Ordered, D::Error> {
        deserializer.deserialize_map(Ordered(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Ordered {
    type Value = Ordered;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Ordered, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

#[test]
fn a_map_with_an_order_of_its_own_keeps_it_beside_a_hash_map() {
    let ordered = || Ordered(["z", "a", "m"].map(|key| (key.to_owned(), 1)).into());
    is_canonical(|| (Tagged::Holds(ordered()), Tagged::Holds(map(3))));
    is_canonical(|| Tagged::Holds(BTreeMap::from([("b".to_owned(), 1), ("a".to_owned(), 2)])));
}

#[test]
fn a_hash_map_or_set_that_is_written_by_hand_gives_the_same_file() {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    struct ByHand {
        #[serde(serialize_with = "in_a_loop")]
        map: HashMap<String, u8>,
        #[serde(serialize_with = "from_an_iterator")]
        set: HashSet<u8>,
    }
    fn in_a_loop<S: Serializer>(map: &HashMap<String, u8>, to: S) -> Result<S::Ok, S::Error> {
        let mut entries = to.serialize_map(Some(map.len()))?;
        map.iter().try_for_each(|(key, value)| entries.serialize_entry(key, value))?;
        entries.end()
    }
    fn from_an_iterator<S: Serializer>(set: &HashSet<u8>, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(set.iter().map(|member| u32::from(*member)))
    }
    is_canonical(|| ByHand { map: map(9), set: (0..9).collect() });
}

#[test]
fn the_keys_and_the_values_of_a_hash_map_stay_paired_as_two_lists() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(from = "(Vec<u8>, Vec<u8>)")]
    struct Columns<const WAY: u8>(HashMap<u8, u8>);
    impl<const WAY: u8> From<(Vec<u8>, Vec<u8>)> for Columns<WAY> {
        fn from((keys, values): (Vec<u8>, Vec<u8>)) -> Self {
            Columns(keys.into_iter().zip(values).collect())
        }
    }
    struct List<I>(I);
    impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
        fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            to.collect_seq(self.0.clone())
        }
    }
    impl<const WAY: u8> Serialize for Columns<WAY> {
        fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            let all = self.0.iter();
            match WAY {
                0 => (List(self.0.keys()), List(self.0.values())).serialize(to),
                _ => (List(all.clone().map(|it| it.0)), List(all.map(|it| it.1))).serialize(to),
            }
        }
    }
    fn comes_back<T: Value + PartialEq>(make: impl Fn() -> T) {
        for file in files(&holding(make())) {
            let mut world = world_for::<T>();
            world.load(&file, Load::world()).unwrap();
            assert_eq!(held::<T>(&world), &make());
        }
    }
    for len in [2, 9] {
        let map = || HashMap::from_iter((0..len).map(|key| (key, 100 - key)));
        comes_back(|| Columns::<0>(map()));
        comes_back(|| Columns::<1>(map()));
        comes_back(|| Flat { inner: Copied::Struct { field: Columns::<0>(map()) } });
    }
}

#[test]
fn two_hidden_sets_of_one_length_are_each_sorted() {
    let set = || HashSet::from([1_u8, 2]);
    is_canonical(|| Flat { inner: Copied::Struct { field: (set(), set()) } });
}
