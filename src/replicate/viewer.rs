//! The side that is shown a world.

use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use serde::Serialize;

use super::frame::{
    ACK, ANSWER, BEAT, BYE, Frame, HEARTBEAT, HELLO, Inbox, MAGIC, MANIFEST, OFFER, Outbox, PIECE,
    PROTOCOL, REQUEST, TICK, WANT, WELCOME, WITHDRAW,
};
use super::payload::{put_references, referring};
use super::replica::Replica;
use super::synced::Synced;
use super::{BlobId, Blobs, Limits, NetError, Progress};
use crate::save::error::Problem;
use crate::save::value::Node;
use crate::save::wire::{Input, Put};
use crate::{Entity, World};

/// Names one request of one [`Viewer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(u64);

/// What [`Viewer::update`] has to tell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ViewerEvent {
    /// The host has let it in under this name, and its world now has all that it may see.
    Joined { viewer: String },
    /// The host has accepted a request, or refused it with a reason. The world shows what came of it.
    Answered { request: RequestId, outcome: Result<(), String> },
    /// All of a blob has arrived.
    Blob(BlobId),
    /// A blob is larger than the limits allow, and won't come.
    BlobTooLarge { id: BlobId, bytes: usize },
    /// The connection has ended. The world stays as it is, and requests that had no answer get none.
    Left(NetError),
}

/// What lasts for one connection.
#[derive(Default)]
struct Link {
    inbox: Inbox,
    outbox: Outbox,
    name: Option<String>,
    has_world: bool,
    waiting: BTreeSet<u64>,
    offered: BTreeSet<BlobId>,
    /// The bytes of ticks and the pieces that it has taken, and those that it has told the host of.
    taken: [u64; 2],
    told: [u64; 2],
    /// Why its stream has ended, if that has.
    cause: Option<NetError>,
    /// Whether a tick is half applied, as it stays if an observer panics.
    is_applying: bool,
}

/// Keeps a world equal to its part of a [`Host`](super::Host)'s, and sends requests of the type `R`. It does no
/// I/O. The [`replicate`](super) module has an example.
///
/// Its world may have entities, components and edges of its own, which are left alone. Don't change what the
/// host sends: that isn't put right until the host changes it too, or the viewer joins again.
pub struct Viewer<R = ()> {
    world: u64,
    pub(super) token: String,
    synced: Synced,
    pub(super) replica: Replica,
    /// Or why it ended.
    link: Result<Link, NetError>,
    /// How many it has started.
    pub(super) links: u64,
    blobs: Blobs,
    pub(super) limits: Limits,
    requests: u64,
    request: PhantomData<fn(R)>,
}

impl<R> Viewer<R> {
    /// A viewer for this world alone, with the synced types that its schema has now. Its greeting is ready to
    /// [`send`](Self::send).
    pub fn new(world: &mut World, token: &str) -> Self {
        let mut this: Self = Viewer {
            world: world.id(),
            token: token.to_owned(),
            synced: Synced::of(world),
            replica: Replica::default(),
            link: Ok(Link::default()),
            links: 0,
            blobs: Blobs::default(),
            limits: Limits::default(),
            requests: 0,
            request: PhantomData,
        };
        this.reconnect();
        this
    }

    /// Starts over, for a new stream. Once it has joined, its entities are brought up to date and keep their
    /// ids, and its blobs go on from where they were.
    pub fn reconnect(&mut self) {
        let mut link: Link = Link::default();
        link.outbox.push(Frame::new(HELLO, |out: &mut Vec<u8>| {
            out.extend(MAGIC);
            out.extend(PROTOCOL.to_le_bytes());
            out.counted(self.token.as_bytes());
            self.synced.put(out);
            self.replica.greet(out);
        }));
        (self.link, self.links) = (Ok(link), self.links + 1);
    }

    /// Its limits, to be changed.
    pub fn limits_mut(&mut self) -> &mut Limits {
        &mut self.limits
    }

    /// The blobs that it has.
    pub fn blobs(&self) -> &Blobs {
        &self.blobs
    }

    /// The same, to be changed.
    pub fn blobs_mut(&mut self) -> &mut Blobs {
        &mut self.blobs
    }

    /// How much has arrived of the blobs that are on their way. It starts again with the first blob after all
    /// of those have.
    pub fn progress(&self) -> Progress {
        let all = self
            .link
            .iter()
            .flat_map(|link: &Link| &link.offered)
            .filter_map(|id: &BlobId| self.blobs.progress(*id));
        let add = |sum: Progress, one: Progress| Progress {
            done: sum.done + one.done,
            total: sum.total.saturating_add(one.total),
        };
        all.fold(Progress::default(), add)
    }

