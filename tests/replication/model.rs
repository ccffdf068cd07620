//! Random histories of edits, hides, interests, budgets, stalls and drops.

use std::collections::{BTreeMap, BTreeSet};

use harrow_ecs::replicate::{BlobId, Blobs, Interest};
use harrow_ecs::testing::check_invariants;

use crate::edits::{Dice, MARK, MARKER_BYTES};
use crate::game::{Game, NAMES, SEED, token};
use crate::mirror::Mirror;
use crate::naive::{Focus, Picture, REACH, assert_same, part_near, picture};
use crate::types::{Map, Position, entities, new_world};

const TICKS: usize = 200;

/// What is known of one viewer.
#[derive(Default)]
struct Record {
    mirror: Mirror,
    /// Its part of the world after each tick.
    parts: BTreeMap<u64, Picture>,
    /// All that has ever been in its part.
    ids: BTreeSet<u128>,
    words: BTreeSet<String>,
    /// How much of its stream has been searched.
    scanned: usize,
    /// The ticks for which its pipes have been clear.
    calm: usize,
    focus: Focus,
    budget: Option<usize>,
    /// The ticks in which it had one.
    rationed: BTreeSet<u64>,
}

struct History {
    seed: u64,
    dice: Dice,
    game: Game,
    records: Vec<Record>,
    ids: BTreeSet<u128>,
    blobs: BTreeSet<BlobId>,
    done: BTreeSet<&'static str>,
}

fn markers(bytes: &[u8]) -> impl Iterator<Item = String> {
    let is_one = |text: &&[u8]| text.starts_with(MARK.as_bytes()) && text.ends_with(b";");
    bytes.windows(MARKER_BYTES).filter(is_one).map(|text| String::from_utf8_lossy(text).into())
}

impl History {
    fn new(seed: u64) -> History {
        let mut game = Game::new(0);
        if seed % 2 == 1 {
            game.host.limits_mut().backlog_bytes = 300;
        }
        let records = Vec::from(NAMES.map(|_| Record::default()));
        let (ids, blobs, done) = Default::default();
        History { seed, dice: Dice::new(seed), game, records, ids, blobs, done }
    }

    /// A new player takes a seat, which may have been another's.
    fn seat(&mut self, at: usize) {
        let mut world = new_world(0);
        self.records[at].mirror = Mirror::of(&mut world);
        self.game.join(world, &token(at));
        if at + 1 < self.game.players.len() {
            self.game.players.swap_remove(at);
        }
        (self.records[at].scanned, self.records[at].calm) = (0, 0);
    }

    fn disturb(&mut self, at: usize) {
        let (rng, player) = (&mut self.dice.rng, &mut self.game.players[at]);
        match rng.u8(..100) {
            0..2 => (player.down.rate, player.down.capacity) = (rng.usize(..300), rng.usize(..900)),
            2 => player.down.capacity = 0,
            3 => player.up.rate = rng.usize(..3),
            4 => {
                self.seat(at);
                self.done.insert("start over");
            }
            5..7 => {
                if rng.bool() {
                    self.game.host.disconnect(player.connection, "cut");
                }
                self.game.reconnect(at);
                (self.records[at].scanned, self.records[at].calm) = (0, 0);
                self.done.insert("reconnect");
            }
            7..22 => [player.up.rate, player.down.rate, player.down.capacity] = [usize::MAX; 3],
            22..30 if self.seed % 4 > 1 => {
                let focus = (rng.u8(..4) > 0).then(|| [(); 2].map(|()| rng.u8(..4).into()));
                self.game.host.set_interest(
                    NAMES[at],
                    focus.map(|it| Interest::at::<Position>(it, REACH).margin(0.0)),
                );
                self.records[at].focus = focus;
                self.done.insert("interest");
            }
            30..34 if self.seed.is_multiple_of(3) && self.seed > 0 => {
                self.records[at].budget = rng.bool().then(|| rng.usize(1..400));
                self.game.host.set_budget(NAMES[at], self.records[at].budget);
                self.done.insert("budget");
            }
            _ => {}
        }
    }

