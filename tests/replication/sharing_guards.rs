//! What a viewer can't get from its mates, or do to them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Audience, BlobId, NetError};

use crate::blobs::noise;
use crate::common::heap::growth_in;
use crate::common::{effort, panic_of};
use crate::network::*;
use crate::wire::{ACK, HEADER, frame};

/// The least that is shared.
const BYTES: usize = 4 * PIECE_BYTES + 1;

fn raw(id: BlobId) -> Vec<u8> {
    let text = id.to_string();
    (0..64).step_by(2).map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap()).collect()
}

fn about(kind: u8, id: BlobId, rest: &[u8]) -> Vec<u8> {
    frame(kind, &[&raw(id), rest].concat())
}

/// Viewer 0 has a blob and a link to viewer 1, which the host takes to lack the blob for ever.
fn linked() -> (Network, Entity, BlobId) {
    let mut network = Network::new(2);
    network.nodes[0].viewer.blobs_mut().insert(noise(4 * BYTES));
    let (map, id) = network.show(4 * BYTES);
    network.tamper = Box::new(|message| {
        let is_piece = message.bytes[0] == crate::wire::PIECE;
        if is_piece || (message.is_from(1) && message.bytes[0] == ASK) {
            message.bytes.clear();
        }
    });
    network.ticks(10);
    (network, map, id)
}

/// The kinds with which viewer 0 answers bytes from its mate, unless it has no link or drops it.
fn answers(network: &mut Network, bytes: &[u8]) -> Option<Vec<u8>> {
    network.links(0).first_mut()?.receive(bytes);
    let Node { viewer, world, .. } = &mut network.nodes[0];
    viewer.update(world, crate::game::FRAME);
    let mut kinds = Vec::new();
    viewer.links_mut().next()?.send(|bytes| {
        kinds.push(bytes[0]);
        bytes.len()
    });
    Some(kinds)
}

#[test]
fn a_mate_gets_a_piece_only_while_the_host_lets_it_see_the_blob() {
    let (mut network, map, id) = linked();
    let own = network.nodes[0].viewer.blobs_mut().insert(noise(BYTES));
    let (secret, hidden) = network.show(BYTES + 1);
    network.world.hide(secret, Audience::of([name(1)])).unwrap();
    network.nodes[0].viewer.blobs_mut().insert(noise(BYTES + 1));
    network.ticks(3);
    let asks = [id, hidden, own].map(|id| about(ASK, id, &[0])).concat();
    assert_eq!(answers(&mut network, &asks), Some(vec![GIVE, REFUSE, REFUSE]));
    assert_eq!(answers(&mut network, &about(OPEN, hidden, &[1])), Some(vec![]));
    assert_eq!(answers(&mut network, &about(ASK, id, &[127])), Some(vec![REFUSE]));

    network.world.hide(map, Audience::of([name(1)])).unwrap();
    network.tick();
    assert_eq!(answers(&mut network, &asks), Some(vec![REFUSE; 3]));
    network.world.reveal(map, Audience::all()).unwrap();
    network.ticks(8);
    assert_eq!(answers(&mut network, &asks), Some(vec![GIVE, REFUSE, REFUSE]));
    network.host.revoke(&name(1));
    network.tick();
    assert!(network.links(0).is_empty());
}

#[test]
fn a_viewer_that_falls_behind_on_purpose_does_not_keep_its_old_view() {
    let (mut network, _, id) = linked();
    network.host.limits_mut().backlog_bytes = 100;
    network.tamper = Box::new(|message| {
        if message.is_from(1) && message.bytes[0] == ACK {
            message.bytes.clear();
        }
    });
    assert_eq!(answers(&mut network, &about(ASK, id, &[0])), Some(vec![GIVE]));
    network.ticks(12);
    assert_eq!(answers(&mut network, &about(ASK, id, &[0])), Some(vec![REFUSE]));
}

#[test]
fn a_viewer_that_no_longer_hears_the_host_serves_nobody() {
    let (mut network, _, id) = linked();
    let mut ask = || answers(&mut network, &about(ASK, id, &[127])).unwrap().len();
    let served = Vec::from_iter((0..130).map(|_| ask()));
    assert_eq!((&served[..110], &served[120..]), (&[1; 110][..], &[0; 10][..]));
}

#[test]
fn a_mate_that_breaks_a_limit_loses_its_link_and_nothing_else() {
    let cases: [fn(BlobId) -> Vec<u8>; 6] = [
        |id| about(ASK, id, &[127]).repeat(65),
        |id| about(HAS, id, &[127]),
        |id| about(GIVE, id, &[0]),
        |id| about(HAS, id, &[0; PIECE_BYTES + 64]),
        |id| about(HAS, id, &[0; PIECE_BYTES]).repeat(130),
        |id| about(crate::wire::PIECE, id, &[0]),
    ];
    let (mut network, _, id) = linked();
    assert_eq!(answers(&mut network, &about(ASK, id, &[127]).repeat(64)), Some(vec![REFUSE; 64]));
    for (number, case) in cases.into_iter().enumerate() {
        // The host gives up on a pair after four links.
        if number == 3 {
            network = linked().0;
        }
        assert_eq!(network.links(0).len(), 1);
        assert_eq!(answers(&mut network, &case(id)), None, "case {number}");
        network.ticks(8);
        assert_eq!(network.host.viewers().count(), 2);
    }
}

