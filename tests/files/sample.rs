//! A small world that uses every feature of both formats. The fixtures are of it, so it never changes.

use std::collections::BTreeMap;

use harrow_ecs::StableId;
use harrow_ecs::glam::Vec3;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::shape::{ManyTargets, Pairs};
use harrow_ecs::relation::{Link, OwnedBy, Relation};
use harrow_ecs::save::{Load, Schema, Type};
use serde::{Deserialize, Serialize};

use crate::helpers::{empty, id};

/// Plain data, with every scalar.
#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Body {
    pub unsigned: (u8, u16, u32, u64, u128),
    pub signed: (i8, i16, i32, i64, i128),
    pub floats: (f32, f64),
    pub solid: bool,
    pub nothing: (),
    pub aim: Entity,
}

/// Every kind of tree.
#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub enum Note {
    Blank,
    Text(String),
    Numbers(u64, i64, i128, Vec<f32>, f64),
    Flags { on: bool, off: bool, unset: Option<u8>, cleared: Option<Option<u8>> },
    Bytes(Vec<u8>),
    Cells(BTreeMap<(i8, i8), char>),
    About(Vec<Entity>),
    All(Vec<Note>),
}

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Marked;

#[derive(Component, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[harrow(shared)]
pub struct Team(pub u8);

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Score {
    pub points: u32,
    pub leader: Entity,
}

pub struct Likes;

impl Relation for Likes {
    type Shape = ManyTargets;
}

pub struct Married;

impl Relation for Married {
    type Shape = Pairs;
}

pub fn schema() -> Schema {
    Schema::new()
        .with(Type::<String>::component("name"))
        .with(Type::<Body>::component("body").version(3))
        .with(Type::<Note>::component("note"))
        .with(Type::<Marked>::component("marked"))
        .with(Type::<Team>::component("team"))
        .with(Type::runtime("mana", 4, 2))
        .with(Type::<Score>::resource("score"))
        .with(Type::<Likes>::relation("likes"))
        .with(Type::<Married>::relation("married"))
}

pub const STABLE: u128 = 0x0123_4567_89ab_cdef_0011_2233_4455_6677;

/// The house, the door, the lamp, the ghost and the cat, whose bits are above 2^53.
pub fn ids() -> [Entity; 5] {
    [id(1, 1), id(2, 1), id(3, 1), id(4, 1), id(0, 2_000_000_000)]
}

pub fn body(aim: Entity) -> Body {
    Body {
        unsigned: (200, 60_000, 4_000_000_000, u64::MAX, u128::MAX),
        signed: (-100, -30_000, -2_000_000_000, i64::MIN, i128::MIN),
        floats: (0.1, -2.5e300),
        solid: true,
        nothing: (),
        aim,
    }
}

pub fn note(about: Vec<Entity>) -> Note {
    let floats = vec![1.5, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0, 1e-45];
    Note::All(vec![
        Note::Blank,
        Note::Text("\"größe\"\r\n\t\\ 🌾".into()),
        Note::Numbers(1 << 53, -7, -1 << 100, floats, 5e-324),
        Note::Flags { on: true, off: false, unset: None, cleared: Some(None) },
        Note::Bytes(vec![0, 13, 10, 255]),
        Note::Cells([((-1, 2), 'x'), ((3, 4), 'é')].into()),
        Note::About(about),
    ])
}

pub fn world() -> World {
    // Only a file sets the time, or uses up a slot's generations, this quickly.
    let start = r#"{"harrow": 1, "seed": "18446744073709551557",
        "time": {"frame": 90, "tick": 45, "remainder_ns": 1234},
        "free": ["0v2000000000", "1v1", "2v1", "3v1", "4v1", "5v1", "6v1", "7v2147483648"]}"#;
    let mut world = empty(&schema());
    world.load(start.as_bytes(), Load::world()).unwrap();
    let [cat, house, door, lamp, ghost, gone, lost] = [(); 7].map(|()| world.spawn(()));
    assert_eq!([house, door, lamp, ghost, cat], ids());
    world.despawn(gone).unwrap();
    world.despawn(lost).unwrap();

    let place = Transform { translation: Vec3::new(1.0, 2.0, 3.0), ..Transform::IDENTITY };
    world.insert(house, ("house".to_owned(), place, WorldTransform::default())).unwrap();
    world.insert(door, ("door".to_owned(), body(cat), Marked)).unwrap();
    world.insert(lamp, ("lamp".to_owned(), body(house), Marked)).unwrap();
    world.insert(cat, (note(vec![door, cat, gone, Entity::DANGLING]), Team(2))).unwrap();
    let mana = world.component_named("mana").unwrap().id();
    world.insert_bytes(cat, mana, &[1, 2, 3, 4]).unwrap();
    world.set_enabled::<Body>(lamp, false).unwrap();

    for child in [lamp, door] {
        world.set_parent(child, house).unwrap();
    }
    for target in [lamp, house] {
        world.relate::<Likes>(cat, target).unwrap();
        world.relate::<Link>(door, target).unwrap();
    }
    world.relate::<Married>(ghost, cat).unwrap();
    world.relate::<OwnedBy>(ghost, house).unwrap();
    world.set_stable_id(house, StableId::from_bits(STABLE)).unwrap();
    world.insert_resource(Score { points: 12, leader: cat });
    world
}
