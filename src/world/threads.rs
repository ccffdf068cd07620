//! The threads that a world's parallel work runs on.

use std::sync::{Mutex, PoisonError};

use crate::{Config, Error};

#[derive(Clone)]
pub(crate) enum Threads {
    Caller,
    /// Whichever pool the caller is in, or else rayon's global one.
    #[cfg(feature = "threads")]
    Current,
    #[cfg(feature = "threads")]
    Pool(std::sync::Arc<rayon_core::ThreadPool>),
}

impl Threads {
    #[cfg(not(feature = "threads"))]
    pub(super) fn new(_: &Config) -> Result<Threads, Error> {
        Ok(Threads::Caller)
    }

    #[cfg(feature = "threads")]
    pub(super) fn new(config: &Config) -> Result<Threads, Error> {
        match (&config.thread_pool, config.threads) {
            (Some(pool), _) => Ok(Threads::Pool(pool.clone())),
            (None, None) => Ok(Threads::Current),
            (None, Some(1)) => Ok(Threads::Caller),
            (None, Some(count)) => rayon_core::ThreadPoolBuilder::new()
                .num_threads(count)
                .thread_name(|index| format!("harrow-{index}"))
                .build()
                .map(|pool| Threads::Pool(pool.into()))
                .map_err(|error| Error::NoThreads { count, cause: error.to_string() }),
        }
    }

    pub(crate) fn count(&self) -> usize {
        match self {
            Threads::Caller => 1,
            #[cfg(feature = "threads")]
            Threads::Current => rayon_core::current_num_threads(),
            #[cfg(feature = "threads")]
            Threads::Pool(pool) => pool.current_num_threads(),
        }
    }

    /// Calls `task` once for each number below `count`. A panic goes on when all have ended. The
    /// caller has set its own float mode.
    pub(crate) fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        match self {
            #[cfg(feature = "threads")]
            Threads::Current if count > 1 => halve(0..count, task),
            #[cfg(feature = "threads")]
            Threads::Pool(pool) if count > 1 => pool.install(|| halve(0..count, task)),
            _ => (0..count).for_each(task),
        }
    }

    /// Calls `work` on one of the threads, for work that shares out several runs. From outside, each run would have
    /// to wake a thread, and then the caller again.
    #[cfg(feature = "glam")]
    pub(crate) fn enter(&self, work: impl FnOnce() + Send) {
        let work = || {
            let _floats = harrow_kernels::__private::StandardFloats::enter();
            work();
        };
        match self {
            Threads::Caller => work(),
            #[cfg(feature = "threads")]
            Threads::Current => rayon_core::scope(|_| work()),
            #[cfg(feature = "threads")]
            Threads::Pool(pool) => pool.install(work),
        }
    }

    /// Calls `work` on each part, in any order.
    pub(crate) fn spread<I: ExactSizeIterator + Send>(
        &self,
        parts: I,
        work: impl Fn(I::Item) + Sync,
    ) {
        let (count, parts) = (parts.len(), Mutex::new(parts));
        self.run(count, &|_| {
            let part = parts.lock().unwrap_or_else(PoisonError::into_inner).next();
            work(part.expect("there is one for each task"));
        });
    }
}

#[cfg(feature = "threads")]
fn halve(tasks: std::ops::Range<usize>, task: &(dyn Fn(usize) + Sync)) {
    if tasks.len() == 1 {
        let _floats = harrow_kernels::__private::StandardFloats::enter();
        return task(tasks.start);
    }
    let middle = tasks.start.midpoint(tasks.end);
    rayon_core::join(|| halve(tasks.start..middle, task), || halve(middle..tasks.end, task));
}
