//! The host's end of one connection.

use std::collections::VecDeque;
use std::time::Duration;

use super::frame::{
    ACK, BEAT, BYE, Frame, GOT, HEARTBEAT, HELLO, Inbox, Outbox, REPORT, REQUEST, SHARE, WANT,
};
use super::swarm::Member;
use super::upload::Uploads;
use super::{Limits, NetError};
use crate::save::wire::Input;

/// How long a connection that has ended is kept, for its last words to go out.
const LINGER: Duration = Duration::from_secs(1);

/// Names one connection of one [`Host`](super::Host).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Connection(pub(super) u64);

pub(super) struct Peer {
    /// Once it has joined.
    pub(super) viewer: Option<String>,
    pub(super) inbox: Inbox,
    pub(super) outbox: Outbox,
    /// Its greeting, until that is looked at.
    pub(super) hello: Option<Vec<u8>>,
    greeted: bool,
    pub(super) requests: VecDeque<Vec<u8>>,
    /// They go out after the tick that shows what came of them.
    pub(super) answers: Vec<Frame>,
    pub(super) uploads: Uploads,
    pub(super) member: Member,
    /// The bytes of ticks that it has been given, and that it has taken.
    given: u64,
    taken: u64,
    /// The time since it connected, or since it ended.
    age: Duration,
    pub(super) is_open: bool,
    /// Why it ended, until the host's code has been told.
    pub(super) error: Option<NetError>,
}

impl Peer {
    pub(super) fn new() -> Peer {
        Peer {
            viewer: None,
            inbox: Inbox::default(),
            outbox: Outbox::default(),
            hello: None,
            greeted: false,
            requests: VecDeque::new(),
            answers: Vec::new(),
            uploads: Uploads::new(),
            member: Member::default(),
            given: 0,
            taken: 0,
            age: Duration::ZERO,
            is_open: true,
            error: None,
        }
    }

    /// Its name, while it is a viewer.
    pub(super) fn name(&self) -> Option<&str> {
        self.viewer.as_deref().filter(|_: &&str| self.is_open)
    }

    pub(super) fn end(&mut self, error: NetError) {
        if self.is_open {
            let mut outbox: Outbox = std::mem::take(&mut self.outbox);
            outbox.cut();
            outbox.push(Frame::new(BYE, |out: &mut Vec<u8>| error.put(out)));
            *self = Peer {
                viewer: self.viewer.take(),
                outbox,
                is_open: false,
                error: Some(error),
                ..Peer::new()
            };
        }
    }

    /// Whether the host can forget it.
    pub(super) fn is_over(&self) -> bool {
        !self.is_open && self.error.is_none() && (self.outbox.bytes() == 0 || self.age >= LINGER)
    }

    pub(super) fn receive(
        &mut self,
        bytes: &[u8],
        limits: &Limits,
        tick: u64,
    ) -> Result<(), NetError> {
        // In parts, so that the inbox never holds much more than one message.
        for part in bytes.chunks(4096) {
            self.inbox.push(part);
            while let Some((kind, body)) = self.inbox.next(HELLO..=GOT, limits.request_bytes)? {
                self.handle(kind, body, limits, tick)?;
            }
        }
        Ok(())
    }

    fn handle(
        &mut self,
        kind: u8,
        body: Vec<u8>,
        limits: &Limits,
        tick: u64,
    ) -> Result<(), NetError> {
        let mut input: Input<'_> = Input(&body);
        match (kind, std::mem::replace(&mut self.greeted, true)) {
            (HELLO, false) => self.hello = Some(body),
            (ACK, true) => {
                self.taken = input.number()?.clamp(self.taken, self.given);
                self.uploads.acknowledge(input.number()?, tick)?;
                input.end()?;
            }
            (REQUEST, true) if self.requests.len() + self.answers.len() >= limits.requests => {
                return Err(NetError::Flood { limit: limits.requests as u64 });
            }
            (REQUEST, true) if self.viewer.is_some() => self.requests.push_back(body),
            (WANT, true) => self.uploads.want(input)?,
            (SHARE, true) => self.member.share(input)?,
            (REPORT, true) => self.member.report(input)?,
            (GOT, true) => self.uploads.got(input)?,
            _ => {
                return Err(NetError::Malformed(
                    "a viewer must greet the host once, and wait to be let in".to_owned(),
                ));
            }
        }
        Ok(())
    }

    /// Lets time pass.
    pub(super) fn wait(&mut self, elapsed: Duration, limits: &Limits) {
        // What has just connected has had no time yet, however long the last frame took.
        let is_new: bool = self.age.is_zero();
        self.age = self.age.saturating_add(if is_new { Duration::from_nanos(1) } else { elapsed });
        self.outbox.idle = self.outbox.idle.saturating_add(elapsed);
        let silence: Duration = self.inbox.silence(elapsed);
        match self.viewer {
            None if self.age > limits.join_timeout => {
                self.end(NetError::Silent(limits.join_timeout))
            }
            Some(_) if silence > limits.timeout => self.end(NetError::Silent(limits.timeout)),
            _ => {}
        }
    }

    /// Whether it has room for another tick.
    pub(super) fn is_ready(&self, limits: &Limits) -> bool {
        self.given - self.taken <= limits.backlog_bytes as u64
            && self.outbox.bytes()
                <= limits.backlog_bytes.saturating_add(self.uploads.bytes_flying())
    }

    pub(super) fn give(&mut self, tick: Option<&Frame>) {
        if let Some(frame) = tick {
            self.given += frame.len() as u64;
            self.outbox.push(frame.clone());
        }
        self.answers.drain(..).for_each(|answer: Frame| self.outbox.push(answer));
    }

    pub(super) fn beat(&mut self) {
        if self.name().is_some() && self.outbox.idle >= HEARTBEAT && self.outbox.bytes() == 0 {
            self.outbox.push(Frame::new(BEAT, |_: &mut Vec<u8>| {}));
        }
    }
}
