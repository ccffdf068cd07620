//! A host and one viewer in memory, for tests that have types of their own.

use std::io::Write;
use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Connection, Host, Viewer};
use harrow_ecs::save::Schema;

pub struct Pair<R = ()> {
    pub truth: World,
    pub copy: World,
    pub host: Host<R>,
    pub viewer: Viewer<R>,
    connection: Connection,
    /// All that the host has sent.
    pub log: Vec<u8>,
}

pub fn world(schema: &Schema, seed: u64) -> World {
    let mut world = World::with_config(Config::new().seed(seed)).unwrap();
    world.set_schema(schema).unwrap();
    world
}

impl<R> Pair<R> {
    /// The viewer joins in the first tick.
    pub fn new(schema: &Schema, seed: u64) -> Self {
        let (mut truth, mut copy) = (world(schema, seed), world(schema, 0));
        let (mut host, viewer) = (Host::new(&mut truth), Viewer::new(&mut copy, "secret"));
        host.invite("ada", "secret");
        Pair { connection: host.connect(), truth, copy, host, viewer, log: Vec::new() }
    }

    pub fn upload(&mut self) {
        self.viewer.send(|bytes| self.host.receive(self.connection, bytes));
    }

    /// All of a tick but the viewer's update.
    pub fn send(&mut self) {
        self.upload();
        self.host.update(&mut self.truth, Duration::ZERO);
        let start = self.log.len();
        self.host.send(self.connection, |bytes| self.log.write(bytes).unwrap());
        self.viewer.receive(&self.log[start..]);
    }

    pub fn tick(&mut self) {
        self.send();
        self.viewer.update(&mut self.copy, Duration::ZERO);
    }
}
