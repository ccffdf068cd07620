//! What viewers are shown in place of the stable ids that were drawn from the seed.
//!
//! Such an id is Philox of an entity under a key from the seed, so a viewer could search for the seed with
//! it. Running Philox backwards tells it from any other id, and gives the entity. So nothing has to be kept
//! about where an id came from, and one from an old file or of a dead entity is known too. Its alias is that
//! entity, encrypted with a secret of the host.
//!
//! Each drawn id is rung 0 of a ladder, whose other rungs are aliases. An id goes up one on its way to a
//! viewer, and down one on its way back. So no two ids ever become one, and a viewer that sends the id which
//! a guessed seed would draw names no entity, and sees no sign of whether it was right.

use std::rc::Rc;
use std::sync::Arc;

use aes::Aes128;
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use harrow_kernels::random::philox;

use super::secret::Secret;
use crate::StableId;
use crate::save::ids::translating;

/// An entity draws again only while another has the id, which takes a scene of its own world each time.
const ATTEMPTS: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum Way {
    ToViewer = 1,
    ToHost = -1,
}

#[derive(Clone, Copy)]
struct Place {
    /// The bits of the entity that the id was drawn for.
    owner: u64,
    attempt: u8,
    rung: i8,
}

pub(super) struct Aliases {
    pub(super) seed: u64,
    /// How many seeds the host has had before. The key depends on this, and never on a seed.
    era: u64,
    /// For each attempt, the two words of its stream's key, and its salt.
    streams: [[u32; 4]; ATTEMPTS],
    cipher: Aes128,
}

impl Aliases {
    pub(super) fn new(secret: &Secret, seed: u64) -> Aliases {
        Aliases::of_era(secret, seed, 0)
    }

    /// These, or their successors if the world has another seed by now.
    pub(super) fn for_seed(self: &Arc<Self>, secret: &Secret, seed: u64) -> Arc<Aliases> {
        match seed == self.seed {
            true => Arc::clone(self),
            false => Arc::new(Aliases::of_era(secret, seed, self.era + 1)),
        }
    }

    fn of_era(secret: &Secret, seed: u64, era: u64) -> Aliases {
        let halves = |number: u64| [number as u32, (number >> 32) as u32];
        let [low, high] = halves(StableId::STREAM);
        Aliases {
            seed,
            era,
            streams: std::array::from_fn(|attempt| {
                philox([attempt as u32, 0, low, high], halves(seed))
            }),
            cipher: Aes128::new(&secret.alias_key(era).into()),
        }
    }

    /// An id that is on no ladder stays as it is.
    pub(super) fn translate(&self, id: StableId, way: Way) -> StableId {
        let Some(Place { owner, attempt, rung }) = self.place_of(id) else { return id };
        match rung.saturating_add(way as i8) {
            0 => StableId::drawn(self.seed, owner, attempt.into()),
            rung => {
                let bits =
                    u128::from(owner) << 16 | u128::from(attempt) << 8 | u128::from(rung as u8);
                let mut block = bits.to_le_bytes().into();
                self.cipher.encrypt_block(&mut block);
                StableId::from_bits(u128::from_le_bytes(block.into()))
            }
        }
    }

    /// Translates the ids in a text for a viewer, but for those that the host's code has translated already.
    pub(super) fn cover(&self, text: &mut String) {
        const DIGITS: usize = 32;
        for start in 0..text.len() {
            let digits = start..start + DIGITS;
            if let Some(id) = text.get(digits.clone())
                && id.bytes().all(|digit| digit.is_ascii_hexdigit())
                && let Ok(id) = id.parse()
                && self.place_of(id).is_some_and(|place| place.rung <= 0)
            {
                let shown = self.translate(id, Way::ToViewer).to_string();
                text.replace_range(digits, &shown);
            }
        }
    }

    fn place_of(&self, id: StableId) -> Option<Place> {
        self.place_of_drawn(id).or_else(|| self.place_of_alias(id))
    }

    fn place_of_drawn(&self, id: StableId) -> Option<Place> {
        let words = [96, 64, 32, 0].map(|shift| (id.to_bits() >> shift) as u32);
        (0..).zip(self.streams).find_map(|(attempt, [key @ .., salt, _])| {
            let [low, high, rest @ ..] = unwind_philox(words, key);
            let owner = u64::from(high) << 32 | u64::from(low);
            (rest == [0, salt]).then_some(Place { owner, attempt, rung: 0 })
        })
    }

    fn place_of_alias(&self, id: StableId) -> Option<Place> {
        let mut block = id.to_bits().to_le_bytes().into();
        self.cipher.decrypt_block(&mut block);
        let bits = u128::from_le_bytes(block.into());
        let place =
            Place { owner: (bits >> 16) as u64, attempt: (bits >> 8) as u8, rung: bits as i8 };
        (bits >> 80 == 0 && usize::from(place.attempt) < ATTEMPTS && place.rung != 0)
            .then_some(place)
    }
}

/// Runs `work`, in which each stable id that goes through serde is translated, if there are aliases.
pub(super) fn translated<T>(
    aliases: Option<&Arc<Aliases>>,
    way: Way,
    work: impl FnOnce() -> T,
) -> T {
    match aliases.cloned() {
        Some(aliases) => translating(Rc::new(move |id| aliases.translate(id, way)), work),
        None => work(),
    }
}

/// The counter from which `philox` makes these words.
fn unwind_philox(mut words: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    // Each multiplier, and its inverse modulo 2³².
    const FACTORS: [(u32, u32); 2] = [(0xd251_1f53, 0x991a_7cdb), (0xcd9e_8d57, 0x6d7c_ae67)];
    const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];
    let undo = |low: u32, (factor, inverse): (u32, u32)| {
        let word = low.wrapping_mul(inverse);
        (word, ((u64::from(word) * u64::from(factor)) >> 32) as u32)
    };
    for round in (0..10).rev() {
        let key = |half: usize| key[half].wrapping_add(KEY_STEPS[half].wrapping_mul(round));
        let ((first, high_first), (third, high_third)) =
            (undo(words[3], FACTORS[0]), undo(words[1], FACTORS[1]));
        words = [first, words[0] ^ high_third ^ key(0), third, words[2] ^ high_first ^ key(1)];
    }
    words
}
