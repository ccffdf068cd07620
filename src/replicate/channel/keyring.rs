//! Strong keys from tokens that may be weak.
//!
//! A token's key is the oblivious pseudorandom function of RFC 9497, under a secret that only the answering
//! side has. So nobody else can work out the key of a guess without asking that side, once for each.

use std::collections::BTreeMap;

use os_random::{OsRng, RngCore};
use sha2::{Digest, Sha256};
use voprf::{OprfServer, Ristretto255};

use crate::replicate::frame::TokenHash;

pub(super) type Salt = [u8; 16];
/// Stands for a key in one handshake, and can't be matched with what stands for it in another.
pub(super) type Tag = [u8; 16];

/// A list of tags is padded to a multiple of this, so its length says little.
pub(super) const TAGS_STEP: usize = 16;
/// The most keys that are worked out in one call.
const NEW_KEYS: usize = 32;

pub(super) struct Key {
    pub(super) for_noise: [u8; 32],
    for_tags: [u8; 32],
}

impl Key {
    /// From the 64 bytes that the function gives.
    pub(super) fn new(output: &[u8]) -> Key {
        let (halves, _) = output.as_chunks();
        Key { for_noise: halves[0], for_tags: halves[1] }
    }

    pub(super) fn tag(&self, salt: &Salt) -> Tag {
        Sha256::new_with_prefix(self.for_tags).chain_update(salt).finalize().as_chunks().0[0]
    }
}

/// The keys of the tokens that a side accepts.
pub(in crate::replicate) struct Keyring {
    pub(super) function: OprfServer<Ristretto255>,
    keys: BTreeMap<TokenHash, Key>,
}

impl Keyring {
    pub(in crate::replicate) fn new() -> Keyring {
        let function = OprfServer::new(&mut OsRng).expect("a random seed gives a key");
        Keyring { function, keys: BTreeMap::new() }
    }

    /// Goes some way to having the keys of just these tokens, and returns whether it has.
    pub(in crate::replicate) fn follow<T>(&mut self, tokens: &BTreeMap<TokenHash, T>) -> bool {
        if self.keys.keys().eq(tokens.keys()) {
            return true;
        }
        self.keys.retain(|token, _| tokens.contains_key(token));
        let new = tokens.keys().filter(|token| !self.keys.contains_key(*token));
        for token in Vec::from_iter(new.take(NEW_KEYS)) {
            let output = self.function.evaluate(token).expect("a hash is a valid input");
            self.keys.insert(*token, Key::new(&output));
        }
        self.keys.len() == tokens.len()
    }

    /// The tag of each key, among random ones.
    pub(super) fn tags(&self, salt: &Salt) -> Vec<Tag> {
        let mut tags = Vec::from_iter(self.keys.values().map(|key| key.tag(salt)));
        tags.resize(tags.len().max(1).next_multiple_of(TAGS_STEP), Tag::default());
        OsRng.fill_bytes(tags[self.keys.len()..].as_flattened_mut());
        tags.sort_unstable();
        tags
    }

    /// It looks at every key, so that its time doesn't say which it found.
    pub(super) fn find(&self, salt: &Salt, tag: &Tag) -> Option<(&TokenHash, &Key)> {
        self.keys.iter().fold(None, |found, it| (it.1.tag(salt) == *tag).then_some(it).or(found))
    }
}
