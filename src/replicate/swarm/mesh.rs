//! A viewer's side: its links, what it asks each mate for, and how fast it serves them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::link::{Arrival, Ask, Link};
use super::pace::Pace;
use crate::replicate::frame::{
    ALLOW, Frame, GOT, HEARTBEAT, LINK, MOST_ALLOWED, Outbox, REPORT, SHARE,
};
use crate::replicate::pieces::Pieces;
use crate::replicate::{BlobId, Blobs, Limits};
use crate::save::error::Problem;
use crate::save::wire::{Input, Put};

/// How much longer than usual a mate may take, before its pieces are asked of others.
const PATIENCE: Duration = Duration::from_millis(400);
/// A viewer that has heard nothing from the host for this long serves nobody, since a blob may be hidden by now.
const LEASE: Duration = HEARTBEAT.saturating_mul(2);
/// How many of a mate's pieces are compared to find the rarest.
const SAMPLE: usize = 32;

/// It lasts for one connection to the host.
#[derive(Default)]
pub(in crate::replicate) struct Mesh {
    pub(in crate::replicate) links: BTreeMap<u64, Link>,
    /// The address that the host has been given.
    address: Option<String>,
    now: Duration,
    pace: Pace,
    /// The bytes that have come from the host since the last frame.
    pub(in crate::replicate) received: usize,
    asks: u64,
    /// The bytes that it has sent ahead of its upload rate.
    debt: f64,
    /// The link that was served last.
    served: u64,
}

impl Mesh {
    /// Tells the host, if the viewer has started or stopped to share.
    pub(in crate::replicate) fn share(&mut self, address: Option<&str>, to_host: &mut Outbox) {
        if self.address.as_deref() != address {
            self.address = address.map(str::to_owned);
            self.links.values_mut().for_each(Link::disconnect);
            to_host.push(Frame::new(SHARE, |out| {
                address.inspect(|address| out.counted(address.as_bytes()));
            }));
        }
    }

    /// Takes a `LINK`, an `ALLOW` or an `UNLINK` from the host.
    pub(in crate::replicate) fn obey(
        &mut self,
        kind: u8,
        mut input: Input<'_>,
        limits: &Limits,
        to_host: &mut Outbox,
    ) -> Result<(), Problem> {
        let number = input.number()?;
        match kind {
            LINK => {
                let secret = input.array()?;
                let address = if input.0.is_empty() { None } else { Some(input.text()?.into()) };
                let accepts = self.address.is_some() && self.links.len() < limits.links;
                if accepts {
                    self.links.insert(number, Link::new(secret, address, self.now));
                }
                to_host.push(report(number, accepts));
            }
            ALLOW => {
                let count = MOST_ALLOWED.min(input.0.len() / size_of::<BlobId>());
                let ids = (0..count).map(|_| input.array().map(BlobId));
                let allowed = ids.collect::<Result<_, _>>()?;
                if let Some(link) = self.links.get_mut(&number) {
                    link.allowed = allowed;
                }
            }
            _ => _ = self.links.remove(&number),
        }
        input.end()
    }

    /// Ends a frame, and returns the blobs that have become whole. `silence` is the host's.
    pub(in crate::replicate) fn update(
        &mut self,
        blobs: &mut Blobs,
        limits: &Limits,
        (elapsed, silence): (Duration, Duration),
        to_host: &mut Outbox,
    ) -> Vec<BlobId> {
        self.now = self.now.saturating_add(elapsed);
        let counts = self.links.values_mut().map(|link| &mut link.received);
        self.pace.measure(counts.chain([&mut self.received]).map(std::mem::take).sum(), elapsed);
        let mut arrivals = Vec::new();
        self.links.retain(|number, link| {
            let stays =
                !link.is_lost && link.update(blobs, limits, self.now, &mut arrivals).is_ok();
            if !stays {
                to_host.push(report(*number, false));
            }
            stays
        });
        for Arrival { ask, .. } in &arrivals {
            to_host.push(Frame::of_piece(GOT, ask.id.0, ask.index, &[]));
        }
        self.pace.adapt(&arrivals, self.now, elapsed);
        self.fetch(blobs);
        if silence < LEASE {
            self.serve(blobs, limits.upload_rate, elapsed);
        }
        arrivals.iter().filter(|it| it.completes_blob).map(|it| it.ask.id).collect()
    }

