//! The side that has the true world.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::alias::Way;
use super::frame::{Frame, PROTOCOL, TokenHash, WELCOME, check_greeting, hash_token};
use super::interest::Interest;
use super::peer::{Connection, Peer};
use super::request::{self, PANICKED};
use super::session::Greeting;
use super::sessions::Sessions;
use super::swarm::Tracker;
use super::synced::Synced;
use super::{Blobs, Limits, NetError};
use crate::save::wire::{Input, Put};
use crate::{Entity, StableId, World};

/// One viewer, as its [`Host`] knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ViewerInfo<'a> {
    /// The name that it was invited with.
    pub name: &'a str,
    /// Its connection.
    pub connection: Connection,
    /// The bytes of blobs that are still to reach it.
    pub blob_bytes_left: usize,
}

/// What [`Host::update`] has to tell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum HostEvent {
    /// A viewer has been let in.
    Joined { connection: Connection, viewer: String },
    /// A connection has ended. It has a viewer's name if it had been let in.
    Left { connection: Connection, viewer: Option<String>, error: NetError },
}

/// Shows one world to viewers, and takes their requests, which are of the type `R`. It does no I/O. The
/// [`replicate`](super) module has an example.
///
/// A viewer gets each entity that has a [synced](crate::save::Type::synced) component and isn't
/// [hidden](World::hide) from it, with those components, the synced edges among them, and the synced
/// resources. An instance comes only with its owner. An entity that is sent and has no
/// [stable id](World::stable_id) is given a random one, which then is part of the world. In place of an id
/// that was drawn from the seed, viewers get an [alias](Self::shown_id).
///
/// In each frame: pass it what has come with [`receive`](Self::receive), [`answer`](Self::answer) the
/// requests, run the game, [`update`](Self::update), and [`send`](Self::send).
pub struct Host<R = ()> {
    world: u64,
    sessions: Sessions,
    pub(super) peers: BTreeMap<Connection, Peer>,
    pub(super) tracker: Tracker,
    /// The name for the hash of each token, so that the time of a search says nothing about one.
    pub(super) invitations: BTreeMap<TokenHash, String>,
    blobs: Blobs,
    pub(super) limits: Limits,
    shares_seed: bool,
    connections: u64,
    tick: u64,
    request: PhantomData<fn() -> R>,
}

impl<R> Host<R> {
    /// A host for this world alone, with the synced types that its schema has now.
    ///
    /// # Panics
    /// If the system gives no random bytes.
    pub fn new(world: &mut World) -> Self {
        Host {
            world: world.id(),
            sessions: Sessions::new(world),
            peers: BTreeMap::new(),
            tracker: Tracker::default(),
            invitations: BTreeMap::new(),
            blobs: Blobs::default(),
            limits: Limits::default(),
            shares_seed: false,
            connections: 0,
            tick: 0,
            request: PhantomData,
        }
    }

    /// Lets whoever has `token` join as `viewer`, which is the name that things are hidden from. Make it long
    /// and random. A viewer has one connection at a time: a new one ends the old, even on a full host.
    pub fn invite(&mut self, viewer: &str, token: &str) {
        self.invitations.insert(hash_token(token), viewer.to_owned());
    }

    /// Takes back every token of a viewer, ends its connection, and forgets its interest and its budget.
    pub fn revoke(&mut self, viewer: &str) {
        self.invitations.retain(|_: &[u8; 32], name: &mut String| name != viewer);
        self.dismiss(viewer, "the invitation was revoked");
        self.sessions.remove(viewer);
        self.set_interest(viewer, None);
        self.set_budget(viewer, None);
    }

    /// Shows a viewer only what is near, or with `None` everything again. What is hidden stays hidden. It lasts
    /// until the viewer is revoked, so set it before that joins. Setting it in each tick costs nothing more.
    /// [`Interest`] has an example.
    pub fn set_interest(&mut self, viewer: &str, interest: impl Into<Option<Interest>>) {
        match interest.into() {
            Some(interest) => self.sessions.interests.insert(viewer.to_owned(), interest),
            None => self.sessions.interests.remove(viewer),
        };
    }

