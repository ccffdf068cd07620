//! The host's side.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::replicate::peer::Peer;
use crate::replicate::{BlobId, Blobs, Connection, Limits};

#[derive(Default)]
pub(in crate::replicate) struct Tracker {}

impl Tracker {
    /// Ends a tick. `seen` has each viewer, with the blobs that it may have now.
    pub(in crate::replicate) fn update(
        &mut self,
        peers: &mut BTreeMap<Connection, Peer>,
        seen: &BTreeMap<Connection, &BTreeMap<BlobId, usize>>,
        blobs: &Blobs,
        limits: &Limits,
        (tick, _elapsed): (u64, Duration),
    ) {
        for (connection, peer) in peers.iter_mut().filter(|it| it.1.is_ready(limits)) {
            if let Some(seen) = seen.get(connection) {
                peer.uploads.send(seen, blobs, tick, &mut peer.outbox);
            }
        }
    }
}
