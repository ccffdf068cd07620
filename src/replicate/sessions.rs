//! All of a host's sessions, and what they share: the changes of a tick, and the ledgers.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::advance::{Pass, Priority};
use super::alias::Aliases;
use super::changes::Changes;
use super::interest::Interest;
use super::ledger::Ledger;
use super::peer::{Connection, Peer};
use super::secret::Secret;
use super::session::{Greeting, Session};
use super::sight::Rules;
use super::slots::Stamp;
use super::synced::Synced;
use super::view::View;
use super::{BlobId, Limits, NetError};
use crate::World;

/// The new entities that the viewers who are joining get in one tick, together, and each at least.
const SLICE: usize = 8192;
const LEAST_SLICE: usize = 256;

pub(super) struct Sessions {
    pub(super) synced: Synced,
    pub(super) secret: Secret,
    /// For the seed that the world had at the last update.
    pub(super) aliases: Arc<Aliases>,
    changes: Changes,
    /// For the viewers who are shown aliases, and for those who know the seed. Each lasts while it has any.
    ledgers: [Option<Ledger>; 2],
    /// These go by the viewer's name.
    all: BTreeMap<String, Session>,
    pub(super) interests: BTreeMap<String, Interest>,
    pub(super) budgets: BTreeMap<String, usize>,
    pub(super) priority: Option<Box<Priority>>,
    now: Stamp,
    started: u64,
    /// It stays set if a `Serialize` or a priority panics, and then nothing here can be trusted.
    is_busy: bool,
}

impl Sessions {
    pub(super) fn new(world: &mut World) -> Sessions {
        let (synced, secret) = (Synced::of(world), Secret::new());
        Sessions {
            aliases: Arc::new(Aliases::new(&secret, world.seed())),
            changes: Changes::new(world, &synced),
            synced,
            secret,
            ledgers: [None, None],
            all: BTreeMap::new(),
            interests: BTreeMap::new(),
            budgets: BTreeMap::new(),
            priority: None,
            now: 0,
            started: 0,
            is_busy: false,
        }
    }

    pub(super) fn view_of(&self, viewer: &str) -> Option<(&View, &Ledger)> {
        let session = self.all.get(viewer).filter(|_| !self.is_busy)?;
        Some((&session.view, self.ledgers[session.ledger].as_ref()?))
    }

    pub(super) fn remove(&mut self, viewer: &str) {
        if let Some(Session { view, ledger, .. }) = self.all.remove(viewer) {
            self.close(view, ledger);
        }
    }

    fn close(&mut self, view: View, index: usize) {
        match &mut self.ledgers[index] {
            Some(ledger) if !self.is_busy && self.all.values().any(|it| it.ledger == index) => {
                view.close(ledger, &self.synced)
            }
            unused => *unused = None,
        }
    }

    /// A view of nothing, the id of its session, and its ledger.
    fn blank(&mut self, world: &World, known_seed: Option<u64>) -> (View, u64, usize) {
        let index = usize::from(known_seed == Some(world.seed()));
        let aliases = (index == 0).then(|| Arc::clone(&self.aliases));
        let was_busy = std::mem::replace(&mut self.is_busy, true);
        self.ledgers[index]
            .get_or_insert_with(|| Ledger::new(world, &self.synced, aliases, self.now));
        (self.is_busy, self.started) = (was_busy, self.started + 1);
        (View::new(&self.synced, self.now), self.secret.session(self.started), index)
    }

    /// Starts a tick.
    pub(super) fn refresh(&mut self, world: &mut World, peers: &mut BTreeMap<Connection, Peer>) {
        if self.is_busy {
            let error = NetError::Failed("encoding a value panicked".to_owned());
            peers
                .values_mut()
                .filter(|peer| peer.name().is_some())
                .for_each(|peer| peer.end(error.clone()));
            (self.all, self.ledgers, self.is_busy) = Default::default();
        }
        let overflows = self.now == Stamp::MAX - 1;
        if overflows {
            (self.ledgers, self.now) = Default::default();
        }
        self.now += 1;
        self.changes.find(world, &self.synced);
        let before = Arc::clone(&self.aliases);
        self.aliases = before.for_seed(&self.secret, world.seed());
        self.changes.everything |= before.seed != world.seed();
        self.ledgers[0]
            .iter_mut()
            .for_each(|ledger| ledger.aliases = Some(Arc::clone(&self.aliases)));
        self.is_busy = true;
        for ledger in self.ledgers.iter_mut().flatten() {
            ledger.refresh(world, &self.synced, &self.secret, &self.changes, self.now);
        }
        self.is_busy = false;
        // The seed that a viewer knows may no longer be the world's.
        let is_misplaced = |it: &Session| {
            overflows || it.ledger != usize::from(it.known_seed == Some(world.seed()))
        };
        for viewer in
            Vec::from_iter(self.all.iter().filter(|it| is_misplaced(it.1)).map(|it| it.0.clone()))
        {
            let (view, id, ledger) = self.blank(world, self.all[&viewer].known_seed);
            let session = self.all.get_mut(&viewer).expect("it was just there");
            let (index, old) = (session.ledger, session.restart(view, id, ledger));
            if !overflows {
                self.close(old, index);
            }
        }
    }

