//! The host's record of two viewers that it links.
//!
//! The answerer hears of a link first, and the caller only once the answerer is ready. If either loses the
//! link, they try again the other way round, since only one of them may be within reach.

use std::collections::BTreeMap;
use std::time::Duration;

use super::member::Report;
use crate::replicate::frame::{ALLOW, Frame, LINK, MOST_ALLOWED, UNLINK};
use crate::replicate::peer::Peer;
use crate::replicate::{BlobId, Connection};
use crate::save::wire::Put;

const TRIES: u8 = 4;
/// How long a pair that has nothing to pass is kept, for the next blob.
const LINGER: Duration = Duration::from_secs(5);

pub(super) type Peers = BTreeMap<Connection, Peer>;

enum Stage {
    Unlinked,
    Offered { link: u64, secret: [u8; 32] },
    Linked { link: u64, allowed: Vec<BlobId> },
}

pub(super) struct Pair {
    /// The caller and the answerer.
    ends: [Connection; 2],
    stage: Stage,
    failures: u8,
    idle: Duration,
}

impl Pair {
    pub(super) fn new(ends: [Connection; 2]) -> Pair {
        Pair { ends, stage: Stage::Unlinked, failures: 0, idle: Duration::ZERO }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failures >= TRIES
    }

    pub(super) fn is_stale(&self) -> bool {
        self.idle > LINGER
    }

    /// `common` are the blobs that both may see and one lacks. `links` counts the host's links.
    pub(super) fn update(
        &mut self,
        peers: &mut Peers,
        common: &[BlobId],
        links: &mut u64,
        elapsed: Duration,
    ) {
        self.idle =
            if common.is_empty() { self.idle.saturating_add(elapsed) } else { Duration::ZERO };
        let reports = self.ends.map(|end| peers[&end].member.links.get(&self.link()?).copied());
        // Or a viewer could start and stop sharing to have its mates dial without end.
        let has_stopped = self.link().is_some()
            && self.ends.iter().any(|end| peers[end].member.address.is_none());
        if has_stopped || reports.contains(&Some(Report::Lost)) {
            self.unlink(peers);
            self.ends.reverse();
            self.failures += 1;
        }
        let [caller, answerer] = self.ends;
        match self.stage {
            _ if common.is_empty() || self.has_failed() => {}
            Stage::Unlinked => {
                let mut secret = [0; 32];
                getrandom::fill(&mut secret).expect("the system gives random bytes");
                *links += 1;
                introduce(peers, answerer, *links, secret, None);
                self.stage = Stage::Offered { link: *links, secret };
            }
            Stage::Offered { link, secret } if reports[1] == Some(Report::Ready) => {
                let address = peers[&answerer].member.address.clone();
                introduce(peers, caller, link, secret, address);
                self.stage = Stage::Linked { link, allowed: Vec::new() };
            }
            _ => {}
        }
        self.allow(peers, &common[..common.len().min(MOST_ALLOWED)]);
    }

    fn allow(&mut self, peers: &mut Peers, blobs: &[BlobId]) {
        if let Stage::Linked { link, allowed } = &mut self.stage
            && allowed != blobs
        {
            *allowed = blobs.to_vec();
            let frame = Frame::new(ALLOW, |out| {
                out.number(*link);
                out.extend(blobs.iter().flat_map(|id| id.0));
            });
            for end in &self.ends {
                peers.get_mut(end).expect("a pair is of peers").outbox.push(frame.clone());
            }
        }
    }

    fn link(&self) -> Option<u64> {
        match self.stage {
            Stage::Unlinked => None,
            Stage::Offered { link, .. } | Stage::Linked { link, .. } => Some(link),
        }
    }

    /// Tells those that know of the link, and are still there, to drop it.
    pub(super) fn unlink(&mut self, peers: &mut Peers) {
        let Some(link) = self.link() else { return };
        for end in &self.ends {
            if let Some(peer) = peers.get_mut(end)
                && peer.member.links.remove(&link).is_some()
            {
                peer.outbox.push(Frame::new(UNLINK, |out| out.number(link)));
            }
        }
        self.stage = Stage::Unlinked;
    }
}

fn introduce(peers: &mut Peers, to: Connection, link: u64, secret: [u8; 32], dial: Option<String>) {
    let peer = peers.get_mut(&to).expect("a pair is of peers");
    peer.member.links.insert(link, Report::Nothing);
    peer.outbox.push(Frame::new(LINK, |out| {
        out.number(link);
        out.extend(secret);
        dial.inspect(|address| out.counted(address.as_bytes()));
    }));
}