    /// Holds a viewer's ticks to so many bytes each, or with `None` to no limit. Blobs are not counted.
    ///
    /// The entities that don't fit wait, and are sent later as they are by then. A tick may be larger because one entity
    /// is, and then later ticks make up for it. Edges, and the entities that leave, never wait.
    ///
    /// # Panics
    /// If it is 0.
    #[track_caller]
    pub fn set_budget(&mut self, viewer: &str, bytes: impl Into<Option<usize>>) {
        match bytes.into() {
            Some(0) => panic!("a budget of 0 bytes would send nothing; give `None` for no limit"),
            Some(bytes) => self.sessions.budgets.insert(viewer.to_owned(), bytes),
            None => self.sessions.budgets.remove(viewer),
        };
    }

    /// Says how much an entity matters to a viewer, where a [budget](Self::set_budget) makes some wait. One with twice
    /// the priority waits half as long. The default is 1, and it is held between 0.01 and 100, so nothing starves.
    ///
    /// ```
    /// # use harrow_ecs::{prelude::*, replicate::*};
    /// #[derive(Component)]
    /// struct Player;
    ///
    /// let mut host: Host = Host::new(&mut World::new());
    /// host.set_budget("ada", 1200);
    /// host.set_priority(|world, _viewer, entity| if world.has::<Player>(entity) { 10.0 } else { 1.0 });
    /// ```
    pub fn set_priority(
        &mut self,
        priority: impl Fn(&World, &str, Entity) -> f32 + Send + Sync + 'static,
    ) {
        self.sessions.priority = Some(Box::new(priority));
    }

    /// Whether viewers that join from now on get the world's seed, and so can foresee its random numbers. By
    /// default they don't. Those who get it are shown every stable id as it is.
    pub fn share_seed(&mut self, share: bool) {
        self.shares_seed = share;
    }

