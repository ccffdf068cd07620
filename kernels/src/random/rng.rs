//! One id's draws in order, as a generator for the `rand` crates.

use rand_core::{Infallible, TryRng, utils};

use super::Draws;

impl Draws {
    /// A generator that yields draws 0, 1, 2 and so on. Those are the draws that the other methods
    /// name by index, and each call starts at 0 again: make one generator, and use it alone.
    ///
    /// ```
    /// use harrow_kernels::{rand_core::Rng, random::Stream};
    ///
    /// let draws = Stream::new(7, 0, 0).of(42);
    /// let mut rng = draws.rng();
    /// assert_eq!([rng.next_u32(), rng.next_u32()], [draws.bits(0), draws.bits(1)]);
    /// ```
    #[inline]
    pub fn rng(self) -> DrawsRng {
        DrawsRng { draws: self, next: 0, words: [0; 4] }
    }
}

/// The [`rand_core::Rng`] that [`Draws::rng`] makes. It repeats after 2³⁴ draws.
///
/// A `u64` takes two draws, the low half first. Bytes take a draw for each four or fewer, and are
/// little-endian.
#[derive(Clone, Debug)]
pub struct DrawsRng {
    draws: Draws,
    next: u64,
    /// The block of the latest draw.
    words: [u32; 4],
}

impl TryRng for DrawsRng {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        let word: usize = (self.next % 4) as usize;
        if word == 0 {
            self.words = self.draws.bits4((self.next / 4) as u32);
        }
        self.next = self.next.wrapping_add(1);
        Ok(self.words[word])
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_u64_via_u32(self)
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}
