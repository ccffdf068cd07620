//! The side that is shown a world.

use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use serde::Serialize;

use super::blob::DECLINED;
use super::frame::{
    ACK, ALLOW, ANSWER, BEAT, BYE, Frame, HEARTBEAT, HELLO, Inbox, LINK, MAGIC, MANIFEST,
    MOST_ADDRESS, OFFER, Outbox, PIECE, PROTOCOL, REQUEST, TICK, UNLINK, WANT, WELCOME, WITHDRAW,
};
use super::payload::{put_references, referring};
use super::replica::Replica;
use super::swarm::{Link, Mesh};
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
struct Line {
    inbox: Inbox,
    outbox: Outbox,
    name: Option<String>,
    has_world: bool,
    waiting: BTreeSet<u64>,
    offered: BTreeSet<BlobId>,
    mesh: Mesh,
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
    line: Result<Line, NetError>,
    /// How many it has started.
    pub(super) lines: u64,
    blobs: Blobs,
    /// Where other viewers can reach it, while it shares blobs.
    address: Option<String>,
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
            line: Ok(Line::default()),
            lines: 0,
            blobs: Blobs::default(),
            address: None,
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
        let mut line: Line = Line::default();
        line.outbox.push(Frame::new(HELLO, |out: &mut Vec<u8>| {
            out.extend(MAGIC);
            out.extend(PROTOCOL.to_le_bytes());
            out.counted(self.token.as_bytes());
            self.synced.put(out);
            self.replica.greet(out);
        }));
        (self.line, self.lines) = (Ok(line), self.lines + 1);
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

    /// Starts to share blobs with other viewers over a transport of your own, or stops for `None`. The host
    /// gives them `address`, to reach this viewer. Over TCP, call
    /// [`Dialer::share_blobs`](super::Dialer::share_blobs) in its place.
    ///
    /// # Panics
    /// If the address has over 1,024 bytes.
    #[track_caller]
    pub fn share_blobs(&mut self, address: Option<&str>) {
        assert!(
            address.is_none_or(|address| address.len() <= MOST_ADDRESS),
            "an address may have at most {MOST_ADDRESS} bytes"
        );
        self.address = address.map(str::to_owned);
    }

    /// Its links to other viewers, for your transport to carry before and after each [`update`](Self::update).
    /// Close the stream of a link that is no longer among them.
    pub fn links_mut(&mut self) -> impl Iterator<Item = &mut Link> {
        self.line.iter_mut().flat_map(|line| line.mesh.links.values_mut())
    }

    /// How much has arrived of the blobs that are on their way. It starts again with the first blob after all
    /// of those have.
    pub fn progress(&self) -> Progress {
        let all = self
            .line
            .iter()
            .flat_map(|line: &Line| &line.offered)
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
        self.line.as_ref().ok().filter(|line: &&Line| line.has_world)?.name.as_deref()
    }

    /// Why its connection has ended, if it has.
    pub fn error(&self) -> Option<&NetError> {
        self.line.as_ref().err()
    }

    /// Takes bytes that have come from the host, however they are cut, and returns how many it took. That is all
    /// of them unless more than the largest tick is waiting for [`update`](Self::update).
    pub fn receive(&mut self, bytes: &[u8]) -> usize {
        let Ok(line) = &mut self.line else { return bytes.len() };
        let room: usize = self
            .limits
            .tick_bytes
            .saturating_add(1 << 20)
            .saturating_sub(line.inbox.len())
            .min(bytes.len());
        line.inbox.push(&bytes[..room]);
        line.mesh.received += room;
        room
    }

    /// Gives `write` the bytes that wait for the host. It returns how many it took, and is called again while it
    /// takes all. The result is false once the stream should be closed.
    pub fn send(&mut self, write: impl FnMut(&[u8]) -> usize) -> bool {
        self.line.as_mut().map(|line: &mut Line| line.outbox.send(write)).is_ok()
    }

    /// Says that the stream has closed or broken. The next [`update`](Self::update) takes what had come, and ends
    /// the connection.
    pub fn disconnect(&mut self, cause: &str) {
        self.end(NetError::Lost(cause.to_owned()));
    }