    /// The host's number for the last tick that changed its world.
    pub fn tick(&self) -> u64 {
        self.replica.tick
    }

    /// The name that it has joined under, while it is connected and has the host's world.
    pub fn name(&self) -> Option<&str> {
        self.link.as_ref().ok().filter(|link: &&Link| link.has_world)?.name.as_deref()
    }

    /// Why its connection has ended, if it has.
    pub fn error(&self) -> Option<&NetError> {
        self.link.as_ref().err()
    }

    /// Takes bytes that have come from the host, however they are cut, and returns how many it took. That is all
    /// of them unless more than the largest tick is waiting for [`update`](Self::update).
    pub fn receive(&mut self, bytes: &[u8]) -> usize {
        let Ok(link) = &mut self.link else { return bytes.len() };
        let room: usize = self
            .limits
            .tick_bytes
            .saturating_add(1 << 20)
            .saturating_sub(link.inbox.len())
            .min(bytes.len());
        link.inbox.push(&bytes[..room]);
        room
    }

    /// Gives `write` the bytes that wait for the host. It returns how many it took, and is called again while it
    /// takes all. The result is false once the stream should be closed.
    pub fn send(&mut self, write: impl FnMut(&[u8]) -> usize) -> bool {
        self.link.as_mut().map(|link: &mut Link| link.outbox.send(write)).is_ok()
    }

    /// Says that the stream has closed or broken. The next [`update`](Self::update) takes what had come, and ends
    /// the connection.
    pub fn disconnect(&mut self, cause: &str) {
        self.end(NetError::Lost(cause.to_owned()));
    }

    /// As `disconnect`, for any reason that its transport has found.
    pub(super) fn end(&mut self, error: NetError) {
        if let Ok(link) = &mut self.link {
            link.cause.get_or_insert(error);
        }
    }

    /// Asks the host for something. An entity in it reaches the host as that side's, if it came from there.
    ///
    /// # Errors
    /// If it hasn't joined, the request is too large or can't be serialised, or too many wait for an answer. The
    /// connection goes on.
    pub fn request(&mut self, world: &World, request: &R) -> Result<RequestId, NetError>
    where
        R: Serialize,
    {
        let link: &mut Link = self.link.as_mut().map_err(|error: &mut NetError| error.clone())?;
        if !link.has_world {
            return Err(NetError::Lost("the viewer has not joined yet".to_owned()));
        } else if link.waiting.len() >= self.limits.requests {
            return Err(NetError::Flood { limit: self.limits.requests as u64 });
        }
        let mut value: Vec<u8> = Vec::new();
        let entities: Vec<Entity> =
            referring(|| Node::of(request).map(|node: Node| node.put(&mut value))).map_err(
                |problem: Problem| NetError::Failed(problem.inside("request").to_string()),
            )?;
        let frame: Frame = Frame::new(REQUEST, |out: &mut Vec<u8>| {
            out.number(self.requests);
            put_references(entities.iter().map(|entity: &Entity| world.stable_id(*entity)), out);
            out.extend(value);
        });
        frame.check_size(self.limits.request_bytes)?;
        link.outbox.push(frame);
        link.waiting.insert(self.requests);
        self.requests += 1;
        Ok(RequestId(self.requests - 1))
    }

    /// Applies each tick that has come, whole or not at all. Observers and change filters see it as they see any
    /// change. `elapsed` is the time since the last call.
    ///
    /// Only a lack of memory or a panic can leave part of a tick. Then the connection ends, and joining again puts
    /// it right.
    ///
    /// # Panics
    /// If it was made for another world.
    #[track_caller]
    pub fn update(&mut self, world: &mut World, elapsed: Duration) -> Vec<ViewerEvent> {
        assert!(
            self.world == world.id(),
            "this viewer belongs to another world; make one for each"
        );
        let mut events: Vec<ViewerEvent> = Vec::new();
        self.replica.wait(elapsed);
        if let Err(error) = self.work(world, elapsed, &mut events) {
            events.push(ViewerEvent::Left(error.clone()));
            self.link = Err(error);
        }
        events
    }

    fn work(
        &mut self,
        world: &mut World,
        elapsed: Duration,
        events: &mut Vec<ViewerEvent>,
    ) -> Result<(), NetError> {
        while let Ok(link) = &mut self.link {
            if link.is_applying {
                return Err(NetError::Failed("a panic cut a tick short".to_owned()));
            }
            let limit: usize = self.limits.tick_bytes.max(1 << 16);
            match link.inbox.next(BYE..=WITHDRAW, limit)? {
                Some((kind, body)) => events.extend(self.handle(world, kind, Input(&body))?),
                None => return link.wait(elapsed, &self.limits),
            }
        }
        Ok(())
    }

