//! A host and its viewers over real sockets. It listens on a free loopback port.

use std::io::{ErrorKind, Read};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Dialer, Host, HostEvent, Listener, NetError, Viewer, ViewerEvent};

use crate::game::{NAMES, SEED, token};
use crate::naive::{part_for, picture};
use crate::types::*;

/// Only so that a broken test ends.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Guest {
    pub world: World,
    pub viewer: Viewer<Ask>,
    pub dialer: Dialer,
    pub events: Vec<ViewerEvent>,
    pub is_frozen: bool,
}

/// No time passes for the host or the viewers unless a test says so, so a slow machine ends nothing.
pub struct Room {
    pub world: World,
    pub host: Host<Ask>,
    pub guests: Vec<Guest>,
    pub listener: Listener,
    pub errors: Vec<NetError>,
}

impl Room {
    /// Ada has joined.
    pub fn new() -> Room {
        let mut world = new_world(SEED);
        world.spawn(note("innkeeper"));
        let (mut host, listener) = (Host::new(&mut world), Listener::local(0).unwrap());
        assert!(listener.address().ip().is_loopback());
        NAMES.iter().enumerate().for_each(|(at, name)| host.invite(name, &token(at)));
        let mut room = Room { world, host, guests: Vec::new(), listener, errors: Vec::new() };
        room.dial(new_world(0), &token(0), room.listener.address());
        room.converge(0);
        room
    }

    pub fn dial(&mut self, mut world: World, token: &str, address: SocketAddr) {
        let (viewer, dialer) = (Viewer::new(&mut world, token), Dialer::new(address));
        self.guests.push(Guest { world, viewer, dialer, events: Vec::new(), is_frozen: false });
    }

    pub fn tick(&mut self, elapsed: Duration) {
        self.listener.exchange(&mut self.host);
        for event in self.host.update(&mut self.world, elapsed) {
            if let HostEvent::Left { error, .. } = event {
                self.errors.push(error);
            }
        }
        self.listener.exchange(&mut self.host);
        for guest in self.guests.iter_mut().filter(|guest| !guest.is_frozen) {
            guest.dialer.exchange(&mut guest.viewer);
            guest.events.extend(guest.viewer.update(&mut guest.world, Duration::ZERO));
            guest.dialer.exchange(&mut guest.viewer);
        }
    }

    #[track_caller]
    pub fn until(&mut self, mut is_done: impl FnMut(&mut Room) -> bool) {
        let start = Instant::now();
        self.tick(Duration::ZERO);
        while !is_done(self) {
            assert!(
                start.elapsed() < PATIENCE,
                "it never happened; the host had {:?}",
                self.errors
            );
            std::thread::sleep(Duration::from_millis(1));
            self.tick(Duration::ZERO);
        }
    }

    pub fn has_converged(&mut self, at: usize) -> bool {
        entities(&self.world).into_iter().for_each(|it| _ = self.world.assign_stable_id(it));
        let guest = &self.guests[at];
        guest.viewer.name().is_some()
            && picture(&guest.world) == part_for(&self.host, &self.world, at)
    }

    #[track_caller]
    pub fn converge(&mut self, at: usize) {
        self.until(|room| room.has_converged(at));
    }

    pub fn raw_stream(&self) -> TcpStream {
        TcpStream::connect(self.listener.address()).unwrap()
    }

    /// Waits for the host to close a stream, and returns what it sent and its error. Ada goes on.
    #[track_caller]
    pub fn last_words(&mut self, mut stream: TcpStream, elapsed: Duration) -> (Vec<u8>, NetError) {
        let mut bytes = Vec::new();
        stream.set_nonblocking(true).unwrap();
        self.until(|room| {
            room.tick(elapsed);
            let outcome = stream.read_to_end(&mut bytes).map_err(|error| error.kind());
            assert!(matches!(outcome, Ok(_) | Err(ErrorKind::WouldBlock)), "{outcome:?}");
            outcome.is_ok()
        });
        self.world.spawn(note("latecomer"));
        self.converge(0);
        assert_eq!((self.errors.len(), self.guests[0].events.len()), (1, 1), "{:?}", self.errors);
        (bytes, self.errors.remove(0))
    }
}
