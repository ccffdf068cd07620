//! The main cases over real sockets. Each test listens on a free loopback port, and dials only its own.

use std::io::{ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Dialer, Host, HostEvent, Listener, NetError, Viewer, ViewerEvent};
use harrow_ecs::save::Type;

use crate::blobs::noise;
use crate::edits::Dice;
use crate::game::{NAMES, SEED, token};
use crate::guards::bad_bytes;
use crate::naive::{part_for, picture};
use crate::types::*;
use crate::wire::*;

/// Only so that a broken test ends.
const PATIENCE: Duration = Duration::from_secs(60);

struct Guest {
    world: World,
    viewer: Viewer<Ask>,
    dialer: Dialer,
    events: Vec<ViewerEvent>,
    is_frozen: bool,
}

/// No time passes for the host or the viewers unless a test says so, so a slow machine ends nothing.
struct Room {
    world: World,
    host: Host<Ask>,
    guests: Vec<Guest>,
    listener: Listener,
    errors: Vec<NetError>,
}

impl Room {
    /// Ada has joined.
    fn new() -> Room {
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

    fn dial(&mut self, mut world: World, token: &str, address: SocketAddr) {
        let (viewer, dialer) = (Viewer::new(&mut world, token), Dialer::new(address));
        self.guests.push(Guest { world, viewer, dialer, events: Vec::new(), is_frozen: false });
    }

    fn tick(&mut self, elapsed: Duration) {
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
    fn until(&mut self, mut is_done: impl FnMut(&mut Room) -> bool) {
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

    fn has_converged(&mut self, at: usize) -> bool {
        entities(&self.world).into_iter().for_each(|it| _ = self.world.assign_stable_id(it));
        let guest = &self.guests[at];
        guest.viewer.name().is_some() && picture(&guest.world) == part_for(&self.world, at)
    }

    #[track_caller]
    fn converge(&mut self, at: usize) {
        self.until(|room| room.has_converged(at));
    }

    fn raw_stream(&self) -> TcpStream {
        TcpStream::connect(self.listener.address()).unwrap()
    }

    /// Waits for the host to close a stream, and returns what it sent and its error. Ada goes on.
    #[track_caller]
    fn last_words(&mut self, mut stream: TcpStream, elapsed: Duration) -> (Vec<u8>, NetError) {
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

/// Stands between a viewer and the host, so that a test can cut the line.
struct Relay {
    socket: TcpListener,
    /// Each end, with the bytes that wait for it.
    ends: Option<[(TcpStream, Vec<u8>); 2]>,
}

impl Relay {
    fn pump(&mut self, room: &Room) {
        if let Ok((near, _)) = self.socket.accept() {
            self.ends = Some([near, room.raw_stream()].map(|stream| {
                stream.set_nonblocking(true).unwrap();
                stream.set_nodelay(true).unwrap();
                (stream, Vec::new())
            }));
        }
        let Some(ends) = &mut self.ends else { return };
        for _ in 0..2 {
            let [(from, _), (to, waiting)] = &mut *ends;
            _ = from.read_to_end(waiting);
            waiting.drain(..to.write(waiting).unwrap_or(0));
            ends.reverse();
        }
    }
}

#[test]
fn viewers_follow_random_edits_and_hides() {
    let (mut room, mut dice) = (Room::new(), Dice::new(5));
    (1..NAMES.len()).for_each(|at| room.dial(new_world(0), &token(at), room.listener.address()));
    for _ in 0..30 {
        (0..20).for_each(|_| _ = dice.edit(&mut room.world));
        (0..NAMES.len()).for_each(|at| room.converge(at));
    }
    assert_eq!(room.errors, []);
}

#[test]
fn a_request_is_answered_and_its_result_is_there() {
    let mut room = Room::new();
    let guest = &mut room.guests[0];
    let copy = entities(&guest.world)[0];
    let request = guest.viewer.request(&guest.world, &Ask::Move(copy, 4.0)).unwrap();
    room.until(|room| {
        room.host.answer(&mut room.world, |world, _, ask| {
            let Ask::Move(it, x) = ask else { panic!("{ask:?} was never asked") };
            world.insert(it, Position(x, 0.0)).map_err(|error| error.to_string())
        });
        room.guests[0].events.contains(&ViewerEvent::Answered { request, outcome: Ok(()) })
    });
    assert_eq!(*room.guests[0].world.get::<Position>(copy).unwrap(), Position(4.0, 0.0));
}

#[test]
fn a_dropped_viewer_reconnects_by_itself_converges_and_finishes_its_blob() {
    let mut room = Room::new();
    let mut relay =
        Relay { socket: TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap(), ends: None };
    relay.socket.set_nonblocking(true).unwrap();
    room.dial(new_world(0), &token(1), relay.socket.local_addr().unwrap());
    let id = room.host.blobs_mut().insert(noise(1_000_000));
    let map = room.world.spawn(Map(id));
    room.until(|room| {
        relay.pump(room);
        room.guests[1].viewer.progress().done > 0
    });
    let copy = room.guests[1].world.find_stable_id(room.world.stable_id(map).unwrap()).unwrap();

    relay.ends = None;
    room.until(|room| room.guests[1].viewer.error().is_some());
    assert_eq!(room.guests[1].viewer.blobs().get(id), None);
    room.world.insert(map, note("changed meanwhile")).unwrap();
    room.until(|room| {
        relay.pump(room);
        room.has_converged(1) && room.guests[1].viewer.blobs().get(id).is_some()
    });
    assert!(room.guests[1].viewer.blobs().get(id) == room.host.blobs().get(id));
    assert_eq!(room.guests[1].world.get::<Note>(copy), Ok(&note("changed meanwhile")));
    assert!(matches!(room.errors[..], [NetError::Lost(_)]), "{:?}", room.errors);
}

#[test]
fn a_viewer_with_a_wrong_token_or_other_types_is_told_so_and_does_not_dial_again() {
    let (mut room, mut other) = (Room::new(), World::new());
    other.set_schema(&schema().with(Type::<Note>::component("note"))).unwrap();
    room.dial(new_world(0), "a guess", room.listener.address());
    room.dial(other, &token(2), room.listener.address());
    room.until(|room| room.guests[1..].iter().all(|guest| guest.viewer.error().is_some()));
    // Longer than the first pause of a dialer.
    let start = Instant::now();
    room.until(|_| start.elapsed() > Duration::from_millis(250));
    assert_eq!(room.guests[1].events, [ViewerEvent::Left(NetError::WrongToken)]);
    let error = room.guests[2].viewer.error();
    assert!(matches!(error, Some(NetError::Types { name, .. }) if name == "note"));
    assert_eq!(
        (room.errors.len(), room.guests[1].world.len(), room.guests[2].world.len()),
        (2, 0, 0)
    );
}

#[test]
fn a_wrong_token_or_protocol_gets_only_a_farewell() {
    let (mut room, mut newer) = (Room::new(), hello(&token(1)));
    newer[HEADER + b"harrow".len()] = 9;
    let protocol = NetError::Protocol { host: 1, viewer: 9 };
    for (greeting, expected) in [(hello("a guess"), NetError::WrongToken), (newer, protocol)] {
        let mut stream = room.raw_stream();
        stream.write_all(&greeting).unwrap();
        let (bytes, error) = room.last_words(stream, Duration::ZERO);
        assert_eq!((kinds(&bytes), error), (vec![BYE], expected));
        assert!(!bytes.iter().any(u8::is_ascii_alphabetic));
    }
}

#[test]
fn a_malformed_or_oversized_frame_or_a_flood_closes_that_stream_alone() {
    let mut room = Room::new();
    for (bytes, expected) in bad_bytes() {
        let mut stream = room.raw_stream();
        stream.write_all(&hello(&token(1))).unwrap();
        room.until(|room| room.host.viewers().count() == 2);
        stream.write_all(&bytes).unwrap();
        let (bytes, error) = room.last_words(stream, Duration::ZERO);
        assert!(error.to_string().contains(expected), "{error}");
        assert_eq!(kinds(&bytes).last(), Some(&BYE));
    }
}

#[test]
fn a_stream_that_is_truncated_or_silent_is_closed_alone() {
    let mut room = Room::new();
    let mut stream = room.raw_stream();
    stream.write_all(&hello(&token(1))[..20]).unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    let (_, error) = room.last_words(stream, Duration::ZERO);
    assert!(error.to_string().contains("in the middle of a message"), "{error}");

    // Ada's clock stands still, so she sends no heartbeat.
    room.host.limits_mut().timeout = Duration::MAX;
    let (bytes, error) = room.last_words(room.raw_stream(), Duration::from_secs(1));
    assert_eq!((kinds(&bytes), error), (vec![BYE], NetError::Silent(Duration::from_secs(5))));
}

#[test]
fn a_viewer_that_stops_reading_stalls_nobody_and_converges_later() {
    let (mut room, mut rng) = (Room::new(), fastrand::Rng::with_seed(0));
    room.dial(new_world(0), &token(1), room.listener.address());
    room.converge(1);
    room.guests[1].is_frozen = true;
    // More than the buffers of a socket hold.
    room.world.spawn(Sheet(vec!["a".repeat(12_000_000)]));
    let hero = room.world.spawn(Position(0.0, 0.0));
    for _ in 0..20 {
        let place = Position(rng.f32(), 0.0);
        room.world.set(hero, place).unwrap();
        room.until(|room| {
            room.guests[0].world.query_ref::<&Position>().iter().any(|at| *at == place)
        });
    }
    room.guests[1].is_frozen = false;
    room.until(|room| room.guests[1].world.len() == 3);
    room.converge(1);
    assert_eq!(room.errors, []);
}
