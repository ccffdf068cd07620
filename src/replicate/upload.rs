//! Sends blobs to one viewer, a window of pieces at a time, and knows which pieces it lacks.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::blob::{ALL, Blob, DECLINED, NOTHING, PIECE_BYTES};
use super::frame::{Frame, MANIFEST, OFFER, Outbox, PIECE, WITHDRAW};
use super::pieces::Pieces;
use super::window::Window;
use super::{BlobId, Blobs};
use crate::save::error::Problem;
use crate::save::wire::{Input, Put};

struct Transfer {
    blob: Blob,
    lacks_manifest: bool,
    /// The pieces that the viewer neither has nor has been sent, once it has answered the offer.
    lacks: Option<Pieces>,
}

/// A piece on its way. A manifest counts as one, of no bytes.
struct Flight {
    tick: u64,
    piece: (BlobId, Option<usize>),
    bytes: usize,
}

pub(super) struct Uploads {
    /// The blobs that the viewer may see, of those that have been offered and aren't all sent.
    open: BTreeMap<BlobId, Transfer>,
    /// The others that it may see: true if it has that blob or has been sent it, and false if it declined.
    done: HashMap<BlobId, bool>,
    flying: VecDeque<Flight>,
    /// How many pieces it has had from the host, and from other viewers.
    pub(super) acknowledged: u64,
    pub(super) relayed: u64,
    window: Window,
    was_full: bool,
    /// In ticks: the least that a piece has taken, and the most since the last tick.
    quickest: u64,
    slowest: Option<u64>,
    /// The least that a piece other than a manifest has taken.
    round_trip: Option<u64>,
}

impl Uploads {
    pub(super) fn new() -> Uploads {
        Uploads {
            open: BTreeMap::new(),
            done: HashMap::new(),
            flying: VecDeque::new(),
            acknowledged: 0,
            relayed: 0,
            window: Window::default(),
            was_full: false,
            quickest: u64::MAX,
            slowest: None,
            round_trip: None,
        }
    }

    /// The most that the pieces on their way can be.
    pub(super) fn bytes_flying(&self) -> usize {
        self.flying.len() * (PIECE_BYTES + 64)
    }

    pub(super) fn bytes_left(&self) -> usize {
        let left = |Transfer { blob, lacks, .. }: &Transfer| match lacks {
            None => blob.bytes.len(),
            Some(pieces) => pieces.iter().map(|index| blob.piece(index).len()).sum(),
        };
        self.open.values().map(left).chain(self.flying.iter().map(|flight| flight.bytes)).sum()
    }

    /// The ticks that a piece takes at best. Until one has arrived, it goes by a manifest.
    pub(super) fn round_trip(&self) -> u32 {
        self.round_trip.unwrap_or(self.quickest).try_into().unwrap_or(u32::MAX)
    }

    /// Each blob that the viewer has asked for, with the pieces that it lacks.
    pub(super) fn wanted(&self) -> impl Iterator<Item = (BlobId, &Pieces)> {
        self.open.iter().filter_map(|(id, transfer)| Some((*id, transfer.lacks.as_ref()?)))
    }

    pub(super) fn lacks(&self, id: BlobId) -> Option<&Pieces> {
        self.open.get(&id)?.lacks.as_ref()
    }

    /// Whether the viewer may see a blob, and has it or has asked for it.
    pub(super) fn takes(&self, id: BlobId) -> bool {
        self.lacks(id).is_some() || self.done.get(&id) == Some(&true)
    }

    /// The viewer has had `pieces` in all.
    pub(super) fn acknowledge(&mut self, pieces: u64, tick: u64) -> Result<(), Problem> {
        while self.acknowledged < pieces {
            let flight = (self.flying.pop_front())
                .ok_or_else(|| Problem::new("it has had more pieces than were sent"))?;
            self.quickest = self.quickest.min(tick - flight.tick);
            self.slowest = self.slowest.max(Some(tick - flight.tick));
            if flight.piece.1.is_some() {
                self.round_trip = Some(self.round_trip.unwrap_or(u64::MAX).min(tick - flight.tick));
            }
            self.acknowledged += 1;
        }
        Ok(())
    }

