//! What someone between a viewer and its host can learn and do. Each test has a relay of its own on loopback.

use std::collections::HashSet;
use std::io::{Read, Write};
use std::time::Duration;

use harrow_ecs::replicate::{Host, HostEvent, NetError, ViewerEvent};

use crate::blobs::noise;
use crate::game::token;
use crate::relay::{Harm, Relay};
use crate::room::Room;
use crate::types::*;
use crate::wire::*;

/// Where the messages of a handshake end, from a viewer and from a host that has up to 16 invitations.
const UP: [usize; 2] = [47, 116];
const DOWN: [usize; 2] = [309, 362];
/// The head of a record, and its seal.
const RECORD: usize = 18 + 16;

/// Bob, the second guest, has joined through the relay.
fn tapped() -> (Room, Relay) {
    let (mut room, mut relay) = untried();
    converge(&mut room, &mut relay);
    (room, relay)
}

#[track_caller]
fn until(room: &mut Room, relay: &mut Relay, mut is_done: impl FnMut(&mut Room) -> bool) {
    room.until(|room| {
        relay.pump(room);
        is_done(room)
    });
}

#[track_caller]
fn converge(room: &mut Room, relay: &mut Relay) {
    until(room, relay, |room| room.has_converged(1));
}

fn say(room: &mut Room, text: &str) {
    let bob = &mut room.guests[1];
    bob.viewer.request(&bob.world, &Ask::Say(text.into())).unwrap();
}

fn hear(room: &mut Room, heard: &mut Vec<Ask>) {
    room.host.answer(&mut room.world, |_, _, ask| {
        heard.push(ask);
        Ok(())
    });
}

/// Bob is yet to dial the relay.
fn untried() -> (Room, Relay) {
    let (mut room, relay) = (Room::new(), Relay::new());
    room.dial(new_world(0), &token(1), relay.address());
    (room, relay)
}

/// Has Bob dial again, and plays the host: `reply` is given his greeting.
/// Returns what he sent before he closed the stream, and his error.
fn pose_as_host(
    room: &mut Room,
    relay: &mut Relay,
    mut reply: impl FnMut(&[u8]) -> Vec<u8>,
) -> (Vec<u8>, NetError) {
    let (mut stream, mut sent, mut has_replied) = (None, Vec::new(), false);
    room.guests[1].events.clear();
    room.guests[1].viewer.reconnect();
    room.until(|room| {
        stream = stream.take().or_else(|| relay.accept());
        let Some(stream) = &mut stream else { return false };
        let is_closed = stream.read_to_end(&mut sent).is_ok();
        if sent.len() >= UP[0] && !std::mem::replace(&mut has_replied, true) {
            stream.write_all(&reply(&sent)).unwrap();
        }
        is_closed && !room.guests[1].events.is_empty()
    });
    let bob = &room.guests[1];
    let ViewerEvent::Left(error) = bob.events[0].clone() else { panic!("{:?}", bob.events) };
    (sent, error)
}

#[test]
fn a_listener_sees_no_token_name_value_or_blob_and_nothing_twice() {
    let (mut room, mut relay) = tapped();
    let (blob, mut logs) = (noise(40_000), Vec::new());
    let id = room.host.blobs_mut().insert(blob.clone());
    room.world.spawn((note("the butler did it"), Map(id)));
    for _ in 0..2 {
        let mut heard = Vec::new();
        say(&mut room, "attack at dawn");
        until(&mut room, &mut relay, |room| {
            hear(room, &mut heard);
            !heard.is_empty() && room.guests[1].viewer.blobs().get(id).is_some()
        });
        // But for the headers of the handshake, the version, and the tag that the viewer picks from the list.
        let (up, down) = (&relay.up.log, &relay.down.log);
        let parts = [
            &up[HEADER + 10..UP[0]],
            &up[UP[0] + HEADER + 16..],
            &down[HEADER..DOWN[0]],
            &down[DOWN[0] + HEADER..],
        ];
        logs.extend(parts.map(<[u8]>::to_vec));
        room.guests[1].viewer.reconnect();
        converge(&mut room, &mut relay);
    }
    let mut seen = HashSet::new();
    assert!(logs.iter().flat_map(|log| log.windows(8)).all(|window| seen.insert(window)));
    assert!(seen.len() > blob.len());
    for secret in
        [token(1).as_bytes(), b"the butler", b"attack at", b"innkeeper", b"a component", &blob]
    {
        assert!(secret.windows(8).all(|window| !seen.contains(window)));
    }
}

