//! Random numbers that are a pure function of a seed, a tick, a stream, an id and an index.
//!
//! A draw names its index, so it doesn't depend on the level, the chunk, the thread or on which other
//! draws were made. It is not for cryptography.

#![forbid(unsafe_code)]

mod distributions;
#[cfg(feature = "rand_core")]
mod rng;

#[cfg(feature = "rand_core")]
pub use rng::DrawsRng;

use crate::backend::{Scalar, build};
use crate::{F32, Simd, U32, U64, for_each_level};

/// Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011).
///
/// ```
/// let words = harrow_kernels::random::philox([0; 4], [0; 2]);
/// assert_eq!(words, [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
/// ```
#[inline]
pub fn philox(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    philox_lanes::<Scalar>(counter.map(U32::splat), key).map(|word: U32<Scalar>| word.0)
}

/// [`philox`] with a counter for each lane.
#[for_each_level]
pub fn philox_lanes<S: Simd>(mut counter: [U32<S>; 4], mut key: [u32; 2]) -> [U32<S>; 4] {
    for _ in 0..10 {
        let [low_0, high_0]: [U32<S>; 2] = counter[0].mul_halves(U32::splat(0xd251_1f53));
        let [low_2, high_2]: [U32<S>; 2] = counter[2].mul_halves(U32::splat(0xcd9e_8d57));
        counter = [high_2 ^ (counter[1] ^ key[0]), low_2, high_0 ^ (counter[3] ^ key[1]), low_0];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    counter
}

/// The random numbers of one purpose in one tick. Pass it to a kernel as a uniform.
///
/// ```
/// use harrow_kernels::random::Stream;
///
/// let (seed, tick, wind) = (7, 1_000, 0);
/// let draws = Stream::new(seed, tick, wind).of(42);
/// let [gust, turn, ..] = draws.uniform4(0);
/// assert!((0.0..1.0).contains(&gust));
/// assert_eq!(turn, draws.uniform(1));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream {
    key: [u32; 2],
    salt: u32,
}

impl Stream {
    /// The stream numbered `stream` in tick `tick` of the run that has `seed`.
    pub fn new(seed: u64, tick: u64, stream: u64) -> Stream {
        let [tick, stream]: [[u32; 2]; 2] = [halves(tick), halves(stream)];
        let [low, high, salt, _]: [u32; 4] =
            philox([tick[0], tick[1], stream[0], stream[1]], halves(seed));
        Stream { key: [low, high], salt }
    }

    /// The draws that belong to `id`: an entity or a `u64`, lanes of either, or `()`.
    #[inline(always)]
    pub fn of<I: Id>(self, id: I) -> I::Draws {
        id.draws(self)
    }
}

#[inline(always)]
fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

/// Seals [`Id`].
#[doc(hidden)]
pub trait Owner {}

impl Owner for u64 {}
impl Owner for () {}
impl<S: Simd> Owner for U64<S> {}

/// What can own random draws. It is sealed.
pub trait Id: Owner {
    /// [`Draws`] or [`DrawsLanes`].
    type Draws;
    #[doc(hidden)]
    fn draws(self, stream: Stream) -> Self::Draws;
}

impl Id for u64 {
    type Draws = Draws;

    #[inline(always)]
    fn draws(self, stream: Stream) -> Draws {
        Draws(stream.of(U64::splat(self)))
    }
}

/// The draws of the stream's owner as a whole. They are those of id 0, which no entity has.
///
/// ```
/// let weather = harrow_kernels::random::Stream::new(7, 1_000, 0);
/// assert_eq!(weather.of(()).bits(0), weather.of(0).bits(0));
/// ```
impl Id for () {
    type Draws = Draws;

    #[inline(always)]
    fn draws(self, stream: Stream) -> Draws {
        stream.of(0_u64)
    }
}

impl<S: Simd> Id for U64<S> {
    type Draws = DrawsLanes<S>;

    #[inline(always)]
    fn draws(self, stream: Stream) -> DrawsLanes<S> {
        DrawsLanes { stream, id: self.to_halves() }
    }
}

/// One id's draws. Draw `n` is word `n % 4` of block `n / 4`, and a block costs as much as one draw.
///
/// A method that takes an `index` uses that draw and no other, so different indices give independent
/// values, whatever the methods. One that takes a `block` uses draws `4 * block` to `4 * block + 3`.
#[derive(Clone, Copy, Debug)]
pub struct Draws(DrawsLanes<Scalar>);

impl Draws {
    /// The four draws of block `block`, as 32 random bits each.
    #[inline]
    pub fn bits4(self, block: u32) -> [u32; 4] {
        self.0.bits4(block).map(|word: U32<Scalar>| word.0)
    }

    /// The four draws of block `block`, as multiples of 2⁻²⁴ in `[0, 1)`.
    #[inline]
    pub fn uniform4(self, block: u32) -> [f32; 4] {
        self.0.uniform4(block).map(|draw: F32<Scalar>| draw.0)
    }

    /// Draw `index`, as 32 random bits.
    #[inline]
    pub fn bits(self, index: u32) -> u32 {
        self.0.bits(index).0
    }

    /// Draw `index`, as a multiple of 2⁻²⁴ in `[0, 1)`.
    #[inline]
    pub fn uniform(self, index: u32) -> f32 {
        self.0.uniform(index).0
    }
}

/// [`Draws`] for each lane, with the same values. An index can be a constant or differ by lane.
#[derive(Clone, Copy, Debug)]
pub struct DrawsLanes<S: Simd> {
    stream: Stream,
    id: [U32<S>; 2],
}

impl<S: Simd> DrawsLanes<S> {
    /// The four draws of block `block`, as 32 random bits each.
    #[inline(always)]
    pub fn bits4(self, block: impl Into<U32<S>>) -> [U32<S>; 4] {
        philox_lanes(
            [self.id[0], self.id[1], block.into(), U32::splat(self.stream.salt)],
            self.stream.key,
        )
    }

    /// The four draws of block `block`, as multiples of 2⁻²⁴ in `[0, 1)`.
    #[inline(always)]
    pub fn uniform4(self, block: impl Into<U32<S>>) -> [F32<S>; 4] {
        let words: [U32<S>; 4] = self.bits4(block);
        build(
            #[inline(always)]
            |word: usize| unit(words[word]),
        )
    }

    /// Draw `index`, as 32 random bits.
    #[inline(always)]
    pub fn bits(self, index: impl Into<U32<S>>) -> U32<S> {
        let index: U32<S> = index.into();
        let [a, b, c, d]: [U32<S>; 4] = self.bits4(index >> 2);
        let [even, odd]: [U32<S>; 2] = (index & 2).eq(0).select([a, b], [c, d]);
        (index & 1).eq(0).select(even, odd)
    }

    /// Draw `index`, as a multiple of 2⁻²⁴ in `[0, 1)`.
    #[inline(always)]
    pub fn uniform(self, index: impl Into<U32<S>>) -> F32<S> {
        unit(self.bits(index))
    }
}

#[inline(always)]
fn unit<S: Simd>(bits: U32<S>) -> F32<S> {
    (bits >> 8).to_i32().to_f32() * (1.0 / 16_777_216.0)
}
