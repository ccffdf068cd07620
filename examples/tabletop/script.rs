//! The game that a soak plays, and what each player should see of it.
//!
//! Each secret is a marker: [`MARKER`] and three digits. Those are the number of the one player who
//! may read it, or a number that no player has.

use harrow_ecs::prelude::*;

use super::Outcome;
use super::game::{self, Piece, Square};
use super::master::Master;

pub const MARKER: &str = "SECRET-";
pub const MARKER_BYTES: usize = MARKER.len() + 3;
/// A token in everyone's view, which is on another square in each tick.
pub const SCOUT: &str = "scout";
const NOBODY: usize = 999;
/// The ticks between two changes to the notes, and to who sees the ghost.
const SCENE: usize = 10;

pub fn marker(reader: usize) -> String {
    format!("{MARKER}{reader:03}")
}

pub fn player(number: usize) -> String {
    format!("player{number}")
}

pub struct Script {
    players: usize,
    hides: bool,
    /// The ghost is hidden from every other player, starting with this one.
    haunted: usize,
}

impl Script {
    pub fn set_up(master: &mut Master, players: usize, hides: bool) -> Outcome<Script> {
        let mut this: Script = Script { players, hides, haunted: 0 };
        (0..players).try_for_each(|number: usize| master.seat(&player(number)))?;
        for monster in [SCOUT, "ghost", &marker(NOBODY)] {
            order(master, &format!("spawn {monster} 8 4"))?;
        }
        order(master, &format!("reveal {SCOUT}"))?;
        this.change_scene(master, 0)?;
        Ok(this)
    }

    pub fn play(&mut self, master: &mut Master, tick: usize) -> Outcome {
        order(master, &format!("move {SCOUT} {}", Square::nth(tick)))?;
        order(master, &format!("move ghost {}", Square::nth(3 * tick)))?;
        order(master, &format!("move {} {}", marker(NOBODY), Square::nth(5 * tick)))?;
        if tick.is_multiple_of(SCENE) {
            self.change_scene(master, tick / SCENE)?;
        }
        Ok(())
    }

    fn change_scene(&mut self, master: &mut Master, scene: usize) -> Outcome {
        self.haunted = scene % 2;
        order(master, &format!("note ghost {scene} {}", marker(NOBODY)))?;
        order(master, "reveal ghost")?;
        for number in 0..self.players {
            let name: String = player(number);
            order(master, &format!("note {name} {scene} {}", marker(number)))?;
            order(master, &format!("reveal {name}.note {name}"))?;
            if number % 2 == self.haunted {
                order(master, &format!("hide ghost {name}"))?;
            }
        }
        if !self.hides {
            for (_, Piece { token, .. }) in game::pieces(&master.world) {
                order(master, &format!("reveal {}", token.name))?;
                order(master, &format!("reveal {}.note", token.name))?;
            }
        }
        Ok(())
    }

    /// A player's part of the host's world. It goes by the script, not by what the world says is
    /// hidden, so a fault in hiding can't cancel itself.
    pub fn part_for(&self, world: &World, number: usize) -> Vec<Piece> {
        let shown = |(_, piece): (Entity, Piece)| match piece.token.name.as_str() {
            name if !self.hides || name == player(number) => Some(piece),
            name if name == marker(NOBODY) => None,
            "ghost" if number % 2 == self.haunted => None,
            _ => Some(Piece { note: None, ..piece }),
        };
        game::pieces(world).into_iter().filter_map(shown).collect()
    }
}

fn order(master: &mut Master, line: &str) -> Outcome {
    master.obey(line.parse()?).map(drop)
}