#[test]
fn a_byte_that_is_flipped_dropped_or_replayed_ends_the_connection_and_the_viewer_comes_back() {
    let (mut room, mut relay) = tapped();
    room.host.limits_mut().timeout = Duration::MAX;
    let news = room.world.spawn(Position(0.0, 0.0));
    let mut cases = Vec::new();
    for (is_up, [first, second]) in [(true, UP), (false, DOWN)] {
        let handshake = [0, 1, 6, 12, 40, first - 1, first, first + 10, first + 30, second - 1];
        let records = [second, second + 17, second + 18, second + RECORD + 2, second + 900];
        cases.extend(handshake.into_iter().chain(records).map(|at| (is_up, Harm::Flip, at)));
        cases.extend([20, first + 20, second + 5, second + 900].map(|at| (is_up, Harm::Drop, at)));
        cases.extend([
            (is_up, Harm::Replay(first), first),
            (is_up, Harm::Replay(second - first), second),
        ]);
    }
    for case @ (is_up, harm, at) in cases {
        (if is_up { &mut relay.up } else { &mut relay.down }).harm = Some((harm, at));
        relay.cut();
        room.guests[1].events.clear();
        room.guests[1].viewer.reconnect();
        let mut step = 0.0;
        room.until(|room| {
            relay.pump(room);
            step += 1.0;
            room.world.set(news, Position(step, 0.0)).unwrap();
            // A side that waits for a byte that never comes is ended by the host's clock.
            let is_harmed = relay.up.harm.is_none() && relay.down.harm.is_none();
            room.tick(Duration::from_secs(is_harmed.into()));
            room.guests[1].viewer.error().is_some()
        });
        let bob = &room.guests[1];
        let error = bob.viewer.error().unwrap();
        assert!(relay.up.harm.is_none() && relay.down.harm.is_none(), "{case:?}: {error}");
        assert!(error.is_transient(), "{case:?}: {error}");
        let is_late = at >= if is_up { UP[1] } else { DOWN[1] };
        assert!(is_late || bob.events.len() == 1, "{case:?}: {:?}", bob.events);
        // So that its next pause is short.
        room.guests[1].viewer.reconnect();
        converge(&mut room, &mut relay);
    }
    assert_eq!(room.guests[0].events.len(), 1);
}

#[test]
fn a_request_that_is_replayed_is_heard_once_and_the_viewer_dials_again_by_itself() {
    let (mut room, mut relay) = tapped();
    let mut heard = Vec::new();
    let mut ask = |room: &mut Room, relay: &mut Relay| {
        let count = room.guests[1].events.len();
        say(room, "pay");
        until(room, relay, |room| {
            hear(room, &mut heard);
            room.guests[1].events.len() > count
        });
        relay.up.log.len()
    };
    let [start, end] = [(); 2].map(|()| ask(&mut room, &mut relay));
    relay.up.harm = Some((Harm::Replay(end - start), end));
    ask(&mut room, &mut relay);
    converge(&mut room, &mut relay);
    hear(&mut room, &mut heard);
    assert_eq!(heard.len(), 2);
    assert_eq!(room.errors, [NetError::Lost("its bytes were changed on the way".into())]);
}

#[test]
fn a_recording_of_a_viewer_gets_nobody_in() {
    let (mut room, relay) = tapped();
    let mut stream = room.raw_stream();
    stream.write_all(&relay.up.log).unwrap();
    let (bytes, error) = room.last_words(stream, Duration::ZERO);
    assert_eq!((kinds(&bytes), error), (vec![CHALLENGE, BYE], NetError::WrongToken));
    assert_eq!(room.host.viewers().count(), 2);
}