    /// Fills the window, each time from the mate that is likely to answer first.
    fn fetch(&mut self, blobs: &Blobs) {
        let (now, patience) =
            (self.now, PATIENCE.saturating_add(self.pace.usual.saturating_mul(2)));
        let is_prompt = |link: &Link| link.asked.front().is_none_or(|it| now - it.time <= patience);
        // Viewers differ in their links' numbers, so they start their searches in different places.
        let own = self.links.keys().fold(0, |all, number| all ^ number);
        let mut mates = Vec::from_iter(self.links.values_mut().filter(|link| is_prompt(link)));
        // The pieces that are here or on their way.
        let mut covered: BTreeMap<BlobId, Option<Pieces>> = BTreeMap::new();
        for id in mates.iter().flat_map(|link| link.trades.keys()) {
            covered.entry(*id).or_insert_with(|| blobs.held(*id));
        }
        let mut flying = 0;
        for ask in mates.iter().flat_map(|link| &link.asked) {
            cover(&mut covered, ask);
            flying += 1;
        }
        let mut useful = Vec::from_iter(0..mates.len());
        let wait = |link: &Link| link.latest.saturating_mul(link.asked.len() as u32 + 1);
        while flying < self.pace.window.pieces()
            && let Some(&at) =
                useful.iter().min_by_key(|at| (wait(mates[**at]), mates[**at].asked.len()))
        {
            self.asks += 1;
            let seed = self.asks ^ own << 32;
            let Some((id, index)) = rarest(mates[at], &mates, &covered, seed) else {
                useful.retain(|other| *other != at);
                continue;
            };
            let ask = Ask { id, index, time: now };
            cover(&mut covered, &ask);
            mates[at].ask(ask);
            flying += 1;
        }
        self.pace.was_full = flying >= self.pace.window.pieces();
    }

    /// Answers its mates in turn, a piece at a time, within `rate` bytes a second.
    fn serve(&mut self, blobs: &Blobs, rate: usize, elapsed: Duration) {
        let mut budget = rate as f64 * elapsed.as_secs_f64() - self.debt;
        let mut turns = Vec::from_iter(&mut self.links);
        let next = turns.partition_point(|(number, _)| **number <= self.served);
        turns.rotate_left(next);
        while !turns.is_empty() {
            turns.retain_mut(|(number, link)| {
                let may_send = budget > 0.0 || rate == usize::MAX;
                let Some(bytes) = may_send.then(|| link.serve(blobs)).flatten() else {
                    return false;
                };
                (budget, self.served) = (budget - bytes as f64, **number);
                true
            });
        }
        self.debt = if rate == usize::MAX { 0.0 } else { (-budget).max(0.0) };
    }
}

fn report(link: u64, is_ready: bool) -> Frame {
    Frame::new(REPORT, |out| {
        out.number(link);
        out.push(is_ready.into());
    })
}

fn cover(covered: &mut BTreeMap<BlobId, Option<Pieces>>, ask: &Ask) {
    if let Some(Some(pieces)) = covered.get_mut(&ask.id) {
        pieces.insert(ask.index);
    }
}

/// A piece that `link` has and that isn't covered: the one that the fewest mates have, of a sample.
fn rarest(
    link: &Link,
    mates: &[&mut Link],
    covered: &BTreeMap<BlobId, Option<Pieces>>,
    seed: u64,
) -> Option<(BlobId, usize)> {
    link.trades.iter().find_map(|(id, trade)| {
        let useful = trade.theirs.clone().without(covered[id].as_ref()?);
        let others = Vec::from_iter(mates.iter().filter_map(|mate| mate.trades.get(id)));
        let copies = |index: &usize| others.iter().filter(|it| it.theirs.contains(*index)).count();
        Some((*id, useful.iter_from(seed).take(SAMPLE).min_by_key(copies)?))
    })
}