    fn handle(
        &mut self,
        world: &mut World,
        kind: u8,
        mut input: Input<'_>,
    ) -> Result<Option<ViewerEvent>, NetError> {
        let Ok(link) = &mut self.link else { return Ok(None) };
        match (kind, &link.name) {
            (BYE, _) => return Err(NetError::take(&mut input)?),
            (WELCOME, None) => {
                link.name = Some(input.text()?.to_owned());
                if !input.0.is_empty() {
                    world.set_seed(input.word()?);
                }
            }
            (TICK, Some(name)) => {
                link.taken[0] += input.0.len() as u64;
                link.is_applying = true;
                let is_whole = self.replica.take_tick(input, world, &self.synced, &self.limits)?;
                link.is_applying = false;
                let has_joined = is_whole && !std::mem::replace(&mut link.has_world, true);
                return Ok(has_joined.then(|| ViewerEvent::Joined { viewer: name.clone() }));
            }
            (ANSWER, Some(_)) => {
                let (number, accepted, reason): (u64, bool, &str) =
                    (input.number()?, input.byte()? != 0, input.text()?);
                let outcome: Result<(), String> =
                    if accepted { Ok(()) } else { Err(reason.to_owned()) };
                return Ok(link
                    .waiting
                    .remove(&number)
                    .then_some(ViewerEvent::Answered { request: RequestId(number), outcome }));
            }
            (OFFER, Some(_)) => {
                let (id, total): (BlobId, u64) = (BlobId(input.array()?), input.number()?);
                let total: usize = usize::try_from(total).unwrap_or(usize::MAX);
                let fits: bool = total <= self.limits.tick_bytes;
                if link.offered.iter().all(|other: &BlobId| self.blobs.get(*other).is_some()) {
                    link.offered.clear();
                }
                if fits && self.blobs.get(id).is_none() {
                    link.offered.insert(id);
                }
                link.outbox.push(Frame::new(WANT, |out: &mut Vec<u8>| {
                    out.extend(id.0);
                    if fits { self.blobs.want(id, total, out) } else { out.push(0) }
                }));
                return Ok((!fits).then_some(ViewerEvent::BlobTooLarge { id, bytes: total }));
            }
            (MANIFEST | PIECE, Some(_)) => {
                link.taken[1] += 1;
                let id: BlobId = BlobId(input.array()?);
                let is_whole: bool = match kind {
                    MANIFEST => self.blobs.add_manifest(id, input.0)?,
                    _ => self.blobs.add_piece(id, input.number()?, input.0)?,
                };
                return Ok(is_whole.then_some(ViewerEvent::Blob(id)));
            }
            (WITHDRAW, Some(_)) => {
                let id: BlobId = BlobId(input.array()?);
                link.offered.remove(&id);
                self.blobs.shelve(id);
            }
            (BEAT, Some(_)) => {}
            _ => {
                return Err(NetError::Malformed(
                    "a host must welcome a viewer once, before all else".to_owned(),
                ));
            }
        }
        Ok(None)
    }
}

impl Link {
    /// Lets time pass, once all that has come has been handled.
    fn wait(&mut self, elapsed: Duration, limits: &Limits) -> Result<(), NetError> {
        match self.cause.take() {
            Some(NetError::Lost(cause)) => return Err(self.inbox.ended(&cause)),
            Some(error) => return Err(error),
            None => {}
        }
        let timeout: Duration =
            if self.name.is_some() { limits.timeout } else { limits.join_timeout };
        // The first call may come long after the last, but the greeting is only just out.
        let is_new: bool = self.outbox.idle.is_zero() && self.name.is_none();
        let elapsed: Duration = if is_new { Duration::from_nanos(1) } else { elapsed };
        if self.inbox.silence(elapsed) > timeout {
            return Err(NetError::Silent(timeout));
        }
        self.outbox.idle = self.outbox.idle.saturating_add(elapsed);
        if self.name.is_some()
            && (self.taken != self.told || self.outbox.idle >= HEARTBEAT)
            && self.outbox.bytes() < 1 << 20
        {
            self.told = self.taken;
            self.outbox.push(Frame::new(ACK, |out: &mut Vec<u8>| {
                self.taken.into_iter().for_each(|count: u64| out.number(count))
            }));
        }
        Ok(())
    }
}

impl<R> fmt::Debug for Viewer<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Viewer")
            .field("name", &self.name())
            .field("tick", &self.tick())
            .field("error", &self.error())
            .finish()
    }
}
