//! A host and viewers that share blobs, on a network with rates, delays and cuts, in simulated time.
//!
//! Each message queues in its sender's uplink, travels, and queues in its receiver's downlink. No
//! queue has a limit, as in a router with a huge buffer.

use std::collections::{BTreeMap, VecDeque};

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{BlobId, Connection, Host, Link, Viewer, ViewerEvent};

use crate::blobs::noise;
use crate::game::FRAME;
use crate::types::*;

pub const PIECE_BYTES: usize = 16 << 10;

// The kinds of messages that sharing adds, and the answer to an offer.
pub const WANT: u8 = 4;
pub const SHARE: u8 = 5;
pub const REPORT: u8 = 6;
pub const GOT: u8 = 7;
pub const LINK: u8 = 25;
pub const ALLOW: u8 = 26;
pub const UNLINK: u8 = 27;
pub const OPEN: u8 = 32;
pub const HAS: u8 = 33;
pub const ASK: u8 = 34;
pub const GIVE: u8 = 35;
pub const REFUSE: u8 = 36;

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    ToHost,
    FromHost,
    Link { secret: [u8; 32], from: usize },
}

/// One whole frame. `viewer` receives it, unless the host does.
pub struct Message {
    pub viewer: usize,
    pub route: Route,
    pub bytes: Vec<u8>,
}

impl Message {
    pub fn is_from(&self, viewer: usize) -> bool {
        match self.route {
            Route::ToHost => self.viewer == viewer,
            Route::FromHost => false,
            Route::Link { from, .. } => from == viewer,
        }
    }
}

pub struct Queue {
    /// In bytes for each tick.
    pub rate: usize,
    messages: VecDeque<Message>,
    /// Of the first.
    passed: usize,
}

impl Queue {
    fn new() -> Queue {
        Queue { rate: usize::MAX, messages: VecDeque::new(), passed: 0 }
    }

    fn tick(&mut self) -> Vec<Message> {
        self.passed = self.passed.saturating_add(self.rate);
        let mut through = Vec::new();
        while let Some(message) = self.messages.pop_front_if(|it| it.bytes.len() <= self.passed) {
            self.passed -= message.bytes.len();
            through.push(message);
        }
        self.passed *= usize::from(!self.messages.is_empty());
        through
    }
}

pub struct Node {
    pub world: World,
    pub viewer: Viewer<Ask>,
    pub connection: Connection,
    pub events: Vec<ViewerEvent>,
    pub up: Queue,
    pub down: Queue,
    /// The ticks that a message travels for between it and the host. Between two viewers, both count.
    pub delay: usize,
    pub takes_calls: bool,
    /// The pieces that it has sent to other viewers, and that they have sent to it.
    pub given: usize,
    pub taken: usize,
}

pub struct Network {
    pub world: World,
    pub host: Host<Ask>,
    pub up: Queue,
    pub nodes: Vec<Node>,
    /// It sees each message as that is sent, and may change it or empty it.
    pub tamper: Box<dyn FnMut(&mut Message)>,
    pub now: usize,
    /// The most ticks that any viewer has been behind.
    pub lag: usize,
    clock: Entity,
    travelling: Vec<(usize, Message)>,
}

pub fn name(viewer: usize) -> String {
    format!("viewer{viewer}")
}

impl Network {
    /// All have joined, and all share.
    pub fn new(viewers: usize) -> Network {
        let mut world = new_world(0);
        let (clock, mut host) = (world.spawn(Position(0.0, 0.0)), Host::new(&mut world));
        host.share_blobs(true);
        let mut network = Network {
            world,
            host,
            up: Queue::new(),
            nodes: Vec::new(),
            tamper: Box::new(|_| {}),
            now: 0,
            lag: 0,
            clock,
            travelling: Vec::new(),
        };
        (0..viewers).for_each(|_| network.join());
        network.ticks(3);
        network
    }

    pub fn join(&mut self) {
        let (name, mut world) = (name(self.nodes.len()), new_world(0));
        let mut viewer = Viewer::new(&mut world, &name);
        viewer.share_blobs(Some(&name));
        self.host.invite(&name, &name);
        self.nodes.push(Node {
            world,
            viewer,
            connection: self.host.connect(),
            events: Vec::new(),
            up: Queue::new(),
            down: Queue::new(),
            delay: 0,
            takes_calls: true,
            given: 0,
            taken: 0,
        });
    }

    /// Holds every uplink, the host's too, to `rate` bytes in a tick.
    pub fn hold_uplinks(&mut self, rate: usize) {
        self.up.rate = rate;
        self.nodes.iter_mut().for_each(|node| node.up.rate = rate);
    }

    pub fn show(&mut self, bytes: usize) -> (Entity, BlobId) {
        let id = self.host.blobs_mut().insert(noise(bytes));
        (self.world.spawn(Map(id)), id)
    }

