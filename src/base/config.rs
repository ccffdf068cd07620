//! The settings of a world.

#![forbid(unsafe_code)]

use harrow_kernels::Level;

use super::Error;
use crate::memory::{HUGE_PAGE, Pages};

/// The settings of a [`World`](crate::World), which are fixed once it is made.
///
/// The chunk size decides, with the bytes of a table's row, where chunks end. Apart from that and the seed,
/// no setting changes any result.
///
/// ```
/// use harrow_ecs::{Config, Pages, World};
///
/// let world = World::with_config(Config::new().chunk_bytes(64 << 10).pages(Pages::Plain))?;
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    pub(crate) chunk_bytes: usize,
    pub(crate) first_capacity: usize,
    pub(crate) reserve_bytes: usize,
    pub(crate) memory_limit: usize,
    pub(crate) pages: Pages,
    pub(crate) level: Option<Level>,
    pub(crate) seed: Option<u64>,
    pub(crate) threads: Option<usize>,
    #[cfg(feature = "threads")]
    pub(crate) thread_pool: Option<std::sync::Arc<rayon_core::ThreadPool>>,
    pub(crate) parallel_rows: usize,
}

impl Config {
    /// The defaults.
    pub const fn new() -> Config {
        Config {
            chunk_bytes: 16 << 10,
            first_capacity: 16,
            reserve_bytes: 0,
            memory_limit: usize::MAX,
            pages: Pages::Advised,
            level: None,
            seed: None,
            threads: None,
            #[cfg(feature = "threads")]
            thread_pool: None,
            parallel_rows: 32_768,
        }
    }

    /// The size of a chunk, from 1 KiB to 2 MiB. The default is 16 KiB. Its rows are a power of two from 16
    /// to 4,096, so a real chunk is usually between 0.75 and 1.5 times this size.
    pub fn chunk_bytes(self, bytes: usize) -> Config {
        Config { chunk_bytes: bytes, ..self }
    }

    /// The rows that a table first has room for, from 1 to 262,144. It is rounded up to a power of two, and
    /// down to a full slab. The default is 16.
    pub fn first_capacity(self, rows: usize) -> Config {
        Config { first_capacity: rows, ..self }
    }

    /// Memory to map when the world is made, and to keep when it shrinks. The system still supplies
    /// each page at its first use. [`Pages::Heap`] reserves nothing. The default is 0.
    pub fn reserve_bytes(self, bytes: usize) -> Config {
        Config { reserve_bytes: bytes, ..self }
    }

    /// The most that all slabs together may take. By default there is no limit.
    pub fn memory_limit(self, bytes: usize) -> Config {
        Config { memory_limit: bytes, ..self }
    }

    /// The pages to ask for. The default is [`Pages::Advised`].
    pub fn pages(self, pages: Pages) -> Config {
        Config { pages, ..self }
    }

    /// Forces a level, whatever `HARROW_SIMD` says. By default it is that variable's, or else the
    /// widest that the CPU has.
    pub fn level(self, level: Level) -> Config {
        Config { level: Some(level), ..self }
    }

    /// The seed of the systems' random streams. By default it comes from the operating system, and
    /// [`World::seed`](crate::World::seed) reads it back.
    pub fn seed(self, seed: u64) -> Config {
        Config { seed: Some(seed), ..self }
    }

    /// Gives the world this many threads of its own, from 1 to 1,024. With 1, or without the feature
    /// `threads`, all work is done on the caller's. By default it uses rayon's current pool.
    pub fn threads(self, count: usize) -> Config {
        Config { threads: Some(count), ..self }
    }

    /// Uses a `rayon::ThreadPool` of yours, whatever [`threads`](Self::threads) says.
    #[cfg(feature = "threads")]
    pub fn thread_pool(self, pool: std::sync::Arc<rayon_core::ThreadPool>) -> Config {
        Config { thread_pool: Some(pool), ..self }
    }

    /// The fewest rows for which a query goes to several threads, at least 1. The default is 32,768;
    /// lower it if each entity takes long.
    pub fn parallel_rows(self, rows: usize) -> Config {
        Config { parallel_rows: rows, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        for (setting, value, least, most) in [
            ("chunk_bytes", self.chunk_bytes, 1 << 10, HUGE_PAGE),
            ("first_capacity", self.first_capacity, 1, 1 << 18),
            ("threads", self.threads.unwrap_or(1), 1, 1024),
            ("parallel_rows", self.parallel_rows, 1, usize::MAX),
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
