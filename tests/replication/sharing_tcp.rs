//! Sharing over real sockets. Each test listens on free loopback ports, and dials only its own.

use std::net::SocketAddr;

use harrow_ecs::replicate::{BlobId, Dialer, Viewer};

use crate::blobs::noise;
use crate::game::token;
use crate::room::Room;
use crate::types::*;

const BYTES: usize = 200_000;

/// All share, and are offered a blob. No time passes, so the host never steps in.
fn sharing(guests: usize) -> (Room, Vec<SocketAddr>, BlobId) {
    let mut room = Room::new();
    room.host.share_blobs(true);
    (1..guests).for_each(|at| room.dial(new_world(0), &token(at), room.listener.address()));
    let addresses = room.guests.iter_mut().map(|it| it.dialer.share_blobs(0).unwrap()).collect();
    (0..guests).for_each(|at| room.converge(at));
    let id = room.host.blobs_mut().insert(noise(BYTES));
    room.world.spawn(Map(id));
    (room, addresses, id)
}

#[test]
fn viewers_of_a_loopback_host_listen_on_loopback_and_fetch_from_each_other() {
    let (mut room, addresses, id) = sharing(3);
    assert!(addresses.iter().all(|address| address.ip().is_loopback()));
    room.until(|room| {
        for link in room.guests.iter_mut().flat_map(|guest| guest.viewer.links_mut()) {
            assert!(link.address().is_none_or(|it| addresses.contains(&it.parse().unwrap())));
        }
        room.guests.iter().all(|guest| guest.viewer.blobs().get(id).is_some())
            && room.host.viewers().all(|viewer| viewer.blob_bytes_left == 0)
    });
    assert!(room.guests.iter().all(|it| it.viewer.blobs().get(id) == room.host.blobs().get(id)));
    assert!(room.host.blob_bytes_sent() <= 2 * BYTES as u64, "{}", room.host.blob_bytes_sent());
    assert_eq!(room.errors, []);
}

#[test]
fn a_viewers_port_turns_away_whoever_lacks_the_secret_even_with_a_token_of_the_host() {
    let (mut room, addresses, id) = sharing(2);
    let awaits = |room: &mut Room, at: usize| {
        room.guests[at].viewer.links_mut().any(|link| link.address().is_none())
    };
    room.until(|room| awaits(room, 0) || awaits(room, 1));
    let answerer = usize::from(awaits(&mut room, 1));
    room.guests[1 - answerer].is_frozen = true;

    let mut world = new_world(0);
    let mut stranger = Viewer::<Ask>::new(&mut world, &token(1 - answerer));
    let mut dialer = Dialer::new(addresses[answerer]);
    room.until(|_| {
        dialer.exchange(&mut stranger);
        !stranger.update(&mut world, std::time::Duration::ZERO).is_empty()
    });
    assert_eq!(stranger.error(), Some(&harrow_ecs::replicate::NetError::WrongToken));

    room.guests[1 - answerer].is_frozen = false;
    room.until(|room| room.guests.iter().all(|guest| guest.viewer.blobs().get(id).is_some()));
}
