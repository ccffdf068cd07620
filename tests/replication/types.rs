//! A component of each layout and a relation of each shape, in tables that a random number can index.

use std::marker::PhantomData;

use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::shape::{ManyTargets, OneTarget, Pairs, Shape, Symmetric, Tree};
use harrow_ecs::relation::{Link, OnTargetDespawn, OwnedBy, Relation};
use harrow_ecs::replicate::{Audience, BlobId};
use harrow_ecs::save::{Schema, Type};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::edits::Dice;
use crate::mirror::Mirror;
use crate::naive::Rules;

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[harrow(split, row_versions)]
pub struct Position(pub f32, pub f32);

impl Place for Position {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        [self.0, self.1]
    }
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[harrow(row_versions)]
pub struct Note(pub String);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aim(pub Vec<Entity>);

/// Large enough to be patched.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sheet(pub Vec<String>);

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[harrow(shared)]
pub struct Team(pub u8);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Map(pub BlobId);

/// Saved, but not synced.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diary(pub String);

/// A resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub log: Vec<String>,
    pub of: Entity,
}

/// A request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ask {
    Move(Entity, f32),
    Say(String),
}

pub fn note(text: &str) -> Note {
    Note(text.to_owned())
}

/// Gives an entity a name that means the same in every world.
pub type Namer<'a> = &'a dyn Fn(Entity) -> String;

pub trait Sample: Component + Clone + std::fmt::Debug + Serialize + DeserializeOwned {
    fn random(dice: &mut Dice) -> Self;

    fn text(&self, _: Namer) -> String {
        format!("{self:?}")
    }
}

impl Sample for Position {
    fn random(dice: &mut Dice) -> Self {
        Position(dice.rng.u8(..4).into(), dice.rng.u8(..4).into())
    }
}

impl Sample for Note {
    fn random(dice: &mut Dice) -> Self {
        Note(dice.marker())
    }
}

impl Sample for Aim {
    fn random(dice: &mut Dice) -> Self {
        Aim((0..dice.rng.usize(..10)).map(|_| dice.entity()).collect())
    }

    fn text(&self, name: Namer) -> String {
        self.0.iter().map(|entity| name(*entity) + " ").collect()
    }
}

impl Sample for Sheet {
    fn random(dice: &mut Dice) -> Self {
        Sheet((0..dice.rng.usize(5..25)).map(|_| dice.marker()).collect())
    }

    fn text(&self, _: Namer) -> String {
        self.0.join(" ")
    }
}

impl Sample for Team {
    fn random(dice: &mut Dice) -> Self {
        Team(dice.rng.u8(..3))
    }
}

impl Sample for Map {
    fn random(dice: &mut Dice) -> Self {
        Map(dice.blobs.insert(dice.rng.u64(..).to_le_bytes().repeat(dice.rng.usize(1..9))))
    }

    fn text(&self, _: Namer) -> String {
        self.0.to_string()
    }
}

/// What can be done with one synced component.
pub struct Sort {
    pub name: &'static str,
    declare: fn(Schema, &str) -> Schema,
    pub text: fn(&World, Entity, Namer) -> Option<String>,
    pub is_enabled: fn(&World, Entity) -> Result<bool, Error>,
    pub set_enabled: fn(&mut World, Entity, bool) -> bool,
    pub insert: fn(&mut World, Entity, &mut Dice) -> bool,
    pub add_instance: fn(&mut World, Entity, &mut Dice) -> bool,
    pub remove: fn(&mut World, Entity) -> bool,
    pub hide: fn(&mut World, Entity, Audience) -> Result<(), Error>,
    pub reveal: fn(&mut World, Entity, Audience) -> Result<(), Error>,
    pub observe: fn(&Mirror, &mut World, usize),
}

