//! Viewers that pass blobs to each other: how fast, at what cost, and whatever goes wrong.

use harrow_ecs::replicate::BlobId;

use crate::blobs::noise;
use crate::common::effort;
use crate::network::*;
use crate::wire::{HEADER, frame};

const PIECES: usize = 20;
const BYTES: usize = PIECES * PIECE_BYTES - 123;

fn copies(network: &Network, bytes: usize) -> f64 {
    network.host.blob_bytes_sent() as f64 / bytes as f64
}

fn bytes_left(network: &Network) -> Vec<usize> {
    network.host.viewers().map(|viewer| viewer.blob_bytes_left).collect()
}

/// Every uplink carries a piece in a tick.
fn table(viewers: usize) -> (Network, BlobId) {
    let mut network = Network::new(viewers);
    network.hold_uplinks(PIECE_BYTES + 200);
    let (_, id) = network.show(BYTES);
    (network, id)
}

#[test]
fn ten_viewers_on_equal_uplinks_have_a_blob_in_3_times_one_copy_and_the_host_sends_under_2() {
    let (bytes, rate) = (effort(4_000_000).max(1_000_000), 1_000_000 / 60);
    let mut network = Network::new(10);
    network.hold_uplinks(rate);
    network.nodes.iter_mut().enumerate().for_each(|(at, node)| node.delay = at % 2);
    let (_, id) = network.show(bytes);
    let times = network.deliver(id, 0..10) as f64 / (bytes / rate) as f64;
    let copies = copies(&network, bytes);
    println!("{copies:.2} copies, {times:.2} times one copy, {} ticks of lag", network.lag);
    assert!(copies <= 2.0 && times <= 3.0);
}

/// The most ticks that a viewer is behind while a blob arrives, without sharing and with it.
fn lags(slow_down: fn(&mut Network)) -> [usize; 2] {
    [false, true].map(|shares| {
        let mut network = Network::new(3);
        network.host.share_blobs(shares);
        slow_down(&mut network);
        let (_, id) = network.show(BYTES);
        network.deliver(id, 0..3);
        assert_eq!(copies(&network, BYTES) < 2.0, shares);
        network.lag
    })
}

#[test]
fn ticks_are_as_prompt_over_slow_uplinks_as_without_sharing() {
    let [alone, shared] = lags(|network| network.hold_uplinks(PIECE_BYTES / 2));
    assert!(shared <= alone, "{shared} against {alone}");
}

#[test]
fn ticks_arrive_within_3_over_downlinks_of_2_mb_a_second() {
    let all = lags(|it| it.nodes.iter_mut().for_each(|node| node.down.rate = 2_000_000 / 60));
    assert!(all.iter().all(|lag| *lag <= 3), "{all:?}");
}

#[test]
fn progress_is_true_on_both_sides() {
    let (mut network, id) = table(3);
    let mut before = [0; 3];
    network.ticks(3);
    network.until(|network| {
        for (at, left) in bytes_left(network).into_iter().enumerate() {
            let progress = network.nodes[at].viewer.progress();
            assert_eq!(network.nodes[at].viewer.blobs().progress(id), Some(progress));
            // The host hears a little later.
            assert!((0..=8 * PIECE_BYTES).contains(&(progress.done + left - BYTES)));
            assert!(std::mem::replace(&mut before[at], progress.done) <= progress.done);
        }
        bytes_left(network) == [0; 3]
    });
    assert_eq!(before, [BYTES; 3]);
    assert!(network.nodes.iter().all(|node| node.taken > PIECES / 3));
}

#[test]
fn a_late_viewer_gets_a_blob_from_those_that_have_it_and_idle_links_are_closed() {
    let mut network = Network::new(2);
    network.nodes.iter_mut().for_each(|node| _ = node.viewer.blobs_mut().insert(noise(BYTES)));
    let (_, id) = network.show(BYTES);
    network.ticks(5);
    network.join();
    network.deliver(id, 2..3);
    assert!(copies(&network, BYTES) < 0.1 && network.nodes[..2].iter().all(|it| it.given > 0));
    assert_eq!(network.links(2).len(), 2);
    network.until(|network| (0..3).all(|at| network.links(at).is_empty()));
}

#[test]
fn more_blobs_than_may_cross_a_link_at_once_are_all_shared() {
    let (mut network, bytes) = (Network::new(2), 4 * PIECE_BYTES + 1);
    network.up.rate = 4 * PIECE_BYTES;
    let ids = Vec::from_iter((0..18).map(|more| network.show(bytes + more).1));
    ids.into_iter().for_each(|id| _ = network.deliver(id, 0..2));
    assert!(copies(&network, 18 * bytes) < 1.3, "{}", copies(&network, 18 * bytes));
}

