//! Sends blobs to one viewer, so that a tick never queues behind much of them.
//!
//! Only a window of pieces is on its way at a time. It grows while they are acknowledged as quickly as ever,
//! and shrinks once they take two ticks longer, which means that they wait in some queue.

use std::collections::{BTreeMap, HashSet, VecDeque};

use super::blob::{Blob, PIECE_BYTES};
use super::frame::{Frame, MANIFEST, OFFER, Outbox, PIECE, WITHDRAW};
use super::{BlobId, Blobs};
use crate::save::error::Problem;
use crate::save::wire::{Input, Put};

const LEAST_WINDOW: usize = 2;
const MOST_WINDOW: usize = 64;

enum Stage {
    Offered,
    /// Whether the manifest is still to go, and which pieces are.
    Wanted(bool, VecDeque<usize>),
}

struct Transfer {
    blob: Blob,
    stage: Stage,
}

pub(super) struct Uploads {
    /// The blobs that the viewer may see, of those that have been offered and aren't all sent.
    open: BTreeMap<BlobId, Transfer>,
    /// Those that it has, or has been sent.
    done: HashSet<BlobId>,
    /// The tick and the bytes of each piece that is on its way.
    flying: VecDeque<(u64, usize)>,
    acknowledged: u64,
    window: usize,
    /// In ticks: the least that a piece has taken, and the most since the last tick.
    quickest: u64,
    slowest: Option<u64>,
}

impl Uploads {
    pub(super) fn new() -> Uploads {
        Uploads {
            open: BTreeMap::new(),
            done: HashSet::new(),
            flying: VecDeque::new(),
            acknowledged: 0,
            window: LEAST_WINDOW,
            quickest: u64::MAX,
            slowest: None,
        }
    }

    /// The most that the pieces on their way can be.
    pub(super) fn bytes_flying(&self) -> usize {
        self.flying.len() * (PIECE_BYTES + 64)
    }

    pub(super) fn bytes_left(&self) -> usize {
        let left = |Transfer { blob, stage }: &Transfer| match stage {
            Stage::Offered => blob.bytes.len(),
            Stage::Wanted(_, pieces) => {
                pieces.iter().map(|index: &usize| blob.piece(*index).len()).sum()
            }
        };
        self.open
            .values()
            .map(left)
            .chain(self.flying.iter().map(|(_, bytes): &(u64, usize)| *bytes))
            .sum()
    }

    /// The viewer has had `pieces` in all.
    pub(super) fn acknowledge(&mut self, pieces: u64, tick: u64) -> Result<(), Problem> {
        while self.acknowledged < pieces {
            let (sent, _): (u64, usize) = self
                .flying
                .pop_front()
                .ok_or_else(|| Problem::new("it has had more pieces than were sent"))?;
            self.quickest = self.quickest.min(tick - sent);
            self.slowest = self.slowest.max(Some(tick - sent));
            self.acknowledged += 1;
        }
        Ok(())
    }

    /// The viewer answers an offer, which may have been withdrawn since.
    pub(super) fn want(&mut self, mut input: Input<'_>) -> Result<(), Problem> {
        let (id, how): (BlobId, u8) = (BlobId(input.array()?), input.byte()?);
        let Some(Transfer { blob, stage: stage @ Stage::Offered }) = self.open.get_mut(&id) else {
            return Ok(());
        };
        let pieces: std::ops::Range<usize> = 0..blob.bytes.len().div_ceil(PIECE_BYTES);
        *stage = match how {
            0 => Stage::Wanted(false, VecDeque::new()),
            1 => Stage::Wanted(true, pieces.collect()),
            _ => {
                let bits: &[u8] = input.bytes(pieces.len().div_ceil(8))?;
                Stage::Wanted(
                    false,
                    pieces
                        .filter(|index: &usize| bits[index / 8] >> (index % 8) & 1 != 0)
                        .collect(),
                )
            }
        };
        input.end()
    }

    /// `seen` are the blobs that the viewer may have now.
    pub(super) fn send(
        &mut self,
        seen: &BTreeMap<BlobId, usize>,
        blobs: &Blobs,
        tick: u64,
        outbox: &mut Outbox,
    ) {
        self.open.retain(|id: &BlobId, _: &mut Transfer| {
            let stays: bool = seen.contains_key(id) && blobs.whole.contains_key(id);
            if !stays {
                outbox.push(Frame::new(WITHDRAW, |out: &mut Vec<u8>| out.extend(id.0)));
            }
            stays
        });
        self.done.retain(|id: &BlobId| seen.contains_key(id));
        for id in seen.keys().filter(|id: &&BlobId| !self.done.contains(id)) {
            if let (Some(blob), false) = (blobs.whole.get(id), self.open.contains_key(id)) {
                outbox.push(Frame::new(OFFER, |out: &mut Vec<u8>| {
                    out.extend(id.0);
                    out.count(blob.bytes.len());
                }));
                self.open.insert(*id, Transfer { blob: blob.clone(), stage: Stage::Offered });
            }
        }
        match self.slowest.take().map(|slowest: u64| slowest - self.quickest) {
            Some(0) => self.window = MOST_WINDOW.min(self.window + 1),
            Some(2..) => self.window = LEAST_WINDOW.max(self.window * 3 / 4),
            _ => {}
        }
        self.open.retain(|id: &BlobId, Transfer { blob, stage }: &mut Transfer| {
            let Stage::Wanted(manifest, pieces) = stage else { return true };
            // A manifest counts as a piece.
            while self.flying.len() < self.window && (*manifest || !pieces.is_empty()) {
                let index: Option<usize> =
                    if std::mem::take(manifest) { None } else { pieces.pop_front() };
                outbox.push(Frame::new(
                    if index.is_some() { PIECE } else { MANIFEST },
                    |out: &mut Vec<u8>| {
                        out.extend(id.0);
                        index.into_iter().for_each(|index: usize| out.count(index));
                        out.extend_from_slice(
                            index.map_or(&blob.manifest, |index: usize| blob.piece(index)),
                        );
                    },
                ));
                self.flying
                    .push_back((tick, index.map_or(0, |index: usize| blob.piece(index).len())));
            }
            *manifest || !pieces.is_empty() || !self.done.insert(*id)
        });
    }
}
