//! A set of the pieces of one blob.

/// No bit at or above `count` is set.
#[derive(Clone, Default)]
pub(super) struct Pieces {
    words: Vec<u64>,
    count: usize,
}

impl Pieces {
    pub(super) fn none(count: usize) -> Pieces {
        Pieces { words: vec![0; count.div_ceil(64)], count }
    }

    pub(super) fn all(count: usize) -> Pieces {
        let word = |first: usize| u64::MAX >> (64 - (count - first).min(64));
        Pieces { words: (0..count).step_by(64).map(word).collect(), count }
    }

    /// How many pieces the blob has.
    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn is_empty(&self) -> bool {
        self.words.iter().all(|word| *word == 0)
    }

    pub(super) fn contains(&self, index: usize) -> bool {
        index < self.count && self.words[index / 64] >> (index % 64) & 1 != 0
    }

    /// The blob must have that piece.
    pub(super) fn insert(&mut self, index: usize) {
        self.words[index / 64] |= 1 << (index % 64);
    }

    /// Returns whether it was there.
    pub(super) fn remove(&mut self, index: usize) -> bool {
        let was_there = self.contains(index);
        if was_there {
            self.words[index / 64] ^= 1 << (index % 64);
        }
        was_there
    }

    pub(super) fn pop_first(&mut self) -> Option<usize> {
        let first = self.iter().next()?;
        self.remove(first);
        Some(first)
    }

    pub(super) fn and(mut self, other: &Pieces) -> Pieces {
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word &= other);
        self
    }

    pub(super) fn without(mut self, other: &Pieces) -> Pieces {
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word &= !other);
        self
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        self.words.iter().enumerate().flat_map(|(at, word)| ones(at, *word))
    }

    /// All of them, in a circle from a place that `seed` picks.
    pub(super) fn iter_from(&self, seed: u64) -> impl Iterator<Item = usize> {
        let start = (scramble(seed) % self.count.max(1) as u64) as usize;
        let later = (start / 64..self.words.len()).flat_map(|at| ones(at, self.words[at]));
        later
            .skip_while(move |index| *index < start)
            .chain(self.iter().take_while(move |index| *index < start))
    }
}

fn ones(at: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = word.trailing_zeros() as usize;
        word &= word.checked_sub(1)?;
        Some(64 * at + bit)
    })
}

/// Spreads choices out. It is no secret.
pub(super) fn scramble(seed: u64) -> u64 {
    let round = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    round(round(seed)) >> 32
}