    /// What viewers that lack the seed are shown for a stable id.
    ///
    /// An id that was drawn from the world's seed, as by [`World::assign_stable_id`], would let them search
    /// for that. They get an alias, which lasts as long as this host. Any other id stays as it is. Ids in synced
    /// values, in requests and in the text of a refusal are translated for you.
    ///
    /// ```
    /// # use harrow_ecs::{StableId, prelude::*, replicate::Host};
    /// let mut world = World::new();
    /// let host: Host = Host::new(&mut world);
    /// let door = world.spawn("door");
    /// let (drawn, chosen) = (world.assign_stable_id(door)?, StableId::from_bits(12));
    /// assert_ne!(host.shown_id(&world, drawn), drawn);
    /// assert_eq!(host.shown_id(&world, chosen), chosen);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    pub fn shown_id(&self, world: &World, id: StableId) -> StableId {
        self.sessions
            .aliases
            .for_seed(&self.sessions.secret, world.seed())
            .translate(id, Way::ToViewer)
    }

    /// Its limits, to be changed.
    pub fn limits_mut(&mut self) -> &mut Limits {
        &mut self.limits
    }

    /// The blobs that it can send.
    pub fn blobs(&self) -> &Blobs {
        &self.blobs
    }

    /// The same, to be changed.
    pub fn blobs_mut(&mut self) -> &mut Blobs {
        &mut self.blobs
    }

    /// The number of the last [`update`](Self::update), from 1.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The viewers that have joined.
    pub fn viewers(&self) -> impl Iterator<Item = ViewerInfo<'_>> {
        self.peers.iter().filter_map(|(&connection, peer): (&Connection, &Peer)| {
            Some(ViewerInfo {
                name: peer.name()?,
                connection,
                blob_bytes_left: peer.uploads.bytes_left(),
            })
        })
    }

    /// Starts a connection, for a stream that has just opened. It takes no viewer's place until it has joined:
    /// see [`Limits::joining`].
    pub fn connect(&mut self) -> Connection {
        self.connections += 1;
        let connection: Connection = Connection(self.connections);
        self.peers.insert(connection, Peer::new());
        let is_joining = |peer: &Peer| peer.is_open && peer.viewer.is_none();
        if self.peers.values().filter(|peer| is_joining(peer)).count() > self.limits.joining {
            let joining = self.peers.values_mut().filter(|peer| is_joining(peer));
            let oldest = joining.min_by_key(|peer| peer.hello.is_some());
            oldest.expect("the new one is joining").end(NetError::Full);
        }
        connection
    }

    /// Takes bytes that have come over a connection, however they are cut, and returns their number.
    pub fn receive(&mut self, connection: Connection, bytes: &[u8]) -> usize {
        if let Some(peer) = self.peers.get_mut(&connection).filter(|peer: &&mut Peer| peer.is_open)
            && let Err(error) = peer.receive(bytes, &self.limits, self.tick)
        {
            peer.end(error);
        }
        bytes.len()
    }

    /// Gives `write` the bytes that wait for a connection. It returns how many it took, and is called again
    /// while it takes all. The result is false once the stream should be closed.
    pub fn send(&mut self, connection: Connection, write: impl FnMut(&[u8]) -> usize) -> bool {
        let Some(peer) = self.peers.get_mut(&connection) else { return false };
        peer.outbox.send(write);
        peer.is_open || peer.outbox.bytes() > 0
    }

    /// Ends a connection whose stream has closed or broken.
    pub fn disconnect(&mut self, connection: Connection, cause: &str) {
        if let Some(peer) = self.peers.get_mut(&connection) {
            peer.end(peer.inbox.ended(cause));
        }
    }

    /// Ends a connection for a reason that its transport has found.
    pub(super) fn end(&mut self, connection: Connection, error: NetError) {
        if let Some(peer) = self.peers.get_mut(&connection) {
            peer.end(error);
        }
    }

    /// Calls `decide` with the name of the viewer for each request that has come, in the order of each
    /// viewer's. An error is a refusal, whose text the viewer gets after the next tick.
    ///
    /// An entity in a request is one that the viewer has been shown, or else dead. Nothing but `decide` lets a
    /// viewer change the world.
    ///
    /// # Panics
    /// As for [`update`](Self::update), or if `decide` does. Then that request is refused, and the others wait
    /// for the next call.
    #[track_caller]
    pub fn answer(
        &mut self,
        world: &mut World,
        mut decide: impl FnMut(&mut World, &str, R) -> Result<(), String>,
    ) where
        R: DeserializeOwned,
    {
        self.check_world(world);
        for peer in self.peers.values_mut() {
            let Some((view, ledger)) = peer.name().and_then(|name| self.sessions.view_of(name))
            else {
                continue;
            };
            while let Some(body) = peer.requests.pop_front() {
                let mut input = Input(&body);
                let Ok(number) = input.number() else {
                    peer.end(NetError::Malformed("a request has no number".to_owned()));
                    break;
                };
                let viewer = peer.viewer.as_deref().unwrap_or_default();
                let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
                    request::read(input, world, (view, ledger), self.limits.request_memory)
                        .map(|request| decide(world, viewer, request))
                }));
                match outcome {
                    Ok(Ok(Ok(()))) => peer.answers.push(request::answer(number, Ok(()))),
                    Ok(Ok(Err(mut reason))) => {
                        if let Some(aliases) = &ledger.aliases {
                            aliases.cover(&mut reason);
                        }
                        peer.answers.push(request::answer(number, Err(&reason)));
                    }
                    Ok(Err(error)) => peer.end(error),
                    Err(payload) => {
                        peer.answers.push(request::answer(number, Err(PANICKED)));
                        panic::resume_unwind(payload);
                    }
                }
            }
        }
    }

    /// Ends a tick, in which `elapsed` has passed: lets viewers in, and gives each what has changed in its part
    /// of the world, and some more of its blobs.
    ///
    /// # Panics
    /// If it was made for another world, or the synced types of the world's schema have changed since.
    #[track_caller]
    pub fn update(&mut self, world: &mut World, elapsed: Duration) -> Vec<HostEvent> {
        self.check_world(world);
        self.tick += 1;
        self.sessions.refresh(world, &mut self.peers);
        let mut events: Vec<HostEvent> = self.let_in(world);
        self.peers.values_mut().for_each(|peer: &mut Peer| peer.wait(elapsed, &self.limits));
        self.sessions.advance(world, &mut self.peers, (self.tick, elapsed), &self.limits);
        let blobs = Vec::from_iter(self.sessions.blobs(world));
        let seen =
            blobs.iter().filter(|it| self.peers[&it.0].is_open).map(|it| (it.0, &*it.1)).collect();
        self.tracker.update(
            &mut self.peers,
            &seen,
            &self.blobs,
            &self.limits,
            (self.tick, elapsed),
        );
        for (&connection, peer) in &mut self.peers {
            peer.beat();
            events.extend(peer.error.take().map(|error: NetError| HostEvent::Left {
                connection,
                viewer: peer.viewer.clone(),
                error,
            }));
        }
        self.peers.retain(|_: &Connection, peer: &mut Peer| !peer.is_over());
        events
    }

    #[track_caller]
    fn check_world(&mut self, world: &mut World) {
        assert!(self.world == world.id(), "this host belongs to another world; make one for each");
        if !self.sessions.synced.schema.is_same(world.schema()) {
            let synced: Synced = Synced::of(world);
            assert!(
                synced.outline == self.sessions.synced.outline
                    && synced.keys == self.sessions.synced.keys,
                "the world's synced types have changed since this host was made; call `set_schema` before `Host::new`"
            );
            self.sessions.synced = synced;
        }
    }

    fn let_in(&mut self, world: &World) -> Vec<HostEvent> {
        let mut events: Vec<HostEvent> = Vec::new();
        let greeting =
            |(connection, peer): (&Connection, &mut Peer)| Some((*connection, peer.hello.take()?));
        for (connection, hello) in
            self.peers.iter_mut().filter_map(greeting).collect::<Vec<(Connection, Vec<u8>)>>()
        {
            let viewer = self
                .check_hello(Input(&hello))
                .and_then(|it| self.make_room(connection, &it.0).map(|()| it));
            let peer: &mut Peer = self.peers.get_mut(&connection).expect("it has just greeted");
            match viewer {
                Ok((viewer, greeting)) => {
                    peer.outbox.push(Frame::new(WELCOME, |out: &mut Vec<u8>| {
                        out.counted(viewer.as_bytes());
                        self.shares_seed.then(|| out.word(world.seed()));
                    }));
                    peer.viewer = Some(viewer.clone());
                    self.sessions.join(
                        world,
                        (connection, peer),
                        greeting,
                        self.shares_seed.then(|| world.seed()),
                    );
                    events.push(HostEvent::Joined { connection, viewer });
                }
                Err(error) => peer.end(error),
            }
        }
        events
    }

    /// A viewer takes its own old place, or else a free one.
    fn make_room(&mut self, connection: Connection, viewer: &str) -> Result<(), NetError> {
        const REPLACED: &str = "the same viewer has joined over another connection";
        let old = self.viewers().find(|other| other.name == viewer).map(|other| other.connection);
        match old {
            // Or whoever held back a greeting could later end the connection that took its place.
            Some(old) if old > connection => return Err(NetError::Dismissed(REPLACED.to_owned())),
            Some(_) => self.dismiss(viewer, REPLACED),
            None if self.viewers().count() >= self.limits.connections => {
                return Err(NetError::Full);
            }
            None => {}
        }
        Ok(())
    }

    /// The token comes before the types, so that a stranger doesn't learn even those.
    fn check_hello(&self, mut input: Input<'_>) -> Result<(String, Greeting), NetError> {
        check_greeting(&mut input, PROTOCOL)?;
        let hash = hash_token(input.counted()?);
        let viewer: &String = self.invitations.get(&hash).ok_or(NetError::WrongToken)?;
        self.sessions.synced.check(&mut input)?;
        let greeting = Greeting::take(&mut input)?;
        input.end()?;
        Ok((viewer.clone(), greeting))
    }

    fn dismiss(&mut self, viewer: &str, why: &str) {
        for peer in self.peers.values_mut().filter(|peer: &&mut Peer| peer.name() == Some(viewer)) {
            peer.end(NetError::Dismissed(why.to_owned()));
        }
    }
}

impl<R> fmt::Debug for Host<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host")
            .field("tick", &self.tick)
            .field("viewers", &self.viewers().collect::<Vec<ViewerInfo<'_>>>())
            .finish()
    }
}
