//! Worlds, files and refusals.

use std::fmt::Debug;

use harrow_ecs::Pages;
use harrow_ecs::prelude::*;
use harrow_ecs::save::{Load, Place, SaveError, Schema, Type};
use harrow_ecs::testing::check_invariants;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub trait Value: Serialize + DeserializeOwned + Debug + Send + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + Debug + Send + Sync + 'static> Value for T {}

/// Any value as a component.
#[derive(Component, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Held<T: Send + Sync + 'static>(pub T);

/// Its slabs are on the heap, where the allocator sees them.
pub fn empty(schema: &Schema) -> World {
    let mut world = World::with_config(Config::new().seed(1).pages(Pages::Heap)).unwrap();
    world.set_schema(schema).unwrap();
    world
}

/// An empty world that has `T` under the name `it`.
pub fn world_for<T: Value>() -> World {
    empty(&Schema::new().with(Type::<Held<T>>::component("it")))
}

pub fn holding<T: Value>(value: T) -> World {
    let mut world = world_for::<T>();
    world.spawn(Held(value));
    world
}

/// The value of `0v1`.
pub fn held<T: Value>(world: &World) -> &T {
    &world.get::<Held<T>>(id(0, 1)).unwrap().0
}

/// A file in which `0v1` has `json` as its `it`.
pub fn file_with(json: &str) -> Vec<u8> {
    format!(r#"{{"harrow": 1, "entities": {{"0v1": {{"components": {{"it": {json}}}}}}}}}"#).into()
}

pub fn id(index: u32, generation: u32) -> Entity {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(index)).unwrap()
}

/// JSON, then binary.
pub fn files(world: &World) -> [Vec<u8>; 2] {
    [world.to_json().unwrap().into_bytes(), world.to_binary().unwrap()]
}

/// The error of a load, which must leave the world as it was.
#[track_caller]
pub fn refusal(world: &mut World, file: &[u8], how: Load) -> SaveError {
    let before = world.to_binary().unwrap();
    let error = world.load(file, how).expect_err("it loaded");
    assert!(world.to_binary().unwrap() == before, "the world changed: {error}");
    check_invariants(world);
    error
}

#[track_caller]
pub fn place(error: &SaveError) -> &Place {
    match error {
        SaveError::BadData { place, .. }
        | SaveError::UnknownType { place, .. }
        | SaveError::Unwritable { place, .. } => place,
        other => panic!("it has no place: {other}"),
    }
}

#[track_caller]
pub fn assert_says(error: &SaveError, words: &str) {
    assert!(error.to_string().contains(words), "{words:?} is not in: {error}");
}
