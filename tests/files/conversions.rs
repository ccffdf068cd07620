//! A program's own code sees only the values that it wrote, and its plain types are still in bulk.

use std::num::NonZeroU8;
use std::time::Duration;

use harrow_ecs::glam::Vec3;
use harrow_ecs::save::Load;
use serde::{Deserialize, Serialize};

use crate::helpers::*;

/// Any number but the two that it writes makes it panic.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[serde(from = "u8", into = "u8")]
enum Side {
    Left = 100,
    Right,
}

impl From<u8> for Side {
    fn from(number: u8) -> Side {
        [Side::Left, Side::Right][usize::from(number) - 100]
    }
}

impl From<Side> for u8 {
    fn from(side: Side) -> u8 {
        side as u8
    }
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Door {
    width: u16,
    hinge: Side,
    height: u16,
}

#[track_caller]
fn loads_from_bulk<T: Value + PartialEq>(value: T) {
    let world = holding(value);
    let [json, binary] = files(&world);
    assert!(binary.windows(4).any(|bytes| bytes == b"\x08\x02u8"), "it has no shape");
    for file in [json, binary] {
        let mut other = world_for::<T>();
        other.load(&file, Load::world()).unwrap();
        assert_eq!(held::<T>(&other), held::<T>(&world));
    }
}

#[test]
fn a_conversion_that_indexes_a_table_saves_and_loads_in_bulk() {
    loads_from_bulk(Side::Right);
    loads_from_bulk(Door { width: 1, hinge: Side::Left, height: 2 });
    loads_from_bulk((Vec3::X, [Side::Left, Side::Right], Side::Left, 7_u32));
    loads_from_bulk((NonZeroU8::MAX, Duration::new(1, 2), id(0, 1), -1_i128 << 100, u128::MAX));
}

#[test]
fn a_conversion_of_a_whole_tuple_and_a_drop_see_only_what_was_written() {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    #[serde(from = "(u8, u8)")]
    struct Pair(u8, u8);
    impl From<(u8, u8)> for Pair {
        fn from(pair: (u8, u8)) -> Pair {
            assert_eq!(pair, (40, 50));
            Pair(pair.0, pair.1)
        }
    }
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    struct Handle(u8);
    impl Drop for Handle {
        fn drop(&mut self) {
            assert_eq!(self.0, 60);
        }
    }
    loads_from_bulk((Pair(40, 50), 1_u8));
    loads_from_bulk((Handle(60), 1_u8));
}

#[test]
fn a_field_that_has_moved_never_gets_the_bytes_of_another() {
    #[derive(Serialize, Deserialize, Debug)]
    struct Before {
        hinge: u8,
        width: u16,
        height: u16,
    }
    let mut world = world_for::<Door>();
    let [_, file] = files(&holding(Before { hinge: 101, width: 1, height: 2 }));
    world.load(&file, Load::world()).unwrap();
    assert_eq!(held::<Door>(&world), &Door { width: 1, hinge: Side::Right, height: 2 });
}

#[test]
fn a_field_that_is_only_read_never_gets_the_bytes_of_one_that_is_only_written() {
    #[derive(Serialize, Deserialize, Debug)]
    struct Lopsided {
        #[serde(skip_deserializing)]
        written: u8,
        #[serde(skip_serializing, default = "left")]
        read: Side,
    }
    fn left() -> Side {
        Side::Left
    }
    let mut world = holding(Lopsided { written: 7, read: Side::Right });
    world.load(&world.to_binary().unwrap(), Load::world()).unwrap();
    assert_eq!(held::<Lopsided>(&world).read, Side::Left);
}

/// What a viewer that has a `B` gets of a host's `A`.
#[cfg(feature = "replicate")]
fn shown<A: Value, B: Value>(value: A) -> Result<String, harrow_ecs::replicate::NetError> {
    use harrow_ecs::replicate::{Host, Viewer};
    use harrow_ecs::save::{Schema, Type};
    let mut truth = empty(&Schema::new().with(Type::<Held<A>>::component("it").synced(true)));
    let mut copy = empty(&Schema::new().with(Type::<Held<B>>::component("it").synced(true)));
    truth.spawn(Held(value));
    let mut host: Host = Host::new(&mut truth);
    host.invite("ada", "a long secret");
    let mut viewer: Viewer = Viewer::new(&mut copy, "a long secret");
    let connection = host.connect();
    viewer.send(|bytes| host.receive(connection, bytes));
    host.update(&mut truth, Duration::ZERO);
    host.send(connection, |bytes| viewer.receive(bytes));
    viewer.update(&mut copy, Duration::ZERO);
    match viewer.error() {
        Some(error) => Err(error.clone()),
        None => Ok(format!("{:?}", copy.query_ref::<&Held<B>>().single().unwrap().0)),
    }
}

#[test]
#[cfg(feature = "replicate")]
fn peers_compare_plain_types_without_a_value() {
    use harrow_ecs::replicate::NetError;
    #[derive(Serialize, Deserialize, Debug)]
    struct Swapped {
        height: u16,
        hinge: Side,
        width: u16,
    }
    let door = || Door { width: 1, hinge: Side::Left, height: 2 };
    assert_eq!(shown::<Door, Door>(door()), Ok(format!("{:?}", door())));
    for outcome in [
        shown::<Door, Swapped>(door()),
        shown::<_, (Vec3, Vec3, i32)>((Vec3::X, Vec3::Y, 1_u32)),
        shown::<_, [Door; 3]>([door(), door()]),
    ] {
        assert!(matches!(outcome, Err(NetError::Types { .. })), "{outcome:?}");
    }
    // What follows a conversion in a tuple can't be compared, so each value says what it holds.
    assert_eq!(shown::<_, (Side, f32)>((Side::Left, 3_u32)), Ok("(Left, 3.0)".into()));
}

#[test]
fn a_written_deserialize_that_unwraps_saves_and_loads() {
    #[derive(Serialize, Clone, Debug, PartialEq)]
    struct Trusting(u8);
    impl<'de> Deserialize<'de> for Trusting {
        fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Trusting, D::Error> {
            Ok(Trusting(u8::deserialize(from).unwrap()))
        }
    }
    loads_from_bulk(Trusting(7));
}

#[test]
fn a_written_visitor_that_passes_over_bad_fields_saves_and_loads() {
    use serde::de::{MapAccess, Visitor};
    #[derive(Serialize, Debug, PartialEq)]
    struct Lenient {
        volume: u8,
    }
    impl<'de> Deserialize<'de> for Lenient {
        fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Lenient, D::Error> {
            from.deserialize_struct("Lenient", &["volume"], Lenient { volume: 0 })
        }
    }
    impl<'de> Visitor<'de> for Lenient {
        type Value = Lenient;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("settings")
        }

        fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Lenient, A::Error> {
            while fields.next_key::<String>()?.is_some() {
                self.volume = fields.next_value().unwrap_or(self.volume);
            }
            Ok(self)
        }
    }
    for file in files(&holding(Lenient { volume: 7 })) {
        let mut world = world_for::<Lenient>();
        world.load(&file, Load::world()).unwrap();
        assert_eq!(held::<Lenient>(&world).volume, 7);
    }
}
