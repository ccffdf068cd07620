//! Why a connection ended.

use std::time::Duration;

use crate::save::allowance;
use crate::save::error::Problem;
use crate::save::wire::{Input, Put};

/// Why a connection ended, or a request was not sent. It concerns that connection alone.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum NetError {
    /// The two speak different versions of the protocol.
    #[error(
        "the host speaks version {host} of the protocol, and the viewer {viewer}; update the older one"
    )]
    Protocol { host: u32, viewer: u32 },
    /// The host has invited nobody with this token.
    #[error("the host doesn't know this token; ask for a new one")]
    WrongToken,
    /// Over TCP, the host has more tokens than [`Limits::invitations`](super::Limits::invitations) allows.
    #[error(
        "the host has over {limit} invitations; revoke some, or raise `Limits::invitations` on both sides"
    )]
    Invitations { limit: u64 },
    /// The two differ in a synced type.
    #[error(
        "the synced type {name:?} differs: the host has {host}, and the viewer {viewer}; give both one schema"
    )]
    Types { name: String, host: String, viewer: String },
    /// The host has all the connections that its limits allow.
    #[error("the host has no room for another connection; try again later")]
    Full,
    /// The host has revoked the invitation, or the same viewer has joined again.
    #[error("the host ended the connection: {0}")]
    Dismissed(String),
    /// One side sent what the protocol doesn't allow.
    #[error("a message was malformed: {0}")]
    Malformed(String),
    /// A message or a value is larger than the limits allow.
    #[error(
        "a message of {bytes} bytes is larger than the limit of {limit}; send less, or put it in a blob"
    )]
    TooLarge { bytes: u64, limit: u64 },
    /// A tick or a request would take more memory, once decoded, than the limits allow.
    #[error(
        "a message would take over {limit} bytes of memory once decoded; send less, or raise `Limits::tick_memory` or `Limits::request_memory`"
    )]
    Memory { limit: u64 },
    /// A viewer has too many requests that aren't answered.
    #[error("more than {limit} requests are waiting for an answer; send fewer")]
    Flood { limit: u64 },
    /// The other side said nothing, or didn't finish joining, in time.
    #[error("the other side was silent for {0:?}; check the network, or raise the timeout")]
    Silent(Duration),
    /// The transport broke or was closed, or its bytes were changed on the way.
    #[error("the connection was lost: {0}")]
    Lost(String),
    /// A value can't be serialised, or a tick can't be applied to the viewer's world.
    #[error("replication failed: {0}")]
    Failed(String),
}

/// The message, since `unwrap` and a `?` in `main` print this form.
impl std::fmt::Debug for NetError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl NetError {
    /// Whether joining again may well succeed.
    pub fn is_transient(&self) -> bool {
        matches!(self, NetError::Full | NetError::Silent(_) | NetError::Lost(_))
    }

    /// For the viewer. The text of a failure stays with the host, because it may name what is hidden.
    pub(super) fn put(&self, out: &mut Vec<u8>) {
        let (code, numbers, texts): (u8, [u64; 2], [&str; 3]) = match self {
            NetError::Protocol { host, viewer } => (0, [(*host).into(), (*viewer).into()], [""; 3]),
            NetError::WrongToken => (1, [0; 2], [""; 3]),
            NetError::Types { name, host, viewer } => (2, [0; 2], [name, host, viewer]),
            NetError::Full => (3, [0; 2], [""; 3]),
            NetError::Dismissed(why) => (4, [0; 2], [why, "", ""]),
            NetError::Malformed(what) => (5, [0; 2], [what, "", ""]),
            NetError::TooLarge { bytes, limit } => (6, [*bytes, *limit], [""; 3]),
            NetError::Flood { limit } => (7, [*limit, 0], [""; 3]),
            NetError::Silent(time) => (8, [time.as_millis() as u64, 0], [""; 3]),
            NetError::Lost(why) => (9, [0; 2], [why, "", ""]),
            NetError::Failed(_) => (10, [0; 2], ["the host can't encode its world", "", ""]),
            NetError::Invitations { limit } => (11, [*limit, 0], [""; 3]),
            NetError::Memory { limit } => {
                (12, [*limit, 0], ["a request takes too much memory", "", ""])
            }
        };
        out.push(code);
        numbers.into_iter().for_each(|number: u64| out.number(number));
        texts
            .into_iter()
            .for_each(|text: &str| out.counted(&text.as_bytes()[..text.floor_char_boundary(1024)]));
    }

    pub(super) fn take(input: &mut Input<'_>) -> Result<NetError, Problem> {
        let (code, first, second): (u8, u64, u64) =
            (input.byte()?, input.number()?, input.number()?);
        let [text, host, viewer]: [String; 3] =
            [input.text()?, input.text()?, input.text()?].map(str::to_owned);
        Ok(match code {
            0 => NetError::Protocol { host: first as u32, viewer: second as u32 },
            1 => NetError::WrongToken,
            2 => NetError::Types { name: text, host, viewer },
            3 => NetError::Full,
            5 => NetError::Malformed(text),
            6 => NetError::TooLarge { bytes: first, limit: second },
            7 => NetError::Flood { limit: first },
            8 => NetError::Silent(Duration::from_millis(first)),
            9 => NetError::Lost(text),
            10 => NetError::Failed(text),
            11 => NetError::Invitations { limit: first },
            12 => NetError::Memory { limit: first },
            _ => NetError::Dismissed(text),
        })
    }

    /// Runs `decode`, which may take `limit` bytes of memory.
    pub(super) fn check_memory<T>(
        limit: usize,
        decode: impl FnOnce() -> Result<T, NetError>,
    ) -> Result<T, NetError> {
        allowance::within(limit, decode).unwrap_or(Err(NetError::Memory { limit: limit as u64 }))
    }

    pub(super) fn check_size(bytes: usize, limit: usize) -> Result<(), NetError> {
        if bytes > limit {
            Err(NetError::TooLarge { bytes: bytes as u64, limit: limit as u64 })
        } else {
            Ok(())
        }
    }
}

impl From<Problem> for NetError {
    fn from(problem: Problem) -> NetError {
        NetError::Malformed(problem.to_string())
    }
}