    /// The viewer answers an offer, which may have been withdrawn since.
    pub(super) fn want(&mut self, mut input: Input<'_>) -> Result<(), Problem> {
        let (id, how) = (BlobId(input.array()?), input.byte()?);
        let Some(transfer) = self.open.get_mut(&id).filter(|it| it.lacks.is_none()) else {
            return Ok(());
        };
        let count = transfer.blob.bytes.len().div_ceil(PIECE_BYTES);
        match how {
            NOTHING | DECLINED => {
                self.open.remove(&id);
                self.done.insert(id, how == NOTHING);
            }
            ALL => (transfer.lacks_manifest, transfer.lacks) = (true, Some(Pieces::all(count))),
            _ => {
                let (bits, mut lacks) = (input.bytes(count.div_ceil(8))?, Pieces::none(count));
                let is_set = |index: &usize| bits[index / 8] >> (index % 8) & 1 != 0;
                (0..count).filter(is_set).for_each(|index| lacks.insert(index));
                transfer.lacks = Some(lacks);
            }
        }
        input.end()
    }

    /// The viewer has had a piece from another viewer.
    pub(super) fn got(&mut self, mut input: Input<'_>) -> Result<(), Problem> {
        let (id, index) = (BlobId(input.array()?), input.index(usize::MAX, "piece")?);
        let lacks = self.open.get_mut(&id).and_then(|transfer| transfer.lacks.as_mut());
        self.relayed += u64::from(lacks.is_some_and(|lacks| lacks.remove(index)));
        if let Some(flight) = self.flying.iter_mut().find(|it| it.piece == (id, Some(index))) {
            flight.bytes = 0;
        }
        input.end()
    }

    /// Offers and withdraws blobs. `seen` are those that the viewer may have now.
    pub(super) fn offer(
        &mut self,
        seen: &BTreeMap<BlobId, usize>,
        blobs: &Blobs,
        outbox: &mut Outbox,
    ) {
        self.open.retain(|id, _| {
            let stays = seen.contains_key(id) && blobs.whole.contains_key(id);
            if !stays {
                outbox.push(Frame::new(WITHDRAW, |out| out.extend(id.0)));
            }
            stays
        });
        self.done.retain(|id, _| seen.contains_key(id));
        for id in seen.keys().filter(|id| !self.done.contains_key(id)) {
            if let (Some(blob), false) = (blobs.whole.get(id), self.open.contains_key(id)) {
                outbox.push(Frame::new(OFFER, |out| {
                    out.extend(id.0);
                    out.count(blob.bytes.len());
                }));
                let transfer = Transfer { blob: blob.clone(), lacks_manifest: false, lacks: None };
                self.open.insert(*id, transfer);
            }
        }
    }

    /// Fills the window with what `choose` picks of the pieces that the viewer lacks. Returns the bytes sent.
    ///
    /// If the viewer `has_mates`, whose pieces fill its link too, the window shrinks sooner, and to one piece
    /// in place of two.
    pub(super) fn send(
        &mut self,
        tick: u64,
        has_mates: bool,
        outbox: &mut Outbox,
        mut choose: impl FnMut(BlobId, &Pieces) -> Option<usize>,
    ) -> usize {
        match self.slowest.take().map(|slowest| slowest - self.quickest) {
            Some(0) if self.was_full => self.window.grow(1),
            Some(1) if has_mates => self.window.shrink(),
            Some(2..) => self.window.shrink(),
            _ => {}
        }
        self.window.widen_to(if has_mates { 1 } else { 2 });
        let before = outbox.bytes();
        self.open.retain(|&id, Transfer { blob, lacks_manifest, lacks }| {
            let Some(lacks) = lacks else { return true };
            while self.flying.len() < self.window.pieces() {
                let (frame, index) = if std::mem::take(lacks_manifest) {
                    let write = |out: &mut Vec<u8>| out.extend(id.0.iter().chain(&*blob.manifest));
                    (Frame::new(MANIFEST, write), None)
                } else if let Some(index) = choose(id, lacks) {
                    lacks.remove(index);
                    (Frame::of_piece(PIECE, id.0, index, blob.piece(index)), Some(index))
                } else {
                    break;
                };
                outbox.push(frame);
                let bytes = index.map_or(0, |index| blob.piece(index).len());
                self.flying.push_back(Flight { tick, piece: (id, index), bytes });
            }
            let stays = *lacks_manifest || !lacks.is_empty();
            if !stays {
                self.done.insert(id, true);
            }
            stays
        });
        self.was_full = self.flying.len() >= self.window.pieces();
        outbox.bytes() - before
    }
}
