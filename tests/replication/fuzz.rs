//! Real streams with random damage, fed to both decoders.

use std::collections::HashSet;
use std::mem::discriminant;

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::replicate::Viewer;
use harrow_ecs::testing::check_invariants;

use crate::common::effort;
use crate::common::heap::growth_in;
use crate::edits::Dice;
use crate::game::{FRAME, Game, token};
use crate::mirror::Mirror;
use crate::naive::{assert_same, picture};
use crate::types::*;
use crate::wire::{HEADER, TICK, frame, frames};

/// Far more than any of these streams needs, and far less than a forged count would take.
const MOST_BYTES: usize = 4 << 20;

/// Names the round if it fails.
struct Round(u64);

impl Drop for Round {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the round was {}", self.0);
        }
    }
}

fn rounds() -> impl Iterator<Item = Round> {
    (0..effort(1000) as u64).map(Round)
}

struct Recording {
    frames: Vec<(u8, Vec<u8>)>,
    /// The stable ids in it.
    ids: Vec<[u8; 16]>,
}

impl Recording {
    /// Its frames, with one of them damaged, and the place of that.
    fn damaged(&self, rng: &mut Rng) -> (Vec<Vec<u8>>, usize) {
        let mut all = Vec::from_iter(self.frames.iter().map(|(kind, body)| frame(*kind, body)));
        let at = rng.usize(..all.len());
        let (kind, mut body) = self.frames[at].clone();
        (0..*rng.choice(&[1, 1, 1, 2, 5]).unwrap()).for_each(|_| self.mutate(&mut body, rng));
        all[at] = frame(kind, &body);
        match rng.u8(..20) {
            0 => all[at][rng.usize(..HEADER)] = rng.u8(..),
            1 => all[at][0] = rng.choice(&self.frames).unwrap().0,
            2 => all[at] = all[rng.usize(..all.len())].clone(),
            3 => all[at].clear(),
            _ => {}
        }
        (all, at)
    }

    fn mutate(&self, body: &mut Vec<u8>, rng: &mut Rng) {
        let at = rng.usize(..=body.len());
        let end = body.len().min(at + rng.usize(1..20));
        match rng.u8(..12) {
            0..2 if at < end => body[at] ^= 1 << rng.u8(..8),
            2..4 if at < end => body[at] = *rng.choice(&[0, 1, 2, 4, 8, 127, 128, 255]).unwrap(),
            4 => _ = body.drain(at..end),
            5 => body.truncate(at),
            6 => {
                let huge = [vec![0xff; rng.usize(2..10)], vec![rng.u8(1..16)]].concat();
                body.splice(at..body.len().min(at + 1), huge);
            }
            7 => {
                let other = &rng.choice(&self.frames).unwrap().1;
                let part = other[rng.usize(..=other.len())..].iter().take(rng.usize(..60));
                body.splice(at..end, part.copied());
            }
            // One real id for another passes the parser, and makes cycles and lists that disagree.
            _ => {
                let is_id = |at: &usize| self.ids.iter().any(|id| body[*at..].starts_with(id));
                if let Some(at) = (at..body.len()).chain(0..at).find(is_id) {
                    body[at..at + 16].copy_from_slice(rng.choice(&self.ids).unwrap());
                }
            }
        }
    }
}

fn ids(world: &World) -> impl Iterator<Item = [u8; 16]> {
    entities(world)
        .into_iter()
        .filter_map(|entity| Some(world.stable_id(entity)?.to_bits().to_le_bytes()))
}

fn record_host(seed: u64) -> Recording {
    let (mut game, mut dice, mut all) = (Game::new(1), Dice::new(seed), Vec::new());
    for _ in 0..8 {
        (0..25).for_each(|_| _ = dice.edit(&mut game.world));
        *game.host.blobs_mut() = dice.blobs.clone();
        let player = &mut game.players[0];
        player.viewer.request(&player.world, &Ask::Say("hello".into())).unwrap();
        game.host.answer(&mut game.world, |_, _, _| Err("no".into()));
        game.tick();
        all.extend(ids(&game.world));
    }
    game.host.revoke("ada");
    game.tick();
    all.sort();
    all.dedup();
    Recording { frames: frames(&game.players[0].down.log), ids: all }
}

