//! How much one connection may cost.

use std::time::Duration;

/// The limits of a [`Host`](super::Host) or a [`Viewer`](super::Viewer). Give both the same.
///
/// ```
/// # use harrow_ecs::{prelude::*, replicate::Host};
/// let mut host: Host = Host::new(&mut World::new());
/// host.limits_mut().connections = 8;
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The viewers that may have joined a host at one time. The default is 64.
    pub connections: usize,
    /// The connections that may be waiting to join. One more ends the oldest that hasn't greeted the host. The
    /// default is 1,024.
    pub joining: usize,
    /// The tokens that a host may have when viewers join over TCP. Someone who poses as the host can try this
    /// many guesses at a token each time that its viewer dials. The default is 4,096.
    pub invitations: usize,
    /// The bytes of one message from a viewer: a request, or its list of types. The default is 64 KiB.
    pub request_bytes: usize,
    /// The memory that a host may decode one request into. The default is 16 MiB.
    pub request_memory: usize,
    /// The requests of one viewer that may wait for an answer. The default is 256.
    pub requests: usize,
    /// The bytes of one tick, the first too, and of one blob. The default is 256 MiB.
    pub tick_bytes: usize,
    /// The memory that a viewer may decode one tick into, by the sizes of its types. What a type's own code
    /// makes, as for a `default` or inside an untagged enum, is not counted. The default is 1 GiB.
    pub tick_memory: usize,
    /// While a viewer has more bytes than this still to take, it gets no tick. It later gets one that has all
    /// that it missed. The default is 256 KiB.
    pub backlog_bytes: usize,
    /// The other viewers that one viewer may be linked with, to share blobs. The default is 16.
    pub links: usize,
    /// The bytes of blobs that a viewer sends to other viewers in a second, in all. The default is `usize::MAX`,
    /// which is no limit.
    pub upload_rate: usize,
    /// The time from connecting to having joined. The default is 5 seconds.
    pub join_timeout: Duration,
    /// The time for which the other side may be silent. Each side speaks once a second, so give it several. The default
    /// is 30 seconds.
    pub timeout: Duration,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            connections: 64,
            joining: 1024,
            invitations: 4096,
            request_bytes: 64 << 10,
            request_memory: 16 << 20,
            requests: 256,
            tick_bytes: 256 << 20,
            tick_memory: 1 << 30,
            backlog_bytes: 256 << 10,
            links: 16,
            upload_rate: usize::MAX,
            join_timeout: Duration::from_secs(5),
            timeout: Duration::from_secs(30),
        }
    }
}