    pub fn links(&mut self, viewer: usize) -> Vec<&mut Link> {
        self.nodes[viewer].viewer.links_mut().collect()
    }

    pub fn ticks(&mut self, count: usize) {
        (0..count).for_each(|_| self.tick());
    }

    /// Returns the ticks that it took.
    #[track_caller]
    pub fn until(&mut self, mut is_done: impl FnMut(&mut Network) -> bool) -> usize {
        let start = self.now;
        while !is_done(self) {
            assert!(self.now < start + 5000, "it never happened");
            self.tick();
        }
        self.now - start
    }

    /// Returns the ticks until these viewers had the blob. Each has the right bytes, and was told once.
    #[track_caller]
    pub fn deliver(&mut self, id: BlobId, viewers: impl Iterator<Item = usize> + Clone) -> usize {
        let has = |node: &Node| node.viewer.blobs().get(id).is_some();
        let ticks = self.until(|network| viewers.clone().all(|at| has(&network.nodes[at])));
        for Node { viewer, events, .. } in viewers.map(|at| &self.nodes[at]) {
            assert!(viewer.blobs().get(id) == self.host.blobs().get(id));
            assert_eq!(events.iter().filter(|it| **it == ViewerEvent::Blob(id)).count(), 1);
            assert_eq!(viewer.error(), None);
        }
        ticks
    }

    pub fn tick(&mut self) {
        self.now += 1;
        self.world.set(self.clock, Position(self.now as f32, 0.0)).unwrap();
        self.host.update(&mut self.world, FRAME);
        self.send();
        let mut sent = self.up.tick();
        sent.extend(self.nodes.iter_mut().flat_map(|node| node.up.tick()));
        for message in sent {
            let first = match message.route {
                Route::Link { from, .. } => self.nodes[from].delay,
                _ => 0,
            };
            self.travelling.push((self.now + first + self.nodes[message.viewer].delay, message));
        }
        for (_, message) in self.travelling.extract_if(.., |it| it.0 <= self.now) {
            let node = &mut self.nodes[message.viewer];
            match message.route {
                Route::ToHost => _ = self.host.receive(node.connection, &message.bytes),
                _ => node.down.messages.push_back(message),
            }
        }
        for Node { world, viewer, events, down, .. } in &mut self.nodes {
            for Message { route, bytes, .. } in down.tick() {
                if let Route::Link { secret, .. } = route {
                    let link = viewer.links_mut().find(|link| link.secret() == secret);
                    link.into_iter().for_each(|link| _ = link.receive(&bytes));
                } else {
                    viewer.receive(&bytes);
                }
            }
            events.extend(viewer.update(world, FRAME));
            if let Ok(clock) = world.query_ref::<&Position>().single() {
                self.lag = self.lag.max(self.now - clock.0 as usize);
            }
        }
    }

    /// Puts what everyone has to say in the uplinks.
    fn send(&mut self) {
        let mut ends: BTreeMap<[u8; 32], Vec<usize>> = BTreeMap::new();
        for (at, node) in self.nodes.iter_mut().enumerate() {
            node.viewer.links_mut().for_each(|it| ends.entry(it.secret()).or_default().push(at));
        }
        let closed = (0..self.nodes.len()).filter(|at| !self.nodes[*at].takes_calls);
        let (closed, mut all) = (Vec::from_iter(closed.map(name)), Vec::new());
        let mut post = |viewer: usize, route: Route, bytes: &[u8]| {
            all.push(Message { viewer, route, bytes: bytes.to_vec() });
            bytes.len()
        };
        for (from, Node { viewer, connection, .. }) in self.nodes.iter_mut().enumerate() {
            self.host.send(*connection, |bytes| post(from, Route::FromHost, bytes));
            viewer.send(|bytes| post(from, Route::ToHost, bytes));
            for link in viewer.links_mut() {
                let secret = link.secret();
                if closed.iter().any(|name| link.address() == Some(name)) {
                    link.disconnect();
                } else if let Some(&to) = ends[&secret].iter().find(|end| **end != from) {
                    link.send(|bytes| post(to, Route::Link { secret, from }, bytes));
                }
            }
        }
        for mut message in all {
            (self.tamper)(&mut message);
            let queue = match message.route {
                Route::FromHost => &mut self.up,
                Route::ToHost => &mut self.nodes[message.viewer].up,
                Route::Link { from, .. } => {
                    let is_piece = usize::from(message.bytes.first() == Some(&GIVE));
                    self.nodes[from].given += is_piece;
                    self.nodes[message.viewer].taken += is_piece;
                    &mut self.nodes[from].up
                }
            };
            queue.messages.push_back(message);
        }
    }
}
