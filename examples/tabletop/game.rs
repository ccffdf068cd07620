//! What both sides know: the types on the table, and the one thing that a player can ask for.

use std::fmt;
use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::BlobId;
use harrow_ecs::save::{Schema, Type};
use serde::{Deserialize, Serialize};

use super::Outcome;

pub const TICKS_PER_SECOND: u32 = 60;
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICKS_PER_SECOND as u64);
pub const COLUMNS: u8 = 16;
pub const ROWS: u8 = 8;

/// A figure on the board. A player's has the player's name.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    pub is_player: bool,
}

/// Tokens may share one. Refusing a move there would give a hidden monster away.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Square {
    pub x: u8,
    pub y: u8,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note(pub String);

/// A resource. Whoever sees it is sent the blob.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Map {
    pub name: String,
    pub blob: BlobId,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Move { token: Entity, to: Square },
}

impl Square {
    /// Counts along the rows, and starts over after the last.
    pub fn nth(index: usize) -> Square {
        let (columns, rows): (usize, usize) = (COLUMNS.into(), ROWS.into());
        Square { x: (index % columns) as u8, y: (index / columns % rows) as u8 }
    }

    pub fn on_board(self) -> Result<Square, String> {
        if self.x < COLUMNS && self.y < ROWS {
            return Ok(self);
        }
        Err(format!("{self} is off the board, which ends at {} {}", COLUMNS - 1, ROWS - 1))
    }
}

impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.x, self.y)
    }
}

pub fn empty_world() -> Outcome<World> {
    let schema: Schema = Schema::new()
        .with(Type::<Token>::component("token").synced(true))
        .with(Type::<Square>::component("square").synced(true))
        .with(Type::<Note>::component("note").synced(true))
        .with(Type::<Map>::resource("map").synced(true));
    let mut world: World = World::new();
    world.set_schema(&schema)?;
    Ok(world)
}

pub fn find(world: &World, name: &str) -> Result<Entity, String> {
    world
        .query_ref::<(Entity, &Token)>()
        .iter()
        .find_map(|(entity, token): (Entity, &Token)| (token.name == name).then_some(entity))
        .ok_or_else(|| format!("no token is called {name:?}"))
}

/// All that a world has about one token.
#[derive(Debug, PartialEq)]
pub struct Piece {
    pub token: Token,
    pub square: Square,
    pub note: Option<Note>,
}

/// In the order of their names, which is the same on both sides.
pub fn pieces(world: &World) -> Vec<(Entity, Piece)> {
    let mut all: Vec<(Entity, Piece)> = Vec::new();
    for (entity, token, &square) in world.query_ref::<(Entity, &Token, &Square)>().iter() {
        let note: Option<Note> = world.get::<Note>(entity).ok().cloned();
        all.push((entity, Piece { token: token.clone(), square, note }));
    }
    all.sort_by_cached_key(|(_, piece): &(Entity, Piece)| piece.token.name.clone());
    all
}