    /// As `disconnect`, for any reason that its transport has found.
    pub(super) fn end(&mut self, error: NetError) {
        if let Ok(line) = &mut self.line {
            line.cause.get_or_insert(error);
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
        let line: &mut Line = self.line.as_mut().map_err(|error: &mut NetError| error.clone())?;
        if !line.has_world {
            return Err(NetError::Lost("the viewer has not joined yet".to_owned()));
        } else if line.waiting.len() >= self.limits.requests {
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
        line.outbox.push(frame);
        line.waiting.insert(self.requests);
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
            self.line = Err(error);
        }
        events
    }

    fn work(
        &mut self,
        world: &mut World,
        elapsed: Duration,
        events: &mut Vec<ViewerEvent>,
    ) -> Result<(), NetError> {
        while let Ok(line) = &mut self.line {
            if line.is_applying {
                return Err(NetError::Failed("a panic cut a tick short".to_owned()));
            }
            // Only a host that writes and never reads lets so much pile up.
            let requests = self.limits.requests.saturating_mul(self.limits.request_bytes);
            NetError::check_size(line.outbox.bytes(), requests.saturating_add(16 << 20))?;
            // Before it answers an offer, so that the host knows from the start that it shares.
            if line.name.is_some() {
                line.mesh.share(self.address.as_deref(), &mut line.outbox);
            }
            let limit: usize = self.limits.tick_bytes.max(1 << 16);
            match line.inbox.next(BYE..=UNLINK, limit)? {
                Some((kind, body)) => events.extend(self.handle(world, kind, Input(&body))?),
                None => {
                    let times = (elapsed, line.wait(elapsed, &self.limits)?);
                    let Line { mesh, outbox, .. } = line;
                    let whole = mesh.update(&mut self.blobs, &self.limits, times, outbox);
                    events.extend(whole.into_iter().map(ViewerEvent::Blob));
                    break;
                }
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
        let Ok(line) = &mut self.line else { return Ok(None) };
        match (kind, &line.name) {
            (BYE, _) => return Err(NetError::take(&mut input)?),
            (WELCOME, None) => {
                line.name = Some(input.text()?.to_owned());
                if !input.0.is_empty() {
                    world.set_seed(input.word()?);
                }
            }
            (TICK, Some(name)) => {
                line.taken[0] += input.0.len() as u64;
                line.is_applying = true;
                let is_whole = self.replica.take_tick(input, world, &self.synced, &self.limits)?;
                line.is_applying = false;
                let has_joined = is_whole && !std::mem::replace(&mut line.has_world, true);
                return Ok(has_joined.then(|| ViewerEvent::Joined { viewer: name.clone() }));
            }
            (ANSWER, Some(_)) => {
                let (number, accepted, reason): (u64, bool, &str) =
                    (input.number()?, input.byte()? != 0, input.text()?);
                let outcome: Result<(), String> =
                    if accepted { Ok(()) } else { Err(reason.to_owned()) };
                return Ok(line
                    .waiting
                    .remove(&number)
                    .then_some(ViewerEvent::Answered { request: RequestId(number), outcome }));
            }
            (OFFER, Some(_)) => {
                let (id, total): (BlobId, u64) = (BlobId(input.array()?), input.number()?);
                let total: usize = usize::try_from(total).unwrap_or(usize::MAX);
                let fits: bool = total <= self.limits.tick_bytes;
                if line.offered.iter().all(|other: &BlobId| self.blobs.get(*other).is_some()) {
                    line.offered.clear();
                }
                if fits && self.blobs.get(id).is_none() {
                    line.offered.insert(id);
                }
                line.outbox.push(Frame::new(WANT, |out: &mut Vec<u8>| {
                    out.extend(id.0);
                    if fits { self.blobs.want(id, total, out) } else { out.push(DECLINED) }
                }));
                return Ok((!fits).then_some(ViewerEvent::BlobTooLarge { id, bytes: total }));
            }
            (MANIFEST | PIECE, Some(_)) => {
                line.taken[1] += 1;
                let id: BlobId = BlobId(input.array()?);
                let is_whole: bool = match kind {
                    MANIFEST => self.blobs.add_manifest(id, input.0)?,
                    _ => self.blobs.add_piece(id, input.number()?, input.0)?,
                };
                return Ok(is_whole.then_some(ViewerEvent::Blob(id)));
            }
            (WITHDRAW, Some(_)) => {
                let id: BlobId = BlobId(input.array()?);
                line.offered.remove(&id);
                self.blobs.shelve(id);
            }
            (LINK | ALLOW | UNLINK, Some(_)) => {
                line.mesh.obey(kind, input, &self.limits, &mut line.outbox)?;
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

impl Line {
    /// Lets time pass, once all that has come has been handled. Returns how long the host has been silent.
    fn wait(&mut self, elapsed: Duration, limits: &Limits) -> Result<Duration, NetError> {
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
        let silence = self.inbox.silence(elapsed);
        if silence > timeout {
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
        Ok(silence)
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
