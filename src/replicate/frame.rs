//! Messages in a stream of bytes. Each is a kind, the length of its body in four bytes, and the body.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::NetError;
use crate::save::wire::{Input, Put};

/// The version of the protocol. The start of `HELLO` and all of `BYE` are the same in every version.
/// Version 2 is the encrypted channel, which carries this one.
pub(super) const PROTOCOL: u32 = 3;
pub(super) const MAGIC: &[u8; 6] = b"harrow";
/// How long a side that has nothing to say waits before it says so.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(1);
const HEADER: usize = 5;
/// The bytes of the address in a `SHARE`, and the blobs in an `ALLOW`.
pub(super) const MOST_ADDRESS: usize = 1024;
pub(super) const MOST_ALLOWED: usize = 16;

// From a viewer.
pub(super) const HELLO: u8 = 1;
/// How many bytes of ticks, and how many pieces, it has taken.
pub(super) const ACK: u8 = 2;
pub(super) const REQUEST: u8 = 3;
/// What it lacks of a blob that it was offered.
pub(super) const WANT: u8 = 4;
/// Where other viewers can reach it, or nothing once they can't.
pub(super) const SHARE: u8 = 5;
/// That it is ready for a link, or has lost it.
pub(super) const REPORT: u8 = 6;
/// A piece that it has had from another viewer.
pub(super) const GOT: u8 = 7;

// From the host.
pub(super) const BYE: u8 = 16;
pub(super) const WELCOME: u8 = 17;
pub(super) const TICK: u8 = 18;
pub(super) const ANSWER: u8 = 19;
pub(super) const OFFER: u8 = 20;
pub(super) const MANIFEST: u8 = 21;
pub(super) const PIECE: u8 = 22;
pub(super) const BEAT: u8 = 23;
/// No more of a blob will come.
pub(super) const WITHDRAW: u8 = 24;
/// The number and the secret of a link to another viewer, and its address if this one is to dial.
pub(super) const LINK: u8 = 25;
/// All the blobs that may cross a link from now on.
pub(super) const ALLOW: u8 = 26;
pub(super) const UNLINK: u8 = 27;

// Between viewers. Each starts with the id of a blob.
/// It wants to hear which pieces the other has. A flag asks for an `OPEN` in return.
pub(super) const OPEN: u8 = 32;
/// More pieces that it has.
pub(super) const HAS: u8 = 33;
pub(super) const ASK: u8 = 34;
pub(super) const GIVE: u8 = 35;
pub(super) const REFUSE: u8 = 36;

/// What a host keeps of a token.
pub(super) type TokenHash = [u8; 32];

pub(super) fn hash_token(token: impl AsRef<[u8]>) -> TokenHash {
    Sha256::digest(token).into()
}

/// Reads the start of a `HELLO`, for a host that speaks the version `host`.
pub(super) fn check_greeting(input: &mut Input<'_>, host: u32) -> Result<(), NetError> {
    if input.array()? != *MAGIC {
        return Err(NetError::Malformed("this is not the greeting of a Harrow viewer".to_owned()));
    }
    match u32::from_le_bytes(input.array()?) {
        viewer if viewer == host => Ok(()),
        viewer => Err(NetError::Protocol { host, viewer }),
    }
}

/// One message. Viewers that have the same view share it.
#[derive(Clone)]
pub(super) struct Frame(Arc<Vec<u8>>);

impl Frame {
    pub(super) fn new(kind: u8, write: impl FnOnce(&mut Vec<u8>)) -> Frame {
        let mut bytes: Vec<u8> = vec![kind, 0, 0, 0, 0];
        write(&mut bytes);
        let len: u32 = u32::try_from(bytes.len() - HEADER).unwrap_or(u32::MAX);
        bytes[1..HEADER].copy_from_slice(&len.to_le_bytes());
        Frame(Arc::new(bytes))
    }