#[test]
fn a_mate_that_never_reads_is_sent_only_so_much_and_then_dropped() {
    let (mut network, _, id) = linked();
    let growth = growth_in(|| {
        for _ in 0..20 {
            let Node { viewer, world, .. } = &mut network.nodes[0];
            let asks = about(ASK, id, &[0]).repeat(32);
            viewer.links_mut().for_each(|link| _ = link.receive(&asks));
            viewer.update(world, crate::game::FRAME);
        }
    });
    assert!(network.links(0).is_empty() && growth < 2 << 20, "it took {growth} bytes");
}

#[test]
fn a_link_that_stays_silent_is_tried_four_times() {
    let (mut network, links) = (linked().0, Rc::new(RefCell::new(0)));
    let counted = Rc::clone(&links);
    network.tamper = Box::new(move |message| {
        *counted.borrow_mut() += usize::from(message.bytes[0] == LINK && message.viewer == 0);
        if matches!(message.route, Route::Link { .. }) || message.bytes[0] == crate::wire::PIECE {
            message.bytes.clear();
        }
    });
    network.nodes[0].viewer.limits_mut().join_timeout = 8 * crate::game::FRAME;
    network.nodes[1].viewer.limits_mut().timeout = 8 * crate::game::FRAME;
    network.ticks(80);
    assert_eq!((*links.borrow(), network.links(0).len()), (3, 0));
}

#[test]
fn an_address_that_is_too_long_is_refused_on_both_sides() {
    let mut network = Network::new(1);
    let viewer = &mut network.nodes[0].viewer;
    viewer.share_blobs(Some(&"a".repeat(1024)));
    assert!(panic_of(|| viewer.share_blobs(Some(&"a".repeat(1025)))).contains("1024 bytes"));
    network.ticks(3);
    assert_eq!(network.nodes[0].viewer.error(), None);
    let body = [&[0x81, 0x08][..], &[b'a'; 1025]].concat();
    network.host.receive(network.nodes[0].connection, &frame(SHARE, &body));
    network.tick();
    let error = network.nodes[0].viewer.error();
    assert!(matches!(error, Some(NetError::Malformed(what)) if what.contains("1024 bytes")));
}

const KINDS: [u8; 11] = [SHARE, REPORT, GOT, LINK, ALLOW, UNLINK, OPEN, HAS, ASK, GIVE, REFUSE];

fn damaged(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let (mut kind, mut body) = (bytes[0], bytes[HEADER..].to_vec());
    // Half of the time after the blob's id, where the numbers are.
    let at =
        body.len().min(if rng.bool() { rng.usize(32..35) } else { rng.usize(..body.len() + 1) });
    match rng.u8(..7) {
        0 | 1 if at < body.len() => body[at] ^= 1 << rng.u8(..8),
        2 => body.truncate(at),
        3 => _ = body.splice(at..at, [vec![0xff; rng.usize(..10)], vec![rng.u8(..16)]].concat()),
        4 => kind = *rng.choice(&KINDS).unwrap(),
        5 => return bytes.repeat(rng.usize(..3)),
        _ => body.push(rng.u8(..)),
    }
    frame(kind, &body)
}

#[test]
fn damaged_messages_of_one_viewer_cost_the_others_only_time() {
    let (hit, rounds) = (Rc::new(RefCell::new(BTreeSet::new())), effort(132));
    for round in 0..rounds {
        let (mut network, mut rng) = (Network::new(2), Rng::with_seed(round as u64));
        let ((_, id), hit) = (network.show(BYTES), Rc::clone(&hit));
        // Each round is about one kind, so that the later ones are reached.
        let target = KINDS[round % KINDS.len()];
        network.tamper = Box::new(move |message| {
            let is_its =
                message.is_from(0) || (message.viewer, message.route) == (0, Route::FromHost);
            if is_its && (message.bytes[0], target) == (GIVE, REFUSE) {
                message.bytes = frame(REFUSE, &message.bytes[HEADER..HEADER + 33]);
            }
            if is_its && message.bytes[0] == target {
                hit.borrow_mut().insert(target);
                message.bytes = damaged(&message.bytes, &mut rng);
            }
        });
        network.nodes[0].viewer.share_blobs(Some("elsewhere"));
        let growth = growth_in(|| {
            network.deliver(id, 1..2);
            network.host.share_blobs(false);
            network.ticks(2);
        });
        assert!(growth < 4 << 20, "round {round} took {growth} bytes");
        let own = network.nodes[0].viewer.blobs().get(id);
        assert!(own.is_none() || own == network.host.blobs().get(id), "round {round}");
    }
    assert_eq!(hit.borrow().len(), KINDS.len().min(rounds), "{hit:?}");
}