#[test]
fn a_false_host_gets_no_proof_and_none_of_its_words_to_a_player() {
    let recording = tapped().1.down.log;
    let (mut room, mut relay) = untried();
    let (sent, error) = pose_as_host(&mut room, &mut relay, |_| recording.clone());
    assert_eq!((&sent[UP[0]..], error), (&frame(UNLISTED, &[])[..], NetError::WrongToken));

    for code in 0..14 {
        let farewell = frame(BYE, &[&[code, 0, 0, 5][..], b"phish", &[0, 0]].concat());
        let (sent, error) = pose_as_host(&mut room, &mut relay, |_| farewell.clone());
        assert!(sent.len() == UP[0] && !error.to_string().contains("phish"), "{error}");
    }
    let (_, error) = pose_as_host(&mut room, &mut relay, |_| vec![CHALLENGE, 0, 0, 2, 0]);
    assert_eq!(error, NetError::Invitations { limit: 4096 });
}

#[test]
fn a_viewer_that_has_met_its_host_believes_only_the_ninth_unproven_refusal_in_a_row() {
    let (mut room, mut relay) = tapped();
    let wrong_token = frame(BYE, &[1, 0, 0, 0, 0, 0]);
    let refuse =
        |room: &mut Room, relay: &mut Relay| pose_as_host(room, relay, |_| wrong_token.clone()).1;
    assert!(refuse(&mut room, &mut relay).is_transient());
    converge(&mut room, &mut relay);
    for _ in 0..8 {
        let error = refuse(&mut room, &mut relay);
        assert!(error.is_transient() && error.to_string().contains("token"), "{error}");
    }
    assert_eq!(refuse(&mut room, &mut relay), NetError::WrongToken);
}

#[test]
fn debug_output_has_nothing_that_was_decrypted() {
    let (mut room, mut relay) = untried();
    let token = token(1);
    let numbers = format!("{:?}", token.as_bytes());
    until(&mut room, &mut relay, |room| {
        let text = format!("{:?}", (&room.listener, &room.host, &room.guests[1].dialer));
        assert!(!text.contains(&token) && !text.contains(numbers.trim_matches(['[', ']'])));
        room.has_converged(1)
    });
}

#[test]
fn a_host_that_has_only_guesses_gets_no_proof() {
    let (mut room, mut other) = (Room::new(), Room::new());
    other.host.revoke("bob");
    // More than a listener works out in one call.
    (0..40).for_each(|guess| other.host.invite("bob", &format!("guess {guess}")));
    let mut relay = Relay::new();
    room.dial(new_world(0), &token(1), relay.address());
    room.until(|_| {
        other.tick(Duration::ZERO);
        relay.pump(&other);
        !other.errors.is_empty()
    });
    assert_eq!(relay.up.log[UP[0]..], frame(UNLISTED, &[]));
    assert_eq!(room.guests[1].events, [ViewerEvent::Left(NetError::WrongToken)]);
}

#[test]
fn a_host_without_encryption_gets_no_token_and_both_sides_name_the_versions() {
    let (mut room, mut relay) = untried();
    let (mut world, mut events) = (new_world(0), Vec::new());
    let mut host: Host = Host::new(&mut world);
    let (sent, error) = pose_as_host(&mut room, &mut relay, |greeting| {
        let (connection, mut reply) = (host.connect(), Vec::new());
        host.receive(connection, greeting);
        events = host.update(&mut world, Duration::ZERO);
        host.send(connection, |bytes| reply.write(bytes).unwrap());
        reply
    });
    assert_eq!((sent.len(), &error), (UP[0], &NetError::Protocol { host: 3, viewer: 2 }));
    assert!(matches!(&events[..], [HostEvent::Left { error: own, .. }] if *own == error));
}

#[test]
fn both_sides_name_too_many_invitations() {
    let mut room = Room::new();
    room.host.limits_mut().invitations = 3;
    room.dial(new_world(0), &token(1), room.listener.address());
    room.until(|room| !room.guests[1].events.is_empty() && !room.errors.is_empty());
    assert_eq!(room.guests[1].events, [ViewerEvent::Left(NetError::Invitations { limit: 3 })]);
    assert_eq!(room.errors, [NetError::Invitations { limit: 3 }]);
}