    /// A message about one piece of a blob.
    pub(super) fn of_piece(kind: u8, blob: [u8; 32], index: usize, bytes: &[u8]) -> Frame {
        Frame::new(kind, |out| {
            out.extend(blob);
            out.count(index);
            out.extend_from_slice(bytes);
        })
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The bytes of its body.
    pub(super) fn len(&self) -> usize {
        self.0.len() - HEADER
    }

    pub(super) fn check_size(&self, limit: usize) -> Result<(), NetError> {
        NetError::check_size(self.len(), limit.min(u32::MAX as usize - 1))
    }
}

/// What is still to be sent.
#[derive(Default)]
pub(super) struct Outbox {
    frames: VecDeque<Frame>,
    /// Of the first.
    sent: usize,
    bytes: usize,
    /// The time since the last was added.
    pub(super) idle: Duration,
}

impl Outbox {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn push(&mut self, frame: Frame) {
        (self.bytes, self.idle) = (self.bytes + frame.0.len(), Duration::ZERO);
        self.frames.push_back(frame);
    }

    /// Drops the frames of which nothing has been sent.
    pub(super) fn cut(&mut self) {
        self.frames.truncate(usize::from(self.sent > 0));
        self.bytes = self.frames.front().map_or(0, |frame: &Frame| frame.0.len() - self.sent);
    }

    /// Gives `write` bytes until it takes fewer than it is given.
    pub(super) fn send(&mut self, mut write: impl FnMut(&[u8]) -> usize) {
        while let Some(Frame(bytes)) = self.frames.front() {
            let taken: usize = write(&bytes[self.sent..]).min(bytes.len() - self.sent);
            (self.sent, self.bytes) = (self.sent + taken, self.bytes - taken);
            if self.sent < bytes.len() {
                return;
            }
            self.sent = 0;
            self.frames.pop_front();
        }
    }
}

/// What has come and has not been handled. It grows only as bytes come, whatever a header says.
#[derive(Default)]
pub(super) struct Inbox {
    bytes: Vec<u8>,
    handled: usize,
    heard: bool,
    silence: Duration,
}

impl Inbox {
    pub(super) fn len(&self) -> usize {
        self.bytes.len() - self.handled
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.handled));
        self.bytes.extend_from_slice(bytes);
        self.heard |= !bytes.is_empty();
    }

    /// The kind and the body of the next message, if all of it has come. `kinds` are those that may.
    pub(super) fn peek(
        &self,
        kinds: RangeInclusive<u8>,
        limit: usize,
    ) -> Result<Option<(u8, &[u8])>, NetError> {
        let rest: &[u8] = &self.bytes[self.handled..];
        if let Some(kind) = rest.first().filter(|kind: &&u8| !kinds.contains(kind)) {
            return Err(NetError::Malformed(format!(
                "no message here has the kind {kind}; is the other side a Harrow program?"
            )));
        }
        let Some((&[kind, len @ ..], rest)) = rest.split_first_chunk::<HEADER>() else {
            return Ok(None);
        };
        let len: usize = u32::from_le_bytes(len) as usize;
        NetError::check_size(len, limit)?;
        Ok(rest.get(..len).map(|body| (kind, body)))
    }

    /// As `peek`, and moves on.
    pub(super) fn next(
        &mut self,
        kinds: RangeInclusive<u8>,
        limit: usize,
    ) -> Result<Option<(u8, Vec<u8>)>, NetError> {
        let message = self.peek(kinds, limit)?.map(|(kind, body)| (kind, body.to_vec()));
        match &message {
            Some((_, body)) => self.handled += HEADER + body.len(),
            None if self.len() < HEADER => self.shrink(),
            None => {}
        }
        Ok(message)
    }

    /// The next `len` bytes, if they have come.
    pub(super) fn take(&mut self, len: usize) -> Option<&[u8]> {
        let bytes = self.bytes[self.handled..].get(..len)?;
        self.handled += len;
        Some(bytes)
    }

    /// Gives back the room of a large message.
    fn shrink(&mut self) {
        self.push(&[]);
        self.bytes.shrink_to(256 << 10);
    }

    /// How long nothing has come. Time in which something came doesn't count, however long a frame took.
    pub(super) fn silence(&mut self, elapsed: Duration) -> Duration {
        self.silence = if std::mem::take(&mut self.heard) {
            Duration::ZERO
        } else {
            self.silence.saturating_add(elapsed)
        };
        self.silence
    }

    /// The error for a stream that has ended here.
    pub(super) fn ended(&self, cause: &str) -> NetError {
        const CUT: &str = ", in the middle of a message";
        NetError::Lost(if self.len() > 0 && !cause.ends_with(CUT) {
            format!("{cause}{CUT}")
        } else {
            cause.to_owned()
        })
    }
}
