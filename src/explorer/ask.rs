//! What the page can ask of the game.

use std::error::Error;

use serde::Deserialize;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{ComponentId, Entity, World};

/// A component goes by its place among the world's.
#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Ask {
    Frame,
    Trace,
    World,
    Search {
        words: String,
        page: usize,
    },
    Entity {
        id: String,
    },
    Map {
        x: Field,
        y: Field,
        colour: Option<Field>,
    },
    SetField {
        id: String,
        field: Field,
        text: String,
    },
    SetJson {
        id: String,
        name: String,
        text: String,
    },
    SetEnabled {
        id: String,
        component: usize,
        enabled: bool,
    },
    Despawn {
        id: String,
    },
    Clock,
    Checksum,
    /// The page is being closed.
    Leave,
    Pause,
    Resume,
    Step,
    Back,
    Level {
        name: String,
    },
}

/// A component, and a path in it.
#[derive(Deserialize)]
pub(super) struct Field(pub(super) usize, pub(super) String);

pub(super) enum Reply {
    Json(Value),
    Bytes(Vec<u8>),
}

pub(super) type Refusal = Box<dyn Error>;

/// A question on its way to the game. The answer has the milliseconds that it took.
pub(super) struct Question {
    pub(super) ask: Ask,
    pub(super) answer: oneshot::Sender<(Result<Reply, String>, f64)>,
}

pub(super) fn entity(text: &str) -> Result<Entity, Refusal> {
    Ok(Entity::parse(text).ok_or_else(|| format!("{text:?} is not an id such as 3v1"))?)
}

pub(super) fn component(world: &World, number: usize) -> Result<ComponentId, Refusal> {
    Ok(world.components().nth(number).ok_or("the world has no such component")?.id())
}
