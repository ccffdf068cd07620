//! What the example promises: players see their part and no more, and commands do what they say.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, process};

use clap::Parser;
use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Connection, Viewer};
use serde_json::Value;

use super::game::{self, Request, Square};
use super::guest::Scanner;
use super::master::{Master, decide};
use super::{Flags, Outcome, board, script, soak};

fn flags(line: &str) -> Result<Flags, clap::Error> {
    Flags::try_parse_from(["tabletop"].into_iter().chain(line.split_whitespace()))
}

fn soak(line: &str) -> Value {
    let Ok(Flags::Soak(flags)) = flags(line) else { panic!("{line:?} is not a soak") };
    soak::play(&flags).unwrap().to_json()
}

fn obey(master: &mut Master, line: &str) -> Outcome {
    master.obey(line.parse()?).map(drop)
}

/// A game of ada and bob, after some commands.
fn game_after(lines: &[&str]) -> Master {
    let mut master: Master = Master::new().unwrap();
    master.seat("ada").unwrap();
    master.seat("bob").unwrap();
    lines.iter().for_each(|line: &&str| obey(&mut master, line).unwrap());
    master
}

/// The lines below the grid, for a player who joins now.
fn seen_by(master: &mut Master, player: &str) -> Vec<String> {
    let mut world: World = game::empty_world().unwrap();
    let mut viewer: Viewer<Request> = Viewer::new(&mut world, &master.invite(player));
    let connection: Connection = master.host.connect();
    for _ in 0..4 {
        viewer.send(|bytes: &[u8]| master.host.receive(connection, bytes));
        master.host.update(&mut master.world, Duration::ZERO);
        master.host.send(connection, |bytes: &[u8]| viewer.receive(bytes));
        viewer.update(&mut world, Duration::ZERO);
    }
    let text: String = board::draw(&world, viewer.blobs(), &[]);
    text.lines().skip(1 + usize::from(game::ROWS)).map(str::to_owned).collect()
}

#[test]
fn a_soak_converges_and_no_secret_is_seen() {
    let report: Value = soak("soak --viewers 3 --ticks 20 --blob-mb 1");
    assert_eq!((&report["converged"], &report["hidden_bytes_seen"]), (&3.into(), &0.into()));
    // The links are throttled, and tokens moved for as long as the map took.
    assert!(report["blob_ticks"].as_u64().unwrap() >= 30);
    assert_eq!(report["ticks"], report["blob_ticks"]);
    assert!(report["host_blob_bytes"].as_u64().unwrap() >= 3_000_000);
}

#[test]
fn viewers_that_share_converge_and_the_host_sends_under_two_maps() {
    let report: Value = soak("soak --viewers 4 --ticks 1 --blob-mb 1 --share");
    assert_eq!((&report["converged"], &report["hidden_bytes_seen"]), (&4.into(), &0.into()));
    assert!(report["host_blob_bytes"].as_u64().unwrap() <= 2_000_000, "{report}");
}

#[test]
fn a_move_that_queues_behind_the_map_counts_as_lag() {
    // One piece of a blob takes this link two ticks.
    let report: Value = soak("soak --viewers 1 --ticks 1 --blob-mb 1 --link-kb 480");
    assert_eq!(report["converged"], 1);
    assert!(report["max_delta_lag_ticks"].as_u64().unwrap() >= 2, "{report}");
}

#[test]
fn without_hiding_the_secrets_are_found() {
    let report: Value = soak("soak --viewers 2 --ticks 5 --blob-mb 0 --no-hiding");
    assert_eq!(report["converged"], 2);
    // Each finds the monster, the ghost's note and the other's note.
    assert!(report["hidden_bytes_seen"].as_u64().unwrap() >= 6, "{report}");
}

#[test]
fn a_marker_is_found_once_however_the_bytes_are_cut() {
    let text: String = [2, 1, 3].map(script::marker).join("S");
    for size in 1..=text.len() {
        let mut scanner: Scanner = Scanner::new(1);
        text.as_bytes().chunks(size).for_each(|part: &[u8]| scanner.scan(part));
        assert_eq!(scanner.found, 2, "in parts of {size}");
    }
}

