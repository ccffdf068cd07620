//! The threads that a world's parallel work runs on.

#[cfg(feature = "threads")]
use std::sync::Arc;

#[cfg(feature = "threads")]
use harrow_kernels::__private::StandardFloats;

use crate::{Config, Error};

#[cfg(feature = "threads")]
pub(crate) enum Threads {
    Caller,
    /// Whichever pool the caller is in, or else rayon's global one.
    Current,
    Pool(Arc<rayon_core::ThreadPool>),
}

#[cfg(feature = "threads")]
impl Threads {
    pub(super) fn new(config: &Config) -> Result<Threads, Error> {
        match (&config.thread_pool, config.threads) {
            (Some(pool), _) => Ok(Threads::Pool(Arc::clone(pool))),
            (None, None) => Ok(Threads::Current),
            (None, Some(1)) => Ok(Threads::Caller),
            (None, Some(count)) => rayon_core::ThreadPoolBuilder::new()
                .num_threads(count)
                .thread_name(|index: usize| format!("harrow-{index}"))
                .build()
                .map(|pool: rayon_core::ThreadPool| Threads::Pool(Arc::new(pool)))
                .map_err(|error: rayon_core::ThreadPoolBuildError| Error::NoThreads {
                    count,
                    cause: error.to_string(),
                }),
        }
    }

    pub(crate) fn count(&self) -> usize {
        match self {
            Threads::Caller => 1,
            Threads::Current => rayon_core::current_num_threads(),
            Threads::Pool(pool) => pool.current_num_threads(),
        }
    }

    /// Calls `task` once for each number below `count`. A panic goes on when all have ended. The
    /// caller has set its own float mode.
    pub(crate) fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        fn halve(tasks: std::ops::Range<usize>, task: &(dyn Fn(usize) + Sync)) {
            if tasks.len() == 1 {
                let _floats = StandardFloats::enter();
                return task(tasks.start);
            }
            let middle: usize = tasks.start.midpoint(tasks.end);
            rayon_core::join(
                || halve(tasks.start..middle, task),
                || halve(middle..tasks.end, task),
            );
        }

        match self {
            Threads::Current if count > 1 => halve(0..count, task),
            Threads::Pool(pool) if count > 1 => pool.install(|| halve(0..count, task)),
            _ => (0..count).for_each(task),
        }
    }
}

#[cfg(not(feature = "threads"))]
pub(crate) struct Threads;

#[cfg(not(feature = "threads"))]
impl Threads {
    pub(super) fn new(_: &Config) -> Result<Threads, Error> {
        Ok(Threads)
    }

    pub(crate) fn count(&self) -> usize {
        1
    }

    pub(crate) fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(task);
    }
}