#[test]
fn a_damaged_stream_leaves_a_viewer_sound_and_a_refused_tick_changes_nothing() {
    let recordings = Vec::from_iter((0..12).map(record_host));
    let (mut errors, mut accepted) = (HashSet::new(), 0);
    for round in rounds() {
        let mut rng = Rng::with_seed(round.0);
        let recording = rng.choice(&recordings).unwrap();
        let (damaged, first) = recording.damaged(&mut rng);
        let mut world = new_world(0);
        let (mirror, mut viewer) = (Mirror::of(&mut world), Viewer::<Ask>::new(&mut world, ""));
        // The last frame is a farewell, so each stream is read up to an error.
        for (at, bytes) in damaged.iter().enumerate() {
            let before = (at >= first && bytes.first() == Some(&TICK))
                .then(|| (picture(&world), viewer.tick()));
            let growth = growth_in(|| {
                viewer.receive(bytes);
                viewer.update(&mut world, FRAME);
            });
            assert!(growth < MOST_BYTES, "it took {growth} bytes");
            if let Some(error) = viewer.error() {
                errors.insert(discriminant(error));
                if let Some((before, _)) = before.filter(|(_, tick)| *tick == viewer.tick()) {
                    assert_same(&picture(&world), &before);
                }
                break;
            }
            accepted += usize::from(at == first && before.is_some());
        }
        check_invariants(&world);
        mirror.compare(&world);
    }
    assert!(
        errors.len() >= effort(3).min(3) && accepted > effort(20),
        "{errors:?}, and {accepted} damaged ticks passed"
    );
}

/// The same each time, so that recorded ids mean something.
fn small_game(players: usize) -> (Game, Entity) {
    let mut game = Game::new(players);
    let map = game.host.blobs_mut().insert(vec![7; 17_000]);
    let hero = game.world.spawn((Position(0.0, 0.0), Map(map)));
    game.tick();
    (game, hero)
}

fn record_viewer() -> Recording {
    let (mut game, hero) = small_game(2);
    let copy = game.copy(1, hero).unwrap();
    for ask in [Ask::Move(copy, 1.0), Ask::Say("hello".into()), Ask::Move(Entity::DANGLING, 2.0)] {
        let player = &mut game.players[1];
        player.viewer.request(&player.world, &ask).unwrap();
        game.tick();
    }
    assert!(crate::wire::contains(&game.players[1].up.log, token(1)));
    Recording { frames: frames(&game.players[1].up.log), ids: ids(&game.world).collect() }
}

#[test]
fn a_damaged_stream_costs_a_host_at_most_that_connection() {
    let (recording, mut errors, mut requests) = (record_viewer(), HashSet::new(), 0);
    for round in rounds() {
        let (mut game, hero) = small_game(1);
        let (damaged, _) = recording.damaged(&mut Rng::with_seed(round.0));
        let (connection, before) = (game.host.connect(), picture(&game.world));
        let growth = growth_in(|| {
            for bytes in &damaged {
                game.host.receive(connection, bytes);
                game.host.answer(&mut game.world, |world, _, ask| {
                    requests += 1;
                    assert!(!matches!(ask, Ask::Move(it, _) if it != hero && world.contains(it)));
                    Ok(())
                });
                game.tick();
                game.host.send(connection, <[u8]>::len);
            }
        });
        assert!(growth < MOST_BYTES, "it took {growth} bytes");
        errors.extend(game.error_of(connection).map(discriminant));
        check_invariants(&game.world);
        assert_same(&picture(&game.world), &before);
        game.assert_converged(0);
    }
    assert!(
        errors.len() >= effort(4).min(4) && requests > effort(500),
        "{errors:?}, and {requests} requests were read"
    );
}
