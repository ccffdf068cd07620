//! The host's side: who is linked with whom, and which pieces the host itself sends.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::pair::{Pair, Peers};
use super::scope::Scope;
use crate::replicate::peer::Peer;
use crate::replicate::pieces::{Pieces, scramble};
use crate::replicate::{BlobId, Blobs, Connection, Limits};

/// A blob of fewer pieces has come from the host before a link could be made.
const FEWEST_PIECES: usize = 5;

/// A viewer that can take part in this tick.
#[derive(Default)]
struct Sharer {
    /// Its pairs that haven't failed, and those of them that have something to pass.
    pairs: usize,
    busy_pairs: usize,
    /// The blobs that may cross one of those.
    shared: BTreeSet<BlobId>,
}

type Sharers = BTreeMap<Connection, Sharer>;

#[derive(Default)]
pub(in crate::replicate) struct Tracker {
    pub(super) is_on: bool,
    pub(super) bytes_sent: u64,
    /// By their viewers, the older first.
    pairs: BTreeMap<[Connection; 2], Pair>,
    links: u64,
}

impl Tracker {
    /// Ends a tick. `seen` has each viewer, with the blobs that it may have now.
    pub(in crate::replicate) fn update(
        &mut self,
        peers: &mut BTreeMap<Connection, Peer>,
        seen: &BTreeMap<Connection, &BTreeMap<BlobId, usize>>,
        blobs: &Blobs,
        limits: &Limits,
        (tick, elapsed): (u64, Duration),
    ) {
        // The view of a viewer that is behind may be out of date, so it gets no piece from anyone.
        let (mut ready, mut sharers) = (Vec::new(), Sharers::new());
        for (connection, peer) in peers.iter_mut().filter(|it| it.1.is_open) {
            if let Some(seen) = seen.get(connection).filter(|_| peer.is_ready(limits)) {
                peer.uploads.offer(seen, blobs, &mut peer.outbox);
                ready.push(*connection);
                if self.is_on && peer.member.address.is_some() {
                    sharers.insert(*connection, Sharer::default());
                }
            }
        }
        self.keep_pairs(peers, &mut sharers, elapsed);
        self.add_pairs(peers, &mut sharers, limits.links);

        let mut unsent = unsent(peers, &sharers);
        for connection in ready {
            let Peer { member, uploads, outbox, .. } =
                peers.get_mut(&connection).expect("it is ready");
            member.fallback.wait(elapsed, uploads);
            let has_mates = !member.fallback.is_on
                && sharers.get(&connection).is_some_and(|it| it.busy_pairs > 0);
            let is_shared = |id| sharers.get(&connection).is_some_and(|it| it.shared.contains(&id));
            let choose = |id: BlobId, lacks: &Pieces| {
                let unsent = unsent.get_mut(&(member.scope(), id)).filter(|_| is_shared(id));
                let Some(unsent) = unsent else { return lacks.iter().next() };
                let first = unsent.pop_first();
                // From anywhere, so that viewers get different pieces, and can swap them.
                let again = || lacks.iter_from(tick << 16 ^ connection.0).next();
                first.or_else(|| member.fallback.is_on.then(again)?)
            };
            self.bytes_sent += uploads.send(tick, has_mates, outbox, choose) as u64;
        }
    }

    fn keep_pairs(&mut self, peers: &mut Peers, sharers: &mut Sharers, elapsed: Duration) {
        self.pairs.retain(|ends, pair| {
            let is_there = |end| peers.get(end).is_some_and(|it| it.is_open);
            if !self.is_on || !ends.iter().all(is_there) || pair.is_stale() {
                pair.unlink(peers);
                return false;
            }
            let are_ready = ends.iter().all(|end| sharers.contains_key(end));
            let common = if are_ready { common(peers, *ends) } else { Vec::new() };
            pair.update(peers, &common, &mut self.links, elapsed);
            if !pair.has_failed() {
                count(sharers, *ends, &common);
            }
            true
        });
    }

    /// Gives each viewer that lacks a blob one more mate, until it has half of `most`. The other half is room
    /// for viewers who come later.
    fn add_pairs(&mut self, peers: &mut Peers, sharers: &mut Sharers, most: usize) {
        for one in Vec::from_iter(sharers.keys().copied()) {
            let (sharer, peer) = (&sharers[&one], &peers[&one]);
            if sharer.pairs >= most || sharer.busy_pairs >= most.div_ceil(2) {
                continue;
            }
            let ends = |other: Connection| [one.min(other), one.max(other)];
            let suits = |&(&other, mate): &(&Connection, &Sharer)| {
                (other != one && mate.pairs < most && !self.pairs.contains_key(&ends(other)))
                    && peers[&other].member.scope() == peer.member.scope()
                    && needs(peer).any(|id| peers[&other].uploads.takes(id))
            };
            let rank = |(other, mate): &(&Connection, &Sharer)| {
                (mate.pairs, scramble(one.0 << 32 ^ other.0))
            };
            let mates = needs(peer).next().map(|_| sharers.iter().filter(suits));
            if let Some((&other, _)) = mates.and_then(|mates| mates.min_by_key(rank)) {
                let (mut pair, common) = (Pair::new([one, other]), common(peers, [one, other]));
                pair.update(peers, &common, &mut self.links, Duration::ZERO);
                count(sharers, [one, other], &common);
                self.pairs.insert(ends(other), pair);
            }
        }
    }
}

/// The blobs that a viewer lacks, of those that are worth a link.
fn needs(peer: &Peer) -> impl Iterator<Item = BlobId> {
    peer.uploads.wanted().filter(|(_, lacks)| lacks.count() >= FEWEST_PIECES).map(|(id, _)| id)
}

/// The blobs that both may see and at least one lacks, in order.
fn common(peers: &Peers, ends: [Connection; 2]) -> Vec<BlobId> {
    let [one, other] = ends.map(|end| &peers[&end]);
    let first = needs(one).filter(|id| other.uploads.takes(*id));
    let second = needs(other).filter(|id| one.uploads.takes(*id));
    Vec::from_iter(BTreeSet::from_iter(first.chain(second)))
}

fn count(sharers: &mut Sharers, ends: [Connection; 2], common: &[BlobId]) {
    for end in &ends {
        if let Some(sharer) = sharers.get_mut(end) {
            sharer.pairs += 1;
            sharer.busy_pairs += usize::from(!common.is_empty());
            sharer.shared.extend(common);
        }
    }
}

/// For each blob that is shared in a scope, the pieces that every linked viewer there lacks.
fn unsent(peers: &Peers, sharers: &Sharers) -> BTreeMap<(Scope, BlobId), Pieces> {
    let mut all: BTreeMap<(Scope, BlobId), Pieces> = BTreeMap::new();
    for (connection, sharer) in sharers {
        let peer = &peers[connection];
        for id in &sharer.shared {
            let key = (peer.member.scope(), *id);
            let pieces = match (all.remove(&key), peer.uploads.lacks(*id)) {
                (Some(others), Some(lacks)) => others.and(lacks),
                (None, Some(lacks)) => lacks.clone(),
                (_, None) => Pieces::default(),
            };
            all.insert(key, pieces);
        }
    }
    all
}
