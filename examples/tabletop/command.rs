//! The commands that people type, and how a line becomes one.

use std::path::PathBuf;
use std::str::FromStr;

use super::game::Square;

pub const MASTER_HELP: &str = "\
spawn NAME X Y           add a monster, hidden from all
move NAME X Y            move any token
note NAME TEXT           write a token's note, hidden from all
hide NAME [PLAYER...]    hide a token, or with NAME.note its note, from all or from some
reveal NAME [PLAYER...]  undo that
map FILE                 send any file to the players as the map
save FILE                save the game for `host --load`; the map goes beside it
board, help, quit";

pub const PLAYER_HELP: &str = "\
move [NAME] X Y          ask to move your token
board, help, quit";

/// What is hidden or revealed, and for whom. No players means all.
#[derive(Debug, PartialEq)]
pub struct Secret {
    pub token: String,
    pub is_note: bool,
    pub players: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Command {
    Spawn(String, Square),
    /// Without a name, it is the player's own token.
    Move(Option<String>, Square),
    Note(String, String),
    Hide(Secret),
    Reveal(Secret),
    Map(PathBuf),
    Save(PathBuf),
    Board,
    Help,
    Quit,
}

impl FromStr for Command {
    type Err = String;

    fn from_str(line: &str) -> Result<Command, String> {
        let (verb, rest): (&str, &str) = first_word(line);
        let words: Vec<&str> = rest.split_whitespace().collect();
        let usage = |arguments: &str| Err(format!("`{verb}` takes {arguments}"));
        match (verb, words.as_slice()) {
            ("spawn", [token, x, y]) => Ok(Command::Spawn(name(token)?, square(x, y)?)),
            ("spawn", _) => usage("NAME X Y"),
            ("move", [token, x, y]) => Ok(Command::Move(Some(name(token)?), square(x, y)?)),
            ("move", [x, y]) => Ok(Command::Move(None, square(x, y)?)),
            ("move", _) => usage("[NAME] X Y"),
            ("note", [token, _, ..]) => Ok(Command::Note(name(token)?, first_word(rest).1.into())),
            ("note", _) => usage("NAME TEXT"),
            ("hide", [what, players @ ..]) => secret(what, players).map(Command::Hide),
            ("reveal", [what, players @ ..]) => secret(what, players).map(Command::Reveal),
            ("hide" | "reveal", []) => usage("NAME or NAME.note, and then any players"),
            ("map", [_, ..]) => Ok(Command::Map(rest.into())),
            ("save", [_, ..]) => Ok(Command::Save(rest.into())),
            ("map" | "save", []) => usage("FILE"),
            ("board", []) => Ok(Command::Board),
            ("help", []) => Ok(Command::Help),
            ("quit", []) => Ok(Command::Quit),
            ("board" | "help" | "quit", _) => usage("nothing more"),
            _ => Err(format!("{verb:?} is not a command; type `help`")),
        }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let text: &str = text.trim();
    let (word, rest): (&str, &str) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

/// The name of a token or a player.
pub fn name(word: &str) -> Result<String, String> {
    let is_allowed = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    if word.starts_with(char::is_alphabetic) && word.chars().all(is_allowed) {
        return Ok(word.to_owned());
    }
    Err(format!("{word:?} is not a name: start with a letter, and use letters, digits, - and _"))
}

fn square(x: &str, y: &str) -> Result<Square, String> {
    match (x.parse(), y.parse()) {
        (Ok(x), Ok(y)) => Square { x, y }.on_board(),
        _ => Err(format!("\"{x} {y}\" is not a square: give a column and a row, as in \"3 0\"")),
    }
}

fn secret(what: &str, players: &[&str]) -> Result<Secret, String> {
    let noted: Option<&str> = what.strip_suffix(".note");
    Ok(Secret {
        token: name(noted.unwrap_or(what))?,
        is_note: noted.is_some(),
        players: players.iter().copied().map(name).collect::<Result<Vec<String>, String>>()?,
    })
}