impl Sort {
    const fn of<T: Sample>(name: &'static str) -> Sort {
        Sort {
            name,
            declare: |schema, name| schema.with(Type::<T>::component(name).synced(true)),
            text: |world, entity, name| {
                world.has::<T>(entity).then(|| T::text(&world.get::<T>(entity).unwrap(), name))
            },
            is_enabled: World::is_enabled::<T>,
            set_enabled: |world, entity, enabled| world.set_enabled::<T>(entity, enabled).is_ok(),
            insert: |world, entity, dice| world.insert(entity, T::random(dice)).is_ok(),
            add_instance: |world, owner, dice| world.add_instance(owner, T::random(dice)).is_ok(),
            remove: |world, entity| world.remove::<T>(entity).is_ok(),
            hide: World::hide_component::<T>,
            reveal: World::reveal_component::<T>,
            observe: Mirror::observe::<T>,
        }
    }
}

pub static SORTS: [Sort; 6] = [
    Sort::of::<Position>("position"),
    Sort::of::<Note>("note"),
    Sort::of::<Aim>("aim"),
    Sort::of::<Sheet>("sheet"),
    Sort::of::<Team>("team"),
    Sort::of::<Map>("map"),
];

/// A kind whose sources outlive their targets.
pub struct Loose<S>(PhantomData<S>);

impl<S: Shape + 'static> Relation for Loose<S> {
    type Shape = S;
}

/// A kind whose sources go with their targets.
pub struct Bound<S>(PhantomData<S>);

impl<S: Shape + 'static> Relation for Bound<S> {
    type Shape = S;
    const ON_TARGET_DESPAWN: OnTargetDespawn = OnTargetDespawn::DespawnSource;
}

/// What can be done with one synced relation.
pub struct Kind {
    pub name: &'static str,
    pub is_symmetric: bool,
    declare: fn(Schema, &str) -> Schema,
    pub relate: fn(&mut World, Entity, Entity) -> Result<(), Error>,
    pub unrelate: fn(&mut World, Entity, Entity) -> Result<bool, Error>,
    pub targets: fn(&World, Entity) -> Vec<Entity>,
    pub sources: fn(&World, Entity) -> Vec<Entity>,
    pub observe: fn(&Mirror, &mut World, usize),
}

impl Kind {
    const fn of<R: Relation>(name: &'static str, is_symmetric: bool) -> Kind {
        Kind {
            name,
            is_symmetric,
            declare: |schema, name| schema.with(Type::<R>::relation(name).synced(true)),
            relate: World::relate::<R>,
            unrelate: World::unrelate::<R>,
            targets: |world, source| world.relations::<R>().targets(source).collect(),
            sources: |world, target| world.relations::<R>().sources(target).collect(),
            observe: Mirror::observe_relation::<R>,
        }
    }
}

pub static KINDS: [Kind; 10] = [
    Kind::of::<ChildOf>("harrow.child_of", false),
    Kind::of::<OwnedBy>("harrow.owned_by", false),
    Kind::of::<Link>("harrow.link", true),
    Kind::of::<Loose<Tree>>("loose_tree", false),
    Kind::of::<Loose<OneTarget>>("loose_one", false),
    Kind::of::<Loose<ManyTargets>>("loose_many", false),
    Kind::of::<Loose<Pairs>>("loose_pairs", true),
    Kind::of::<Bound<OneTarget>>("bound_one", false),
    Kind::of::<Bound<ManyTargets>>("bound_many", false),
    Kind::of::<Bound<Symmetric>>("bound_symmetric", true),
];

pub fn schema() -> Schema {
    static SCHEMA: std::sync::LazyLock<Schema> = std::sync::LazyLock::new(|| {
        let schema = Schema::new()
            .with(Type::<Turn>::resource("turn").synced(true))
            .with(Type::<Diary>::component("diary"))
            .with(Type::<Rules>::component("rules"));
        let schema = SORTS.iter().fold(schema, |schema, sort| (sort.declare)(schema, sort.name));
        KINDS.iter().fold(schema, |schema, kind| (kind.declare)(schema, kind.name))
    });
    SCHEMA.clone()
}

pub fn new_world(seed: u64) -> World {
    let mut world = World::with_config(Config::new().seed(seed).threads(1)).unwrap();
    world.set_schema(&schema()).unwrap();
    world
}

pub fn entities(world: &World) -> Vec<Entity> {
    world.query_ref::<Entity>().iter().collect()
}
