//! A host and its viewers, joined by pipes in memory, in simulated time.

use std::time::Duration;

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Connection, Host, HostEvent, NetError, Viewer, ViewerEvent};
use harrow_ecs::testing::check_invariants;

use crate::naive::{assert_same, part_for, picture};
use crate::types::{Ask, new_world};

pub const NAMES: [&str; 4] = ["ada", "bob", "cy", "dee"];
pub const SEED: u64 = 0x5eed_c0de_f00d_beef;
pub const FRAME: Duration = Duration::from_micros(16_667);

pub fn token(viewer: usize) -> String {
    format!("the token of {}", NAMES[viewer])
}

/// One direction of a stream.
pub struct Pipe {
    /// All that was ever written.
    pub log: Vec<u8>,
    read: usize,
    /// The most bytes that it holds, and that come out of it at a time.
    pub capacity: usize,
    pub rate: usize,
}

impl Pipe {
    fn new() -> Pipe {
        Pipe { log: Vec::new(), read: 0, capacity: usize::MAX, rate: usize::MAX }
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        let taken = bytes.len().min(self.capacity.saturating_sub(self.log.len() - self.read));
        self.log.extend_from_slice(&bytes[..taken]);
        taken
    }

    /// Gives `take` the next bytes, cut anywhere.
    fn drain(&mut self, rng: &mut Rng, mut take: impl FnMut(&[u8]) -> usize) {
        let end = self.log.len().min(self.read.saturating_add(self.rate));
        while self.read < end {
            let most = if rng.bool() { 7 } else { end - self.read };
            let cut = end.min(self.read + rng.usize(1..=most));
            assert_eq!(take(&self.log[self.read..cut]), cut - self.read);
            self.read = cut;
        }
    }
}

pub struct Player {
    pub world: World,
    pub viewer: Viewer<Ask>,
    pub connection: Connection,
    pub up: Pipe,
    pub down: Pipe,
    pub events: Vec<ViewerEvent>,
}

pub struct Game {
    pub world: World,
    pub host: Host<Ask>,
    pub players: Vec<Player>,
    pub events: Vec<HostEvent>,
    rng: Rng,
}

impl Game {
    /// Everyone is invited, and the first few have joined.
    pub fn new(players: usize) -> Game {
        let mut world = new_world(SEED);
        let mut host = Host::new(&mut world);
        NAMES.iter().enumerate().for_each(|(at, name)| host.invite(name, &token(at)));
        let rng = Rng::with_seed(1);
        let mut game = Game { world, host, players: Vec::new(), events: Vec::new(), rng };
        (0..players).for_each(|at| game.join(new_world(0), &token(at)));
        game.tick();
        game
    }

    pub fn join(&mut self, mut world: World, token: &str) {
        let (viewer, connection) = (Viewer::new(&mut world, token), self.host.connect());
        let (up, down) = (Pipe::new(), Pipe::new());
        self.players.push(Player { world, viewer, connection, up, down, events: Vec::new() });
    }

    /// Gives a player a new stream. What was in the old one is lost, and the host isn't told.
    pub fn reconnect(&mut self, at: usize) {
        let player = &mut self.players[at];
        player.viewer.reconnect();
        (player.connection, player.up, player.down) =
            (self.host.connect(), Pipe::new(), Pipe::new());
    }

    /// Carries what the viewers have to say.
    pub fn upload(&mut self) {
        for Player { viewer, connection, up, .. } in &mut self.players {
            viewer.send(|bytes| up.write(bytes));
            up.drain(&mut self.rng, |bytes| self.host.receive(*connection, bytes));
        }
    }

    pub fn tick(&mut self) {
        self.pass(FRAME);
    }

    pub fn ticks(&mut self, count: usize) {
        (0..count).for_each(|_| self.tick());
    }

    /// One tick of any length.
    pub fn pass(&mut self, elapsed: Duration) {
        self.upload();
        self.events.extend(self.host.update(&mut self.world, elapsed));
        for Player { world, viewer, connection, down, events, .. } in &mut self.players {
            self.host.send(*connection, |bytes| down.write(bytes));
            down.drain(&mut self.rng, |bytes| viewer.receive(bytes));
            events.extend(viewer.update(world, elapsed));
        }
    }

    /// Runs a tick, and returns what the host wrote to a player in it.
    pub fn bytes_of_tick(&mut self, at: usize) -> Vec<u8> {
        let start = self.players[at].down.log.len();
        self.tick();
        self.players[at].down.log[start..].to_vec()
    }

    /// A player's copy of one of the host's entities.
    pub fn copy(&self, at: usize, entity: Entity) -> Option<Entity> {
        let id = self.host.shown_id(&self.world, self.world.stable_id(entity)?);
        self.players[at].world.find_stable_id(id)
    }

    /// Why the host says that a connection ended.
    pub fn error_of(&self, ended: Connection) -> Option<&NetError> {
        self.events.iter().find_map(|event| match event {
            HostEvent::Left { connection, error, .. } if *connection == ended => Some(error),
            _ => None,
        })
    }

    #[track_caller]
    pub fn assert_converged(&self, at: usize) {
        assert_eq!(self.players[at].viewer.error(), None);
        check_invariants(&self.players[at].world);
        assert_same(&picture(&self.players[at].world), &part_for(&self.host, &self.world, at));
    }
}