    /// Gives a viewer that has been let in its old session, if it can go on with that, or else a new one.
    pub(super) fn join(
        &mut self,
        world: &World,
        (connection, peer): (Connection, &mut Peer),
        greeting: Greeting,
        known_seed: Option<u64>,
    ) {
        let viewer = peer.viewer.clone().expect("it has been let in");
        if !self
            .all
            .get(&viewer)
            .is_some_and(|old| old.known_seed == known_seed && old.missed(greeting).is_some())
        {
            self.remove(&viewer);
            let (view, id, ledger) = self.blank(world, known_seed);
            self.all.insert(viewer.clone(), Session::new(view, id, known_seed, ledger));
        }
        self.all.get_mut(&viewer).expect("it has one by now").connect(connection, peer, greeting);
    }

    /// Gives each viewer that has room its tick.
    pub(super) fn advance(
        &mut self,
        world: &mut World,
        peers: &mut BTreeMap<Connection, Peer>,
        (tick, elapsed): (u64, Duration),
        limits: &Limits,
    ) {
        let is_filling =
            |it: &&Session| it.connection.is_ok() && (it.is_joining() || it.view.scan.is_some());
        let slice = (
            self.changes.end(),
            LEAST_SLICE.max(SLICE / self.all.values().filter(is_filling).count().max(1)),
        );
        let (mut ended, mut loose) = (Vec::new(), BTreeMap::new());
        self.is_busy = true;
        for (viewer, session) in &mut self.all {
            let ledger = self.ledgers[session.ledger].as_mut().expect("it has a session");
            let (interest, room) = (self.interests.get(viewer), self.budgets.get(viewer).copied());
            let loose = interest.map(|it| {
                &**loose
                    .entry(it.place)
                    .or_insert_with(|| it.loose(world, &self.changes.doubtful.list))
            });
            session.view.follow(&self.synced, &self.changes, ledger, loose);
            let is_in_debt = session.wait(elapsed, room);
            match session
                .connection
                .map(|connection| peers.get_mut(&connection).filter(|peer| peer.is_open))
            {
                Ok(Some(peer)) if peer.is_ready(limits) => {
                    let pass = Pass {
                        world,
                        rules: Rules {
                            synced: &self.synced,
                            viewer,
                            exist: self.changes.has_rules,
                        },
                        ledger,
                        secret: &self.secret,
                        interest,
                        priority: self.priority.as_deref(),
                        slice,
                        is_in_debt,
                        room,
                    };
                    if let Err(error) = session.advance(pass, peer, tick, limits) {
                        peer.end(error);
                        ended.push(viewer.clone());
                    }
                }
                Ok(None) => session.connection = Err(Duration::ZERO),
                Err(time) if time > limits.timeout => ended.push(viewer.clone()),
                _ => {}
            }
        }
        self.is_busy = false;
        ended.iter().for_each(|viewer| self.remove(viewer));
    }

    /// For each viewer that is connected, the blobs that it may have now.
    pub(super) fn blobs(
        &self,
        world: &World,
    ) -> impl Iterator<Item = (Connection, Cow<'_, BTreeMap<BlobId, usize>>)> {
        self.all.iter().filter_map(|(viewer, session)| {
            let rules = Rules { synced: &self.synced, viewer, exist: self.changes.has_rules };
            Some((
                session.connection.ok()?,
                session.view.blobs(world, rules, self.ledgers[session.ledger].as_ref()?),
            ))
        })
    }
}
