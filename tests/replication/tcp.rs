//! The main cases over real sockets. Each test listens on a free loopback port, and dials only its own.

use std::io::Write;
use std::net::Shutdown;
use std::time::{Duration, Instant};

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{NetError, Viewer, ViewerEvent};
use harrow_ecs::save::Type;

use crate::blobs::noise;
use crate::edits::Dice;
use crate::game::{NAMES, token};
use crate::relay::Relay;
use crate::room::Room;
use crate::types::*;
use crate::wire::*;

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
    let mut relay = Relay::new();
    room.dial(new_world(0), &token(1), relay.address());
    let id = room.host.blobs_mut().insert(noise(1_000_000));
    let map = room.world.spawn(Map(id));
    room.until(|room| {
        relay.pump(room);
        room.guests[1].viewer.progress().done > 0
    });
    let copy = room.guests[1].world.find_stable_id(room.world.stable_id(map).unwrap()).unwrap();

    relay.cut();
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
fn a_viewer_with_other_types_is_told_so_and_does_not_dial_again() {
    let (mut room, mut other) = (Room::new(), World::new());
    other.set_schema(&schema().with(Type::<Note>::component("note"))).unwrap();
    room.dial(other, &token(2), room.listener.address());
    room.until(|room| room.guests[1].viewer.error().is_some());
    // Longer than the first pause of a dialer.
    let start = Instant::now();
    room.until(|_| start.elapsed() > Duration::from_millis(250));
    let guest = &room.guests[1];
    let error = guest.viewer.error().unwrap();
    assert!(matches!(error, NetError::Types { name, .. } if name == "note"));
    assert_eq!((room.errors.len(), guest.events.len(), guest.world.len()), (1, 1, 0));
}

#[test]
fn both_sides_name_a_wrong_or_revoked_token_and_the_dialer_waits_to_be_told_to_go_on() {
    let mut room = Room::new();
    room.host.revoke(NAMES[2]);
    for (at, token) in [(1, "a guess".to_owned()), (2, token(2))] {
        room.errors.clear();
        room.dial(new_world(0), &token, room.listener.address());
        room.until(|room| !room.guests[at].events.is_empty() && !room.errors.is_empty());
        assert_eq!(room.guests[at].events[0], ViewerEvent::Left(NetError::WrongToken));
        assert_eq!((&room.errors[0], room.guests[at].world.len()), (&NetError::WrongToken, 0));
        room.host.invite(NAMES[at], &token);
        // Longer than the first pause of a dialer.
        let start = Instant::now();
        room.until(|_| start.elapsed() > Duration::from_millis(250));
        assert_eq!(room.guests[at].viewer.error(), Some(&NetError::WrongToken));
        room.guests[at].viewer.reconnect();
        room.converge(at);
    }
}

#[test]
fn a_full_host_says_so_but_lets_a_token_take_over_its_old_connection() {
    let mut room = Room::new();
    room.host.limits_mut().connections = 1;
    room.guests[0].is_frozen = true;
    room.dial(new_world(0), &token(0), room.listener.address());
    room.until(|room| !room.guests[1].events.is_empty());
    assert_eq!(room.guests[1].viewer.name(), Some("ada"));
    assert!(matches!(room.errors[..], [NetError::Dismissed(_)]), "{:?}", room.errors);

    room.dial(new_world(0), &token(1), room.listener.address());
    room.until(|room| !room.guests[2].events.is_empty());
    assert_eq!(room.guests[2].events, [ViewerEvent::Left(NetError::Full)]);
    assert_eq!(room.errors[1], NetError::Full);
}

#[test]
fn a_flood_of_streams_that_never_speak_cannot_keep_a_slow_player_out() {
    let (mut room, mut relay) = (Room::new(), Relay::new());
    room.host.limits_mut().connections = 2;
    room.dial(new_world(0), &token(1), relay.address());
    room.until(|room| {
        relay.pump(room);
        !relay.up.log.is_empty()
    });
    let mut strangers = Vec::new();
    for _ in 0..5 {
        strangers.extend([(); 40].map(|()| room.raw_stream()));
        room.tick(Duration::ZERO);
    }
    room.until(|room| {
        relay.pump(room);
        !room.guests[1].events.is_empty() && room.errors.len() > 60
    });
    assert_eq!(room.guests[1].viewer.name(), Some("bob"));
    assert!(room.errors.iter().all(|error| *error == NetError::Full), "{:?}", room.errors);
}

#[test]
fn newer_greetings_do_not_keep_a_proof_waiting() {
    let (mut room, mut relay) = (Room::new(), Relay::new());
    room.dial(new_world(0), &token(1), relay.address());
    let mut greeting = Vec::new();
    room.until(|room| {
        relay.pump(room);
        if relay.down.log.is_empty() {
            greeting.clone_from(&relay.up.log);
        }
        relay.up.log.len() > greeting.len()
    });
    // The proof is on its way. In each call, more greetings come than the listener answers.
    let (challenge, mut strangers) = (relay.down.log.len(), Vec::new());
    while relay.down.log.len() == challenge {
        assert!(strangers.len() < 120, "the proof was never looked at");
        for _ in 0..10 {
            strangers.push(room.raw_stream());
            strangers.last().unwrap().write_all(&greeting).unwrap();
        }
        room.listener.exchange(&mut room.host);
        relay.pump(&room);
    }
    room.until(|room| {
        relay.pump(room);
        room.has_converged(1)
    });
    assert_eq!(room.errors, []);
}

#[test]
fn a_viewer_without_encryption_or_of_a_newer_version_gets_only_a_farewell() {
    let mut room = Room::new();
    for version in [1, 9] {
        let (mut greeting, mut stream) = (hello(&token(1)), room.raw_stream());
        greeting[HEADER + b"harrow".len()] = version;
        stream.write_all(&greeting).unwrap();
        let (bytes, error) = room.last_words(stream, Duration::ZERO);
        assert_eq!(error, NetError::Protocol { host: 2, viewer: version.into() });
        assert_eq!(kinds(&bytes), [BYE]);

        let mut world = new_world(0);
        let mut viewer = Viewer::<Ask>::new(&mut world, "");
        viewer.receive(&bytes);
        assert_eq!(viewer.update(&mut world, Duration::ZERO), [ViewerEvent::Left(error)]);
    }
}

#[test]
fn a_malformed_or_oversized_greeting_closes_that_stream_alone() {
    let mut room = Room::new();
    let greeting = |point: &[u8]| frame(HELLO, &[b"harrow\x02\0\0\0", point].concat());
    for (bytes, expected) in [
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), "is the other side a Harrow program?"),
        (vec![HELLO, 255, 255, 255, 255], "larger than the limit"),
        (frame(REQUEST, &[]), "changed on the way"),
        (greeting(&[1; 31]), "malformed"),
        (greeting(&[0; 32]), "changed on the way"),
        (greeting(&[255; 32]), "changed on the way"),
    ] {
        let mut stream = room.raw_stream();
        stream.write_all(&bytes).unwrap();
        let (bytes, error) = room.last_words(stream, Duration::ZERO);
        assert!(error.to_string().contains(expected), "{error}");
        assert_eq!(kinds(&bytes), [BYE]);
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
