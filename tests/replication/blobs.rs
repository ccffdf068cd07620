//! Maps on their way to viewers.

use std::collections::VecDeque;

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Audience, BlobId, NetError, ViewerEvent};

use crate::game::{FRAME, Game};
use crate::types::*;
use crate::wire::{PIECE, contains, frame, frames, kinds};

const PIECE_BYTES: usize = 16 << 10;
const BYTES: usize = 40 * PIECE_BYTES + 123;

pub fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    Rng::with_seed(len as u64).fill(&mut bytes);
    bytes
}

fn show_map(game: &mut Game, len: usize) -> (Entity, BlobId) {
    let id = game.host.blobs_mut().insert(noise(len));
    (game.world.spawn(Map(id)), id)
}

fn pieces_sent(game: &Game, at: usize) -> usize {
    kinds(&game.players[at].down.log).into_iter().filter(|kind| *kind == PIECE).count()
}

fn bytes_left(game: &Game) -> Vec<usize> {
    game.host.viewers().map(|viewer| viewer.blob_bytes_left).collect()
}

#[track_caller]
fn assert_arrived(game: &Game, at: usize, id: BlobId) {
    let player = &game.players[at];
    assert!(player.viewer.blobs().get(id) == Some(game.host.blobs().get(id).unwrap()));
    assert_eq!(player.events.iter().filter(|event| **event == ViewerEvent::Blob(id)).count(), 1);
}

#[test]
fn a_blob_of_any_length_arrives_once_however_many_refer_to_it() {
    for len in [0, 1, PIECE_BYTES - 1, PIECE_BYTES, PIECE_BYTES + 1, BYTES] {
        let mut game = Game::new(2);
        let (_, id) = show_map(&mut game, len);
        game.world.spawn(Map(id));
        game.ticks(30);
        for at in 0..2 {
            assert_arrived(&game, at, id);
            assert_eq!(pieces_sent(&game, at), len.div_ceil(PIECE_BYTES));
        }
    }
}

#[test]
fn the_bytes_left_on_the_host_and_the_progress_of_the_viewer_add_up_to_the_blob() {
    let mut game = Game::new(1);
    let (_, id) = show_map(&mut game, BYTES);
    game.players[0].down.rate = 20_000;
    let mut steps = Vec::new();
    for _ in 0..60 {
        game.tick();
        game.upload();
        let viewer = &game.players[0].viewer;
        let progress = viewer.blobs().progress(id).unwrap();
        assert_eq!((progress.done + bytes_left(&game)[0], progress.total), (BYTES, BYTES));
        assert_eq!(viewer.progress(), progress);
        steps.push(progress.done);
    }
    steps.dedup();
    assert!(steps.is_sorted() && steps.len() > 20 && steps.ends_with(&[BYTES]), "{steps:?}");
}

#[test]
fn a_corrupted_piece_is_refused_and_sent_again_after_a_reconnection() {
    let mut game = Game::new(1);
    let (_, id) = show_map(&mut game, BYTES);
    game.ticks(4);
    let done = game.players[0].viewer.progress().done;
    game.players[0].down.rate = 0;
    let (kind, mut body) = frames(&game.bytes_of_tick(0)).remove(0);
    assert_eq!(kind, PIECE);
    body[1000] ^= 1;
    let player = &mut game.players[0];
    player.viewer.receive(&frame(kind, &body));
    player.viewer.update(&mut player.world, FRAME);
    let error = player.viewer.error();
    assert!(matches!(error, Some(NetError::Malformed(what)) if what.contains("wrong hash")));
    assert_eq!(player.viewer.blobs().progress(id).unwrap().done, done);

    game.reconnect(0);
    game.ticks(30);
    assert_arrived(&game, 0, id);
}

#[test]
fn a_blob_goes_on_after_a_drop_without_the_pieces_that_had_arrived() {
    let mut game = Game::new(1);
    let (_, id) = show_map(&mut game, BYTES);
    game.players[0].down.rate = 30_000;
    game.ticks(10);
    let had = game.players[0].viewer.progress().done / PIECE_BYTES;
    assert!(0 < had && had < pieces_sent(&game, 0), "some should be lost on the way");
    game.reconnect(0);
    game.ticks(30);
    assert_arrived(&game, 0, id);
    assert_eq!(pieces_sent(&game, 0), BYTES.div_ceil(PIECE_BYTES) - had);
}

