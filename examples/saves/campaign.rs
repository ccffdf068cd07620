//! The types of a tabletop game, their names in files, and a small world of them.

use std::error::Error;

use glam::{Quat, Vec3};
use harrow_ecs::prelude::*;
use harrow_ecs::save::{SaveError, Schema, Type};
use serde::{Deserialize, Serialize};

/// A resource.
#[derive(Clone, Serialize, Deserialize)]
pub struct Campaign {
    pub title: String,
    pub session: u32,
}

#[derive(Component, Serialize, Deserialize)]
pub struct Name(pub String);

#[derive(Component, Serialize, Deserialize)]
pub struct Health {
    pub now: f32,
    pub most: f32,
}

/// An entity can have any number of them, as instances.
#[derive(Component, Serialize, Deserialize)]
pub struct Note {
    pub text: String,
    /// Whether only the game master sees it. A file may leave it out.
    #[serde(default)]
    pub secret: bool,
}

/// A reference, which still means the same entity after a load.
#[derive(Component, Serialize, Deserialize)]
pub struct Guards(pub Entity);

/// A world that can load and save these types.
pub fn empty() -> Result<World, SaveError> {
    let schema: Schema = Schema::new()
        .with(Type::<Campaign>::resource("campaign"))
        .with(Type::<Name>::component("name"))
        .with(Type::<Health>::component("health"))
        .with(Type::<Note>::component("note"))
        .with(Type::<Guards>::component("guards"));
    // Stable ids are drawn from the seed, so with a fixed one the demo is always the same file.
    let mut world: World = World::with_config(Config::new().seed(1))?;
    world.set_schema(&schema)?;
    Ok(world)
}

fn piece(name: &str, x: f32, y: f32) -> (Name, Transform) {
    let translation: Vec3 = Vec3::new(x, y, 0.0);
    (Name(name.to_owned()), Transform { translation, rotation: Quat::IDENTITY, scale: Vec3::ONE })
}

/// An inn, with a guest upstairs and a guarded chest in the cellar.
pub fn demo() -> Result<World, Box<dyn Error>> {
    let mut world: World = empty()?;
    world.insert_resource(Campaign { title: "The Drowned Bell".to_owned(), session: 3 });

    let inn: Entity = world.spawn(piece("The Heron Inn", 120.0, -48.5));
    let hero: Entity = world.spawn(piece("Zoë the Bold", 2.5, 0.1));
    let lantern: Entity = world.spawn(piece("Lantern", 0.3, 1.0 / 3.0));
    let cellar: Entity = world.spawn(piece("Cellar", 0.0, -6.0));
    let chest: Entity = world.spawn(piece("Oak chest", 4.25, 1.0));
    let rat: Entity = world.spawn(piece("Giant rat", 3.0, 1.75));
    for (child, parent) in
        [(hero, inn), (lantern, hero), (cellar, inn), (chest, cellar), (rat, cellar)]
    {
        world.set_parent(child, parent)?;
    }

    world.insert(hero, Health { now: 17.5, most: 24.0 })?;
    world.insert(rat, (Health { now: 6.0, most: 6.0 }, Guards(chest)))?;
    world.assign_stable_id(hero)?;

    for (owner, text, secret) in [
        (hero, "Owes the innkeeper 12 crowns.", false),
        (hero, "Heard the bell at midnight.\nHas told no one.", true),
        (chest, "The lid says \"Défense d'ouvrir\" 🔔", false),
    ] {
        world.add_instance(owner, Note { text: text.to_owned(), secret })?;
    }
    Ok(world)
}
