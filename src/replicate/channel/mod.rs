//! An encrypted stream between two sides that share a token. It does no I/O.
//!
//! After the [`handshake`], each record is two Noise messages: its length in two bytes, and its bytes. So a
//! changed length is noticed at once, and nobody waits for bytes that will never come.

mod handshake;
mod keyring;

use std::fmt;

use snow::TransportState;

use self::handshake::{Answering, Calling, Step, changed};
pub(super) use self::keyring::Keyring;
use super::NetError;
use super::frame::{Inbox, TokenHash};

/// What encryption adds to a message.
const SEAL: usize = 16;
const HEAD: usize = 2 + SEAL;
const MOST_RECORD: usize = 32 << 10;

enum Stage {
    Calling(Calling),
    Answering(Answering),
    /// With the length of the next record, once its head has been read.
    Open(TransportState, Option<usize>),
}

pub(super) struct Channel {
    stage: Stage,
    inbox: Inbox,
    unsent: Vec<u8>,
    /// After an error it reads no more.
    is_deaf: bool,
    proven_token: Option<TokenHash>,
}

impl Channel {
    /// The side that has one token. It trusts no side that has over `invitations` of them.
    pub(super) fn calling(token: TokenHash, invitations: usize) -> Channel {
        let mut unsent = Vec::new();
        let stage = Stage::Calling(Calling::start(token, invitations, &mut unsent));
        Channel { stage, inbox: Inbox::default(), unsent, is_deaf: false, proven_token: None }
    }

    /// The side that has a [`Keyring`].
    pub(super) fn answering() -> Channel {
        let stage = Stage::Answering(Answering::Waiting);
        Channel {
            stage,
            inbox: Inbox::default(),
            unsent: Vec::new(),
            is_deaf: false,
            proven_token: None,
        }
    }

    /// Whether the other side has proved that it has the token.
    pub(super) fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Open(..))
    }

    /// The token that the caller has proved to have, on the answering side.
    pub(super) fn proven_token(&self) -> Option<TokenHash> {
        self.proven_token
    }

    /// Whether the other side has yet to send its first whole message.
    pub(super) fn is_silent(&self) -> bool {
        matches!(self.stage, Stage::Answering(Answering::Waiting)) && !self.is_due()
    }

    /// Whether the other side's greeting has been answered, so that its proof comes next.
    pub(super) fn is_challenged(&self) -> bool {
        matches!(self.stage, Stage::Answering(Answering::Challenged { .. }))
    }

    /// Whether [`answer`](Self::answer) has work to do.
    pub(super) fn is_due(&self) -> bool {
        matches!(self.stage, Stage::Answering(_)) && !self.is_deaf && Answering::is_due(&self.inbox)
    }

    /// Takes one step of the handshake. It is a call of its own, so that a host can ration it.
    pub(super) fn answer(&mut self, keys: &Keyring) -> Result<(), NetError> {
        let Stage::Answering(answering) = &mut self.stage else { return Ok(()) };
        let step = answering.step(keys, &mut self.inbox, &mut self.unsent);
        if let Answering::Proven(token) = answering {
            self.proven_token = Some(*token);
        }
        self.take_step(step).inspect_err(|_| self.is_deaf = true)
    }

    /// Takes bytes from the wire, however they are cut, and adds to `plain` what they prove to be.
    pub(super) fn receive(&mut self, bytes: &[u8], plain: &mut Vec<u8>) -> Result<(), NetError> {
        if self.is_deaf {
            return Ok(());
        }
        self.inbox.push(bytes);
        self.read(plain).inspect_err(|_| self.is_deaf = true)
    }

    fn read(&mut self, plain: &mut Vec<u8>) -> Result<(), NetError> {
        if let Stage::Calling(calling) = &mut self.stage {
            let step = calling.step(&mut self.inbox, &mut self.unsent);
            self.take_step(step)?;
        }
        let Stage::Open(noise, expected) = &mut self.stage else { return Ok(()) };
        while let Some(sealed) = self.inbox.take(expected.map_or(HEAD, |len| len + SEAL)) {
            if let Some(len) = expected.take() {
                let start = plain.len();
                plain.resize(start + len, 0);
                if noise.read_message(sealed, &mut plain[start..]).is_err() {
                    plain.truncate(start);
                    return Err(changed());
                }
            } else {
                let mut len = [0; 2];
                noise.read_message(sealed, &mut len).map_err(|_| changed())?;
                *expected = Some(u16::from_le_bytes(len).into());
            }
        }
        Ok(())
    }

    fn take_step(&mut self, step: Step) -> Result<(), NetError> {
        if let Some(noise) = step? {
            self.stage = Stage::Open(noise, None);
        }
        Ok(())
    }

    /// Encrypts bytes for `write` while that keeps up, and returns how many it took: none until it is open.
    pub(super) fn send(&mut self, bytes: &[u8], mut write: impl FnMut(&[u8]) -> usize) -> usize {
        let mut taken = 0;
        while self.flush(&mut write)
            && let Stage::Open(noise, _) = &mut self.stage
            && let Some(record) = bytes[taken..].chunks(MOST_RECORD).next()
        {
            self.unsent.resize(HEAD + record.len() + SEAL, 0);
            let (head, body) = self.unsent.split_at_mut(HEAD);
            for (plain, sealed) in
                [(&(record.len() as u16).to_le_bytes()[..], head), (record, body)]
            {
                noise.write_message(plain, sealed).expect("a record fits a message");
            }
            taken += record.len();
        }
        taken
    }

    /// Adds the farewell to a side that never finished the handshake. It goes in the clear.
    pub(super) fn refuse(&mut self, farewell: &[u8]) -> usize {
        self.unsent.extend_from_slice(farewell);
        farewell.len()
    }

    /// Gives `write` what waits, and returns whether it took all.
    pub(super) fn flush(&mut self, mut write: impl FnMut(&[u8]) -> usize) -> bool {
        if !self.unsent.is_empty() {
            self.unsent.drain(..write(&self.unsent));
        }
        self.unsent.is_empty()
    }

    /// The error for a stream that has ended here.
    pub(super) fn ended(&self, cause: &str) -> NetError {
        self.inbox.ended(cause)
    }
}

impl fmt::Debug for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Channel").field("is_open", &self.is_open()).finish()
    }
}
