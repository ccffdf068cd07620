//! The settings of a world.

#![forbid(unsafe_code)]

use harrow_kernels::Level;

use super::Error;
use super::rows::Position;
use crate::memory::{HUGE_PAGE, Pages};

/// The settings of a [`World`](crate::World), which are fixed once it is made.
///
/// The chunk size and the first capacity decide, with the bytes of a table's row, where chunks end,
/// and so how a sum of floats rounds. No other setting changes any result.
///
/// ```
/// use harrow_ecs::{Config, Pages, World};
///
/// let world = World::with_config(Config::new().chunk_bytes(64 << 10).pages(Pages::Plain))?;
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Config {
    pub(crate) chunk_bytes: usize,
    pub(crate) first_capacity: usize,
    pub(crate) reserve_bytes: usize,
    pub(crate) memory_limit: usize,
    pub(crate) pages: Pages,
    pub(crate) level: Option<Level>,
}

impl Config {
    /// The defaults.
    pub const fn new() -> Config {
        Config {
            chunk_bytes: 16 << 10,
            first_capacity: 16,
            reserve_bytes: 0,
            memory_limit: usize::MAX,
            pages: Pages::Huge,
            level: None,
        }
    }

    /// The size of a chunk, from 1 KiB to 2 MiB. The default is 16 KiB.
    pub const fn chunk_bytes(self, bytes: usize) -> Config {
        Config { chunk_bytes: bytes, ..self }
    }

    /// The rows of a table's first slab, from 1 to 262,144. It is rounded up to 16 rows or to whole
    /// chunks, and down to a full slab. The default is 16.
    pub const fn first_capacity(self, rows: usize) -> Config {
        Config { first_capacity: rows, ..self }
    }

    /// Memory to map when the world is made, and to keep when it shrinks. The system still supplies
    /// each page at its first use. [`Pages::Heap`] reserves nothing. The default is 0.
    pub const fn reserve_bytes(self, bytes: usize) -> Config {
        Config { reserve_bytes: bytes, ..self }
    }

    /// The most that all slabs together may take. By default there is no limit.
    pub const fn memory_limit(self, bytes: usize) -> Config {
        Config { memory_limit: bytes, ..self }
    }

    /// The pages to ask for. The default is [`Pages::Huge`].
    pub const fn pages(self, pages: Pages) -> Config {
        Config { pages, ..self }
    }

    /// Forces a level, whatever `HARROW_SIMD` says. By default it is that variable's, or else the
    /// widest that the CPU has.
    pub const fn level(self, level: Level) -> Config {
        Config { level: Some(level), ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        for (setting, value, least, most) in [
            ("chunk_bytes", self.chunk_bytes, 1 << 10, HUGE_PAGE),
            ("first_capacity", self.first_capacity, 1, Position::MAX_ROWS),
        ] {
            if !(least..=most).contains(&value) {
                return Err(Error::BadConfig { setting, value, least, most });
            }
        }
        Ok(())
    }
}

impl Default for Config {
    fn default() -> Config {
        Config::new()
    }
}