#[test]
fn a_blob_is_not_sent_to_a_viewer_who_has_it_or_may_not_see_it() {
    let mut game = Game::new(4);
    let (map, id) = show_map(&mut game, BYTES);
    let unused = game.host.blobs_mut().insert(noise(100));
    game.players[0].viewer.blobs_mut().insert(noise(BYTES));
    game.world.hide(map, Audience::of(["bob"])).unwrap();
    game.world.hide_component::<Map>(map, Audience::of(["cy"])).unwrap();
    game.ticks(30);
    assert_eq!([0, 1, 2, 3].map(|at| pieces_sent(&game, at)), [0, 0, 0, 41]);
    assert_eq!(bytes_left(&game), [0; 4]);
    for (at, player) in game.players.iter().enumerate() {
        let knows = |id: BlobId| {
            player.viewer.blobs().progress(id).is_some()
                || contains(&player.down.log, id.to_string())
        };
        assert_eq!((knows(id), knows(unused)), (at == 0 || at == 3, false));
    }
}

#[test]
fn a_blob_stops_when_it_is_hidden_and_goes_on_when_it_is_revealed() {
    let mut game = Game::new(1);
    let (map, id) = show_map(&mut game, BYTES);
    game.ticks(5);
    let sent = pieces_sent(&game, 0);
    game.world.hide(map, Audience::all()).unwrap();
    game.ticks(30);
    assert!((1..41).contains(&sent));
    assert_eq!((pieces_sent(&game, 0), bytes_left(&game)), (sent, vec![0]));

    game.world.reveal(map, Audience::all()).unwrap();
    game.ticks(30);
    assert_arrived(&game, 0, id);
    assert_eq!(pieces_sent(&game, 0), 41);
}

#[test]
fn moves_arrive_within_3_ticks_while_10_mb_go_over_a_link_of_2_mb_a_second() {
    let mut game = Game::new(1);
    let hero = game.world.spawn(Position(0.0, 0.0));
    game.tick();
    // The pipe takes all that it is given, like a router with a huge queue.
    game.players[0].down.rate = 2_000_000 / 60;
    let ((_, id), copy) = (show_map(&mut game, 10_000_000), game.copy(0, hero).unwrap());
    let mut on_the_way = VecDeque::new();
    // At the full rate it takes 300 ticks.
    for tick in 1..=330 {
        game.world.set(hero, Position(tick as f32, 0.0)).unwrap();
        on_the_way.push_back(tick as f32);
        game.tick();
        let arrived = game.players[0].world.get::<Position>(copy).unwrap().0;
        on_the_way.retain(|x| *x > arrived);
        assert!(on_the_way.len() <= 3, "{on_the_way:?} are late");
    }
    assert_arrived(&game, 0, id);
}

#[test]
fn a_blob_that_is_replaced_on_its_way_leaves_the_progress() {
    let mut game = Game::new(1);
    let (old, _) = show_map(&mut game, BYTES);
    game.ticks(4);
    assert!((1..BYTES).contains(&game.players[0].viewer.progress().done));
    game.world.despawn(old).unwrap();
    let (_, id) = show_map(&mut game, 1000);
    game.ticks(10);
    assert_arrived(&game, 0, id);
    let progress = game.players[0].viewer.progress();
    assert_eq!((progress.done, progress.total), (1000, 1000));
}

#[test]
fn a_blob_that_is_too_large_is_declined_and_the_connection_goes_on() {
    let mut game = Game::new(1);
    game.players[0].viewer.limits_mut().tick_bytes = BYTES - 1;
    let (_, id) = show_map(&mut game, BYTES);
    game.ticks(10);
    assert!(game.players[0].events.contains(&ViewerEvent::BlobTooLarge { id, bytes: BYTES }));
    assert_eq!((pieces_sent(&game, 0), bytes_left(&game)), (0, vec![0]));
    game.assert_converged(0);
}