    fn step(&mut self) {
        for _ in 0..self.dice.rng.usize(..10) {
            self.done.extend(self.dice.edit(&mut self.game.world));
        }
        *self.game.host.blobs_mut() = Blobs::clone(&self.dice.blobs);
        let seated = self.game.players.len();
        (0..seated).for_each(|at| self.disturb(at));
        if seated < NAMES.len() && self.dice.rng.u8(..8) == 0 {
            self.seat(seated);
        }
        self.game.tick();

        // Hidden entities get ids too, so that there is something to leak.
        let world = &mut self.game.world;
        for entity in entities(world) {
            let id = world.assign_stable_id(entity).unwrap();
            self.ids.extend([id, self.game.host.shown_id(world, id)].map(|id| id.to_bits()));
            self.blobs.extend(world.get::<Map>(entity).map(|map| map.0));
        }
        for (at, (player, record)) in self.game.players.iter().zip(&mut self.records).enumerate() {
            let part = part_near(&self.game.host, world, at, record.focus);
            for ((id, name, _), text) in &part {
                record.ids.insert(*id);
                record.words.extend(markers(text.as_bytes()));
                record.words.extend((*name == "map").then(|| text.clone()));
            }
            record.parts.insert(self.game.host.tick(), part);
            let is_clear =
                [player.up.rate, player.down.rate, player.down.capacity] == [usize::MAX; 3];
            record.calm = if is_clear && record.budget.is_none() { record.calm + 1 } else { 0 };
            record.rationed.extend(record.budget.map(|_| self.game.host.tick()));
        }
    }

    /// Returns how many viewers had caught up.
    fn compare(&self) -> usize {
        for (player, record) in self.game.players.iter().zip(&self.records) {
            assert_eq!(player.viewer.error(), None);
            check_invariants(&player.world);
            record.mirror.compare(&player.world);
            // One that lags has a whole earlier tick.
            let tick = if record.calm > 1 { self.game.host.tick() } else { player.viewer.tick() };
            if record.rationed.contains(&tick) {
                continue;
            }
            assert_same(
                &picture(&player.world),
                record.parts.get(&tick).unwrap_or(&Picture::new()),
            );
        }
        self.records.iter().filter(|record| record.calm > 1).count()
    }

    /// Once the world rests and the pipes are clear, every viewer gets all of its part, whatever its budget.
    fn converge(&mut self) {
        for player in &mut self.game.players {
            [player.up.rate, player.down.rate, player.down.capacity] = [usize::MAX; 3];
        }
        for (at, record) in self.records.iter().enumerate().take(self.game.players.len()) {
            self.game.host.set_budget(NAMES[at], record.budget.map(|bytes| bytes.max(60)));
            let part = record.parts.values().last().unwrap();
            let end = self.game.host.tick() + 2000;
            while picture(&self.game.players[at].world) != *part && self.game.host.tick() < end {
                self.game.ticks(10);
            }
            assert_same(&picture(&self.game.players[at].world), part);
        }
    }

    /// The sorts of secret in the bytes that have been written since the last call.
    fn leaks(&mut self) -> BTreeSet<&'static str> {
        let mut leaks = BTreeSet::new();
        for (player, record) in self.game.players.iter().zip(&mut self.records) {
            let bytes = &player.down.log[record.scanned.saturating_sub(16)..];
            record.scanned = player.down.log.len();
            let mut ids = bytes.windows(16).map(|id| u128::from_le_bytes(id.try_into().unwrap()));
            let mut blobs =
                self.blobs.iter().filter(|id| player.viewer.blobs().progress(**id).is_some());
            let found = [
                ("id", ids.any(|id| self.ids.contains(&id) && !record.ids.contains(&id))),
                ("marker", markers(bytes).any(|marker| !record.words.contains(&marker))),
                ("blob", blobs.any(|id| !record.words.contains(&id.to_string()))),
                ("seed", crate::wire::contains(bytes, SEED.to_le_bytes())),
            ];
            leaks.extend(found.into_iter().filter(|(_, is_found)| *is_found).map(|(what, _)| what));
        }
        leaks
    }
}

impl Drop for History {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the seed was {}, and the tick {}", self.seed, self.game.host.tick());
        }
    }
}

#[test]
fn after_each_tick_every_viewer_has_its_part_of_the_world_and_was_sent_nothing_else() {
    let seeds = crate::common::effort(8) as u64;
    let (mut done, mut caught_up) = (BTreeSet::new(), 0);
    // The first seed has all of interests, budgets and a small backlog.
    for seed in 3..3 + seeds {
        let mut history = History::new(seed);
        for _ in 0..TICKS {
            history.step();
            caught_up += history.compare();
            assert_eq!(history.leaks(), BTreeSet::new());
        }
        history.converge();
        assert_eq!(history.leaks(), BTreeSet::new());
        done.append(&mut history.done);
    }
    assert!(
        seeds < 8 || done.len() == 30,
        "the histories should make each sort of step, not just {done:?}"
    );
    assert!(caught_up > TICKS * seeds as usize, "only {caught_up} had caught up");
}

#[test]
fn the_search_finds_each_sort_of_secret_when_nothing_is_hidden() {
    let (mut history, mut leaks) = (History::new(0), BTreeSet::new());
    history.dice.forgets_to_hide = true;
    history.game.host.share_seed(true);
    for _ in 0..TICKS {
        history.step();
        leaks.append(&mut history.leaks());
    }
    assert_eq!(Vec::from_iter(leaks), ["blob", "id", "marker", "seed"]);
}
