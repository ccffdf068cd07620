//! Large values that never change, such as maps, named by their hash.
//!
//! A blob is cut into pieces of one size. Its *manifest* is its length and the hash of each piece, and its id
//! is the hash of that. So each piece can be checked alone, whoever it came from.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest, Sha256};

use super::pieces::Pieces;
use crate::save::error::Problem;
use crate::save::wire::Input;

pub(super) const PIECE_BYTES: usize = 16 << 10;

// What a viewer wants of a blob that it is offered.
pub(super) const NOTHING: u8 = 0;
pub(super) const ALL: u8 = 1;
/// A bit for each piece follows.
const SOME: u8 = 2;
/// It lacks the blob, and has no room for it.
pub(super) const DECLINED: u8 = 3;

/// The name of a blob: 32 bytes of SHA-256, written as hex digits.
///
/// Put it in a synced component or resource. The host sends the blob to just the viewers who see that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlobId(pub(super) [u8; 32]);

thread_local! {
    static MENTIONED: RefCell<Option<Vec<BlobId>>> = const { RefCell::new(None) };
}

/// The result of `work`, and each id that it serialised.
pub(super) fn mentioned_in<T>(work: impl FnOnce() -> T) -> (T, Vec<BlobId>) {
    struct End;

    impl Drop for End {
        fn drop(&mut self) {
            MENTIONED.set(None);
        }
    }

    MENTIONED.set(Some(Vec::new()));
    let _end: End = End;
    (work(), MENTIONED.take().unwrap_or_default())
}

impl fmt::Display for BlobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte: &u8| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for BlobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for BlobId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A thread that is ending encodes no tick.
        let _ = MENTIONED.try_with(|all: &RefCell<Option<Vec<BlobId>>>| {
            all.borrow_mut().iter_mut().for_each(|all: &mut Vec<BlobId>| all.push(*self))
        });
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for BlobId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<BlobId, D::Error> {
        let text: String = String::deserialize(deserializer)?;
        let digits: Option<Vec<u32>> = text.chars().map(|digit: char| digit.to_digit(16)).collect();
        match digits.filter(|digits: &Vec<u32>| digits.len() == 64) {
            Some(digits) => Ok(BlobId(std::array::from_fn(|byte: usize| {
                (digits[2 * byte] << 4 | digits[2 * byte + 1]) as u8
            }))),
            None => Err(de::Error::invalid_value(
                de::Unexpected::Str(&text),
                &"the 64 hex digits of a blob's id",
            )),
        }
    }
}

/// How much of some blobs has arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes that have.
    pub done: usize,
    /// All their bytes.
    pub total: usize,
}

#[derive(Clone)]
pub(super) struct Blob {
    pub(super) manifest: Arc<[u8]>,
    pub(super) bytes: Arc<[u8]>,
}

impl Blob {
    pub(super) fn piece(&self, index: usize) -> &[u8] {
        self.bytes.chunks(PIECE_BYTES).nth(index).unwrap_or_default()
    }
}

#[derive(Clone, Default)]
struct Partial {
    progress: Progress,
    manifest: Option<Arc<[u8]>>,
    /// Empty until the manifest has come.
    pieces: Vec<Option<Box<[u8]>>>,
    held: Pieces,
}

/// The blobs that a host or a viewer has. They are not part of a world, so saving them is up to you. Give a
/// viewer those that you have cached, and they aren't sent again.
///
/// ```
/// # use harrow_ecs::replicate::Blobs;
/// let mut blobs = Blobs::default();
/// let map = blobs.insert(vec![7; 100_000]);
/// assert_eq!(blobs.get(map).unwrap().len(), 100_000);
/// ```
#[derive(Clone, Default)]
pub struct Blobs {
    pub(super) whole: HashMap<BlobId, Blob>,
    partial: HashMap<BlobId, Partial>,
    /// The partial ones that the host has stopped sending, oldest first.
    shelved: VecDeque<BlobId>,
}

const MOST_SHELVED: usize = 8;

impl Blobs {
    /// Adds a blob, and returns its id. It hashes every byte.
    pub fn insert(&mut self, bytes: impl Into<Arc<[u8]>>) -> BlobId {
        let bytes: Arc<[u8]> = bytes.into();
        let hashes = bytes.chunks(PIECE_BYTES).flat_map(Sha256::digest);
        let manifest: Arc<[u8]> =
            (bytes.len() as u64).to_le_bytes().into_iter().chain(hashes).collect();
        let id: BlobId = BlobId(Sha256::digest(&manifest).into());
        self.partial.remove(&id);
        self.whole.insert(id, Blob { manifest, bytes });
        id
    }

    /// A blob that is all there.
    pub fn get(&self, id: BlobId) -> Option<&Arc<[u8]>> {
        Some(&self.whole.get(&id)?.bytes)
    }

    /// Forgets a blob or what has come of it, and returns it if it was all there. If it is still in view, it
    /// comes again only when the viewer next joins.
    pub fn remove(&mut self, id: BlobId) -> Option<Arc<[u8]>> {
        self.partial.remove(&id);
        Some(self.whole.remove(&id)?.bytes)
    }

