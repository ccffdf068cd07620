//! A world and an upload, as text.

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Blobs, Hidden};

use super::game::{self, COLUMNS, Map, Note, Piece, ROWS, Square};

const BAR_CELLS: usize = 20;

/// The grid, then a line for each token, which says from which of `players` it is hidden.
pub fn draw(world: &World, blobs: &Blobs, players: &[String]) -> String {
    let pieces: Vec<(Entity, Piece)> = game::pieces(world);
    let mut text: String = "  ".to_owned();
    text.extend((0..COLUMNS).map(|x: u8| format!("{x:>3}")));
    for y in 0..ROWS {
        text += &format!("\n{y:>2}");
        text.extend((0..COLUMNS).map(|x: u8| format!("{:>3}", sign(&pieces, Square { x, y }))));
    }
    for (entity, Piece { token, square, note }) in &pieces {
        text += &format!("\n{} at {square}", token.name);
        let is_blind = |player: &&str| {
            world.get::<Hidden>(*entity).is_ok_and(|own: &Hidden| own.entity().contains(player))
        };
        let blind: Vec<&str> = players.iter().map(String::as_str).filter(is_blind).collect();
        if !blind.is_empty() {
            text += &format!(", hidden from {}", blind.join(" and "));
        }
        if let Some(Note(note)) = note {
            text += &format!(", note {note:?}");
        }
    }
    if let Ok(Map { name, blob }) = world.resource::<Map>() {
        text += &match blobs.get(*blob) {
            Some(bytes) => format!("\nmap {name:?}, {} bytes", bytes.len()),
            None => format!("\nmap {name:?}, on its way"),
        };
    }
    text
}

/// A token is its first letter, a capital for a player. Several are a star.
fn sign(pieces: &[(Entity, Piece)], square: Square) -> char {
    let mut here = pieces.iter().filter(|(_, piece): &&(Entity, Piece)| piece.square == square);
    match (here.next(), here.next()) {
        (None, _) => '.',
        (Some((_, Piece { token, .. })), None) => {
            let letter: char = token.name.chars().next().unwrap_or('?');
            if token.is_player { letter.to_ascii_uppercase() } else { letter.to_ascii_lowercase() }
        }
        _ => '*',
    }
}

/// It changes only when a cell fills, so printing each change takes few lines.
pub fn bar(done: usize, total: usize) -> String {
    let cells: usize = if done >= total { BAR_CELLS } else { done / total.div_ceil(BAR_CELLS) };
    format!("[{:-<BAR_CELLS$}] {:>3}%", "#".repeat(cells), 100 * cells / BAR_CELLS)
}