#[test]
fn nothing_is_shared_unless_both_the_host_and_the_viewer_turn_it_on() {
    for host_shares in [false, true] {
        let (mut network, id) = table(3);
        network.host.share_blobs(host_shares);
        network.nodes[0].viewer.share_blobs(None);
        network.tamper = Box::new(move |message| {
            assert!(message.bytes[0] != LINK || (host_shares && message.viewer != 0));
        });
        network.deliver(id, 0..3);
        let shared = Vec::from_iter(network.nodes.iter().map(|node| node.taken > 0));
        assert_eq!(shared, [false, host_shares, host_shares]);
    }
}

#[test]
fn with_no_link_that_works_a_blob_takes_little_longer_than_without_sharing() {
    let [alone, refused, silent] = [0, 1, 2].map(|case| {
        let (mut network, id) = table(2);
        network.host.share_blobs(case > 0);
        network.nodes.iter_mut().for_each(|node| node.takes_calls = case != 1);
        network.tamper = Box::new(|message| {
            if matches!(message.route, Route::Link { .. }) {
                message.bytes.clear();
            }
        });
        network.deliver(id, 0..2)
    });
    assert!(refused.max(silent) <= alone + 15, "{refused} and {silent} against {alone}");
}

#[test]
fn a_viewer_that_takes_no_calls_dials_the_others() {
    let (mut network, id) = table(3);
    network.nodes[1].takes_calls = false;
    network.deliver(id, 0..3);
    assert_eq!(network.links(1).iter().filter(|link| link.address().is_some()).count(), 2);
    assert!(network.nodes[1].given > 0 && copies(&network, BYTES) < 2.0);
}

#[test]
fn a_viewer_that_lies_or_stalls_costs_the_others_only_time() {
    let tricks: [fn(&mut Vec<u8>); 5] = [
        // It spoils each piece, keeps it back, or refuses it.
        |bytes| *bytes.last_mut().unwrap() ^= u8::from(bytes[0] == GIVE),
        |bytes| bytes.truncate(if bytes[0] == GIVE { 0 } else { usize::MAX }),
        |bytes| {
            if bytes[0] == GIVE {
                *bytes = frame(REFUSE, &bytes[HEADER..HEADER + 33]);
            }
        },
        // It tells the host that it has the blob, or never that it is ready for a link.
        |bytes| *bytes.last_mut().unwrap() *= u8::from(bytes[0] != WANT),
        |bytes| bytes.truncate(if bytes[0] == REPORT { 0 } else { usize::MAX }),
    ];
    for (number, trick) in tricks.into_iter().enumerate() {
        let (mut network, id) = table(3);
        network.tamper = Box::new(move |message| {
            if message.is_from(0) {
                trick(&mut message.bytes);
            }
        });
        let ticks = network.deliver(id, 1..3);
        assert!(ticks <= 5 * PIECES, "trick {number} took {ticks} ticks");
    }
}

#[test]
fn a_blob_arrives_though_links_are_cut_and_viewers_leave_or_stop_sharing() {
    let (mut network, id) = table(4);
    network.until(|network| network.nodes[3].taken > 2);
    network.links(3).into_iter().for_each(|link| link.disconnect());
    network.host.disconnect(network.nodes[0].connection, "gone");
    network.nodes[1].viewer.share_blobs(None);
    network.ticks(2);
    let (given, taken) = (network.nodes[1].given, network.nodes[3].taken);
    network.deliver(id, 1..4);
    assert!(network.nodes[1].given == given && network.nodes[3].taken > taken);
    assert_eq!([0, 1, 2, 3].map(|at| network.links(at).len()), [0, 0, 1, 1]);
}

#[test]
fn a_viewer_keeps_to_its_upload_rate_and_the_host_makes_up_for_it() {
    for pieces_a_second in [0, 6, 30] {
        let mut network = Network::new(2);
        network.up.rate = PIECE_BYTES;
        network.nodes[0].viewer.limits_mut().upload_rate = pieces_a_second * PIECE_BYTES;
        network.nodes[0].viewer.blobs_mut().insert(noise(BYTES));
        let (_, id) = network.show(BYTES);
        let ticks = network.deliver(id, 1..2);
        let (given, most) = (network.nodes[0].given, (pieces_a_second * ticks).div_ceil(60));
        assert!((most / 2..=most).contains(&given), "{given} of {most} pieces");
        assert!(ticks <= 3 * PIECES, "{ticks} ticks at {pieces_a_second}");
    }
}

#[test]
fn no_viewer_has_more_links_than_its_own_limit_or_the_hosts() {
    let (mut network, id) = table(6);
    network.host.limits_mut().links = 3;
    network.nodes[0].viewer.limits_mut().links = 1;
    let mut most = [0; 6];
    network.until(|network| {
        most = std::array::from_fn(|at| most[at].max(network.links(at).len()));
        bytes_left(network) == [0; 6] && network.host.blob_bytes_sent() > 0
    });
    network.deliver(id, 0..6);
    assert!(most[0] == 1 && most[1..].iter().all(|links| (1..=3).contains(links)), "{most:?}");
}