#[test]
fn monsters_and_notes_are_hidden_until_they_are_revealed() {
    let mut master: Master = game_after(&["spawn orc 5 5", "note orc is  lost", "move bob 2 3"]);
    assert_eq!(seen_by(&mut master, "ada"), ["ada at 0 0", "bob at 2 3"]);
    for line in ["reveal orc", "reveal orc.note ada", "hide ada bob"] {
        obey(&mut master, line).unwrap();
    }
    assert_eq!(seen_by(&mut master, "ada")[2], r#"orc at 5 5, note "is  lost""#);
    assert_eq!(seen_by(&mut master, "bob"), ["bob at 2 3", "orc at 5 5"]);
    obey(&mut master, "hide orc.note").unwrap();
    assert_eq!(seen_by(&mut master, "ada")[2], "orc at 5 5");
}

#[test]
fn a_player_moves_only_its_own_token_and_only_on_the_board() {
    let mut master: Master = game_after(&["spawn orc 5 5"]);
    let mut ask = |name: &str, x: u8| {
        let token: Entity = game::find(&master.world, name).unwrap_or(Entity::DANGLING);
        decide(&mut master.world, "ada", Request::Move { token, to: Square { x, y: 1 } }).is_ok()
    };
    assert!(ask("ada", 4));
    assert!(!ask("ada", game::COLUMNS) && !ask("bob", 4) && !ask("orc", 4) && !ask("nobody", 4));
    assert_eq!(seen_by(&mut master, "bob"), ["ada at 4 1", "bob at 1 0"]);
}

#[test]
fn a_saved_game_loads_with_its_secrets_and_its_map() {
    let folder: PathBuf = env::temp_dir().join(format!("harrow tabletop {}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    let (map, save): (PathBuf, PathBuf) = (folder.join("cave.png"), folder.join("game.json"));
    fs::write(&map, [7; 999]).unwrap();
    let mut master: Master = game_after(&[
        "spawn orc 5 5",
        "note bob cursed",
        "reveal bob.note ada",
        &format!("map {}", map.display()),
        &format!("save {}", save.display()),
    ]);
    fs::remove_file(map).unwrap();

    let mut loaded: Master = Master::load(&save).unwrap();
    assert_eq!(loaded.board(), master.board());
    assert_eq!(seen_by(&mut loaded, "ada"), seen_by(&mut master, "ada"));
    assert_eq!(
        seen_by(&mut loaded, "bob"),
        ["ada at 0 0", "bob at 1 0", r#"map "cave.png", 999 bytes"#]
    );

    fs::write(folder.join(format!("{}.map", master.map().unwrap().0)), [8; 999]).unwrap();
    let error: String = Master::load(&save).err().unwrap().to_string();
    assert!(error.contains("is not the map that was saved"), "{error}");
    fs::remove_dir_all(folder).unwrap();
}

#[test]
fn a_bad_command_says_what_is_wrong_and_changes_nothing() {
    let mut master: Master = game_after(&[]);
    let before: String = master.board();
    for (line, reason) in [
        ("dance", "not a command"),
        ("move ada", "takes [NAME] X Y"),
        ("move 1 1", "say which token"),
        ("move ada -1 0", "not a square"),
        ("move ada 16 0", "off the board"),
        ("move orc 1 1", "no token"),
        ("spawn ada 1 1", "already"),
        ("spawn a.b 1 1", "not a name"),
        ("note ada", "takes NAME TEXT"),
        ("hide ada bob eve", "no player is called \"eve\""),
        ("map no/such/file", "can't read"),
        ("map .", "not a file"),
        ("save no/such/folder", "no/such/folder"),
    ] {
        let error: String = obey(&mut master, line).unwrap_err().to_string();
        assert!(error.contains(reason), "{line}: {error}");
    }
    assert_eq!(master.board(), before);
}

#[test]
fn bad_flags_are_refused() {
    for line in ["", "host", "host a.b", "host ada --address x", "join", "soak --viewers 0"] {
        assert!(flags(line).is_err(), "{line}");
    }
    assert!(flags("host --load game.json").is_ok());
}

#[test]
fn the_bar_is_full_only_at_the_end() {
    assert_eq!(board::bar(0, 100), "[--------------------]   0%");
    assert_eq!(board::bar(99, 100), "[###################-]  95%");
    assert_eq!(board::bar(0, 0), "[####################] 100%");
}