    /// How much of a blob is there, if it is known at all.
    pub fn progress(&self, id: BlobId) -> Option<Progress> {
        let whole = |bytes: &Arc<[u8]>| Progress { done: bytes.len(), total: bytes.len() };
        self.get(id).map(whole).or_else(|| Some(self.partial.get(&id)?.progress))
    }

    /// The pieces that are here, of a blob whose manifest is.
    pub(super) fn held(&self, id: BlobId) -> Option<Pieces> {
        match self.get(id) {
            Some(bytes) => Some(Pieces::all(bytes.len().div_ceil(PIECE_BYTES))),
            None => {
                self.partial.get(&id).filter(|it| it.manifest.is_some()).map(|it| it.held.clone())
            }
        }
    }

    pub(super) fn piece(&self, id: BlobId, index: usize) -> Option<&[u8]> {
        match self.get(id) {
            Some(bytes) => bytes.chunks(PIECE_BYTES).nth(index),
            None => self.partial.get(&id)?.pieces.get(index)?.as_deref(),
        }
    }

    /// Keeps what has come of a blob for a while, in case it is offered again.
    pub(super) fn shelve(&mut self, id: BlobId) {
        self.shelved.push_back(id);
        for old in self.shelved.drain(..self.shelved.len().saturating_sub(MOST_SHELVED)) {
            self.partial.remove(&old);
        }
    }

    /// Writes what it lacks of a blob that is offered.
    pub(super) fn want(&mut self, id: BlobId, total: usize, out: &mut Vec<u8>) {
        self.shelved.retain(|other: &BlobId| *other != id);
        if self.whole.contains_key(&id) {
            return out.push(NOTHING);
        }
        let partial: &Partial = self.partial.entry(id).or_insert_with(|| Partial {
            progress: Progress { done: 0, total },
            ..Partial::default()
        });
        out.push(if partial.manifest.is_some() { SOME } else { ALL });
        let bits = |eight: &[Option<Box<[u8]>>]| {
            eight.iter().rev().fold(0, |bits: u8, piece: &Option<Box<[u8]>>| {
                bits << 1 | u8::from(piece.is_none())
            })
        };
        out.extend(partial.pieces.chunks(8).map(bits));
    }

    /// These two return whether the blob has just become whole.
    pub(super) fn add_manifest(&mut self, id: BlobId, manifest: &[u8]) -> Result<bool, Problem> {
        let Some(partial) =
            self.partial.get_mut(&id).filter(|partial: &&mut Partial| partial.manifest.is_none())
        else {
            return Ok(false);
        };
        let pieces: usize = partial.progress.total.div_ceil(PIECE_BYTES);
        let is_sound: bool = Input(manifest).word()? == partial.progress.total as u64
            && manifest.len() == 8 + 32 * pieces;
        if !is_sound || BlobId(Sha256::digest(manifest).into()) != id {
            self.partial.remove(&id);
            return Err(Problem::new(format_args!(
                "the manifest of the blob {id} has another hash or length"
            )));
        }
        (partial.manifest, partial.pieces) = (Some(manifest.into()), vec![None; pieces]);
        partial.held = Pieces::none(pieces);
        Ok(self.finish(id))
    }

    pub(super) fn add_piece(
        &mut self,
        id: BlobId,
        index: u64,
        bytes: &[u8],
    ) -> Result<bool, Problem> {
        let Some(partial) = self.partial.get_mut(&id) else { return Ok(false) };
        let index: usize = usize::try_from(index).unwrap_or(usize::MAX);
        let hash: Option<&[u8]> = partial
            .manifest
            .as_ref()
            .and_then(|manifest: &Arc<[u8]>| manifest[8..].chunks(32).nth(index));
        if hash != Some(&Sha256::digest(bytes)[..])
            || bytes.len() != PIECE_BYTES.min(partial.progress.total - index * PIECE_BYTES)
        {
            return Err(Problem::new(format_args!(
                "piece {index} of the blob {id} has the wrong hash"
            )));
        }
        if partial.pieces[index].replace(bytes.into()).is_none() {
            partial.progress.done += bytes.len();
            partial.held.insert(index);
        }
        Ok(self.finish(id))
    }

    fn finish(&mut self, id: BlobId) -> bool {
        let Progress { done, total }: Progress = self.partial[&id].progress;
        if done == total
            && let Some(Partial { manifest: Some(manifest), pieces, .. }) = self.partial.remove(&id)
        {
            let bytes: Arc<[u8]> =
                pieces.into_iter().flatten().collect::<Vec<Box<[u8]>>>().concat().into();
            self.whole.insert(id, Blob { manifest, bytes });
        }
        done == total
    }
}

impl fmt::Debug for Blobs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Blobs")
            .field("whole", &self.whole.len())
            .field("partial", &self.partial.len())
            .finish()
    }
}
