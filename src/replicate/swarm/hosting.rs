//! A host's methods for sharing.

use std::net::IpAddr;

use crate::replicate::{Connection, Host};

impl<R> Host<R> {
    /// Whether viewers who have turned sharing on too fetch blobs from each other. By default they don't,
    /// because it shows their addresses to each other. [`Link`](super::Link) has an example.
    pub fn share_blobs(&mut self, share: bool) {
        self.tracker.is_on = share;
    }

    /// The bytes of blobs that it has sent to all viewers so far, with their hashes and headers.
    pub fn blob_bytes_sent(&self) -> u64 {
        self.tracker.bytes_sent
    }

    /// Says where a connection comes from. Other viewers are told to dial no other machine for it.
    pub(in crate::replicate) fn locate(&mut self, connection: Connection, ip: IpAddr) {
        if let Some(peer) = self.peers.get_mut(&connection) {
            peer.member.ip = Some(ip);
        }
    }
}
